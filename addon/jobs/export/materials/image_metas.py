"""Gives images the import settings that their materials need, and never changes a `.meta` that is someone else's."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ....asset.materials import ImageUse
from ....unity_project.asset_index import meta_of
from ....unity_project.materials.asset_meta import AssetMeta
from ....unity_project.materials.texture_meta import new_texture_meta, suits, update_texture_meta, was_written_for
from ....unity_project.project import EditorVersion
from .shared_files import ModelExport, content_of


class ImageNeed(NamedTuple):
    """What a material asks of an image's `.meta`."""

    use: ImageUse
    earlier_guid: str = ""
    """The image that its last export used in the same way. Whatever was set on that in Unity since then stays."""
    may_change: Callable[[str], bool] = lambda guid: False
    """Tells by an image's GUID that nothing else uses it, so that its settings may follow this material."""


class ImageMetas:
    """Serves all models of one export."""

    def __init__(self, editor: EditorVersion | None) -> None:
        self._editor = editor
        self._old: dict[Path, bytes | None] = {}
        self._new: dict[Path, AssetMeta] = {}
        """The `.meta` of each image that this export has used so far, as it is going to be."""

    def can_serve(self, image: Path, need: ImageNeed) -> bool:
        """Whether the image at this path has the settings that are needed, or may be given them."""
        if (meta := self._meta(image)) is None:
            return True
        if meta.note is None:
            return suits(meta, need.use) or (bool(meta.guid) and meta.guid == need.earlier_guid)
        if was_written_for(meta, need.use):
            return True
        return image not in self._new and need.may_change(meta.guid)

    def use(self, image: Path, need: ImageNeed, export: ModelExport, guid_for_new: Callable[[], str]) -> AssetMeta:
        """Stage the image's `.meta` if it is new or has changed. It stays as it is where it cannot serve the need."""
        if (meta := self._meta(image)) is None:
            meta = new_texture_meta(guid_for_new(), need.use, self._editor)
        elif meta.note is not None and self.can_serve(image, need):
            update_texture_meta(meta, need.use)
        self._new[image] = meta
        if meta.note is not None:
            export.write(meta_of(image), bytes(meta), self._old[image])
        return meta

    def _meta(self, image: Path) -> AssetMeta | None:
        if image not in self._old:
            self._old[image] = content_of(meta_of(image))
        old = self._old[image]
        return self._new.get(image) or (None if old is None else AssetMeta(old))
