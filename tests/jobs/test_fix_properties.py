"""Every fix, change of mode and bake keeps the artist's keys and their ease, and takes the direct way.

The keys are random and near gimbal lock. Blender evaluates them, and SciPy measures what it plays.
"""

import os
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support.findings import warned, warnings
from support.keyed_turns import (
    EASES,
    as_rotations,
    bone_of,
    channels,
    degrees_between,
    ease_of,
    key_near_lock,
    keys_of,
    length_of,
    off_the_slerp,
    rotations,
    set_ease,
    velocities_beside,
)
from support.scenes import add, add_rig, key
from trueup import api
from trueup.blender.data.context import SceneContext, source_of
from trueup.blender.edit.rotation_modes import change_mode
from trueup.findings import Finding
from trueup.jobs.bake_slerp import WHOLE_ACTION, bake_slerp
from trueup.jobs.preview_fix import fixed_motion
from trueup.preview.paths import PHASES
from trueup.unity.batch.euler import EULER_ORDERS, wrap_near

pytestmark = pytest.mark.parametrize("seed", range(int(os.environ.get("TRUEUP_SEEDS", "9"))))


@pytest.fixture
def random(seed):
    return np.random.default_rng(seed)


@pytest.fixture
def ease(seed):
    return EASES[seed % len(EASES)]


@pytest.fixture
def target(scene, seed):
    scene.frame_end = 120
    return add_rig("Thing").pose.bones["Arm"] if seed % 2 else add("Thing")


def another_order(target, random):
    return random.choice([order for order in EULER_ORDERS if order != target.rotation_mode])


def change_as_previewed(target, mode, frames):
    """Change the mode, and hold the result to what Preview Fix showed."""
    obj, bone, span = target.id_data, bone_of(target), (float(frames[0]), float(frames[-1]))
    finding = Finding("gimbal-lock", "warning", obj.name, bone, span, "", "", _remedy="mode")
    shown = fixed_motion(SceneContext.of(), source_of(obj, bone), finding, 45, mode).after
    change_mode(SceneContext.of(), obj, bone, mode, 45)
    assert degrees_between(as_rotations(*shown), rotations(target, np.interp(PHASES, (0, 1), span))).max() < 0.05


def shortest_in_order(start, end, order):
    """The least that straight lines between Euler angles can turn from one pose to the other."""
    first, last = (pose.as_euler(order.lower(), degrees=True) for pose in (start, end))
    ways = (first + np.outer(PHASES, wrap_near(angles - first)) for angles in (last, 180 + last * (1, -1, 1)))
    return min(length_of(Rotation.from_euler(order.lower(), way, degrees=True)) for way in ways)


@pytest.mark.parametrize("to_quaternion", [True, False])
def test_another_mode_has_the_same_keys_and_ease_and_no_detour(target, random, ease, to_quaternion):
    frames = key_near_lock(target, random, ease, random.integers(2, 6))
    mode = "QUATERNION" if to_quaternion else another_order(target, random)
    stretches = [np.interp(PHASES, (0, 1), ends) for ends in pairwise(frames)]
    keys, poses, eases = keys_of(target), rotations(target, frames), [ease_of(target, each) for each in stretches]
    rests = np.linalg.norm(velocities_beside(target, frames), axis=2).max(axis=0) < 0.1
    # Automatic handles also stop beside a flip, and that stop goes with the flip.
    for first, last in (finding.frames for finding in warnings() if "flip" in finding.code):
        rests &= (frames < first) | (frames > last)
    change_as_previewed(target, mode, frames)

    assert keys_of(target) == keys
    assert degrees_between(rotations(target, frames), poses).max() < 0.01
    assert not [code for code in warned() if "flip" in code]
    if ease == "automatic":
        assert np.linalg.norm(velocities_beside(target, frames), axis=2)[:, rests].max(initial=0) < 0.4
    for index, stretch in enumerate(stretches):
        start, end = poses[index], poses[index + 1]
        direct = degrees_between(start, end) if to_quaternion else shortest_in_order(start, end, mode)
        straight = as_rotations(np.linspace(*channels(target, stretch[[0, -1]]), 60), mode)
        assert length_of(straight) < direct + (0.01 if to_quaternion else 8)
        # Automatic handles round the corner at a key that the motion runs through.
        if ease != "automatic" or rests[index : index + 2].all():
            phases, beside = off_the_slerp(rotations(target, stretch))
            # Handles that straighten Euler angles give the ease to the turn, and no longer to each channel.
            assert min(np.abs(shares - eases[index]).max() for shares in (ease_of(target, stretch), phases)) < 0.06
            assert not to_quaternion or beside.max() < 0.05


def assert_only_smooth_generated_keys_were_added(target, frames, types):
    kept = [(frame, kind) for frame, kind, *_ in keys_of(target) if kind != "GENERATED"]
    added = [frame for frame, kind, *_ in keys_of(target) if kind == "GENERATED"]
    assert kept == list(zip(frames, types, strict=True))
    assert all(frame == round(frame) for frame in added)
    if added:
        before, after = velocities_beside(target, added, 0.004)
        assert (np.linalg.norm(after - before, axis=1) < 0.05 * np.linalg.norm(after, axis=1) + 1).all()
    return added


@pytest.mark.parametrize("to_quaternion", [True, False])
def test_a_wheel_keeps_its_turn_with_few_keys_on_whole_frames(target, random, seed, to_quaternion):
    order = target.rotation_mode = random.choice(EULER_ORDERS)
    frames, turn = (1, int(random.integers(25, 60))), random.uniform(200, 1000)
    start = random.uniform(-60, 60, 3)
    start["XYZ".index(order[1])] = random.uniform(80, 90)
    end = start + np.eye(3)[random.integers(3)] * turn * random.choice([-1, 1])
    key(target, "rotation_euler", dict(zip(frames, (start, end), strict=True)))
    set_ease(target, random, ("automatic", "LINEAR", "SINE")[seed % 3])
    if "euler-flip" in warned():
        api.fix()
    every = np.arange(frames[0], frames[1] + 1)
    before, types = rotations(target, every), [kind for _, kind, *_ in keys_of(target)]
    change_as_previewed(target, "QUATERNION" if to_quaternion else another_order(target, random), frames)

    added = assert_only_smooth_generated_keys_were_added(target, frames, types)
    assert degrees_between(rotations(target, every), before).max() < (2.1 if added else 10)
    assert not to_quaternion or (len(added) <= turn / 120 + 1 and warned() == [])


@pytest.mark.parametrize("mode", ["Euler", "QUATERNION"])
def test_a_bake_plays_the_slerp_with_the_same_ease(target, random, ease, mode):
    frames = key_near_lock(target, random, "automatic" if ease == "CONSTANT" else ease, random.integers(2, 5))
    if mode == "QUATERNION":
        change_mode(SceneContext.of(), target.id_data, bone_of(target), mode, 45)
    stretches = [np.arange(first, last + 1) for first, last in pairwise(frames)]
    poses, types = rotations(target, frames), [kind for _, kind, *_ in keys_of(target)]
    eases = [ease_of(target, stretch) for stretch in stretches]
    _, left = bake_slerp(SceneContext.of(), [(target.id_data, bone_of(target))], WHOLE_ACTION, 0.25, 45)

    assert_only_smooth_generated_keys_were_added(target, frames, types)
    assert degrees_between(rotations(target, frames), poses).max() < 0.01
    for index, stretch in enumerate(stretches):
        turn = (poses[index].inv() * poses[index + 1]).as_rotvec()
        wanted = poses[index] * Rotation.from_rotvec(np.outer(eases[index], turn))
        is_left = any(f"frames {stretch[0]} to {stretch[-1]}" in warning for warning in left if "left" in warning)
        assert is_left or degrees_between(rotations(target, stretch), wanted).max() < 0.25
    assert all("gimbal lock" in warning or "short way" in warning for warning in left)
    assert not left or mode == "Euler" or ease in ("BOUNCE", "ELASTIC")


@pytest.mark.parametrize("mode", ["Euler", "QUATERNION"])
def test_the_short_way_has_the_same_keys_and_ease(target, random, ease, mode):
    order = target.rotation_mode = random.choice(EULER_ORDERS)
    angles = random.uniform(-8, 8, (2, 3)) + [[171], [189]] * np.eye(3)["XYZ".index(order[0])]
    angles[:, "XYZ".index(order[1])] += 80
    frames = (1, int(random.integers(10, 40)))
    if mode == "Euler":
        key(target, "rotation_euler", dict(zip(frames, wrap_near(angles), strict=True)))
    else:
        target.rotation_mode = mode
        first, last = np.roll(as_rotations(np.radians(angles), order).as_quat(), 1, axis=1)
        key(target, "rotation_quaternion", {frames[0]: first, frames[1]: -np.sign(first @ last) * last})
    set_ease(target, random, "automatic" if ease == "CONSTANT" else ease)
    stretch = np.interp(PHASES, (0, 1), frames)
    keys, poses, before = keys_of(target), rotations(target, frames), ease_of(target, stretch)
    (finding,) = (finding for finding in warnings() if "flip" in finding.code)
    shown = fixed_motion(SceneContext.of(), source_of(target.id_data, bone_of(target)), finding, 45, mode).after
    assert api.fix().changes

    assert keys_of(target) == keys
    assert degrees_between(rotations(target, frames), poses).max() < 0.01
    assert degrees_between(as_rotations(*shown), rotations(target, stretch)).max() < 0.05
    assert np.abs(ease_of(target, stretch) - before).max() < 0.01
    straight = as_rotations(np.linspace(*channels(target, frames), 60), target.rotation_mode)
    assert length_of(straight) < degrees_between(poses[0], poses[1]) + 1
