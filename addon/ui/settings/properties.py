"""Blender properties for the settings."""

from collections.abc import Callable
from typing import Any

import bpy

from ...blender.state.storage import store_settings
from ...errors import TrueUpError
from ...settings import Settings
from ..common import status
from ..common.effective import effective_settings
from .texts import EXPORT, META_CHOICES, SKIP_KINDS

_PROPERTY_OF_TYPE: dict[type, Any] = {
    bool: bpy.props.BoolProperty,
    int: bpy.props.IntProperty,
    float: bpy.props.FloatProperty,
    str: bpy.props.StringProperty,
}


def plain_property(name: str, texts: dict[str, Any], **options: Any) -> Any:
    default = True if name == "meta" else getattr(Settings, name)
    kind = bpy.props.EnumProperty if "items" in texts else _PROPERTY_OF_TYPE[type(default)]
    return kind(default=default, options=set(), **texts, **options)


def skip_toggles() -> dict[str, Any]:
    """A tick box for each kind, such as `skip_lights`. It reads and writes the `skip` text of the same holder."""

    def toggle(kind: str, label: str, description: str) -> Any:
        def get(holder: Any) -> bool:
            return kind in holder.skip.lower()

        def put(holder: Any, is_on: bool) -> None:
            now = holder.skip.lower()
            holder.skip = ",".join(other for other in SKIP_KINDS if (is_on if other == kind else other in now))

        options: Any = {"HIDDEN", "SKIP_SAVE", "SKIP_PRESET"}
        return bpy.props.BoolProperty(name=label, description=description, options=options, get=get, set=put)

    return {f"skip_{kind}": toggle(kind, *texts) for kind, texts in SKIP_KINDS.items()}


def meta_choice(read: Callable[[Any], object], write: Callable[[Any, Any], None]) -> Any:
    """A menu for the three values of `meta`, which a tick box cannot hold."""
    values = ("auto", True, False)
    return bpy.props.EnumProperty(
        **EXPORT["meta"],
        items=META_CHOICES,
        options={"HIDDEN", "SKIP_SAVE"},
        get=lambda holder: values.index(read(holder)),
        set=lambda holder, index: write(holder, values[index]),
    )


def scene_extras() -> dict[str, Any]:
    """The properties of the scene's group that show one setting in another form."""
    choice = meta_choice(
        lambda group: effective_settings(group.id_data).settings.meta, lambda group, value: _store(group, "meta", value)
    )
    return skip_toggles() | {"meta_choice": choice}


def as_ticked(name: str, value: object) -> object:
    """Ticking a safeguard again restores its default. Given outright, it would also overrule other options."""
    return "auto" if name in ("match", "keep_safe") and value else value


def _store(group: Any, name: str, value: object) -> None:
    try:
        store_settings(group.id_data, {name: as_ticked(name, value)})
    except TrueUpError as error:
        status.refuse(str(error))


def scene_property(name: str, texts: dict[str, Any]) -> Any:
    """For a group on the Scene. It reads the setting in force, and writes to the scene's stored text."""
    choices = [item[0] for item in texts.get("items", ())]

    def get(group: Any) -> Any:
        value = getattr(effective_settings(group.id_data).settings, name)
        return choices.index(value) if choices else bool(value) if name == "meta" else value

    def put(group: Any, value: Any) -> None:
        # Blender hands over a 32-bit float, in which 0.01 is 0.009999999776.
        typed = float(f"{value:.7g}") if isinstance(value, float) else value
        _store(group, name, choices[value] if choices else typed)

    return plain_property(name, texts, get=get, set=put)


def draw_setting(layout: Any, context: Any, name: str, holder: Any = None, **options: Any) -> None:
    """Greyed out where a file dictates it."""
    row = layout.row()
    row.enabled = name not in effective_settings(context.scene).dictated
    row.prop(holder or context.scene.trueup, "meta_choice" if name == "meta" else name, **options)
