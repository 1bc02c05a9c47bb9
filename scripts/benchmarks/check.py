"""The check of a skinned rig beside a bare `frame_set` loop, its growth, and the live check beside it."""

import math
import tracemalloc

import bpy

import trueup
from trueup import api
from trueup.blender.data.actions import curves_of
from trueup.ui.checking.watcher import recheck

from .measure import Figure, best_of
from .scenes import add_ik, skinned_rig


def run():
    skinned_rig(60, 1000, 50_000)
    ours, loop = best_of(1, api.check), best_of(1, _play)
    yield Figure("Check, 60 bones, 1,000 frames, 50,000 vertices", ours, "`frame_set` loop", loop)
    yield Figure(
        "Live check after one key changes", _live_check(), "The full check, at its best", best_of(5, api.check)
    )
    memory = _peak_memory()
    for name, size in (("frames", (60, 10_000)), ("bones", (600, 1000))):
        skinned_rig(*size, 50_000)
        yield Figure(f"Check, ten times the {name}", best_of(1, api.check), "Ten of the first", 10 * ours)
        yield Figure(f"Check, ten times the {name}, peak", _peak_memory(), "Ten of the first", 10 * memory, True)
    add_ik(skinned_rig(60, 1000, 50_000))
    yield Figure("Check, with IK on five chains", best_of(1, api.check), "`frame_set` loop", best_of(1, _play))


def _play():
    for frame in range(1, 1001):
        bpy.context.scene.frame_set(frame)


def _live_check():
    """All that the timer does, from the settled edit to the list."""
    rig, times = bpy.data.objects["Armature"], []
    trueup.register()
    rig.select_set(True)
    recheck(bpy.context, math.inf)
    for curve in curves_of(rig.animation_data)[:70:7]:
        curve.keyframe_points[4].co_ui.y += 0.1
        bpy.context.view_layer.update()
        times.append(best_of(1, lambda: recheck(bpy.context, math.inf)))
    trueup.unregister()
    return min(times)


def _peak_memory():
    tracemalloc.start()
    api.check()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
