"""Tells how much of an object's actions the scene's frame range shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....motion.curves import Curve
from ...data.actions import curves_of
from ...data.nla import active_action_plays, blends, playing_tracks, unmuted_strips
from .curves import plays, read_curve
from .tracks import ActionLayer

# A smaller change is no motion. The unit is the channel's, such as metres or radians.
_NO_CHANGE = 1e-3


def playing_layers(layers: Sequence[ActionLayer], first: float, last: float) -> list[ActionLayer]:
    """The layers of one data-block that show between two frames: not muted, out of range or hidden by higher ones."""
    if not layers:
        return []
    animation = layers[0].obj.animation_data
    by_strip = {layer.user: layer for layer in layers if layer.is_strip}
    playing = [layer for layer in layers if not layer.is_strip and active_action_plays(animation)]
    above = [(layer, _frames_in_effect(animation, True)) for layer in playing if not blends(animation)]
    for track in reversed(playing_tracks(animation)):
        covering = []
        for index, strip in enumerate(track.strips):
            start, end = max(strip.frame_start, first), min(strip.frame_end, last)
            inner = [by_strip[each] for each in unmuted_strips([strip]) if each in by_strip]
            over = [layer for layer, (since, until) in above if since <= start and end <= until]
            playing += [layer for layer in inner if start <= end and not _is_replaced(layer, over)]
            if strip.type == "CLIP" and not blends(strip):
                covering += [(layer, _frames_in_effect(strip, index == 0)) for layer in inner]
        above += covering
    return playing


def _frames_in_effect(user: Any, is_first: bool) -> tuple[float, float]:
    """The frames over which a strip, or the active action, has an effect. Extrapolation extends them."""
    if hasattr(user, "frame_start"):
        start, end, extrapolation = user.frame_start, user.frame_end, user.extrapolation
    else:
        (start, end), extrapolation = user.action.frame_range, user.action_extrapolation
    return -np.inf if extrapolation == "HOLD" and is_first else start, end if extrapolation == "NOTHING" else np.inf


def _is_replaced(layer: ActionLayer, others: Sequence[ActionLayer]) -> bool:
    """Whether the other layers key every channel that moves in `layer`, so that none of its motion shows."""
    if not others:
        return False
    taken = {(fcurve.data_path, fcurve.array_index) for other in others for fcurve in playing_curves(other)}
    fcurves = playing_curves(layer)
    uncovered = [fcurve for fcurve in fcurves if (fcurve.data_path, fcurve.array_index) not in taken]
    return len(uncovered) < len(fcurves) and all(read_curve(fcurve).is_flat for fcurve in uncovered)


def playing_curves(layer: ActionLayer) -> list[Any]:
    """The curves of a layer that are neither muted nor empty."""
    return list(filter(plays, curves_of(layer.user)))


def is_altered(layer: ActionLayer) -> bool:
    """Whether a layer is blended, or plays at another speed or in another direction than its action."""
    strip = layer.user
    is_retimed = layer.is_strip and (abs(strip.scale - 1) > 1e-4 or strip.use_reverse or strip.use_animated_time)
    return blends(strip) or is_retimed


def comes_or_goes(layer: ActionLayer, first: float, last: float) -> bool:
    """Whether a strip starts or stops having an effect between two frames, which is motion even for a still pose."""
    if not layer.is_strip:
        return False
    is_first = any(track.strips[:1] == [layer.user] for track in layer.obj.animation_data.nla_tracks)
    since, until = _frames_in_effect(layer.user, is_first)
    return first < since or until < last


def plays_whole(layer: ActionLayer, playing: Sequence[ActionLayer], first: float, last: float) -> bool:
    """Whether these scene frames show all of a layer's action as keyed. `playing` has the object's playing layers."""
    if is_altered(layer):
        return False
    spans = [_moving_span(curve, *layer.action.frame_range) for curve in map(read_curve, playing_curves(layer))]
    times = [time for span in spans if span for time in span]
    if not times:
        return True
    start, end = min(times), max(times)
    user = layer.user
    if layer.is_strip and not user.action_frame_start - 1e-3 <= start <= end <= user.action_frame_end + 1e-3:
        return False
    if not first - 1e-3 <= layer.offset + layer.stretch * start <= layer.offset + layer.stretch * end <= last + 1e-3:
        return False
    return not any(_hides_part_of(other, layer) for other in playing if other is not layer)


def _hides_part_of(other: ActionLayer, layer: ActionLayer) -> bool:
    """Whether `other` lies above `layer`, and keys some of the same channels while that one plays."""
    if not layer.is_strip:
        return False
    since, until = _frames_in_effect(other.user, True)
    if other.is_strip:
        tracks = layer.obj.animation_data.nla_tracks
        rows = {each: row for row, track in enumerate(tracks) for each in unmuted_strips(track.strips)}
        if rows[other.user] <= rows[layer.user]:
            return False
    channels = [{(curve.data_path, curve.array_index) for curve in playing_curves(each)} for each in (layer, other)]
    return since < layer.user.frame_end and layer.user.frame_start < until and bool(channels[0] & channels[1])


def frames_cut_off(layer: ActionLayer, first: float, last: float) -> tuple[float, float] | None:
    """The scene frames over which a layer moves, if a timeline from `first` to `last` misses some of that motion.

    The timeline may miss one frame at each end, since a loop leaves out its repeated pose. A cycle only needs to fit
    once.
    """
    action, user = layer.action, layer.user
    start, end = (user.action_frame_start, user.action_frame_end) if layer.is_strip else action.frame_range
    shown = sorted((frame - layer.offset) / layer.stretch for frame in (first - 1, last + 1))
    if shown[0] <= start and end <= shown[1]:
        return None
    moving: list[float] = []
    is_cut = False
    for fcurve in playing_curves(layer):
        curve = read_curve(fcurve)
        if (span := _moving_span(curve, start, end)) is None:
            continue
        moving += span
        if action.use_cyclic or any(modifier.type == "CYCLES" and not modifier.mute for modifier in fcurve.modifiers):
            is_cut |= span[1] - span[0] > shown[1] - shown[0]
        else:
            outside = (span[0], min(shown[0], span[1])), (max(shown[1], span[0]), span[1])
            is_cut |= any(since < until and _moving_span(curve, since, until) is not None for since, until in outside)
    if not is_cut:
        return None
    frames = sorted(layer.offset + layer.stretch * time for time in (min(moving), max(moving)))
    return frames[0], frames[1]


def _moving_span(curve: Curve, start: float, end: float) -> tuple[float, float] | None:
    """The first and the last time from `start` to `end` at which a curve's value changes. None if it is still."""
    if curve.is_flat or not len(curve.keys):
        return None
    times = np.unique(np.clip(curve.frames, start, end))
    values = curve.at(times)
    if not np.ptp(values) > _NO_CHANGE:
        return None
    changes = np.flatnonzero(np.abs(np.diff(values)) > _NO_CHANGE / len(times))
    return float(times[changes[0]]), float(times[changes[-1] + 1])
