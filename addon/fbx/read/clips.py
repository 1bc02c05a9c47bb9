"""Reads a take as a Clip."""

from collections.abc import Iterator, Mapping

from ...asset import Channel, Clip, ClipCurve
from ..binary import PROPERTY_OF_APPEARANCE, PROPERTY_OF_CHANNEL
from .curves import TakeCurves

_CHANNEL_OF_PROPERTY = {name.encode(): channel for channel, name in PROPERTY_OF_CHANNEL.items()}
_APPEARANCE_OF_PROPERTY = {name.encode(): channel for channel, name in PROPERTY_OF_APPEARANCE.items()}


def read_clip(take: TakeCurves, targets: Mapping[int, tuple[int, int | None]], appearances: Mapping[int, int]) -> Clip:
    """`targets` and `appearances` give, by the ID of an object in the file, what its curves are for in the Asset."""
    curves, appearance = tuple(_curves(take, targets)), tuple(_appearance_curves(take, appearances))
    return Clip(take.name, take.start, take.stop, curves, appearance=appearance)


def _appearance_curves(take: TakeCurves, targets: Mapping[int, int]) -> Iterator[ClipCurve]:
    for (number, name, axis), keyed in take.curves.items():
        if (channel := _APPEARANCE_OF_PROPERTY.get(name)) and number in targets:
            seconds, values, holds = keyed.keys()
            if channel == "alpha":
                values = 1 - values
            elif channel == "light_power":
                values = values / 100
            yield ClipCurve(channel, targets[number], axis, seconds, values, holds)


def _curves(take: TakeCurves, targets: Mapping[int, tuple[int, int | None]]) -> Iterator[ClipCurve]:
    for (number, name, axis), keyed in take.curves.items():
        channel: Channel | None = _CHANNEL_OF_PROPERTY.get(name)
        if channel and number in targets:
            target, component = targets[number]
            seconds, values, holds = keyed.keys()
            values = values / 100 if channel == "shape" else values
            yield ClipCurve(channel, target, axis if component is None else component, seconds, values, holds)
