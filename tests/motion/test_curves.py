"""Our curves against Blender's own, and Unity's playback against SciPy's spline."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicHermiteSpline

from support.rotations import degrees_apart, unity_euler
from support.scenes import add, key
from trueup.motion.playback import unity_playback
from trueup.scene.actions import curves_of
from trueup.scene.curves import read_curve


@pytest.mark.parametrize("extrapolation", ["CONSTANT", "LINEAR"])
@pytest.mark.parametrize("seed", range(12))
def test_a_curve_has_blenders_values(scene, seed, extrapolation):
    random, thing = np.random.default_rng(seed), add("Thing")
    frames = np.cumsum(random.uniform(0.5, 12, 1 + seed % 6))
    key(thing, "location", {frame: random.uniform(-5, 5, 3) for frame in frames})
    kinds = ["BEZIER", "BEZIER", "LINEAR", "CONSTANT", *["BOUNCE"] * (seed > 9)]
    for fcurve in curves_of(thing.animation_data):
        fcurve.extrapolation = extrapolation
        for point in fcurve.keyframe_points:
            point.interpolation = random.choice(kinds)
            point.handle_left_type = point.handle_right_type = random.choice(["FREE", "AUTO", "VECTOR"])
            point.handle_left = np.add(point.co, (-random.uniform(0.1, 9), random.uniform(-3, 3)))
            point.handle_right = np.add(point.co, (random.uniform(0.1, 9), random.uniform(-3, 3)))
        fcurve.update()
        at = random.uniform(-5, frames[-1] + 5, 200).astype(np.float32)
        assert_allclose(read_curve(fcurve).at(at), list(map(fcurve.evaluate, at.tolist())), 1e-4, 2e-4)


def test_playback_is_a_hermite_curve_through_central_differences():
    frames = np.arange(8)
    keys = unity_euler(np.cumsum(np.random.default_rng(0).uniform(0, 20, (8, 3)), axis=0)).as_quat()
    times = np.linspace(1, 6, 41)
    judged = CubicHermiteSpline(frames, keys, np.gradient(keys, axis=0))(times)
    assert degrees_apart(unity_playback(keys * (-1.0) ** frames[:, None], times), judged) < 1e-6
