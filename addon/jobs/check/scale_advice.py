"""The notes on scales that do harm in Unity, with how to be rid of each without moving anything.

Blender's Apply Scale alone does that only in the plain case.
"""

import math
from collections.abc import Sequence
from typing import Any

from ... import rules
from ...blender.animation.keys.tracks import TRANSFORMS, NodeRef
from ...blender.data.context import applying_a_mirror_flips_faces
from ...blender.edit.fix_blockers import is_linked
from ...blender.edit.rig_scale import reason_against_applying
from ...checks.fault import Fault
from ...findings import names_text
from .context import CheckContext

# These modifiers give the same shape at any size.
_SCALE_FREE = frozenset(
    {"ARMATURE", "BOOLEAN", "DECIMATE", "EDGE_SPLIT", "MIRROR", "MULTIRES", "SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL"}
)


def scale_note(context: CheckContext, node_ref: NodeRef, scale: Sequence[float]) -> Fault | None:
    """The note for a mirror or for a scaled rig. Unity holds any other scale without harm."""
    obj, bone = node_ref
    factors = ", ".join(f"{factor:.4g}" for factor in scale)
    if math.prod(scale) < 0:
        predicate = (
            f"is mirrored by its scale ({factors}). Unity draws that, but box colliders and batching do not follow"
        )
        return Fault(_mirror_rule(context, node_ref), predicate)
    if bone is not None or not obj.pose or not obj.data.bones:
        return None
    # A game skeleton is written without an even scale.
    if not _is_uneven(obj) and context.settings.traits.written_by_true_up and context.settings.rig != "as-is":
        return None
    predicate = (
        f"has a scale of ({factors}), so what is attached to its bones in Unity, such as a weapon or a collider, "
        "takes that scale too"
    )
    return Fault(_scaled_rig_rule(context, obj), predicate)


def _scaled_rig_rule(context: CheckContext, rig: Any) -> rules.Rule:
    """The rule for a scaled rig, with the advice that is safe for this one."""
    rule = rules.UNAPPLIED_SCALE
    if not _has_bone_offsets(context, rig):
        if not (reason := _reason_against(context, rig)):
            return rule.advising(f"Unless it is meant, {_steps_to_apply(context, rig)}.")
    elif not (reason := reason_against_applying(rig, context.fix_blockers)):
        return rule
    cure = "Scale it evenly" if _is_uneven(rig) else "Export it with the Game rig, which takes the scale out"
    return rule.advising(f"{cure}. Do not apply the scale, since {reason}.")


def _mirror_rule(context: CheckContext, node_ref: NodeRef) -> rules.Rule:
    """The rule for a mirrored object or bone, with the advice that is safe for this one."""
    obj, bone = node_ref
    if bone is not None or obj.type != "MESH":
        reason: str | None = "only a mesh can take a mirror in without a change"
    else:
        reason = _reason_against(context, obj)
    if reason:
        advice = f"Put any box collider on an object that is not mirrored. Do not apply the scale, since {reason}."
        return rules.NEGATIVE_SCALE.advising(advice)
    steps = _steps_to_apply(context, obj)
    if not applying_a_mirror_flips_faces():
        steps += ". That turns the mesh inside out, so then select all in Edit Mode and use Mesh > Normals > Flip"
    return rules.NEGATIVE_SCALE.filled(steps=steps)


def _steps_to_apply(context: CheckContext, obj: Any) -> str:
    steps = []
    if _keyed_properties(context, obj) & {"scale", "delta_scale"}:
        steps.append("delete its scale keys")
    if obj.data.users - obj.data.use_fake_user > 1:
        steps.append("use Object > Relations > Make Single User > Object & Data")
    steps.append("use Object > Apply > Scale")
    return ", then ".join(steps)


def _is_uneven(obj: Any) -> bool:
    return bool(max(obj.scale) - min(obj.scale) > 1e-4 * max(map(abs, obj.scale)))


def _keyed_properties(context: CheckContext, obj: Any) -> set[str]:
    return {name for layer in context.fitting_layers(obj) for name in layer.fcurves.get(None, ())}


def _has_bone_offsets(context: CheckContext, rig: Any) -> bool:
    """Whether any bone is posed or keyed away from its rest position, by a length that the scale multiplies."""
    keyed = (names for layer in context.fitting_layers(rig) for bone, names in layer.fcurves.items() if bone)
    return any("location" in names for names in keyed) or any(any(bone.location) for bone in rig.pose.bones)


def _reason_against(context: CheckContext, obj: Any) -> str | None:
    """Why Blender's Apply Scale would change how the object looks or moves, if it would."""
    if is_linked(obj) or is_linked(obj.data):
        return "it is linked from another file"
    if obj.delta_scale[:] != (1, 1, 1):
        return "its delta scale is part of it"
    if obj.pose and _is_uneven(obj):
        return "that would change how its bones turn"
    if sized := [modifier.name for modifier in obj.modifiers if modifier.type not in _SCALE_FREE]:
        return f"that would change the result of {names_text(sized)}"
    if keyed := [child.name for child in context.children_of(obj) if _keyed_properties(context, child) & TRANSFORMS]:
        return f"that would throw off the keys of {names_text(keyed, 3)}"
    return None
