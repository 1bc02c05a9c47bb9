"""Finds the fingers of a hand."""

import numpy as np

from ...unity import batch
from ...unity_project.human_bones import FINGERS, PHALANGES
from .skeleton import Figure

# A thumb stands at least this many degrees from the other fingers, seen from the wrist.
_THUMB_SPREAD = 20.0


def find_fingers(figure: Figure, hand: int, side: str) -> dict[str, int]:
    fingers = _by_name(figure, hand)
    if fingers.keys() <= {"Thumb"}:
        fingers = _by_place(figure, hand, fingers.get("Thumb"))
    return {
        f"{side} {finger} {phalanx}": node
        for finger, chain in fingers.items()
        for phalanx, node in zip(PHALANGES, _phalanges(figure, hand, finger, chain), strict=False)
    }


def _by_name(figure: Figure, hand: int) -> dict[str, list[int]]:
    """For each finger, the longest line of joints that are named after it."""
    skeleton, below = figure.skeleton, figure.skeleton.joints_below(hand)
    fingers = {}
    for finger in (*FINGERS, "Finger"):
        named = [node for node in below if skeleton.is_named(node, finger)]
        lines = [[node for node in (*skeleton.joints_between(hand, last), last) if node in named] for last in named]
        if lines:
            fingers[finger] = max(lines, key=lambda line: (skeleton.moves_skin[line[0]], len(line)))
    # A mitten's one bone for the other fingers has no name of its own.
    if (others := fingers.pop("Finger", None)) and "Index" in fingers:
        fingers.setdefault("Middle", others)
    return fingers


def _by_place(figure: Figure, hand: int, thumb: list[int] | None) -> dict[str, list[int]]:
    """Find the fingers among the hand's unbranched chains. The thumb stands apart, and the others count from it."""
    chains = [chain for chain in _end_chains(figure, hand) if not thumb or thumb[0] not in chain]
    if len(chains) < 3 or any(len(chain) > 1 for chain in chains):
        chains = [chain for chain in chains if len(chain) > 1 or figure.skeleton.is_named(chain[0], "Finger")]
    points = np.array(figure.points)
    if thumb is None and len(chains) > 1:
        aims = batch.normalize(points[[chain[-1] for chain in chains]] - points[hand])
        spreads = batch.vector_angle(aims, aims.sum(axis=0) - aims)
        # Of two chains that are as far from each other, the shorter reach is the thumb's.
        widest = int(np.argmax(spreads - [figure.distance(hand, chain[-1]) for chain in chains]))
        if len(chains) >= len(FINGERS) or spreads[widest] > _THUMB_SPREAD:
            thumb = chains.pop(widest)
    if len(chains) > 1:
        ends = points[[chain[-1] for chain in chains]]
        across = np.linalg.svd(ends - ends.mean(axis=0))[2][0]
        toward_thumb = points[thumb[-1]] - ends.mean(axis=0) if thumb else np.array([0.0, 0.0, 1.0])
        along = batch.normalize(ends.mean(axis=0) - points[hand])
        across = across - along * (across @ along)
        chains = [chains[row] for row in np.argsort(-(ends @ across) * np.sign(across @ toward_thumb)).tolist()]
    return ({"Thumb": thumb} if thumb else {}) | dict(zip(FINGERS[1:], chains, strict=False))


def _end_chains(figure: Figure, hand: int) -> list[list[int]]:
    skeleton = figure.skeleton
    joints = [
        node
        for node in skeleton.joints_below(hand)
        if skeleton.is_plain(node)
        and skeleton.hints[node].parts <= {"Finger", "Thumb", "Hand"}
        and (skeleton.moves_skin[node] or not figure.has_weights)
    ]
    forks = {node: sum(child in joints for child in skeleton.children.get(node, ())) for node in joints}
    chains = [[node] for node in joints if not forks[node]]
    for chain in chains:
        while forks.get(skeleton.parents[chain[0]]) == 1:
            chain.insert(0, skeleton.parents[chain[0]])
    return chains


def _phalanges(figure: Figure, hand: int, finger: str, chain: list[int]) -> list[int]:
    """A finger's joints, without a palm bone near the wrist and without joints that sit on the one before."""
    if finger != "Thumb" and len(chain) > 3 and figure.distance(hand, chain[0]) < figure.distance(*chain[:2]):
        chain = chain[1:]
    return [node for last, node in zip([hand, *chain], chain, strict=False) if figure.distance(last, node) > 1e-4]
