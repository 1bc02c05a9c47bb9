"""The findings that the present pose and the keys' own values give."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..checks import values
from ..checks.fault import Fault
from ..checks.unity_lock import near_unity_lock, unity_lock
from ..scene.channels import rotation_property
from ..scene.curves import key_points, read_curve
from ..scene.survey import Survey
from ..scene.tracks import ROTATIONS, TRANSFORMS, Link, target_of


def non_finite_links(survey: Survey) -> dict[Link, Fault]:
    """Only where it starts: what hangs below is not at fault."""
    snapshot = survey.snapshot
    own = values.is_finite(snapshot.mount).all(axis=(1, 2)) & values.is_finite(snapshot.placement).all(axis=(1, 2))
    own &= values.is_finite(snapshot.scale).all(axis=1)
    broken = {survey.reader.targets[row]: values.non_finite() for row in np.flatnonzero(~own).tolist()}
    for link in survey.turners:
        target = target_of(*link)
        if not all(abs(value) < values.INFINITE for value in getattr(target, rotation_property(target))):
            broken[link] = values.non_finite()
        for layer in survey.layers(link[0]):
            names = layer.fcurves.get(link[1], {})
            for fcurve in (fcurve for name in TRANSFORMS & names.keys() for fcurve in names[name].values()):
                keys = key_points(fcurve)
                if not (whole := values.is_finite(keys)).all():
                    frames = layer.offset + layer.stretch * keys[~whole[:, 1] & whole[:, 0], 0]
                    broken[link] = values.non_finite((frames.min(), frames.max()) if frames.size else None)
    return broken


def value_faults(survey: Survey) -> Iterator[tuple[Link, Fault]]:
    items, scales = survey.reader.items, survey.snapshot.scale
    odd = np.asarray((np.abs(scales - 1) > 1e-4).any(axis=1)).tolist()
    locked = near_unity_lock(survey.tree.rotations, survey.settings.lock_angle).tolist()
    unturned = np.isclose(survey.snapshot.placement[:, 2, 2], 1.0).tolist()
    for link, place in survey.seen.items():
        row = survey.rows[place]
        if odd[row] and (fault := _scale_fault(survey, link, scales[row], items[row].kind in ("mesh", "armature"))):
            yield link, fault
        if link[1] is not None:
            continue
        if (parent := survey.model.parents[place]) >= 0 and (above := survey.model.labels[parent]).kind in (
            "camera",
            "light",
        ):
            yield link, values.camera_child(above.name, above.kind)
        # The −90° that a route itself leaves on every object is not news.
        if locked[place] and not unturned[row] and not _is_animated(survey, link, ROTATIONS):
            yield link, unity_lock()
    meshes = dict.fromkeys(survey.reader.targets[row][0] for row in survey.rows if items[row].kind == "mesh")
    for owner in meshes if survey.settings.route != "gltf" else ():
        if fault := _shape_key_fault(owner):
            yield (owner, None), fault


def _is_animated(survey: Survey, link: Link, names: tuple[str, ...]) -> bool:
    keyed = (name in layer.fcurves.get(link[1], ()) for layer in survey.layers(link[0]) for name in names)
    return any(keyed) or survey.influences.is_driven(link) or survey.influences.is_constrained(link)


def _scale_fault(survey: Survey, link: Link, scale: Any, can_be_applied: bool) -> Fault | None:
    """A scale that drivers set is judged by watching it."""
    if any(name.endswith("scale") for name, _ in survey.influences.drivers(link[0]).get(link[1], ())):
        return None
    changes = np.zeros(3, dtype=np.bool_)
    for layer in survey.layers(link[0]):
        for name in ("scale", "delta_scale"):
            for axis, fcurve in layer.fcurves.get(link[1], {}).get(name, {}).items():
                curve = read_curve(fcurve)
                changes[axis % 3] |= (
                    not curve.is_flat or abs(curve.values[0] - getattr(target_of(*link), name)[axis % 3]) > 1e-6
                )
    if (flat := (np.abs(scale) < values.ZERO) & ~changes).any():
        return values.zero_scale(flat)
    return None if changes.any() else values.scale_note(scale.tolist(), can_be_applied)


def _shape_key_fault(owner: Any) -> Fault | None:
    keys = getattr(owner.data, "shape_keys", None)
    if owner.type != "MESH" or keys is None or len(keys.key_blocks) < 2:
        return None
    applied = [m.name for m in owner.modifiers if m.type != "ARMATURE" and (m.show_viewport or m.show_render)]
    return values.shape_keys_lost(len(keys.key_blocks) - 1, applied) if applied else None
