"""A fault, which is a finding that does not know its object yet, and helpers for the frames that it spans."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..convert.snapshot import Source
from ..findings import Finding, Plot, names_text, subject
from ..motion.tracks import runs
from ..rules import Rule
from ..unity.batch.arrays import Flags, Floats

Span = tuple[float, float]
"""A first and a last frame."""

# More stretches than this are one fault that keeps coming back.
_MOST_STRETCHES = 4
# A message counts the stretches beyond these.
_MOST_LISTED = 8


class Fault(NamedTuple):
    """What a check has found in some numbers. `finding` adds the object or the bone that they came from."""

    rule: Rule
    predicate: str
    """The message without its subject and its full stop, such as "is inside out"."""
    frames: Span | None = None
    degrees: float = 0.0
    """Its size, by which findings of one code are ranked and the worst bone of a moment is chosen."""
    stretches: tuple[Span, ...] = ()
    """The parts of `frames` in which it shows. It may be left empty if that is all of them."""

    @property
    def code(self) -> str:
        return self.rule.code

    @property
    def times(self) -> tuple[Span, ...]:
        """Each stretch in which it shows. It is empty for a fault without frames."""
        return (self.stretches or (self.frames,)) if self.frames else ()

    def at(self, stretches: Iterable[Span]) -> "Fault":
        """The same fault at other times."""
        times = tuple(sorted(stretches))
        return self._replace(frames=(times[0][0], times[-1][1]), stretches=times)

    def overlaps(self, frames: Span | None, reach: float = 0.0) -> bool:
        """Whether one of its times comes within `reach` frames of these. A fault without frames is on all of them."""
        if self.frames is None or frames is None:
            return True
        return any(first - reach < frames[1] and frames[0] < last + reach for first, last in self.times)

    def finding(self, source: Source, clip: str | None = None, plot: Plot | None = None) -> Finding:
        """The finding for an object or a bone. `clip` is the action that it lies in, which the message then names."""
        frames = self.frames and _tidy_span(self.frames)
        recurrences = tuple(map(_tidy_span, self.stretches)) if len(self.stretches) > 1 else ()
        message = f"{subject(source.object, source.bone)} {self.predicate}."
        if clip:
            message = f"In {clip}, {message}"
        finding = self.rule.finding(message, source.object, source.bone, frames, clip)
        return replace(finding, recurrences=recurrences, _plot=plot, _library=source.library, _size=self.degrees)


class Episode(NamedTuple):
    """Stretches that make one fault, in order of time, and the size of the largest."""

    stretches: tuple[Span, ...]
    size: float

    @property
    def frames(self) -> Span:
        return self.stretches[0][0], self.stretches[-1][1]

    @property
    def recurs(self) -> bool:
        return len(self.stretches) > 1

    def fault(self, rule: Rule, predicate: str) -> Fault:
        return Fault(rule, predicate, self.frames, self.size, self.stretches)


def tidy_frame(frame: float) -> float:
    """Round a frame for a message: to a whole number if it nearly is one, and otherwise to three decimals."""
    return round(frame) if abs(frame - round(frame)) < 1e-3 else round(float(frame), 3)


def _tidy_span(frames: Span) -> Span:
    return tidy_frame(frames[0]), tidy_frame(frames[1])


def during(*stretches: Span) -> str:
    """Say when something happens: `between frames 3 and 9`, or `twice, at frames 3 to 4 and 8 to 9`."""
    spans = list(map(_tidy_span, stretches))
    if len(spans) > 1:
        listed = [f"{first}" if first == last else f"{first} to {last}" for first, last in spans]
        if len(listed) > _MOST_LISTED + 1:
            listed[_MOST_LISTED:] = [f"{len(listed) - _MOST_LISTED:,} more up to frame {spans[-1][1]}"]
        return f"{'twice' if len(spans) == 2 else f'{len(spans):,} times'}, at frames {names_text(listed)}"
    [(first, last)] = spans
    return f"at frame {first}" if first == last else f"between frames {first} and {last}"


def whole_frames(first: float, last: float) -> Span:
    """Widen a stretch of time to whole frames."""
    return math.floor(first + 1e-3), math.ceil(last - 1e-3)


def flagged_stretches(frames: Floats, flags: Flags) -> tuple[Span, ...]:
    """The stretches of whole frames that hold the flagged samples."""
    return united(whole_frames(frames[start], frames[end - 1]) for start, end in runs(flags))


def fault_on(stretches: Sequence[Span], rule: Rule, start: str, end: str) -> Fault:
    """A fault whose predicate names its stretches, if it has any, between these two parts."""
    if not stretches:
        return Fault(rule, start + end)
    frames = stretches[0][0], stretches[-1][1]
    return Fault(rule, f"{start} {during(*stretches)}{end}", frames, stretches=tuple(stretches))


def united(stretches: Iterable[Span]) -> tuple[Span, ...]:
    """The stretches in order of time, with those that touch or overlap made one."""
    kept: list[Span] = []
    for first, last in sorted(stretches):
        if kept and first <= kept[-1][1]:
            kept[-1] = kept[-1][0], max(last, kept[-1][1])
        else:
            kept.append((first, last))
    return tuple(kept)


def episodes(stretches: Iterable[tuple[Span, float]], gap: float) -> list[Episode]:
    """Gather the stretches that lie within `gap` frames of each other. They come in order, each with its size."""
    groups: list[list[tuple[Span, float]]] = []
    end = -math.inf
    for (first, last), size in stretches:
        if first - end > gap:
            groups.append([])
        groups[-1].append(((first, last), size))
        end = max(end, last)
    if len(groups) > _MOST_STRETCHES:
        groups = [[member for group in groups for member in group]]
    return [Episode(united(span for span, _ in group), float(max(size for _, size in group))) for group in groups]
