"""Makes names for the files of a split and for clip files, which are valid on every system and never collide."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from ...errors import SettingsError
from ...files import folded

Claim = Callable[[Sequence[Path]], None]
"""A function that gets an export's files before they are moved into place, and may refuse them by raising."""

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|\.(?=\.)|[. ~]$')
_MOST_BYTES = 100
# A file's name may have 255 bytes, and that of a model's .meta needs nine of them for its suffixes.
_MOST_STEM_BYTES = 255 - len(".fbx.meta")
# Windows reserves these names.
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)")


def file_identity(path: str | Path) -> str:
    """A text that is equal for all paths that may lead to the same file."""
    return folded(os.path.realpath(path))


def refuse_repeated(paths: Iterable[Path]) -> None:
    """Raise SettingsError if two of the paths lead to the same file."""
    seen, identity_of_folder = set(), cache(file_identity)
    for path in paths:
        if os.path.islink(path):  # noqa: PTH114 (the name may be too long)
            identity = os.path.split(file_identity(path))
        else:
            identity = identity_of_folder(path.parent), folded(path.name)
        if identity in seen:
            raise SettingsError(f"two assets would write {path}, so nothing was written; give one another file name")
        seen.add(identity)


def safe_name(name: str) -> str:
    """A user's text, shortened and with unsafe characters replaced, for use in a file name."""
    return _UNSAFE.sub("_", name.encode(errors="replace")[:_MOST_BYTES].decode(errors="ignore"))


def is_device(stem: str) -> bool:
    return bool(_DEVICE.fullmatch(folded(stem)))


class OutputNames:
    """Hands out the file names of one target, by the pattern of the option `name`.

    `longer_stems` are the stems of other exports to the same folder that start with this one's. Names that those could
    take are avoided.
    """

    def __init__(self, path: Path, pattern: str, longer_stems: Sequence[str] = ()) -> None:
        self.path, self._longer = path, longer_stems
        self._around_part = [piece.replace("{file}", path.stem) for piece in pattern.split("{part}")]
        self._taken: set[str] = set()
        self._clip_files: dict[tuple[Path, str], Path] = {}

    def reserve(self, stems: Iterable[str]) -> None:
        self._taken.update(map(folded, stems))

    def for_part(self, name: str | None) -> Path:
        """The file of a part. If its name is taken, a number is put before the part's name."""
        if name is None:
            self._taken.add(folded(self.path.stem))
            return self.path
        return self._free(lambda number: self._stem(number + safe_name(name)))

    def plain_for_part(self, name: str) -> Path:
        """The file that a part gets if no other has taken its name."""
        return self.path.with_name(_fitted(self._stem(safe_name(name))) + self.path.suffix)

    def for_clip(self, model: Path, clip: str) -> Path:
        if (model, clip) not in self._clip_files:
            self._clip_files[model, clip] = self._free(lambda number: f"{model.stem}@{number}{safe_name(clip)}")
        return self._clip_files[model, clip]

    def _stem(self, part: str) -> str:
        return part.join(self._around_part)

    def _free(self, stem_with: Callable[[str], str]) -> Path:
        stem, number = _fitted(stem_with("")), 1
        while not self._is_free(folded(stem)):
            number += 1
            stem = _fitted(stem_with(f"{number}_"))
        self._taken.add(folded(stem))
        return self.path.with_name(stem + self.path.suffix)

    def _is_free(self, stem: str) -> bool:
        if is_device(stem):
            return False
        return stem not in self._taken and not any(f"{stem}_".startswith(f"{other}_") for other in self._longer)


def _fitted(stem: str) -> str:
    """Shorten a stem that is too long by replacing its middle with a digest. Its end names the part or the clip."""
    whole = stem.encode(errors="replace")
    if len(whole) <= _MOST_STEM_BYTES:
        return stem
    middle, end = f"-{hashlib.sha256(whole).hexdigest()[:8]}-".encode(), whole[-(_MOST_BYTES + 10) :]
    return (whole[: _MOST_STEM_BYTES - len(middle) - len(end)] + middle + end).decode(errors="ignore")
