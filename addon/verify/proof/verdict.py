"""Collects what a proof measures, and words the worst of each kind as a finding."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...findings import Finding, length_text, subject
from ...rules import DEFORM_DIFFERS, EXPORT_MISMATCH, SHEAR, Rule
from ...unity.batch.arrays import Floats
from .expected import ExpectedNode

_VISIBLE_METRES, _VISIBLE_DEGREES = 1e-3, 0.1


class Moment(NamedTuple):
    """A frame of a clip, or the rest pose if there is no clip."""

    clip: str | None
    frame: int

    def __str__(self) -> str:
        return f"at frame {self.frame} of {self.clip}" if self.clip else "at rest"


class Verdict:
    """The worst errors of one file, and its findings. The figures leave out what FBX is known to be unable to hold."""

    def __init__(self) -> None:
        self.metres = self.degrees = 0.0
        self.notes: list[Finding] = []
        """The findings about differences that are no fault of the file."""
        self.nodes = self.vertices = 0
        self.frames: set[tuple[str, int]] = set()
        self.compared: dict[str, None] = {}
        self._worst: dict[tuple[str, str | None, str], tuple[tuple[float, float], Finding]] = {}

    @property
    def findings(self) -> list[Finding]:
        return [*(finding for _, finding in self._worst.values()), *self.notes]

    def include(self, part: "Verdict") -> None:
        """Add the verdict on one clip, which stays as it is."""
        self.measured(part.metres, part.degrees)
        self.frames |= part.frames
        self.compared |= part.compared
        for (_, _, topic), (size, finding) in part._worst.items():
            self._keep(finding, topic, size)

    def measured(self, metres: Floats | float, degrees: Floats | float = 0.0) -> None:
        self.metres = float(np.max(metres, initial=self.metres))
        self.degrees = float(np.max(degrees, initial=self.degrees))

    def differs(self, node: ExpectedNode, reason: str, fix: str = "") -> None:
        """Report that a node is wrong. `fix` is the advice, if something in the scene explains it."""
        message = f"{subject(node.object, node.bone)} is not in the file as Blender shows it: {reason}."
        self._keep(_advising(EXPORT_MISMATCH, fix).finding(message, node.object, node.bone), reason)

    def file_differs(self, reason: str, clip: str | None = None) -> None:
        self._keep(EXPORT_MISMATCH.finding(f"{reason}.", clip=clip), reason)

    def misplaced(
        self, node: ExpectedNode, moment: Moment, metres: float, degrees: float = 0, stretch: float = 0, fix: str = ""
    ) -> None:
        sizes = [length_text(metres)]
        if degrees >= 0.005:
            sizes.append(f"{degrees:.2f}°")
        if stretch >= 1e-4:
            sizes.append(f"{stretch:.2%} in scale")
        text = f"is off by {' and '.join(sizes)}" if math.isfinite(metres) else "has no finite place"
        self._report(_advising(EXPORT_MISMATCH, fix), node, moment, f"{text} in the file", (metres, degrees))

    def value_differs(self, node: ExpectedNode, moment: Moment, what: str, by: float) -> None:
        self._report(EXPORT_MISMATCH, node, moment, f"has {what} off by {by:.3g} in the file", (by, 0.0), what)

    def skewed(self, node: ExpectedNode, moment: Moment, metres: float, degrees: float) -> None:
        text = f"is skewed, which an FBX cannot hold, so it lands {length_text(metres)} and {degrees:.1f}° off"
        is_visible = metres >= _VISIBLE_METRES or degrees >= _VISIBLE_DEGREES
        self._report(SHEAR if is_visible else SHEAR.graded("note"), node, moment, text, (metres, degrees))

    def deforms_otherwise(self, node: ExpectedNode, moment: Moment, limit: str, metres: float, fix: str) -> None:
        """Report a mesh that uses something that FBX lacks, which `limit` names."""
        text = f"uses {limit}, but FBX blends shapes and bones in straight lines only, so it deforms up to "
        rule = _advising(DEFORM_DIFFERS, fix)
        if metres < _VISIBLE_METRES:
            rule = rule.graded("note")
        self._report(rule, node, moment, f"{text}{length_text(metres)} differently", (metres, 0))

    def _report(
        self, rule: Rule, node: ExpectedNode, moment: Moment, text: str, size: tuple[float, float], topic: str = ""
    ) -> None:
        frames = (moment.frame, moment.frame) if moment.clip else None
        message = f"{subject(node.object, node.bone)} {text} {moment}."
        # The other codes name no clip, since stored dismissals of them would then no longer apply.
        clip = moment.clip if rule.code == DEFORM_DIFFERS.code else None
        finding = rule.finding(message, node.object, node.bone, frames, clip)
        self._keep(replace(finding, _size=size[0]), topic, size)

    def _keep(self, finding: Finding, topic: str, size: tuple[float, float] = (0.0, 0.0)) -> None:
        """Keep a finding if it is the worst that its object has on this topic."""
        key = finding.code, finding.object, topic
        if key not in self._worst or size > self._worst[key][0]:
            self._worst[key] = size, finding


def _advising(rule: Rule, fix: str) -> Rule:
    return rule.advising(fix) if fix else rule
