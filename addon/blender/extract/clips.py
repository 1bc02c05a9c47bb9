"""Records the takes of an export as clips."""

from collections.abc import Collection, Generator, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...asset import TRANSFORM_CHANNELS, Clip, ClipCurve
from ...motion.between_frames import Strays, flips_of, strays_of, without_flips
from ...motion.curves import CONSTANT
from ...motion.rotations import continuous_euler
from ...unity.batch.arrays import Floats, Indices
from ..animation.clips import Take
from ..animation.keys.curves import interpolations
from ..animation.player import TakePlayer
from ..data.actions import all_curves, animated_data_blocks, played_curves
from ..data.context import SceneContext
from ..data.transforms import matrix_array
from ..scope.instances import Instances
from .file_recorder import FileRecorder
from .node_motion import NOISE
from .nodes import NodeExtractor
from .sampled_takes import TakeSamples
from .take_sampler import Instancing, Moments, Run, TakeSampler


class Recording(NamedTuple):
    """One take as it was recorded for one file."""

    clip: Clip
    nodes: Indices
    """The nodes that the clip keys."""
    strays: Strays | None
    """How far Unity would leave Blender's motion between keys, for each of those nodes. None without probes."""


class TakeRecorder:
    """Records takes for all files of an export at once, since evaluating a frame costs more than reading it.

    Make it while the scene shows its base pose.
    """

    def __init__(
        self,
        scene_context: SceneContext,
        player: TakePlayer,
        files: Sequence[NodeExtractor],
        instances: Instances,
        updated: dict[Any, bool],
        takes: Sequence[Take],
        sampled: dict[Take, TakeSamples],
    ) -> None:
        """`updated` comes from `updates_collected`, and `takes` are all those of the export.

        A take in `sampled` is not played again. Its samples are taken out of that once they are used.
        """
        self._scene_context, self._instances = scene_context, instances
        self._files = [FileRecorder(file, number) for number, file in enumerate(files)]
        self._files_by_data_block: dict[Any, list[FileRecorder]] = {}
        self._files_by_source: dict[Any, list[FileRecorder]] = {}
        for file in self._files:
            for data_block in file.data_blocks:
                self._files_by_data_block.setdefault(data_block, []).append(file)
            for data_block in file.sources:
                self._files_by_source.setdefault(data_block, []).append(file)
        self._in_any_take = dict.fromkeys(data_block for take in takes for data_block in take.data_blocks)
        self._is_stepped: dict[str, bool] = {}
        instancing = Instancing({each for file in self._files for each in file.instancing}, self._sample_instances)
        nodes = sum(len(file.rows) for file in files)
        self._sampler = TakeSampler(scene_context, player, updated, self._files_by_data_block, nodes, instancing)
        self._sampled = {} if instancing.objects else sampled

    def record(
        self, takes: Sequence[Take], keys_per_frame: int, files: Collection[int], is_final: bool = False
    ) -> Generator[str, None, dict[Take, dict[int, Recording]]]:
        """Record takes, and return them by take and by each of `files` that they belong in. Yields progress texts.

        With `is_final` the frame rate will not be raised again, so only takes with stepped keys are probed.
        """
        self._is_stepped |= {take.name: _has_stepped_keys(take) for take in takes if take.name not in self._is_stepped}
        # Moments between frames upset a simulation.
        may_probe, wanted = not self._sampler.has_simulation, set(files)
        moments = {
            take: Moments(take.frames, keys_per_frame, may_probe and (self._is_stepped[take.name] or not is_final))
            for take in takes
        }
        frames = {take: moments[take].frames for take in takes}
        recorders = {
            take: [file for file in dict.fromkeys(self._files_of(take)) if file.number in wanted] for take in takes
        }
        recorded: dict[Take, dict[int, Recording]] = {}
        for take, run in self._runs(moments):
            showing = {file for data_block in run.samples for file in self._files_by_data_block.get(data_block, ())}
            for file in showing.intersection(recorders[take]):
                file.add(take, len(frames[take]), run)
            if moments[take].is_probed and not is_final:
                self._sampler.remember_keys(take, frames[take], run)
            if run.part.stop == len(frames[take]):
                recorded[take] = {
                    file.number: recording
                    for file in recorders[take]
                    if (recording := self._recording(file, take, moments[take])).clip.curves
                    or not file.sources.keys().isdisjoint(take.data_blocks)
                }
            yield f"Recording {take.name}"
        return recorded

    def _runs(self, moments: dict[Take, Moments]) -> Iterator[tuple[Take, Run]]:
        unplayed = {}
        for take, wanted in moments.items():
            if (samples := self._sampled.pop(take, None)) and samples.moments == wanted:
                yield from ((take, run) for run in samples.runs())
            else:
                unplayed[take] = wanted
        yield from self._sampler.runs(unplayed)

    def _files_of(self, take: Take) -> list[FileRecorder]:
        """The files that a take may move. The timeline, and an action of something that is in no file, may move any."""
        return [
            file for data_block in take.data_blocks for file in self._files_by_source.get(data_block, ())
        ] or self._files

    def _recording(self, file: FileRecorder, take: Take, moments: Moments) -> Recording:
        frames, steps = moments.frames, moments.keys_per_frame
        seconds = take.seconds(frames, self._scene_context.frame_rate)
        # Unity leaves what a clip does not key as the clip before left it, so the timeline keys all that others play.
        candidates = self._in_any_take if take.is_timeline else take.data_blocks
        animated = [data_block for data_block in candidates if data_block in file.sources]
        nodes, values = file.node_motion(take, len(frames), animated)
        keys = slice(None, None, 2 if moments.is_probed else 1)
        can_stray = len(frames) > 1 and len(nodes) > 0
        strays = strays_of(values[..., :3], values[..., 3:7], steps) if moments.is_probed and can_stray else None
        if steps > 1 and can_stray:
            values[..., 3:7] = without_flips(values[..., 3:7], frames, flips_of(values[keys, :, 3:7], steps))
        others = file.value_curves(take, seconds, animated)
        if moments.is_probed and self._is_stepped[take.name]:
            probed = (*_node_curves(nodes, seconds, values), *others)
            curves = tuple(with_steps(curve, NOISE[curve.channel]) for curve in probed)
        else:
            thinned = (curve._replace(seconds=seconds[keys], values=curve.values[keys]) for curve in others)
            curves = (*_node_curves(nodes, seconds[keys], values[keys]), *thinned)
            strays = strays and strays._replace(steps=np.zeros_like(strays.steps))
        start, stop = float(seconds[0]), float(seconds[-1])
        clip = Clip(take.name, start, stop, curves, take.loop, take.root_motion, chosen_loop=take.chosen_loop)
        return Recording(clip, nodes, strays)

    def _sample_instances(self) -> dict[FileRecorder, Floats]:
        """The world matrices of each file's instances.

        One that is absent on this frame stays where it was first seen.
        """
        self._instances.forget()
        return {
            file: matrix_array(each.world for each in self._instances.as_they_stand(listed))
            for file in self._files
            if (listed := file.extractor.reader.instance_of.values())
        }


def _has_stepped_keys(take: Take) -> bool:
    if take.is_timeline:
        curves = [curve for data_block in animated_data_blocks() for curve in played_curves(data_block)]
    else:
        curves = [curve for action in take.actions if action for curve in all_curves(action)]
        curves += [curve for data_block in take.playing_along for curve in played_curves(data_block)]
    return any(CONSTANT in interpolations(curve)[:-1] for curve in curves if not curve.mute)


def _node_curves(nodes: Indices, seconds: Floats, values: Floats) -> Iterator[ClipCurve]:
    if not len(nodes):
        return
    # The curves outlive `values`, and views would keep its probes and its quaternions in memory.
    by_channel = values[..., :3].copy(), continuous_euler(values[..., 3:7], "XYZ"), values[..., 7:].copy()
    for column, node in enumerate(nodes.tolist()):
        for channel, vectors in zip(TRANSFORM_CHANNELS, by_channel, strict=True):
            yield from (ClipCurve(channel, node, axis, seconds, vectors[:, column, axis]) for axis in range(3))


def with_steps(curve: ClipCurve, noise: float) -> ClipCurve:
    """Drop the probes from a curve. A key is stepped if its probe has the same value and the next key another."""
    if len(curve.values) < 3:
        return curve
    values = curve.values[::2]
    holds = (np.abs(curve.values[1::2] - values[:-1]) <= noise) & (np.abs(np.diff(values)) > 50 * noise)
    return curve._replace(
        seconds=curve.seconds[::2], values=values, holds=np.append(holds, False) if holds.any() else None
    )
