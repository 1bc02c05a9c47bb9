import numpy as np
import pytest

from support.motions import baked_about_z
from trueup import rules
from trueup.checks.fault import Fault, during, episodes, flagged_stretches, whole_frames
from trueup.checks.rotation_jump import baked_jumps
from trueup.checks.values import non_finite, zero_scale
from trueup.convert.snapshot import Source


def test_a_fault_becomes_a_finding_with_its_subject_and_its_rows_advice():
    fault = Fault(rules.GIMBAL_LOCK, "locks", (1.0002, 7.25), degrees=88.0)
    finding = fault.finding(Source("Rig", "Arm", "lib.blend"), "Wave")
    assert finding.message == "In Wave, Rig's bone Arm locks."
    assert (finding.code, finding.severity, finding.fix) == ("gimbal-lock", "warning", rules.GIMBAL_LOCK.advice)
    assert (finding.object, finding.bone, finding.frames, finding.clip) == ("Rig", "Arm", (1, 7.25), "Wave")
    assert (finding._remedy, finding._library, finding._size) == ("mode", "lib.blend", 88.0)


@pytest.mark.parametrize(
    ("frames", "reach", "overlaps"), [((9, 12), 0, True), ((10, 12), 0, False), ((10, 12), 1, True), (None, 0, True)]
)
def test_frames_that_only_touch_do_not_overlap(frames, reach, overlaps):
    assert non_finite((5, 10)).overlaps(frames, reach) == overlaps


def test_frames_are_worded_without_rounding_noise():
    assert during((2.9999, 3.0001)) == "at frame 3"
    assert during((1, 4.5)) == "between frames 1 and 4.5"
    assert whole_frames(0.9999, 4.2) == (1, 5)


def test_near_stretches_are_one_episode_with_the_larger_size():
    found = episodes([((1, 3), 9.0), ((2, 4), 1.0), ((6, 7), 2.0), ((20, 21), 4.0)], gap=2)
    assert found == [(((1, 4), (6, 7)), 9.0), (((20, 21),), 4.0)]


def test_a_fault_that_keeps_coming_back_is_one_episode_that_names_each_time():
    [episode] = episodes([((start, start + 1), start) for start in range(0, 50, 10)], gap=0)
    assert (episode.frames, episode.size) == ((0, 41), 40)
    assert during(*episode.stretches) == "5 times, at frames 0 to 1, 10 to 11, 20 to 21, 30 to 31 and 40 to 41"


def test_a_long_list_of_frames_is_cut_short():
    assert during((3, 3), (8, 9)) == "twice, at frames 3 and 8 to 9"
    assert during(*((n, n) for n in range(1, 31))).endswith("7, 8 and 22 more up to frame 30")


@pytest.mark.parametrize(("flat", "axes"), [((True, False, True), "on X and Z,"), ((True,) * 3, "on all axes,")])
def test_a_zero_scale_names_its_axes(flat, axes):
    assert axes in zero_scale(np.array(flat)).predicate


def test_a_jump_that_recurs_names_each_time():
    starts = range(10, 70, 10)
    track = baked_about_z([frame / 2 + 100 * (frame in starts) for frame in range(1, 71)])
    [fault] = baked_jumps(track, track.motion())
    assert fault.stretches == tuple((start - 1, start + 1) for start in starts)
    assert "in one frame 6 times, at frames 9 to 11, 19 to 21, " in fault.predicate


def test_a_value_that_is_lost_twice_names_both_times():
    frames = np.arange(1, 20, 0.5)
    fault = non_finite(*flagged_stretches(frames, np.isin(frames, (3, 3.5, 15))))
    assert fault.frames == (3, 15)
    assert "infinite twice, at frames 3 to 4 and 15, so" in fault.predicate
