"""The folder `Textures` beside a model, which other models and other people share.

A copy there is replaced only by a later state of the same image, and only while it is as an export left it.
"""

import hashlib
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import count
from pathlib import Path, PurePath

from ...asset import Image
from ...errors import FileError
from ...files import folded
from ...files.staging import StagedFiles
from ...unity_project.meta_update.project_record import ImageCopy, read_project_record
from ..plan.output_names import is_device, safe_name

FOLDER_NAME = "Textures"
_DIGEST_LETTERS = 20


class ImageFolder:
    """One export's view of the folder. Names are compared as Windows and macOS compare them."""

    def __init__(self, models_folder: Path) -> None:
        self._models_folder = models_folder
        self.path = models_folder / _names_in(models_folder).get(folded(FOLDER_NAME), FOLDER_NAME)
        self._existing = _names_in(self.path)
        self._originals: set[str] = set()
        self._given: dict[str, ImageCopy] = {}
        self._to_write: dict[str, tuple[Image, str | None]] = {}
        self._digests: dict[Image, str] = {}

    def protect(self, image: Image) -> None:
        """Never write over this image's own file, should it lie in the folder."""
        if Path(image.path).parent.resolve() == self.path.resolve():
            self._originals.add(folded(PurePath(image.path).name))

    def place(self, image: Image, model: Path, exported: Collection[Path], staged: StagedFiles) -> ImageCopy:
        """Find the name that `image` is to have here. `exported` are the models that are written along with `model`."""
        if image not in self._digests:
            self._digests[image] = _digest(image.content) if image.content is not None else _file_digest(image.path)
        wanted = ImageCopy(_file_name(image), image.name, self._source_of(image, model), self._digests[image], False)
        earlier = [
            copy
            for copy in self._copies_of.get(model.name, ())
            if (copy.source == wanted.source or copy.image == image.name) and _is_numbered(copy.file_name, wanted)
        ]
        earlier.sort(key=lambda copy: (copy.source != wanted.source, copy.digest != wanted.digest))
        if earlier and wanted.digest in (earlier[0].digest, ""):
            # The FBX then stays the same when the .blend is saved under another name, or the image goes missing.
            wanted = wanted._replace(source=earlier[0].source, digest=earlier[0].digest)
        for name in _names_for(wanted, earlier):
            copy = wanted._replace(file_name=self._existing.get(folded(name), name))
            given = self._given.get(folded(name))
            if given is None and (is_ours := self._take(copy, image, earlier, exported, staged)) is not None:
                given = self._given[folded(name)] = copy._replace(is_ours=is_ours)
            if given is not None and given.digest == copy.digest:
                return copy._replace(file_name=given.file_name, is_ours=given.is_ours)
        raise AssertionError("the names never run out")

    def stage(self, copy: ImageCopy, model: Path, staged: StagedFiles) -> None:
        if copy.file_name not in self._to_write:
            return
        (image, old_digest), path = self._to_write[copy.file_name], self.path / copy.file_name
        temporary = staged.stage(path, for_model=model)
        if not temporary.exists():
            temporary.write_bytes(Path(image.path).read_bytes() if image.content is None else image.content)
            staged.guard(path, partial(_refuse_if_changed, path, (old_digest or "", copy.digest)))

    def _take(
        self, copy: ImageCopy, image: Image, earlier: list[ImageCopy], exported: Collection[Path], staged: StagedFiles
    ) -> bool | None:
        """Use the copy's name if that harms nothing. Returns whether the file is ours, or None to refuse the name."""
        path, key = self.path / copy.file_name, folded(copy.file_name)
        on_disk = _file_digest(path) if os.path.lexists(path) else None
        own, others = self._users_of(copy, exported)
        is_as_we_left_it = any(user.is_ours and user.digest == on_disk for user in own)
        if on_disk == copy.digest or not self._digests[image]:
            return is_as_we_left_it
        if on_disk is None or (is_as_we_left_it and not others and key not in self._originals):
            # Another export may have put its own file there before the name was reserved.
            if staged.reserve(path, copy.digest) and _file_digest(path) in (on_disk or "", copy.digest):
                self._to_write[copy.file_name] = image, on_disk
                return True
            return None
        # Someone has edited the copy in the project, and Blender has nothing newer.
        is_retouched = any(folded(own.file_name) == key and own.digest == copy.digest for own in earlier)
        return True if is_retouched and not others else None

    def _users_of(self, copy: ImageCopy, exported: Collection[Path]) -> tuple[list[ImageCopy], list[ImageCopy]]:
        """What the models beside the folder have noted of this file: those with the same image, and the others."""
        own: list[ImageCopy] = []
        others: list[ImageCopy] = []
        for model, user in self._users.get(folded(copy.file_name), ()):
            is_replaced = self._models_folder / model in exported
            is_same = user.source == copy.source or (is_replaced and user.image == copy.image)
            (own if is_same else others).append(user)
        return own, others

    @cached_property
    def _copies_of(self) -> dict[str, tuple[ImageCopy, ...]]:
        models = (name for name in _names_in(self._models_folder).values() if name.lower().endswith(".fbx"))
        return (
            {name: read_project_record(self._models_folder / name).images for name in models} if self._existing else {}
        )

    @cached_property
    def _users(self) -> dict[str, list[tuple[str, ImageCopy]]]:
        users: dict[str, list[tuple[str, ImageCopy]]] = {}
        for model, copies in self._copies_of.items():
            for copy in copies:
                users.setdefault(folded(copy.file_name), []).append((model, copy))
        return users

    def _source_of(self, image: Image, model: Path) -> str:
        """An image is known by its file, or else by its name in its .blend, or in an unsaved one by its model."""
        place = Path(image.path if image.content is None else image.blend_file or model)
        with suppress(ValueError):
            place = Path(os.path.relpath(place, self._models_folder))
        name = "" if image.content is None else image.name
        return _digest(f"{place.as_posix()}|{name}".encode(errors="replace"))


def _names_in(folder: Path) -> dict[str, str]:
    with suppress(OSError):
        return {folded(path.name): path.name for path in sorted(folder.iterdir(), reverse=True)}
    return {}


def _file_name(image: Image) -> str:
    """Unity ignores a file whose name starts with a dot."""
    path = PurePath(image.path)
    stem = safe_name(path.stem.lstrip(".")) or "Image"
    return stem + "_" * is_device(stem) + safe_name(path.suffix)


def _names_for(wanted: ImageCopy, earlier: list[ImageCopy]) -> Iterator[str]:
    yield from (copy.file_name for copy in earlier)
    yield wanted.file_name
    path = PurePath(wanted.file_name)
    yield from (f"{path.stem}_{number}{path.suffix}" for number in count(2))


def _is_numbered(name: str, wanted: ImageCopy) -> bool:
    """Whether `name` is one of those that `wanted` can get."""
    path = PurePath(folded(wanted.file_name))
    return bool(re.fullmatch(rf"{re.escape(path.stem)}(_\d+)?{re.escape(path.suffix)}", folded(name)))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGEST_LETTERS]


def _file_digest(path: Path | str) -> str:
    """Empty if there is no file to read."""
    try:
        return _digest(Path(path).read_bytes())
    except OSError:
        return ""


def _refuse_if_changed(path: Path, expected: tuple[str, str]) -> None:
    if _file_digest(path) not in expected:
        raise FileError(f"{path} was changed during the export, so nothing was written; export again")
