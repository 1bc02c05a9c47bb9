"""Writes clips as takes."""

from collections.abc import Mapping, Sequence
from functools import partial

from ...asset import TRANSFORM_CHANNELS, Asset, Clip, ClipCurve
from ...unity.batch.arrays import Floats
from ...unity.batch.euler import signed_euler
from ..binary import AXIS_CHANNELS, PROPERTY_OF_APPEARANCE, PROPERTY_OF_CHANNEL, TICKS_PER_SECOND
from .curves import CurveWriter
from .encoder import TIME, Encoder
from .kept_takes import KeptTakes

_CURVE_NODE_NAMES = {"position": "T", "rotation": "R", "scale": "S"}


def write_clips(
    out: Encoder, asset: Asset, shapes: Sequence[Sequence[int]], objects: Mapping[int, int], kept: KeptTakes | None
) -> None:
    """Write the clips' curves. `shapes` has the IDs of each mesh's channels.

    `objects` has those of the cameras and lights by their node's ID, and those of the materials by `material_id`.
    """
    if not asset.clips:
        return
    static = {"position": asset.positions, "rotation": signed_euler(asset.rotations, "XYZ"), "scale": asset.scales}
    targets = [node.id for node in asset.nodes], shapes, objects
    for clip in asset.clips:
        encode = partial(_write_clip, out, asset, clip, static, shapes, objects)
        if kept:
            kept.write(out, clip, targets, encode)
        else:
            encode()


def _write_clip(
    out: Encoder,
    asset: Asset,
    clip: Clip,
    static: Mapping[str, Floats],
    shapes: Sequence[Sequence[int]],
    objects: Mapping[int, int],
) -> bool:
    """Write one take. Returns whether it is without `static` values, which stand in for the axes that have no curve."""
    writer = CurveWriter(out, _write_stack(out, clip))
    groups: dict[tuple[int, str], dict[str, ClipCurve]] = {}
    for curve in clip.curves:
        name = PROPERTY_OF_CHANNEL[curve.channel]
        if curve.channel in TRANSFORM_CHANNELS:
            groups.setdefault((asset.nodes[curve.target].id, name), {})[AXIS_CHANNELS[curve.component]] = curve
        elif curve.channel == "shape":
            percents = curve._replace(values=100 * curve.values)
            groups[shapes[curve.target][curve.component], name] = {f"d|{name}": percents}
        else:
            groups[objects[asset.nodes[curve.target].id], name] = {f"d|{name}": curve}
    for curve in clip.appearance:
        name = PROPERTY_OF_APPEARANCE[curve.channel]
        target = curve.target if curve.channel == "visibility" else objects[curve.target]
        axis = AXIS_CHANNELS[curve.component] if name.endswith("Color") else f"d|{name}"
        groups.setdefault((target, name), {})[axis] = _in_fbx_units(curve)
    for (target, name), curves in groups.items():
        channel, row = next(iter(curves.values()))[:2]
        defaults = dict(zip(AXIS_CHANNELS, static[channel][row].tolist(), strict=True)) if channel in static else {}
        writer.write(_CURVE_NODE_NAMES.get(channel, name), target, name, defaults, curves)
    return all(
        len(curves) == len(AXIS_CHANNELS) for curves in groups.values() if next(iter(curves.values()))[0] in static
    )


def _in_fbx_units(curve: ClipCurve) -> ClipCurve:
    if curve.channel == "alpha":
        return curve._replace(values=1 - curve.values)
    return curve._replace(values=100 * curve.values) if curve.channel == "light_power" else curve


def write_take_list(out: Encoder, clips: Sequence[Clip]) -> None:
    with out.group("Takes"):
        out.record("Current", "S", "")
        for clip in clips:
            with out.group("Take", "S", clip.name):
                out.record("FileName", "S", f"{clip.name}.tak")
                for name in ("LocalTime", "ReferenceTime"):
                    out.record(name, "LL", _ticks(clip.start), _ticks(clip.stop))


def _ticks(seconds: float) -> int:
    return round(seconds * TICKS_PER_SECOND)


def _write_stack(out: Encoder, clip: Clip) -> int:
    """Write a take's AnimationStack with one layer, and return the layer's ID."""
    stack = out.object("AnimationStack", clip.name, "AnimStack")
    with out, out.group("Properties70"):
        for name in ("Local", "Reference"):
            out.property(f"{name}Start", TIME, _ticks(clip.start))
            out.property(f"{name}Stop", TIME, _ticks(clip.stop))
    layer = out.object("AnimationLayer", clip.name, "AnimLayer")
    with out:
        out.connect(layer, stack)
    return layer
