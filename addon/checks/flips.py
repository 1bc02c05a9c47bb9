"""`euler-flip` and `quaternion-flip`."""

from ..motion.flips import Flip
from ..motion.rotations import QUATERNION
from ..motion.tracks import Track
from .fault import Fault, during


def flip_code(track: Track) -> str:
    return "quaternion-flip" if track.mode == QUATERNION else "euler-flip"


def flip_fault(track: Track, flip: Flip, blocker: str | None) -> Fault:
    """Describe a flip. `blocker` says why its keys must not be rewritten, if that is so."""
    frames = track.frames_of(flip.first, flip.last)
    code = flip_code(track)
    reach = "its own pose again" if flip.apart < 0.5 else f"a pose {flip.apart:.0f}° away"
    cure, predicate = "Take the short way", f"turns {flip.written:.0f}° {during(frames)} to reach {reach}"
    if flip.doubt == "may be meant":
        predicate += ". That may be meant"
    elif track.mode == QUATERNION:
        cure = "Make the signs continuous"
        predicate = f"has a negated quaternion key {during(frames)}, so it swings {flip.written:.0f}° to reach {reach}"
    elif flip.jumps and flip.jumps[0].other:
        predicate = f"swings wide {during(frames)} to reach {reach}, which is written with the other set of angles"
    if flip.doubt == "keyed between":
        blocker = "another channel has a key in between, whose pose would change"
    if blocker:
        return Fault(code, "warning", frames, predicate, f"{cure} by hand. It is not safe to do for you: {blocker}.")
    if flip.doubt:
        advice = f"{cure}, or dismiss this to keep the turn. Fix All leaves it, as it may be meant."
        return Fault(code, "warning", frames, predicate, advice, "short-way")
    return Fault(code, "warning", frames, predicate, f"{cure}.", "safe")
