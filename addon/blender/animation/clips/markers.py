"""Finds the markers that become a clip's animation events, and the frames on which they fall."""

import math
import re
from collections.abc import Collection, Iterator
from typing import Any

from ...data.nla import unmuted_strips
from ..keys.timeline import playing_layers
from ..keys.tracks import ActionLayer, UnassignedAction, layers_of
from .takes import Take

_DEFAULT_NAME = re.compile(r"(F_-?\d+)?")
_SAME_FRAME = 1e-3


def why_no_event(marker: Any) -> str | None:
    """The reason why a marker is not meant as an event, or None if it is one."""
    if marker.camera is not None:
        return "it switches the camera"
    return "it has not been given a name" if _DEFAULT_NAME.fullmatch(marker.name.strip()) else None


def layers_in(take: Take, data_blocks: Collection[Any], scene: Any) -> list[ActionLayer]:
    """The actions and strips that play on these data-blocks during a take."""
    if take.is_timeline:
        remap = scene.render.frame_map_old / scene.render.frame_map_new
        first, last = take.first * remap, take.last * remap
        by_data_block = (layers_of(data_block, scene) for data_block in data_blocks)
        return [layer for layers in by_data_block for layer in playing_layers(layers, first, last)]
    layers = [
        ActionLayer(data_block, UnassignedAction(take.action_of(data_block), slot), scene, whole_action=True)
        for data_block, slot in take.slots.items()
        if data_block in data_blocks
    ]
    for data_block, strip in take.strips.items():
        if data_block in data_blocks:
            strips = [strip, *unmuted_strips(strip.strips)]
            layers += [layer for layer in layers_of(data_block, scene) if layer.user in strips]
    return layers


def markers_in(take: Take, data_blocks: Collection[Any], scene: Any) -> list[tuple[Any, float]]:
    """Each marker that is an event of the take, with its scene frame. A strip that repeats has its markers repeated.

    The timeline's take has the timeline's markers, and those of the actions that it plays on `data_blocks`.
    """
    placed = [(marker, float(marker.frame)) for marker in scene.timeline_markers] if take.is_timeline else []
    for layer in layers_in(take, data_blocks, scene):
        placed += [(marker, frame) for marker in layer.action.pose_markers for frame in _frames_of(marker, layer)]
    return [
        (marker, min(max(frame, take.first), take.last))
        for marker, frame in placed
        if take.first - _SAME_FRAME <= frame <= take.last + _SAME_FRAME and why_no_event(marker) is None
    ]


def _frames_of(marker: Any, layer: ActionLayer) -> Iterator[float]:
    frame, strip = layer.offset + layer.stretch * marker.frame, layer.user
    if not layer.is_strip:
        yield frame
        return
    start, end = strip.action_frame_start, strip.action_frame_end
    if strip.use_animated_time or not start - _SAME_FRAME <= marker.frame <= end + _SAME_FRAME:
        return
    period = (end - start) * abs(layer.stretch)
    last = layer.offset + layer.stretch * (start if layer.stretch > 0 else end) + period * strip.repeat
    for repeat in range(math.ceil(strip.repeat)):
        if frame + repeat * period <= last + _SAME_FRAME:
            yield frame + repeat * period
