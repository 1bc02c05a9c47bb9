"""The folder `Textures` beside a model, which other models and other people share.

A copy there is replaced only by a later state of the same image, and only while it is as an export left it.
"""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from pathlib import Path, PurePath

from ....asset import Image
from ....files import folded
from ....files.temporary_files import remove_leftovers
from ....prepare.materials.packing import DIGEST_LETTERS, PackingError, packed_png, recipe_digest
from ....prepare.materials.png import recipe_of
from ....steps import Steps
from ....unity_project.asset_index import AssetIndex, guid_of
from ....unity_project.meta_update.project_record import ImageCopy
from ...plan.output_names import safe_name
from .shared_files import ModelExport, SharedFolder, changed_meanwhile, file_stem, numbered_names


class ImageFolder(SharedFolder):
    """One export's view of the folder. An image keeps its name in the records when it is moved away in Unity."""

    def __init__(self, models_folder: Path, assets: AssetIndex | None) -> None:
        super().__init__(models_folder, "Textures", assets)
        remove_leftovers(self.path)
        self._originals: set[Path] = set()
        self._given: dict[str, ImageCopy] = {}
        self._to_write: dict[str, str | None] = {}
        """For each file that is to be written, the digest of the one that it replaces."""
        self._digests: dict[Image, str] = {}
        self._digests_on_disk: dict[Path, str | None] = {}

    def protect(self, image: Image) -> None:
        """Never write over this image's own file, should it be one of the copies."""
        self._originals.add(Path(folded(os.path.realpath(image.path))))

    def path_of(self, file_name: str) -> Path:
        """Where a copy lies. One that is gone from the folder is looked for by the GUID that it had."""
        path = self.path / file_name
        if self.assets and (guid := self.earlier_guid(file_name)) and guid_of(path) != guid:
            return self.assets.path_of(guid, path.suffix) or path
        return path

    def earlier_guid(self, file_name: str) -> str:
        """The GUID by which the models beside the folder knew a copy. Empty if they noted none."""
        return self._guids.get(folded(file_name), "")

    def holds(self, copy: ImageCopy) -> bool:
        """Whether the file is going to be as Blender has the image, and not as someone has retouched it."""
        return copy.file_name in self._to_write or self._on_disk(self.path_of(copy.file_name)) == copy.digest

    def earlier_copies(self, image: Image, model: Path) -> list[ImageCopy]:
        """The copies of this image that the model's last export used, the likeliest first."""
        source, digest = self._source_of(image, model), self._digest_of(image)
        stem, suffix = map(re.escape, map(folded, _name_parts(image)))
        earlier = [
            copy
            for copy in (self.records[model].images if model in self.records else ())
            if (_is_same_source(copy.source, source) or copy.image == image.name)
            and re.fullmatch(rf"{stem}(_\d+)?{suffix}", folded(copy.file_name))
        ]
        return sorted(earlier, key=lambda copy: (copy.source != source, copy.digest != digest))

    def place(self, image: Image, export: ModelExport, suits: Callable[[Path], bool]) -> Steps[ImageCopy]:
        """Find the image a name whose file `suits`, and stage it unless it is there. Raises `PackingError`."""
        earlier = self.earlier_copies(image, export.path)
        wanted = ImageCopy("", image.name, self._source_of(image, export.path), self._digest_of(image), False)
        if earlier and wanted.digest in (earlier[0].digest, ""):
            # The FBX then stays the same when the .blend is saved under another name, or the image goes missing.
            wanted = wanted._replace(source=earlier[0].source, digest=earlier[0].digest)
        for name in chain((copy.file_name for copy in earlier), numbered_names(*_name_parts(image))):
            copy = wanted._replace(file_name=self.spelled(name))
            if not suits(self.path_of(copy.file_name)):
                continue
            given = self._given.get(folded(name))
            if given is None and (is_ours := self._take(copy, image, earlier, export)) is not None:
                given = self._given[folded(name)] = copy._replace(is_ours=is_ours)
            if given is not None and given.digest == copy.digest:
                yield from self._stage(given, image, export)
                return copy._replace(file_name=given.file_name, is_ours=given.is_ours)
        raise AssertionError("the names never run out")

    def _stage(self, copy: ImageCopy, image: Image, export: ModelExport) -> Steps[None]:
        if copy.file_name not in self._to_write:
            return
        path = self.path_of(copy.file_name)
        temporary = export.staged.stage(path, for_model=export.path)
        if temporary.exists():
            return
        try:
            temporary.write_bytes((yield from image_content(image)))
        except PackingError:
            del self._to_write[copy.file_name], self._given[folded(copy.file_name)]
            raise
        export.staged.guard(
            path, partial(_refuse_if_changed, path, (self._to_write[copy.file_name] or "", copy.digest))
        )

    def _take(self, copy: ImageCopy, image: Image, earlier: list[ImageCopy], export: ModelExport) -> bool | None:
        """Use the copy's name if that harms nothing. Returns whether the file is ours, or None to refuse the name."""
        path, key = self.path_of(copy.file_name), folded(copy.file_name)
        on_disk = self._on_disk(path)
        is_current = on_disk == copy.digest or not self._digest_of(image)
        same_image, others = self._users_of(copy, export, in_whole_project=not is_current and on_disk is not None)
        is_as_we_left_it = any(user.is_ours and user.digest == on_disk for user in same_image)
        if is_current:
            return is_as_we_left_it
        is_original = Path(folded(os.path.realpath(path))) in self._originals
        if on_disk is None or (is_as_we_left_it and not others and not is_original):
            # Another export may have put its own file there before the name was reserved.
            if export.staged.reserve(path, copy.digest) and _file_digest(path) in (on_disk or "", copy.digest):
                self._to_write[copy.file_name] = on_disk
                return True
            return None
        # Someone has edited the copy in the project, and Blender has nothing newer.
        is_retouched = any(folded(old.file_name) == key and old.digest == copy.digest for old in earlier)
        return True if is_retouched and not others else None

    def _users_of(
        self, copy: ImageCopy, export: ModelExport, in_whole_project: bool
    ) -> tuple[list[ImageCopy], list[ImageCopy]]:
        """What the models have noted of this file: those that have the same image, and the others."""
        users = list(self._users.get(folded(copy.file_name), ()))
        if in_whole_project and (guid := guid_of(self.path_of(copy.file_name))):
            for model, record in self.all_records.items():
                if model not in self.records:
                    users += ((model, user) for user in record.images if record.image_guids.get(user.file_name) == guid)
        same_image: list[ImageCopy] = []
        others: list[ImageCopy] = []
        for model, user in users:
            is_replaced = model in export.all_models and user.image == copy.image
            is_same = is_replaced or _is_same_source(user.source, copy.source)
            (same_image if is_same else others).append(user)
        return same_image, others

    @cached_property
    def _users(self) -> dict[str, list[tuple[Path, ImageCopy]]]:
        users: dict[str, list[tuple[Path, ImageCopy]]] = {}
        for model, record in self.records.items():
            for copy in record.images:
                users.setdefault(folded(copy.file_name), []).append((model, copy))
        return users

    @cached_property
    def _guids(self) -> dict[str, str]:
        return {folded(name): guid for record in self.records.values() for name, guid in record.image_guids.items()}

    def _digest_of(self, image: Image) -> str:
        """Empty for an image that cannot be read."""
        if image not in self._digests:
            if not image.is_readable:
                self._digests[image] = ""
            elif image.packing is not None:
                self._digests[image] = recipe_digest(image.packing)
            else:
                self._digests[image] = _file_digest(image.path) if image.content is None else _digest(image.content)
        return self._digests[image]

    def _on_disk(self, path: Path) -> str | None:
        """The digest of the file that was there before the export, if there was one."""
        if path not in self._digests_on_disk:
            self._digests_on_disk[path] = _file_digest(path) if os.path.lexists(path) else None
        return self._digests_on_disk[path]

    def _source_of(self, image: Image, model: Path) -> str:
        """An image is known by its file, or else by its name in its .blend, or in an unsaved one by its model.

        One that is packed from files has two such digests, since any .blend that packs them alike has the same image.
        """
        if image.content is None and image.packing is None:
            return source_digest(Path(image.path), self.models_folder, "")
        name = image.name + (image.packing.fitted_to if image.packing else "")
        by_name = source_digest(Path(image.blend_file or model), self.models_folder, name)
        if image.packing is None:
            return by_name
        files = {pixels: pixels.file for pixels in image.packing.sources if pixels.file and pixels.file.content is None}
        if len(files) < len(image.packing.sources):
            return by_name
        return f"{by_name} {recipe_digest(image.packing, lambda pixels: self._source_of(files[pixels], model))}"


def _is_same_source(one: str, other: str) -> bool:
    return not set(one.split()).isdisjoint(other.split())


def source_digest(file: Path, seen_from: Path, name: str) -> str:
    """Stands for something called `name` in a file, without giving the file's path away."""
    with suppress(ValueError):
        file = Path(os.path.relpath(file, seen_from))
    return _digest(f"{file.as_posix()}|{name}".encode(errors="replace"))


def image_content(image: Image) -> Steps[bytes]:
    """The image as a file, which is packed now if it has to be. Raises `PackingError`."""
    if image.packing is not None:
        return (yield from packed_png(image.packing))
    return Path(image.path).read_bytes() if image.content is None else image.content


def _name_parts(image: Image) -> tuple[str, str]:
    path = PurePath(image.path)
    return file_stem(path.stem, "Image"), safe_name(path.suffix)


def _digest(content: bytes) -> str:
    """A packed image goes by what it was made from, so that it need not be made again to be compared."""
    return recipe_of(content) or hashlib.sha256(content).hexdigest()[:DIGEST_LETTERS]


def _file_digest(path: Path | str) -> str:
    """Empty if there is no file to read."""
    try:
        return _digest(Path(path).read_bytes())
    except OSError:
        return ""


def _refuse_if_changed(path: Path, expected: tuple[str, str]) -> None:
    if _file_digest(path) not in expected:
        raise changed_meanwhile(path)
