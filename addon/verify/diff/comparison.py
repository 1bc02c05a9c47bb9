"""Two models, with the node of the new one that each node of the old one has become."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...asset import Mesh
from ...findings import names_text
from ...unity_project.file_ids import UnityObject, unity_objects
from ...unity_project.imported_model import ImportedModel

_MOST_NAMES = 8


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
        self.old_objects, self.new_objects = unity_objects(old), unity_objects(new)
        self._kept = ids_of(self.new_objects)
        self.lost = [made for made in self.old_objects if self._kept.isdisjoint(made.ids)]
        self._on_node: dict[int | None, list[UnityObject]] = {}
        for made in self.old_objects:
            self._on_node.setdefault(made.node, []).append(made)
        self.successors = _successors(old, new)

    def lost_on(self, node: int | None) -> list[UnityObject]:
        return [made for made in self._on_node.get(node, ()) if self._kept.isdisjoint(made.ids)]

    def ids_on(self, nodes: Iterable[int], classes: Collection[str]) -> frozenset[int]:
        return ids_of(made for node in nodes for made in self._on_node[node] if made.unity_class in classes)

    def mesh_pairs(self) -> Iterator[tuple[int, Mesh, Mesh]]:
        """Each old node that has a mesh and still does, with both meshes."""
        old, new = self.old.asset, self.new.asset
        for node, successor in self.successors.items():
            before, after = old.nodes[node].mesh, new.nodes[successor].mesh
            if before is not None and after is not None:
                yield node, old.meshes[before], new.meshes[after]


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
    unmatched = Counter(old.parents[node] for node in range(len(old.names)) if node not in successors)
    for node, parent in enumerate(old.parents):
        if node in successors or (parent >= 0 and parent not in successors):
            continue
        siblings = [child for child in children.get(successors.get(parent, -1), ()) if child in free]
        is_only_choice = unmatched[parent] == len(siblings) == 1
        alike = (child for child in siblings if _is_alike(old, node, new, child, is_only_choice))
        if (renamed := next(alike, None)) is not None:
            successors[node] = renamed
            free.remove(renamed)
    return dict(sorted(successors.items()))


def _is_alike(old: ImportedModel, node: int, new: ImportedModel, other: int, is_only_choice: bool) -> bool:
    before, after = old.asset.nodes[node], new.asset.nodes[other]
    if before.kind != after.kind:
        return False
    if is_only_choice:
        return True
    if before.mesh is not None and after.mesh is not None:
        counts = len(old.asset.meshes[before.mesh].positions), len(new.asset.meshes[after.mesh].positions)
        if counts[0] != counts[1]:
            return False
    return bool(np.abs(old.hierarchy.positions[node] - new.hierarchy.positions[other]).max() < 1e-4)
