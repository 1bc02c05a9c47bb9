"""Compares the curves on visibility and on lights with what Blender shows on each frame."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...asset import AssetNode, Channel, Clip
from ...unity.batch.arrays import Floats
from .binding import Binding
from .expected import ExpectedClip
from .verdict import Moment

_SHARE = 1e-4


class ShownAppearance(NamedTuple):
    """Rows of five numbers for one object: whether it shows, and its light's power, red, green and blue."""

    base: Floats
    clips: Mapping[ExpectedClip, Floats]
    """A row for each frame of the clip."""


def compare_appearance(binding: Binding, shown: Mapping[int, ShownAppearance]) -> None:
    """Record what differs in the binding's verdict."""
    clips = {clip.name: clip for clip in binding.asset.clips}
    for index, node in enumerate(binding.asset.nodes):
        if node.id not in shown or (node.mesh is None and node.light is None):
            continue
        # These are hidden or shown for what they are, whatever Blender does.
        if binding.shown(index).is_collider or binding.shown(index).level is not None:
            continue
        base, in_clips = shown[node.id]
        is_switched = any((rows[:, 0] != base[0]).any() for rows in in_clips.values())
        if node.light is None and not is_switched:
            continue
        binding.verdict.compared["keyed lights" if node.light else "keyed visibility"] = None
        runs = [(None, base[None]), *((clip, rows) for clip, rows in in_clips.items() if clip.name in clips)]
        for expected, rows in runs:
            frames = np.arange(expected.first, expected.last + 1) if expected else np.zeros(1)
            seconds = (frames - (expected.zero if expected else 0)) / binding.expected.frame_rate
            clip = clips[expected.name] if expected else None
            for what, errors in _errors(binding, node, clip, seconds, rows, is_switched).items():
                if errors.any():
                    worst = int(errors.argmax())
                    moment = Moment(expected.name if expected else None, int(frames[worst]))
                    binding.verdict.value_differs(binding.shown(index), moment, what, errors[worst])


def _errors(
    binding: Binding, node: AssetNode, clip: Clip | None, seconds: Floats, shown: Floats, is_switched: bool
) -> dict[str, Floats]:
    def written(channel: Channel, component: int, still: float) -> Floats:
        curves = (curve for curve in (clip.appearance if clip else ()) if curve[:3] == (channel, node.id, component))
        return next((curve.at(seconds) for curve in curves), np.full(len(seconds), still))

    if node.light is None:
        return {"its visibility": _beyond_rounding(written("visibility", 0, float(node.visible)), shown[:, 0])}
    watts = written("light_power", 0, node.light.power) * binding.in_watts(node.light, 1.0)
    colors = [written("light_color", axis, node.light.colour[axis]) for axis in range(3)]
    return {
        "its power": _beyond_rounding(watts, shown[:, 1] * shown[:, 0] if is_switched else shown[:, 1]),
        "its colour": _beyond_rounding(np.column_stack(colors), shown[:, 2:]).max(axis=1),
    }


def _beyond_rounding(written: Floats, wanted: Floats) -> Floats:
    errors = np.abs(written - wanted)
    return np.where(errors > _SHARE * np.abs(wanted).max(initial=1.0), errors, 0.0)
