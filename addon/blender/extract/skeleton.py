"""Reduces a rig to a game skeleton: its deforming bones and its sockets, as one tree."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ...unity.batch.arrays import Floats

# A distance as a share of the rig's size, and the cosine between two bones that point the same way.
_SAME_PLACE, _SAME_DIRECTION = 1e-4, 0.999


def game_skeleton(rig: Any, sockets: Collection[str]) -> dict[str, str | None]:
    """Each bone that is kept, with its parent. A bone that carries an object is a socket too.

    Control rigs parent their deforming bones to helper bones. Each is replaced by the kept bone that lies in its place.
    """
    bones = rig.data.bones
    carrying = {child.parent_bone for child in rig.children if child.parent_type == "BONE"}
    kept = [bone for bone in bones if bone.use_deform or bone.name in sockets or bone.name in carrying]
    if not kept:
        return {}
    heads, tails = (np.array([getattr(bone, end) for bone in kept]) for end in ("head_local", "tail_local"))
    tolerance = _SAME_PLACE * np.ptp(np.vstack([heads, tails]), axis=0).max()
    directions = np.array([bone.matrix_local.col[1][:3] for bone in kept])
    parents: dict[str, str | None] = dict.fromkeys(bone.name for bone in kept)
    deforms = np.array([bone.use_deform for bone in kept])

    def near(points: Floats, point: Any) -> Any:
        return deforms & (np.abs(points - np.array(point)).max(axis=1) <= tolerance)

    def stand_ins(helper: Any) -> list[str]:
        along = directions @ np.array(helper.matrix_local.col[1][:3]) > _SAME_DIRECTION
        names = [kept[index].name for index in np.flatnonzero(near(heads, helper.head_local) & along)]
        return sorted(names, key=lambda name: name.partition("-")[2] != helper.name.partition("-")[2])

    def hang(name: str, candidates: list[str]) -> None:
        parents[name] = next((other for other in candidates if name not in _lineage(other, parents)), None)

    for bone in kept:
        if bone.parent and bone.parent.name in parents:
            parents[bone.name] = bone.parent.name
    for bone in (bone for bone in kept if parents[bone.name] is None):
        above = (
            [ancestor.name] if ancestor.name in parents else stand_ins(ancestor) for ancestor in bone.parent_recursive
        )
        hang(bone.name, [name for names in above for name in names])
    for bone in (bone for bone in kept if parents[bone.name] is None and bone.use_deform):
        hang(bone.name, [kept[index].name for index in np.flatnonzero(near(tails, bone.head_local))])
    return _with_one_top(parents, {bone.name for bone in kept if not bone.use_deform})


def _with_one_top(parents: dict[str, str | None], sockets: Collection[str]) -> dict[str, str | None]:
    """Hang all top bones from the one with the most descendants."""
    tops = [_lineage(name, parents)[-1] for name in parents]
    main = max(dict.fromkeys(tops), key=lambda top: (tops.count(top), top not in sockets))
    return {name: main if parent is None and name != main else parent for name, parent in parents.items()}


def _lineage(name: str, parents: Mapping[str, str | None]) -> list[str]:
    lineage = [name]
    while (parent := parents[lineage[-1]]) is not None:
        lineage.append(parent)
    return lineage
