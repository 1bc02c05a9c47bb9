"""Tells files apart by their content, since dates can be set and are coarse on some drives."""

import hashlib
from pathlib import Path

_CHUNK_BYTES = 1 << 20


class FileDigests:
    """The digests of files as they were when each was first asked for."""

    def __init__(self) -> None:
        self._known: dict[Path, bytes | None] = {}

    def of(self, path: Path) -> bytes | None:
        if path not in self._known:
            self._known[path] = file_digest(path)
        return self._known[path]


def file_digest(path: Path) -> bytes | None:
    """The SHA-256 of a file. None if there is none to read."""
    digest = hashlib.sha256()
    try:
        with path.open("rb", buffering=0) as file:
            while chunk := file.read(_CHUNK_BYTES):
                digest.update(chunk)
    except (OSError, ValueError):
        return None
    return digest.digest()
