"""Two models, with the node of the new one that each node of the old one has become."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ...asset import Mesh
from ...findings import names_text
from ...unity.batch.arrays import Floats
from ...unity_project.file_ids import UnityObject, surely_keeps_ids, unity_objects
from ...unity_project.imported_model import ImportedModel

_MOST_NAMES = 8
_SAME_METRES = 1e-4
# A direction that no grid follows. Its parts add up to less than 1, so that near points are as near along it.
_SLANT = np.array([0.4142, 0.3183, 0.2236])


class Difference(NamedTuple):
    """A change from the old model to the new one that can break something in a Unity project."""

    subject: str | None
    """The node that it is about."""
    message: str
    fix: str
    file_ids: frozenset[int]
    """The IDs of the old model's objects whose users it breaks."""
    clip: str | None = None
    """The take that is lost, if that is the change."""
    by_conventions: bool = False
    """Whether other export conventions can cause it, so that matching the old file may mend it."""
    paths: frozenset[str] = frozenset()
    """The old paths of the nodes that clips in other files no longer find."""


def listed(names: Sequence[str]) -> str:
    return names_text(names, _MOST_NAMES)


def ids_of(objects: Iterable[UnityObject]) -> frozenset[int]:
    return frozenset(file_id for made in objects for file_id in made.ids)


class Comparison:
    """Two imported models, with the Unity objects that are `lost` and each old node's successor in the new one."""

    def __init__(self, old: ImportedModel, new: ImportedModel) -> None:
        self.old, self.new = old, new
        self.lost: list[UnityObject] = []
        if not surely_keeps_ids(old, new):
            kept = ids_of(unity_objects(new))
            self.lost = [made for made in self.old_objects if kept.isdisjoint(made.ids)]
        self._lost_on_node = _by_node(self.lost)
        self.successors = _successors(old, new)

    @cached_property
    def old_objects(self) -> list[UnityObject]:
        return unity_objects(self.old)

    def lost_on(self, node: int | None) -> list[UnityObject]:
        return self._lost_on_node.get(node, [])

    def ids_on(self, nodes: Iterable[int], classes: Collection[str]) -> frozenset[int]:
        return ids_of(made for node in nodes for made in self._on_node[node] if made.unity_class in classes)

    @cached_property
    def mesh_pairs(self) -> list[tuple[int, Mesh, Mesh]]:
        """Each old node that has a mesh and still does, with both meshes."""
        old, new, pairs = self.old.asset, self.new.asset, []
        for node, successor in self.successors.items():
            before, after = old.nodes[node].mesh, new.nodes[successor].mesh
            if before is not None and after is not None:
                pairs.append((node, old.meshes[before], new.meshes[after]))
        return pairs

    @cached_property
    def _on_node(self) -> dict[int | None, list[UnityObject]]:
        return _by_node(self.old_objects)


def _by_node(objects: Iterable[UnityObject]) -> dict[int | None, list[UnityObject]]:
    found: dict[int | None, list[UnityObject]] = {}
    for made in objects:
        found.setdefault(made.node, []).append(made)
    return found


def _successors(old: ImportedModel, new: ImportedModel) -> dict[int, int]:
    """The new node for each old one. Match by path and name, then by name alone, then by likeness among siblings."""
    at_path = {place: node for node, place in enumerate(zip(new.paths, new.names, strict=True))}
    places = enumerate(zip(old.paths, old.names, strict=True))
    successors = {node: at_path[place] for node, place in places if place in at_path}
    free = set(range(len(new.names))) - set(successors.values())

    by_name = {(new.asset.nodes[node].name, new.asset.nodes[node].kind == "bone"): node for node in sorted(free)}
    for node, before in enumerate(old.asset.nodes):
        if node not in successors and (namesake := by_name.pop((before.name, before.kind == "bone"), None)) is not None:
            successors[node] = namesake
            free.remove(namesake)

    children = new.asset.children()
    free_below = cache(
        lambda parent: _Candidates(
            [child for child in children.get(parent, ()) if child in free], new.hierarchy.positions
        )
    )
    unmatched = Counter(old.parents[node] for node in range(len(old.names)) if node not in successors)
    for node, parent in enumerate(old.parents):
        if node in successors or (parent >= 0 and parent not in successors):
            continue
        siblings = free_below(successors.get(parent, -1))
        is_only_choice = unmatched[parent] == len(siblings.nodes) == 1
        nearby = siblings.nodes if is_only_choice else siblings.at(old.hierarchy.positions[node])
        alike = (child for child in nearby if _is_alike(old, node, new, child, is_only_choice))
        if (renamed := next(alike, None)) is not None:
            successors[node] = renamed
            siblings.nodes.remove(renamed)
    return dict(sorted(successors.items()))


class _Candidates:
    """Nodes that an old one may have been renamed to. There can be thousands, so they are sorted along a line."""

    def __init__(self, nodes: Sequence[int], positions: Floats) -> None:
        self.nodes = set(nodes)
        """Those that are still to be had."""
        self._positions, distances = positions, positions[list(nodes)] @ _SLANT
        self._sorted, self._distances = np.array(nodes, dtype=np.intp)[distances.argsort()], np.sort(distances)

    def at(self, position: Floats) -> list[int]:
        """Those that have this position, in their order in the model."""
        first, last = self._distances.searchsorted(position @ _SLANT + np.array([-_SAME_METRES, _SAME_METRES]))
        nearby = self._sorted[first:last]
        is_there = np.abs(self._positions[nearby] - position).max(axis=1) < _SAME_METRES
        return sorted(self.nodes.intersection(nearby[is_there].tolist()))


def _is_alike(old: ImportedModel, node: int, new: ImportedModel, other: int, is_only_choice: bool) -> bool:
    before, after = old.asset.nodes[node], new.asset.nodes[other]
    if before.kind != after.kind:
        return False
    if is_only_choice or before.mesh is None or after.mesh is None:
        return True
    return len(old.asset.meshes[before.mesh].positions) == len(new.asset.meshes[after.mesh].positions)
