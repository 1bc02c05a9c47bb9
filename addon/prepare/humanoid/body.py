"""Maps a whole body to Unity's Humanoid: first the limbs, and from those the hips, the spine and the head."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import product

import numpy as np

from ...unity_project.human_bones import SIDES
from .limbs import ARM, LEG, find_fingers, find_limbs
from .skeleton import Figure, Skeleton

Nodes = dict[str, int | None]
# As shares of the figure's height: how far above the arms a head starts at least, usually and at most.
_LEAST_RISE = 0.07
_USUAL_RISE = 0.11
_MOST_RISE = 0.17
_USUAL_ARM_HEIGHT = 0.87
_LONGEST_NECK_BONE = 0.09
_LEAST_HEAD_SCORE = -1.0


def map_body(skeleton: Skeleton, chosen: Mapping[str, int | None]) -> Nodes:
    """The node for each of Unity's Humanoid names. Those that the artist has `chosen` stay, and guide the others."""
    figures = [Figure(skeleton, joints) for joints in skeleton.rigs() if len(joints) >= 3]
    if not figures:
        return dict(chosen)
    _, figure, limbs = max((_limbs_of(figure, chosen) for figure in figures), key=lambda row: row[0])
    nodes: Nodes = {**_named_limbs(figure, limbs), **limbs, **chosen}
    legs, arms = _present(nodes, "UpperLeg"), _present(nodes, "UpperArm")
    head = nodes.setdefault("Head", _find_head(figure, arms, legs))
    upper_body = arms if head is None else [*arms, head]
    hips = nodes.setdefault("Hips", _hips(figure, legs, upper_body))

    found = _spine(figure, hips, upper_body, nodes)
    for side, sign in zip(SIDES, (1, -1), strict=True):
        if (arm := nodes.get(f"{side}UpperArm")) is not None:
            found[f"{side}Shoulder"] = _shoulder(figure, arm, upper_body)
        if (foot := nodes.get(f"{side}Foot")) is not None:
            found[f"{side}Toes"] = _toes(figure, foot)
        if (hand := nodes.get(f"{side}Hand")) is not None:
            found |= find_fingers(figure, hand, side)
        found[f"{side}Eye"] = _face_bone(figure, head, "Eye", sign)
    found["Jaw"] = _face_bone(figure, head, "Jaw", 0)
    return {human: node for human, node in found.items() if node not in nodes.values()} | nodes


def _limbs_of(figure: Figure, chosen: Mapping[str, int | None]) -> tuple[float, Figure, dict[str, int]]:
    """A rig's limbs, and a score by which to choose among rigs."""
    leg_score, legs = find_limbs(figure, LEG, chosen, set())
    if len(legs) == 2 * len(LEG):
        figure.centre_between(legs["LeftUpperLeg"], legs["RightUpperLeg"])
    taken = {node for human, top in legs.items() if "Upper" in human for node in figure.skeleton.joints_below(top)}
    arm_score, arms = find_limbs(figure, ARM, chosen, taken | set(legs.values()))
    holds_chosen = any(node in figure.joints for node in chosen.values())
    return leg_score + arm_score + 30.0 * figure.has_weights + 1000.0 * holds_chosen, figure, legs | arms


def _named_limbs(figure: Figure, limbs: Mapping[str, int]) -> Nodes:
    """Find by name alone the parts of limbs that form no chain, so that a finding can say what is wrong.

    An arm may end at the forearm, or a foot may be the child of its IK control.
    """
    skeleton = figure.skeleton
    free = [node for node in figure.joints if node not in limbs.values()]
    found: Nodes = {}
    for (side, sign), parts in product(zip(SIDES, (1, -1), strict=True), (LEG, ARM)):
        on_side = [node for node in free if skeleton.hints[node].side == sign]
        for part in (part for part in parts if side + part not in limbs):
            named = [node for node in on_side if skeleton.is_named(node, part)]
            # A Shoulder or a Hip is the top of a limb only where the next joint is the elbow or the knee.
            in_limb = [node for node in named if skeleton.hints[node].parts.isdisjoint(("Shoulder", "Pelvis"))]
            if in_limb or not any(skeleton.is_named(node, parts[1]) for node in on_side):
                named = in_limb
            if named:
                found[side + part] = best = max(named, key=partial(skeleton.suitability, part=part))
                on_side.remove(best)
    return found


def _present(nodes: Nodes, part: str) -> list[int]:
    return [node for side in SIDES if (node := nodes.get(side + part)) is not None]


def _hips(figure: Figure, legs: list[int], upper_body: list[int]) -> int | None:
    """The joint where the legs and the upper body meet, or one above it if the rig has its legs on the spine."""
    skeleton = figure.skeleton
    meetings = (skeleton.common_ancestor(limbs) for limbs in (legs + upper_body, legs) if legs)
    hips = next((node for node in meetings if node is not None and skeleton.is_joint[node]), None)
    if hips is None:
        return next((node for node in figure.joints if skeleton.is_named(node, "Hips")), None)
    between_legs = np.mean([figure.points[leg] for leg in legs], axis=0).tolist()
    for above in skeleton.ancestors(hips):
        hips_gap, gap = (math.dist(figure.points[node], between_legs) for node in (hips, above))
        if not skeleton.is_joint[above] or gap > 0.15:
            break
        is_better_placed = skeleton.is_named(above, "Hips") or (gap < hips_gap / 2 and not figure.has_weights)
        if skeleton.weights[above] or (is_better_placed and not skeleton.is_named(hips, "Hips")):
            hips = above
    return hips


def _spine(figure: Figure, hips: int | None, upper_body: list[int], nodes: Nodes) -> Nodes:
    """Find the joints for Spine, Chest, UpperChest and Neck."""
    skeleton, head = figure.skeleton, nodes["Head"]
    top = skeleton.common_ancestor(upper_body)
    if hips is None or top is None or top in (hips, *skeleton.ancestors(hips)):
        return {}
    if hips not in skeleton.ancestors(top):
        # The spine is not below the hips. It is mapped all the same, so that a finding can say so.
        return {"Spine": [top, *filter(skeleton.is_joint.__getitem__, skeleton.ancestors(top))][-1]}
    trunk = [node for node in (*skeleton.joints_between(hips, top), top) if skeleton.is_joint[node]]
    neck = [] if head is None else skeleton.joints_between(top, head)
    # In 3ds Max's Biped, the shoulders are children of the neck.
    while len(trunk) > 1 and skeleton.is_named(trunk[-1], "Neck"):
        neck.insert(0, trunk.pop())
    if (chosen := nodes.get("Spine")) is not None and chosen in trunk:
        trunk = trunk[trunk.index(chosen) :]
    trunk = _spaced(figure, hips, trunk)
    if len(trunk) > 1 and chosen is None and _belongs_to_hips(figure, hips, trunk):
        trunk = trunk[1:]
    if len(trunk) > 3:
        trunk = [trunk[0], trunk[len(trunk) // 2], trunk[-1]]
    found: Nodes = dict(zip(("Spine", "Chest", "UpperChest"), trunk, strict=False))
    if nodes.get("Chest", hips) in (None, found.get("UpperChest")):
        found.pop("UpperChest", None)
    if head is not None:
        neck = [node for node in _spaced(figure, (trunk or [hips])[-1], neck) if figure.are_apart(node, head)]
        found["Neck"] = _prefer_named(skeleton, neck, "Neck")
    return found


def _belongs_to_hips(figure: Figure, hips: int, trunk: list[int]) -> bool:
    """Whether the spine's first joint sits almost on the hips. Unity's automatic mapping skips such a joint too."""
    is_close = len(trunk) > 2 and figure.distance(hips, trunk[0]) < 0.3 * figure.distance(trunk[0], trunk[1])
    return is_close or figure.skeleton.is_named(trunk[0], "Hips")


def _spaced(figure: Figure, start: int, chain: list[int]) -> list[int]:
    """`chain` without joints that sit on the one before, and without helpers where it has other joints."""
    spaced = [start]
    for node in [node for node in chain if figure.skeleton.is_plain(node)] or chain:
        if figure.are_apart(node, spaced[-1]):
            spaced.append(node)
    return spaced[1:]


def _prefer_named(skeleton: Skeleton, nodes: list[int], part: str) -> int | None:
    return max(nodes, key=lambda node: skeleton.is_named(node, part), default=None)


def _shoulder(figure: Figure, arm: int, upper_body: list[int]) -> int | None:
    skeleton = figure.skeleton
    others = [skeleton.common_ancestor([arm, other]) for other in upper_body if other != arm]
    chest = max((node for node in others if node is not None), default=None)
    if chest is None:
        return None
    between = _spaced(figure, chest, skeleton.joints_between(chest, arm))
    return _prefer_named(skeleton, [node for node in between if figure.are_apart(node, arm)], "Shoulder")


def _toes(figure: Figure, foot: int) -> int | None:
    skeleton = figure.skeleton
    below = [node for node in skeleton.joints_below(foot) if skeleton.is_plain(node) and figure.are_apart(node, foot)]
    ahead = [
        node
        for node in below
        if skeleton.is_named(node, "Toes")
        or (
            skeleton.hints[node].parts <= {"Foot"}
            and figure.points[node][2] > figure.points[foot][2] + 0.02
            and (skeleton.moves_skin[node] or not figure.has_weights)
        )
    ]
    return _prefer_named(skeleton, ahead, "Toes")


def _face_bone(figure: Figure, head: int | None, part: str, side: int) -> int | None:
    """Find an eye or the jaw. Only their names tell these from hair and other bones of the face."""
    skeleton = figure.skeleton
    if head is None:
        return None
    on_side = (node for node in skeleton.joints_below(head) if skeleton.hints[node].side == side)
    named = (node for node in on_side if skeleton.is_named(node, part))
    return next((node for node in named if part == "Jaw" or figure.are_apart(node, head)), None)


def _find_head(figure: Figure, arms: list[int], legs: list[int]) -> int | None:
    """Find the head: the joint in the middle, a little above the arms, that carries the most."""
    search = _HeadSearch(figure, arms, legs)
    candidates = (node for node in sorted(search.candidates) if not _starts_the_neck(figure, node))
    best = max(candidates, key=search.score, default=None)
    return best if best is not None and search.score(best) > _LEAST_HEAD_SCORE else None


def _starts_the_neck(figure: Figure, node: int) -> bool:
    """Whether it is the first bone called neck. A later one may be a head that was extruded and never renamed."""
    skeleton = figure.skeleton
    return skeleton.is_named(node, "Neck") and not skeleton.is_named(skeleton.parents[node], "Neck")


class _HeadSearch:
    def __init__(self, figure: Figure, arms: list[int], legs: list[int]) -> None:
        self.figure, self.skeleton = figure, figure.skeleton
        skeleton = figure.skeleton
        ruled_out = {
            node for limb in arms + legs for node in (limb, *skeleton.ancestors(limb), *skeleton.joints_below(limb))
        }
        if not arms:
            # No arms show where the trunk ends, so its height must.
            low = (node for node in figure.joints if figure.points[node][1] < _USUAL_ARM_HEIGHT)
            ruled_out.update(node for node in low if not skeleton.is_named(node, "Head"))
        self.candidates = {node for node in figure.joints if node not in ruled_out and not skeleton.hints[node].side}
        chest = skeleton.common_ancestor(arms)
        self.on_chest = set(() if chest is None else skeleton.joints_below(chest))
        self.arm_height = max((figure.points[arm][1] for arm in arms), default=_USUAL_ARM_HEIGHT)
        self.heaviest = max((skeleton.weights[node] for node in self.candidates), default=0.0) or 1.0

    def score(self, node: int) -> float:
        skeleton, rise = self.skeleton, self._rise(node)
        children = skeleton.children.get(node, ())
        above = [ancestor for ancestor in skeleton.ancestors(node) if ancestor in self.candidates]
        return (
            skeleton.suitability(node, "Head")
            # Rigify numbers its neck and head on from the spine.
            + 3.0 * (skeleton.hints[node].parts == {"Spine"})
            + 2.0 * (node in self.on_chest)
            + 3.0 * skeleton.weights[node] / self.heaviest
            + 1.5 * (len(children) >= 2)
            + 1.5 * any(skeleton.hints[child].is_tip and child not in skeleton.children for child in children)
            + (1.0 + skeleton.is_named(above[0], "Neck") if above else 0.0)
            - 3.0 * self._is_neck(node)
            - 4.0 * self._is_part_of_a_head(node, above)
            - min(12.0 * abs(rise - _USUAL_RISE), 3.0)
            - 4.0 * (rise < -0.03)
            - min(40.0 * abs(self.figure.points[node][0]), 4.0)
        )

    def _rise(self, node: int) -> float:
        return self.figure.points[node][1] - self.arm_height

    def _is_neck(self, node: int) -> bool:
        """Whether a short bone leads straight up to a joint that moves something, where a head may start."""
        skeleton = self.skeleton
        children = skeleton.children.get(node, ())
        if len(children) != 1 or skeleton.is_named(node, "Head"):
            return False
        child = children[0]
        length = self.figure.distance(node, child)
        is_upright = self._rise(child) - self._rise(node) > 0.7 * length
        moves_something = skeleton.weights[child] > 0 or child in skeleton.children
        return is_upright and moves_something and self._rise(child) < _MOST_RISE and length < _LONGEST_NECK_BONE

    def _is_part_of_a_head(self, node: int, above: list[int]) -> bool:
        """Whether it lies past a fork of face bones, or past a bone that is too long for a neck, or on its parent."""
        if not above:
            return False
        steps = zip([node, *above], above, strict=False)
        return (
            not self.figure.are_apart(node, above[0])
            or any(len(self.skeleton.children[ancestor]) > 2 for ancestor in above)
            or any(
                self.figure.distance(child, parent) > _LONGEST_NECK_BONE
                and (parent != above[-1] or self._rise(parent) > _LEAST_RISE)
                for child, parent in steps
            )
        )
