"""Our curves against Blender's own, and Unity's playback against SciPy's spline."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicHermiteSpline

from support.rotations import degrees_apart, unity_euler
from support.scenes import add, key
from trueup.blender.animation.keys.curves import read_curve
from trueup.blender.data.actions import curves_of
from trueup.motion.curves import CurveSet
from trueup.motion.playback import unity_playback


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


@pytest.mark.parametrize(
    ("name", "value"),
    [("co", (12, 4)), ("handle_left", (4, 1)), ("handle_right", (19, 7)), ("interpolation", "LINEAR")],
)
@pytest.mark.parametrize("frames", [np.linspace(-2, 25, 109), np.array([1.0, 10.0, 21.0])], ids=["between", "on keys"])
def test_channels_keyed_together_each_keep_their_own_timing(scene, name, value, frames):
    thing = add("Thing")
    key(thing, "location", {1: (0, 1, 2), 10: (3, -2, 5), 21: (-1, 4, 0)})
    fcurves = list(curves_of(thing.animation_data))
    for point in (point for fcurve in fcurves for point in fcurve.keyframe_points):
        point.handle_left_type = point.handle_right_type = "FREE"
        point.handle_left.x += 2
    setattr(fcurves[1].keyframe_points[1], name, value)
    judged = [list(map(fcurve.evaluate, frames.tolist())) for fcurve in fcurves]
    assert_allclose(CurveSet([*map(read_curve, fcurves)]).at(frames).T, judged, 1e-4, 2e-4)


def test_playback_is_a_hermite_curve_through_central_differences():
    frames = np.arange(8)
    keys = unity_euler(np.cumsum(np.random.default_rng(0).uniform(0, 20, (8, 3)), axis=0)).as_quat()
    times = np.linspace(1, 6, 41)
    judged = CubicHermiteSpline(frames, keys, np.gradient(keys, axis=0))(times)
    assert degrees_apart(unity_playback(keys * (-1.0) ** frames[:, None], times), judged) < 1e-6
