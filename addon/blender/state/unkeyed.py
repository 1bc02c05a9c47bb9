"""Finds the values that an animator has changed but not keyed yet, and keeps them through an evaluation."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..data.actions import animated_blocks, played_curves
from ..data.context import SceneContext
from .restore import restore_value, values_at


class UnkeyedValues(NamedTuple):
    """It holds no Blender data."""

    frame: float
    values: dict[tuple[int, int | None], dict[str, Any]]
    """By the session IDs of a data-block and of its active action, and then by path."""


def unkeyed_values(scene_context: SceneContext) -> UnkeyedValues:
    """It evaluates nothing, so what NLA strips retime or blend counts too."""
    frame = scene_context.frame
    found = {_identity(block): dict(off_their_curves(block, frame)) for block in animated_blocks()}
    return UnkeyedValues(frame, {identity: values for identity, values in found.items() if values})


def evaluate_keeping(scene_context: SceneContext, unkeyed: UnkeyedValues) -> None:
    """Evaluate the scene. Those of the values that it still holds, on the same frame and action, stay."""
    if not unkeyed.values or scene_context.frame != unkeyed.frame:
        return
    held = []
    for block in animated_blocks():
        before = unkeyed.values.get(_identity(block), {})
        held += [(block, path, value) for path, value in values_at(block, before).items() if value == before[path]]
    if held:
        scene_context.view_layer.update()
    for block, path, value in held:
        if restore_value(block, path, value):
            block.update_tag()


def _identity(block: Any) -> tuple[int, int | None]:
    action = block.animation_data.action
    return block.session_uid, action and action.session_uid


def off_their_curves(block: Any, frame: float) -> Iterator[tuple[str, Any]]:
    """The paths and values of an animated data-block that are not what its curves give on this frame."""
    curves = played_curves(block)
    values = values_at(block, {curve.data_path for curve in curves})
    for curve in curves:
        value = values.get(curve.data_path)
        numbers = value[curve.array_index :] if isinstance(value, tuple) else (value,)
        if numbers and isinstance(numbers[0], int | float) and numbers[0] != curve.evaluate(frame):
            yield curve.data_path, value
