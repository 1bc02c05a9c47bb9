"""The scene's saved assets as the panel reads and changes them. They hold names, so they follow each renaming."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
from bpy.app.handlers import persistent

from ...blender.data.context import SceneContext
from ...blender.scope.targets import TargetFinder
from ...blender.state.storage import store_text, stored_text
from ...errors import EditError, SettingsError
from ...settings.targets import Target, has_saved_list, stored_targets, with_saved_targets
from ..common.revision import Latest, reloads
from ..common.state import unsaved
from .remembered import portable

_Identities = dict[str, int]


@dataclass
class _Known:
    """By an asset's file and names, so that an asset which undo brings back is known too."""

    objects: dict[object, _Identities] = field(default_factory=dict)
    collections: dict[object, _Identities] = field(default_factory=dict)


def followed(scene_id: int, finder: TargetFinder, assets: Iterable[Target], afresh: bool = False) -> list[Target]:
    """The assets with today's names. `afresh` takes their names to mean what has them now."""
    known, result = unsaved[_Known], []
    objects, collections = _Renamer(finder.objects), _Renamer(finder.collections)
    for asset in assets:
        key = scene_id, asset.path, asset.collection, asset.objects, asset.pivot_object
        if afresh or key not in known.objects:
            known.objects[key], known.collections[key] = {}, {}
        own = known.objects[key]
        result.append(
            asset._replace(
                objects=asset.objects and tuple(sorted({objects.name_now(name, own) for name in asset.objects})),
                pivot_object=objects.name_now(asset.pivot_object, own),
                collection=collections.name_now(asset.collection, known.collections[key]),
            )
        )
    return result


def forget() -> None:
    unsaved[_Known].objects.clear()
    unsaved[_Known].collections.clear()


class _Renamer:
    def __init__(self, by_name: Mapping[str, Any]) -> None:
        self._by_name, self._by_id = by_name, {block.session_uid: block for block in by_name.values()}

    def name_now(self, name: str, identities: _Identities) -> str:
        """What replaces a deleted thing under its name takes its place."""
        if (block := self._by_id.get(identities.get(name))) is not None:
            return name if self._by_name.get(name) == block else block.name_full
        if name in self._by_name:
            identities[name] = self._by_name[name].session_uid
        return name


class AssetList(NamedTuple):
    assets: list[Target]
    problems: list[str | None]
    """For each, why it cannot be written."""
    damage: str | None = None
    """Why the list cannot be read."""


@dataclass
class _Cache:
    listed: Latest[AssetList] = field(default_factory=Latest)


def asset_list(context: Any) -> AssetList:
    """For drawing: it is read again only once the list or a name has changed."""
    names = bpy.data.objects.keys(), bpy.data.collections.keys(), len(context.view_layer.objects)
    key = context.scene.session_uid, reloads(), str(stored_text(context.scene)), hash(str(names))
    return unsaved[_Cache].listed.get(key, lambda: _read(SceneContext.of(context)))


def current_assets(scene_context: SceneContext) -> list[Target]:
    """With the names that things have now. The last export's stays as Export Again has it."""
    text = stored_text(scene_context.scene)
    if not has_saved_list(text):
        return stored_targets(text)
    return followed(scene_context.scene.session_uid, TargetFinder(scene_context), stored_targets(text))


def store_assets(scene_context: SceneContext, assets: Sequence[Target]) -> None:
    scene = scene_context.scene
    store_text(scene, with_saved_targets(stored_text(scene), assets))
    followed(scene.session_uid, TargetFinder(scene_context), assets, afresh=True)


def store_renames(scene_context: SceneContext) -> None:
    assets, scene = current_assets(scene_context), scene_context.scene
    if scene.library is None and assets != stored_targets(stored_text(scene)):
        store_assets(scene_context, assets)


def active_index(context: Any, count: int) -> int:
    return max(min(context.window_manager.trueup_assets.index, count - 1), 0)


def active_asset(context: Any) -> Target | None:
    assets = asset_list(context).assets
    return assets[active_index(context, len(assets))] if assets else None


def change_active(context: Any, **changes: Any) -> None:
    scene_context = SceneContext.of(context)
    if not (assets := current_assets(scene_context)):
        raise EditError("There is no asset yet")
    index = active_index(context, len(assets))
    assets[index] = assets[index]._replace(**changes)
    store_assets(scene_context, assets)


def _read(scene_context: SceneContext) -> AssetList:
    try:
        assets = current_assets(scene_context)
    except SettingsError as error:
        return AssetList([], [], str(error))
    finder = TargetFinder(scene_context)
    return AssetList(assets, [_problem(asset, finder) for asset in assets])


def _problem(asset: Target, finder: TargetFinder) -> str | None:
    if asset.objects == ():
        return "it was exported from a selection whose names were not recorded"
    try:
        finder.members(asset)
    except SettingsError as error:
        return str(error)
    return None


def _scenes_with_lists() -> list[SceneContext]:
    scenes = []
    for scene in (scene for scene in bpy.data.scenes if scene.library is None):
        with suppress(SettingsError):
            if has_saved_list(stored_text(scene)) and stored_targets(stored_text(scene)):
                scenes.append(SceneContext(scene, scene.view_layers[0]))
    return scenes


@persistent
def _note_identities(*_: object) -> None:
    forget()
    for scene_context in _scenes_with_lists():
        current_assets(scene_context)


@persistent
def _bring_up_to_date(saved_as: str, *_: object) -> None:
    """The command line has only the names. Paths from before the first save become relative now."""
    for scene_context in _scenes_with_lists():
        store_renames(scene_context)
        if saved_as and not bpy.data.filepath:
            assets = current_assets(scene_context)
            store_assets(scene_context, [asset._replace(path=portable(asset.path, saved_as)) for asset in assets])


def register() -> None:
    bpy.app.handlers.load_post.append(_note_identities)
    bpy.app.handlers.save_pre.append(_bring_up_to_date)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(_note_identities)
    bpy.app.handlers.save_pre.remove(_bring_up_to_date)
