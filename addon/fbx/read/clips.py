"""Reads a take as a Clip."""

from collections.abc import Mapping

from ...asset import Clip, ClipCurve
from ..binary import PROPERTY_OF_APPEARANCE, PROPERTY_OF_CHANNEL
from .curves import TakeCurves

_CHANNEL_OF_PROPERTY = {name.encode(): channel for channel, name in PROPERTY_OF_CHANNEL.items()}
_APPEARANCE_OF_PROPERTY = {name.encode(): channel for channel, name in PROPERTY_OF_APPEARANCE.items()}


def read_clip(take: TakeCurves, targets: Mapping[int, tuple[int, int | None]], appearances: Mapping[int, int]) -> Clip:
    """`targets` and `appearances` give, by the ID of an object in the file, what its curves are for in the Asset."""
    curves, appearance = [], []
    for (number, name, axis), keyed in take.curves.items():
        if (channel := _CHANNEL_OF_PROPERTY.get(name)) and number in targets:
            (target, component), (seconds, values, holds) = targets[number], keyed.keys()
            values = values / 100 if channel == "shape" else values
            curves.append(ClipCurve(channel, target, axis if component is None else component, seconds, values, holds))
        elif (channel := _APPEARANCE_OF_PROPERTY.get(name)) and number in appearances:
            seconds, values, holds = keyed.keys()
            if channel == "alpha":
                values = 1 - values
            elif channel == "light_power":
                values = values / 100
            appearance.append(ClipCurve(channel, appearances[number], axis, seconds, values, holds))
    return Clip(take.name, take.start, take.stop, tuple(curves), appearance=tuple(appearance))
