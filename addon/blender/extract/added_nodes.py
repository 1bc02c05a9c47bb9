"""Decides which objects get a second node, and names it.

What the file being replaced holds stays as it is: an object that is there keeps its added nodes, and gains none.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import bpy

from ...asset.posing import with_descendants
from ...settings import Settings
from ..animation.dependencies.object_keys import ActiveActions
from ..scope.export_filter import children_by_parent
from .skew_causes import NodeRef, SkewCauses


class AddedNodes:
    """Each method gives the added node's name, or None. Only True Up's own style of file has any."""

    def __init__(self, settings: Settings, chosen: Callable[[Any], bool], active_actions: ActiveActions) -> None:
        self._settings, self._chosen = settings, chosen
        self._applies = settings.route == "clean" and settings.stock is None
        self._old = settings.old_files.objects if settings.old_files else {}
        self._causes = SkewCauses(active_actions)

    def above_object(self, obj: Any, above: NodeRef) -> str | None:
        """A parent that holds the stretch by which the object is skewed, which one node cannot hold."""
        return self._skew_node(obj.name, lambda: self._causes.skew_object(obj, above))

    def above_instance(self, name: str, original: Any, local: Any) -> str | None:
        """The same for an instance."""
        return self._skew_node(name, lambda: self._causes.skew_instance(original, local))

    def below_camera_or_light(self, obj: Any) -> str | None:
        """Importers disagree on the children of a camera or a light, so an empty takes its place and holds it."""
        settings = self._settings
        is_asked_for = settings.route == "clean" and settings.camera_leaves
        is_wanted = is_asked_for or (self._applies and "camera_leaves" not in settings.chosen)
        if obj.type not in ("CAMERA", "LIGHT") or not is_wanted:
            return None
        name = _unused_name(f"{obj.name}_{obj.type.title()}")
        if name in self._old and self._old[name].parent == obj.name:
            return name
        if obj.name in self._old and not is_asked_for:
            return None
        return name if any(map(self._chosen, with_descendants(self._children, [obj]) - {obj})) else None

    def _skew_node(self, own_name: str, is_needed: Callable[[], bool]) -> str | None:
        if not self._applies:
            return None
        name = f"{own_name}_Skew"
        if (old := self._old.get(own_name)) is None:
            return _unused_name(name) if is_needed() else None
        is_added = old.parent is not None and old.parent.rstrip("_") == name and old.parent not in bpy.data.objects
        return old.parent if is_added else None

    @cached_property
    def _children(self) -> dict[Any, list[Any]]:
        return children_by_parent(bpy.data.objects)


def _unused_name(name: str) -> str:
    while name in bpy.data.objects:
        name += "_"
    return name
