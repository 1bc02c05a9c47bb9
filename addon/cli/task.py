"""One file's work, and the JSON in which it travels to a worker and back.

The worker may run another Python and numpy than we do, so nothing is pickled.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from ..convert.nodes import Node, Note
from ..findings import Finding, Plot
from ..jobs.export.saved_scene import SavedScene
from ..results import ExportedClip, ExportedMaterial, FileResult, LeftOut, Proof, Result

# Starts each line that a worker sends, to tell it from what Blender prints while starting.
MARK = b"\x1etrueup "


@dataclass(frozen=True)
class Task:
    """What a worker is to do with one file."""

    command: str
    path: str
    options: dict[str, Any] = field(default_factory=dict)
    output: str | None = None
    """The file that `fix` or `export` writes, or where `move` puts the input. A fix in place has the input itself."""
    longer_stems: list[str] = field(default_factory=list)
    """The stems of other inputs' outputs in the same folder, which the files of this one's split must not take."""
    frame: float | None = None
    upgrade: bool = False
    run_scripts: bool = False
    with_nodes: bool = False
    with_plots: bool = False
    old: str | None = None
    """What `diff` compares `path` with."""
    claims: str | None = None
    """The folder in which the exports of one call claim their files."""
    saved_scene: SavedScene | None = None
    """For Export on Save: the scene to export."""
    refusal: str | None = None
    """Why the task fails without being started."""

    def failed(self, cause: str) -> FileResult:
        return FileResult(self.path, error=cause)


_KINDS = {
    kind.__name__: kind
    for kind in (
        Task,
        SavedScene,
        FileResult,
        Result,
        Node,
        Note,
        Finding,
        Plot,
        Proof,
        ExportedClip,
        ExportedMaterial,
        LeftOut,
    )
}


def encode(message: object) -> bytes:
    return MARK + json.dumps(message, default=_tagged).encode() + b"\n"


def decode(line: bytes) -> Any:
    """The message in a line that `encode` made. Tuples come back as lists, except in findings."""
    return json.loads(line.partition(MARK)[2], object_hook=_untagged)


def _tagged(value: Any) -> Any:
    if isinstance(value, frozenset):
        return sorted(value, key=str)
    if callable(value):
        return None
    if type(value).__name__ not in _KINDS:
        return value.tolist()
    return {"@": type(value).__name__} | {name: getattr(value, name) for name in value.__dataclass_fields__}


def _untagged(values: dict[str, Any]) -> Any:
    if "@" not in values:
        return values
    kind = _KINDS[values.pop("@")]
    if kind is Finding:
        # The panel keeps findings in sets.
        values = {name: _as_tuples(value) for name, value in values.items()}
        values["_moved_by"] = frozenset(values["_moved_by"])
    return kind(**values)


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
