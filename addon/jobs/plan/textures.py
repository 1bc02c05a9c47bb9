"""Refers to images as Blender's exporter does, where the artist chose a path mode or to embed them.

Without such a choice, `jobs/export/materials` places them.
"""

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...asset import Asset, Image
from ...files import folded, relative_path
from ...files.staging import StagedFiles
from ...prepare.materials.packing import packed_png, recipe_digest
from ...prepare.materials.png import recipe_of
from ...settings import Settings
from ...steps import Steps
from .output_names import safe_name


def has_no_path_choice(settings: Settings) -> bool:
    return settings.path_mode == "AUTO" and not settings.embed_textures


class TextureFiles:
    """All files of a split share one folder of images, so that each is written once."""

    def __init__(self, model: Path, settings: Settings) -> None:
        self._settings, self._folder = settings, Path(os.path.normpath(model.absolute())).parent
        self._copies_folder = self._folder / f"{model.stem}.fbm"
        self._referred: dict[Image, tuple[Image, Path | None]] = {}
        self._names: dict[str, bytes | Path] = {}
        self._packed: dict[str, bytes] = {}
        """The images that had to be packed, by their recipes."""

    def under(self, settings: Settings) -> "TextureFiles":
        """The same folder for files that have other settings."""
        if (settings.path_mode, settings.embed_textures) == (self._settings.path_mode, self._settings.embed_textures):
            return self
        other = TextureFiles(self._copies_folder, settings)
        other._names = self._names
        return other

    def refer_to(
        self, image: Image, model: Path, old_model: Asset | None, staged: StagedFiles
    ) -> Steps[tuple[Image, Path | None]]:
        """The image as `model` is to have it, and the copy that is staged for it, if any. Raises `PackingError`."""
        if image.packing is not None:
            recipe = recipe_digest(image.packing)
            if recipe not in self._packed:
                made_before = (
                    content for content in self._made_before(image, old_model) if recipe_of(content) == recipe
                )
                self._packed[recipe] = next(made_before, None) or (yield from packed_png(image.packing))
            image = image._replace(content=self._packed[recipe], packing=None)
        if image not in self._referred:
            self._referred[image] = self._referred_to(image)
        referred, copy = self._referred[image]
        if copy is not None and not (temporary := staged.stage(copy, for_model=model)).exists():
            temporary.write_bytes(Path(image.path).read_bytes() if image.content is None else image.content)
        return referred, copy

    def _made_before(self, image: Image, old_model: Asset | None) -> Iterator[bytes]:
        """The files that an earlier export may have packed for this image."""
        for material in old_model.materials if old_model else ():
            yield from (texture.image.content for texture in material.textures if texture.image.content)
        for path in self._copies_folder.glob(f"{glob.escape(safe_name(Path(image.path).stem))}*.png"):
            with suppress(OSError):
                yield path.read_bytes()

    def _referred_to(self, image: Image) -> tuple[Image, Path | None]:
        path, mode, embeds = Path(image.path), self._settings.path_mode, self._settings.embed_textures
        if embeds and mode == "AUTO" and image.content is None and not path.is_file():
            return image._replace(path=path.name), None
        copy = None
        if image.content is not None or (path.is_file() and (embeds or mode == "COPY")):
            source = path if image.content is None else image.content
            copy = self._copies_folder / self._free_name(path, source)
            if embeds:
                content = source.read_bytes() if isinstance(source, Path) else source
                return image._replace(path=relative_path(copy, self._folder), content=content), None
            path, mode = copy, "RELATIVE" if mode in ("MATCH", "COPY") else mode
        if mode == "RELATIVE" or (mode != "ABSOLUTE" and image.follows_source):
            text = relative_path(path, self._folder)
        else:
            text = path.as_posix()
        return image._replace(path=path.name if mode == "STRIP" else text, content=None), copy

    def _free_name(self, path: Path, source: bytes | Path) -> str:
        """Different images often have one name, such as `albedo.png`."""
        stem, suffix = safe_name(path.stem), safe_name(path.suffix)
        name, number = stem + suffix, 1
        while self._names.setdefault(folded(name), source) != source:
            number += 1
            name = f"{stem}_{number}{suffix}"
        return name
