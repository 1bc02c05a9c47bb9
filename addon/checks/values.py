"""The rules that need no motion: scales, values that are no numbers, shape keys and children of cameras."""

from collections.abc import Sequence

import numpy as np

from ..findings import Remedy, names_text
from ..unity.batch.arrays import Flags, Floats
from .fault import Fault, Span, during

ZERO = 1e-9
# Blender turns a typed infinity into the largest 32-bit number.
INFINITE = 1e30


def is_finite(values: Floats) -> Flags:
    return np.abs(values) < INFINITE


def non_finite(frames: Span | None = None) -> Fault:
    predicate = f"has a value that is NaN or infinite{' ' + during(frames) if frames else ''}, so Unity cannot place it"
    return Fault(
        "non-finite", "error", frames, predicate, "Type a number in its place, or mend the key or driver that makes it."
    )


def zero_scale(flat: Flags) -> Fault:
    names = [axis for axis, is_flat in zip("XYZ", flat, strict=True) if is_flat]
    axes = "all axes" if flat.all() else " and ".join(names)
    predicate = f"has a scale that stays at zero on {axes}, so it is flattened and its normals and colliders break"
    return Fault("zero-scale", "warning", None, predicate, "Give it a scale above zero, or flatten the mesh itself.")


def negative_scale(scale: Sequence[float], advice: str) -> Fault:
    predicate = (
        f"is mirrored by its scale ({_scale_text(scale)}). Unity draws that, but box colliders and batching do not "
        "follow"
    )
    return Fault("negative-scale", "note", None, predicate, advice)


def scaled_rig(scale: Sequence[float], advice: str, remedy: Remedy | None = None) -> Fault:
    predicate = (
        f"has a scale of ({_scale_text(scale)}), so what is attached to its bones in Unity, such as a weapon or a "
        "collider, takes that scale too"
    )
    return Fault("unapplied-scale", "note", None, predicate, advice, remedy)


def _scale_text(scale: Sequence[float]) -> str:
    return ", ".join(f"{factor:.4g}" for factor in scale)


def shape_keys_lost(count: int, modifiers: Sequence[str]) -> Fault:
    predicate = (
        f"loses its {count} shape key{'s' * (count > 1)} on export, because it has a modifier: {', '.join(modifiers)}"
    )
    advice = (
        "Remove that, or disable it in both viewports and renders. Blender cannot apply it to a mesh with shape keys."
    )
    return Fault("shape-keys-lost", "warning", None, predicate, advice)


def some_shape_keys_lost(names: Sequence[str], modifiers: Sequence[str]) -> Fault:
    predicate = (
        f"loses the shape key{'s' * (len(names) > 1)} {names_text(names, 6)} on export, since its modifiers "
        f"({', '.join(modifiers)}) then make another number of vertices"
    )
    advice = (
        "Keep the vertices on a Mirror's seam in place in those keys, or turn off its Merge. "
        "Remove a modifier that depends on the shape, such as Weld, Decimate or a Bevel by angle."
    )
    return Fault("shape-keys-lost", "warning", None, predicate, advice)


def camera_child(parent: str, kind: str, is_own_export: bool) -> Fault:
    predicate = f"is a child of the {kind} {parent}, and how Unity imports that is unknown"
    if is_own_export:
        advice = (
            f"The file being replaced has no node of its own for the {kind}. Look at it in Unity, or export with "
            f"--camera-leaves, which moves the {kind} to a child node."
        )
        return Fault("camera-child", "note", None, predicate, advice)
    advice = f"Look at it in Unity, or parent it to an empty that follows {parent} by a Copy Transforms constraint."
    return Fault("camera-child", "note", None, predicate, advice)
