"""Converts the watts of Blender's lamps to Unity's intensity and range. A sun's strength needs no conversion."""

import math
from collections.abc import Mapping
from dataclasses import replace

from ..asset import Asset, ClipCurve, Light
from ..asset.model import LightUnits
from ..settings.resolved import OldNode

# A lamp's range ends where it lights a white surface to this share of full brightness.
_DIMMEST = 0.04


def has_lamps(asset: Asset) -> bool:
    return any(node.light and node.light.kind != "SUN" for node in asset.nodes)


def intensity_per_watt(units: LightUnits, metres_per_unit: float) -> float:
    """Unity's intensity for one watt. `metres_per_unit` is the length of one of Blender's units.

    In Blender, a point lamp of P watts lights a white surface r units away to P / (4π² r²). URP lights it to
    intensity / r², with r in metres. The built-in pipeline fades a lamp over its range instead, so no factor is exact
    there, and it gets that of Unity's own MeshSync: Blender's start-up lamp becomes Unity's default lamp.
    """
    return {"watts": 1.0, "built-in": 1 / 1000, "inverse-square": (metres_per_unit / (2 * math.pi)) ** 2}[units]


def with_unity_lamps(asset: Asset, units: LightUnits, old_nodes: Mapping[str, OldNode], length_scale: float) -> Asset:
    """The asset with its lamps in these units. A lamp that the old file holds keeps the units that it has there.

    `length_scale` is the length of one of Blender's units in the file.
    """
    nodes = list(asset.nodes)
    factors: dict[int, float] = {}
    powers = [curve for clip in asset.clips for curve in clip.appearance if curve.channel == "light_power"]
    for index, node in enumerate(nodes):
        if node.light is None or node.light.kind == "SUN":
            continue
        old = old_nodes.get(node.name)
        lamp_units = old.light_units if old and old.light_units else units
        factors[node.id] = factor = intensity_per_watt(lamp_units, length_scale * asset.metres_per_unit)
        # Unity takes no keys on the range, so that is the range of the brightest frame.
        keyed = (float(abs(curve.values).max()) for curve in powers if curve.target == node.id)
        most_watts = max([abs(node.light.power), *keyed])
        reach = None if lamp_units == "watts" else _range_of(node.light, most_watts, length_scale)
        nodes[index] = node._replace(
            light=node.light._replace(power=factor * node.light.power, units=lamp_units, range=reach)
        )
    clips = (
        clip._replace(appearance=tuple(_scaled(curve, factors) for curve in clip.appearance)) for clip in asset.clips
    )
    return replace(asset, nodes=tuple(nodes), clips=tuple(clips))


def _scaled(curve: ClipCurve, factors: Mapping[int, float]) -> ClipCurve:
    if curve.channel != "light_power":
        return curve
    return curve._replace(values=factors.get(curve.target, 1.0) * curve.values)


def _range_of(light: Light, most_watts: float, length_scale: float) -> float:
    """The lamp's Custom Distance, or else the distance at which it has all but faded. It is never zero."""
    return light.range or length_scale * max(math.sqrt(most_watts / _DIMMEST) / (2 * math.pi), 1.0)
