"""Measures and words shear: a skew in a local matrix, which position, rotation and scale cannot describe."""

from collections.abc import Sequence

import numpy as np

from .. import rules
from ..findings import length_text, names_text
from ..unity import batch
from ..unity.batch.arrays import Floats
from .fault import Fault, Span, fault_on

# The most products of a point and a matrix that are held at once.
_BATCH = 200_000
_OUTLINE_DIRECTIONS = np.random.default_rng(0).normal(size=(200, 3))


def lost_by_skew(local: Floats, above: Floats) -> Floats:
    """(..., 3, 3) matrices that take a point of a node to how far it moves in the world when `local` loses its skew.

    `above` is the world matrix of the node's parent.
    """
    return (above @ (batch.trs(*batch.decompose(local)) - local))[..., :3, :3]


def landing_error(lost: Floats, points: Floats) -> float:
    """The farthest that any of `points` moves by any of the (N, 3, 3) matrices from `lost_by_skew`."""
    if len(lost) * len(points) > _BATCH:
        # The farthest point is on the outline, so a sample of that tells which matrix is the worst.
        outline = points[np.unique([(points @ direction).argmax() for direction in _OUTLINE_DIRECTIONS])]
        worst = np.argmax([batch.magnitude(outline @ matrix.T).max() for matrix in lost])
        lost = lost[worst : worst + 1]
    return float(batch.magnitude(points @ lost.swapaxes(1, 2)).max())


def shear(rule: rules.Rule, metres: float, stretches: Sequence[Span], others: int = 0) -> Fault:
    """`rule` has the advice for this case, and `others` counts the skewed bones that get no finding themselves."""
    effect = f", which Unity's Transform cannot hold, so it lands about {length_text(metres)} off"
    if others:
        effect += f". {others} more of its rig's bones are skewed less"
    return fault_on(stretches, rule, "is skewed", effect)


def shear_when_turned(stretched: str, is_bone: bool, others: Sequence[str]) -> Fault:
    """`stretched` names what is scaled unevenly above it, and `others` what else hangs from that."""
    predicate = f"will skew if a script turns it, since it hangs from {stretched}, which is scaled unevenly"
    if others:
        predicate += f". So will {names_text(others, 3)}"
    cure = f"scale {stretched} evenly" if is_bone else f"use Object > Apply > Scale on {stretched}"
    return Fault(rules.SHEAR_WHEN_TURNED.filled(change=cure), predicate)
