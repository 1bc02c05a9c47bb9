"""Finds the files of a split that it no longer writes, for example because a part was renamed."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ... import rules
from ...files import folded
from ...findings import Finding, names_text

# The mark is in the comment of the FBX header, so the start of a file is enough to find it.
_HEADER_BYTES = 2048
_MOST_NAMES = 8


def split_mark(path: Path) -> str:
    """The comment that marks each file of a split to `path`, since names cannot tell those from other exports."""
    return f"A part of {folded(path.name)}, split by True Up"


def leftover_findings(path: Path, current: Collection[Path]) -> Iterator[Finding]:
    """Name the marked files that are neither among the `current` models of the split nor their clip files."""
    stems, mark = {folded(model.stem) for model in current}, split_mark(path).encode(errors="replace")
    leftovers = []
    with suppress(OSError):
        leftovers = sorted(
            file.name
            for file in path.parent.iterdir()
            if file.suffix.lower() == ".fbx" and not _belongs(folded(file.stem), stems) and _has_mark(file, mark)
        )
    if leftovers:
        verb = "is" if len(leftovers) == 1 else "are"
        message = f"{names_text(leftovers, _MOST_NAMES)} {verb} left over from an earlier split of {path.name}."
        yield rules.LEFTOVER_FILE.finding(message)


def _belongs(stem: str, models: set[str]) -> bool:
    return stem in models or any(stem[:end] in models for end, letter in enumerate(stem) if letter == "@")


def _has_mark(file: Path, mark: bytes) -> bool:
    with suppress(OSError), file.open("rb") as content:
        return mark in content.read(_HEADER_BYTES)
    return False
