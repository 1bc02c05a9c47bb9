"""What each overlay draws now. A drawing is made again only when something in it has changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ...blender.data.context import SceneContext, find_object
from ...blender.extract.ghost_shapes import reach_of
from ...convert.edit import local_value
from ...convert.snapshot import Source
from ...errors import EditError
from ...jobs.view import View
from ...preview import gizmos
from ...preview.drawing import LOCAL_TURN, NEUTRAL, WORLD_TURN, Drawing, Ghost, Pen
from ...preview.trails import phase_drawing, trails_drawing
from ...unity.batch.arrays import Floats
from ...unity.batch.vectors import unit
from ..as_in_unity import reading
from ..common.overlay_options import overlays
from ..common.revision import Latest
from ..common.selection import selection
from ..preview import cache, fixes, shapes
from ..workbench.fields import bench, converted, fields_key, turned

_drawings: dict[str, Latest[Drawing]] = defaultdict(Latest)


def drawings(context: Any) -> Iterator[Drawing]:
    state, chosen = overlays(context), selection(context)
    shapes.drop_unused()
    phases = fixes.comparisons(context) if state.show_fix else []
    if state.show_paths and not phases:
        phases = cache.comparisons(context)
    if phases:
        options = tuple(comparison for comparison, _ in phases), state.ghosts, chosen.drawn.settings.lock_angle
        yield _cached("trails", options, lambda: trails_drawing(*options))
        yield _cached("phases", tuple(phases), lambda: phase_drawing(phases))
    if state.show_fix:
        yield fixes.landing_drawing(context)
    if state.show_unity:
        yield reading.drawing(context)
    if state.show_rings:
        yield _cached("rings", (chosen.key, state.rings_of), lambda: _rings(context))
    if state.show_axes:
        yield _cached("axes", (chosen.key, state.inverse_axes), lambda: _axes(context))
    if state.show_marker and not chosen.math_disabled_reason:
        yield _cached("marker", fields_key(context), lambda: _marker(context))
    if state.show_turn and not chosen.math_disabled_reason:
        yield _cached("turn", fields_key(context), lambda: _turn(context))


def forget() -> None:
    _drawings.clear()
    shapes.forget()


def _cached(name: str, key: Hashable, make: Callable[[], Drawing]) -> Drawing:
    return _drawings[name].get(key, np.errstate(all="ignore")(make))


def _extent(context: Any, view: View, source: Source) -> tuple[Floats, float]:
    """The origin of an object or a bone in Blender's world, and a radius that clears it."""
    world = view.pose(source).world
    return world[:3, 3], reach_of(SceneContext.of(context), find_object(source), source.bone, world)


def _rings(context: Any) -> Drawing:
    drawing, view = Drawing(), selection(context).drawn
    for source in filter(view.is_finite, view.sources):
        gimbal = view.blender_gimbal(source) if overlays(context).rings_of == "OWN" else view.unity_gimbal(source)
        if gimbal is not None:
            centre, radius = _extent(context, view, source)
            gizmos.add_rings(drawing, gimbal, centre, 1.15 * radius, view.settings.lock_angle)
    return drawing


def _axes(context: Any) -> Drawing:
    drawing, view, inverse = Drawing(), selection(context).drawn, overlays(context).inverse_axes
    for source in filter(view.is_finite, view.sources):
        centre, radius = _extent(context, view, source)
        gizmos.add_axes(drawing, centre, view.axes(source, inverse), 1.2 * radius, inverse)
    return drawing


def _marker(context: Any) -> Drawing:
    drawing, chosen, quantity = Drawing(), selection(context), bench(context).quantity
    with suppress(EditError):
        value = chosen.view.to_blender @ converted(context).world
        centre, radius = _extent(context, chosen.view, chosen.active)
        if quantity == "point":
            gizmos.add_point(drawing, value, 0.1 * radius, "Point")
            drawing.add(Pen(NEUTRAL, 1.0, 0.4), np.array([centre, value]))
        else:
            gizmos.add_arrow(drawing, centre, value, quantity.title(), NEUTRAL)
    return drawing


def _turn(context: Any) -> Drawing:
    drawing, chosen, state = Drawing(), selection(context), bench(context)
    view, source = chosen.view, chosen.active
    is_local = state.side == "RIGHT" and state.turn != "LOOK"
    colour = LOCAL_TURN if is_local else WORLD_TURN
    with suppress(EditError):
        rotation, arrows = turned(context)
        centre, radius = _extent(context, view, source)
        for name, arrow in arrows.items():
            gizmos.add_arrow(drawing, centre, 1.3 * radius * unit(view.to_blender @ arrow), name, colour)
        pose = view.pose(source)
        local = local_value(view.hierarchy, view.hierarchy.row_of[source], "rotation", rotation)
        after = pose.turned(view.rotation_mapping(source, pose).to_blender(local))
        drawing.ghosts.append(Ghost(shapes.shape_of(context, view, source), after.world, NEUTRAL, 0.4))
        drawing.legend = {"In its own axes" if is_local else "In the world's axes": colour, "After the turn": NEUTRAL}
    return drawing
