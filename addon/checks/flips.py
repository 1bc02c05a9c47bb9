"""Words a flip: two neighbouring keys whose poses are close, but between which Blender swings the long way."""

from .. import rules
from ..motion.flips import Flip
from ..motion.rotations import QUATERNION
from ..motion.tracks import Track
from .fault import Fault, during


def flip_fault(track: Track, flip: Flip, blocker: str | None) -> Fault:
    """Describe a flip. `blocker` says why its keys must not be rewritten, if that is so."""
    frames = track.frames_of(flip.first, flip.last)
    rule = rules.QUATERNION_FLIP if track.mode == QUATERNION else rules.EULER_FLIP
    goal = "the same pose again" if flip.apart < 0.5 else f"a pose {flip.apart:.0f}° away"
    predicate = f"turns {flip.written:.0f}° {during(frames)} to reach {goal}"
    cure = rule.advice.removesuffix(".")
    if flip.doubt == "may be meant":
        predicate += ". That may be meant"
        cure = "Take the short way"
    elif track.mode == QUATERNION:
        predicate = f"has a negated quaternion key {during(frames)}, so it swings {flip.written:.0f}° to reach {goal}"
    elif flip.jumps and flip.jumps[0].other:
        predicate = f"swings wide {during(frames)} to reach {goal}, which is written with the other set of angles"
    if flip.doubt == "keyed between":
        blocker = "another channel has a key in between, whose pose would change"
    if blocker:
        rule = rule.advising(f"{cure} by hand. It is not safe to do for you: {blocker}.")
    elif flip.doubt:
        advice = f"{cure}, or dismiss this to keep the turn. Fix All leaves it, as it may be meant."
        rule = rule.advising(advice, "short-way")
    return Fault(rule, predicate, frames)
