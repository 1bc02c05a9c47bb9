"""The first check of a skinned rig beside a bare `frame_set` loop, and its growth."""

import tracemalloc

import bpy

from trueup import api

from .measure import Figure, best_of
from .scenes import skinned_rig


def run():
    skinned_rig(60, 1000, 50_000)
    ours, scene = best_of(1, api.check), bpy.context.scene
    loop = best_of(1, lambda: [scene.frame_set(frame) for frame in range(1, 1001)])
    yield Figure("Check, 60 bones, 1,000 frames, 50,000 vertices", ours, "`frame_set` loop", loop)
    memory = _peak_memory()
    for name, size in (("frames", (60, 10_000)), ("bones", (600, 1000))):
        skinned_rig(*size, 50_000)
        yield Figure(f"Check, ten times the {name}", best_of(1, api.check), "Ten of the first", 10 * ours)
        yield Figure(f"Check, ten times the {name}, peak", _peak_memory(), "Ten of the first", 10 * memory, True)


def _peak_memory():
    tracemalloc.start()
    api.check()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
