"""Reads the animation curves of a take."""

from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...asset import ClipCurve
from ...unity.batch.arrays import Flags, Floats
from ..binary import AXIS_CHANNELS, KEY_HOLDS
from .document import Document, Element, properties

_AXIS_OF_CHANNEL = {name.encode(): axis for axis, name in enumerate(AXIS_CHANNELS)}
_ARRAY_NAMES = (b"KeyTime", b"KeyValueFloat", b"KeyAttrFlags", b"KeyAttrRefCount")
_SAME_TIME = 1e-5


class _KeyUnpacker:
    """Unpacks once the key times and the kinds of keys that the curves of a take share."""

    def __init__(self, ticks_per_second: int) -> None:
        self.seconds = cache(lambda times: _numbers(times) / ticks_per_second)
        self.holds = cache(_holds)


class KeyedValue(NamedTuple):
    """One animation curve, with its arrays as the file has them. They are unpacked only when asked for."""

    unpacker: _KeyUnpacker
    times: Any
    values: Any
    flags: Any
    run_lengths: Any

    def keys(self) -> tuple[Floats, Floats, Flags | None]:
        """The keys' times in seconds, their values, and which of them are constant, or None if none is."""
        values = self.values.unpack().astype(np.float64)
        return self.unpacker.seconds(self.times), values, self.unpacker.holds(self.flags, self.run_lengths, len(values))

    def at(self, seconds: float | None) -> float:
        """The value at a time, or that of the first key. Keys that are not constant are joined by straight lines."""
        if seconds is None:
            return float(self.values.unpack(most=1)[0])
        return float(ClipCurve("position", 0, 0, *self.keys()).at(np.array(seconds)))

    def is_exact_at(self, seconds: float) -> bool:
        """Whether the value at this time is the same with any interpolation."""
        times, values, _ = self.keys()
        return bool(np.abs(times - seconds).min() < _SAME_TIME or np.ptp(values) == 0)


class TakeCurves:
    """The curves in the base layer of a take, by object ID, property name and axis."""

    def __init__(self, document: Document, stack: Element) -> None:
        self.name, ticks = stack.name, document.ticks_per_second
        span = properties(stack.record)
        self.start, self.stop = (span.get(end, [0])[0] / ticks for end in (b"LocalStart", b"LocalStop"))
        self.curves: dict[tuple[int, bytes, int], KeyedValue] = {}
        links = [
            (curve.record, _AXIS_OF_CHANNEL.get(channel, 0), driven)
            for layer in document.below(stack.id, b"AnimationLayer")[:1]
            for group in document.below(layer.id, b"AnimationCurveNode")
            if (driven := document.driven_by.get(group.id))
            for curve, channel in document.linked(group.id)
        ]
        arrays = document.root.arrays_in([record for record, _, _ in links], _ARRAY_NAMES)
        keyed_values = map(KeyedValue, repeat(_KeyUnpacker(ticks)), *arrays)
        for (_, axis, driven), keyed in zip(links, keyed_values, strict=True):
            if keyed.values and keyed.values.length:
                for target, name in driven:
                    self.curves[target, name, axis] = keyed


def first_take(document: Document) -> TakeCurves | None:
    return next((TakeCurves(document, stack) for stack in document.all(b"AnimationStack")), None)


def _numbers(array: Any) -> NDArray[Any]:
    return np.empty(0, np.int32) if array is None else array.unpack()


def _holds(flags: Any, run_lengths: Any, count: int) -> Flags | None:
    holds, lengths = (_numbers(flags) & KEY_HOLDS) > 0, _numbers(run_lengths)
    return np.repeat(holds, lengths) if holds.any() and lengths.sum() == count else None
