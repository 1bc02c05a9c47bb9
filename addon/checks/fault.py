"""A fault, which is a finding that does not know its object yet, and helpers for the frames that it spans."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ..convert.snapshot import Source
from ..findings import Finding, Plot, subject
from ..rules import Rule

Span = tuple[float, float]
"""A first and a last frame."""

# More stretches than this are one fault that keeps coming back.
_MOST_STRETCHES = 4


class Fault(NamedTuple):
    """What a check has found in some numbers. `finding` adds the object or the bone that they came from."""

    rule: Rule
    predicate: str
    """The message without its subject and its full stop, such as "is inside out"."""
    frames: Span | None = None
    degrees: float = 0.0
    """Its size, by which findings of one code are ranked and the worst bone of a moment is chosen."""

    @property
    def code(self) -> str:
        return self.rule.code

    def overlaps(self, frames: Span | None, reach: float = 0.0) -> bool:
        """Whether it comes within `reach` frames of these. A fault without frames is on all of them."""
        if self.frames is None or frames is None:
            return True
        return self.frames[0] - reach < frames[1] and frames[0] < self.frames[1] + reach

    def finding(self, source: Source, clip: str | None = None, plot: Plot | None = None) -> Finding:
        """The finding for an object or a bone. `clip` is the action that it lies in, which the message then names."""
        frames = self.frames and (tidy_frame(self.frames[0]), tidy_frame(self.frames[1]))
        message = f"{subject(source.object, source.bone)} {self.predicate}."
        if clip:
            message = f"In {clip}, {message}"
        finding = self.rule.finding(message, source.object, source.bone, frames, clip)
        return replace(finding, _plot=plot, _library=source.library, _size=self.degrees)


def tidy_frame(frame: float) -> float:
    """Round a frame for a message: to a whole number if it nearly is one, and otherwise to three decimals."""
    return round(frame) if abs(frame - round(frame)) < 1e-3 else round(float(frame), 3)


def during(frames: Span) -> str:
    first, last = map(tidy_frame, frames)
    return f"at frame {first}" if first == last else f"between frames {first} and {last}"


def whole_frames(first: float, last: float) -> Span:
    """Widen a stretch of time to whole frames."""
    return math.floor(first + 1e-3), math.ceil(last - 1e-3)


def joined(stretches: Iterable[tuple[Span, float]], gap: float) -> list[tuple[Span, float]]:
    """Join the stretches that lie within `gap` frames of each other, keeping the larger size. They must be in order."""
    kept: list[tuple[Span, float]] = []
    for (first, last), size in stretches:
        if kept and first - kept[-1][0][1] <= gap:
            kept[-1] = (kept[-1][0][0], max(last, kept[-1][0][1])), max(size, kept[-1][1])
        else:
            kept.append(((first, last), size))
    return joined(kept, math.inf) if len(kept) > _MOST_STRETCHES else kept
