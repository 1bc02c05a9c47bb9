"""A tree as the rows that a report or a panel shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats
from ..unity.batch.euler import POLE_DEGREES
from ..unity.batch.matrices import SKEW_TOLERANCE, skew
from .evidence import STRONGEST_FIRST, Evidence, Remark, is_certain
from .snapshot import Kind
from .tree import Tree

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
def nodes_of(tree: Tree, rows: Sequence[int] | None = None) -> list[Node]:
    """The given rows of a tree in one pose, or all of them in the order of Unity's Hierarchy."""
    matrices, world_rotations = tree.world
    rotations = np.stack([tree.rotations, world_rotations])
    rotations *= np.where(rotations[..., 3:] < 0, -1.0, 1.0)
    angles = batch.inspector_angles(rotations)
    arrays = {
        "local_position": tree.positions,
        "local_rotation": rotations[0],
        "local_euler": angles[0],
        "local_scale": tree.scales,
        "position": matrices[:, :3, 3],
        "rotation": rotations[1],
        "euler": angles[1],
        "lossy_scale": batch.lossy_scale(matrices, world_rotations),
    }
    columns = {name: (values + 0.0).tolist() for name, values in arrays.items()}
    remarks = _remarks(tree, angles[0])
    parents = tree.parents.tolist()
    paths, depths = _places(tree)

    def node(row: int) -> Node:
        label, parent = tree.labels[row], parents[row]
        evidence = max([tree.evidence, *(mark.evidence for mark in remarks[row])], key=STRONGEST_FIRST.index)
        return Node(
            label.name,
            None if parent < 0 else tree.labels[parent].name,
            label.kind,
            paths[row],
            depths[row],
            certain=is_certain(evidence),
            evidence=evidence,
            notes=tuple(_NOTES[remark] for remark in remarks[row]),
            **{name: tuple(values[row]) for name, values in columns.items()},
        )

    return [node(row) for row in (tree.order if rows is None else rows)]


def _places(tree: Tree) -> tuple[dict[int, str], dict[int, int]]:
    paths, depths, parents = {-1: ""}, {-1: -1}, tree.parents.tolist()
    for row in tree.order:
        parent, name = parents[row], tree.labels[row].file_name
        depths[row] = depths[parent] + 1
        if parent < 0:
            paths[row] = "" if tree.lone_root else name
        else:
            paths[row] = f"{paths[parent]}/{name}" if paths[parent] else name
    return paths, depths


def _remarks(tree: Tree, angles: Floats) -> list[list[Remark]]:
    by_row: list[list[Remark]] = [[] for _ in tree.labels]
    found = tree.remarks | _value_remarks(tree, angles)
    kinds = [remark for remark in Remark if remark in found]
    for row, place in np.argwhere(np.array([found[remark] for remark in kinds]).T).tolist():
        by_row[row].append(kinds[place])

    doubtful, parents = {-1: False}, tree.parents.tolist()
    for row in tree.order:
        doubtful[row] = doubtful[parents[row]] or any(remark.inherited for remark in by_row[row])
        if doubtful[parents[row]] and Remark.CAMERA_CHILD not in by_row[row]:
            by_row[row].append(Remark.BELOW_DOUBT)
    return by_row


def _value_remarks(tree: Tree, angles: Floats) -> dict[Remark, Flags]:
    world = tree.world[0]
    at_pole = batch.lock_distance(angles) < POLE_DEGREES
    twisted = np.abs(angles[:, 1:]).max(axis=-1, initial=0.0) > 0.01
    return {
        Remark.NON_FINITE: ~np.all(np.isfinite(world), axis=(1, 2)),
        Remark.ZERO_SCALE: ~np.all(np.any(world[:, :3, :3], axis=1), axis=1),
        Remark.MIXED_SCALE: np.any(tree.scales < 0, axis=1) & np.any(tree.scales > 0, axis=1),
        Remark.LOSSY_SCALE: skew(world) > SKEW_TOLERANCE,
        Remark.EULER_CHOICE: np.where(at_pole, twisted, np.abs(angles[:, 0]) > 90.0),
        Remark.POLE: at_pole,
    }
