"""Reads and changes the scene's saved targets for the panel, and keeps their names current when things are renamed."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy

from ...blender.data.context import SceneContext
from ...blender.scope.targets import TargetFinder
from ...blender.state.storage import store_text, stored_text
from ...errors import EditError, SettingsError
from ...jobs.export.saved import migrated_text
from ...settings.targets import Target, has_saved_list, stored_targets, with_saved_targets
from ..common.events import on
from ..common.revision import Latest, reloads
from ..common.state import unsaved
from .remembered import portable

_UidsByName = dict[str, int]


@dataclass
class _SessionUids:
    """For each target, the session UIDs of the objects and the collection that its names stood for.

    The key is the target's path and names, not its place in the list, so a target that undo brings back is found too.
    """

    by_target: dict[object, tuple[_UidsByName, _UidsByName]] = field(default_factory=dict)


def _with_renames(scene_context: SceneContext, targets: Iterable[Target], afresh: bool = False) -> list[Target]:
    """The targets with the names that their objects and collections have now.

    With `afresh`, each name is taken to mean what has that name at present.
    """
    known, finder, renamed = unsaved[_SessionUids].by_target, TargetFinder(scene_context), []
    objects, collections = _Renamer(finder.objects), _Renamer(finder.collections)
    for target in targets:
        key = scene_context.scene.session_uid, target.path, target.collection, target.objects, target.pivot_object
        if afresh or key not in known:
            known[key] = {}, {}
        object_uids, collection_uids = known[key]
        names = target.objects and tuple(sorted({objects.name_now(name, object_uids) for name in target.objects}))
        pivot_object = objects.name_now(target.pivot_object, object_uids)
        collection = collections.name_now(target.collection, collection_uids)
        renamed.append(target._replace(objects=names, pivot_object=pivot_object, collection=collection))
    return renamed


class _Renamer:
    def __init__(self, by_name: Mapping[str, Any]) -> None:
        self._by_name = by_name
        self._by_uid = {data_block.session_uid: data_block for data_block in by_name.values()}

    def name_now(self, name: str, uids: _UidsByName) -> str:
        """The present name of the data-block that had `name`. If it was deleted, a new one of that name replaces it."""
        if (data_block := self._by_uid.get(uids.get(name))) is not None:
            return name if self._by_name.get(name) == data_block else data_block.name_full
        if name in self._by_name:
            uids[name] = self._by_name[name].session_uid
        return name


class TargetList(NamedTuple):
    targets: list[Target]
    problems: list[str | None]
    """For each target, why it cannot be written."""
    damage: str | None = None
    """Why the list cannot be read."""


@dataclass
class _Cache:
    listed: Latest[TargetList] = field(default_factory=Latest)


def target_list(context: Any) -> TargetList:
    """The list as the panel draws it. It is read again only after the list or a name in the file has changed."""
    names = bpy.data.objects.keys(), bpy.data.collections.keys(), len(context.view_layer.objects)
    key = context.scene.session_uid, reloads(), str(stored_text(context.scene)), hash(str(names))
    return unsaved[_Cache].listed.get(key, lambda: _read(SceneContext.of(context)))


def current_targets(scene_context: SceneContext) -> list[Target]:
    """The saved targets with their present names. A list that holds only the last export does not follow renames."""
    text = stored_text(scene_context.scene)
    targets = stored_targets(text)
    return _with_renames(scene_context, targets) if has_saved_list(text) else targets


def store_targets(scene_context: SceneContext, targets: Sequence[Target]) -> None:
    scene = scene_context.scene
    store_text(scene, with_saved_targets(stored_text(scene), targets))
    _with_renames(scene_context, targets, afresh=True)


def bring_up_to_date(scene_context: SceneContext) -> None:
    """Store the present names in the scene, and those that release 1.0 did not record."""
    scene = scene_context.scene
    if scene.library is not None:
        return
    if (text := migrated_text(scene_context)) != stored_text(scene):
        store_text(scene, str(text))
    if (targets := current_targets(scene_context)) != stored_targets(text):
        store_targets(scene_context, targets)


def active_index(context: Any, count: int) -> int:
    return max(min(context.window_manager.trueup_assets.index, count - 1), 0)


def active_target(context: Any) -> Target | None:
    targets = target_list(context).targets
    return targets[active_index(context, len(targets))] if targets else None


def change_active(context: Any, **changes: Any) -> None:
    scene_context = SceneContext.of(context)
    if not (targets := current_targets(scene_context)):
        raise EditError("There is no asset yet")
    index = active_index(context, len(targets))
    targets[index] = targets[index]._replace(**changes)
    store_targets(scene_context, targets)


def _read(scene_context: SceneContext) -> TargetList:
    try:
        targets = current_targets(scene_context)
    except SettingsError as error:
        return TargetList([], [], str(error))
    finder = TargetFinder(scene_context)
    return TargetList(targets, [_problem(target, finder) for target in targets])


def _problem(target: Target, finder: TargetFinder) -> str | None:
    if target.lacks_names:
        return "it was exported from a selection whose names were not recorded"
    try:
        finder.members(target)
    except SettingsError as error:
        return str(error)
    return None


def _local_scenes() -> list[SceneContext]:
    return [SceneContext(scene, scene.view_layers[0]) for scene in bpy.data.scenes if scene.library is None]


@on("load_post")
def _after_loading(*_: object) -> None:
    """Migrate the stored targets, and note which data-blocks they name. The panel reports a damaged list."""
    unsaved[_SessionUids].by_target.clear()
    for scene_context in _local_scenes():
        with suppress(SettingsError):
            bring_up_to_date(scene_context)


@on("save_pre")
def _before_saving(saved_as: str, *_: object) -> None:
    """Store the present names, since the command line cannot follow renames. The first save makes paths relative."""
    for scene_context in _local_scenes():
        with suppress(SettingsError):
            bring_up_to_date(scene_context)
            if saved_as and not bpy.data.filepath and has_saved_list(stored_text(scene_context.scene)):
                targets = current_targets(scene_context)
                targets = [target._replace(path=portable(target.path, saved_as)) for target in targets]
                store_targets(scene_context, targets)
