"""An export with its checks and its proof beside Blender's own exporter, in time and in peak memory."""

from . import scenes
from .measure import Figure
from .processes import exported

_WORK = (
    ("20 clips on a 60-bone rig with IK", lambda: scenes.ik_character(20), 2),
    ("5 clips on that rig, so wild that the frame rate rises", lambda: scenes.ik_character(5, swing=1.5), 1),
    ("20 clips on Rigify", lambda: scenes.rigify_character(20), 1),
    ("1,000 frames on a 60-bone rig", lambda: scenes.skinned_rig(60, 1000, 50_000), 2),
    ("490,000 vertices", lambda: scenes.terrain(490_000), 2),
    ("1,000 objects", lambda: scenes.crates(1000), 3),
    ("200 meshes of 500 vertices", lambda: scenes.kit(200), 3),
    ("50,000 instances", lambda: scenes.scattered(50_000), 1),
)


def run():
    for work, build, runs in _WORK:
        build()
        ours, blenders = exported("trueup", runs=runs), exported("blender", runs=runs)
        yield Figure(f"Export, {work}", ours.seconds, "Blender's exporter", blenders.seconds)
        yield Figure(f"Export, {work}, peak", ours.peak, "Blender's exporter", blenders.peak, is_memory=True)
