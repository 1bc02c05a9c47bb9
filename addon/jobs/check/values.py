"""Checks what needs no playback: scales, the children of cameras and lights, and shape keys under modifiers."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ... import rules
from ...blender.animation.keys.curves import read_curve
from ...blender.animation.keys.tracks import TRANSFORMS, NodeRef, target_of
from ...blender.data.context import applying_a_mirror_flips_faces, source_of
from ...blender.edit.fix_blockers import is_linked
from ...blender.edit.rig_scale import reason_against_applying
from ...blender.extract.mesh.shape_keys import lost_shape_keys, shape_keys_of
from ...checks import values
from ...checks.fault import Fault
from ...findings import Finding, names_text
from ...report.wording import counted
from .context import CheckContext, Focus

# These modifiers give the same shape at any size.
_SCALE_FREE = frozenset(
    {"ARMATURE", "BOOLEAN", "DECIMATE", "EDGE_SPLIT", "MIRROR", "MULTIRES", "SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL"}
)


def find(context: CheckContext, focus: Focus) -> Iterator[Finding]:
    for node_ref, fault in _faults(context):
        if node_ref not in focus.non_finite:
            yield fault.finding(source_of(*node_ref))


def _faults(context: CheckContext) -> Iterator[tuple[NodeRef, Fault]]:
    items, scales = context.reader.items, context.snapshot.scale
    is_scaled = np.asarray((np.abs(scales - 1) > 1e-4).any(axis=1)).tolist()
    for node_ref, node_index in context.seen.items():
        snapshot_index = context.snapshot_indices[node_index]
        if is_scaled[snapshot_index] and (fault := _scale_fault(context, node_ref, scales[snapshot_index])):
            yield node_ref, fault
        if node_ref[1] is None and (parent_index := context.model.parents[node_index]) >= 0:
            parent = context.model.labels[parent_index]
            if parent.kind in ("camera", "light"):
                yield node_ref, _camera_child(context, parent.name, parent.kind)
    meshes = dict.fromkeys(
        context.reader.targets[snapshot_index][0]
        for snapshot_index in context.snapshot_indices
        if items[snapshot_index].kind == "mesh"
    )
    yield from _shape_key_faults(context, [obj for obj in meshes if obj.modifiers and shape_keys_of(obj)])


def is_animated(context: CheckContext, node_ref: NodeRef, names: tuple[str, ...]) -> bool:
    """Whether an object or a bone has keys on one of these properties, a driver or a constraint."""
    keyed = (
        name in layer.fcurves.get(node_ref[1], ()) for layer in context.assigned_layers(node_ref[0]) for name in names
    )
    return any(keyed) or context.influences.is_driven(node_ref) or context.influences.is_constrained(node_ref)


def _scale_fault(context: CheckContext, node_ref: NodeRef, scale: Any) -> Fault | None:
    """The fault of a scale that stays as it is. One that drivers set is judged from samples instead."""
    if any(name.endswith("scale") for name, _ in context.influences.drivers(node_ref[0]).get(node_ref[1], ())):
        return None
    changes = np.zeros(3, dtype=np.bool_)
    for layer in context.assigned_layers(node_ref[0]):
        for name in ("scale", "delta_scale"):
            for axis, fcurve in layer.fcurves.get(node_ref[1], {}).get(name, {}).items():
                curve = read_curve(fcurve)
                changes[axis % 3] |= (
                    not curve.is_flat or abs(curve.values[0] - getattr(target_of(*node_ref), name)[axis % 3]) > 1e-6
                )
    if (flat := (np.abs(scale) < values.ZERO) & ~changes).any():
        return values.zero_scale(flat)
    return None if changes.any() else _scale_note(context, node_ref, scale.tolist())


def _camera_child(context: CheckContext, parent: str, kind: str) -> Fault:
    """The fault of an object whose parent is a camera or a light, which `kind` tells."""
    rule = rules.CAMERA_CHILD.filled(parent=parent)
    if context.settings.traits.written_by_true_up:
        rule = rule.advising(
            f"The file being replaced has no separate node for the {kind}. Look at it in Unity, or export with "
            f"--camera-leaves, which moves the {kind} to a child node."
        )
    return Fault(rule, f"is a child of the {kind} {parent}, and how Unity imports that is unknown")


def _shape_key_faults(context: CheckContext, shaped: list[Any]) -> Iterator[tuple[NodeRef, Fault]]:
    """Find lost shape keys. Blender's FBX exporter drops all under any modifier, and True Up only a few."""
    modifiers = {obj: names for obj in shaped if (names := _applied_modifiers(obj))}
    if context.settings.traits.written_by_true_up:
        for obj, lost in lost_shape_keys(context.scene_context, list(modifiers)).items():
            predicate = (
                f"loses the shape key{'s' * (len(lost) > 1)} {names_text(lost, 6)} on export, since its modifiers "
                f"({', '.join(modifiers[obj])}) then make another number of vertices"
            )
            yield (obj, None), Fault(rules.SHAPE_KEYS_LOST, predicate)
    elif context.settings.traits.written_by_fbx_exporter:
        rule = rules.SHAPE_KEYS_LOST.advising(
            "Remove the modifier, or disable it in both viewports and renders. "
            "Blender cannot apply it to a mesh with shape keys."
        )
        for obj, names in modifiers.items():
            keys = counted(len(shape_keys_of(obj)), "shape key")
            yield (obj, None), Fault(rule, f"loses its {keys} on export, because it has a modifier: {', '.join(names)}")


def _applied_modifiers(obj: Any) -> list[str]:
    """The names of the modifiers that an export applies to the mesh."""
    return [each.name for each in obj.modifiers if each.type != "ARMATURE" and (each.show_viewport or each.show_render)]


def _scale_note(context: CheckContext, node_ref: NodeRef, scale: Sequence[float]) -> Fault | None:
    """The note for a mirror or for a scaled rig. Unity holds any other scale without harm.

    Its advice must remove the scale without moving anything, which Apply Scale alone does only in the plain case.
    """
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
    if keyed := [
        child.name for child in context.object_children.get(obj, []) if _keyed_properties(context, child) & TRANSFORMS
    ]:
        return f"that would throw off the keys of {names_text(keyed, 3)}"
    return None
