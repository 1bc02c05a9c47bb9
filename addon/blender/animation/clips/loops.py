"""Guesses whether an action is a loop, from its name and from whether it ends as it starts."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ....motion.rotations import AXIS_ANGLE, QUATERNION, poses_of
from ....unity import batch
from ....unity.batch.arrays import Floats
from ...data.actions import curve_collection, slot_of
from ..keys.curves import plays, read_curve
from ..keys.tracks import split_path, target_of
from .takes import Take

# The smallest gaps between a loop's ends that show as a pop: of a turn, a position, and a scale or a weight.
SEAM_DEGREES, SEAM_METRES, SEAM_SHARE = 1.0, 0.002, 0.02
# A walk that misses its first pose by a little is still meant to loop. The share is of the object's size.
_NEAR_DEGREES, _NEAR_SHARE = 2.0, 0.01

_LOOP_WORD = re.compile(r"idl(e|ing)|walk(ing)?|run(ning)?|loop(ing|ed)?|cycl(e|ing)|(walk|run)(cycle|loop)")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def with_guessed_loop(take: Take, scene: Any) -> Take:
    """Unless the artist has said otherwise, a take loops if its name says so and it ends as it starts."""
    if take.chosen_loop is not None or take.is_timeline or not is_named_as_loop(take.name):
        return take
    remap = scene.render.frame_map_old / scene.render.frame_map_new
    ends = np.array([take.first, take.last]) * remap
    plays = [(data_block, take.action_of(data_block), slot, ends) for data_block, slot in take.slots.items()]
    plays += [
        (data_block, strip.action, slot_of(strip), (strip.action_frame_start, strip.action_frame_end))
        for data_block, strip in take.strips.items()
    ]
    metres = scene.unit_settings.scale_length
    return replace(take, loop=all(play[1] is not None and ends_meet(*play, metres) for play in plays))


def is_named_as_loop(name: str) -> bool:
    """True for `Idle`, `hero_WALK.001` and `FastRun2`, and false for `Runway` and `Prune`."""
    words = [*_WORDS.findall(name), *re.findall(r"[A-Za-z]+", name)]
    return any(_LOOP_WORD.fullmatch(word.lower()) for word in words)


def ends_meet(data_block: Any, action: Any, slot: Any, ends: Iterable[float], unit_scale: float) -> bool:
    """Whether an action has the same pose at both `ends`. A rig may travel over the ground while its bones cycle."""
    times = tuple(ends)
    channels: dict[tuple[str | None, str], dict[int, Any]] = defaultdict(dict)
    for fcurve in filter(plays, curve_collection(action, slot) or ()):
        channels[split_path(fcurve.data_path)][fcurve.array_index] = fcurve
    travels: dict[str | None, Floats] = {}
    cycles, near = False, max(SEAM_METRES, _NEAR_SHARE * max(getattr(data_block, "dimensions", [0.0])) * unit_scale)
    for (bone, name), fcurves in channels.items():
        if (target := target_of(data_block, bone)) is None or (name == "location" and bone and target.bone.use_connect):
            continue
        changes = {index: fcurve.evaluate(times[1]) - fcurve.evaluate(times[0]) for index, fcurve in fcurves.items()}
        if name == "location" and data_block.id_type == "OBJECT":
            move = np.array([changes.get(axis, 0.0) for axis in range(3)])
            if np.linalg.norm(travel := to_world(data_block, bone) @ move * unit_scale) > near:
                travels[bone] = travel
                continue
        elif name in ("rotation_euler", "rotation_quaternion", "rotation_axis_angle"):
            if _degrees_between(target, name, fcurves, times) > _NEAR_DEGREES:
                return False
        elif max(map(abs, changes.values())) > SEAM_SHARE:
            return False
        cycles = cycles or (bone is not None and not all(read_curve(curve).is_flat for curve in fcurves.values()))
    return not travels or (cycles and _is_a_stride(data_block, travels, near))


def _is_a_stride(rig: Any, travels: dict[str | None, Floats], near: float) -> bool:
    """Whether the root moves level over the ground, and all else that travels, such as IK controls, goes with it."""
    roots = [travel for bone, travel in travels.items() if bone is None or carries_the_rig(rig, rig.data.bones[bone])]
    return bool(roots) and all(np.linalg.norm(travel - (*roots[0][:2], 0)) <= near for travel in travels.values())


def carries_the_rig(rig: Any, bone: Any) -> bool:
    """Whether moving this bone moves the character as a whole."""
    carried = len(bone.children_recursive) + 1
    is_above_the_skeleton = carried > 2 and not any(parent.use_deform for parent in bone.parent_recursive)
    return is_above_the_skeleton or 2 * carried > len(rig.data.bones)


def to_world(obj: Any, bone: str | None) -> Floats:
    """The 3×3 matrix that turns a change in the location channels of an object or a bone into a move in the world."""
    if bone is not None:
        return np.array(obj.matrix_world @ obj.data.bones[bone].matrix_local, dtype=np.float64)[:3, :3]
    above = obj.parent.matrix_world @ obj.matrix_parent_inverse if obj.parent else np.eye(4)
    return np.array(above, dtype=np.float64)[:3, :3]


def _degrees_between(target: Any, name: str, fcurves: dict[int, Any], times: tuple[float, ...]) -> float:
    mode = {"rotation_quaternion": QUATERNION, "rotation_axis_angle": AXIS_ANGLE}.get(name, "XYZ")
    mode = target.rotation_mode if mode == "XYZ" and len(target.rotation_mode) == 3 else mode
    values = np.tile(getattr(target, name)[:], (2, 1))
    for index in fcurves.keys() & range(values.shape[1]):
        values[:, index] = [fcurves[index].evaluate(time) for time in times]
    return float(batch.angle_between(*poses_of(values, mode).rotations))
