"""Pairs a file's nodes with those that Blender shows, and compares all that does not change with time."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from ...asset import Asset, Light
from ...asset.posing import moved_points, with_ancestors
from ...asset.stretch import stretched_bones
from ...unity import batch
from ...unity.batch.arrays import Flags, Floats
from ...unity.batch.blocks import ROWS_IN_BLOCK, row_blocks
from ...unity.batch.matrices import affine
from .expected import Expected, ExpectedForm, ExpectedMesh, ExpectedNode, Poses
from .mesh_data import farthest_moved, kinds_of_data, shape_errors, surface_faults, weights_agree
from .placement import METRES, PER_METRE
from .verdict import Moment, Verdict

# The relative error that a bind matrix, a clipping distance or the power of a light may have.
_SHARE = 1e-4


class Binding:
    """The nodes of one file, each paired with the object or bone that it should match.

    A node here is an index into the file's nodes. An expected node is an index into those that Blender shows.
    """

    def __init__(
        self, asset: Asset, expected: Expected, index_of_id: dict[int, int], conventions: ExpectedForm
    ) -> None:
        self.asset, self.expected, self.conventions, self.verdict = asset, expected, conventions, Verdict()
        self.expected_of = np.array([index_of_id.get(node.id, -1) for node in asset.nodes], dtype=np.intp)
        """For each node, its index among the expected ones, or −1 if the export added it."""
        self.node_of = {index: node for node, index in enumerate(self.expected_of.tolist()) if index >= 0}
        """For each expected node that the file has, its node."""
        self.bone_of_leaf = {
            each.leaf: each.bone for each in stretched_bones(asset) if self.expected_of[each.bone] >= 0
        }
        """For each stretch leaf, its bone. The leaf must match all of Blender's bone, and the bone's node its head."""
        self.expected_of[list(self.bone_of_leaf)] = self.expected_of[list(self.bone_of_leaf.values())]
        local_axes = (conventions.other_axes.get(node.id, conventions.local_axes[node.kind]) for node in asset.nodes)
        self.local_axes = np.reshape(list(local_axes), (-1, 3, 3))
        self.file_to_metres = affine(asset.axes * asset.metres_per_unit)
        self.blender_to_metres = affine(conventions.file_to_metres) @ conventions.world_to_file
        self.broken: set[int] = set()
        """The nodes whose vertices cannot be compared."""

    def shown(self, node: int) -> ExpectedNode:
        """What Blender shows for a node of the file."""
        return self.expected.nodes[self.expected_of[node]]

    def weighted_id(self, node: int) -> int:
        """The id of the bone whose weights a node should have."""
        return self.asset.nodes[self.bone_of_leaf.get(node, node)].id

    def are_unscaled(self, nodes: np.ndarray) -> Flags:
        """Which of these nodes are bones that leave their scale to a stretch leaf."""
        return np.isin(nodes, list(self.bone_of_leaf.values()))

    def in_metres(self, worlds: Floats, nodes: np.ndarray) -> Floats:
        """What the world matrices of these nodes should be in the file, given Blender's."""
        return self.blender_to_metres @ worlds @ affine(self.local_axes[nodes])

    def shown_worlds(self, nodes: np.ndarray, poses: Poses) -> tuple[Floats, Flags]:
        """Blender's world matrices for these nodes on the frames of `poses`, and whether each node is there."""
        expected = self.expected_of[nodes]
        worlds = np.repeat(self.expected.base.worlds[:, expected], len(poses.frames), axis=0)
        present = np.ones(worlds.shape[:2], dtype=np.bool_)
        is_listed = np.isin(expected, poses.nodes)
        columns = np.searchsorted(poses.nodes, expected[is_listed])
        worlds[:, is_listed], present[:, is_listed] = poses.worlds[:, columns], poses.present[:, columns]
        return worlds, present

    @cached_property
    def boxes(self) -> Floats:
        """For each node, the centre and the half size of the vertices that it moves, in its local space."""
        # The last row is for the nodes without a mesh.
        of_meshes = np.array([*(_bounds(mesh.positions) for mesh in self.asset.meshes), np.zeros((2, 3))], np.float64)
        bounds = of_meshes[[-1 if node.mesh is None else node.mesh for node in self.asset.nodes]]
        for mesh in self.asset.meshes:
            for cluster in (cluster for cluster in mesh.skin if len(cluster.vertices)):
                moved = moved_points(cluster.mesh_to_bone, mesh.positions[cluster.vertices])
                bounds[cluster.node] = _bounds(np.vstack([moved, bounds[cluster.node]]))
        return np.stack([bounds[:, 0] + bounds[:, 1], bounds[:, 1] - bounds[:, 0]], axis=1) / 2

    def compare_data(self, sources: Mapping[str, str]) -> None:
        """Compare the parents, names, cameras, lights, meshes and skins, and record what differs in `verdict`.

        `sources` gives, by the name of each material in the file, the name of the one in Blender that it is made from.
        """
        ids = {node.id for node in self.asset.nodes}
        # How many metres a unit of each object's local space is at most.
        worlds = self.blender_to_metres @ self.expected.base.worlds[0, self.expected_of]
        sizes = np.linalg.norm(worlds[:, :3, :3], axis=1).max(axis=1).tolist()
        turns = (self.local_axes / np.linalg.norm(self.local_axes[:, :, :1], axis=1, keepdims=True)).swapaxes(1, 2)
        by_index = {index: self.expected.nodes[shown] for shown, index in self.node_of.items()}
        self.verdict.compared["parents"] = None
        joined = {source.id for sources in self.conventions.joined.values() for source in sources[1:]}
        unjoined = {index: node for index, node in by_index.items() if node.id not in joined}
        for index, reason in parent_faults(self.asset, self.expected, unjoined):
            self.verdict.differs(by_index[index], reason)
        compared: set[object] = set()
        for index, shown in by_index.items():
            node = self.asset.nodes[index]
            self.verdict.nodes += 1
            is_named_as_level = shown.level is not None and node.name.endswith(f"_LOD{shown.level}")
            if shown.name not in (None, node.name) and not is_named_as_level:
                self.verdict.differs(shown, f"its node is called {node.name}")
            if shown.is_collider and shown.name is not None and node.visible:
                self.verdict.differs(shown, "it is drawn although it is a collider")
            for reason in self._camera_or_light_faults(index, ids) if shown.camera or shown.light else ():
                self.verdict.differs(shown, reason)
            if shown.mesh is None or (node.mesh is None and not len(shown.mesh.mesh.positions)):
                continue
            if node.mesh is None:
                self.broken.add(index)
                self.verdict.differs(shown, "its mesh was not written")
                continue
            self.verdict.vertices += len(self.asset.meshes[node.mesh].positions)
            if (key := (node.mesh, node.materials, id(shown.mesh))) not in compared:
                compared.add(key)
                materials = [sources.get(self.asset.materials[slot].name, "") for slot in node.materials]
                self._compare_mesh(index, shown.mesh, materials, turns[index], sizes[index])
            elif len(self.asset.meshes[node.mesh].positions) != len(shown.mesh.mesh.positions):
                self.broken.add(index)
            if shown.mesh.rig in ids and shown.name is not None:
                self._compare_skin(index, shown.mesh)

    def _compare_mesh(
        self, index: int, expected: ExpectedMesh, materials: list[str], turn: Floats, size: float
    ) -> None:
        node, shown, verdict = self.asset.nodes[index], self.shown(index), self.verdict
        mesh, to_object = self.asset.meshes[node.mesh or 0], self.local_axes[index].T
        written, wanted = len(mesh.positions), len(expected.mesh.positions)
        if written != wanted:
            self.broken.add(index)
            verdict.differs(shown, f"the file has {written:,} vertices where Blender shows {wanted:,}")
            return
        verdict.compared |= dict.fromkeys(kinds_of_data(mesh))
        if node.materials:
            verdict.compared["material slots"] = None
        metres = size * farthest_moved(mesh.positions, to_object, expected.mesh.positions)
        verdict.metres = max(verdict.metres, metres)
        if not metres <= METRES:
            verdict.misplaced(shown, Moment(None, 0), metres)
        if shown.is_collider and not materials:
            expected = expected._replace(materials=())
        for reason in surface_faults(mesh, materials, expected, turn, self.conventions.triangulated):
            verdict.differs(shown, reason)
        reach = np.abs(expected.mesh.positions).max(initial=0.0) if expected.shapes else 0.0
        for name, error in shape_errors(mesh, expected, to_object):
            if not size * error <= METRES + PER_METRE * size * reach:
                verdict.differs(shown, f"its shape key {name} {'differs' if math.isfinite(error) else 'is missing'}")

    def _compare_skin(self, index: int, expected: ExpectedMesh) -> None:
        asset, shown = self.asset, self.shown(index)
        skin = asset.meshes[asset.nodes[index].mesh or 0].skin
        if not skin:
            self.verdict.differs(shown, "its skin is missing")
        if not skin or index in self.broken:
            return
        bones = [asset.nodes[cluster.node] for cluster in skin]
        written = {
            self.weighted_id(cluster.node) if bone.kind == "bone" else None: (cluster.vertices, cluster.weights)
            for bone, cluster in zip(bones, skin, strict=True)
        }
        misses_leaf = self.are_unscaled(np.array([cluster.node for cluster in skin])).any()
        if misses_leaf or not weights_agree(written, expected, self.conventions.max_weights):
            self.broken.add(index)
            self.verdict.differs(shown, "its weights differ")
        # A node that only the file has holds unweighted vertices, at the place of the mesh.
        nodes = np.array([index, *(cluster.node if self.expected_of[cluster.node] >= 0 else index for cluster in skin)])
        wanted = self.in_metres(self.expected.binds[self.expected_of[nodes]], nodes)
        links = self.file_to_metres @ np.array([cluster.bone_to_world for cluster in skin])
        in_pose = self.file_to_metres @ np.array(
            [np.zeros((4, 4)) if bone.bind_matrix is None else bone.bind_matrix for bone in bones]
        )
        of_mesh = links @ np.array([cluster.mesh_to_bone for cluster in skin])
        self.verdict.compared["bind poses"] = None
        if not (_are_close(links, wanted[1:]) and _are_close(in_pose, wanted[1:]) and _are_close(of_mesh, wanted[:1])):
            self.verdict.differs(shown, "its bind pose differs")

    def in_watts(self, light: Light, intensity: float) -> float:
        """The power in Blender that an intensity of this light stands for."""
        if light.units == "inverse-square":
            return float(intensity * 4 * math.pi**2 / batch.magnitude(self.blender_to_metres[:3, 0]) ** 2)
        return 1000 * intensity if light.units == "built-in" else intensity

    def _camera_or_light_faults(self, index: int, ids: set[int]) -> Iterator[str]:
        node, shown = self.asset.nodes[index], self.shown(index)
        if shown.data_holder in ids:
            return
        if shown.camera is not None:
            self.verdict.compared["cameras"] = None
            if (camera := node.camera) is None:
                yield "its camera was not written"
                return
            unit = batch.magnitude(self.blender_to_metres[:3, 0]) / self.asset.metres_per_unit
            if not np.allclose(
                (camera.near, camera.far), (unit * shown.camera.near, unit * shown.camera.far), _SHARE, 0
            ):
                yield "its clipping range differs"
            if (shown.camera.view is None) != (camera.orthographic_size is not None):
                yield "its projection differs"
            elif shown.camera.view:
                # The focal length itself is compared on every frame.
                lens = self.expected.base.values[int(self.expected_of[index])][0, 0]
                if not np.allclose(np.divide(camera.sensor, 2 * lens), shown.camera.view, 10 * _SHARE, 0):
                    yield "its field of view differs"
        elif shown.light is not None:
            self.verdict.compared["lights"] = None
            # A keyed light rests with no power if it starts hidden, which `compare_appearance` checks.
            is_keyed = node.id in self.asset.appearance_targets("light_power")
            if node.light is None or node.light.kind != shown.light[0]:
                yield "its light differs"
                return
            watts = self.in_watts(node.light, node.light.power)
            if not (is_keyed or math.isclose(watts, shown.light[1], rel_tol=_SHARE)):
                yield "its light differs"


def _bounds(points: Floats) -> tuple[Floats, Floats]:
    if len(points) > ROWS_IN_BLOCK:
        points = np.vstack([corner for block in row_blocks(len(points)) for corner in _bounds(points[block])])
    # numpy is ten times as quick along rows.
    axes = points.T.copy()
    return axes.min(axis=1, initial=0.0), axes.max(axis=1, initial=0.0)


def _are_close(written: Floats, wanted: Floats) -> bool:
    """Whether each axis agrees within a small share of its length, and each position within the proof's tolerance."""
    lengths = np.linalg.norm(wanted[..., :3, :], axis=-2, keepdims=True)
    allowed = np.where(np.arange(4) < 3, _SHARE * lengths, METRES + PER_METRE * lengths)
    return bool((np.abs(written - wanted)[..., :3, :] <= allowed).all())


def parent_faults(asset: Asset, expected: Expected, shown: Mapping[int, ExpectedNode]) -> Iterator[tuple[int, str]]:
    """Each node that has another parent, with what is wrong. `shown` has Blender's nodes by their index in the file.

    Nodes that only the file has are passed over, and so are those of Blender that are not in this file.
    """
    index_of = {node.id: index for index, node in shown.items()}
    parents, bones = asset.parents.tolist(), defaultdict(set)
    for index, node in shown.items():
        if node.bone is not None:
            bones[node.object].add(index)
    # The export may hang a collider, or the empty that holds it, from its piece.
    colliders = set(with_ancestors(parents, (index for index, node in shown.items() if node.is_collider)).tolist())
    for index, node in shown.items():
        written = parents[index]
        while written >= 0 and written not in shown:
            written = parents[written]
        link = expected.parents[node.id]
        bones_of_rig = bones[node.object] if link.may_be_rehung else set()
        if written in bones_of_rig or (index in colliders and link.id not in index_of):
            continue
        may_be_top = link.may_be_detached
        while link.id is not None and (link.id not in index_of or index_of[link.id] in bones_of_rig):
            link = expected.parents[link.id]
            may_be_top |= link.may_be_detached or expected.orphans_go_to_top
        wanted = -1 if link.id is None else index_of[link.id]
        if written != wanted and not (written < 0 and may_be_top):
            found, missed = (asset.nodes[each].name if each >= 0 else "nothing" for each in (written, wanted))
            yield index, f"it hangs from {found} there, and from {missed} in Blender"
