"""A track that is passed over as calm has no fault that sampling it would find."""

import math

import numpy as np
import pytest

from trueup.checks.rotation import is_calm, motion_faults
from trueup.checks.rotation_jump import baked_jumps
from trueup.motion.curves import Curve
from trueup.motion.tracks import Track
from trueup.settings.options import Thresholds


def random_track(random):
    mode = random.choice(["XYZ", "ZXY", "YZX", "QUATERNION"])
    frames = np.cumsum(random.choice([1, 2, 7, 0.3], 6, p=[0.2, 0.35, 0.4, 0.05]))
    size, curves = random.choice([0.2, 0.6, 2, 20], 4), []
    for channel in range(4 if mode == "QUATERNION" else 3):
        keys = np.column_stack([frames, random.uniform(-1, 1, 6) * size[channel] + random.choice([0, 0, math.pi])])
        handles = np.column_stack([np.full(6, 0.3), random.uniform(-1, 1, 6) * size[channel]])
        curves.append(Curve(keys, keys - handles, keys + handles, random.integers(0, 3, 6)))
    return Track(mode, tuple(curves), np.zeros(len(curves)), (frames[0], frames[-1]))


@pytest.mark.parametrize(("spin_angle", "lock_angle"), [(1800, 10), (400, 30)])
def test_a_calm_track_has_no_fault(spin_angle, lock_angle):
    random, limits = (
        np.random.default_rng(0),
        Thresholds(drift_angle=math.inf, spin_angle=spin_angle, lock_angle=lock_angle),
    )
    calm = faulty = 0
    for track in (random_track(random) for _ in range(200)):
        motion = track.motion()
        faults = motion_faults(motion, limits, jumps=baked_jumps(track, motion))
        assert not (faults and is_calm(track, limits))
        calm, faulty = calm + is_calm(track, limits), faulty + bool(faults)
    assert min(calm, faulty) > 20


def test_no_track_is_calm_where_drift_counts():
    random = np.random.default_rng(0)
    assert not any(is_calm(random_track(random), Thresholds()) for _ in range(20))
