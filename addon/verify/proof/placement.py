"""Measures how far nodes are from where Blender shows them. Matrices are in metres, with a first axis for frames."""

from typing import NamedTuple

import numpy as np

from ...asset.posing import levels_of
from ...unity import batch
from ...unity.batch.arrays import Flags, Floats, Indices, ratio
from ...unity.batch.matrices import entries_by_column, skew

# How far any node may be off.
METRES, DEGREES = 1e-4, 0.01
# Blender's 32-bit error grows with the distance from the origin, and each parent adds one more rounding.
PER_METRE, _PER_PARENT = 3e-6, 6e-8
_STRETCH = 2e-4
_SKEWED = 1e-5


class Placement(NamedTuple):
    """How far N nodes are off on F frames. Each array is (F, N)."""

    metres: Floats
    degrees: Floats
    stretch: Floats
    allowed: Floats
    """How many metres each may be off."""
    skewed_by: Indices
    """The nearest skewed node at or above it, where that explains its error, and else −1."""

    @property
    def is_off(self) -> Flags:
        return ~((self.metres <= self.allowed) & (self.degrees <= DEGREES) & (self.stretch <= _STRETCH))


def placement(actual: Floats, wanted: Floats, parents: Indices, boxes: Floats) -> Placement:
    """Measure the file's world matrices, `actual`, against Blender's, `wanted`.

    `boxes` has, for each node, the centre and the half size of what it moves, in its local space.
    """
    metres, (degrees, stretch) = _reach(actual - wanted, boxes), axes_apart(actual, wanted)
    distances, depths = _reach(wanted, boxes), np.zeros(len(parents))
    for level in levels_of(parents)[1:]:
        distances[:, level] = np.maximum(distances[:, level], distances[:, parents[level]])
        depths[level] = depths[parents[level]] + 1
    allowed = METRES + distances * (PER_METRE + _PER_PARENT * depths)
    found = Placement(metres, degrees, stretch, allowed, np.full(metres.shape, -1))
    if not found.is_off.any():
        return found
    return found._replace(skewed_by=np.where(found.is_off, _skew_sources(actual, wanted, parents, allowed), -1))


def axes_apart(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """The most degrees between two matrices' axes, and the most that their lengths differ as a share."""
    axes = [entries_by_column(matrices[..., :3]) for matrices in (one, other)]
    lengths = [_lengths(each) for each in axes]
    longest = np.maximum(*lengths).max(axis=0)
    chords = _lengths(ratio(axes[0], lengths[0][:, None]) - ratio(axes[1], lengths[1][:, None]))
    # An axis that a zero scale has flattened points nowhere.
    chords = np.where(np.minimum(*lengths) <= 1e-5 * longest, 0.0, chords).max(axis=0)
    stretch = np.abs(lengths[0] - lengths[1]).max(axis=0) / np.maximum(longest, 1e-2)
    return np.degrees(2 * np.arcsin(np.minimum(chords / 2, 1.0))), stretch


def _lengths(columns: Floats) -> Floats:
    """The length of each column, of what `entries_by_column` gives."""
    return np.sqrt(np.einsum("ci...,ci...->c...", columns, columns))


def _reach(matrices: Floats, boxes: Floats) -> Floats:
    """An upper bound on the length of what the matrices make of any point in the boxes, or of the origin."""
    columns, (centres, sizes) = entries_by_column(matrices), np.ascontiguousarray(boxes.transpose(1, 2, 0))
    axes, origin = columns[:3], columns[3]
    centre = np.einsum("jifn,jn->ifn", axes, centres) + origin
    corner = np.abs(centre) + np.einsum("jifn,jn->ifn", np.abs(axes), sizes)
    return np.maximum(_lengths(corner[None])[0], _lengths(origin[None])[0])


def _skew_sources(actual: Floats, wanted: Floats, parents: Indices, allowed: Floats) -> Indices:
    """For each node, the nearest skewed node at or above it that explains its error, or −1.

    No one rotation is right for a skewed matrix, so the file's is accepted if it is about as far off as the skew.
    A node below one may keep its values relative to its true parent, or make up for what that parent has lost.
    """
    is_top = (parents < 0)[:, None, None]
    actual_parents, wanted_parents = (np.where(is_top, np.eye(4), worlds[:, parents]) for worlds in (actual, wanted))
    into_actual = batch.inverse(actual_parents)
    written, true_local = into_actual @ actual, batch.inverse(wanted_parents) @ wanted
    is_fair = np.zeros(allowed.shape, dtype=np.bool_)
    for local in (true_local, into_actual @ wanted):
        degrees, stretch = axes_apart(written, local)
        shift = batch.magnitude((actual_parents @ (written - local)[..., 3:])[..., :3, 0])
        most_degrees = DEGREES + 3 * np.degrees(np.arcsin(np.minimum(skew(local), 1.0)))
        is_fair |= (degrees <= most_degrees) & (stretch <= _STRETCH) & (shift <= allowed)
    sources = np.where(skew(true_local) > _SKEWED, np.arange(len(parents)), -1)
    for level in levels_of(parents)[1:]:
        sources[:, level] = np.where(sources[:, level] < 0, sources[:, parents[level]], sources[:, level])
    # A parent scaled to zero leaves nothing of its child to judge.
    return np.where(is_fair | ~into_actual.any(axis=(-1, -2)), sources, -1)


def with_added_nodes(wanted: Floats, actual: Floats, parents: Indices, is_added: Flags) -> Floats:
    """Blender's (F, N, 4, 4) world matrices, with each added node where its local transform puts it below its parent.

    Its parent may stand elsewhere in the file, having lost a skew, and that is no fault of what hangs below.
    """
    wanted = wanted.copy() if is_added.any() else wanted
    for node in np.flatnonzero(is_added).tolist():
        wanted[:, node] = actual[:, node]
        if (parent := parents[node]) >= 0:
            to_parent = batch.inverse(actual[:, parent])
            is_solid = to_parent.any(axis=(1, 2))
            wanted[is_solid, node] = (wanted[:, parent] @ to_parent @ actual[:, node])[is_solid]
    return wanted
