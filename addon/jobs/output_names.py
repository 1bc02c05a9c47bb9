"""Names for split files that are safe on every system and never collide."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|\.(?=\.)|[. ~]$')
_MOST_BYTES = 100


def folded(name: str) -> str:
    """Equal for names that Windows, macOS or Unity would take for one."""
    return unicodedata.normalize("NFC", name).casefold()


class OutputNames:
    """`longer_stems` are the stems of other exports into the same folder that start with this one's."""

    def __init__(self, path: Path, longer_stems: Sequence[str] = ()) -> None:
        self._path, self._longer = path, longer_stems
        self._taken: set[str] = set()

    def for_part(self, name: str | None) -> Path:
        """`<stem>_<name>.fbx`, with a number after the stem if that is taken."""
        if name is None:
            return self._path
        safe = _UNSAFE.sub("_", name.encode(errors="replace")[:_MOST_BYTES].decode(errors="ignore"))
        stem, number = f"{self._path.stem}_{safe}", 1
        while not self._is_free(folded(stem)):
            number += 1
            stem = f"{self._path.stem}_{number}_{safe}"
        self._taken.add(folded(stem))
        return self._path.with_name(stem + self._path.suffix)

    def _is_free(self, stem: str) -> bool:
        return stem not in self._taken and not any(f"{stem}_".startswith(f"{other}_") for other in self._longer)
