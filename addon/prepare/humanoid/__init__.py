"""Maps a rig's bones to those of Unity's Humanoid, by structure and names, and finds what Unity would refuse."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ... import rules
from ...asset import Asset
from ...findings import Finding
from ...unity_project.human_bones import PARENTS, REQUIRED, mapped_parent
from .body import map_body
from .skeleton import Skeleton

_HUMAN_NAMES = {human.replace(" ", "").casefold(): human for human in PARENTS}
# Joints count as being in the same place within this share of the rig's size.
_SAME_PLACE = 1e-5


class HumanoidMap(NamedTuple):
    bones: dict[str, str]
    """The bone for each of Unity's names that has one."""
    problems: list[Finding]
    """`humanoid` warnings: what would make Unity refuse the avatar, and corrections that cannot be followed."""


def map_humanoid(asset: Asset, corrections: Mapping[str, str] = {}, stored: Mapping[str, str] = {}) -> HumanoidMap:
    """Map the most human rig of `asset`, which stands in its bind pose with Y up.

    `corrections` gives the bone for some of Unity's names, or "" for none. `stored` is the map in an existing `.meta`.
    It may be someone's handiwork, so it takes the place of the automatic map for as long as it fits the rig.
    """
    skeleton = Skeleton(asset)
    chosen, problems = _resolved(skeleton, corrections)
    kept, stale = _resolved(skeleton, stored)
    if not kept or stale or avatar_problems(skeleton, _mapped(kept)):
        kept = map_body(skeleton, chosen)
    nodes = _mapped({human: node for human, node in kept.items() if node not in chosen.values()} | chosen)
    bones = {human: skeleton.names[node] for human, node in nodes.items()}
    return HumanoidMap(bones, problems + avatar_problems(skeleton, nodes))


def _mapped(nodes: Mapping[str, int | None]) -> dict[str, int]:
    return {human: node for human in PARENTS if (node := nodes.get(human)) is not None}


def _resolved(skeleton: Skeleton, bones: Mapping[str, str]) -> tuple[dict[str, int | None], list[Finding]]:
    """Look up the nodes that a bone map names. Each row that names nothing gives a finding."""
    nodes: dict[str, int | None] = {}
    problems = []
    for typed, bone in bones.items():
        human = _HUMAN_NAMES.get(typed.replace(" ", "").replace("_", "").casefold())
        node = skeleton.find(bone)
        if human is None:
            message = f"The bone map has a row for {typed}, which Unity's Humanoid does not have."
            problems.append(problem(message, "Use one of Unity's names, such as LeftUpperArm."))
        elif bone and node is None:
            message = f"The bone map gives {bone} as {human}, but no bone of that name is exported."
            problems.append(problem(message, f"Choose another bone for {human}, or turn on Deform for {bone}."))
        else:
            nodes[human] = node
    return nodes, problems


def problem(message: str, fix: str, rig: str | None = None, bone: str | None = None) -> Finding:
    return rules.HUMANOID.advising(fix).finding(message, rig, bone)


def avatar_problems(skeleton: Skeleton, nodes: Mapping[str, int]) -> list[Finding]:
    """A finding for each reason why Unity would refuse an avatar with these nodes."""
    first = min(nodes.values(), default=None)
    above = [] if first is None else skeleton.ancestors(first)
    rig = next((skeleton.names[node] for node in above if skeleton.kinds[node] == "armature"), None)
    faults = [*_missing(nodes), *_ambiguous(skeleton, nodes), *_misplaced(skeleton, nodes)]
    return [problem(f"Unity will refuse the avatar: {cause}.", fix, rig, bone) for cause, fix, bone in faults]


def _missing(nodes: Mapping[str, int]) -> Iterator[tuple[str, str, None]]:
    missing = [human for human in REQUIRED if human not in nodes]
    if len(missing) >= len(REQUIRED) - 3:
        cause = "no exported rig has the two legs, two arms, spine and head of a Humanoid"
        yield cause, "Choose the bones in the bone map, or export with the Game rig, for Unity's Generic type.", None
    elif missing:
        fix = "Choose them in the bone map. If the rig lacks one, add it, with Deform on."
        yield f"no bone was found for {', '.join(missing)}", fix, None
    if "UpperChest" in nodes and "Chest" not in nodes:
        yield "it has an UpperChest but no Chest", "In the bone map, give that bone as Chest instead.", None


def _ambiguous(skeleton: Skeleton, nodes: Mapping[str, int]) -> Iterator[tuple[str, str, str]]:
    name_counts = Counter(skeleton.names)
    for node, uses in Counter(nodes.values()).items():
        bone, humans = skeleton.names[node], [human for human, other in nodes.items() if other == node]
        if uses > 1:
            yield f"{bone} is both {' and '.join(humans)}", "Give each a bone of its own in the bone map.", bone
        if name_counts[bone] > 1:
            cause = f"its {humans[0]} is the bone {bone}, and another exported object or bone has that name too"
            yield cause, "Rename the other one, or leave it out of the export.", bone


def _misplaced(skeleton: Skeleton, nodes: Mapping[str, int]) -> Iterator[tuple[str, str, str]]:
    size = max((skeleton.distance(node, min(nodes.values())) for node in nodes.values()), default=0.0)
    for human, node in nodes.items():
        parent_human = mapped_parent(human, nodes)
        if parent_human is None or nodes[parent_human] == node:
            continue
        parent, bone = nodes[parent_human], skeleton.names[node]
        lower, upper = f"{bone} ({human})", f"{skeleton.names[parent]} ({parent_human})"
        if parent not in skeleton.ancestors(node):
            fix = f"Parent {bone} to {skeleton.names[parent]} or to a bone below it, or correct the bone map."
            yield f"{lower} does not hang from {upper}", fix, bone
        elif human != "Jaw" and skeleton.distance(node, parent) <= _SAME_PLACE * size:
            yield f"{lower} starts at the same point as {upper}", f"Move the head of {bone} in Edit Mode.", bone
