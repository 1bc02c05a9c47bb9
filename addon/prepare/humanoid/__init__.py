"""Maps a rig's bones to those of Unity's Humanoid, by structure and names."""

from collections.abc import Mapping
from typing import NamedTuple

from ...asset import Asset
from ...findings import Finding
from ...unity_project.human_bones import PARENTS
from .body import map_body
from .problems import avatar_problems, problem
from .skeleton import Skeleton

_HUMAN_NAMES = {human.replace(" ", "").casefold(): human for human in PARENTS}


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
    """A map's names as node indices, and a problem for each row that names nothing."""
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
