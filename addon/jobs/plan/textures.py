"""Refers to images as Blender's exporter does, where the artist chose a path mode or to embed them.

Without such a choice, `project_images` places them.
"""

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...asset import Asset, Image
from ...asset.materials import with_images
from ...files import folded
from ...files.staging import StagedFiles
from ...settings import Settings
from .output_names import safe_name


def has_no_path_choice(settings: Settings) -> bool:
    return settings.path_mode == "AUTO" and not settings.embed_textures


class TextureFiles:
    """All files of a split share one folder of images, so that each is written once."""

    def __init__(self, model: Path, settings: Settings) -> None:
        self._settings, self._folder = settings, Path(os.path.normpath(model.absolute())).parent
        self._copies_folder = self._folder / f"{model.stem}.fbm"
        self._referred: dict[Image, Image] = {}
        self._names: dict[str, bytes | Path] = {}
        self._copies: dict[Path, bytes | Path] = {}

    def under(self, settings: Settings) -> "TextureFiles":
        """The same folder for files that have other settings."""
        if (settings.path_mode, settings.embed_textures) == (self._settings.path_mode, self._settings.embed_textures):
            return self
        other = TextureFiles(self._copies_folder, settings)
        other._names = self._names
        return other

    def referred_to(self, asset: Asset) -> Asset:
        """The asset with each image's path as its file is to have it, and with its content if that is embedded."""
        if has_no_path_choice(self._settings):
            return asset
        for texture in (texture for material in asset.materials for texture in material.textures):
            if texture.image not in self._referred:
                self._referred[texture.image] = self._refer_to(texture.image)
        return replace(asset, materials=with_images(asset.materials, self._referred))

    def stage(self, staged: StagedFiles) -> None:
        for destination, source in self._copies.items():
            if isinstance(source, Path):
                shutil.copyfile(source, staged.stage(destination))
            else:
                staged.stage(destination).write_bytes(source)

    def _refer_to(self, image: Image) -> Image:
        path, mode, embeds = Path(image.path), self._settings.path_mode, self._settings.embed_textures
        if embeds and mode == "AUTO" and image.content is None and not path.is_file():
            return image._replace(path=path.name)
        if image.content is not None or (path.is_file() and (embeds or mode == "COPY")):
            source = path if image.content is None else image.content
            copy = self._copies_folder / self._free_name(path, source)
            if embeds:
                content = source.read_bytes() if isinstance(source, Path) else source
                return image._replace(path=self._relative(copy), content=content)
            self._copies[copy] = source
            path, mode = copy, "RELATIVE" if mode in ("MATCH", "COPY") else mode
        if mode == "RELATIVE" or (mode != "ABSOLUTE" and image.follows_source):
            text = self._relative(path)
        else:
            text = path.as_posix()
        return image._replace(path=path.name if mode == "STRIP" else text, content=None)

    def _free_name(self, path: Path, source: bytes | Path) -> str:
        """Different images often have one name, such as `albedo.png`."""
        stem, suffix = safe_name(path.stem), safe_name(path.suffix)
        name, number = stem + suffix, 1
        while self._names.setdefault(folded(name), source) != source:
            number += 1
            name = f"{stem}_{number}{suffix}"
        return name

    def _relative(self, path: Path) -> str:
        """A file on another drive has no relative path."""
        with suppress(ValueError):
            path = Path(os.path.relpath(path, self._folder))
        return path.as_posix()
