"""The editable Position, Rotation and Scale. They sit on the Scene, so that an edit is an undo step."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...blender.data.context import SceneContext
from ...convert.edit import Channel, Wanted, imported_values
from ...convert.snapshot import Source
from ...errors import EditError, TrueUpError
from ...jobs.set_values import set_unity_values
from ...unity import batch
from ...unity.batch.arrays import Floats
from ..common import status
from ..common.base import menu_property
from ..common.effective import usable_settings
from ..common.selection import Selection, selection
from ..common.state import unsaved

_SPACES = [
    ("LOCAL", "Local", "Relative to the parent, as Unity's Inspector shows them"),
    ("WORLD", "World", "Unity's position, rotation and lossyScale, with the model as it is imported"),
]


@dataclass
class _Fields:
    last_typed: dict[tuple[Source, bool], Floats] = field(default_factory=dict)
    """The angles as they were typed. Unity's Inspector keeps them too: otherwise dragging one makes others jump."""
    being_drawn: list[float] | None = None
    """The three values of the field that is being drawn."""


def in_world(context: Any) -> bool:
    return context.window_manager.trueup_space.space == "WORLD"


def set_values(context: Any, values: Iterable[Wanted]) -> None:
    """Move the active object or bone so that Unity shows these values."""
    settings = usable_settings(context.scene)
    context.view_layer.update()
    if reason := selection(context).disabled_reason:
        raise EditError(reason)
    set_unity_values(SceneContext.of(context), settings, selection(context).active, values)


def draw_field(layout: Any, context: Any, chosen: Selection, channel: Channel) -> None:
    """Draw X, Y and Z. Blender asks for the values six times while it draws, so they are computed once."""
    state, fields = unsaved[_Fields], context.scene.trueup_transform
    state.being_drawn = field_values(chosen, channel, in_world(context))
    try:
        for axis in range(3):
            layout.prop(fields, channel, index=axis, text="")
    finally:
        state.being_drawn = None


def field_values(chosen: Selection, channel: Channel, world: bool) -> list[float]:
    """Return what the fields show: the typed angles while they still fit the rotation, or else Unity's values."""
    if chosen.disabled_reason:
        return [0.0, 0.0, 0.0]
    typed = unsaved[_Fields].last_typed.get((chosen.active, world)) if channel == "rotation" else None
    rotation = chosen.node.rotation if world else chosen.node.local_rotation
    if typed is not None and batch.angle_between(batch.euler_to_quaternion(typed), rotation) < 1e-3:
        return typed.tolist()
    values = imported_values(chosen.node, channel, world)
    # Rounding hides the noise of Blender's 32-bit floats, which a field would show while it is edited.
    digits = 4 if channel == "rotation" else 6
    if channel == "scale" and max(map(abs, values)) < 0.01:
        digits = 9
    return [round(value, digits) + 0.0 for value in values]


def _put(channel: Channel, values: Iterable[float]) -> None:
    context, typed = bpy.context, np.array(values, dtype=np.float64)
    value = batch.euler_to_quaternion(typed) if channel == "rotation" else typed
    status.clear()
    try:
        set_values(context, [Wanted(channel, value, in_world(context))])
    except TrueUpError as error:
        status.refuse(f"{error}.")
        return
    if channel == "rotation":
        unsaved[_Fields].last_typed = {(selection(context).active, in_world(context)): typed}


def _field(channel: Channel, description: str, **options: Any) -> Any:
    def get(_: Any) -> list[float]:
        return unsaved[_Fields].being_drawn or field_values(selection(bpy.context), channel, in_world(bpy.context))

    return bpy.props.FloatVectorProperty(
        name=channel.title(),
        description=f"{description}. Type a value to move the object or bone",
        subtype="XYZ",
        get=get,
        set=lambda _, values: _put(channel, values),
        options=set(),
        **options,
    )


class TRUEUP_transform(bpy.types.PropertyGroup):
    home = bpy.types.Scene, "trueup_transform"
    position: _field("position", "Position in Unity's Inspector", precision=3)
    rotation: _field("rotation", "Rotation in Unity's Inspector, in degrees", precision=2, step=100)
    scale: _field("scale", "Scale in Unity's Inspector", precision=3, default=(1, 1, 1))


class TRUEUP_space(bpy.types.PropertyGroup):
    home = bpy.types.WindowManager, "trueup_space"
    space: menu_property("Space", "Which of Unity's values to show", _SPACES)
