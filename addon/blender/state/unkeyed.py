"""Finds the values that an animator has changed but not keyed yet, and keeps them through an evaluation."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..data.actions import animated_data_blocks, played_curves
from ..data.context import SceneContext
from .restore import restore_value, values_at


class UnkeyedValues(NamedTuple):
    """The values that differed from their curves on one frame. It holds no Blender data."""

    frame: float
    values: dict[tuple[int, int | None], dict[str, Any]]
    """The values by data path, under the session IDs of their data-block and of its active action."""


def unkeyed_values(scene_context: SceneContext) -> UnkeyedValues:
    """Find the values that differ from their curves. What NLA strips retime or blend differs too, and is included."""
    frame = scene_context.frame
    found = {_identity(data_block): dict(off_their_curves(data_block, frame)) for data_block in animated_data_blocks()}
    return UnkeyedValues(frame, {identity: values for identity, values in found.items() if values})


def evaluate_keeping(scene_context: SceneContext, unkeyed: UnkeyedValues) -> None:
    """Evaluate the scene, but keep the unkeyed values that it still has, if the frame and the action are the same."""
    if not unkeyed.values or scene_context.frame != unkeyed.frame:
        return
    held = []
    for data_block in animated_data_blocks():
        before = unkeyed.values.get(_identity(data_block), {})
        now = values_at(data_block, before)
        held += [(data_block, path, value) for path, value in now.items() if value == before[path]]
    if held:
        scene_context.view_layer.update()
    for data_block, path, value in held:
        if restore_value(data_block, path, value):
            data_block.update_tag()


def _identity(data_block: Any) -> tuple[int, int | None]:
    action = data_block.animation_data.action
    return data_block.session_uid, action and action.session_uid


def off_their_curves(data_block: Any, frame: float) -> Iterator[tuple[str, Any]]:
    """The paths and values of an animated data-block that are not what its curves give on this frame."""
    curves = played_curves(data_block)
    values = values_at(data_block, {curve.data_path for curve in curves})
    for curve in curves:
        value = values.get(curve.data_path)
        numbers = value[curve.array_index :] if isinstance(value, tuple) else (value,)
        if numbers and isinstance(numbers[0], int | float) and numbers[0] != curve.evaluate(frame):
            yield curve.data_path, value
