"""Matrix kernels. Matrices are (..., 4, 4), indexed [row, column], and act on column vectors."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Flags, Floats, in_blocks, ratio, shaped
from .quaternions import look_rotation, matrix_entries, matrix_to_quaternion
from .vectors import cross, dot, magnitude, perpendicular, unit

_LAST_ROW = (0.0, 0.0, 0.0, 1.0)
# Far above 32-bit rounding and far below anything that shows.
SKEW_TOLERANCE = 1e-4


def affine(linear: ArrayLike, translation: ArrayLike = (0.0, 0.0, 0.0)) -> Floats:
    """4×4 matrices from (..., 3, 3) linear parts and (..., 3) translations."""
    linear_part, offset = shaped(linear, 3, 3), shaped(translation, 3)
    out = np.empty((*np.broadcast(linear_part[..., 0], offset).shape[:-1], 4, 4))
    out[..., :3, :3], out[..., :3, 3], out[..., 3, :] = linear_part, offset, _LAST_ROW
    return out


def entries_by_column(matrices: Floats) -> Floats:
    """The upper three rows of (..., R, C) matrices as (C, 3, ...), on which sums over an axis are much quicker."""
    rank = matrices.ndim
    return np.ascontiguousarray(matrices[..., :3, :].transpose(rank - 1, rank - 2, *range(rank - 2)))


def trs(positions: ArrayLike, rotations: ArrayLike, scales: ArrayLike) -> Floats:
    """Scale, then rotate, then translate."""

    def kernel(out: Floats, position: Floats, rotation: Floats, scale: Floats) -> None:
        entries = np.empty((4, 4, out.shape[1]))
        np.multiply(matrix_entries(rotation), np.ascontiguousarray(scale), out=entries[:3, :3])
        entries[:3, 3], entries[3, :3], entries[3, 3] = position, 0.0, 1.0
        out[:] = entries.reshape(16, -1)

    flat = in_blocks(kernel, 16, shaped(positions, 3), shaped(rotations, 4), shaped(scales, 3))
    return flat.reshape(*flat.shape[:-1], 4, 4)


def inverse_orthogonal(matrices: ArrayLike) -> Floats:
    """The inverse of matrices whose axes stand at right angles, by transposing. Zeros if an axis is zero."""
    m = shaped(matrices, 4, 4)
    axes = np.swapaxes(m[..., :3, :3], -1, -2)
    squares = dot(axes, axes)
    linear = ratio(axes, squares[..., None])
    inverse = affine(linear, -(linear @ m[..., :3, 3:])[..., 0])
    return np.where(np.asarray(squares.all(axis=-1))[..., None, None], inverse, 0.0)


def determinant(matrices: ArrayLike) -> Floats:
    """By cofactors of the last row, so that whole numbers give an exact result."""
    m = shaped(matrices, 4, 4)
    minors = np.moveaxis(m[..., :3, [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]]], -3, 0)
    return dot(m[..., 3, :] * (-1.0, 1.0, -1.0, 1.0), dot(cross(minors[0], minors[1]), minors[2]))


def _is_affine(m: Floats) -> Flags:
    return np.asarray((m[..., 3, :] == _LAST_ROW).all(axis=-1))


@np.errstate(over="ignore", invalid="ignore")
def is_singular(matrices: ArrayLike) -> Flags:
    """Whether a matrix flattens space, to within rounding. Being tiny or huge does not count."""
    m = shaped(matrices, 4, 4).copy()
    m[_is_affine(m), :3, 3] = 0.0
    columns = unit(np.swapaxes(m, -1, -2))
    return np.asarray(np.abs(determinant(unit(np.swapaxes(columns, -1, -2)))) < 1e-14)


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def inverse(matrices: ArrayLike) -> Floats:
    """The general inverse. All zeros for a singular matrix, as in Unity."""
    m = shaped(matrices, 4, 4)
    axes = entries_by_column(m)[:3]
    after, before = axes[[1, 2, 0]], axes[[2, 0, 1]]
    cofactors = after[:, [1, 2, 0]] * before[:, [2, 0, 1]] - after[:, [2, 0, 1]] * before[:, [1, 2, 0]]
    volume = (axes[0] * cofactors[0]).sum(axis=0)
    linear = cofactors / volume
    offset = -(linear * np.moveaxis(m[..., :3, 3], -1, 0)).sum(axis=1)
    inverses = affine(np.moveaxis(linear, (0, 1), (-2, -1)), np.moveaxis(offset, 0, -1))
    # Adding zero turns −0 into 0.
    inverses += 0.0
    # LAPACK solves one matrix at a time and wakes its threads for each, so it gets only the unusual ones.
    is_solid = np.asarray(_is_affine(m) & (volume * volume > 1e-12 * (axes * axes).sum(axis=1).prod(axis=0)))
    if not is_solid.all():
        doubtful = m[~is_solid]
        singular = is_singular(doubtful)[:, None, None]
        inverses[~is_solid] = np.where(singular, 0.0, np.linalg.inv(np.where(singular, np.eye(4), doubtful)))
    return inverses


def change_basis(matrices: ArrayLike, basis: ArrayLike) -> Floats:
    """B·M·B⁻¹: what M does, in the coordinates that B converts to."""
    return shaped(basis, 4, 4) @ shaped(matrices, 4, 4) @ inverse(basis)


def multiply_vector(matrices: ArrayLike, vectors: ArrayLike) -> Floats:
    """Rotate and scale (..., 3) vectors, without the translation."""
    return (shaped(matrices, 4, 4)[..., :3, :3] @ shaped(vectors, 3)[..., None])[..., 0]


def multiply_point_3x4(matrices: ArrayLike, points: ArrayLike) -> Floats:
    """Transform (..., 3) points, ignoring the last row."""
    return multiply_vector(matrices, points) + shaped(matrices, 4, 4)[..., :3, 3]


def multiply_point(matrices: ArrayLike, points: ArrayLike) -> Floats:
    """Transform (..., 3) points and divide by w, so projections work too. Zero where w is zero."""
    last_row = shaped(matrices, 4, 4)[..., 3, :]
    w = dot(last_row[..., :3], points) + last_row[..., 3]
    return ratio(multiply_point_3x4(matrices, points), w[..., None])


def handedness(matrices: ArrayLike) -> Floats:
    """−1 where a matrix mirrors, else 1."""
    m = shaped(matrices, 4, 4)
    return np.where(dot(cross(m[..., :3, 0], m[..., :3, 1]), m[..., :3, 2]) < 0, -1.0, 1.0)


def _completed(axes: Floats) -> Floats:
    """Fill the zero rows of (n, 3, 3) unit axes so that each set is a rotation."""
    present = axes.any(axis=-1)
    rows = np.arange(len(axes))
    kept = present.argmax(axis=-1)
    axes[~present.any(axis=-1)] = np.eye(3)
    lone = present.sum(axis=-1) == 1
    axes[rows[lone], (kept[lone] + 1) % 3] = perpendicular(axes[rows[lone], kept[lone]])
    normals = unit(cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]]))
    return np.where(axes.any(axis=-1, keepdims=True), axes, normals)


def decompose(matrices: ArrayLike, signs: ArrayLike | None = None) -> tuple[Floats, Floats, Floats]:
    """Position, rotation and scale. Scale is the length of each axis, so a skew is lost.

    `signs` gives the sign of each scale, and its product must be the matrix's `handedness`. Without it a
    mirror is put on X, as in Unity. An axis of zero length takes its direction from the others.
    """
    m = shaped(matrices, 4, 4)
    if signs is None:
        signs = np.where(np.arange(3) == 0, handedness(m)[..., None], 1.0)
    axes = np.swapaxes(m[..., :3, :3], -1, -2)
    scale = magnitude(axes) * np.asarray(signs, dtype=np.float64)
    directions = ratio(axes, scale[..., None])
    flat = ~scale.all(axis=-1)
    if flat.any():
        directions[flat] = _completed(directions[flat])
    return m[..., :3, 3].copy(), matrix_to_quaternion(np.swapaxes(directions, -1, -2)), scale


def nearest_rotation(matrices: ArrayLike) -> Floats:
    """Unity's Matrix4x4.rotation: the rotation closest to each matrix, so a mirror is taken off its shortest axis.

    Where the shortest axes of a mirror are equally long, rounding decides in Unity. Here the first of them is taken.
    """
    m = shaped(matrices, 4, 4)
    lengths = magnitude(np.swapaxes(m[..., :3, :3], -1, -2))
    shortest = (lengths <= lengths.min(axis=-1, keepdims=True) * (1.0 + 1e-6)).argmax(axis=-1, keepdims=True)
    rotations = decompose(m, np.where(np.arange(3) == shortest, handedness(m)[..., None], 1.0))[1]
    skewed = skew(m) > SKEW_TOLERANCE
    left, _, right = np.linalg.svd(m[skewed][:, :3, :3])
    left[..., 2] *= np.linalg.det(left @ right)[:, None]
    rotations[skewed] = matrix_to_quaternion(left @ right)
    return rotations


def skew(matrices: ArrayLike) -> Floats:
    """The largest cosine between two axes: 0 for a matrix that is position, rotation and scale."""
    axes = unit(np.swapaxes(shaped(matrices, 4, 4)[..., :3, :3], -1, -2))
    return np.abs(dot(axes, axes[..., [1, 2, 0], :])).max(axis=-1)


def valid_trs(matrices: ArrayLike) -> Flags:
    """Whether a matrix is finite, affine, has no zero axis, and has a `skew` of 1e-4 or less."""
    m = shaped(matrices, 4, 4)
    finite = np.isfinite(m).all(axis=(-1, -2))
    m = np.where(np.asarray(finite)[..., None, None], m, 0.0)
    is_solid = (np.abs(m[..., 3, :] - _LAST_ROW) < 1e-9).all(axis=-1) & m[..., :3, :3].any(axis=-2).all(axis=-1)
    return is_solid & (skew(m) <= SKEW_TOLERANCE)


def look_at(source: ArrayLike, target: ArrayLike, up: ArrayLike) -> Floats:
    """Unity's Matrix4x4.LookAt: an object at `source` that faces `target`. It is not a view matrix."""
    return trs(source, look_rotation(shaped(target, 3) - shaped(source, 3), up), np.ones(3))


def view_matrix(positions: ArrayLike, rotations: ArrayLike) -> Floats:
    """A camera's `worldToCameraMatrix`, in which it looks down −Z."""
    return inverse_orthogonal(trs(positions, rotations, (1.0, 1.0, -1.0)))
