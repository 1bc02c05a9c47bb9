"""`euler-flip` and `quaternion-flip`."""

from ..motion.flips import Flip
from ..motion.rotations import QUATERNION
from ..motion.tracks import Track
from .fault import Fault, during


def flip_fault(track: Track, flip: Flip, obstacle: str | None) -> Fault:
    """`obstacle` says why its keys must not be rewritten, if that is so."""
    frames = track.frames_of(flip.first, flip.last)
    reach = "its own pose again" if flip.apart < 0.5 else f"a pose {flip.apart:.0f}° away"
    if track.mode == QUATERNION:
        code, cure = "quaternion-flip", "Make the signs continuous"
        predicate = f"has a negated quaternion key {during(frames)}, so it swings {flip.written:.0f}° to reach {reach}"
    else:
        code, cure = "euler-flip", "Take the short way"
        predicate = f"turns {flip.written:.0f}° {during(frames)} to reach {reach}"
        if flip.leaps and flip.leaps[0].other:
            predicate = f"swings wide {during(frames)} to reach {reach}, which is written with the other set of angles"
    if flip.doubt == "keyed between":
        obstacle = "another channel has a key in between, whose pose would change"
    if obstacle:
        return Fault(code, "warning", frames, predicate, f"{cure} by hand. It is not safe to do for you: {obstacle}.")
    if flip.doubt:
        advice = f"{cure}, unless it is a wheel. Fix All leaves it, as it may be one."
        return Fault(code, "warning", frames, predicate, advice, "short-way")
    return Fault(code, "warning", frames, predicate, f"{cure}.", "safe")
