"""The Workbench's fields, and the results that they give for the active object or bone."""

from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender.data.transforms import matrix_array
from ...errors import EditError
from ...preview import workbench
from ...preview.workbench import Frame, Quantity, SpaceName
from ...unity import batch
from ...unity.batch.arrays import Floats
from ..common.base import menu_property
from ..common.revision import Latest
from ..common.selection import selection
from ..transform.fields import in_world

_SPACE_ITEMS = [
    ("local", "Local", "The object's or the bone's own space"),
    ("parent", "Parent", "Its parent's space"),
    ("world", "World", "Unity's world"),
    ("view", "Camera", "The view of the scene's camera, which looks down −Z, as in worldToCameraMatrix"),
]
_PLACE_ITEMS = [
    ("TYPED", "Typed", "Numbers that you type"),
    ("CURSOR", "Cursor", "The 3D cursor"),
    ("OBJECT", "Object", "Another object's origin"),
]
_QUANTITY_ITEMS = [
    ("point", "Point", "Position, rotation and scale all count, as in TransformPoint"),
    ("direction", "Direction", "Only rotation counts, as in TransformDirection"),
    ("vector", "Vector", "Rotation and scale count, as in TransformVector"),
]
_MATRIX_ITEMS = [
    ("local_to_world", "Local to World", "localToWorldMatrix"),
    ("world_to_local", "World to Local", "worldToLocalMatrix"),
    ("t", "T", "The translation, applied last"),
    ("ry", "Ry", "The turn about Y"),
    ("rx", "Rx", "The turn about X"),
    ("rz", "Rz", "The turn about Z"),
    ("s", "S", "The scale, applied first"),
]
_TURN_ITEMS = [
    ("AXIS", "Axis", "By an angle about an axis, as in Quaternion.AngleAxis"),
    ("LOOK", "Look At", "Point its forward at a target, as in Transform.LookAt"),
    ("FROM_TO", "From-To", "The turn that takes one direction to another, as in FromToRotation"),
]
_SIDE_ITEMS = [
    ("LEFT", "World", "From the left, turn * rotation: in the world's axes. Drawn yellow"),
    ("RIGHT", "Local", "From the right, rotation * turn: in its own axes. Drawn magenta"),
]
_LANGUAGE_ITEMS = [
    ("UNITY", "Inspector", "To paste into Unity's Inspector"),
    ("CSHARP", "C#", "To paste into a script"),
]


def _vector(name: str, description: str, default: tuple[float, ...]) -> Any:
    return bpy.props.FloatVectorProperty(name=name, description=description, default=default, subtype="XYZ")


class TRUEUP_workbench(bpy.types.PropertyGroup):
    home = bpy.types.WindowManager, "trueup_workbench"
    quantity: menu_property("Kind", "What the numbers stand for", _QUANTITY_ITEMS)
    origin: menu_property("From", "Where the value comes from", _PLACE_ITEMS)
    value: _vector("Value", "In Unity's terms", (0, 0, 1))
    other: bpy.props.StringProperty(name="Object", description="The object whose origin to take")
    given_in: menu_property("In", "The space of the typed numbers", _SPACE_ITEMS)
    polar_in: menu_property(
        "Polar", "The space of the cylindrical and spherical coordinates", _SPACE_ITEMS, default="world"
    )
    matrix: menu_property("Matrix", "Local to world is T·Ry·Rx·Rz·S", _MATRIX_ITEMS)
    turn: menu_property("Turn", "How to turn it", _TURN_ITEMS)
    side: menu_property("Side", "The side from which the turn is multiplied", _SIDE_ITEMS)
    angle: bpy.props.FloatProperty(
        name="Angle °", description="Degrees, clockwise from the axis's tip", default=45, step=100
    )
    axis: _vector("Axis", "The axis to turn about", (0, 1, 0))
    aim: menu_property("Target", "What to look at", _PLACE_ITEMS, default="CURSOR")
    aim_point: _vector("Point", "A point in Unity's world", (0, 0, 1))
    aim_object: bpy.props.StringProperty(name="Object", description="The object to look at")
    start: _vector("From", "The direction before", (0, 0, 1))
    end: _vector("To", "The direction after", (1, 0, 0))
    language: menu_property("Copy For", "The form in which to copy", _LANGUAGE_ITEMS)


class Converted(NamedTuple):
    """The value of the Spaces panel in each space. It is None in a space that a zero scale flattens."""

    world: Floats
    by_space: dict[SpaceName, Floats | None]


class Turned(NamedTuple):
    """The rotation that the Rotate panel would give, and the arrows that show it, all in Unity's world."""

    rotation: Floats
    arrows: dict[str, Floats]


def bench(context: Any) -> Any:
    return context.window_manager.trueup_workbench


def shown_matrix(context: Any) -> Floats:
    """Return Unity's matrix of the active object or bone, local or in the world as the Transform panel is set."""
    chosen = selection(context)
    hierarchy = chosen.view.hierarchy
    row = hierarchy.row_of[chosen.active]
    if in_world(context):
        return hierarchy.world[0][row]
    return batch.trs(hierarchy.positions[row], hierarchy.rotations[row], hierarchy.scales[row])


def fields_key(context: Any) -> tuple[object, ...]:
    """Return a value that changes whenever the results of `converted` or `turned` may."""
    values = (getattr(bench(context), name) for name in TRUEUP_workbench.__annotations__)
    fields = (value if isinstance(value, str | float) else value[:] for value in values)
    return selection(context).key, context.scene.cursor.location[:], *fields


_converted = Latest[Converted]()
_turned = Latest[Turned]()


def converted(context: Any) -> Converted:
    """Like `turned`, this raises an EditError that says what the artist has yet to choose."""
    return _converted.get(fields_key(context), lambda: _convert(context))


def turned(context: Any) -> Turned:
    return _turned.get(fields_key(context), lambda: _turn(context))


def _convert(context: Any) -> Converted:
    state, chosen = bench(context), selection(context)
    quantity: Quantity = state.quantity
    transform = chosen.view.transform(chosen.active)
    frames: dict[SpaceName, Frame] = {
        "local": Frame.of(transform),
        "parent": Frame.of(transform.parent),
        "world": Frame.of(None),
    }
    if (camera := context.scene.camera) is not None:
        _, up, back, position = chosen.view.to_unity(matrix_array([camera.matrix_world])[0, :3]).T
        frames["view"] = Frame.of_view(position, -back, up)
    if state.origin != "TYPED":
        world = workbench.toward(transform.position, _place(context, state.origin, state.other), quantity)
    elif state.given_in in frames:
        world = frames[state.given_in].to_world(state.value[:], quantity)
    else:
        raise EditError("The scene has no camera")
    return Converted(world, {name: frame.from_world(world, quantity) for name, frame in frames.items()})


def _turn(context: Any) -> Turned:
    state, chosen = bench(context), selection(context)
    transform = chosen.view.transform(chosen.active)
    if state.turn == "LOOK":
        target = np.array(state.aim_point) if state.aim == "TYPED" else _place(context, state.aim, state.aim_object)
        way = workbench.direction(target - np.asarray(transform.position), "The way to the target")
        return Turned(batch.look_rotation(way), {"Target": way})
    if state.turn == "AXIS":
        arrows = {"Axis": workbench.direction(state.axis[:], "The axis")}
        turn = batch.angle_axis_to_quaternion(state.angle, arrows["Axis"])
    else:
        arrows = {"From": workbench.direction(state.start[:], "From"), "To": workbench.direction(state.end[:], "To")}
        turn = batch.from_to_rotation(*arrows.values())
    if state.side == "LEFT":
        return Turned(batch.multiply(turn, transform.rotation), arrows)
    # From the right, it turns about its local axes.
    arrows = {name: batch.rotate(transform.rotation, arrow) for name, arrow in arrows.items()}
    return Turned(batch.multiply(transform.rotation, turn), arrows)


def _place(context: Any, origin: str, name: str) -> Floats:
    if origin == "CURSOR":
        location = context.scene.cursor.location
    elif (obj := context.scene.objects.get(name)) is not None:
        location = obj.matrix_world.translation
    else:
        raise EditError("Choose an object")
    return selection(context).view.to_unity(np.array(location, dtype=np.float64))
