"""Reads actions, NLA strips, drivers and poses into a digest."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...motion.curves import BEZIER
from ..data.actions import HAS_SLOTS
from ..data.arrays import numbers
from .walk import NotDigestibleError, Reader, Walk, skipping

# An action that has slots shows its first one's curves under these names too.
_NOT_IN_ACTION = frozenset({"fcurves", "groups", "id_root"} if HAS_SLOTS else {"fcurves"})
_NOT_IN_CHANNELBAG = frozenset({"fcurves"})
_NOT_IN_ANIMATION = frozenset({"nla_tracks", "last_slot_identifier", "action_suitable_slots", "use_pin"})
_NOT_IN_STRIP = frozenset({"active", "last_slot_identifier", "action_suitable_slots", "influence", "strip_time"})
_NOT_IN_CURVE = frozenset(
    {"select", "color", "color_mode", "hide", "is_empty", "group", "keyframe_points", "sampled_points"}
)
# A handle's type only decides where an edit puts the handle.
_NOT_IN_KEY = frozenset(
    {"co_ui", "type", "handle_left_type", "handle_right_type"}
    | {"select_left_handle", "select_right_handle", "select_control_point"}
)
# These shape only the interpolations that come after Bézier in Blender's list.
_EASING = frozenset({"easing", "back", "amplitude", "period"})
_NUMBER_TYPES = {"FLOAT": np.float32, "ENUM": np.int32, "BOOLEAN": np.bool_, "INT": np.int32}
# To look this up on each collection takes longer than to call it.
_FOREACH_GET: Any = bpy.types.bpy_prop_collection.foreach_get
_LOOK_OF_BONE = "color", "hide", "hide_select", "show_wire", "display_type", "draw_type"
_PATH_PART = re.compile(r'\.?\w+|\["(?:[^"\\]|\\.)*"\]|\[\d+\]')
_CUSTOM_PROPERTY = re.compile(r'\["(?P<name>(?:[^"\\]|\\.)*)"\](?P<index>\[\d+\])?$')


def _read_action(walk: Walk, action: Any) -> None:
    walk.add_properties(action, _NOT_IN_ACTION)
    if not HAS_SLOTS:
        _add_curves(walk, action.fcurves, action.groups)


def _read_channelbag(walk: Walk, bag: Any) -> None:
    walk.add_properties(bag, _NOT_IN_CHANNELBAG)
    _add_curves(walk, bag.fcurves, bag.groups)


def _add_curves(walk: Walk, collection: Any, groups: Any) -> None:
    """Add the curves of an action. A character has tens of thousands, so each property is read for all at once."""
    curves = list(collection)
    walk.add([curve.data_path for curve in curves])
    for name, dtype, length in _numbers_of(bpy.types.FCurve, _NOT_IN_CURVE):
        walk.add_array(numbers(collection, name, dtype, length))
    for number, curve in enumerate(curves):
        if curve.modifiers:
            walk.add(number)
            walk.add_items(curve.modifiers)
    if any(group.mute for group in groups):
        walk.add([curve.group and curve.group.name for curve in curves])
    _add_keys(walk, curves)


def _add_keys(walk: Walk, curves: list[Any]) -> None:
    keys = [curve.keyframe_points for curve in curves]
    counts = list(map(len, keys))
    baked = (curve for curve, count in zip(curves, counts, strict=True) if not count)
    walk.add(counts, [[point.co[:] for point in curve.sampled_points] for curve in baked])
    starts = [0, *accumulate(counts)]

    @cache
    def buffer(dtype: type, length: int) -> tuple[NDArray[Any], list[Any]]:
        """An array for one property of all keys, and each curve's part of it."""
        values: NDArray[Any] = np.empty(starts[-1] * length, dtype)
        return values, [values[start * length : end * length] for start, end in pairwise(starts)]

    def column(name: str, dtype: type, length: int) -> NDArray[Any]:
        values, parts = buffer(dtype, length or 1)
        for points, part in zip(keys, parts, strict=True):
            _FOREACH_GET(points, name, part)
        return values

    # Blender stores this in a byte. Asked for in that type, it copies it without converting each key.
    kinds = column("interpolation", np.uint8, 1)
    walk.add_array(kinds)
    skipped = _NOT_IN_KEY | _EASING if kinds.max(initial=0) <= BEZIER else _NOT_IN_KEY
    for prop in _numbers_of(bpy.types.Keyframe, skipped | {"interpolation"}):
        walk.add_array(column(*prop))


@cache
def _numbers_of(struct_type: Any, skipped: frozenset[str]) -> list[tuple[str, type, int]]:
    """The name, the type and the array length of each property that `foreach_get` can read."""
    counted = (prop for prop in struct_type.bl_rna.properties if prop.identifier not in skipped)
    return [
        (prop.identifier, _NUMBER_TYPES[prop.type], getattr(prop, "array_length", 0))
        for prop in counted
        if prop.type in _NUMBER_TYPES
    ]


def _read_curve(walk: Walk, curve: Any) -> None:
    """Add the curve of a driver or of a strip."""
    walk.add_properties(curve, _NOT_IN_CURVE)
    _add_keys(walk, [curve])


def _read_animation(walk: Walk, animation: Any) -> None:
    walk.add_properties(animation, _NOT_IN_ANIMATION)
    if animation.use_nla:
        walk.add_items(animation.nla_tracks)


def _read_strip(walk: Walk, strip: Any) -> None:
    walk.add_properties(strip, _NOT_IN_STRIP)
    # Blender works these two out on each frame, unless the artist has set them and no keys do.
    for name, is_set in (("influence", strip.use_animated_influence), ("strip_time", strip.use_animated_time)):
        curve = strip.fcurves.find(name)
        if is_set and (curve is None or curve.is_empty or curve.mute or not curve.is_valid):
            walk.add(name, getattr(strip, name))


def _read_driver(walk: Walk, driver: Any) -> None:
    if driver.type == "SCRIPTED" and not driver.is_simple_expression:
        raise NotDigestibleError("Python may read anything")
    walk.add_properties(driver)


def _read_variable(walk: Walk, variable: Any) -> None:
    if variable.type == "CONTEXT_PROP":
        raise NotDigestibleError("it reads the context")
    walk.add(variable.name, variable.type)
    for target in variable.targets:
        walk.add_properties(target, frozenset({"id"}))
        if variable.type != "SINGLE_PROP" or target.id is None:
            walk.follow(target.id)
            continue
        if target.id.id_type == "SCENE" and target.data_path.startswith("camera"):
            raise NotDigestibleError("markers can switch the scene's camera")
        # The path may lead to a property that a digest leaves out, such as whether a bone is hidden.
        steps = list(_along_path(target.id, target.data_path))
        walk.add(steps[-1] if isinstance(steps[-1], int | float | str) else None)
        walk.add(_limits_of(steps, target.data_path))
        for data_block in dict.fromkeys(filter(None, (getattr(step, "id_data", None) for step in steps))):
            walk.follow(data_block.animation_data if data_block.id_type == "SCENE" else data_block)


def _along_path(data_block: Any, path: str) -> Iterator[Any]:
    """The data-block, and all that a data path leads through from there, as far as it leads."""
    yield data_block
    with suppress(ValueError):
        for part in _PATH_PART.finditer(path):
            yield data_block.path_resolve(path[: part.end()])


def _limits_of(steps: list[Any], path: str) -> tuple[float, float] | None:
    """The range of the custom property that a path ends in, to which Blender clamps its keys and its driver."""
    leads_to_number = len(steps) > len(_PATH_PART.findall(path)) and isinstance(steps[-1], int | float)
    if not (leads_to_number and (match := _CUSTOM_PROPERTY.search(path))):
        return None
    holder = steps[-3 if match["index"] else -2]
    if not (hasattr(holder, "id_properties_ui") and getattr(holder.id_data, "animation_data", None)):
        return None
    settings = holder.id_properties_ui(bpy.utils.unescape_identifier(match["name"])).as_dict()
    return settings.get("min"), settings.get("max")


def _read_itasc(walk: Walk, solver: Any) -> None:
    if solver.mode == "SIMULATION":
        raise NotDigestibleError("each pose depends on the one before")
    walk.add_properties(solver)


def _refuse_tracking(_walk: Walk, _constraint: Any) -> None:
    raise NotDigestibleError("it follows the scene's movie clip or camera")


READERS: Mapping[str, Reader] = {
    "Action": _read_action,
    "ActionChannelbag": _read_channelbag,
    "ActionSlot": skipping("active"),
    "ActionGroup": skipping("channels", "colors", "color_set", "use_pin", "show_expanded_graph"),
    "FCurve": _read_curve,
    "FModifier": skipping("active"),
    "AnimData": _read_animation,
    "NlaTrack": skipping("active"),
    "NlaStrip": _read_strip,
    "Driver": _read_driver,
    "DriverVariable": _read_variable,
    "Armature": skipping("edit_bones", "collections", "collections_all"),
    "Bone": skipping("children", "collections", *_LOOK_OF_BONE),
    "Pose": skipping("animation_visualization", "use_mirror_x", "use_mirror_relative", "use_auto_ik"),
    "PoseBone": skipping("bone", "parent", "child", "motion_path", "matrix_basis", "custom_shape", *_LOOK_OF_BONE),
    "Itasc": _read_itasc,
    "Constraint": skipping("active", "action_suitable_slots"),
    **{f"{kind}Constraint": _refuse_tracking for kind in ("CameraSolver", "ObjectSolver", "FollowTrack")},
}
