"""Writes sampled motion as takes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..convert.model import Model
from ..motion.rotations import continuous_euler
from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, Indices
from .binary import Record
from .curves import AXES
from .document import TICKS_PER_SECOND, Document, Element, number_property, properties, put_properties
from .geometry import shape_channels
from .nodes import CHANNELS
from .rewrite import LENS

# What lies below these is the rounding of Blender's 32-bit matrices. Metres or a factor, and degrees.
_STILL, _STILL_DEGREES = 1e-6, 5e-5

_KEY_ATTRIBUTES = (
    # Linear, with the flags and default tangent weights that readers expect beside that.
    Record.of(b"KeyAttrFlags", "i", [0x6104]),
    Record.of(b"KeyAttrDataFloat", "f", np.array([0, 0, 0x0F3F0F3F, 0], np.int32).view(np.float32)),
)
_KEY_VERSION = Record.of(b"KeyVer", "I", 4008)


class Clip(NamedTuple):
    """F frames of R rows of a Model."""

    name: str
    seconds: Floats
    rows: Indices
    positions: Floats
    rotations: Floats
    scales: Floats
    dials: Mapping[tuple[int, str], Floats]
    """Shape keys and focal lengths, by row and name."""
    played: Flags
    """The rows whose object plays this action."""
    is_action: bool


def write_takes(
    document: Document,
    nodes: Sequence[Element],
    model: Model,
    rest: Mapping[tuple[int, str], float],
    clips: Sequence[Clip],
) -> list[Element]:
    """Returns the takes. A timeline on which nothing moves is left out."""
    targets = dict(_dial_targets(document, nodes, rest))
    moving = [_moving(clip, model) for clip in clips]
    turning = [{dial for dial in targets if np.abs(clip.dials[dial] - rest[dial]).max() > 1e-4} for clip in clips]
    stacks = []
    for clip, moves, dials in zip(clips, moving, turning, strict=True):
        if not (clip.is_action or moves.any() or dials):
            continue
        # Unity leaves what a clip does not key where the clip before put it.
        bones = np.array([model.labels[row].kind == "bone" for row in clip.rows.tolist()], dtype=np.bool_)
        keyed = moves | (clip.played & (bones | np.any(moving, axis=0)))
        meshes = {row for row, _ in dials} | set(clip.rows[clip.played].tolist())
        dials = dials | {dial for others in turning for dial in others if dial[0] in meshes}
        take = _Take(document, clip.name, clip.seconds)
        _key_nodes(take, nodes, clip, keyed if keyed.any() or dials else clip.played)
        for (target, name), dial in {targets[dial]: dial for dial in sorted(dials)}.items():
            take.key(target, name, name.decode(), (b"d|" + name,), clip.dials[dial][:, None])
        stacks.append(take.stack)
    return stacks


def _dial_targets(
    document: Document, nodes: Sequence[Element], rest: Mapping[tuple[int, str], float]
) -> Iterator[tuple[tuple[int, str], tuple[int, bytes]]]:
    """Also sets each shape key to its value at rest, which is zero for a muted one."""
    for row in dict.fromkeys(row for row, _ in rest):
        if (row, LENS) in rest:
            yield (row, LENS), (document.below(nodes[row].id, b"NodeAttribute")[0].id, b"FocalLength")
        for geometry in document.below(nodes[row].id, b"Geometry"):
            for channel in shape_channels(document, geometry):
                value = rest[row, channel.name]
                channel.record.child(b"DeformPercent").put("D", value)
                put_properties(geometry.record, number_property(channel.name.encode(), b"Number", value))
                yield (row, channel.name), (channel.id, b"DeformPercent")


def _moving(clip: Clip, model: Model) -> Flags:
    turned = batch.angle_between(clip.rotations, model.rotations[clip.rows]) > _STILL_DEGREES
    moved = np.abs(clip.positions - model.positions[clip.rows]) > _STILL
    scaled = np.abs(clip.scales - model.scales[clip.rows]) > _STILL
    return np.asarray(turned.any(axis=0) | (moved | scaled).any(axis=(0, 2)))


def _key_nodes(take: "_Take", nodes: Sequence[Element], clip: Clip, keyed: Flags) -> None:
    channels = (clip.positions[:, keyed], continuous_euler(clip.rotations[:, keyed], "XYZ"), clip.scales[:, keyed])
    for place, row in enumerate(clip.rows[keyed].tolist()):
        still = properties(nodes[row].record, CHANNELS)
        put_properties(
            nodes[row].record, *(number_property(name, name, *still[name], flags=b"A+") for name in CHANNELS)
        )
        for name, letter, values in zip(CHANNELS, "TRS", channels, strict=True):
            take.key(nodes[row].id, name, letter, AXES, values[:, place])


class _Take:
    def __init__(self, document: Document, name: str, seconds: Floats) -> None:
        ticks = np.rint(seconds * TICKS_PER_SECOND).astype(np.int64)
        start, stop = int(ticks[0]), int(ticks[-1])
        times = {b"LocalStart": start, b"LocalStop": stop, b"ReferenceStart": start, b"ReferenceStop": stop}
        span = [Record.of(b"P", "SSSSL", key, b"KTime", b"Time", b"", time) for key, time in times.items()]
        self._document = document
        self._ends = sorted({0, len(ticks) - 1})
        self._times = {len(chosen): Record.of(b"KeyTime", "l", chosen) for chosen in (ticks, ticks[self._ends])}
        self.stack = document.add(_with_properties(b"AnimationStack", span), name, b"AnimStack")
        self._layer = document.add(Record.of(b"AnimationLayer", children=[]), name, b"AnimLayer")
        document.connect(self._layer.id, self.stack.id)
        summary = [Record.of(b"FileName", "S", f"{name}.tak".encode())]
        summary += [Record.of(key, "LL", start, stop) for key in (b"LocalTime", b"ReferenceTime")]
        document.root.child(b"Takes").children.append(Record.of(b"Take", "S", name.encode(), children=summary))

    def key(self, target: int, prop: bytes, title: str, channels: Sequence[bytes], values: Floats) -> None:
        """`values` has a column for each channel."""
        document = self._document
        defaults = [number_property(name, b"Number", value) for name, value in zip(channels, values[0], strict=True)]
        group = document.add(_with_properties(b"AnimationCurveNode", defaults), title, b"AnimCurveNode")
        document.connect(group.id, self._layer.id)
        document.connect(group.id, target, prop)
        for channel, column, spread in zip(channels, values.T, np.ptp(values, axis=0), strict=True):
            keys = column[self._ends] if spread < _STILL else column
            children = [
                Record.of(b"Default", "D", keys[0]),
                _KEY_VERSION,
                self._times[len(keys)],
                Record.of(b"KeyValueFloat", "f", keys),
                *_KEY_ATTRIBUTES,
                Record.of(b"KeyAttrRefCount", "i", [len(keys)]),
            ]
            curve = document.add(Record.of(b"AnimationCurve", children=children), "", b"AnimCurve")
            document.connect(curve.id, group.id, channel)


def _with_properties(name: bytes, rows: list[Record]) -> Record:
    return Record.of(name, children=[Record.of(b"Properties70", children=rows)])
