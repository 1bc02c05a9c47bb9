"""Writes animation curves and the nodes that group them. A character has thousands in each clip."""

import struct
from collections.abc import Mapping
from functools import cache, lru_cache

import numpy as np

from ...asset import ClipCurve
from ...unity.batch.arrays import Flags
from ..binary import KEY_HOLDS, TICKS_PER_SECOND
from .encoder import NUMBER, Encoder, encoded_array, encoded_property, encoded_record

# The flags of a linear key, and the default tangent weights that readers expect with them.
_KEY_IS_LINEAR = 0x6104
_KEY_DATA = np.array([0, 0, 0x0F3F0F3F, 0], np.int32).view(np.float32)
_DOUBLE = struct.Struct("<d")
_BEFORE_DEFAULT = encoded_record("Default", "D", 0.0)[: -_DOUBLE.size]
_KEY_VERSION = encoded_record("KeyVer", "I", 4008)


class CurveWriter:
    """Writes the curves of one take. It encodes once what they share: most have their keys at the same times."""

    def __init__(self, out: Encoder, layer: int) -> None:
        self._out, self._layer = out, layer
        self._key_times = cache(_key_times)

    def write(
        self, kind: str, target: int, name: str, defaults: Mapping[str, float], curves: Mapping[str, ClipCurve]
    ) -> None:
        """Key the property `name` of an object. `defaults` and `curves` are by FBX's channel, such as `d|X`."""
        out, firsts = self._out, {channel: curve.values[0] for channel, curve in curves.items()}
        group = out.object("AnimationCurveNode", kind, "AnimCurveNode")
        with out, out.group("Properties70"):
            out.records(
                [_before_value(channel) + _DOUBLE.pack(value) for channel, value in {**defaults, **firsts}.items()]
            )
        out.connect(group, self._layer)
        out.connect(group, target, name)
        for channel, (_, _, _, seconds, values, holds) in curves.items():
            out.connect(out.object("AnimationCurve", "", "AnimCurve"), group, channel)
            with out:
                out.records(
                    (
                        _BEFORE_DEFAULT + _DOUBLE.pack(firsts[channel]),
                        _KEY_VERSION,
                        self._key_times(np.asarray(seconds, np.float64).tobytes()),
                        encoded_array("KeyValueFloat", "f", values),
                        *(_linear_attributes(len(values)) if holds is None else _stepped_attributes(holds)),
                    )
                )


def _key_times(seconds: bytes) -> bytes:
    return encoded_array("KeyTime", "l", np.rint(np.frombuffer(seconds) * TICKS_PER_SECOND))


@lru_cache(maxsize=64)
def _before_value(channel: str) -> bytes:
    return encoded_property(channel, NUMBER, 0.0, flags="A")[: -_DOUBLE.size]


@lru_cache(maxsize=1024)
def _linear_attributes(count: int) -> tuple[bytes, bytes, bytes]:
    return _attributes([_KEY_IS_LINEAR], [count])


def _stepped_attributes(holds: Flags) -> tuple[bytes, bytes, bytes]:
    starts = np.flatnonzero(np.diff(holds, prepend=not holds[0]))
    flags = np.where(holds[starts], KEY_HOLDS, _KEY_IS_LINEAR)
    return _attributes(flags.tolist(), np.diff(starts, append=len(holds)).tolist())


def _attributes(flags: list[int], run_lengths: list[int]) -> tuple[bytes, bytes, bytes]:
    """The records that say how each run of keys is interpolated."""
    return (
        encoded_array("KeyAttrFlags", "i", flags),
        encoded_array("KeyAttrDataFloat", "f", [_KEY_DATA] * len(flags)),
        encoded_array("KeyAttrRefCount", "i", run_lengths),
    )
