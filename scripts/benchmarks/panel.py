"""A redraw of the panels that start unfolded, into a real layout, beside Blender's own Transform panel."""

import sys
from pathlib import Path

import bpy

import trueup

from .measure import Figure, best_of
from .scenes import crates

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support.panels import draw, in_sidebar, new_layout, our_panels


def run():
    made = crates(10_000)
    trueup.register()
    layer = bpy.context.view_layer
    unfolded = [kind for kind in our_panels() if _is_unfolded(kind)]
    layer.objects.active = made[-1]
    with in_sidebar():
        for selected in (made[-1:], made):
            for crate in selected:
                crate.select_set(True)
            layer.update()
            name = f"Panel, {len(selected):,} of 10,000 selected"
            peer = "Blender's Transform panel", min(_time([bpy.types.OBJECT_PT_transform]) for _ in range(20))
            yield Figure(f"{name}, redraw", min(_time(unfolded) for _ in range(20)), *peer)
            yield Figure(f"{name}, after a move", min(_after_a_move(made[-1], unfolded) for _ in range(20)), *peer)
    trueup.unregister()


def _is_unfolded(kind):
    parent = getattr(bpy.types, getattr(kind, "bl_parent_id", ""), None)
    return "DEFAULT_CLOSED" not in getattr(kind, "bl_options", ()) and (parent is None or _is_unfolded(parent))


def _time(kinds):
    layout = new_layout()
    return best_of(1, lambda: draw(kinds, layout))


def _after_a_move(crate, kinds):
    crate.location.x += 1
    bpy.context.view_layer.update()
    return _time(kinds)
