"""A fault that keeps coming back explains only what happens at one of its times."""

import pytest

from support.motions import baked_about_z
from trueup import rules
from trueup.checks.fault import Fault
from trueup.checks.rotation import fast_spins, playback_drifts
from trueup.convert.snapshot import Source
from trueup.jobs.check.moments import merged_by_moment

JUMP = Fault(rules.ROTATION_JUMP, "jumps", (2, 42), 90.0, ((2, 4), (30, 32), (40, 42)))


@pytest.mark.parametrize(
    ("times", "is_kept"),
    [([(15, 17)], True), ([(30, 33)], False), ([(2, 4), (40, 42)], False), ([(2, 4), (15, 17), (40, 42)], True)],
)
def test_the_drift_of_another_bone_merges_only_if_each_of_its_times_is_one_of_the_jump(times, is_kept):
    drift = Fault(rules.PLAYBACK_DRIFT, "drifts", (times[0][0], times[-1][1]), 40.0, tuple(times))
    found = merged_by_moment([JUMP.finding(Source("Rig", "Arm", None)), drift.finding(Source("Rig", "Leg", None))])
    assert [finding.bone for finding in found] == ["Arm", "Leg"][: 1 + is_kept]


@pytest.mark.parametrize(("find", "angle"), [(fast_spins, 180.0), (playback_drifts, 5.0)])
@pytest.mark.parametrize(("frame", "is_found"), [(15, True), (30, False)])
def test_a_spin_or_a_drift_between_the_times_of_a_jump_is_found(find, angle, frame, is_found):
    motion = baked_about_z([200.0 * min(max(each - frame, 0), 2) for each in range(1, 46)]).motion()
    assert list(find(motion, angle, []))
    assert bool(list(find(motion, angle, [JUMP]))) == is_found
