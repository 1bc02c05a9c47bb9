"""Gets a model's images into the Unity project, with their `.meta` files, and tells the model where they are."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from ....asset import Image
from ....asset.materials import Pixels, Surface
from ....prepare.materials.packing import PackingError
from ....settings.precedence import plain_path
from ....steps import Steps
from ....unity_project.materials.texture_meta import suits
from ....unity_project.meta_update.project_record import ImageCopy
from ....unity_project.project import project_of
from .image_folder import ImageFolder
from .image_metas import ImageMetas, ImageNeed
from .shared_files import ModelExport


class PlacedImage(NamedTuple):
    path: Path
    """Where it is going to lie."""
    exists: bool
    """False for an image that is missing or damaged, and of which the project has no earlier copy."""
    guid: str = ""
    is_as_in_blender: bool = True
    """False where someone has retouched the file, or changed its import settings in Unity."""


class ModelImages:
    """The images of one model. `metas` is None where the export writes no `.meta` for images."""

    def __init__(
        self, export: ModelExport, folder: ImageFolder, metas: ImageMetas | None, failures: dict[Pixels, str]
    ) -> None:
        self._export, self._folder, self._metas = export, folder, metas
        self.failures = failures
        """Why an image could not be decoded or baked. All models of an export share it, so each is tried once."""
        self.placed: dict[Image, PlacedImage] = {}
        """Where each image went first."""
        self.paths: set[Path] = set()
        self.copies: set[ImageCopy] = set()
        self.guids: dict[str, str] = {}
        """Of the copies, by their file names."""
        self.changed_in_unity: dict[str, set[str]] = {}
        """For each material, the inputs that Unity will not show as Blender does, because of a change made there."""

    def protect(self, images: Iterable[Image]) -> None:
        for image in images:
            self._folder.protect(image)

    def can_place(self, image: Image) -> bool:
        """Whether the image can be read, or the project has a copy of it from the model's last export."""
        image = self._as_found(image)
        return image.is_readable or bool(self._folder.earlier_copies(image, self._export.path))

    def place(self, image: Image, need: ImageNeed, for_mat: bool) -> Steps[PlacedImage]:
        """Find or stage a file for the image. One `for_mat` gets a copy of its own if its `.meta` does not suit."""
        try:
            placed = yield from self._place(self._as_found(image), need, for_mat)
        except PackingError as error:
            self.failures[error.source] = str(error)
            placed = PlacedImage(self._folder.path / image.path, exists=False)
            if self.can_place(image):
                placed = yield from self._place(self._as_found(image), need, for_mat)
        self.placed.setdefault(image, placed)
        return placed

    def reference_to(self, placed: PlacedImage) -> str:
        """The path by which the model refers to an image."""
        return Path(os.path.relpath(placed.path, self._export.path.parent)).as_posix()

    def lost(self, sources: Collection[Pixels]) -> list[Pixels]:
        """Those of an image's sources that are to blame when it cannot be had."""
        return [source for source in sources if source in self.failures or not source.digest()] or [*sources]

    def note_changed(self, material: str, surface: Surface, sources: Collection[Pixels]) -> None:
        """Note that the project's image for these sources is not as Blender has it."""
        inputs = (name for name, used in surface.maps.items() if used.pixels in sources)
        self.changed_in_unity.setdefault(material, set()).update(inputs)

    def _as_found(self, image: Image) -> Image:
        if image.packing is not None:
            is_readable = self.failures.keys().isdisjoint(image.packing.sources)
        else:
            is_readable = image.content is not None or Path(image.path).is_file()
        return image._replace(is_readable=image.is_readable and is_readable)

    def _place(self, image: Image, need: ImageNeed, for_mat: bool) -> Steps[PlacedImage]:
        def can_serve(path: Path) -> bool:
            return not for_mat or self._metas is None or self._metas.can_serve(path, need)

        path = _path_in_project(image, self._export.path, self._folder.path)
        if path is not None and can_serve(path):
            return self._with_meta(PlacedImage(path, path.is_file()), need, None)
        copy = yield from self._folder.place(image, self._export, can_serve)
        path = self._folder.path_of(copy.file_name)
        if not copy.digest:
            return PlacedImage(path, exists=False)
        self.copies.add(copy)
        is_as_in_blender = image.is_readable and self._folder.holds(copy)
        placed = PlacedImage(path, self._export.staged.current(path).is_file(), is_as_in_blender=is_as_in_blender)
        return self._with_meta(placed, need, copy)

    def _with_meta(self, placed: PlacedImage, need: ImageNeed, copy: ImageCopy | None) -> PlacedImage:
        assets = self._folder.assets
        if placed.exists:
            self.paths.add(placed.path)
        if self._metas is None or assets is None or not placed.exists:
            return placed

        def guid_for_new() -> str:
            """A copy that was deleted comes back under its old GUID, so that what referred to it works again."""
            earlier = self._folder.earlier_guid(copy.file_name) if copy else ""
            if earlier and assets.path_of(earlier, placed.path.suffix) is None:
                return earlier
            return assets.new_guid(placed.path, copy.digest if copy else "")

        meta = self._metas.use(placed.path, need, self._export, guid_for_new)
        if copy and meta.guid:
            self.guids[copy.file_name] = meta.guid
        return placed._replace(guid=meta.guid, is_as_in_blender=placed.is_as_in_blender and suits(meta, need.use))


def _path_in_project(image: Image, model: Path, textures: Path) -> Path | None:
    """The path of an image file that Unity has already, by the same way as the model's. None if it needs a copy."""
    if image.content is not None or image.packing is not None:
        return None
    file, project = Path(image.path), project_of(model)
    if project and not ((other := project_of(file)) and other.samefile(project)):
        return None
    inside = _below(project or textures, file)
    if inside is None or any(map(_is_not_imported, inside.parts)):
        return None
    start = _below(project, model) if project else None
    return Path(os.path.normpath(model.parent / os.path.relpath(inside, start.parent))) if start else textures / inside


def _is_not_imported(name: str) -> bool:
    """Unity makes no texture of a file with such a name, or of one in a folder with it."""
    return name.startswith(".") or name.endswith("~") or name == "StreamingAssets"


def _below(folder: Path, path: Path) -> Path | None:
    """`path` from `folder`, as it was given or else with links followed."""
    for top, whole in ((plain_path(folder), plain_path(path)), (folder.resolve(), path.resolve())):
        if whole.is_relative_to(top):
            return whole.relative_to(top)
    return None
