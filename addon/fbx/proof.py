"""Reads a written file back, imports it by Unity's rule, and measures it against what Blender shows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..convert.axes import FLIP_X
from ..convert.importer import imported
from ..convert.routes.shared import FBX_TURNS, of_parents
from ..convert.snapshot import Kind
from ..settings import Settings
from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, Indices, ratio
from ..unity.batch.matrices import affine, skew
from .binary import damage_named
from .curves import TakeCurves
from .document import Document
from .meshes import Mesh
from .nodes import Nodes
from .verdict import Moment, Verdict

METRES, DEGREES = 1e-4, 0.01
# Blender's own 32-bit error grows with the distance from the origin.
_PER_METRE = 3e-6
# Each parent adds one more rounding.
_PER_PARENT = 6e-8
_STRETCH = 2e-4
_SKEWED = 1e-5
_VISIBLE_DEGREES = 0.05

# Aiming a camera or light changes neither its place nor the file's truth.
_IMPORTER = Settings(import_cameras=False, import_lights=False)


class Expected(NamedTuple):
    number: int
    name: str
    kind: Kind
    object: str
    bone: str | None
    vertices: Floats | None = None
    """Of a mesh that nothing deforms."""
    limit: str | None = None
    """Why FBX cannot deform it as Blender does."""
    hint: str = ""


class Sighting(NamedTuple):
    """The expected nodes in one pose, in Blender's axes and unit."""

    world: Floats
    present: Flags
    """False for an instance that is gone in this pose."""
    soft: Mapping[int, Floats]
    """The vertices of the meshes that deform, in their own space."""
    linear: Mapping[int, tuple[Indices, Floats]]
    """For a mesh with a `limit`: some vertices, and where linear skinning puts them in the world."""
    unwritten: Mapping[str, str]


class Prover:
    """All is measured in Blender's axes and in metres."""

    @damage_named()
    def __init__(self, path: Path, expected: Sequence[Expected], axes: Floats, metres: float, origin: Floats) -> None:
        """`axes` turns Blender's into the file's. `origin` is the point of Blender's world at its zero."""
        document = Document.read(path)
        self.verdict = Verdict()
        self._nodes, self._metres = Nodes(document), metres
        self._takes = {stack.name: TakeCurves(document, stack) for stack in document.all(b"AnimationStack")}
        self._expected: dict[int, Expected] = {}
        # For each of the file's rows, its place among the expected nodes.
        self._places = np.zeros(len(self._nodes.elements), dtype=np.intp)
        for place, node in enumerate(expected):
            row = self._nodes.row_of.get(node.number)
            if row is None or self._nodes.elements[row].name != node.name:
                self.verdict.missing(node.object, node.bone, "its node was not written")
            else:
                self._expected[row], self._places[row] = node, place
        self._known = np.isin(np.arange(len(self._places)), list(self._expected))
        own_axes = {"bone": np.eye(3), **FBX_TURNS}
        self._frames = affine(
            np.reshape([own_axes.get(expected[place].kind, axes.T) for place in self._places.tolist()], (-1, 3, 3))
        )
        self._from_unity = affine(axes.T @ FLIP_X, origin * metres)
        self._unit = self._nodes.model(None).metres_per_unit
        self._read_meshes(document)
        self.verdict.nodes = len(self._expected)

    @damage_named()
    @np.errstate(all="ignore")
    def compare(self, seen: Sighting, moment: Moment, seconds: float) -> None:
        """A moment without a take is judged against the file's static values."""
        take = self._takes.get(moment.take or "")
        tree = imported(self._nodes.model(take, seconds), _IMPORTER)
        actual = self._from_unity @ tree.world[0] @ affine(FLIP_X)
        wanted = seen.world[self._places] @ self._frames
        wanted[:, :3, 3] *= self._metres
        reachable, skewed_by = _without_skew(wanted, actual, self._nodes.parents)
        allowed = METRES + self._rounding(wanted)

        metres, degrees, stretch = self._apart(actual, reachable)
        off = ~((metres <= allowed) & (degrees <= DEGREES) & (stretch <= _STRETCH))
        counted = self._known & seen.present[self._places]
        self.verdict.measured(metres[counted], degrees[counted])
        for row in np.flatnonzero(off & counted).tolist():
            self.verdict.mismatch(self._expected[row], moment, metres[row], degrees[row], stretch[row])
        for row in np.flatnonzero(self._known & ~counted).tolist():
            self.verdict.missing(
                self._expected[row].object, None, "its instances come and go, which an FBX cannot hold"
            )
        for name, reason in seen.unwritten.items():
            self.verdict.missing(name, None, reason)

        if (skewed_by >= 0).any():
            metres, degrees, _ = self._apart(reachable, wanted)
            for row in np.flatnonzero((skewed_by >= 0) & ((metres > allowed) | (degrees > _VISIBLE_DEGREES))).tolist():
                self._blame_skew(skewed_by[row], moment, metres[row], degrees[row])
        into_metres = affine(np.eye(3) * self._unit)
        for row, mesh in self._soft.items():
            points = mesh.shaped(take, seconds)
            culprit = max((row, *mesh.bones), key=lambda link: (skewed_by[link] >= 0, degrees[link]))
            placed = mesh.placed(points, row, (actual if skewed_by[culprit] < 0 else wanted) @ into_metres)
            self._compare_vertices(row, placed, seen, moment, allowed[row])
            if skewed_by[culprit] >= 0:
                distance = _farthest(mesh.placed(points, row, actual @ into_metres), placed)
                if distance > allowed[row]:
                    self._blame_skew(skewed_by[culprit], moment, distance, degrees[culprit])
        self.verdict.frames.add(moment)

    def _read_meshes(self, document: Document) -> None:
        """A rigid mesh is compared once, in its own space. After that its outermost vertices stand for it."""
        self._soft: dict[int, Mesh] = {}
        self._corners = np.zeros((len(self._places), 7, 3))
        self._errors = np.zeros(len(self._places))
        meshes: dict[int, Mesh] = {}
        compared: dict[tuple[int, int], tuple[Floats, float]] = {}
        for row, node in self._expected.items():
            geometries = document.below(node.number, b"Geometry")
            if node.kind == "mesh" and not geometries:
                self.verdict.missing(node.object, None, "its mesh was not written")
            for geometry in geometries:
                if geometry.id not in meshes:
                    meshes[geometry.id] = Mesh(document, geometry, self._nodes.row_of)
                mesh = meshes[geometry.id]
                self.verdict.vertices += len(mesh.vertices)
                if node.vertices is None or not mesh.is_rigid:
                    self._soft[row] = mesh
                elif len(node.vertices) != len(mesh.vertices):
                    self.verdict.missing(node.object, None, _counts(len(mesh.vertices), len(node.vertices)))
                elif len(mesh.vertices):
                    if (pair := (geometry.id, id(node.vertices))) not in compared:
                        points = node.vertices @ (self._frames[row, :3, :3] * self._metres)
                        outermost = points[np.concatenate([points.argmin(axis=0), points.argmax(axis=0)])]
                        compared[pair] = outermost, _farthest(points, mesh.vertices * self._unit)
                    self._corners[row, 1:], self._errors[row] = compared[pair]

    def _apart(self, a: Floats, b: Floats) -> tuple[Floats, Floats, Floats]:
        """For each node: metres between its points, degrees between its axes, and their relative stretch."""
        gap = batch.magnitude(batch.multiply_point_3x4((a - b)[:, None], self._corners)).max(axis=1)
        return gap + self._errors * batch.magnitude(_axes(b)).max(axis=1), *_axes_apart(a, b)

    def _rounding(self, world: Floats) -> Floats:
        own = batch.magnitude(batch.multiply_point_3x4(world[:, None], self._corners)).max(axis=1).tolist()
        depths = [0] * len(own)
        for row, parent in enumerate(self._nodes.parents.tolist()):
            if parent >= 0:
                own[row], depths[row] = max(own[row], own[parent]), depths[parent] + 1
        return np.array(own) * (_PER_METRE + _PER_PARENT * np.array(depths))

    def _blame_skew(self, row: int, moment: Moment, metres: float, degrees: float) -> None:
        if row in self._expected:
            self.verdict.shear(self._expected[row], moment, metres, degrees)

    def _compare_vertices(self, row: int, placed: Floats, seen: Sighting, moment: Moment, allowed: float) -> None:
        node, place = self._expected[row], int(self._places[row])
        own, world = seen.soft.get(place, node.vertices), seen.world[place] * self._metres
        assert own is not None
        if len(own) != len(placed):
            self.verdict.missing(node.object, None, _counts(len(placed), len(own)))
            return
        allowed += _PER_METRE * np.abs(placed).max(initial=0.0)
        distance = _farthest(placed, own @ world[:3, :3].T + world[:3, 3])
        if distance > allowed and place in seen.linear:
            self.verdict.deforms_otherwise(node, moment, distance)
            sample, linear = seen.linear[place]
            distance = _farthest(placed[sample], linear * self._metres)
        self.verdict.measured(np.array([distance]), np.zeros(1))
        if not distance <= allowed:
            self.verdict.mismatch(node, moment, distance, 0.0, 0.0, node.hint)


def _counts(written: int, shown: int) -> str:
    return f"the file has {written:,} of its vertices where Blender shows {shown:,}"


def _farthest(a: Floats, b: Floats) -> float:
    return float(np.sqrt(np.square(a - b).sum(axis=1).max(initial=0.0)))


def _axes(matrices: Floats) -> Floats:
    return np.swapaxes(matrices[..., :3, :3], -1, -2)


def _axes_apart(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    lengths = batch.magnitude(_axes(a)), batch.magnitude(_axes(b))
    longest = np.maximum(*lengths).max(axis=-1, keepdims=True)
    # An axis that a zero scale has flattened points nowhere.
    aimed = np.minimum(*lengths) > 1e-5 * longest
    degrees = np.where(aimed, batch.vector_angle(_axes(a), _axes(b)), 0.0)
    return degrees.max(axis=-1), ratio(np.abs(lengths[0] - lengths[1]), np.maximum(longest, 1e-2)).max(axis=-1)


def _without_skew(wanted: Floats, actual: Floats, parents: Indices) -> tuple[Floats, Indices]:
    """The best that position, rotation and scale can do, and each node's nearest skewed ancestor or −1.

    No one rotation is right for a skewed matrix, so the file's is accepted if it is about as far off as the skew.
    """
    local = batch.inverse(of_parents(wanted, parents, np.eye(4))) @ wanted
    amount = skew(local)
    skewed_by = np.where(amount > _SKEWED, np.arange(len(parents)), -1)
    if (skewed_by < 0).all():
        return wanted, skewed_by
    written = batch.inverse(of_parents(actual, parents, np.eye(4))) @ actual
    degrees, stretch = _axes_apart(written, local)
    fair = (skewed_by >= 0) & (degrees <= 3 * np.degrees(np.arcsin(np.minimum(amount, 1.0)))) & (stretch <= _STRETCH)
    local[fair, :3, :3] = written[fair, :3, :3]
    reachable = wanted.copy()
    for row, parent in enumerate(parents.tolist()):
        if skewed_by[row] < 0 and parent >= 0:
            skewed_by[row] = skewed_by[parent]
        if skewed_by[row] >= 0:
            reachable[row] = local[row] if parent < 0 else reachable[parent] @ local[row]
    return reachable, skewed_by
