import pytest

from support.findings import about_z, turned
from support.motions import baked_about_z, linear_track
from trueup.checks.plots import plot_of
from trueup.checks.rotation import flip_fault, motion_faults
from trueup.checks.rotation_jump import baked_jumps
from trueup.motion.flips import find_flips
from trueup.settings.options import Thresholds


def faults(track, **limits):
    return motion_faults(track.motion(), Thresholds(**limits))


def test_a_gentle_turn_has_no_fault():
    assert faults(linear_track({1: (0, 0, 0), 30: (40, 50, 170)})) == []


def test_a_pass_through_the_lock_is_found_on_the_frames_within_the_limit():
    """Y moves 2° a frame and is at 90° on frame 21, so it reaches 10° on frames 16 and 26. The steps to those count."""
    (fault,) = faults(linear_track({1: (0, 50, 0), 41: (60, 130, 0)}))
    assert (fault.code, fault.frames) == ("gimbal-lock", (15, 27))
    assert fault.predicate.startswith("passes through gimbal lock")


def test_a_near_miss_says_how_near_and_obeys_the_limit():
    track = linear_track({1: (0, 0, 0), 41: (60, 84, 0)})
    assert "comes within 6° of gimbal lock" in faults(track)[0].predicate
    assert faults(track, lock_angle=5) == []


@pytest.mark.parametrize(("mode", "codes"), [("XYZ", ["gimbal-lock"]), ("YXZ", [])])
def test_only_the_middle_axis_locks(mode, codes):
    assert [fault.code for fault in faults(linear_track({1: (0, 50, 0), 41: (60, 130, 0)}, mode))] == codes


def test_a_turn_about_the_middle_axis_alone_cannot_wobble():
    assert faults(linear_track({1: (0, 0, 0), 41: (0, 180, 0)})) == []


def test_a_fast_spin_has_its_speed_and_explains_the_drift_in_it():
    (fault,) = faults(linear_track({1: (0, 0, 0), 5: (0, 0, 0), 9: (0, 0, 1000), 15: (0, 0, 1000)}))
    assert (fault.code, fault.frames, fault.degrees) == ("fast-spin", (5, 9), pytest.approx(250))


@pytest.mark.parametrize(
    ("degrees", "limits", "severity"), [(20, {}, "note"), (60, {}, "warning"), (20, {"drift_angle": 4}, "warning")]
)
def test_a_move_between_two_frames_is_drift_of_its_whole_size(degrees, limits, severity):
    still = (0, 0, 0)
    (fault,) = faults(linear_track({1: still, 5: still, 5.5: (0, 0, degrees), 6: still, 10: still}), **limits)
    assert (fault.code, fault.frames, fault.rule.severity) == ("playback-drift", (5, 6), severity)
    assert fault.degrees == pytest.approx(degrees)


def test_a_jump_explains_the_drift_around_it():
    track = baked_about_z([frame + 120 * (frame == 10) for frame in range(1, 21)])
    motion, limits = track.motion(), Thresholds(drift_angle=1)
    assert [fault.code for fault in motion_faults(motion, limits)] == ["playback-drift"]
    assert [fault.code for fault in motion_faults(motion, limits, jumps=baked_jumps(track, motion))] == [
        "rotation-jump"
    ]


def test_the_plot_of_a_long_lock_is_thinned_and_keeps_its_peak():
    track = linear_track({1: (0, 82, 0), 1501: (30, 89, 0), 4001: (60, 82, 0)})
    plot = plot_of(track.motion(), faults(track)[0])
    assert len(plot.frames) < 1000
    assert (plot.lock_axis, max(plot.curves["Y"]), min(plot.lock_distance)) == ("Y", 89, 1)


def only_fault(track, blocker=None):
    (flip,) = find_flips(track, 45)
    return flip_fault(track, flip, blocker)


def test_an_euler_flip_says_both_ways_and_is_safe_to_fix():
    fault = only_fault(linear_track(about_z(170, -170, every=20)))
    assert fault.predicate == "turns 340° between frames 1 and 21 to reach a pose 20° away"
    assert (fault.code, fault.rule.advice, fault.rule.remedy) == ("euler-flip", "Take the short way.", "safe")


def test_a_negated_quaternion_key_is_named():
    fault = only_fault(linear_track({1: turned(0), 11: turned(20, sign=-1)}, "QUATERNION"))
    assert (fault.code, fault.frames, fault.rule.remedy) == ("quaternion-flip", (1, 11), "safe")
    assert "negated quaternion key" in fault.predicate


def test_a_turn_that_may_be_meant_is_left_to_its_button():
    fault = only_fault(linear_track({1: turned(0), 30: turned(206)}, "QUATERNION"))
    assert fault.predicate.endswith("That may be meant")
    assert fault.rule.remedy == "short-way"
    assert fault.rule.advice.startswith("Take the short way, or dismiss")


def test_keys_that_must_not_be_rewritten_get_the_reason_and_no_button():
    rule = only_fault(linear_track(about_z(170, -170)), "the action is linked").rule
    assert rule.remedy is None
    assert rule.advice == "Take the short way by hand. It is not safe to do for you: the action is linked."
