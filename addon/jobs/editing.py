"""Moves an object or a bone so that Unity shows the values given."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np

from ..convert.edit import Goal, Wanted, local_value
from ..convert.snapshot import Source
from ..errors import EditError
from ..scene.obstacles import is_linked
from ..scene.placing import keep_channels, move_by
from ..scene.stage import Stage, find_object, find_target
from ..settings import Settings
from .viewing import View

# One step is exact unless a constraint or a skew is in the way.
_MOST_STEPS = 24
_REACHED, _NEAR_ENOUGH = 2e-6, 1e-4
# A route may answer a new mirror with a turn, so the rotation follows the scale.
_ORDER = ("scale", "rotation", "position")


def set_unity_values(stage: Stage, settings: Settings, source: Source, values: Iterable[Wanted]) -> None:
    """All of them, or none and an EditError."""
    target = find_target(source)
    if is_linked(find_object(source)):
        raise EditError(f"{source} is linked from another file")
    with ExitStack() as undo:
        undo.callback(stage.view_layer.update)
        keep_channels(undo, target)
        for wanted in sorted(values, key=lambda wanted: _ORDER.index(wanted.channel)):
            _reach(stage, settings, source, target, wanted)
        undo.pop_all()
    stage.view_layer.update()


@np.errstate(all="ignore")
def _reach(stage: Stage, settings: Settings, source: Source, target: Any, wanted: Wanted) -> None:
    def look() -> tuple[View, int]:
        stage.view_layer.update()
        view = View(stage, settings, [source])
        if source not in view.sources:
            raise EditError(f"{source} does not reach Unity")
        if not (view.is_finite(source) and np.isfinite(wanted.value).all()):
            raise EditError(f"{source} has a value that is NaN or infinite. Mend it in Blender's own fields")
        return view, view.tree.row_of[source]

    # A flat matrix cannot be turned or scaled back up.
    flat = np.array(target.scale) == 0
    target.scale = np.where(flat, 1.0, target.scale)
    view, row = look()
    value = local_value(view.tree, row, wanted.channel, wanted.value) if wanted.in_world else wanted.value
    goal = Goal(wanted.channel, np.asarray(value, dtype=np.float64))
    for _ in range(_MOST_STEPS):
        move_by(target, goal.step(view.tree, row), goal.channel)
        view, row = look()
        if goal.miss(view.tree, row) < _REACHED:
            break
    if not goal.miss(view.tree, row) < _NEAR_ENOUGH:
        raise EditError(f"{source} cannot take that {goal.channel}: {_hindrance(target)}")
    if goal.channel != "scale":
        target.scale = np.where(flat, 0.0, target.scale)


def _hindrance(target: Any) -> str:
    if any(constraint.enabled for constraint in target.constraints):
        return "a constraint overrules it"
    if hasattr(target, "bone") and target.id_data.data.pose_position == "REST":
        return "its armature is in Rest Position"
    if hasattr(target, "bone") and target.bone.use_connect:
        return "it is connected to its parent, or something else poses it"
    return "a driver, or a skewed or flattened parent, overrules it"
