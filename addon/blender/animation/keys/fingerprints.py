"""Digests of everything that decides how a keyed rotation plays. They tell which bones an edit has changed."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....motion.curves import BEZIER
from ...data.nla import is_set_to_blend
from .tracks import ROTATIONS, ActionLayer

_ROTATIONS = frozenset(f"{delta}{name}" for delta in ("", "delta_") for name in ROTATIONS)
_WITHOUT_EASING = bytes(range(BEZIER + 1))
# With its target and influence, these decide whether a constraint replaces the keyed rotation.
_OVERRULING = ("type", "enabled", "mix_mode", "use_x", "use_y", "use_z")


class CurvesDigest(NamedTuple):
    """The rotation curves of one object or bone in one action."""

    digest: int
    keyed: dict[str, tuple[int, ...]]
    """The channels that have a curve, by property."""


def curve_digests(layer: ActionLayer) -> dict[str | None, CurvesDigest]:
    """A digest for each bone that has rotation curves in an action. The object's is under None."""
    digests = {}
    for bone, properties in layer.fcurves.items():
        if rotations := {name: fcurves for name, fcurves in properties.items() if name in _ROTATIONS}:
            curves = tuple(_curve_digest(fcurve) for fcurves in rotations.values() for fcurve in fcurves.values())
            digests[bone] = CurvesDigest(hash(curves), {name: tuple(fcurves) for name, fcurves in rotations.items()})
    return digests


def rotation_fingerprint(target: Any, curves: CurvesDigest) -> Hashable:
    """Changes with the curves, the rotation mode, the constraints and the unkeyed channels, but not with posing."""
    channels = tuple(
        (name, *(None if index in keyed else value for index, value in enumerate(getattr(target, name, ())[:])))
        for name, keyed in curves.keyed.items()
    )
    constraints = []
    for constraint in target.constraints:
        settings = (getattr(constraint, name, None) for name in _OVERRULING)
        constraints.append((bool(getattr(constraint, "target", None)), constraint.influence == 1, *settings))
    # The channels are compared as text, since a NaN does not equal itself.
    return curves.digest, target.rotation_mode, repr(channels), tuple(constraints)


def timing_fingerprint(layer: ActionLayer) -> Hashable:
    """Changes when an action plays at other frames, at another speed, or blended."""
    action, user = layer.action, layer.user
    strip = layer.is_strip and (user.action_frame_start, user.action_frame_end, user.repeat)
    manual_range = action.use_frame_range and (action.frame_start, action.frame_end, action.use_cyclic)
    is_blended = layer.is_assigned and is_set_to_blend(user)
    return action.name_full, manual_range, layer.offset, layer.stretch, strip, is_blended


def _curve_digest(fcurve: Any) -> Hashable:
    keys, modifiers = fcurve.keyframe_points, fcurve.modifiers
    settings = fcurve.extrapolation, fcurve.lock, len(modifiers) and tuple(map(_modifier_settings, modifiers))
    if not (count := len(keys)):
        return settings, _read(fcurve.sampled_points, ("co",), np.empty(2 * len(fcurve.sampled_points), np.float32))
    # Blender stores these as bytes. Asked for in that type, it copies them without converting each key.
    kinds = _read(keys, ("interpolation",), np.empty(count, np.uint8))
    easing = bool(kinds[0].translate(None, _WITHOUT_EASING)) and (
        _read(keys, ("easing",), np.empty(count, np.uint8)),
        _read(keys, ("back", "amplitude", "period"), np.empty(count, np.float32)),
    )
    return settings, kinds, easing, _read(keys, ("co", "handle_left", "handle_right"), np.empty(2 * count, np.float32))


def _read(collection: Any, names: Sequence[str], buffer: NDArray[Any]) -> tuple[bytes, ...]:
    contents = []
    for name in names:
        collection.foreach_get(name, buffer)
        contents.append(buffer.tobytes())
    return tuple(contents)


def _modifier_settings(struct: Any) -> Hashable:
    """The settings of a curve modifier."""
    values: list[Hashable] = []
    for prop in struct.bl_rna.properties:
        value = getattr(struct, prop.identifier)
        if prop.type == "COLLECTION":
            values.append(tuple(map(_modifier_settings, value)))
        elif not prop.is_readonly:
            values.append(repr(value[:] if getattr(prop, "is_array", False) else value))
    return tuple(values)
