"""Blender properties that read and write the active saved target."""

from collections.abc import Callable
from typing import Any

import bpy
from mathutils import Matrix

from ...blender.data.context import SceneContext
from ...blender.scope.targets import TargetFinder, unscaled
from ...errors import EditError
from ...jobs.new_targets import main_object, present_origin
from ...settings.options import checked
from ...settings.targets import Target
from ..common import status
from ..common.base import TrueUpListRow, menu_property
from ..common.effective import effective_settings
from ..export.remembered import portable
from ..export.saved_targets import active_target, change_active
from ..settings.properties import EXPORT_OPTIONS, linked_properties

_NO_PIVOT = {"pivot_object": "", "pivot_point": None, "pivot_rotation": (0.0, 0.0, 0.0)}
_PIVOTS = [
    ("OBJECT", "Object", "The origin of an object, which may be left out. Move both, and the file stays the same"),
    ("POINT", "Point", "A stored place in the scene"),
    ("NONE", "None", "The world's origin, or what Move to Origin works out at each export"),
]
_OBJECT, _POINT, _NONE = range(len(_PIVOTS))
# Before 4.5, Blender has no such option and needs none.
_PATH_OPTIONS: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()


def _target() -> Target:
    return active_target(bpy.context) or Target("")


def _access(read: Callable[[Target], Any], changes: Callable[[Target, Any], dict[str, Any]]) -> dict[str, Any]:
    """A property's keywords for the active target. A property cannot report, so the panel shows any error."""

    def put(_: Any, value: Any) -> None:
        with status.errors_shown():
            change_active(bpy.context, **changes(_target(), value))

    return {"get": lambda _: read(_target()), "set": put, "options": set()}


def _field(name: str) -> dict[str, Any]:
    return _access(lambda target: getattr(target, name), lambda _, value: {name: value})


def _triple(name: str) -> dict[str, Any]:
    return _access(lambda target: getattr(target, name) or (0.0, 0.0, 0.0), lambda _, value: {name: tuple(value)})


def _required(name: str) -> dict[str, Any]:
    """Access to a name that must not be empty. A target without its collection would be the whole scene."""

    def changes(_: Target, value: str) -> dict[str, Any]:
        if not value:
            raise EditError(f"the {name.replace('_', ' ')} cannot be empty")
        return {name: value}

    return _access(lambda target: getattr(target, name), changes)


def _with_path(target: Target, typed: str) -> dict[str, Any]:
    """The changes for a typed path. Typing only a folder keeps the file's name, and only a name keeps the folder."""
    typed = typed.strip().strip('"')
    if not typed:
        raise EditError("the file cannot be empty")
    if typed.endswith(("/", "\\")):
        typed += target.file_name
    elif "/" not in typed and "\\" not in typed:
        typed = target.folder + typed
    changed = target._replace(path=portable(typed))
    return {"path": changed.folder + changed.file_name}


def _pivot_kind(target: Target) -> int:
    if target.pivot_object:
        return _OBJECT
    return _NONE if target.pivot_point is None else _POINT


def _with_pivot(target: Target, kind: int) -> dict[str, Any]:
    """The changes for another kind of pivot. A new point starts at the present origin, so that nothing moves."""
    if kind == _pivot_kind(target):
        return {}
    if kind == _NONE:
        return _NO_PIVOT
    scene_context = SceneContext.of()
    finder = TargetFinder(scene_context)
    members = finder.members(target._replace(pivot_object=""))
    if kind == _OBJECT:
        return _NO_PIVOT | {"pivot_object": main_object(members, scene_context.view_layer.objects.active).name_full}
    if (obj := finder.objects.get(target.pivot_object)) is None:
        settings = effective_settings(scene_context.scene).settings
        return _NO_PIVOT | {"pivot_point": present_origin(scene_context, settings, target, members)}
    frame = Matrix(unscaled(obj.matrix_world, obj.scale).tolist())
    return _NO_PIVOT | {"pivot_point": frame.translation[:], "pivot_rotation": frame.to_euler()[:]}


def _read_option(_: Any, name: str) -> Any:
    """The value that an option has for a target. It is the scene's until the artist changes it for this target."""
    target, found = _target(), effective_settings(bpy.context.scene)
    if name == "split" and target.one_file:
        return "none"
    if name == "to_origin" and _pivot_kind(target) != _NONE:
        return True
    value = getattr(found.given, name)
    return value if name in found.locked_by else target.options.get(name, value)


def _write_option(_: Any, name: str, value: Any) -> None:
    with status.errors_shown():
        options = dict(_target().options) | checked({name: value})
        if options[name] == getattr(effective_settings(bpy.context.scene).given, name):
            del options[name]
        changes: dict[str, Any] = {"options": dict(sorted(options.items()))}
        if name == "split":
            changes["one_file"] = value == "none"
        if name == "to_origin" and not value:
            changes |= _NO_PIVOT
        change_active(bpy.context, **changes)


class TRUEUP_asset_options(bpy.types.PropertyGroup):
    __annotations__ = linked_properties(
        {name: option for name, option in EXPORT_OPTIONS.items() if name != "preset"}, _read_option, _write_option
    )


class TRUEUP_asset(bpy.types.PropertyGroup):
    """The fields of the active target. The group is on the scene, so that each edit is an undo step."""

    home = bpy.types.Scene, "trueup_asset"
    path: bpy.props.StringProperty(
        name="File", subtype="FILE_PATH", **_access(lambda target: target.path, _with_path) | {"options": _PATH_OPTIONS}
    )
    collection: bpy.props.StringProperty(name="Collection", **_required("collection"))
    children: bpy.props.BoolProperty(
        name="With Children",
        description="Take along all that hangs from its objects, also what is added later",
        **_field("children"),
    )
    pivot: menu_property("Pivot", "What becomes the origin of the file", _PIVOTS, **_access(_pivot_kind, _with_pivot))
    pivot_object: bpy.props.StringProperty(name="Object", **_required("pivot_object"))
    pivot_point: bpy.props.FloatVectorProperty(name="Point", subtype="TRANSLATION", **_triple("pivot_point"))
    pivot_rotation: bpy.props.FloatVectorProperty(name="Rotation", subtype="EULER", **_triple("pivot_rotation"))
    drop_rotation: bpy.props.BoolProperty(
        name="Drop Rotation",
        description="Undo the pivot's rotation too, for a piece that is turned to fit the layout",
        **_field("drop_rotation"),
    )
    options: bpy.props.PointerProperty(type=TRUEUP_asset_options)


class TRUEUP_assets(bpy.types.PropertyGroup):
    home = bpy.types.WindowManager, "trueup_assets"
    # Blender's list needs an item for each row. Its name is what the search matches.
    rows: bpy.props.CollectionProperty(type=TrueUpListRow)
    index: bpy.props.IntProperty(name="Asset")
