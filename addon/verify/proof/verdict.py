"""Collects what a proof measures, and words the worst of each kind as a finding."""

import math
from typing import NamedTuple

import numpy as np

from ...findings import MISMATCH, UNEXPLAINED_ADVICE, Finding, Severity, length_text, subject
from ...unity.batch.arrays import Floats
from .expected import ExpectedNode

_VISIBLE_METRES, _VISIBLE_DEGREES = 1e-3, 0.1


class Moment(NamedTuple):
    clip: str | None
    frame: int

    def __str__(self) -> str:
        return f"at frame {self.frame} of {self.clip}" if self.clip else "at rest"


class Verdict:
    """The figures leave out what the known limits of the format explain."""

    def __init__(self) -> None:
        self.metres = self.degrees = 0.0
        self.nodes = self.vertices = 0
        self.frames: set[tuple[str, int]] = set()
        self.compared: dict[str, None] = {}
        self._worst: dict[tuple[str, str | None, str], tuple[tuple[float, float], Finding]] = {}

    @property
    def findings(self) -> list[Finding]:
        return [finding for _, finding in self._worst.values()]

    def measured(self, metres: Floats | float, degrees: Floats | float = 0.0) -> None:
        self.metres = float(np.max(metres, initial=self.metres))
        self.degrees = float(np.max(degrees, initial=self.degrees))

    def differs(self, node: ExpectedNode, reason: str, fix: str = UNEXPLAINED_ADVICE) -> None:
        message = f"{subject(node.object, node.bone)} is not in the file as Blender shows it: {reason}."
        self._keep(Finding(MISMATCH, "error", node.object, node.bone, None, message, fix), reason)

    def file_differs(self, reason: str, clip: str | None = None) -> None:
        self._keep(Finding(MISMATCH, "error", None, None, None, f"{reason}.", UNEXPLAINED_ADVICE, clip), reason)

    def misplaced(
        self, node: ExpectedNode, moment: Moment, metres: float, degrees: float = 0, stretch: float = 0, fix: str = ""
    ) -> None:
        sizes = [length_text(metres)]
        sizes += [f"{degrees:.2f}°"] if degrees >= 0.005 else []
        sizes += [f"{stretch:.2%} in scale"] if stretch >= 1e-4 else []
        text = f"is off by {' and '.join(sizes)}" if math.isfinite(metres) else "has no finite place"
        self._at(MISMATCH, "error", node, moment, f"{text} in the file", fix or UNEXPLAINED_ADVICE, (metres, degrees))

    def value_differs(self, node: ExpectedNode, moment: Moment, what: str, by: float) -> None:
        text = f"has {what} off by {by:.3g} in the file"
        self._at(MISMATCH, "error", node, moment, text, UNEXPLAINED_ADVICE, (by, 0.0), what)

    def skewed(self, node: ExpectedNode, moment: Moment, metres: float, degrees: float) -> None:
        text = f"is skewed, which an FBX cannot hold, so it lands {length_text(metres)} and {degrees:.1f}° off"
        severity: Severity = "warning" if metres >= _VISIBLE_METRES or degrees >= _VISIBLE_DEGREES else "note"
        self._at("shear", severity, node, moment, text, "Scale it and its parents evenly.", (metres, degrees))

    def deforms_otherwise(self, node: ExpectedNode, moment: Moment, limit: str, metres: float, fix: str) -> None:
        text = f"uses {limit}, but FBX blends shapes and bones in straight lines only, so it deforms up to "
        severity: Severity = "warning" if metres >= _VISIBLE_METRES else "note"
        self._at("deform-differs", severity, node, moment, f"{text}{length_text(metres)} differently", fix, (metres, 0))

    def _at(
        self,
        code: str,
        severity: Severity,
        node: ExpectedNode,
        moment: Moment,
        text: str,
        fix: str,
        size: tuple[float, float],
        topic: str = "",
    ) -> None:
        frames = (moment.frame, moment.frame) if moment.clip else None
        message = f"{subject(node.object, node.bone)} {text} {moment}."
        # The other codes name no clip, since stored dismissals of them would then no longer apply.
        clip = moment.clip if code == "deform-differs" else None
        finding = Finding(code, severity, node.object, node.bone, frames, message, fix, clip, _size=size[0])
        self._keep(finding, topic, size)

    def _keep(self, finding: Finding, topic: str, size: tuple[float, float] = (0.0, 0.0)) -> None:
        """Of each object's findings on one topic, only the worst is kept."""
        key = finding.code, finding.object, topic
        if key not in self._worst or size > self._worst[key][0]:
            self._worst[key] = size, finding
