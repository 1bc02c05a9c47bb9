"""The export's options, grouped by task. `holder` is an operator that has them, or None for the scene's."""

from collections.abc import Callable
from typing import Any

import bpy

from ...settings import Settings
from ...settings.options import checked
from ...settings.presets import DISTINGUISHING, PRESETS, preset_of
from ..common import status
from ..common.base import SidebarPanel, registrar
from ..common.effective import effective_settings
from ..common.widgets import split_layout, wrapped_label
from .properties import as_ticked, draw_setting
from .texts import EXPORT, SKIP_KINDS

Draw = Callable[[Any, Any, Any], None]


def _values(context: Any, holder: Any) -> Settings:
    return holder or effective_settings(context.scene).settings


def _fields(layout: Any, context: Any, holder: Any, *names: str) -> None:
    column = split_layout(layout.column())
    for name in names:
        draw_setting(column, context, name, holder, expand=name == "forward")


def _ticks(layout: Any, context: Any, holder: Any, *names: str) -> None:
    column = layout.column(align=True)
    column.use_property_split = False
    for name in names:
        draw_setting(column, context, name, holder)


def draw_files(layout: Any, context: Any, holder: Any = None) -> None:
    is_split = _values(context, holder).split != "none"
    _fields(layout, context, holder, "forward", "split", *["name"] * is_split)
    _ticks(layout, context, holder, *["group_lods"] * is_split, "to_origin")


def draw_animation(layout: Any, context: Any, holder: Any = None) -> None:
    _fields(layout, context, holder, "clips")
    _ticks(layout, context, holder, "clip_files")


def draw_skeleton(layout: Any, context: Any, holder: Any = None) -> None:
    is_as_is = _values(context, holder).rig == "as-is"
    _fields(layout, context, holder, "rig", *["sockets"] * (not is_as_is), "bone_axis", "max_weights")
    _ticks(layout, context, holder, *["deform_only"] * is_as_is, "armature_node", "leaf_bones")


def _draw_left_out(layout: Any, context: Any, holder: Any) -> None:
    grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    grid.use_property_split = False
    grid.enabled = "skip" not in effective_settings(context.scene).dictated
    for kind in SKIP_KINDS:
        grid.prop(holder or context.scene.trueup, f"skip_{kind}")


def _draw_data(layout: Any, context: Any, holder: Any) -> None:
    _fields(layout, context, holder, "path_mode")
    meshes = "use_triangles", "use_tspace", "linear_colors", "active_first"
    _ticks(layout, context, holder, "embed_textures", *meshes, "use_custom_props", "camera_leaves")


def _draw_project(layout: Any, context: Any, holder: Any) -> None:
    _fields(layout, context, holder, "meta")
    _ticks(layout, context, holder, "match", "keep_safe")


_RARER_GROUPS: dict[str, tuple[str, Draw]] = {
    "left_out": ("Leave Out", _draw_left_out),
    "data": ("Textures and Data", _draw_data),
    "project": ("Unity Project", _draw_project),
}


def has_animation(values: Settings) -> bool:
    """Drivers and simulations move things without any action, so a choice that was made stays in sight."""
    return bool(bpy.data.actions or bpy.data.armatures) or values.clips != Settings.clips or values.clip_files


def option_groups(values: Settings) -> dict[str, tuple[str, Draw]]:
    """Those after `draw_files` that matter in this file, each with its label."""
    groups: dict[str, tuple[str, Draw]] = {}
    if has_animation(values):
        groups["animation"] = "Animation", draw_animation
    if bpy.data.armatures:
        groups["skeleton"] = "Skeleton", draw_skeleton
    return groups | _RARER_GROUPS


def draw_in_dialog(layout: Any, context: Any, operator: Any) -> None:
    _fields(layout, context, operator, "preset")
    for name, (label, draw) in {"files": ("Files", draw_files), **option_groups(operator)}.items():
        header, body = layout.panel(f"trueup_{name}", default_closed=True)
        header.label(text=label)
        if body:
            draw(body, context, operator)


def given_options(context: Any, properties: Any) -> dict[str, object]:
    """Those that are set in an operator's properties, and that no file dictates."""
    dictated = effective_settings(context.scene).dictated
    given = (name for name in EXPORT if properties.is_property_set(name) and name not in dictated)
    return {name: getattr(properties, name) for name in given}


def show_in_dialog(settings: Settings, properties: Any) -> None:
    """Give an operator's properties the values of `settings`."""
    properties.preset = preset_of(settings)
    for name in EXPORT.keys() - {"preset", "meta"}:
        setattr(properties, name, getattr(settings, name))
    write_meta(properties, settings.meta)


def changed_options(context: Any, properties: Any) -> dict[str, object]:
    """What the artist changed in the file dialog. The rest is no choice, and must not overrule the old file."""
    found = effective_settings(context.scene)
    before = {name: getattr(found.given, name) for name in EXPORT} | {"preset": preset_of(found.given)}
    now = given_options(context, properties) | ({} if "meta" in found.dictated else {"meta": read_meta(properties)})
    if (preset := now.get("preset", before["preset"])) != before["preset"]:
        before |= {name: getattr(Settings, name) for name in DISTINGUISHING} | PRESETS.get(str(preset), {})
    return {name: as_ticked(name, value) for name, value in checked(now).items() if value != before[name]}


def read_meta(properties: Any) -> object:
    return properties.meta if properties.is_property_set("meta") else "auto"


def write_meta(properties: Any, value: object) -> None:
    if value == "auto":
        properties.property_unset("meta")
    else:
        properties.meta = value


def follow_preset(properties: Any, _context: Any) -> None:
    """Show in an operator's other properties what its preset sets."""
    chosen = PRESETS.get(properties.preset, {})
    for name in DISTINGUISHING:
        properties.property_unset(name)
    for name in chosen.keys() & EXPORT.keys():
        setattr(properties, name, chosen[name])


def inherited_options(context: Any, properties: Any) -> str:
    """The options of a collection exporter that were never set show their defaults, but the scene's are used."""

    def described(name: str, value: object) -> str:
        labels = {item[0]: item[1] for item in EXPORT[name].get("items", ())}
        shown = ("off", "on")[value] if isinstance(value, bool) else labels.get(value, value)
        return f"{EXPORT[name]['name']} ({shown})"

    settings, given = effective_settings(context.scene).given, given_options(context, properties)
    values = {name: getattr(settings, name) for name in EXPORT if name in settings.chosen and name not in given}
    return ", ".join(described(name, value) for name, value in values.items() if value != getattr(properties, name))


class TRUEUP_PT_export_options(SidebarPanel):
    bl_label = "Export Options"
    bl_parent_id = "TRUEUP_PT_settings"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 1

    def draw(self, context: Any) -> None:
        draw_files(self.layout, context)
        if reason := status.refusal():
            wrapped_label(self.layout, context, f"Not changed: {reason}.", "CANCEL", alert=True)


def _sub_panel(name: str, label: str, draw_group: Draw) -> type:
    def draw(panel: bpy.types.Panel, context: Any) -> None:
        draw_group(panel.layout, context, None)

    members = {"bl_label": label, "bl_parent_id": "TRUEUP_PT_export_options", "bl_options": {"DEFAULT_CLOSED"}}
    return type(f"TRUEUP_PT_export_{name}", (SidebarPanel,), members | {"draw": draw})


TRUEUP_PT_export_left_out, TRUEUP_PT_export_data, TRUEUP_PT_export_project = (
    _sub_panel(name, *group) for name, group in _RARER_GROUPS.items()
)

register, unregister = registrar(
    TRUEUP_PT_export_options, TRUEUP_PT_export_left_out, TRUEUP_PT_export_data, TRUEUP_PT_export_project
)
