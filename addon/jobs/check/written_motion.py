"""Tells which keys the clips of an export play, so that no finding speaks of motion that is not in the file."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from ...blender.animation.clips import Take, takes_of
from ...blender.animation.keys.timeline import playing_layers
from ...blender.animation.keys.tracks import ActionLayer, layers_of
from ...blender.data.context import SceneContext
from ...blender.state.clip_entries import clip_entries
from ...checks.fault import Fault, Span
from ...settings import Settings

_ALWAYS = (-math.inf, math.inf)


class WrittenMotion:
    """What an export of `objects` plays of each action.

    Choosing the takes reads every curve of every action, which is too slow for a live warning on a large rig. So they
    are only asked for where the settings alone do not tell.
    """

    def __init__(self, scene_context: SceneContext, settings: Settings, objects: Sequence[Any]) -> None:
        self._scene_context, self._settings, self._objects = scene_context, settings, dict.fromkeys(objects)
        scene = scene_context.scene
        self._time_stretch = scene.render.frame_map_new / scene.render.frame_map_old
        is_automatic = settings.clips == "auto" and not (settings.named_takes or clip_entries(scene))
        self._has_every_action = not settings.traits.written_by_true_up or settings.clips == "all" or is_automatic
        self._on_timeline = cache(self._users_on_timeline)

    @cached_property
    def takes(self) -> list[Take]:
        """The takes of the export. Blender's exporters write every action, whatever `clips` says."""
        settings = self._settings
        if not settings.traits.written_by_true_up:
            settings = replace(settings, clips="auto")
        return takes_of(self._scene_context, settings, self._objects)

    def plays(self, layer: ActionLayer) -> bool:
        return any(self._spans(layer))

    def shows(self, layer: ActionLayer, fault: Fault) -> bool:
        """Whether a clip plays some of the frames of a fault in this layer."""
        return any(map(fault.overlaps, self._spans(layer)))

    def take_of_action(self, layer: ActionLayer) -> Take | None:
        """The take that plays an active action by itself, if the export has one."""
        if self._has_every_action and layer.obj in self._objects and layer.obj.pose:
            first, last = self._whole(layer)
            return Take(layer.action.name, math.floor(first), math.ceil(last), layer.action, {layer.obj: layer.slot})
        return next(
            (take for take in self.takes if layer.obj in take.slots and take.action_of(layer.obj) == layer.action), None
        )

    def _spans(self, layer: ActionLayer) -> Iterator[Span]:
        """The stretches of a layer that are played, in the scene frames on which the layer plays them."""
        data_block = layer.obj
        if self._has_every_action and data_block in self._objects:
            yield self._whole(layer)
        for take in (*self._takes_by_data_block.get(data_block, ()), *self._takes_by_data_block.get(None, ())):
            if data_block in take.slots:
                if (take.action_of(data_block), take.slots[data_block]) == (layer.action, layer.slot):
                    yield _in_frames_of(layer, take.first / self._time_stretch, take.last / self._time_stretch)
            elif data_block in take.strips:
                if _holds(take.strips[data_block], layer.user):
                    yield _ALWAYS
            elif layer.user in self._on_timeline(data_block, take):
                yield _ALWAYS if _plays_elsewhere_too(layer) else (take.first, take.last)

    @cached_property
    def _takes_by_data_block(self) -> dict[Any, list[Take]]:
        """The takes in which each data-block plays something. Those of the timeline are under None."""
        found = defaultdict(list)
        for take in self.takes:
            for data_block in (None,) if take.is_timeline else (*take.data_blocks, *take.playing_along):
                found[data_block].append(take)
        return found

    def _whole(self, layer: ActionLayer) -> Span:
        return _in_frames_of(layer, *layer.action.frame_range)

    def _users_on_timeline(self, data_block: Any, take: Take) -> list[Any]:
        """The animation data and the strips that play during a take as they do on the timeline."""
        first, last = take.first / self._time_stretch, take.last / self._time_stretch
        layers = layers_of(data_block, self._scene_context.scene)
        return [layer.user for layer in playing_layers(layers, first, last)]


def _in_frames_of(layer: ActionLayer, start: float, end: float) -> Span:
    """The scene frames on which a layer plays these times of its action."""
    first, last = sorted(layer.offset + layer.stretch * time for time in (start, end))
    return first, last


def _holds(strip: Any, other: Any) -> bool:
    return strip == other or any(_holds(inner, other) for inner in strip.strips)


def _plays_elsewhere_too(layer: ActionLayer) -> bool:
    """Whether a strip also plays its keys on other frames than those that its findings give."""
    return layer.is_strip and bool(layer.user.repeat > 1 or layer.user.use_animated_time)
