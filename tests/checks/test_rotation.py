import pytest

from support.motions import baked_about_z, linear_track
from trueup.checks.plots import plot_of
from trueup.checks.rotation import motion_faults
from trueup.checks.rotation_jump import baked_jumps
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
    plot = plot_of(track.motion(), faults(track)[0], Thresholds())
    assert len(plot.frames) < 1000
    assert (plot.lock_axis, max(plot.curves["Y"]), min(plot.lock_distance)) == ("Y", 89, 1)
