"""Gets a model's images into the Unity project, and makes the model refer to them by relative paths."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ...asset import Asset, Image
from ...asset.materials import with_images
from ...files.staging import StagedFiles
from ...files.temporary_files import remove_leftovers
from ...settings.precedence import plain_path
from ...unity_project.meta_update.project_record import ImageCopy
from ...unity_project.project import project_of
from .image_folder import ImageFolder


class ProjectImages:
    """Serves all files of one export, so that an image that several of them use is written once."""

    def __init__(self) -> None:
        self._folders: dict[Path, ImageFolder] = {}
        self._copies: dict[Path, tuple[ImageCopy, ...]] = {}

    def referred_to(self, asset: Asset, model: Path, exported: Collection[Path], staged: StagedFiles) -> Asset:
        """The asset with each image's path as the file at `model` is to have it. `exported` are all models' paths."""
        images = dict.fromkeys(texture.image for material in asset.materials for texture in material.textures)
        if not images:
            return asset
        if model.parent not in self._folders:
            self._folders[model.parent] = ImageFolder(model.parent)
            remove_leftovers(self._folders[model.parent].path)
        folder, copies, referred = self._folders[model.parent], [], {}
        for image in images:
            folder.protect(image)
        # An image whose file is missing must not take the name of one that is there.
        for image in sorted(images, key=lambda image: image.content is None and not Path(image.path).is_file()):
            if (path := _path_where_it_lies(image, model, folder.path)) is None:
                copies.append(folder.place(image, model, exported, staged))
                path = f"{folder.path.name}/{copies[-1].file_name}"
            referred[image] = image._replace(path=path, content=None)
        self._copies[model] = tuple(sorted(copy for copy in copies if copy.digest))
        return replace(asset, materials=with_images(asset.materials, referred))

    def copies_for(self, model: Path) -> tuple[ImageCopy, ...]:
        return self._copies.get(model, ())

    def stage(self, model: Path, staged: StagedFiles) -> None:
        for copy in self.copies_for(model):
            self._folders[model.parent].stage(copy, model, staged)


def _path_where_it_lies(image: Image, model: Path, textures: Path) -> str | None:
    """The way from the model to an image file that Unity has already. None if the image needs a copy."""
    if image.content is not None:
        return None
    file, project = Path(image.path), project_of(model)
    top = project or textures
    if project and not ((other := project_of(file)) and other.samefile(project)):
        return None
    inside = _below(top, file)
    if inside is None or any(map(_is_not_imported, inside.parts)):
        return None
    start = _below(top, model) if project else None
    return Path(os.path.relpath(inside, start.parent) if start else textures.name / inside).as_posix()


def _is_not_imported(name: str) -> bool:
    """Unity makes no texture of a file with such a name, or of one in a folder with it."""
    return name.startswith(".") or name.endswith("~") or name == "StreamingAssets"


def _below(folder: Path, path: Path) -> Path | None:
    """`path` from `folder`, as it was given or else with links followed."""
    for top, whole in ((plain_path(folder), plain_path(path)), (folder.resolve(), path.resolve())):
        if whole.is_relative_to(top):
            return whole.relative_to(top)
    return None
