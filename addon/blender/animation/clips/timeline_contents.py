"""Decides, for `clips=auto`, which actions the timeline holds, and whether it shows more than the other clips."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any

from ...data.nla import has_transitions, playing_tracks
from ..dependencies.movers import Movers
from ..keys.curves import read_curve
from ..keys.timeline import comes_or_goes, is_altered, playing_curves, playing_layers, plays_whole
from ..keys.tracks import ActionLayer, layers_of


class TimelineContents:
    """Tells what the scene's frame range plays. It only reads curves, so a panel may use it."""

    def __init__(self, scene: Any) -> None:
        self._scene, self.movers = scene, Movers(scene)
        remap = scene.render.frame_map_old / scene.render.frame_map_new
        self._frames = scene.frame_start * remap, scene.frame_end * remap
        """The scene's frame range in the time of actions and strips, which differs under Time Stretching."""
        self._playing = cache(self._playing_layers)

    def plays_whole(self, data_block: Any, action: Any, slot: Any) -> bool:
        """Whether the timeline shows all of an action's motion on this data-block, just as it was keyed."""
        layers = self._playing(data_block)
        of_action = (layer for layer in layers if (layer.action, layer.slot) == (action, slot))
        return any(plays_whole(layer, layers, self._scene.frame_start, self._scene.frame_end) for layer in of_action)

    def shows_more(
        self,
        data_blocks: Collection[Any],
        held: Collection[Any],
        unwanted: Collection[Any],
        known: Collection[Any] = (),
    ) -> bool:
        """Whether the timeline moves these data-blocks in a way that the other clips do not.

        `held` has the actions and strips that those clips play, one at a time. `unwanted` has the actions that the
        artist has unticked. `known` has those of the old file, which has done without a take that plays them together.
        """
        layers = [
            layer for layer in self.moving_layers(data_blocks) if layer.action not in unwanted or layer.user in held
        ]
        if any(layer.user not in held and layer.action not in held for layer in layers):
            return True
        if self.movers.moves_without_keys(data_blocks):
            return True
        if all(layer.action in known for layer in layers):
            return False
        if any(layer.user not in held and self._differs_from_its_clip(layer) for layer in layers):
            return True
        # A clip plays its action on all its objects in step.
        starts = {(layer.obj, layer.action): layer.offset for layer in reversed(layers)}
        shown = {use.user.name if use.user in held else (use.action, starts[use.obj, use.action]) for use in layers}
        return len(shown) > 1

    def moving_layers(self, data_blocks: Iterable[Any]) -> Iterator[ActionLayer]:
        """The active actions and the strips by which the timeline moves these data-blocks."""
        for data_block in data_blocks:
            for layer in self._playing(data_block):
                is_passing = comes_or_goes(layer, *self._frames)
                curves = (curve for curve in playing_curves(layer) if is_passing or not read_curve(curve).is_flat)
                if any(self.movers.can_move(data_block, curve.data_path) for curve in curves):
                    yield layer

    def _differs_from_its_clip(self, layer: ActionLayer) -> bool:
        """Whether the timeline blends or retimes an action, or plays its curves beyond their keys."""
        if is_altered(layer) or has_transitions(playing_tracks(layer.obj.animation_data)):
            return True
        first, last = (layer.offset + layer.stretch * end for end in layer.action.frame_range)
        runs_longer = self._scene.frame_start < first or last < self._scene.frame_end
        return runs_longer and not layer.action.use_frame_range and any(map(_goes_on, playing_curves(layer)))

    def _playing_layers(self, data_block: Any) -> list[ActionLayer]:
        return playing_layers(layers_of(data_block, self._scene), *self._frames)


def _goes_on(fcurve: Any) -> bool:
    """Whether a curve has new values beyond its keys, as it has with Noise or with linear extrapolation."""
    if any(modifier.type not in ("CYCLES", "LIMITS", "STEPPED") and not modifier.mute for modifier in fcurve.modifiers):
        return True
    return fcurve.extrapolation == "LINEAR" and not read_curve(fcurve).is_flat
