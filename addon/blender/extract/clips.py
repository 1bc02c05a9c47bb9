"""Records the takes of an export as clips."""

from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...asset import TRANSFORM_CHANNELS, Clip, ClipCurve
from ...asset.posing import with_descendants
from ...motion.between_frames import PROBE, Strays, flips_of, strays_of, without_flips
from ...motion.curves import CONSTANT
from ...motion.rotations import continuous_euler
from ...unity.batch.arrays import Floats, Indices
from ..animation.clips import Take
from ..animation.dependencies.independent import Playing, independent_groups
from ..animation.dependencies.simulations import has_unbaked_simulation, run_up_to
from ..animation.keys.curves import key_numbers
from ..animation.player import TakePlayer
from ..animation.sampler import sample_frames, sample_object
from ..data.actions import all_curves, animated_data_blocks, played_curves
from ..data.context import SceneContext
from ..data.objects import children_by_parent
from ..data.transforms import matrix_array
from ..scope.instances import Instances
from .file_recorder import INSTANCES, NOISE, FileRecorder, sample_data_block
from .nodes import NodeExtractor

# Frames are sampled and converted in runs of about this many nodes times frames, which bounds the memory used.
_RUN_SIZE, _SHORTEST_RUN, _LONGEST_RUN = 20_000, 8, 250


class _Span(NamedTuple):
    """The moments at which a take is sampled."""

    whole_frames: range
    keys_per_frame: int
    is_probed: bool
    """Whether a further sample, the probe, follows each key, to tell what happens before the next key."""

    @property
    def frames(self) -> Floats:
        steps = self.keys_per_frame
        keys: Floats = np.arange(steps * self.whole_frames[0], steps * self.whole_frames[-1] + 1, dtype=np.float64)
        return (np.column_stack([keys, keys + PROBE]).ravel()[:-1] if self.is_probed else keys) / steps


class Recording(NamedTuple):
    """One take as it was recorded for one file."""

    clip: Clip
    nodes: Indices
    """The nodes that the clip keys."""
    strays: Strays | None
    """How far Unity would leave Blender's motion between keys, for each of those nodes. None without probes."""


class TakeRecorder:
    """Records takes for all files of an export at once, since evaluating a frame costs more than reading it.

    It guesses at no motion: it reads whatever Blender evaluates again. Make it while the scene shows its base pose.
    """

    def __init__(
        self,
        scene_context: SceneContext,
        player: TakePlayer,
        files: Sequence[NodeExtractor],
        instances: Instances,
        updated: dict[Any, bool],
        takes: Sequence[Take],
    ) -> None:
        """`updated` comes from `updates_collected`, and `takes` are all those of the export."""
        self._scene_context, self._player, self._instances, self._updated = scene_context, player, instances, updated
        self._files = [FileRecorder(file, number) for number, file in enumerate(files)]
        self._files_by_data_block: dict[Any, list[FileRecorder]] = {}
        self._files_by_source: dict[Any, list[FileRecorder]] = {}
        for file in self._files:
            for data_block in file.data_blocks:
                self._files_by_data_block.setdefault(data_block, []).append(file)
            for data_block in file.sources:
                self._files_by_source.setdefault(data_block, []).append(file)
        self._base: dict[Any, Any] = {data_block: _fingerprint(data_block) for data_block in self._files_by_data_block}
        self._has_simulation = has_unbaked_simulation(scene_context.scene)
        self._displaced: set[Any] = set()
        self._in_any_take = dict.fromkeys(data_block for take in takes for data_block in take.data_blocks)
        self._is_stepped = {take.name: _has_stepped_keys(take) for take in takes}
        self._instancing = {data_block for file in self._files for data_block in file.instancing}
        nodes = sum(len(file.rows) for file in files)
        self._run_length = min(max(_RUN_SIZE // max(nodes, 1), _SHORTEST_RUN), _LONGEST_RUN)
        updated.clear()

    def record(
        self, takes: Sequence[Take], keys_per_frame: int, files: Collection[int], is_final: bool = False
    ) -> Generator[str, None, dict[Take, dict[int, Recording]]]:
        """Record takes, and return them by take and by each of `files` that they belong in. Yields progress texts.

        With `is_final` the frame rate will not be raised again, so only takes with stepped keys are probed.
        """
        # Moments between frames upset a simulation.
        may_probe = not self._has_simulation
        spans = [
            _Span(take.frames, keys_per_frame, may_probe and (self._is_stepped[take.name] or not is_final))
            for take in takes
        ]
        playing = [
            Playing(span, [*take.data_blocks, *take.playing_along], take.actions)
            for span, take in zip(spans, takes, strict=True)
        ]
        stands_still, wanted = cache(self._stands_still), set(files)
        recorded: dict[Take, dict[int, Recording]] = {}
        for group in independent_groups(self._scene_context, playing, self._instancing):
            span = spans[min(group)]
            if len(group) > 1 and stands_still(span):
                reach = {takes[index]: changed for index, changed in group.items()}
                recorded |= yield from self._record_together(reach, span, wanted)
                continue
            for index in group:
                recorded |= yield from self._record_together({takes[index]: None}, span, wanted)
        return recorded

    def _record_together(
        self, reach: Mapping[Take, set[Any] | None], span: _Span, wanted: set[int]
    ) -> Generator[str, None, dict[Take, dict[int, Recording]]]:
        """Record takes that play at the same time.

        `reach` has the data-blocks that each can change, or None for all.
        """
        takes, frames = list(reach), span.frames
        files = {take: dict.fromkeys(file for file in self._files_of(take) if file.number in wanted) for take in takes}
        if self._has_simulation:
            self._player.show_together(takes, frames[0])
            run_up_to(self._scene_context, frames[0])
        for start in range(0, len(frames), self._run_length):
            run = frames[start : start + self._run_length].tolist()
            samples = sample_frames(run, partial(self._player.show_together, takes), self._readers)
            self._displaced = {
                data_block
                for data_block in samples.keys() & self._base
                if _fingerprint(data_block) != self._base[data_block]
            }
            for take, data_blocks in reach.items():
                of_take = samples
                if data_blocks is not None:
                    of_take = {data_block: samples[data_block] for data_block in samples.keys() & data_blocks}
                for file in files[take].keys() & {
                    file for data_block in of_take for file in self._files_by_data_block.get(data_block, ())
                }:
                    file.add(take, slice(start, start + len(run)), of_take)
            yield f"Recording {takes[0].name}"
        return {
            take: {
                file.number: recording
                for file in files[take]
                if (recording := self._recording(file, take, span)).clip.curves
                or not file.sources.keys().isdisjoint(take.data_blocks)
            }
            for take in takes
        }

    def _files_of(self, take: Take) -> list[FileRecorder]:
        """The files that a take may move. The timeline, and an action of something that is in no file, may move any."""
        return [
            file for data_block in take.data_blocks for file in self._files_by_source.get(data_block, ())
        ] or self._files

    def _recording(self, file: FileRecorder, take: Take, span: _Span) -> Recording:
        frames, steps = span.frames, span.keys_per_frame
        seconds = take.seconds(frames, self._scene_context.frame_rate)
        # Unity leaves what a clip does not key as the clip before left it, so the timeline keys all that others play.
        candidates = self._in_any_take if take.is_timeline else take.data_blocks
        animated = [data_block for data_block in candidates if data_block in file.sources]
        nodes, values = file.node_motion(take, len(frames), animated)
        keys = slice(None, None, 2 if span.is_probed else 1)
        can_stray = len(frames) > 1 and len(nodes) > 0
        strays = strays_of(values[..., :3], values[..., 3:7], steps) if span.is_probed and can_stray else None
        if steps > 1 and can_stray:
            values[..., 3:7] = without_flips(values[..., 3:7], frames, flips_of(values[keys, :, 3:7], steps))
        others = file.value_curves(take, seconds, animated)
        if span.is_probed and self._is_stepped[take.name]:
            probed = (*_node_curves(nodes, seconds, values), *others)
            curves = tuple(with_steps(curve, NOISE[curve.channel]) for curve in probed)
        else:
            thinned = (curve._replace(seconds=seconds[keys], values=curve.values[keys]) for curve in others)
            curves = (*_node_curves(nodes, seconds[keys], values[keys]), *thinned)
            strays = strays and strays._replace(steps=np.zeros_like(strays.steps))
        start, stop = float(seconds[0]), float(seconds[-1])
        clip = Clip(take.name, start, stop, curves, take.loop, take.root_motion, chosen_loop=take.chosen_loop)
        return Recording(clip, nodes, strays)

    def _stands_still(self, span: _Span) -> bool:
        """Whether everything keeps its base pose while no take plays. What moves by itself belongs in every clip."""
        for frame in span.whole_frames:
            self._player.show_together([], frame)
            evaluated = self._displaced | (self._updated.keys() & self._base.keys())
            self._updated.clear()
            self._displaced = {
                data_block for data_block in evaluated if _fingerprint(data_block) != self._base[data_block]
            }
            if self._displaced or not evaluated.isdisjoint(self._instancing):
                self._displaced |= evaluated & self._instancing
                return False
        return True

    def _readers(self) -> dict[Any, Callable[[], Any]]:
        """A function to sample each data-block that may have left its base pose on the frame just shown."""
        evaluated = self._updated.keys() & self._base.keys()
        changed = self._displaced | (evaluated - self._still_among(evaluated))
        self._updated.clear()
        self._displaced = set()
        readers: dict[Any, Callable[[], Any]] = {
            data_block: partial(sample_data_block, data_block) for data_block in changed
        }
        if not changed.isdisjoint(self._instancing):
            readers[INSTANCES] = self._sample_instances
        return readers

    def _still_among(self, evaluated: set[Any]) -> set[Any]:
        """The objects that are still in their base pose, as are their parents.

        Assigning an action makes Blender evaluate every object again, so most of `evaluated` may not have moved.
        """
        plain = (data_block for data_block in evaluated - self._instancing if isinstance(data_block, bpy.types.Object))
        still = {obj for obj in plain if not obj.pose and obj.matrix_world == self._base[obj][0]}
        children = children_by_parent(still)
        return with_descendants(children, children.get(None, ()))

    def _sample_instances(self) -> dict[FileRecorder, Floats]:
        """The world matrices of each file's instances.

        One that is absent on this frame stays where it was first seen.
        """
        self._instances.forget()
        return {
            file: matrix_array(self._instances.of(first.instancer).get(first.name, first).world for first in listed)
            for file in self._files
            if (listed := file.extractor.reader.instance_of.values())
        }


def _fingerprint(data_block: Any) -> object:
    """A value that is equal for equal poses of a data-block."""
    if not isinstance(data_block, bpy.types.Object):
        return sample_data_block(data_block)
    return data_block.matrix_world.copy(), data_block.pose and sample_object(data_block).bones["matrix"].tobytes()


def _has_stepped_keys(take: Take) -> bool:
    if take.is_timeline:
        curves = [curve for data_block in animated_data_blocks() for curve in played_curves(data_block)]
    else:
        curves = [curve for action in take.actions if action for curve in all_curves(action)]
        curves += [curve for data_block in take.playing_along for curve in played_curves(data_block)]
    return any((key_numbers(curve, "interpolation")[:-1] == CONSTANT).any() for curve in curves if not curve.mute)


def _node_curves(nodes: Indices, seconds: Floats, values: Floats) -> Iterator[ClipCurve]:
    if not len(nodes):
        return
    by_channel = values[..., :3], continuous_euler(values[..., 3:7], "XYZ"), values[..., 7:]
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
