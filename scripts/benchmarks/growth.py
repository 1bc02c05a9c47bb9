"""How the time of an export grows with ten times the work."""

from . import scenes
from .measure import Figure
from .processes import exported

_WORK = (
    # So calm that none of the many clips raises the frame rate of all.
    ("clips with IK", lambda clips: scenes.ik_character(clips, swing=0.05), 10),
    ("frames", lambda frames: scenes.skinned_rig(60, frames, 50_000), 1000),
    ("vertices", scenes.terrain, 200_000),
    ("objects", scenes.crates, 1000),
    ("instances", scenes.scattered, 10_000),
    ("objects with an action each", scenes.keyed_crates, 50),
)


def run():
    for things, build, count in _WORK:
        build(count)
        small = exported("trueup", runs=2)
        build(10 * count)
        large = exported("trueup")
        yield Figure(f"Export, {10 * count:,} {things}", large.seconds, f"Ten times {count:,}", 10 * small.seconds)
