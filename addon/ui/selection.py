"""What is selected, and Unity's values for it. Each is worked out once for each change."""

from collections.abc import Hashable
from functools import cached_property
from itertools import islice
from typing import Any

from ..convert.nodes import Node
from ..convert.snapshot import Source
from ..jobs.previewing import with_every_bone
from ..jobs.resting import rest_remark
from ..jobs.viewing import View
from ..preview.gizmos import Gimbal
from ..preview.workbench import matrices_of
from ..scene.stage import Stage, source_of
from ..unity.batch.arrays import Floats
from . import revision
from .in_force import in_force

# Panels list, and overlays draw, no more than this many.
MOST_SHOWN = 12
NOTHING_SELECTED = "Select an object, or a bone in Pose Mode"


class Selection:
    """`sources` starts with the active object or bone. Use it only while its key is current."""

    def __init__(self, context: Any, key: Hashable) -> None:
        self.key, self._stage, self._found = key, Stage.of(context), in_force(context.scene)
        if context.mode == "POSE":
            bones = context.selected_pose_bones or []
            first = [bone for bone in (context.active_pose_bone,) if bone in bones]
            self.count, picked = (len(bones), [(bone.id_data, bone.name) for bone in (*first, *bones[:MOST_SHOWN])])
        else:
            objects, layer = context.view_layer.objects, context.view_layer
            first = [owner for owner in (objects.active,) if owner and owner.select_get(view_layer=layer)]
            self.count = len(objects.selected)
            picked = [(owner, None) for owner in (*first, *islice(objects.selected, MOST_SHOWN)) if owner]
        self.sources = list(dict.fromkeys(source_of(*link) for link in picked))[:MOST_SHOWN]

    @property
    def active(self) -> Source:
        return self.sources[0]

    @cached_property
    def view(self) -> View:
        """Of the active one alone."""
        return View(self._stage, self._found.settings, self.sources[:1])

    @property
    def node(self) -> Node:
        return self.view.nodes[self.active]

    @cached_property
    def gimbals(self) -> tuple[Gimbal | None, Gimbal | None]:
        """Its own if it has Euler angles, and Unity's if it reaches Unity. A rig's control can lock too."""
        if self.view.sources:
            return self.view.own_gimbal(self.active), self.view.unity_gimbal(self.active)
        return self.drawn.own_gimbal(self.active), None

    @cached_property
    def matrices(self) -> dict[str, Floats]:
        return matrices_of(self.view.transform(self.active))

    @cached_property
    def others(self) -> View:
        return View(self._stage, self._found.settings, self.sources[1:])

    @cached_property
    def drawn(self) -> View:
        return View(self._stage, with_every_bone(self._found.settings), () if self._found.problem else self.sources)

    @cached_property
    def rest_remark(self) -> str | None:
        return rest_remark(self._stage, self.view, self.active)

    @property
    def hindrance(self) -> str | None:
        """Why there are no numbers to show."""
        if self._found.problem:
            return "The settings cannot be read, so no numbers are shown"
        if not self.sources:
            return NOTHING_SELECTED
        return None if self.view.sources else f"{self.active} does not reach Unity with these settings"

    @property
    def hindrance_to_sums(self) -> str | None:
        return self.hindrance or (None if self.view.is_finite(self.active) else f"{self.active} has a NaN or infinity")


_latest: revision.Latest[Selection] = revision.Latest()


def selection(context: Any) -> Selection:
    layer, found = context.view_layer, in_force(context.scene)
    active, bone = layer.objects.active, getattr(context, "active_pose_bone", None)
    # Blender reports neither a new name nor another active object as an update.
    names = active and active.name, bone and bone.name
    key = (revision.current(), layer.as_pointer(), context.mode, names, found.settings, found.problem)
    return _latest.get(key, lambda: Selection(context, key))
