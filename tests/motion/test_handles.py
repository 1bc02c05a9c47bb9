"""Automatic handles, judged by where Blender puts them."""

from dataclasses import replace

import numpy as np
import pytest

from support.scenes import add, key
from trueup.blender.animation.keys.curves import read_keyframes, write_keyframes
from trueup.blender.data.actions import curves_of
from trueup.motion.keyframes import AUTO, AUTO_CLAMPED, FREE, VECTOR, generated_keys, with_automatic_handles


@pytest.mark.parametrize("is_smoothed", [True, False])
@pytest.mark.parametrize("ends", ["held", "extrapolated", "cyclic"])
@pytest.mark.parametrize("types", [[AUTO_CLAMPED], [AUTO], [AUTO_CLAMPED, AUTO_CLAMPED, AUTO, VECTOR, FREE]])
def test_automatic_handles_are_blenders(scene, types, ends, is_smoothed):
    key(thing := add("Thing"), "location", {1: (0, 0, 0)})
    fcurve = curves_of(thing.animation_data)[0]
    fcurve.extrapolation = "LINEAR" if ends == "extrapolated" else "CONSTANT"
    if ends == "cyclic":
        fcurve.modifiers.new("CYCLES")
    random = np.random.default_rng(1)
    for _ in range(40):
        count = random.integers(2, 9)
        points = generated_keys(np.cumsum(random.integers(1, 15, count)), np.cumsum(random.uniform(-0.5, 1, count)))
        points["handle_left_type"] = points["handle_right_type"] = random.choice(types, count)
        points["handle_right"] += random.uniform(0, (4, 0.3), (count, 2))
        planned = replace(read_keyframes(fcurve), points=points, is_smoothed=is_smoothed)
        write_keyframes(fcurve, planned)
        frames = np.linspace(*planned.frames[[0, -1]], 90)
        played = [fcurve.evaluate(frame) for frame in frames]
        np.testing.assert_allclose(with_automatic_handles(planned).curve.at(frames), played, atol=1e-4)
