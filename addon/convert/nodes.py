"""A hierarchy as the nodes that a report or a panel shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats
from ..unity.batch.euler import POLE_DEGREES
from .evidence import STRONGEST_FIRST, Evidence, Remark, is_certain
from .file_nodes import ROOT_NAME
from .importer import UnityHierarchy
from .snapshot import Kind

Triple = tuple[float, float, float]
Quadruple = tuple[float, float, float, float]


@dataclass(frozen=True, slots=True)
class Note:
    """Something to know about a node's values."""

    code: str
    evidence: Evidence
    message: str


@dataclass(frozen=True, slots=True)
class Node:
    """An object or a bone as Unity shows it. Quaternions are x, y, z, w; angles are the Inspector's."""

    name: str
    parent: str | None
    kind: Kind
    path: str
    depth: int
    local_position: Triple
    local_rotation: Quadruple
    local_euler: Triple
    local_scale: Triple
    position: Triple
    rotation: Quadruple
    euler: Triple
    lossy_scale: Triple
    certain: bool
    evidence: Evidence
    notes: tuple[Note, ...]


_NOTES = {remark: Note(remark.code, remark.evidence, remark.text) for remark in Remark}


@np.errstate(all="ignore")
def nodes_of(hierarchy: UnityHierarchy, rows: Sequence[int] | None = None) -> list[Node]:
    """The given rows of a hierarchy in one pose, or all of them in the order of Unity's Hierarchy.

    A root that the export adds is not listed. Neither is the root that Unity adds above several top-level nodes.
    """
    matrices, world_rotations = hierarchy.world
    rotations = np.array([hierarchy.rotations, world_rotations])
    rotations *= np.where(rotations[..., 3:] < 0, -1.0, 1.0)
    angles = batch.inspector_angles(rotations)
    local = (hierarchy.positions, rotations[0], angles[0], hierarchy.scales)
    world = (matrices[:, :3, 3], rotations[1], angles[1], batch.lossy_scale(matrices, world_rotations))
    # Adding zero turns −0 into 0.
    values = list(zip(*(zip(*(array + 0.0).T.tolist(), strict=True) for array in (*local, *world)), strict=True))
    remarks = _remarks(hierarchy, angles[0])
    labels, parents = hierarchy.labels, hierarchy.parents.tolist()
    paths, depths = _paths_and_depths(hierarchy)
    if rows is None and _has_added_root(hierarchy):
        rows, parents = hierarchy.order[1:], [parent or -1 for parent in parents]
        depths = {row: depth - 1 for row, depth in depths.items()}

    def node(row: int) -> Node:
        label, parent = labels[row], None if parents[row] < 0 else labels[parents[row]].name
        grade = _grade(hierarchy.evidence, remarks[row])
        fields: tuple[Any, ...] = (label.name, parent, label.kind, paths[row], depths[row], *values[row], *grade)
        return Node(*fields)

    return [node(row) for row in (hierarchy.order if rows is None else rows)]


def _has_added_root(hierarchy: UnityHierarchy) -> bool:
    if not hierarchy.lone_root or len(hierarchy.labels) < 2:
        return False
    top = hierarchy.labels[0]
    return top.name == ROOT_NAME and top.source is None and np.allclose(hierarchy.world[0][0], np.eye(4))


@lru_cache(maxsize=256)
def _grade(at_best: Evidence, remarks: tuple[Remark, ...]) -> tuple[bool, Evidence, tuple[Note, ...]]:
    """A node's `certain`, `evidence` and `notes`."""
    evidence = max([at_best, *(remark.evidence for remark in remarks)], key=STRONGEST_FIRST.index)
    return is_certain(evidence), evidence, tuple(_NOTES[remark] for remark in remarks)


def _paths_and_depths(hierarchy: UnityHierarchy) -> tuple[dict[int, str], dict[int, int]]:
    paths, depths, parents = {-1: ""}, {-1: -1}, hierarchy.parents.tolist()
    for row in hierarchy.order:
        parent, name = parents[row], hierarchy.labels[row].file_name
        depths[row] = depths[parent] + 1
        if parent < 0:
            paths[row] = "" if hierarchy.lone_root else name
        else:
            paths[row] = f"{paths[parent]}/{name}" if paths[parent] else name
    return paths, depths


def _remarks(hierarchy: UnityHierarchy, angles: Floats) -> list[tuple[Remark, ...]]:
    """Each row's own remarks, and one more where it hangs below a node in doubt."""
    by_row: list[tuple[Remark, ...]] = [()] * len(hierarchy.labels)
    flagged = hierarchy.remarks | _value_remarks(hierarchy, angles)
    kinds = [remark for remark in _NOTES if remark in flagged]
    rows, indices = np.array([flagged[remark] for remark in kinds]).T.nonzero()
    for row, index in zip(rows.tolist(), indices.tolist(), strict=True):
        by_row[row] += (kinds[index],)
    if not any(kinds[index].inherited for index in set(indices.tolist())):
        return by_row

    doubtful, parents = {-1: False}, hierarchy.parents.tolist()
    for row in hierarchy.order:
        doubtful[row] = doubtful[parents[row]] or any(remark.inherited for remark in by_row[row])
        if doubtful[parents[row]] and Remark.CAMERA_CHILD not in by_row[row]:
            by_row[row] += (Remark.BELOW_DOUBT,)
    return by_row


def _value_remarks(hierarchy: UnityHierarchy, angles: Floats) -> dict[Remark, Flags]:
    world = hierarchy.world[0]
    return {
        Remark.NON_FINITE: ~np.isfinite(world).all(axis=(1, 2)),
        Remark.ZERO_SCALE: ~world[:, :3, :3].any(axis=1).all(axis=1),
        Remark.MIXED_SCALE: (hierarchy.scales < 0).any(axis=1) & (hierarchy.scales > 0).any(axis=1),
        Remark.POLE: batch.lock_distance(angles) < POLE_DEGREES,
    }
