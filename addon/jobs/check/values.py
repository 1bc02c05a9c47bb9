"""Checks what needs no playback: scales, the children of cameras and lights, and shape keys under modifiers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import rules
from ...blender.animation.keys.curves import read_curve
from ...blender.animation.keys.tracks import NodeRef, target_of
from ...blender.data.context import source_of
from ...blender.extract.mesh.shape_keys import lost_shape_keys, shape_keys_of
from ...checks import values
from ...checks.fault import Fault
from ...findings import Finding, names_text
from ...report.wording import counted
from .context import CheckContext
from .focus import Focus
from .scale_advice import scale_note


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
    return None if changes.any() else scale_note(context, node_ref, scale.tolist())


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
