"""The findings that the present pose and the keys' own values give."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...blender.animation.keys.curves import key_points, read_curve
from ...blender.animation.keys.tracks import TRANSFORMS, NodeRef, target_of
from ...blender.data.transforms import rotation_property
from ...blender.extract.mesh.shape_keys import lost_shape_keys, shape_keys_of
from ...checks import values
from ...checks.fault import Fault
from .context import CheckContext
from .scale_advice import scale_note


def non_finite_nodes(context: CheckContext) -> dict[NodeRef, Fault]:
    """The nodes in which a NaN or an infinity starts. What hangs below them is not at fault."""
    snapshot = context.snapshot
    own = values.is_finite(snapshot.parent_offset).all(axis=(1, 2)) & values.is_finite(snapshot.placement).all(
        axis=(1, 2)
    )
    own &= values.is_finite(snapshot.scale).all(axis=1)
    broken = {
        context.reader.targets[snapshot_index]: values.non_finite() for snapshot_index in np.flatnonzero(~own).tolist()
    }
    for node_ref in context.rotation_sources:
        target = target_of(*node_ref)
        if not all(abs(value) < values.INFINITE for value in getattr(target, rotation_property(target))):
            broken[node_ref] = values.non_finite()
        for layer in context.layers(node_ref[0]):
            names = layer.fcurves.get(node_ref[1], {})
            for fcurve in (fcurve for name in TRANSFORMS & names.keys() for fcurve in names[name].values()):
                keys = key_points(fcurve)
                if not (finite := values.is_finite(keys)).all():
                    frames = layer.offset + layer.stretch * keys[~finite[:, 1] & finite[:, 0], 0]
                    broken[node_ref] = values.non_finite((frames.min(), frames.max()) if frames.size else None)
    return broken


def value_faults(context: CheckContext) -> Iterator[tuple[NodeRef, Fault]]:
    items, scales = context.reader.items, context.snapshot.scale
    is_scaled = np.asarray((np.abs(scales - 1) > 1e-4).any(axis=1)).tolist()
    for node_ref, node_index in context.seen.items():
        snapshot_index = context.snapshot_indices[node_index]
        if is_scaled[snapshot_index] and (fault := _scale_fault(context, node_ref, scales[snapshot_index])):
            yield node_ref, fault
        if node_ref[1] is not None:
            continue
        if (parent := context.model.parents[node_index]) >= 0 and (above := context.model.labels[parent]).kind in (
            "camera",
            "light",
        ):
            yield node_ref, values.camera_child(above.name, above.kind, context.settings.route == "clean")
    meshes = dict.fromkeys(
        context.reader.targets[snapshot_index][0]
        for snapshot_index in context.snapshot_indices
        if items[snapshot_index].kind == "mesh"
    )
    yield from _shape_key_faults(context, [obj for obj in meshes if obj.modifiers and shape_keys_of(obj)])


def is_animated(context: CheckContext, node_ref: NodeRef, names: tuple[str, ...]) -> bool:
    keyed = (name in layer.fcurves.get(node_ref[1], ()) for layer in context.layers(node_ref[0]) for name in names)
    return any(keyed) or context.influences.is_driven(node_ref) or context.influences.is_constrained(node_ref)


def _scale_fault(context: CheckContext, node_ref: NodeRef, scale: Any) -> Fault | None:
    """The fault of a scale that stays as it is. One that drivers set is judged from samples instead."""
    if any(name.endswith("scale") for name, _ in context.influences.drivers(node_ref[0]).get(node_ref[1], ())):
        return None
    changes = np.zeros(3, dtype=np.bool_)
    for layer in context.layers(node_ref[0]):
        for name in ("scale", "delta_scale"):
            for axis, fcurve in layer.fcurves.get(node_ref[1], {}).get(name, {}).items():
                curve = read_curve(fcurve)
                changes[axis % 3] |= (
                    not curve.is_flat or abs(curve.values[0] - getattr(target_of(*node_ref), name)[axis % 3]) > 1e-6
                )
    if (flat := (np.abs(scale) < values.ZERO) & ~changes).any():
        return values.zero_scale(flat)
    return None if changes.any() else scale_note(context, node_ref, scale.tolist())


def _shape_key_faults(context: CheckContext, shaped: list[Any]) -> Iterator[tuple[NodeRef, Fault]]:
    """Blender's FBX exporter drops all keys under any modifier, and True Up's only those that it cannot follow."""
    applied = {
        obj: names
        for obj in shaped
        if (names := [m.name for m in obj.modifiers if m.type != "ARMATURE" and (m.show_viewport or m.show_render)])
    }
    if context.settings.route == "clean":
        for obj, lost in lost_shape_keys(context.scene_context, list(applied)).items():
            yield (obj, None), values.some_shape_keys_lost(lost, applied[obj])
    elif context.settings.route != "gltf":
        for obj, names in applied.items():
            yield (obj, None), values.shape_keys_lost(len(shape_keys_of(obj)), names)
