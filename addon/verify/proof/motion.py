"""Compares one file with Blender frame by frame: nodes, shape weights, focal lengths and deformed vertices."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from ...asset import TRANSFORM_CHANNELS, Clip, Cluster
from ...asset.curves import changing
from ...asset.posing import (
    Skinning,
    local_values,
    moved_points,
    parents_among,
    shape_weights,
    shaped_positions,
    with_ancestors,
    with_descendants,
    world_matrices,
)
from ...unity import batch
from ...unity.batch.arrays import Floats, Indices
from .binding import Binding
from .expected import ExpectedClip, Poses
from .mesh_data import farthest
from .placement import DEGREES, METRES, PER_METRE, Placement, placement, with_added_nodes
from .verdict import Moment, Verdict

_VISIBLE_DEGREES = 0.05
_VALUE_TOLERANCE = 1e-4
# How many vertices times frames a skew is measured on for each run of frames, the worst frames first.
_SKEW_BUDGET = 200_000


class _Run(NamedTuple):
    """Some frames of one clip, and the nodes that are compared on them."""

    verdict: Verdict
    name: str | None
    clip: Clip | None
    frames: Floats
    seconds: Floats
    nodes: Indices
    actual: Floats
    wanted: Floats

    def moment(self, frame_index: int) -> Moment:
        return Moment(self.name, int(self.frames[frame_index]))

    def columns(self, nodes: Indices | int) -> Indices:
        return np.searchsorted(self.nodes, nodes)


class MotionProof:
    """Compares the rest pose and the clips of one file.

    What differs at rest goes into the binding's verdict, and what differs in a clip into the verdict that is given.
    """

    def __init__(self, binding: Binding, clips: Iterable[ExpectedClip], has_clip_files: bool) -> None:
        """`has_clip_files` says that the clips came from clip files, which do not decide the model's rest pose."""
        self._binding, self._asset = binding, binding.asset
        self._parents, self._children = self._asset.parents.tolist(), self._asset.children()
        self._clips = {clip.name: clip for clip in self._asset.clips}
        self._keyed, self._skinning = cache(self._keyed_nodes), cache(self._skinning_of)
        self._nodes_of_mesh: dict[int | None, list[int]] = {}
        for index, node in enumerate(self._asset.nodes):
            self._nodes_of_mesh.setdefault(node.mesh, []).append(index)
        self._skinned = [
            index for index in binding.node_of.values() if self._has_skin(index) and index not in binding.broken
        ]
        first = self._asset.clips[0] if self._asset.clips and not has_clip_files else None
        self._first, self._is_off_at_rest = first, False
        # These rest as the first clip starts, and not in the base pose. That clip's frames prove them.
        is_shown = first and any(clip.name == first.name for clip in clips)
        self._off_base = self._keyed(first.name) if first and is_shown else set()

    def compare_rest(self) -> None:
        """Compare both rest poses: Unity takes the start of the first take, and other programs the nodes' values."""
        base, asset, verdict = self._binding.expected.base, self._asset, self._binding.verdict
        at_base = {*self._binding.node_of.values(), *self._binding.bone_of_leaf} - self._off_base
        self._is_off_at_rest = self._compare(verdict, None, base, np.zeros(1), at_base)
        if self._first is not None:
            nodes = np.array(sorted(self._keyed(self._first.name)), dtype=np.intp)
            positions, rotations, scales = local_values(asset, self._first, np.array([self._first.start]), nodes)
            same = np.isclose(positions[0], asset.positions[nodes], 1e-5, METRES / asset.metres_per_unit).all(axis=1)
            same &= np.isclose(scales[0], asset.scales[nodes], 1e-4, 1e-4).all(axis=1)
            same &= batch.angle_between(rotations[0], asset.rotations[nodes]) <= DEGREES
            for node in nodes[~same & (self._binding.expected_of[nodes] >= 0)].tolist():
                verdict.differs(self._binding.shown(node), "its rest pose differs from the start of its first clip")

    def has_clip(self, shown: ExpectedClip) -> bool:
        return shown.name in self._clips

    def start_clip(self, shown: ExpectedClip, verdict: Verdict) -> bool:
        """Whether the clip belongs in this file. Reports it if it is missing, or has another length."""
        clip, rate = self._clips.get(shown.name), self._binding.expected.frame_rate
        if clip is None:
            if any(node.id in shown.players for node in self._asset.nodes):
                _report_missing(shown, verdict)
            return not shown.players
        verdict.compared["clips"] = None
        span, keys_per_frame = np.array([clip.start, clip.stop]) * rate + shown.zero, self._asset.frame_rate / rate
        # A single pose may be held for a frame, so that Unity has a clip of it.
        is_held = (
            shown.first == shown.last and clip.start < clip.stop and not changing(clip.curves + clip.appearance, 0)
        )
        if not (
            np.allclose(span, (shown.first, shown.last + is_held), 1e-6, 1e-2)
            and np.isclose(keys_per_frame, max(round(keys_per_frame), 1))
        ):
            verdict.file_differs(f"The clip {shown.name} has other frames in the file", shown.name)
        return True

    def compare_frames(self, shown: ExpectedClip, poses: Poses, verdict: Verdict) -> None:
        """Compare some frames of a clip. What neither Blender nor the file moves was compared at rest already."""
        node_of = self._binding.node_of
        listed = {*poses.nodes.tolist(), *poses.values, *poses.vertices}
        moved = with_descendants(self._children, [node_of[index] for index in listed & node_of.keys()])
        seconds = (poses.frames - shown.zero) / self._binding.expected.frame_rate
        verdict.frames.update((shown.name, int(frame)) for frame in poses.frames.tolist())
        if nodes := moved | self._keyed(shown.name) | self._off_base:
            is_off = self._compare(verdict, shown.name, poses, seconds, nodes)
            if is_off and shown.name not in self._clips and not self._is_off_at_rest:
                _report_missing(shown, verdict)

    def compare_stillness(self, shown: ExpectedClip, poses: Poses) -> None:
        """Check a clip that the file does not have, and report it as missing if it moves any node of the file."""
        if not self._clips:
            self.compare_frames(shown, poses, self._binding.verdict)
            return
        in_file = self._binding.node_of
        worlds = poses.worlds[:, [column for column, node in enumerate(poses.nodes.tolist()) if node in in_file]]
        changes = (np.ptp(poses.values[node], axis=0).max(initial=0.0) for node in poses.values.keys() & in_file.keys())
        if not np.allclose(worlds, worlds[:1], 1e-4, 10 * METRES) or max(changes, default=0.0) > 10 * _VALUE_TOLERANCE:
            _report_missing(shown, self._binding.verdict)

    @np.errstate(all="ignore")
    def _compare(self, verdict: Verdict, name: str | None, poses: Poses, seconds: Floats, counted: set[int]) -> bool:
        """Compare the `counted` nodes in these poses, and return whether any is misplaced."""
        binding, clip = self._binding, None if name is None else self._clips.get(name)
        skins = [node for node in self._skinned if node in counted or not counted.isdisjoint(self._bones(node))]
        nodes = with_ancestors(self._parents, [*counted, *skins, *(b for node in skins for b in self._bones(node))])
        actual = binding.file_to_metres @ world_matrices(self._asset, clip, seconds, nodes)
        expected = binding.expected_of[nodes]
        worlds, present = binding.shown_worlds(nodes, poses)
        parents = parents_among(self._asset.parents, nodes)
        wanted, unscaled = binding.in_metres(worlds, nodes), binding.are_unscaled(nodes)
        # Only the head of such a bone is compared here. Its axes are compared on its leaf.
        wanted[:, unscaled, :3, :3] = actual[:, unscaled, :3, :3]
        wanted = with_added_nodes(wanted, actual, parents, expected < 0)
        run = _Run(verdict, name, clip, poses.frames, seconds, nodes, actual, wanted)

        is_counted = np.isin(nodes, list(counted)) & (expected >= 0)
        found = placement(actual, wanted, parents, binding.boxes[nodes])
        judged = is_counted & present & (found.skewed_by < 0)
        verdict.measured(found.metres[judged], found.degrees[judged])
        self._report_misplaced(run, found, judged & found.is_off)
        self._report_skew(run, found._replace(skewed_by=np.where(is_counted & present, found.skewed_by, -1)), skins)
        for node in nodes[is_counted & ~present.all(axis=0)].tolist():
            fix = "Keep the number of instances the same on all frames, or scale those to zero that should not show."
            verdict.differs(binding.shown(node), "its instances come and go, which an FBX cannot hold", fix)
        for node in nodes[is_counted].tolist():
            if (index := binding.expected_of[node]) in binding.expected.base.values:
                self._compare_values(run, node, poses.values.get(index, binding.expected.base.values[index]))
            if index in poses.vertices and node not in binding.broken:
                self._compare_vertices(run, node, poses)
        return bool((judged & found.is_off).any())

    def _report_misplaced(self, run: _Run, found: Placement, off: np.ndarray) -> None:
        # An error comes down from a parent, so only the topmost node that has one is named.
        parents = parents_among(self._asset.parents, run.nodes)
        off = off & ~(off[:, parents] & (parents >= 0))
        for column in np.flatnonzero(off.any(axis=0)).tolist():
            sizes = np.where(
                off[:, column], np.nan_to_num(found.metres + found.degrees * 1e-6, nan=np.inf)[:, column], -1
            )
            frame = int(sizes.argmax())
            metres, degrees, stretch = (float(values[frame, column]) for values in found[:3])
            run.verdict.misplaced(self._binding.shown(run.nodes[column]), run.moment(frame), metres, degrees, stretch)

    def _report_skew(self, run: _Run, found: Placement, skins: list[int]) -> None:
        """Report skewed nodes. Bounding boxes only give an upper limit, so the vertices themselves are measured."""
        errors = np.where(found.skewed_by >= 0, found.metres, 0.0)
        bones = {bone for node in skins for bone in self._bones(node)}
        for node in {*run.nodes[(found.skewed_by >= 0).any(axis=0)].tolist(), *skins} - bones:
            mesh = self._asset.nodes[node].mesh
            columns = run.columns(self._skinning(node).nodes if node in skins else np.array([node]))
            points = np.zeros((1, 3)) if mesh is None else self._asset.meshes[mesh].positions
            by_frame = (errors + (found.skewed_by >= 0) * 1e-12)[:, columns].max(axis=1, initial=0.0)
            worst = np.argsort(-by_frame)[: max(_SKEW_BUDGET // max(len(points), 1000), 2)]
            for frame in worst[by_frame[worst] > 0].tolist():
                culprit = columns[(errors + (found.skewed_by >= 0))[frame, columns].argmax()]
                lost = run.actual[frame, columns] - run.wanted[frame, columns]
                moved = self._skinning(node).posed(points, lost) if node in skins else moved_points(lost[0], points)
                metres, degrees = farthest(moved, np.zeros(3)), found.degrees[frame, culprit]
                source = run.nodes[found.skewed_by[frame, culprit]]
                is_visible = metres > found.allowed[frame, culprit] or degrees > _VISIBLE_DEGREES
                if is_visible and self._binding.expected_of[source] >= 0:
                    run.verdict.skewed(self._binding.shown(source), run.moment(frame), metres, degrees)

    def _compare_values(self, run: _Run, node: int, shown_values: Floats) -> None:
        written, shown = self._asset.nodes[node], self._binding.shown(node)
        if written.camera:
            curves = (c for c in (run.clip.curves if run.clip else ()) if c[:2] == ("focal_length", node))
            lenses = next((curve.at(run.seconds) for curve in curves), np.array([written.camera.focal_length]))
            names, errors = ["its focal length"], (lenses[:, None] - shown_values) / 100
        elif written.mesh is not None and shown.mesh:
            keys, shapes = list(shown.mesh.shapes), self._asset.meshes[written.mesh].shapes
            pairs = [(index, keys.index(shape.name)) for index, shape in enumerate(shapes) if shape.name in keys]
            in_file, in_blender = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
            names = [f"the weight of {shapes[index].name}" for index in in_file.tolist()]
            errors = shape_weights(self._asset, run.clip, run.seconds, written.mesh)[:, in_file]
            errors = errors - shown_values[:, in_blender]
        else:
            return
        if not np.abs(errors).max(initial=0.0) <= _VALUE_TOLERANCE:
            frame, column = np.unravel_index(np.abs(errors).argmax(), errors.shape)
            size = abs(errors[frame, column]) * (100 if written.camera else 1)
            run.verdict.value_differs(shown, run.moment(int(frame)), names[column], size)

    def _compare_vertices(self, run: _Run, node: int, poses: Poses) -> None:
        """Compare the deformed vertices. Nodes are compared elsewhere, so Blender's matrices pose the file's mesh."""
        shown, mesh_index = self._binding.shown(node), self._asset.nodes[node].mesh
        assert shown.mesh is not None
        if mesh_index is None:
            if any(len(sample.positions) for sample in poses.vertices[int(self._binding.expected_of[node])]):
                run.verdict.differs(shown, "it has vertices on some frames, while the file has none", shown.mesh.hint)
            return
        mesh, column = self._asset.meshes[mesh_index], run.columns(node)
        weights = shape_weights(self._asset, run.clip, run.seconds, mesh_index)
        to_node = np.linalg.inv(self._binding.local_axes[node]).T
        for frame, positions, before_skin in poses.vertices[int(self._binding.expected_of[node])]:
            if len(positions) != len(mesh.positions):
                reason = f"its number of vertices changes over time, while the file always has {len(mesh.positions):,}"
                run.verdict.differs(shown, reason, shown.mesh.hint)
                return
            points, world = shaped_positions(mesh, weights[frame]), run.wanted[frame, column]
            wanted = moved_points(world, positions @ to_node)
            if mesh.skin and not before_skin:
                points = self._skinning(node).posed(points, run.wanted[frame, run.columns(self._skinning(node).nodes)])
            else:
                points = moved_points(world, points)
            metres = farthest(points, wanted)
            if metres <= METRES + 2 * PER_METRE * np.abs(wanted).max(initial=0.0):
                run.verdict.measured(metres)
            elif shown.mesh.limit and np.isfinite(metres):
                run.verdict.deforms_otherwise(shown, run.moment(frame), shown.mesh.limit, metres, shown.mesh.hint)
            else:
                run.verdict.measured(metres)
                run.verdict.misplaced(shown, run.moment(frame), metres, fix=shown.mesh.hint)

    def _has_skin(self, node: int) -> bool:
        mesh = self._asset.nodes[node].mesh
        return mesh is not None and bool(self._asset.meshes[mesh].skin)

    def _bones(self, node: int) -> list[int]:
        return self._skinning(node).nodes.tolist()

    def _skinning_of(self, node: int) -> Skinning:
        """The skin of a mesh. If the artist chose to limit the weights, it gets all of Blender's: that is no fault."""
        mesh, shown = self._asset.meshes[self._asset.nodes[node].mesh or 0], self._binding.shown(node).mesh
        if not (self._binding.conventions.max_weights and shown):
            return Skinning(mesh)

        def unlimited(cluster: Cluster) -> Cluster:
            vertices, weights = shown.weights.get(self._binding.weighted_id(cluster.node), cluster[1:3])
            return cluster._replace(vertices=vertices, weights=weights)

        return Skinning(mesh._replace(skin=tuple(map(unlimited, mesh.skin))))

    def _keyed_nodes(self, name: str) -> set[int]:
        """The nodes that a clip's curves can change."""
        curves = self._clips[name].curves if name in self._clips else ()
        meshes = {curve.target for curve in curves if curve.channel == "shape"}
        return {
            *with_descendants(self._children, [c.target for c in curves if c.channel in TRANSFORM_CHANNELS]),
            *(curve.target for curve in curves if curve.channel == "focal_length"),
            *(node for mesh in meshes for node in self._nodes_of_mesh[mesh]),
        }


def _report_missing(shown: ExpectedClip, verdict: Verdict) -> None:
    verdict.file_differs(f"The clip {shown.name} is missing from the file", shown.name)
