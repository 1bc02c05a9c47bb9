"""Meshes whose own axes, size or pivot change. A prefab that uses such a mesh shows it turned, resized or shifted."""

from functools import cached_property
from itertools import compress, permutations, product

import numpy as np

from ...asset import Mesh
from ...asset.posing import moved_points
from ...findings import length_text
from ...unity import batch
from ...unity.batch.arrays import Floats
from ...unity.batch.blocks import extent
from ...unity.batch.matrices import affine
from .comparison import Comparison, Difference, listed

_SAMPLES = 96
_MOST_TARGETS = 40_000
# As shares of a mesh's size.
_SAME_PLACE = 1e-4
_GOOD_FIT = 0.03
_LEAST_SHIFT = 0.02
_LEAST_DEGREES = 1.0
# A mesh may be made this much larger or smaller as an ordinary edit, unless its node makes up for it.
_ORDINARY_RESIZE = 1.25
_QUARTER_TURNS = [
    turn
    for order, signs in product(permutations(range(3)), product((1.0, -1.0), repeat=3))
    if np.linalg.det(turn := np.diag(signs)[list(order)]) > 0
]


@np.errstate(all="ignore")
def changed_mesh_spaces(comparison: Comparison) -> list[Difference]:
    old, new = comparison.old, comparison.new
    pairs: dict[int, _MeshPair] = {}
    # Instances share their meshes.
    moved: dict[tuple[int, int], _MeshPair | None] = {}
    for node, old_mesh, new_mesh in comparison.mesh_pairs:
        if (key := (id(old_mesh), id(new_mesh))) not in moved:
            found = _MeshPair(old_mesh, old.mesh_axes, new_mesh, new.mesh_axes)
            moved[key] = found if found.has_moved else None
        if pair := moved[key]:
            pairs[node] = pair
    before = old.hierarchy.world[0][list(pairs)]
    after = new.hierarchy.world[0][[comparison.successors[node] for node in pairs]]
    is_finite = np.isfinite(before).all(axis=(1, 2)) & np.isfinite(after).all(axis=(1, 2))
    node_changes = np.linalg.pinv(after[is_finite]) @ before[is_finite]
    nodes_by_change: dict[str, list[int]] = {}
    for node, node_change in zip(compress(pairs, is_finite), node_changes, strict=True):
        if change := pairs[node].change(node_change):
            nodes_by_change.setdefault(change, []).append(node)
    return [
        Difference(
            old.names[nodes[0]],
            f"The mesh of {listed([old.names[node] for node in nodes])} {change}."
            " Whatever uses the mesh itself, or stores its object's transform, changes with it.",
            "Restore its origin, rotation and scale.",
            comparison.ids_on(nodes, ["Mesh", "Transform"]),
            by_conventions=True,
        )
        for change, nodes in nodes_by_change.items()
    ]


class _MeshPair:
    """The vertices of an old mesh and of the new one, in Unity's axes."""

    def __init__(self, old: Mesh, old_axes: Floats, new: Mesh, new_axes: Floats) -> None:
        self._before, self._after = before, after = old.positions @ old_axes.T, new.positions @ new_axes.T
        self._same_order = len(before) == len(after) and np.array_equal(old.corner_vertices, new.corner_vertices)
        self._changes: dict[bytes, str | None] = {}
        self.has_moved = (
            not (self._same_order and np.array_equal(before, after))
            and all(points.size and np.isfinite(points).all() for points in (before, after))
            and _size(before) > 0
            and self._unmoved_error > _SAME_PLACE
        )

    def change(self, node_change: Floats) -> str | None:
        """How the mesh moved as a whole, in words. `node_change` is the move that would leave it in its place."""
        if (key := (node_change.round(9) + 0.0).tobytes()) not in self._changes:
            self._changes[key] = self._change(node_change)
        return self._changes[key]

    def _change(self, node_change: Floats) -> str | None:
        turn = node_change[:3, :3]
        moves = [node_change, affine(turn), self._centred(np.eye(3)), self._centred(turn)]
        errors = np.nan_to_num([*map(self._error, moves), *self._other_guesses[1]], nan=np.inf)
        # Of moves that fit alike, the first is the likeliest.
        best = int(np.argmax(errors <= 1.5 * errors.min() + _SAME_PLACE))
        if errors[best] > min(_GOOD_FIT, self._unmoved_error / 4):
            return None
        move = [*moves, *self._other_guesses[0]][best]
        is_made_up_for = np.allclose(move[:3, :3], turn, rtol=1e-3, atol=1e-3)
        return _described(move, self._before, 1.01 if is_made_up_for else _ORDINARY_RESIZE)

    @cached_property
    def _other_guesses(self) -> tuple[list[Floats], list[float]]:
        """The moves to try that do not depend on the node, and their errors."""
        before, after = self._before, self._after
        resize = _size(after) / _size(before) * np.eye(3)
        moves = [affine(resize), self._centred(resize)]
        if self._same_order:
            # The best turn, even scale and shift, after Kabsch and Umeyama.
            start, end = before - before.mean(axis=0), after - after.mean(axis=0)
            u, strengths, vt = np.linalg.svd(end.T @ start)
            signs = np.array([1.0, 1.0, np.sign(np.linalg.det(u @ vt))])
            linear = (u * signs) @ vt * (strengths @ signs) / (start**2).sum()
            moves.append(affine(linear, after.mean(axis=0) - linear @ before.mean(axis=0)))
        moves += map(affine, _QUARTER_TURNS)
        return moves, list(map(self._error, moves))

    def _centred(self, linear: Floats) -> Floats:
        moved, after = self._before @ linear.T, self._after
        return affine(linear, (after.min(axis=0) + after.max(axis=0) - moved.min(axis=0) - moved.max(axis=0)) / 2)

    @cached_property
    def _unmoved_error(self) -> float:
        return self._error(np.eye(4))

    @cached_property
    def _samples(self) -> tuple[Floats, Floats]:
        """Some old vertices, and the new ones that they may have become."""
        sample, after = np.unique(np.linspace(0, len(self._before) - 1, _SAMPLES).astype(int)), self._after
        return self._before[sample], after[sample] if self._same_order else after[:: len(after) // _MOST_TARGETS + 1]

    def _error(self, move: Floats) -> float:
        """As a share of the moved mesh's size. The worst quarter may be an edit, and does not count."""
        moved, targets = moved_points(move, self._samples[0]), self._samples[1]
        if not self._same_order:
            targets = targets[((targets**2).sum(axis=1) - 2 * moved @ targets.T).argmin(axis=1)]
        distances = np.sort(np.linalg.norm(moved - targets, axis=1))
        return float(distances[: len(distances) - len(distances) // 4].mean() / (_size(moved) or np.nan))


def _size(points: Floats) -> float:
    return float(np.linalg.norm(extent(points)))


def _described(move: Floats, before: Floats, least_resize: float) -> str | None:
    u, stretches, vt = np.linalg.svd(move[:3, :3])
    parts = []
    if np.linalg.det(u @ vt) < 0:
        parts.append("is mirrored")
    else:
        degrees = float(batch.quaternion_angle(batch.matrix_to_quaternion(u @ vt), (0.0, 0.0, 0.0, 1.0)))
        if degrees > _LEAST_DEGREES:
            parts.append(f"is turned by {degrees:.0f}° in its own axes")
    is_resized = max(stretches[0], 1 / stretches[2]) > least_resize
    if is_resized:
        factors = dict.fromkeys(f"{stretch:.3g}" for stretch in stretches[[2, 0]])
        parts.append(f"is {' to '.join(factors)} times its old size")
    # A resize about the mesh's middle, or about any point within it, is no new pivot.
    shift = float(np.linalg.norm(move[:3, 3]))
    allowance = 0.0 if is_resized else abs(stretches[0] - 1) * float(np.linalg.norm(before, axis=1).max())
    if shift > _LEAST_SHIFT * _size(before) * stretches[0] + allowance:
        parts.append(f"has its pivot moved by {length_text(shift)}")
    return listed(parts) if parts else None
