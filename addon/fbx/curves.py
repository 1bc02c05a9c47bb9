"""Reads the animation curves of a take."""

from functools import cached_property

import numpy as np

from ..unity.batch.arrays import Floats
from .binary import Record
from .document import TICKS_PER_SECOND, Document, Element, properties

AXES = (b"d|X", b"d|Y", b"d|Z")

_SAME_TIME = 1e-5


class KeyedValue:
    def __init__(self, record: Record) -> None:
        self._record = record

    @cached_property
    def _keys(self) -> tuple[Floats, Floats]:
        return self._record.array(b"KeyTime") / TICKS_PER_SECOND, self._record.array(b"KeyValueFloat")

    def at(self, seconds: float | None) -> float:
        """Linear between keys. Without a time, the first key."""
        if seconds is None:
            return float(self._record.array(b"KeyValueFloat", most=1)[0])
        return float(np.interp(seconds, *self._keys))

    def is_exact_at(self, seconds: float) -> bool:
        """Whether the value does not depend on how keys are joined."""
        times, values = self._keys
        return bool(np.abs(times - seconds).min() < _SAME_TIME or np.ptp(values) == 0)


class TakeCurves:
    """The base layer of a take. `curves` is by object, property and axis."""

    def __init__(self, document: Document, stack: Element) -> None:
        self.name = stack.name
        span = properties(stack.record)
        self.start, self.stop = (span.get(end, [0])[0] / TICKS_PER_SECOND for end in (b"LocalStart", b"LocalStop"))
        self.curves: dict[tuple[int, bytes, int], KeyedValue] = {}
        for layer in document.below(stack.id, b"AnimationLayer")[:1]:
            for group in document.below(layer.id, b"AnimationCurveNode"):
                for curve, channel in document.linked(group.id):
                    if curve.record.array(b"KeyValueFloat", most=1).size:
                        for target, name in document.driven_by.get(group.id, ()):
                            axis = AXES.index(channel) if channel in AXES else 0
                            self.curves[target, name, axis] = KeyedValue(curve.record)


def first_take(document: Document) -> TakeCurves | None:
    return next((TakeCurves(document, stack) for stack in document.all(b"AnimationStack")), None)
