"""Collects what a proof measures, and words the worst of each kind as a finding."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from ..findings import SHEAR_ADVICE, Finding, Severity, length_text, subject
from ..unity.batch.arrays import Floats

_UNEXPLAINED = "Do not use this file as it is. If nothing in the scene explains it, please report it."


class Moment(NamedTuple):
    take: str | None
    frame: int

    def __str__(self) -> str:
        return f"at frame {self.frame} of {self.take}" if self.take else "at rest"


class Named(Protocol):
    @property
    def object(self) -> str: ...
    @property
    def bone(self) -> str | None: ...
    @property
    def limit(self) -> str | None: ...


class Verdict:
    """The figures leave out what the two known limits of the format explain."""

    def __init__(self) -> None:
        self.metres = self.degrees = 0.0
        self.nodes = self.vertices = 0
        self.frames: set[Moment] = set()
        self._worst: dict[tuple[str, str], tuple[tuple[float, float], Finding]] = {}

    @property
    def findings(self) -> list[Finding]:
        return [finding for _, finding in self._worst.values()]

    def measured(self, metres: Floats, degrees: Floats) -> None:
        self.metres, self.degrees = (
            float(np.max(metres, initial=self.metres)),
            float(np.max(degrees, initial=self.degrees)),
        )

    def missing(self, name: str, bone: str | None, reason: str) -> None:
        message = f"{subject(name, bone)} is not in the file as Blender shows it: {reason}."
        finding = Finding("export-mismatch", "error", name, bone, None, message, "Mend that and export again.")
        self._keep(finding, (math.inf, math.inf))

    def mismatch(
        self, node: Named, moment: Moment, metres: float, degrees: float, stretch: float, hint: str = ""
    ) -> None:
        sizes = [
            length_text(metres),
            *[f"{degrees:.2f}°"] * bool(degrees >= 0.005),
            *[f"{stretch:.2%} in scale"] * bool(stretch >= 1e-4),
        ]
        text = (
            f"is off by {' and '.join(sizes)} in the file"
            if math.isfinite(metres)
            else "has no finite place in the file"
        )
        self._note("export-mismatch", "error", node, moment, text, hint or _UNEXPLAINED, (metres, degrees))

    def shear(self, node: Named, moment: Moment, metres: float, degrees: float) -> None:
        text = f"is skewed, which an FBX cannot hold, so it lands {length_text(metres)} and {degrees:.1f}° off"
        self._note("shear", "warning", node, moment, text, SHEAR_ADVICE[node.bone is not None], (metres, degrees))

    def deforms_otherwise(self, node: Named, moment: Moment, metres: float) -> None:
        size = length_text(metres)
        text = f"uses {node.limit}, but FBX holds linear skinning only, so it deforms up to {size} differently"
        advice = "Turn that off, or move the modifier above Armature, to see in Blender what Unity will show."
        self._note("deform-differs", "warning", node, moment, text, advice, (metres, 0.0))

    def _note(
        self, code: str, severity: Severity, node: Named, moment: Moment, text: str, fix: str, size: tuple[float, float]
    ) -> None:
        frames = (moment.frame, moment.frame) if moment.take else None
        message = f"{subject(node.object, node.bone)} {text} {moment}."
        self._keep(Finding(code, severity, node.object, node.bone, frames, message, fix), size)

    def _keep(self, finding: Finding, size: tuple[float, float]) -> None:
        key = finding.code, finding.object or ""
        if key not in self._worst or size > self._worst[key][0]:
            self._worst[key] = size, finding
