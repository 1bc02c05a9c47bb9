"""Writes the keys on which Blender plays a slerp."""

from typing import Any

import numpy as np

from ..errors import EditError
from ..findings import subject
from ..motion.curves import SAME_FRAME
from ..motion.rekey import Keys
from ..motion.slerp_keys import SlerpKeys, slerp_keys
from .channels import rotation_property
from .curves import write_points
from .key_edits import add_keys
from .obstacles import Obstacles
from .replay import keys_around
from .stage import Stage
from .tracks import Keyed, Link, layers_of, target_of


def plan_slerp(stage: Stage, link: Link, tolerance: float) -> tuple[Keyed, SlerpKeys]:
    """For the two keys of the active action around the playhead. Raises EditError with what is in the way."""
    owner, bone = link
    name, own = subject(owner.name, bone), rotation_property(target_of(*link))
    active = (layer for layer in layers_of(owner, stage.scene) if not layer.is_strip)
    keyed = next((keyed for layer in active for keyed in layer.keyed(bone) if keyed.name == own), None)
    span = keyed and keys_around(keyed.track.times, stage.frame / keyed.layer.stretch)
    if keyed is None or span is None:
        raise EditError(f"{name} needs two rotation keys in its active action")
    plan = slerp_keys(keyed.track.at(np.array(span)), span, keyed.track.mode, tolerance)
    if reason := _obstacle(keyed, plan, tolerance):
        raise EditError(f"{name} cannot be baked: {reason}")
    return keyed, plan


def _obstacle(keyed: Keyed, plan: SlerpKeys, tolerance: float) -> str | None:
    obstacles, (first, last) = Obstacles(), plan.keys.times[[0, -1]]
    if reason := obstacles.to_new_values(keyed):
        return reason
    if any(curve and curve.modified for curve in keyed.track.curves):
        return "its curves have modifiers"
    if any(target_of(user, keyed.bone).rotation_mode != keyed.track.mode for user in obstacles.users_of(keyed)):
        return "an object with another rotation mode shares its action"
    for place, curve in enumerate(keyed.track.curves):
        if not _has_keys_at(curve, first, last) and not (_stays(plan, place) and (curve is None or curve.is_flat)):
            return f"key all of its rotation channels at frames {first:g} and {last:g} first"
    if plan.error > tolerance:
        return "the path runs through gimbal lock; convert it to quaternion first"
    return None


def _has_keys_at(curve: Any, *times: float) -> bool:
    return curve is not None and bool(curve.has_keys_at(np.array(times)).all())


def _stays(plan: SlerpKeys, place: int) -> bool:
    return bool(np.ptp(plan.keys.values[:, place]) < 1e-6 and (plan.factor[place], plan.offset[place]) == (1, 0))


def write_slerp(keyed: Keyed, plan: SlerpKeys) -> None:
    """What plays before the first key and after the last stays as it is."""
    keys, times = plan.keys, keyed.track.times
    first, last = keys.times[[0, -1]]
    later = (times > last - SAME_FRAME)[:, None]
    factors, offsets = np.where(later, plan.factor, 1.0), np.where(later, plan.offset, 0.0)
    for place, (fcurve, curve) in enumerate(zip(keyed.fcurves, keyed.track.curves, strict=True)):
        if curve is None or not _has_keys_at(curve, first, last):
            continue
        start = int(np.abs(curve.frames - first).argmin())
        # Automatic handles would bend toward the new keys.
        for point in fcurve.keyframe_points[start : start + 2]:
            point.handle_left_type = point.handle_right_type = "FREE"
        fcurve.keyframe_points[start].interpolation = "LINEAR"
        write_points(fcurve, curve.with_keys_of(times, factors[:, place], offsets[:, place]))
        add_keys(fcurve, Keys(keys.times[1:-1], keys.values[1:-1, place], keys.interpolations[1:-1]))
