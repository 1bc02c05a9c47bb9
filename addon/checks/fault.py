"""What a rule finds, before it is known whose it is."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ..convert.snapshot import Source
from ..findings import Finding, Plot, Remedy, Severity, subject

Span = tuple[float, float]

# More stretches than this are one fault that keeps coming back.
_MOST_STRETCHES = 4


class Fault(NamedTuple):
    code: str
    severity: Severity
    frames: Span | None
    predicate: str
    """The message without its subject and its full stop."""
    fix: str
    remedy: Remedy | None = None
    settings: tuple[tuple[str, object], ...] = ()
    """For the remedy `setting`: the names and values that its Fix button stores in the scene."""
    degrees: float = 0.0
    """Its size, by which findings of one code are ranked and the worst bone of a moment is chosen."""

    def overlaps(self, frames: Span | None, reach: float = 0.0) -> bool:
        if self.frames is None or frames is None:
            return True
        return self.frames[0] - reach < frames[1] and frames[0] < self.frames[1] + reach

    def finding(self, source: Source, clip: str | None = None, plot: Plot | None = None) -> Finding:
        """The finding for an object or a bone. `clip` is the action that it lies in, which the message then names."""
        frames = self.frames and (tidy_frame(self.frames[0]), tidy_frame(self.frames[1]))
        message = f"{f'In {clip}, ' if clip else ''}{subject(source.object, source.bone)} {self.predicate}."
        return Finding(
            self.code,
            self.severity,
            source.object,
            source.bone,
            frames,
            message,
            self.fix,
            clip,
            plot,
            self.remedy,
            source.library,
            self.settings,
            _size=self.degrees,
        )


def tidy_frame(frame: float) -> float:
    return round(frame) if abs(frame - round(frame)) < 1e-3 else round(float(frame), 3)


def during(frames: Span) -> str:
    first, last = map(tidy_frame, frames)
    return f"at frame {first}" if first == last else f"between frames {first} and {last}"


def whole_frames(first: float, last: float) -> Span:
    return math.floor(first + 1e-3), math.ceil(last - 1e-3)


def joined(stretches: Iterable[tuple[Span, float]], gap: float) -> list[tuple[Span, float]]:
    """Stretches in order, each with a size. Those within `gap` frames become one with the larger size."""
    kept: list[tuple[Span, float]] = []
    for (first, last), size in stretches:
        if kept and first - kept[-1][0][1] <= gap:
            kept[-1] = (kept[-1][0][0], max(last, kept[-1][0][1])), max(size, kept[-1][1])
        else:
            kept.append(((first, last), size))
    return joined(kept, math.inf) if len(kept) > _MOST_STRETCHES else kept
