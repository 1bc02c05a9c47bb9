"""Lets saved assets follow what is renamed. They hold names, and Blender's own identities last for a session."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...blender.scope.saved_assets import AssetFinder
from ...settings.assets import SavedAsset
from ..common.state import unsaved

_Identities = dict[str, int]


@dataclass
class _Known:
    """By an asset's file and names, so that an asset which undo brings back is known too."""

    objects: dict[object, _Identities] = field(default_factory=dict)
    collections: dict[object, _Identities] = field(default_factory=dict)


def followed(
    scene_id: int, finder: AssetFinder, assets: Iterable[SavedAsset], afresh: bool = False
) -> list[SavedAsset]:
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
