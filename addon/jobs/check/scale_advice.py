"""How to be rid of a scale without moving anything. Blender's Apply Scale alone does that only in the plain case."""

from typing import Any

from ...blender.animation.keys.tracks import TRANSFORMS, NodeRef
from ...blender.edit.fix_blockers import is_linked
from ...blender.edit.rig_scale import reason_against_applying
from ...findings import Remedy, names_text
from .context import CheckContext

_APPLY = "Object > Apply > Scale"
# These give the same shape at any size.
_SCALE_FREE = frozenset(
    {"ARMATURE", "BOOLEAN", "DECIMATE", "EDGE_SPLIT", "MIRROR", "MULTIRES", "SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL"}
)


def scale_advice(context: CheckContext, node_ref: NodeRef, is_mirrored: bool) -> tuple[str, Remedy | None]:
    obj, bone = node_ref
    if bone is not None or obj.type not in ("MESH", "ARMATURE"):
        reason: str | None = "only a mesh or a rig can take a scale in without a change"
    elif obj.pose and _has_bone_offsets(context, obj):
        if not (reason := reason_against_applying(obj, context.fix_blockers)):
            return "Press Fix, which scales the keys too. Blender's own command would throw the bones off.", "rig-scale"
    else:
        reason = _reason_against(context, obj, is_mirrored)
    if reason:
        return f"Leave it and dismiss this, since {reason}.", None
    steps = []
    if _keys(context, obj) & {"scale", "delta_scale"}:
        steps.append("delete its scale keys")
    if obj.data.users - obj.data.use_fake_user > 1:
        steps.append("use Object > Relations > Make Single User > Object & Data")
    steps.append(f"use {_APPLY}")
    return f"Unless it is meant, {', then '.join(steps)}.", None


def _keys(context: CheckContext, obj: Any) -> set[str]:
    return {name for layer in context.all_layers(obj) for name in layer.fcurves.get(None, ())}


def _has_bone_offsets(context: CheckContext, rig: Any) -> bool:
    """Whether any bone is posed or keyed away from its rest position, by a length that the scale multiplies."""
    keyed = (names for layer in context.all_layers(rig) for bone, names in layer.fcurves.items() if bone)
    return any("location" in names for names in keyed) or any(any(bone.location) for bone in rig.pose.bones)


def _reason_against(context: CheckContext, obj: Any, is_mirrored: bool) -> str | None:
    if is_linked(obj) or is_linked(obj.data):
        return "it is linked from another file"
    if obj.delta_scale[:] != (1, 1, 1):
        return "its delta scale is part of it"
    is_uneven = max(obj.scale) - min(obj.scale) > 1e-4 * max(map(abs, obj.scale))
    if obj.pose and (is_mirrored or is_uneven):
        return "applying a mirror or an uneven scale would change how its bones turn"
    if sized := [modifier.name for modifier in obj.modifiers if modifier.type not in _SCALE_FREE]:
        return f"applying it would change the result of {names_text(sized)}"
    if keyed := [child.name for child in context.children_of(obj) if _keys(context, child) & TRANSFORMS]:
        return f"applying it would throw off the keys of {names_text(keyed, 3)}"
    return None
