"""Applies a rig's scale together with its keys. Blender's Apply Scale leaves the keyed locations as they were."""

from dataclasses import replace
from typing import Any

from mathutils import Matrix

from ...errors import EditError
from ..animation.keys.curves import read_curve, write_points
from ..animation.keys.tracks import split_path
from ..data.actions import curve_collection, slot_of, strips_of
from ..data.context import SceneContext
from ..state.restore import outside_modes
from .fix_blockers import FixBlockers, is_linked

# These constraints store no distance, so the rig's size does not matter to them.
_SCALE_FREE = frozenset({"COPY_ROTATION", "DAMPED_TRACK", "IK", "LIMIT_ROTATION", "LOCKED_TRACK", "TRACK_TO"})


def reason_against_applying(rig: Any, fix_blockers: FixBlockers) -> str | None:
    """Why a rig's scale cannot be applied without moving something, or None if it can."""
    uses = _actions_of(rig, fix_blockers)
    if min(rig.scale) <= 0 or max(rig.scale) > min(rig.scale) * 1.0001 or rig.delta_scale[:] != (1, 1, 1):
        return "its scale is uneven"
    if any(map(is_linked, (rig, rig.data, *rig.children, *(action for action, _ in uses)))):
        return "part of it is linked from another file"
    if rig.data.users - rig.data.use_fake_user > 1 or any(len(fix_blockers.objects_using(*use)) > 1 for use in uses):
        return "another rig shares its armature or its actions"
    constraints = (each for holder in (rig, *rig.pose.bones) for each in holder.constraints)
    if any(constraint.type not in _SCALE_FREE for constraint in constraints) or fix_blockers.has_drivers_around(rig):
        return "its constraints or drivers may depend on its size"
    for fcurve in _scaled_curves(uses):
        if not fcurve.keyframe_points or any(modifier.type != "CYCLES" for modifier in fcurve.modifiers):
            return "its curves have modifiers, or are baked to samples"
    return None


def apply_rig_scale(scene_context: SceneContext, rig: Any) -> str:
    """Move a rig's scale into its bones, its actions and its skinned meshes. Returns a message for the artist."""
    fix_blockers = FixBlockers()
    if reason := reason_against_applying(rig, fix_blockers):
        raise EditError(f"The scale of {rig.name} cannot be applied: {reason}")
    factor, uses = rig.scale.x, _actions_of(rig, fix_blockers)
    with outside_modes(scene_context, with_meshes=True):
        for fcurve in _scaled_curves(uses):
            curve, by = read_curve(fcurve), (1.0, 1 / factor if fcurve.data_path == "scale" else factor)
            write_points(fcurve, replace(curve, keys=curve.keys * by, left=curve.left * by, right=curve.right * by))
        rig.data.transform(Matrix.Scale(factor, 4))
        rig.scale = (1, 1, 1)
        for bone in rig.pose.bones:
            bone.location *= factor
        _keep_children_in_place(rig, factor)
        scene_context.view_layer.update()
    return f"{rig.name} now has a scale of 1, and the keyed locations in {len(uses)} action(s) are scaled to match."


def _actions_of(rig: Any, fix_blockers: FixBlockers) -> list[tuple[Any, Any]]:
    users = (rig.animation_data, *strips_of(rig.animation_data)) if rig.animation_data else ()
    played = [(user.action, slot_of(user)) for user in users if user.action]
    return list(dict.fromkeys([*played, *fix_blockers.unassigned_actions.get(rig, ())]))


def _scaled_curves(uses: list[tuple[Any, Any]]) -> list[Any]:
    """The curves of the bones' locations and of the rig's own scale."""
    found = []
    for fcurve in (fcurve for use in uses for fcurve in curve_collection(*use) or ()):
        bone, name = split_path(fcurve.data_path)
        if (bone, name) == (None, "scale") or (bone is not None and name == "location"):
            found.append(fcurve)
    return found


def _keep_children_in_place(parent: Any, factor: float) -> None:
    """A plain skinned mesh takes the scale into its vertices. Any other child keeps it in its parent inverse."""
    scaling = Matrix.Scale(factor, 4)
    for child in parent.children:
        if child.parent_type in ("VERTEX", "VERTEX_3"):
            continue
        child.matrix_parent_inverse = scaling @ child.matrix_parent_inverse
        is_skin = child.type == "MESH" and {modifier.type for modifier in child.modifiers} == {"ARMATURE"}
        is_plain = not (child.animation_data or child.constraints or child.children or any(child.delta_location))
        if is_skin and is_plain and child.data.users == 1 and not is_linked(child.data):
            child.data.transform(scaling, shape_keys=True)
            child.location *= factor
            child.matrix_parent_inverse = child.matrix_parent_inverse @ scaling.inverted()
