"""Plays the takes for the checks. Where the export would play them in the same way, it gets the samples too."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...blender.animation.clips import Take, rigs_in_bind_pose, timeline
from ...blender.animation.dependencies.independent import updates_collected
from ...blender.animation.dependencies.simulations import scene_without_simulations
from ...blender.animation.player import TakePlayer
from ...blender.animation.sampler import Rows, mute_skins
from ...blender.data.actions import animated_data_blocks
from ...blender.extract.sampled_takes import TakeSamples, with_their_data
from ...blender.extract.scene import ready_to_read
from ...blender.extract.take_memory import TakeMemory
from ...blender.extract.take_sampler import Moments, TakeSampler
from ...blender.state.restore import pose_restored
from .context import CheckContext
from .samples import Playback


class PlayedTake(NamedTuple):
    take: Take
    playback: Playback
    runs: Iterator[tuple[list[float], dict[Any, Rows]]]
    """Some of its frames at a time, with a row on each for each of the watched objects."""


def takes_to_play(context: CheckContext) -> Sequence[Take]:
    # Blender throws the cache of an unbaked simulation away when an action is swapped.
    return [timeline(context.scene_context)] if context.unbaked_objects else context.written.takes


@contextmanager
def played_takes(
    context: CheckContext, watched: Collection[Any], choose: Callable[[TakeMemory], Sequence[Take]]
) -> Iterator[list[PlayedTake]]:
    """Sample the `watched` objects in some of `takes_to_play`. Their playback works until the context is left.

    `choose` gets what is remembered of the takes, and returns those to play.
    """
    scene_context, is_as_exported = context.scene_context, _plays_as_the_export(context)
    for_export = context.sampled if is_as_exported else None
    with ExitStack() as stack:
        if is_as_exported:
            stack.enter_context(ready_to_read(scene_context, context.objects))
        undo = stack.enter_context(pose_restored(scene_context))
        if context.unbaked_objects:
            scene_context = undo.enter_context(scene_without_simulations(scene_context, watched))
        mute_skins(scene_context.scene.objects, undo)
        player = TakePlayer(scene_context, undo, takes_to_play(context), context.objects)
        objects = [*context.objects, *sorted(watched, key=lambda obj: obj.name_full)]
        digests = for_export.digests if for_export else None
        takes = choose(TakeMemory.of(scene_context, context.settings, objects, takes_to_play(context), digests))
        player.show_base(rigs_in_bind_pose(context.settings, context.objects) if is_as_exported else ())
        exported = with_their_data(dict.fromkeys(obj for obj, _ in context.reader.targets)) if for_export else []
        samples = {take: TakeSamples(_moments_of(context, take)) for take in takes}
        with updates_collected(scene_context) as updated:
            sampler = TakeSampler(scene_context, player, updated, exported, len(context.reader.items), watched=watched)
            for take, run in sampler.runs({take: samples[take].moments for take in takes}):
                samples[take].add(run)
        base = {obj: sampler.base[obj] for obj in watched}
        if for_export:
            for_export.takes, for_export.samples = context.written.takes, samples

        def evaluated(obj: Any) -> Any:
            return obj.evaluated_get(scene_context.view_layer.depsgraph)

        yield [
            PlayedTake(take, Playback(partial(player.show, take), evaluated, of_take.at), _runs_of(of_take, base))
            for take, of_take in samples.items()
        ]


def _plays_as_the_export(context: CheckContext) -> bool:
    """Whether the takes are the export's. In tweak mode they may not be, since the export chooses them outside it."""
    is_tweaking = any(data_block.animation_data.use_tweak_mode for data_block in animated_data_blocks())
    return context.settings.traits.written_by_true_up and not (context.unbaked_objects or is_tweaking)


def _moments_of(context: CheckContext, take: Take) -> Moments:
    """Each frame and one moment before the next: the export's probe, or the middle where that tells more.

    Drift is worst in the middle. And two even steps show a spin of up to a whole turn a frame.
    """
    thresholds = context.thresholds
    if thresholds.drift_angle > 180 and thresholds.spin_angle > 360:
        return Moments(take.frames, is_probed=True)
    return Moments(take.frames, keys_per_frame=2)


def _runs_of(samples: TakeSamples, base: Mapping[Any, Rows]) -> Iterator[tuple[list[float], dict[Any, Rows]]]:
    for run in samples.runs(base):
        frames = samples.frames[run.part].tolist()
        still = {obj: np.tile(row, (len(frames), 1)) for obj, row in base.items() if obj not in run.samples}
        yield frames, {**run.samples, **still}
