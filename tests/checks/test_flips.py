from support.findings import about_z, turned
from support.motions import linear_track
from trueup.checks.flips import flip_fault
from trueup.motion.flips import find_flips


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
