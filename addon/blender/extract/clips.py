"""Records the takes of an export as clips."""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...asset import TRANSFORM_CHANNELS, Clip, Curve
from ...asset.posing import with_ancestors, with_descendants
from ...convert.routes import exported_model
from ...convert.snapshot import Snapshot
from ...motion.between_frames import PROBE, Strays, flips_of, strays_of, without_flips
from ...motion.curves import CONSTANT
from ...motion.rotations import continuous_euler
from ...unity import batch
from ...unity.batch.arrays import Floats, Indices
from ..animation.actions import all_curves, animated_blocks, played_curves
from ..animation.clips import Take, animation_sources
from ..animation.dependencies.independent import Playing, independent_groups
from ..animation.dependencies.simulations import has_unbaked_simulation, run_up_to
from ..animation.keys.curves import key_numbers
from ..animation.player import Player
from ..animation.sampler import ObjectMotion, sample_frames, sample_object
from ..state.context import SceneContext
from ..state.transforms import matrix_array
from .instances import Instances
from .mesh.shape_keys import shape_weights
from .nodes import NodeExtractor
from .scope.export_filter import children_by_parent

# Frames are sampled and converted in runs of about this many nodes times frames, which bounds the memory used.
_RUN_SIZE, _SHORTEST_RUN, _LONGEST_RUN = 20_000, 8, 250
# Blender's 32-bit rounding, by channel.
_NOISE = {"position": 2e-6, "rotation": 2e-4, "scale": 2e-6, "shape": 1e-6, "focal_length": 1e-5}
_INSTANCES = "instances"


class _Span(NamedTuple):
    """The moments at which a take is sampled."""

    whole_frames: range
    keys_per_frame: int
    is_probed: bool
    """Whether a sample follows each key, to tell what happens before the next one."""

    @property
    def frames(self) -> Floats:
        steps = self.keys_per_frame
        keys = np.arange(steps * self.whole_frames[0], steps * self.whole_frames[-1] + 1)
        return (np.column_stack([keys, keys + PROBE]).ravel()[:-1] if self.is_probed else keys) / steps


class Recording(NamedTuple):
    """One take for one file."""

    clip: Clip
    nodes: Indices
    """Those that it keys."""
    strays: Strays | None
    """For each of those nodes. None if nothing was sampled between the keys."""


class TakeRecorder:
    """Records takes for all files of an export at once, since evaluating a frame costs more than reading it.

    It guesses at no motion: it reads whatever Blender evaluates again. Make it while the scene shows its base pose.
    """

    def __init__(
        self,
        scene_context: SceneContext,
        player: Player,
        files: Sequence[NodeExtractor],
        instances: Instances,
        updated: dict[Any, bool],
        takes: Sequence[Take],
    ) -> None:
        """`updated` comes from `updates_collected`, and `takes` are all those of the export."""
        self._scene_context, self._player, self._instances, self._updated = scene_context, player, instances, updated
        self._files = [_FileRecorder(file, number) for number, file in enumerate(files)]
        self._users: dict[Any, list[_FileRecorder]] = {}
        self._players: dict[Any, list[_FileRecorder]] = {}
        for file in self._files:
            for block in file.blocks:
                self._users.setdefault(block, []).append(file)
            for block in file.sources:
                self._players.setdefault(block, []).append(file)
        self._base: dict[Any, Any] = {block: _fingerprint(block) for block in self._users}
        self._has_simulation = has_unbaked_simulation(scene_context.scene)
        self._displaced: set[Any] = set()
        self._all_players = dict.fromkeys(block for take in takes for block in take.players)
        self._is_stepped = {take.name: _has_stepped_keys(take) for take in takes}
        self._instancing = {block for file in self._files for block in file.instancing}
        nodes = sum(len(file.rows) for file in files)
        self._run_length = min(max(_RUN_SIZE // max(nodes, 1), _SHORTEST_RUN), _LONGEST_RUN)
        updated.clear()

    def record(
        self, takes: Sequence[Take], keys_per_frame: int, files: Collection[int], is_final: bool = False
    ) -> Generator[str, None, dict[Take, dict[int, Recording]]]:
        """By take, and by those of `files` that it belongs in. Yields what it is doing now and then.

        With `is_final` nothing more is asked of the recordings, so it probes only for steps.
        """
        # Moments between frames upset a simulation.
        spans = [
            _Span(
                take.frames, keys_per_frame, not self._has_simulation and (self._is_stepped[take.name] or not is_final)
            )
            for take in takes
        ]
        playing = [
            Playing(span, [*take.players, *take.playing_along], take.actions)
            for span, take in zip(spans, takes, strict=True)
        ]
        stands_still, wanted = cache(self._stands_still), set(files)
        recorded: dict[Take, dict[int, Recording]] = {}
        for group in independent_groups(self._scene_context, playing, self._instancing):
            span = spans[min(group)]
            if len(group) > 1 and stands_still(span):
                reach = {takes[index]: own for index, own in group.items()}
                recorded |= yield from self._record_together(reach, span, wanted)
                continue
            for index in group:
                recorded |= yield from self._record_together({takes[index]: None}, span, wanted)
        return recorded

    def _record_together(
        self, reach: Mapping[Take, set[Any] | None], span: _Span, wanted: set[int]
    ) -> Generator[str, None, dict[Take, dict[int, Recording]]]:
        """`reach` has what each take can change, or None for all."""
        takes, frames = list(reach), span.frames
        files = {take: dict.fromkeys(own for own in self._files_of(take) if own.number in wanted) for take in takes}
        if self._has_simulation:
            self._player.show_together(takes, frames[0])
            run_up_to(self._scene_context, frames[0])
        for start in range(0, len(frames), self._run_length):
            run = frames[start : start + self._run_length].tolist()
            samples = sample_frames(run, partial(self._player.show_together, takes), self._readers)
            self._displaced = {
                block for block in samples.keys() & self._base if _fingerprint(block) != self._base[block]
            }
            for take, blocks in reach.items():
                own = samples if blocks is None else {block: samples[block] for block in samples.keys() & blocks}
                for file in files[take].keys() & {file for block in own for file in self._users.get(block, ())}:
                    file.add(take, slice(start, start + len(run)), own)
            yield f"Recording {takes[0].name}"
        return {
            take: {
                file.number: recording
                for file in files[take]
                if (recording := self._recording(file, take, span)).clip.curves
                or not file.sources.keys().isdisjoint(take.players)
            }
            for take in takes
        }

    def _files_of(self, take: Take) -> list["_FileRecorder"]:
        """The timeline, and the action of something that is in no file, may move any of them."""
        return [file for block in take.players for file in self._players.get(block, ())] or self._files

    def _recording(self, file: "_FileRecorder", take: Take, span: _Span) -> Recording:
        frames, steps = span.frames, span.keys_per_frame
        seconds = take.seconds(frames, self._scene_context.frame_rate)
        # Unity leaves what a clip does not key as the clip before left it, so the timeline keys all that others play.
        players = [own for own in (self._all_players if take.is_timeline else take.players) if own in file.sources]
        nodes, values = file.node_motion(take, len(frames), players)
        keys = slice(None, None, 2 if span.is_probed else 1)
        can_stray = len(frames) > 1 and len(nodes) > 0
        strays = strays_of(values[..., :3], values[..., 3:7], steps) if span.is_probed and can_stray else None
        if steps > 1 and can_stray:
            values[..., 3:7] = without_flips(values[..., 3:7], frames, flips_of(values[keys, :, 3:7], steps))
        others = file.value_curves(take, seconds, players)
        if span.is_probed and self._is_stepped[take.name]:
            curves = tuple(map(_with_steps, (*_node_curves(nodes, seconds, values), *others)))
        else:
            thinned = (curve._replace(seconds=seconds[keys], values=curve.values[keys]) for curve in others)
            curves = (*_node_curves(nodes, seconds[keys], values[keys]), *thinned)
            strays = strays and strays._replace(steps=np.zeros_like(strays.steps))
        start, stop = float(seconds[0]), float(seconds[-1])
        clip = Clip(take.name, start, stop, curves, take.loop, take.root_motion, chosen_loop=take.chosen_loop)
        return Recording(clip, nodes, strays)

    def _stands_still(self, span: _Span) -> bool:
        """Whether all keeps its base pose while no take plays. What moves by itself belongs in every clip."""
        for frame in span.whole_frames:
            self._player.show_together([], frame)
            evaluated = self._displaced | (self._updated.keys() & self._base.keys())
            self._updated.clear()
            self._displaced = {block for block in evaluated if _fingerprint(block) != self._base[block]}
            if self._displaced or not evaluated.isdisjoint(self._instancing):
                self._displaced |= evaluated & self._instancing
                return False
        return True

    def _readers(self) -> dict[Any, Callable[[], Any]]:
        evaluated = self._updated.keys() & self._base.keys()
        changed = self._displaced | (evaluated - self._still_among(evaluated))
        self._updated.clear()
        self._displaced = set()
        readers: dict[Any, Callable[[], Any]] = {block: partial(_sample, block) for block in changed}
        if not changed.isdisjoint(self._instancing):
            readers[_INSTANCES] = self._sample_instances
        return readers

    def _still_among(self, evaluated: set[Any]) -> set[Any]:
        """The objects that stand as in the base pose, as do their parents. Swapping an action has all evaluated."""
        plain = (block for block in evaluated - self._instancing if isinstance(block, bpy.types.Object))
        still = {obj for obj in plain if not obj.pose and obj.matrix_world == self._base[obj][0]}
        children = children_by_parent(still)
        return with_descendants(children, children.get(None, ()))

    def _sample_instances(self) -> dict["_FileRecorder", Floats]:
        """One that is absent in this pose stands where it was first seen."""
        self._instances.forget()
        return {
            file: matrix_array(self._instances.of(first.instancer).get(first.name, first).world for first in listed)
            for file in self._files
            if (listed := file.extractor.reader.instance_of.values())
        }


def _sample(block: Any) -> Any:
    if isinstance(block, bpy.types.Object):
        return sample_object(block)
    return [block.lens] if isinstance(block, bpy.types.Camera) else shape_weights(block)


def _fingerprint(block: Any) -> object:
    """Equal for equal poses."""
    if not isinstance(block, bpy.types.Object):
        return _sample(block)
    return block.matrix_world.copy(), block.pose and sample_object(block).bones["matrix"].tobytes()


def _has_stepped_keys(take: Take) -> bool:
    if take.is_timeline:
        curves = [curve for block in animated_blocks() for curve in played_curves(block)]
    else:
        curves = [curve for action in take.actions if action for curve in all_curves(action)]
        curves += [curve for block in take.playing_along for curve in played_curves(block)]
    return any((key_numbers(curve, "interpolation")[:-1] == CONSTANT).any() for curve in curves if not curve.mute)


def _node_curves(nodes: Indices, seconds: Floats, values: Floats) -> Iterator[Curve]:
    if not len(nodes):
        return
    by_channel = values[..., :3], continuous_euler(values[..., 3:7], "XYZ"), values[..., 7:]
    for column, node in enumerate(nodes.tolist()):
        for channel, vectors in zip(TRANSFORM_CHANNELS, by_channel, strict=True):
            yield from (Curve(channel, node, axis, seconds, vectors[:, column, axis]) for axis in range(3))


def _with_steps(curve: Curve) -> Curve:
    """The keys without their probes. A key whose probe has the same value, while the next key has another, holds."""
    if len(curve.values) < 3:
        return curve
    values, noise = curve.values[::2], _NOISE[curve.channel]
    holds = (np.abs(curve.values[1::2] - values[:-1]) <= noise) & (np.abs(np.diff(values)) > 50 * noise)
    return curve._replace(
        seconds=curve.seconds[::2], values=values, holds=np.append(holds, False) if holds.any() else None
    )


class _FileRecorder:
    """Turns samples into the curves of one file."""

    def __init__(self, extractor: NodeExtractor, number: int) -> None:
        self.extractor, self.number, reader = extractor, number, extractor.reader
        self._rows_of: dict[Any, list[int]] = {}
        self._cameras: dict[Any, list[int]] = {}
        for row, (item, (obj, _)) in enumerate(zip(reader.items, reader.targets, strict=True)):
            if item.source:
                self._rows_of.setdefault(obj, []).append(row)
            if item.kind == "camera" and item.exported:
                self._cameras.setdefault(obj.data, []).append(extractor.node_of_row[row])
        self.instancing = {obj for first in reader.instance_of.values() for obj in (first.instancer, first.original)}
        self.blocks = [*self._rows_of, *self.instancing, *self._cameras, *extractor.shaped_meshes]
        """All whose changes it needs."""
        exported = (obj for obj, rows in self._rows_of.items() if self._exports_any(rows))
        self.sources = dict.fromkeys(animation_sources(exported))
        """All whose actions belong to the file."""
        self._base_values = {block: _sample(block) for block in (*self._cameras, *extractor.shaped_meshes)}
        model = extractor.model
        self._base_nodes = np.hstack([model.positions, model.rotations, model.scales])
        self._parents = [item.parent for item in reader.items]
        self._node_runs: dict[Take, list[tuple[slice, list[int], Floats]]] = {}
        self._value_runs: dict[Take, dict[Any, list[tuple[slice, list[Any]]]]] = {}

    def add(self, take: Take, run: slice, samples: Mapping[Any, list[Any]]) -> None:
        """Take in the samples of a run of frames. A list of them that is shorter than the run lacks its start."""
        for block in samples.keys() & self._base_values.keys():
            self._value_runs.setdefault(take, {}).setdefault(block, []).append(
                (slice(run.stop - len(samples[block]), run.stop), samples[block])
            )
        moved = {obj: samples[obj] for obj in samples.keys() & self._rows_of.keys()}
        instances = [worlds[self] for worlds in samples.get(_INSTANCES, ()) if self in worlds]
        snapshot, rows = self._snapshot(run.stop - run.start, moved, instances)
        if nodes := [self.extractor.node_of_row[row] for row in rows if row in self.extractor.node_of_row]:
            model = exported_model(snapshot, self.extractor.settings)
            self._node_runs.setdefault(take, []).append(
                (run, nodes, np.concatenate([model.positions, model.rotations, model.scales], axis=2))
            )

    def value_curves(self, take: Take, seconds: Floats, players: Iterable[Any]) -> Iterator[Curve]:
        """Curves for the shapes and focal lengths that have left their base values, and for the shapes of `players`."""
        runs = self._value_runs.pop(take, {})
        played = [getattr(getattr(block, "data", None), "shape_keys", block) for block in players]
        for block in (block for block in self._base_values if block in runs or block in played):
            values = np.tile(self._base_values[block], (len(seconds), 1))
            for frames, samples in runs.get(block, ()):
                values[frames] = samples
            moves = np.abs(values - self._base_values[block]).max(axis=0, initial=0.0) > _NOISE["shape"]
            for node in self._cameras.get(block, ()) if moves.any() else ():
                yield Curve("focal_length", node, 0, seconds, values[:, 0])
            for mesh, keys in self.extractor.shaped_meshes.get(block, {}).items():
                if moves.any() or block in played:
                    yield from (Curve("shape", mesh, shape, seconds, values[:, key]) for shape, key in enumerate(keys))

    def _exports_any(self, rows: Sequence[int]) -> bool:
        return any(row in self.extractor.node_of_row for row in rows)

    def node_motion(self, take: Take, count: int, players: Sequence[Any]) -> tuple[Indices, Floats]:
        """The nodes of `players` and those that have left their base pose, with (count, N, 10) local values.

        The values are a position, a rotation and a scale.
        """
        runs = self._node_runs.pop(take, [])
        node_of_row = self.extractor.node_of_row
        rigs = [obj for obj in self._rows_of if obj.pose] if any(own not in self._rows_of for own in players) else []
        players = [*players, *(rig for rig in rigs if not set(players).isdisjoint(animation_sources([rig])[1:]))]
        played = {node_of_row[row] for obj in players for row in self._rows_of.get(obj, ()) if row in node_of_row}
        nodes = np.array(sorted(played.union(*(nodes for _, nodes, _ in runs))), dtype=np.intp)
        base = self._base_nodes[nodes]
        values = np.repeat(base[None], count, axis=0)
        for frames, sampled, run_values in runs:
            values[frames, np.searchsorted(nodes, sampled)] = run_values
        turned = batch.angle_between(values[..., 3:7], base[:, 3:7]) > _NOISE["rotation"] / 4
        shifted = np.delete(np.abs(values - base), np.s_[3:7], axis=2) > _NOISE["position"] / 2
        keyed = turned.any(axis=0) | shifted.any(axis=(0, 2)) | np.isin(nodes, list(played))
        return nodes[keyed], values[:, keyed]

    def _snapshot(
        self, count: int, moved: Mapping[Any, list[Any]], instance_worlds: list[Floats]
    ) -> tuple[Snapshot, list[int]]:
        """A snapshot with `count` poses of what has moved and its ancestors, and the rows that it holds."""
        base, reader = self.extractor.snapshot, self.extractor.reader
        instance_rows = np.array(list(reader.instance_of) if instance_worlds else [], dtype=np.intp)
        worlds = np.reshape(instance_worlds, (len(instance_worlds), len(instance_rows), 4, 4))
        astir = (worlds != base.world[instance_rows]).any(axis=(0, 2, 3))
        astir |= np.array(
            [reader.instance_of[row].instancer in moved for row in instance_rows.tolist()], dtype=np.bool_
        )
        own_rows = [row for obj in moved for row in self._rows_of[obj]]
        rows = with_ancestors(self._parents, [*own_rows, *instance_rows[astir].tolist()])
        column_of = {row: column for column, row in enumerate(rows.tolist())} | {-1: -1}
        world, parent_offset, placement, scale = (
            np.repeat(values[None, rows], count, axis=0)
            for values in (base.world, base.parent_offset, base.placement, base.scale)
        )
        for obj, samples in moved.items():
            motion, frames = ObjectMotion(obj, samples), slice(count - len(samples), count)
            own, *bones = (column_of[row] for row in self._rows_of[obj])
            world[frames, own] = motion.world
            parent_offset[frames, own], placement[frames, own], scale[frames, own] = motion.channels()
            if bones:
                indices = [obj.pose.bones.find(reader.targets[row][1]) for row in self._rows_of[obj][1:]]
                world[frames, bones] = motion.bone_worlds(indices)
                placement[frames, bones], scale[frames, bones] = motion.bone_channels(indices)
        items = tuple(replace(reader.items[row], parent=column_of[self._parents[row]]) for row in rows.tolist())
        above = world[:, [item.parent for item in items]]
        if columns := [column_of[row] for row in instance_rows[astir].tolist()]:
            frames = slice(count - len(worlds), count)
            world[frames, columns] = worlds[:, astir]
            placement[:, columns] = batch.inverse(above[:, columns]) @ world[:, columns]
            placement[:, columns, :, :3] *= scale[:, columns, None]
        # Route `clean` does not read Blender's own local matrices.
        return Snapshot(items, world, placement, parent_offset, placement, scale, base.unit_scale), rows.tolist()
