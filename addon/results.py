"""What the four jobs return."""

from dataclasses import dataclass, field
from typing import Literal

from .convert.nodes import Node
from .findings import Finding


@dataclass(frozen=True, slots=True)
class Proof:
    """How far an exported file, read back from disk, is from Blender at its worst."""

    path: str
    millimetres: float
    degrees: float
    nodes: int
    vertices: int
    frames: int


@dataclass(frozen=True)
class Result:
    """The outcome for one scene."""

    route: str | None = None
    nodes: list[Node] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    """What `fix` changed, one sentence each."""
    outputs: list[str] = field(default_factory=list)
    """The files written."""
    proofs: list[Proof] = field(default_factory=list)


@dataclass(frozen=True)
class FileResult:
    """The outcome for one input of the command line."""

    path: str
    result: Result = field(default_factory=Result)
    error: str | None = None

    @property
    def status(self) -> Literal["ok", "failed"]:
        return "ok" if self.error is None else "failed"
