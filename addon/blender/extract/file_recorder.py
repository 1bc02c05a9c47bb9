"""Turns the samples of a take into the local motion and the curves of one file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ...asset import ClipCurve
from ...asset.posing import with_ancestors
from ...convert.routes import exported_model
from ...convert.snapshot import Item, Snapshot
from ...unity import batch
from ...unity.batch.arrays import Floats, Indices
from ..animation.clips import Take, animation_sources
from ..animation.sampler import ObjectMotion, PosedBones, Rows
from .node_motion import NOISE, NodeMotion
from .nodes import NodeExtractor
from .take_sampler import Run, sample_data_block


class _Layout(NamedTuple):
    """Some rows of a file's snapshot, as a snapshot of their own."""

    rows: Indices
    column_of: dict[int, int]
    items: tuple[Item, ...]


class FileRecorder:
    """Turns samples into the curves of one file."""

    def __init__(self, extractor: NodeExtractor, number: int) -> None:
        self.extractor, self.number, reader = extractor, number, extractor.reader
        self._rows_of: dict[Any, list[int]] = {}
        self._cameras: dict[Any, list[int]] = {}
        for row, (item, (obj, _)) in enumerate(zip(reader.items, reader.targets, strict=True)):
            if item.source or (item.kind == "bone" and not item.is_added_leaf):
                self._rows_of.setdefault(obj, []).append(row)
            if item.kind == "camera" and item.exported:
                self._cameras.setdefault(obj.data, []).append(extractor.node_of_row[row])
        self.instancing = {obj for first in reader.instance_of.values() for obj in (first.instancer, first.original)}
        self.data_blocks = [*self._rows_of, *self.instancing, *self._cameras, *extractor.shaped_meshes]
        """The data-blocks whose changes show in the file."""
        exported = (obj for obj, rows in self._rows_of.items() if not extractor.node_of_row.keys().isdisjoint(rows))
        self.sources = dict.fromkeys(animation_sources(exported))
        """The data-blocks whose actions belong to the file."""
        self._base_values = {
            data_block: sample_data_block(data_block) for data_block in (*self._cameras, *extractor.shaped_meshes)
        }
        model = extractor.model
        self._base_nodes = np.hstack([model.positions, model.rotations, model.scales])
        self._parents = [item.parent for item in reader.items]
        self._motions: dict[Take, NodeMotion] = {}
        self._value_runs: dict[Take, dict[Any, list[tuple[slice, Rows]]]] = {}
        self._layout, self._bones = lru_cache(1)(self._layout_of), lru_cache(None)(self._bones_of)

    def add(self, take: Take, count: int, run: Run) -> None:
        """Add a run of a take that has `count` samples in all."""
        samples, part = run.samples, run.part
        for data_block in samples.keys() & self._base_values.keys():
            self._value_runs.setdefault(take, {}).setdefault(data_block, []).append(
                (slice(part.stop - len(samples[data_block]), part.stop), samples[data_block])
            )
        moved = {obj: samples[obj] for obj in samples.keys() & self._rows_of.keys()}
        instances = [worlds[self] for worlds in run.instances if self in worlds]
        snapshot, rows = self._snapshot(part.stop - part.start, moved, instances)
        if nodes := [self.extractor.node_of_row[row] for row in rows if row in self.extractor.node_of_row]:
            model = exported_model(snapshot, self.extractor.settings)
            values = np.concatenate([model.positions, model.rotations, model.scales], axis=2)
            self._motions.setdefault(take, NodeMotion(self._base_nodes, count)).add(part, np.array(nodes), values)

    def value_curves(self, take: Take, seconds: Floats, animated: Iterable[Any]) -> Iterator[ClipCurve]:
        """Curves for the shape keys and focal lengths that have changed, and for all shape keys of `animated`."""
        runs = self._value_runs.pop(take, {})
        played = [getattr(getattr(data_block, "data", None), "shape_keys", data_block) for data_block in animated]
        for data_block in (
            data_block for data_block in self._base_values if data_block in runs or data_block in played
        ):
            values = np.tile(self._base_values[data_block], (len(seconds), 1))
            for frames, samples in runs.get(data_block, ()):
                values[frames] = samples
            moves = np.abs(values - self._base_values[data_block]).max(axis=0, initial=0.0) > NOISE["shape"]
            for node in self._cameras.get(data_block, ()) if moves.any() else ():
                yield ClipCurve("focal_length", node, 0, seconds, values[:, 0])
            for mesh, keys in self.extractor.shaped_meshes.get(data_block, {}).items():
                if moves.any() or data_block in played:
                    yield from (
                        ClipCurve("shape", mesh, shape, seconds, values[:, key]) for shape, key in enumerate(keys)
                    )

    def node_motion(self, take: Take, count: int, animated: Sequence[Any]) -> tuple[Indices, Floats]:
        """The nodes of `animated` and those that have left their base pose, with (count, N, 10) local values.

        The values are a position, a rotation and a scale.
        """
        node_of_row = self.extractor.node_of_row
        if any(data_block not in self._rows_of for data_block in animated):
            # The action of a control rig that is not exported keys the rigs that follow it.
            rigs = (obj for obj in self._rows_of if obj.pose)
            animated = [*animated, *(rig for rig in rigs if not set(animated).isdisjoint(animation_sources([rig])[1:]))]
        played = {node_of_row[row] for obj in animated for row in self._rows_of.get(obj, ()) if row in node_of_row}
        return self._motions.pop(take, NodeMotion(self._base_nodes, count)).keyed(played)

    def _snapshot(
        self, count: int, moved: Mapping[Any, Rows], instance_worlds: list[Floats]
    ) -> tuple[Snapshot, list[int]]:
        """A snapshot with `count` poses of what has moved and its ancestors, and the rows that it holds."""
        base, reader = self.extractor.snapshot, self.extractor.reader
        instance_rows = np.array(list(reader.instance_of) if instance_worlds else [], dtype=np.intp)
        worlds = np.reshape(instance_worlds, (len(instance_worlds), len(instance_rows), 4, 4))
        is_moving = (worlds != base.world[instance_rows]).any(axis=(0, 2, 3))
        is_moving |= np.array(
            [reader.instance_of[row].instancer in moved for row in instance_rows.tolist()], dtype=np.bool_
        )
        rows, column_of, items = self._layout(frozenset(moved), tuple(instance_rows[is_moving].tolist()))
        world, parent_offset, placement, scale = (
            np.repeat(values[None, rows], count, axis=0)
            for values in (base.world, base.parent_offset, base.placement, base.scale)
        )
        for obj, samples in moved.items():
            motion, frames = ObjectMotion(obj, samples), slice(count - len(samples), count)
            column, *bones = (column_of[row] for row in self._rows_of[obj])
            world[frames, column] = motion.world
            parent_offset[frames, column], placement[frames, column], scale[frames, column] = motion.channels()
            if bones:
                posed = self._bones(obj)
                world[frames, bones] = motion.bone_worlds(posed.indices)
                placement[frames, bones], scale[frames, bones] = motion.bone_channels(posed)
        if columns := [column_of[row] for row in instance_rows[is_moving].tolist()]:
            above = world[:, [items[column].parent for column in columns]]
            frames = slice(count - len(worlds), count)
            world[frames, columns] = worlds[:, is_moving]
            placement[:, columns] = batch.inverse(above) @ world[:, columns]
            placement[:, columns, :, :3] *= scale[:, columns, None]
        # Route `clean` does not read Blender's own local matrices.
        return Snapshot(items, world, placement, parent_offset, placement, scale, base.unit_scale), rows.tolist()

    def _layout_of(self, objects: Iterable[Any], instance_rows: Iterable[int]) -> _Layout:
        """The rows of these objects and instances, and of their ancestors."""
        rows = with_ancestors(self._parents, [*(row for obj in objects for row in self._rows_of[obj]), *instance_rows])
        column_of = {row: index for index, row in enumerate(rows.tolist())} | {-1: -1}
        items = self.extractor.reader.items
        return _Layout(
            rows, column_of, tuple(replace(items[row], parent=column_of[self._parents[row]]) for row in rows.tolist())
        )

    def _bones_of(self, rig: Any) -> PosedBones:
        return PosedBones(rig, [self.extractor.reader.targets[row][1] for row in self._rows_of[rig][1:]])
