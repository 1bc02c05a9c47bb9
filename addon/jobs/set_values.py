"""Moves an object or a bone so that Unity shows the values given."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np

from ..blender.data.context import SceneContext, find_object, find_target
from ..blender.data.transforms import rotation_property
from ..blender.edit.fix_blockers import is_linked
from ..blender.edit.transforms import move_by
from ..convert.edit import Goal, Wanted, local_value
from ..convert.snapshot import Source
from ..errors import EditError
from ..settings import Settings
from .view import View

# One step is exact unless a constraint or a skew is in the way.
_MOST_STEPS = 24
_REACHED, _NEAR_ENOUGH = 2e-6, 1e-4
# A route may answer a new mirror with a turn, so the rotation follows the scale.
_ORDER = ("scale", "rotation", "position")


def set_unity_values(scene_context: SceneContext, settings: Settings, source: Source, values: Iterable[Wanted]) -> None:
    """Set all of `values`, or raise EditError and leave the object as it was."""
    target = find_target(source)
    if is_linked(find_object(source)):
        raise EditError(f"{source} is linked from another file")
    with ExitStack() as undo:
        undo.callback(scene_context.view_layer.update)
        for name in ("location", rotation_property(target), "scale"):
            undo.callback(setattr, target, name, getattr(target, name)[:])
        for wanted in sorted(values, key=lambda wanted: _ORDER.index(wanted.channel)):
            _reach(scene_context, settings, source, target, wanted)
        undo.pop_all()
    scene_context.view_layer.update()


@np.errstate(all="ignore")
def _reach(scene_context: SceneContext, settings: Settings, source: Source, target: Any, wanted: Wanted) -> None:
    """Move the object or bone step by step until Unity would show one wanted value, or raise EditError."""

    def look() -> tuple[View, int]:
        scene_context.view_layer.update()
        view = View(scene_context, settings, [source])
        if source not in view.sources:
            raise EditError(f"{source} does not reach Unity")
        if not (view.is_finite(source) and np.isfinite(wanted.value).all()):
            raise EditError(f"{source} has a value that is NaN or infinite. Mend it in Blender's own fields")
        return view, view.hierarchy.row_of[source]

    # A flat matrix cannot be turned or scaled back up.
    flat = np.array(target.scale) == 0
    target.scale = np.where(flat, 1.0, target.scale)
    view, row = look()
    value = local_value(view.hierarchy, row, wanted.channel, wanted.value) if wanted.in_world else wanted.value
    goal = Goal(wanted.channel, np.asarray(value, dtype=np.float64))
    for _ in range(_MOST_STEPS):
        move_by(target, goal.step(view.hierarchy, row), goal.channel)
        view, row = look()
        if goal.miss(view.hierarchy, row) < _REACHED:
            break
    if not goal.miss(view.hierarchy, row) < _NEAR_ENOUGH:
        leaf = view.stretch_leaf(source) if goal.channel == "scale" else None
        reason = f"in Unity, {leaf} holds its scale. Use Blender's own fields" if leaf else _failure_reason(target)
        raise EditError(f"{source} cannot take that {goal.channel}: {reason}")
    if goal.channel != "scale":
        target.scale = np.where(flat, 0.0, target.scale)


def _failure_reason(target: Any) -> str:
    if any(constraint.enabled for constraint in target.constraints):
        return "a constraint overrules it"
    if hasattr(target, "bone") and target.id_data.data.pose_position == "REST":
        return "its armature is in Rest Position"
    if hasattr(target, "bone") and target.bone.use_connect:
        return "it is connected to its parent, or something else poses it"
    return "a driver, or a skewed or flattened parent, overrules it"
