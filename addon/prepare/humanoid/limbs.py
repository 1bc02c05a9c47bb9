"""Finds a rig's arms and legs, as the chains of three joints that are most like them, and the fingers of its hands."""

import math
import operator
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from ...unity import batch
from ...unity_project.human_bones import FINGERS, PHALANGES, SIDES
from .skeleton import Figure

LEG = ("UpperLeg", "LowerLeg", "Foot")
ARM = ("UpperArm", "LowerArm", "Hand")

_MOST_BONES_IN_A_SEGMENT = 6
_CANDIDATES_FOR_A_SIDE = 12
# A chain that scores less is no limb. A nameless limb of usual proportions scores about 0.
_LEAST_SCORE = -5.0
# The usual length of each limb, as a share of the figure's height.
_USUAL_LENGTH = {LEG: 0.5, ARM: 0.33}
_TRUNK = frozenset({"Hips", "Pelvis", "Spine", "Neck", "Head", "Shoulder"})
# A thumb stands at least this many degrees from the other fingers, seen from the wrist.
_THUMB_SPREAD = 20.0


class Limb(NamedTuple):
    score: float
    joints: tuple[int, int, int]


def find_limbs(
    figure: Figure, parts: tuple[str, str, str], chosen: Mapping[str, int | None], taken: set[int]
) -> tuple[float, dict[str, int]]:
    """The score and the joints of the best pair of arms or legs outside `taken`. `chosen` joints score higher."""
    chains = [
        Limb(_segments_score(figure, chain, parts) + _build_score(figure, chain, parts), chain)
        for chain in _chains(figure)
        if taken.isdisjoint(chain) and (chain[2] in chosen.values() or not _starts_too_early(figure, chain, parts))
    ]
    candidates: list[list[Limb | None]] = []
    for side, sign in zip(SIDES, (1, -1), strict=True):
        wanted = [chosen.get(side + part) for part in parts]
        limbs = [
            Limb(score + _side_score(figure, chain, sign) + 20.0 * sum(map(operator.eq, chain, wanted)), chain)
            for score, chain in chains
        ]
        best = sorted(limbs, reverse=True)[:_CANDIDATES_FOR_A_SIDE]
        candidates.append([*(limb for limb in best if limb.score > _LEAST_SCORE), None])
    score, pair = max(((_pair_score(figure, *pair), pair) for pair in product(*candidates)), key=lambda row: row[0])
    return score, {
        side + part: joint
        for side, limb in zip(SIDES, pair, strict=True)
        if limb
        for part, joint in zip(parts, limb.joints, strict=True)
    }


def _chains(figure: Figure) -> Iterator[tuple[int, int, int]]:
    """Every three joints of one line of descent that could be a limb."""
    skeleton, joints = figure.skeleton, set(figure.joints)
    above = {}
    for node in figure.joints:
        near = skeleton.ancestors(node)[:_MOST_BONES_IN_A_SEGMENT]
        above[node] = [ancestor for ancestor in near if ancestor in joints and figure.distance(ancestor, node) > 0.02]
    return ((upper, lower, end) for end in figure.joints for lower in above[end] for upper in above[lower])


def _starts_too_early(figure: Figure, chain: tuple[int, int, int], parts: tuple[str, str, str]) -> bool:
    """Whether the chain only has three joints because it borrows from the trunk, as in an arm that has no hand.

    A joint then bears the name of a part further up. So does one that was extruded and never renamed, such as
    `forearm.001` for a hand, but that limb has the proportions of a whole one.
    """
    skeleton = figure.skeleton
    names = [skeleton.hints[node].parts for node in chain]
    first, second = figure.distance(*chain[:2]), figure.distance(*chain[1:])
    if parts is ARM and parts[0] not in names[0] and abs(figure.points[chain[0]][0]) < 0.01:
        return True
    if not any(names):
        return first < 0.55 * second
    early = [place for place in (1, 2) if names[place] and names[place] <= _TRUNK.union(parts[:place])]
    if not early:
        return False
    parent = skeleton.parents[chain[0]]
    starts_midway = bool(names[0]) and parent >= 0 and skeleton.hints[parent].parts == names[0] == {parts[0]}
    is_whole = 0.65 < first / second < 1.55 and first + second > 0.65 * _USUAL_LENGTH[parts] and not starts_midway
    return not (is_whole and all(names[place] >= names[place - 1] for place in early))


def _segments_score(figure: Figure, chain: tuple[int, int, int], parts: tuple[str, str, str]) -> float:
    """Score a chain's proportions: a limb is long, its two segments are alike, and bones within only divide them."""
    upper, lower, end = chain
    first, second = figure.distance(upper, lower), figure.distance(lower, end)
    return (
        sum(map(figure.skeleton.suitability, chain, parts))
        - 7.5 * figure.has_weights
        + 3.0 * math.log(min((first + second) / _USUAL_LENGTH[parts], 1.3))
        - min(6.0 * math.log(first / second / 1.05) ** 2, 5.0)
        - _division_cost(figure, upper, lower, parts[0])
        - _division_cost(figure, lower, end, parts[1])
    )


def _division_cost(figure: Figure, start: int, stop: int, part: str) -> float:
    """The penalty for joints within a segment. Twist bones lie evenly along it, but a skipped elbow does not."""
    skeleton, length = figure.skeleton, figure.distance(start, stop)
    between = skeleton.joints_between(start, stop)
    cost = 0.0
    for count, node in enumerate(between, start=1):
        before, after = figure.distance(start, node) / length, figure.distance(node, stop) / length
        detour = math.sqrt(max((before + after) ** 2 - 1.0, 0.0)) / 2
        if skeleton.hints[node].is_helper:
            cost += min(4.0 * detour, 1.0)
        elif skeleton.hints[node].parts == {part}:
            # Below a Shoulder, an UpperArm is where the arm starts. Below another UpperArm, it is its second half.
            cost += min(4.0 * detour, 1.0) + 2.0 * (skeleton.hints[start].parts != {part})
        else:
            uneven = min(abs(before - count / (len(between) + 1)), before, after)
            cost += min(0.3 + 6.0 * uneven + 10.0 * detour, 3.0)
    return cost


def _build_score(figure: Figure, chain: tuple[int, int, int], parts: tuple[str, str, str]) -> float:
    """Score a chain's place: legs run down to the ground, and arms start high and end where the fingers branch."""
    (x, top, depth), _, (_, bottom, _) = (figure.points[node] for node in chain)
    slant = 1.0 - (top - bottom) / max(figure.distance(chain[0], chain[2]), 1e-9)
    if parts is LEG:
        return -min(10.0 * slant, 5.0) - min(15.0 * max(bottom - 0.12, 0.0), 5.0) - 3.0 * (abs(x) < 0.01)
    branches = sum(child in figure.skeleton.children for child in figure.skeleton.children.get(chain[2], ()))
    return (
        2.0 * (branches >= 2)
        - min(20.0 * max(0.55 - top, 0.0), 5.0)
        - min(60.0 * max(0.06 - abs(x), 0.0), 3.0)
        # Hair hangs straight down, and wings start behind the back.
        - 30.0 * max(0.08 - slant, 0.0)
        - min(40.0 * max(-depth - 0.04, 0.0), 3.0)
    )


def _side_score(figure: Figure, chain: tuple[int, int, int], sign: int) -> float:
    named = sum(figure.skeleton.hints[node].side * sign for node in chain)
    reach = sign * (figure.points[chain[0]][0] + figure.points[chain[1]][0]) / 2
    return (0.5 * named if named >= 0 else 8.0 * named) - 8.0 * (reach < 0.01 and named < 2)


def _pair_score(figure: Figure, left: Limb | None, right: Limb | None) -> float:
    """Score two limbs as a pair, the higher the better they mirror each other."""
    if left is None or right is None:
        lone = left or right
        return _LEAST_SCORE + (lone.score if lone else _LEAST_SCORE) - 3.0
    if set(left.joints) & set(right.joints):
        return -math.inf
    mirrored = [(-x, y, z) for x, y, z in (figure.points[node] for node in right.joints)]
    apart = sum(math.dist(figure.points[node], point) for node, point in zip(left.joints, mirrored, strict=True))
    depths = [len(figure.skeleton.ancestors(limb.joints[2])) for limb in (left, right)]
    lengths = [figure.distance(a, b) + figure.distance(b, c) for a, b, c in (left.joints, right.joints)]
    unlike = min(15.0 * apart, 3.0) + min(abs(depths[0] - depths[1]), 2.0)
    return left.score + right.score - unlike - min(10.0 * abs(math.log(lengths[0] / lengths[1])), 4.0)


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
