"""Which object shows an action only for a look. That ends before the file is saved."""

from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..blender.state.context import SceneContext, find_object, source_of
from ..blender.state.viewed_action import ViewedAction, stop_viewing, view_action, viewed_action, viewing_objects
from ..convert.snapshot import Source
from . import revision
from .state import unsaved
from .undo import remember_unkeyed_pose


@dataclass
class _Cache:
    sources: revision.Latest[list[Source]] = field(default_factory=revision.Latest)


def viewed_actions() -> dict[Source, ViewedAction]:
    """By object. The file is searched again only after an undo, a load or a renaming."""
    cache = unsaved[_Cache].sources
    sources = cache.get(revision.reloads(), lambda: [source_of(obj) for obj in viewing_objects()])
    objects = [find_object(source) for source in sources]
    if None in objects:
        cache.clear()
        return viewed_actions()
    return {source_of(obj): viewed for obj in objects if (viewed := viewed_action(obj))}


def start_viewing(context: Any, obj: bpy.types.Object, action_name: str, whole_action: bool) -> None:
    stop_viewing_actions(context)
    remember_unkeyed_pose(context)
    view_action(SceneContext.of(context), obj, action_name, whole_action)


def stop_viewing_actions(context: Any) -> None:
    unsaved[_Cache].sources.clear()
    for obj in viewing_objects():
        stop_viewing(SceneContext.of(context), obj)


@persistent
def _before_saving(*_: object) -> None:
    stop_viewing_actions(bpy.context)


def register() -> None:
    bpy.app.handlers.save_pre.append(_before_saving)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(_before_saving)
    stop_viewing_actions(bpy.context)
