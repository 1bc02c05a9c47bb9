"""Tells which objects are colliders, and which piece of the model each one belongs to."""

import math
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from typing import Any

import numpy as np

from ...asset.names import Collider, collider_named, name_as_piece, piece_names, without_copy_number
from ...settings import Settings
from .arrays import positions
from .objects import with_ancestors

_PIECE_TYPES = ("MESH", "CURVE", "SURFACE", "FONT", "META", "ARMATURE", "EMPTY")
# A mesh that is more than this many times as long as it is thick is no sphere.
_LEAST_ROUND = 2.0


def collider_of(obj: Any, settings: Settings, node_name: str | None = None) -> Collider | None:
    """The collider that an export makes of an object. One that the old file draws remains an ordinary mesh."""
    if settings.stock is not None and settings.old_files is None:
        return None
    collider, old = _named_collider(obj), settings.old_objects.get(node_name or obj.name)
    if collider and not collider.is_drawn and old and old.is_visible:
        return None
    return collider


def is_collision_only(obj: Any, settings: Settings, node_name: str | None = None) -> bool:
    """Whether an object is a collider that is not drawn."""
    collider = collider_of(obj, settings, node_name)
    return collider is not None and not collider.is_drawn


def _named_collider(obj: Any) -> Collider | None:
    if (collider := collider_named(obj.name)) is None or obj.type != "MESH":
        return None
    if collider.shape == "sphere" and len(obj.data.vertices):
        # The parts of a USP pistol have this prefix too.
        size = np.ptp(positions(obj.data), axis=0)
        return collider if size.max() <= _LEAST_ROUND * size.min() else None
    return collider


def is_undrawn_collider(obj: Any) -> bool:
    """Whether its name makes it a collider that is not drawn, whatever an old file holds."""
    collider = _named_collider(obj)
    return collider is not None and not collider.is_drawn


class Pieces:
    """Finds, among some objects, the piece for which each collider that is not drawn stands in."""

    def __init__(self, objects: Iterable[Any]) -> None:
        self._objects = objects
        self._collections_of = cache(lambda obj: set(obj.users_collection))

    @cached_property
    def by_collider(self) -> dict[Any, Any]:
        return {obj: piece for obj in self._objects if is_undrawn_collider(obj) and (piece := self._piece_of(obj))}

    def colliders_of(self, pieces: Collection[Any]) -> set[Any]:
        return {collider for collider, piece in self.by_collider.items() if piece in pieces}

    def _piece_of(self, collider: Any) -> Any:
        """The mesh or rig that it is parented to, or else the nearest object that it is named after, or its parent."""
        parents = [obj for obj in with_ancestors([collider]) if not is_undrawn_collider(obj)]
        if holder := next((obj for obj in parents if obj.type != "EMPTY"), None):
            return holder
        names = [name_as_piece(name).casefold() for name in piece_names(collider.name)]
        namesakes = self._by_name.get(names[1]) or self._by_name.get(names[2])
        if not namesakes:
            return next(iter(parents), None)
        if len(namesakes) == 1:
            return namesakes[0]

        def unlikeliness(obj: Any) -> tuple[bool, bool, float, bool, str]:
            """Blender numbers the copies of a piece and of its colliders apart, so the number only breaks a tie."""
            is_sibling = obj in parents or obj.parent == collider.parent
            is_apart = self._collections_of(obj).isdisjoint(self._collections_of(collider))
            distance = round(math.dist(_place(obj), _place(collider)), 3)
            return not is_sibling, is_apart, distance, name_as_piece(obj.name).casefold() != names[0], obj.name_full

        return min(namesakes, key=unlikeliness)

    @cached_property
    def _by_name(self) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for obj in self._objects:
            if obj.type in _PIECE_TYPES and not is_undrawn_collider(obj):
                found.setdefault(without_copy_number(name_as_piece(obj.name)).casefold(), []).append(obj)
        return found


def _place(obj: Any) -> Any:
    """Blender does not update the world matrix of an object that is disabled in viewports."""
    return obj.matrix_world.translation if obj.parent else obj.location
