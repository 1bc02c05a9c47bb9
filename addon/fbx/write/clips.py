"""Writes clips as takes."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...asset import TRANSFORM_CHANNELS, Asset, Clip, ClipCurve
from ...unity.batch.euler import signed_euler
from ..binary import AXIS_CHANNELS, KEY_HOLDS, PROPERTY_OF_APPEARANCE, PROPERTY_OF_CHANNEL, TICKS_PER_SECOND
from .encoder import NUMBER, TIME, Encoder

# The flags of a linear key, and the default tangent weights that readers expect with them.
_KEY_IS_LINEAR = 0x6104
_KEY_DATA = np.array([0, 0, 0x0F3F0F3F, 0], np.int32).view(np.float32)
_CURVE_NODE_NAMES = {"position": "T", "rotation": "R", "scale": "S"}


def write_clips(out: Encoder, asset: Asset, shapes: Sequence[Sequence[int]], objects: Mapping[int, int]) -> None:
    """Write the clips' curves. `shapes` has the IDs of each mesh's channels.

    `objects` has those of the cameras and lights by their node's ID, and those of the materials by `material_id`.
    """
    if not asset.clips:
        return
    static = {"position": asset.positions, "rotation": signed_euler(asset.rotations, "XYZ"), "scale": asset.scales}
    for clip in asset.clips:
        layer = _write_stack(out, clip)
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
            channel = AXIS_CHANNELS[curve.component] if name.endswith("Color") else f"d|{name}"
            groups.setdefault((target, name), {})[channel] = _in_fbx_units(curve)
        for (target, name), curves in groups.items():
            any_curve = next(iter(curves.values()))
            defaults = {}
            if any_curve.channel in static:
                defaults = dict(zip(AXIS_CHANNELS, static[any_curve.channel][any_curve.target], strict=True))
            defaults |= {channel: curve.values[0] for channel, curve in curves.items()}
            group = out.object("AnimationCurveNode", _CURVE_NODE_NAMES.get(any_curve.channel, name), "AnimCurveNode")
            with out, out.group("Properties70"):
                for channel, value in defaults.items():
                    out.property(channel, NUMBER, value, flags="A")
            out.connect(group, layer)
            out.connect(group, target, name)
            for channel, curve in curves.items():
                out.connect(_write_curve(out, curve), group, channel)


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


def _write_curve(out: Encoder, curve: ClipCurve) -> int:
    flags, run_lengths = [_KEY_IS_LINEAR], [len(curve.values)]
    if curve.holds is not None:
        starts = np.flatnonzero(np.diff(curve.holds, prepend=not curve.holds[0]))
        flags = np.where(curve.holds[starts], KEY_HOLDS, _KEY_IS_LINEAR).tolist()
        run_lengths = np.diff(starts, append=len(curve.holds)).tolist()
    number = out.object("AnimationCurve", "", "AnimCurve")
    with out:
        out.record("Default", "D", curve.values[0])
        out.constant("KeyVer", "I", 4008)
        out.array("KeyTime", "l", np.rint(curve.seconds * TICKS_PER_SECOND))
        out.array("KeyValueFloat", "f", curve.values)
        out.array("KeyAttrFlags", "i", flags)
        out.array("KeyAttrDataFloat", "f", [_KEY_DATA] * len(flags))
        out.array("KeyAttrRefCount", "i", run_lengths)
    return number
