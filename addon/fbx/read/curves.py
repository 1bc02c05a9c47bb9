"""Reads the animation curves of a take."""

from functools import cached_property

import numpy as np

from ...asset import ClipCurve
from ...unity.batch.arrays import Flags, Floats
from ..binary import AXIS_CHANNELS, KEY_HOLDS
from .document import Document, Element, properties
from .records import Record

_AXIS_OF_CHANNEL = {name.encode(): axis for axis, name in enumerate(AXIS_CHANNELS)}
_SAME_TIME = 1e-5


class KeyedValue:
    """One animation curve. Its keys are read only when asked for."""

    def __init__(self, record: Record, ticks_per_second: int) -> None:
        self._record, self._ticks_per_second = record, ticks_per_second

    @cached_property
    def keys(self) -> tuple[Floats, Floats, Flags | None]:
        """The keys' times in seconds, their values, and which of them are constant, or None if none is."""
        seconds = self._record.array(b"KeyTime") / self._ticks_per_second
        values = self._record.array(b"KeyValueFloat").astype(np.float64)
        holds, run_lengths = (
            (self._record.array(b"KeyAttrFlags") & KEY_HOLDS) > 0,
            self._record.array(b"KeyAttrRefCount"),
        )
        if not holds.any() or run_lengths.sum() != len(values):
            return seconds, values, None
        return seconds, values, np.repeat(holds, run_lengths)

    def at(self, seconds: float | None) -> float:
        """The value at a time, or that of the first key. Keys that are not constant are joined by straight lines."""
        if seconds is None:
            return float(self._record.array(b"KeyValueFloat", most=1)[0])
        return float(ClipCurve("position", 0, 0, *self.keys).at(np.array(seconds)))

    def is_exact_at(self, seconds: float) -> bool:
        """Whether the value at this time is the same with any interpolation."""
        times, values, _ = self.keys
        return bool(np.abs(times - seconds).min() < _SAME_TIME or np.ptp(values) == 0)


class TakeCurves:
    """The curves in the base layer of a take, by object ID, property name and axis."""

    def __init__(self, document: Document, stack: Element) -> None:
        self.name, ticks = stack.name, document.ticks_per_second
        span = properties(stack.record)
        self.start, self.stop = (span.get(end, [0])[0] / ticks for end in (b"LocalStart", b"LocalStop"))
        self.curves: dict[tuple[int, bytes, int], KeyedValue] = {}
        for layer in document.below(stack.id, b"AnimationLayer")[:1]:
            for group in document.below(layer.id, b"AnimationCurveNode"):
                for curve, channel in document.linked(group.id):
                    if curve.record.array(b"KeyValueFloat", most=1).size:
                        for target, name in document.driven_by.get(group.id, ()):
                            self.curves[target, name, _AXIS_OF_CHANNEL.get(channel, 0)] = KeyedValue(
                                curve.record, ticks
                            )


def first_take(document: Document) -> TakeCurves | None:
    return next((TakeCurves(document, stack) for stack in document.all(b"AnimationStack")), None)
