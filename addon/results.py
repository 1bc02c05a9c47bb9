"""What inspect, check, fix, export and diff return."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from .convert.nodes import Node
from .findings import Finding


@dataclass(frozen=True, slots=True)
class ExportedMaterial:
    """A material of an exported file, and how near it is to Blender's."""

    name: str
    fidelity: Literal["exact", "baked", "approximate"]
    path: str | None = None
    """The `.mat` that was written for it. None where Unity uses the FBX's material, or one of the project's."""
    difference: float | None = None
    """The worst difference from Blender in any input, in steps of 255. None unless all inputs are proven."""
    note: str = ""
    """Why it is not proven."""
    _swatch: str = field(default="", repr=False, compare=False)
    """What its picture is drawn from. It is private, and stays out of the JSON."""


@dataclass(frozen=True, slots=True)
class Proof:
    """How far an exported file, read back from disk, is from Blender at its worst."""

    path: str
    millimetres: float
    degrees: float
    nodes: int
    vertices: int
    frames: int
    compared: tuple[str, ...] = ()
    """The kinds of data that the file holds and that were compared, such as `normals`."""
    matches: bool = True
    """False if an `export-mismatch` is about this file, or about something that is in no file."""
    materials: tuple[ExportedMaterial, ...] = ()
    """Those that the file's faces have."""


@dataclass(frozen=True, slots=True)
class ExportedClip:
    """A take in an exported file. Its frames are Blender's."""

    name: str
    path: str
    first_frame: float
    last_frame: float
    loop: bool = False
    _events: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """The names of the events that its `.meta` gives it. It is private, and stays out of the JSON."""


@dataclass(frozen=True, slots=True)
class LeftOut:
    """Something in the scene that is in no exported file."""

    kind: str
    """Such as `object`, `bone`, `action` or `shape key`."""
    name: str
    reason: str


@dataclass(frozen=True)
class Result:
    """The outcome for one scene."""

    route: str | None = None
    nodes: list[Node] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    """What `fix` or `move` changed, one sentence each."""
    outputs: list[str] = field(default_factory=list)
    """The files written."""
    proofs: list[Proof] = field(default_factory=list)
    clips: list[ExportedClip] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    humanoid: dict[str, str] | None = None
    """The bone for each of Unity's Humanoid names."""
    kept: list[str] = field(default_factory=list)
    """The old files that an export left in place, since the new ones would break the project or are off."""
    prefabs: list[str] = field(default_factory=list)
    """The prefab variants that hold the colliders of the written models."""
    _shapes: int = field(default=0, repr=False, compare=False)
    """How many blend shapes an export wrote. It is private, and stays out of the JSON."""
    _replaced: list[str] = field(default_factory=list, repr=False, compare=False)
    """The files that an export changed or made, those beside the models too. An output that is the same is not one."""
    _lacks_clips: bool = field(default=False, repr=False, compare=False)
    """For the command line's reports: whether there is a skeleton, and no clip to play on it."""


def joined(results: Sequence[Result]) -> Result:
    """Join the results of several exports of one scene. Lists are chained, counts added, and else the last counts."""
    values: dict[str, Any] = {}
    for name in (each.name for each in fields(Result)):
        parts = [getattr(result, name) for result in results]
        if isinstance(parts[0], list):
            items = [item for part in parts for item in part]
            values[name] = list(dict.fromkeys(items)) if name in ("findings", "left_out") else items
        elif isinstance(parts[0], int):
            values[name] = sum(parts)
        else:
            values[name] = next(filter(None, reversed(parts)), None)
    return Result(**values)


@dataclass(frozen=True)
class FileResult:
    """The outcome for one input of the command line."""

    path: str
    result: Result = field(default_factory=Result)
    error: str | None = None

    @property
    def status(self) -> Literal["ok", "failed"]:
        return "ok" if self.error is None else "failed"
