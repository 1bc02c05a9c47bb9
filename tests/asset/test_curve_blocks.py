"""Working on many curves at once gives what each curve gives alone."""

import numpy as np
import pytest

from trueup.asset import ClipCurve
from trueup.asset.curves import changing, values_at
from trueup.prepare.thinning import thinned


def random_curves(seed):
    """Still, straight, bent, noisy and stepped curves, of several lengths."""
    random, curves = np.random.default_rng(seed), []
    for count in (1, 2, 3, 40, 300):
        seconds = np.arange(count) / 24
        for number in range(20):
            holds = random.random(count) < 0.2 if number % 7 == 3 else None
            shapes = np.ones(count), seconds, np.sin(seconds / 3), np.abs(seconds - 1), random.normal(size=count)
            values = shapes[number % 5] * random.normal() + random.normal(size=count) * 1e-7
            channel = "rotation" if number % 3 == 0 else "position"
            curves.append(ClipCurve(channel, len(curves), 0, seconds.copy() if number % 2 else seconds, values, holds))
    return [curves[index] for index in random.permutation(len(curves))]


@pytest.mark.parametrize("seed", range(3))
def test_values_are_those_of_each_curve(seed):
    curves, seconds = random_curves(seed), np.append(np.arange(-3, 100) / 48, [0.123, 99])
    np.testing.assert_allclose(values_at(curves, seconds), [curve.at(seconds) for curve in curves], 1e-12, 1e-12)
    assert [curve.target for curve in changing(curves, 0.01)] == [c.target for c in curves if np.ptp(c.values) > 0.01]


@pytest.mark.parametrize("seed", range(3))
def test_thinned_curves_stay_within_their_tolerances(seed):
    curves = random_curves(seed)
    tolerances = np.random.default_rng(seed).choice([1e-5, 1e-3], len(curves))
    together = thinned(curves, tolerances)
    for curve, tolerance, thin in zip(curves, tolerances, together, strict=True):
        (alone,) = thinned([curve], np.array([tolerance]))
        assert thin[:3] == curve[:3]
        assert np.array_equal(thin.seconds, alone.seconds)
        assert np.abs(thin.at(curve.seconds) - curve.values).max() <= 2 * tolerance
    assert sum(len(curve.values) for curve in together) < 0.6 * sum(len(curve.values) for curve in curves)


def test_a_straight_move_keeps_two_keys_and_a_turn_keeps_all():
    seconds = np.arange(20) / 24
    curves = [ClipCurve(channel, 0, 0, seconds, 5 * seconds) for channel in ("position", "rotation")]
    assert [len(curve.values) for curve in thinned(curves, np.full(2, 1e-5))] == [2, 20]
