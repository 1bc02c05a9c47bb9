"""Meshes whose own axes, size or pivot change. A prefab that uses such a mesh shows it turned, resized or shifted."""

from collections.abc import Iterator
from itertools import permutations, product

import numpy as np

from ...asset.posing import moved_points
from ...findings import length_text
from ...unity import batch
from ...unity.batch.arrays import Floats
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
    nodes_by_change: dict[str, list[int]] = {}
    for node, *meshes in comparison.mesh_pairs():
        before, after = meshes[0].positions @ old.mesh_axes.T, meshes[1].positions @ new.mesh_axes.T
        worlds = old.hierarchy.world[0][node], new.hierarchy.world[0][comparison.successors[node]]
        if all(values.size and np.isfinite(values).all() for values in (before, after, *worlds)):
            same_order = np.array_equal(meshes[0].corner_vertices, meshes[1].corner_vertices)
            if change := _change(before, after, np.linalg.pinv(worlds[1]) @ worlds[0], same_order):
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


def _change(before: Floats, after: Floats, node_change: Floats, same_order: bool) -> str | None:
    """How the mesh moved as a whole, in words. `node_change` is the move that would leave it in place in the world."""
    size = _size(before)
    same_order = same_order and len(before) == len(after)
    sample = np.unique(np.linspace(0, len(before) - 1, _SAMPLES).astype(int))
    targets = after[sample] if same_order else after[:: len(after) // _MOST_TARGETS + 1]

    def error(move: Floats) -> float:
        """As a share of the moved mesh's size. The worst quarter may be an edit, and does not count."""
        moved = moved_points(move, before[sample])
        nearest = targets if same_order else targets[((targets**2).sum(axis=1) - 2 * moved @ targets.T).argmin(axis=1)]
        distances = np.sort(np.linalg.norm(moved - nearest, axis=1))
        return float(distances[: len(distances) - len(distances) // 4].mean() / (_size(moved) or np.nan))

    if not size or not (unmoved := error(np.eye(4))) > _SAME_PLACE:
        return None
    moves = [node_change, *_guessed_moves(before, after, node_change, same_order)]
    errors = np.nan_to_num([error(move) for move in moves], nan=np.inf)
    # Of moves that fit alike, the first is the likeliest.
    best = int(np.argmax(errors <= 1.5 * errors.min() + _SAME_PLACE))
    if errors[best] > min(_GOOD_FIT, unmoved / 4):
        return None
    is_made_up_for = np.allclose(moves[best][:3, :3], node_change[:3, :3], rtol=1e-3, atol=1e-3)
    return _described(moves[best], before, 1.01 if is_made_up_for else _ORDINARY_RESIZE)


def _size(points: Floats) -> float:
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def _guessed_moves(before: Floats, after: Floats, node_change: Floats, same_order: bool) -> Iterator[Floats]:
    def centred(linear: Floats) -> Floats:
        moved = before @ linear.T
        return affine(linear, (after.min(axis=0) + after.max(axis=0) - moved.min(axis=0) - moved.max(axis=0)) / 2)

    ratio = _size(after) / _size(before)
    yield from (affine(node_change[:3, :3]), centred(np.eye(3)), centred(node_change[:3, :3]))
    yield from (affine(ratio * np.eye(3)), centred(ratio * np.eye(3)))
    if same_order:
        # The best turn, even scale and shift, after Kabsch and Umeyama.
        start, end = before - before.mean(axis=0), after - after.mean(axis=0)
        u, strengths, vt = np.linalg.svd(end.T @ start)
        signs = np.array([1.0, 1.0, np.sign(np.linalg.det(u @ vt))])
        linear = (u * signs) @ vt * (strengths @ signs) / (start**2).sum()
        yield affine(linear, after.mean(axis=0) - linear @ before.mean(axis=0))
    yield from map(affine, _QUARTER_TURNS)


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
