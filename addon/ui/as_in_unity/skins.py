"""Keeps the exported meshes that the overlay poses, and reads each again once an edit to it has settled."""

import time
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender.data.arrays import numbers
from ...blender.data.context import SceneContext, find_object, source_of
from ...blender.extract.exported_skin import depends_on_base_pose, read_exported_skins
from ...blender.extract.mesh.shape_keys import shape_keys_of
from ...blender.scope.export_filter import ExportFilter, kind_of, skin_rigs
from ...convert.snapshot import Source
from ...errors import TrueUpError
from ...jobs.as_in_unity import UnitySkin
from ...jobs.clip_list import clip_objects
from ...settings import Settings
from ...settings.meta import ImporterFacts
from ...settings.options import MOST_WEIGHTS
from ...unity_project.project import project_of
from ..common import revision
from ..common.base import redraw
from ..common.effective import effective_settings
from ..common.events import DISABLED, on
from ..common.overlay_options import overlays
from ..common.running import current_task
from ..common.state import unsaved
from ..common.viewing import remember_unkeyed_pose, viewed_name

# In seconds: how long an edit must rest before a mesh is read again.
_SETTLE = 0.25
_DRAGS = ("TRANSFORM_OT", "PAINT_OT")
_ONLY_UI = ("show_expanded", "is_active")


class _Wanted(NamedTuple):
    rig: Source | None
    stamp: Hashable
    """Changes whenever anything changes that the exported mesh depends on."""


@dataclass
class _Skins:
    listed: revision.Latest[dict[Source, Source | None]] = field(default_factory=revision.Latest)
    wanted: revision.Latest[dict[Source, _Wanted]] = field(default_factory=revision.Latest)
    read: dict[Source, tuple[Hashable, UnitySkin | str]] = field(default_factory=dict)
    """Each mesh with the stamp that it was read at. A text in place of the mesh says why it could not be read."""
    last_update: int = -1
    due: float = 0.0


def current_skins(context: Any) -> dict[Source, UnitySkin | str] | None:
    """The meshes to draw. While any is out of date this gives None, and has a timer read it again."""
    state = unsaved[_Skins]
    if not _stale(context):
        return {source: state.read[source][1] for source in _wanted(context)}
    if state.last_update != revision.updates():
        state.last_update, state.due = revision.updates(), time.monotonic() + _SETTLE
    if not bpy.app.timers.is_registered(_read_when_settled):
        bpy.app.timers.register(_read_when_settled, first_interval=_SETTLE)
    return None


def read_stale_skins(context: Any) -> None:
    """Read the meshes that are out of date. The scene is as it was afterward, and this counts as no edit."""
    context.view_layer.update()
    state, scene_context, settings = unsaved[_Skins], SceneContext.of(context), export_settings(context)
    stale = _stale(context)
    rig_of = {find_object(source): wanted.rig and find_object(wanted.rig) for source, wanted in stale.items()}
    if not viewed_name(context):
        remember_unkeyed_pose(context)
    skins: dict[Source, UnitySkin | str] = {}
    with revision.not_an_edit():
        try:
            in_triangles, exported = replace(settings, use_triangles=True), clip_objects(scene_context, settings)
            for source, skin in read_exported_skins(scene_context, in_triangles, rig_of, exported).items():
                skins[source] = UnitySkin(skin, min(settings.max_weights or MOST_WEIGHTS, unity_weight_limit(context)))
        except TrueUpError as error:
            skins = {source: f"{source} cannot be read: {error}." for source in stale}
    state.read |= {source: (stale[source].stamp, skin) for source, skin in skins.items()}
    state.read = {source: state.read[source] for source in _wanted(context) if source in state.read}


def export_settings(context: Any) -> Settings:
    """The settings of True Up's export, whichever route the panel shows."""
    return replace(effective_settings(context.scene).settings, route="clean")


def unity_weight_limit(context: Any) -> int:
    """The most weights that Unity will keep for a vertex, going by the `.meta` beside the last export.

    An export that writes a new `.meta` raises the limit as far as needed.
    """
    found = effective_settings(context.scene)
    if facts := found.settings.importer_facts:
        return facts.max_weights
    writes_meta = found.settings.meta
    if writes_meta == "auto" and found.last_target:
        writes_meta = project_of(Path(bpy.path.abspath(found.last_target.path))) is not None
    return MOST_WEIGHTS if writes_meta else ImporterFacts().max_weights


def is_editing(context: Any) -> bool:
    """Whether Blender is in a mode in which it keeps changes to itself, or does not pose the rig."""
    active = context.view_layer.objects.active
    return active is not None and active.mode in ("EDIT", "SCULPT")


def _read_when_settled() -> float | None:
    """The timer. It returns the seconds until its next call."""
    context: Any = bpy.context
    if not overlays(context).show_unity or is_editing(context) or effective_settings(context.scene).problem:
        return None
    if time.monotonic() < unsaved[_Skins].due or _is_busy(context):
        return _SETTLE
    if _stale(context):
        read_stale_skins(context)
    redraw(context)
    return None


def _is_busy(context: Any) -> bool:
    operators = (operator for window in context.window_manager.windows for operator in window.modal_operators)
    is_dragging = any(operator and operator.bl_idname.startswith(_DRAGS) for operator in operators)
    return is_dragging or bool(current_task() or bpy.app.is_job_running("RENDER"))


def _stale(context: Any) -> dict[Source, _Wanted]:
    read = unsaved[_Skins].read
    return {source: mesh for source, mesh in _wanted(context).items() if read.get(source, [None])[0] != mesh.stamp}


def _wanted(context: Any) -> dict[Source, _Wanted]:
    """The meshes to show. Scrubbing does not list them again. Blender reports no renaming, so names are looked up."""
    state, settings = unsaved[_Skins], export_settings(context)
    key = settings, revision.updates(), context.view_layer.as_pointer()
    listed = state.listed.get(key, lambda: _list_meshes(context))
    if not all(find_object(name) for pair in listed.items() for name in pair if name):
        revision.count_update()
        return _wanted(context)
    shared = settings, unity_weight_limit(context), revision.reloads(), context.scene.frame_start
    return state.wanted.get(
        (key, shared, revision.current()),
        lambda: {source: _Wanted(rig, (shared, _stamp(source, rig))) for source, rig in listed.items()},
    )


def _list_meshes(context: Any) -> dict[Source, Source | None]:
    """The visible meshes that have a skin or shape keys, and the selected ones that anything else may deform."""
    layer, rig_of = context.view_layer, {}
    is_exported = ExportFilter(SceneContext.of(context), export_settings(context)).takes
    for obj in (obj for obj in layer.objects if obj and kind_of(obj) == "mesh"):
        rig = next(filter(is_exported, skin_rigs(obj, "clean")), None)
        may_deform = obj.modifiers or obj.parent_type in ("ARMATURE", "LATTICE") or obj.type != "MESH"
        is_wanted = rig or shape_keys_of(obj) or (may_deform and obj.select_get(view_layer=layer))
        if is_wanted and obj.visible_get(view_layer=layer) and is_exported(obj):
            rig_of[source_of(obj)] = rig and source_of(rig)
    return rig_of


def _stamp(source: Source, rig_source: Source | None) -> Hashable:
    """A value that changes when a mesh must be read again.

    Scrubbing never changes it. Posing does only if the exported mesh depends on the pose in which it is read.
    """
    obj, rig = find_object(source), rig_source and find_object(rig_source)
    names = rig_source, tuple(obj.vertex_groups.keys()), tuple(shape.name for shape in shape_keys_of(obj))
    modifiers = None if obj.animation_data else tuple(map(_plain_values, obj.modifiers))
    if depends_on_base_pose(obj, rig):
        place: Hashable = revision.edits()
    else:
        place = rig and np.array(obj.matrix_parent_inverse @ obj.matrix_basis).tobytes()
    return revision.mesh_version(obj), names, modifiers, place, rig and _rest_stamp(rig.data.bones)


def _plain_values(modifier: Any) -> Hashable:
    settings = (prop for prop in modifier.bl_rna.properties if not prop.is_readonly and prop.identifier not in _ONLY_UI)
    values = (getattr(modifier, prop.identifier) for prop in settings)
    return tuple(value for value in values if isinstance(value, int | float | str))


def _rest_stamp(bones: Any) -> Hashable:
    rest, deforming = numbers(bones, "matrix_local", np.float32, 16), numbers(bones, "use_deform", bool)
    return tuple(bones.keys()), rest.tobytes(), deforming.tobytes()


@on(DISABLED)
def _stop_timer() -> None:
    if bpy.app.timers.is_registered(_read_when_settled):
        bpy.app.timers.unregister(_read_when_settled)
