"""Export Again after one small edit, beside the first export."""

from . import scenes
from .measure import Figure
from .processes import exported

_WORK = (
    ("one clip of 20 on the rig with IK", lambda: scenes.ik_character(20), ("--edit", "clip"), 2),
    ("one clip of 20 on Rigify", lambda: scenes.rigify_character(20), ("--edit", "clip"), 1),
    ("one piece of 200, a file each", lambda: scenes.kit(200), ("--edit", "piece", "--split", "object"), 2),
    ("one piece of 200 in one file", lambda: scenes.kit(200), ("--edit", "piece"), 2),
)


def run():
    for work, build, flags, runs in _WORK:
        build()
        export = exported("trueup", *flags, runs=runs)
        yield Figure(f"Export Again, {work}", export.seconds_again, "The first export", export.seconds)
