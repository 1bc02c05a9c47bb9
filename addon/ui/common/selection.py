"""The selected objects or bones, and Unity's values for them. They are worked out once for each change."""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from ...blender.animation.dependencies.influence import deforming_bone_moved_by
from ...blender.data.context import SceneContext, find_object, find_target, source_of
from ...blender.state.select import selected_bones
from ...convert.nodes import Node
from ...convert.snapshot import Source
from ...jobs.preview import with_every_bone
from ...jobs.view import View, collider_remark, rest_remark, stretch_remark
from ...motion.rotations import is_euler
from ...preview.workbench import matrices_of
from ...unity import batch
from ...unity.batch.arrays import Floats
from ...unity.batch.euler import UNITY_ORDER
from . import revision
from .effective import effective_settings

# Panels list, and overlays draw, no more than this many.
MOST_SHOWN = 12
NOTHING_SELECTED = "Select an object, or a bone in Pose Mode"


class LockDistance(NamedTuple):
    """How many degrees Euler angles of some order are from gimbal lock."""

    order: str
    degrees: float

    @classmethod
    def of(cls, angles: Sequence[float], order: str) -> "LockDistance":
        return cls(order, float(batch.lock_distance(angles, order)))


def euler_lock_distance(target: Any) -> LockDistance | None:
    """How far an object or a pose bone is from gimbal lock in Blender. None unless it turns by Euler angles."""
    if target is None or not is_euler(target.rotation_mode):
        return None
    return LockDistance.of([math.degrees(angle) for angle in target.rotation_euler], target.rotation_mode)


class Selection:
    """The selection, whose `sources` start with the active object or bone. Use it only while its key is current."""

    def __init__(self, context: Any, key: Hashable) -> None:
        self.key, self._scene_context = key, SceneContext.of(context)
        self._effective = effective_settings(context.scene)
        if context.mode == "POSE":
            bones = selected_bones(context)
            first = [bone for bone in (context.active_pose_bone,) if bone in bones]
            self.count = len(bones)
            picked = [(bone.id_data, bone.name) for bone in (*first, *bones[:MOST_SHOWN])]
        else:
            objects, layer = context.view_layer.objects, context.view_layer
            first = [obj for obj in (objects.active,) if obj and obj.select_get(view_layer=layer)]
            self.count = len(objects.selected)
            picked = [(obj, None) for obj in (*first, *islice(objects.selected, MOST_SHOWN)) if obj]
        self.sources = list(dict.fromkeys(source_of(*node_ref) for node_ref in picked))[:MOST_SHOWN]

    @property
    def active(self) -> Source:
        return self.sources[0]

    @cached_property
    def view(self) -> View:
        """Unity's values for the active object or bone alone."""
        return View(self._scene_context, self._effective.settings, self.sources[:1])

    @property
    def node(self) -> Node:
        return self.view.nodes[self.active]

    @cached_property
    def lock_distances(self) -> tuple[LockDistance | None, LockDistance | None]:
        """The active one's distance from gimbal lock in Blender and in Unity, each None where it has no angles."""
        unitys = LockDistance.of(self.node.local_euler, UNITY_ORDER) if self.view.sources else None
        return euler_lock_distance(find_target(self.active)), unitys

    @cached_property
    def matrices(self) -> dict[str, Floats]:
        return matrices_of(self.view.transform(self.active))

    @cached_property
    def others(self) -> View:
        return View(self._scene_context, self._effective.settings, self.sources[1:])

    @cached_property
    def drawn(self) -> View:
        """What overlays draw: the whole selection, with bones that the export leaves out."""
        sources = () if self._effective.problem else self.sources
        return View(self._scene_context, with_every_bone(self._effective.settings), sources)

    @cached_property
    def deforming_node(self) -> Node | None:
        """For a rig's control that does not reach Unity, the deforming bone that it moves."""
        if self._effective.problem or not self.sources or self.view.sources or (control := self.active.bone) is None:
            return None
        rig = find_object(self.active)
        # The search is too slow to repeat at every move, and posing does not change its answer.
        key = self.active, revision.reloads(), len(rig.data.bones)
        name = _deforming_bone.get(key, lambda: deforming_bone_moved_by(rig, control))
        source = self.active._replace(bone=name)
        return View(self._scene_context, self._effective.settings, [source]).nodes.get(source) if name else None

    @cached_property
    def rest_remark(self) -> str | None:
        return rest_remark(self._scene_context, self.view, self.active)

    @cached_property
    def stretch_remark(self) -> str | None:
        return stretch_remark(self.view, self.active)

    @cached_property
    def collider_remark(self) -> str | None:
        return collider_remark(self.view, self.active)

    @cached_property
    def disabled_reason(self) -> str | None:
        """Why there are no numbers to show."""
        if self._effective.problem:
            return "The settings cannot be read, so no numbers are shown"
        if not self.sources:
            return NOTHING_SELECTED
        return None if self.view.sources else f"{self.active} does not reach Unity with these settings"

    @cached_property
    def math_disabled_reason(self) -> str | None:
        if self.disabled_reason or self.view.is_finite(self.active):
            return self.disabled_reason
        return f"{self.active} has a NaN or infinity"


_deforming_bone = revision.Latest[str | None]()
_selection = revision.Latest[Selection]()


def selection(context: Any) -> Selection:
    layer, effective = context.view_layer, effective_settings(context.scene)
    active, bone = layer.objects.active, getattr(context, "active_pose_bone", None)
    # Blender reports neither a new name nor another active object as an update.
    names = active and active.name, bone and bone.name
    key = (revision.current(), layer.as_pointer(), context.mode, names, effective.settings, effective.problem)
    return _selection.get(key, lambda: Selection(context, key))
