"""Works out which object or shape keys an unassigned action was made for, which Blender does not record."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Any

import bpy

from .objects import pose_bones

_NAMED_PART = re.compile(r'(pose\.bones|key_blocks)\["((?:[^"\\]|\\.)*)"\]')
_TRANSFORM = re.compile(r"(delta_)?(location|rotation_(euler|quaternion|axis_angle)|scale)$")


class ActionOwners:
    """Indexes the open file once, so that each question only has to read the curves of its action."""

    def of(self, action: Any, slot: Any, paths: Collection[str]) -> list[Any]:
        """The objects or sets of shape keys that one slot of an action is for. `paths` are those of its curves.

        Keys on bones or shape keys go to whatever has the most of their names, and at least half. Keys on a transform
        alone would fit any object, so they go by name, or else to the only object that they can be for.
        """
        matches = filter(None, map(_NAMED_PART.match, paths))
        if parts := {(match[1], bpy.utils.unescape_identifier(match[2])) for match in matches}:
            return self._by_parts(action, slot, parts)
        is_for_objects = (slot.target_id_type if slot else action.id_root) in ("OBJECT", "UNSPECIFIED", "")
        return self._by_name(action, slot) if is_for_objects and any(map(_TRANSFORM.match, paths)) else []

    def _by_parts(self, action: Any, slot: Any, parts: set[tuple[str, str]]) -> list[Any]:
        counts = Counter(data_block for part in parts for data_block in self._holders.get(part, ()))
        most = max(counts.values(), default=0)
        best = [data_block for data_block, count in counts.items() if count == most and 2 * count >= len(parts)]
        # Rigs with the same bones share their clips, but "Key 1" of one mesh has nothing to do with that of another.
        if best and (best[0].id_type == "KEY" or (slot and len(action.slots) > 1)):
            names = _name_hints(action, slot)
            return [data_block for data_block in best if data_block.name in names] or best
        return best

    def _by_name(self, action: Any, slot: Any) -> list[Any]:
        for name in _name_hints(action, slot):
            if name in self._objects:
                return [self._objects[name]]
        # An object that was renamed still remembers the slot that it last played.
        for candidates in (self._by_last_slot.get(slot.identifier, []) if slot else [], self._animated, self._movable):
            if len(candidates) == 1:
                return candidates
        return []

    @cached_property
    def _objects(self) -> dict[str, Any]:
        """The objects that are in use, by name. A local object, such as an override, wins over a linked one."""
        used = (obj for obj in bpy.data.objects if obj.users)
        return {obj.name: obj for obj in sorted(used, key=lambda obj: obj.library is None)}

    @cached_property
    def _holders(self) -> dict[tuple[str, str], list[Any]]:
        """For each name of a bone or a shape key, the rigs or the sets of shape keys that have it."""
        holders = defaultdict(list)
        for obj in self._objects.values():
            for bone in pose_bones(obj):
                holders["pose.bones", bone.name].append(obj)
        for keys in bpy.data.shape_keys:
            for shape in keys.key_blocks if keys.user.users else ():
                holders["key_blocks", shape.name].append(keys)
        return holders

    @cached_property
    def _animated(self) -> list[Any]:
        return [obj for obj in self._objects.values() if obj.animation_data]

    @cached_property
    def _by_last_slot(self) -> dict[str, list[Any]]:
        objects = defaultdict(list)
        for obj in self._animated:
            objects[obj.animation_data.last_slot_identifier].append(obj)
        return objects

    @cached_property
    def _movable(self) -> list[Any]:
        """The animated objects, or else all, without the camera and the lights that most scenes have."""
        return [obj for obj in self._animated or self._objects.values() if obj.type not in ("CAMERA", "LIGHT")]


def _name_hints(action: Any, slot: Any) -> list[str]:
    """Names that an action's object may have: the slot's, and `Door` in `DoorAction`, `Door|Open` or `Door_Open`."""
    name = action.name
    prefixes = [name[: match.start()] for match in re.finditer(r"Action|[|_ .-]", name)]
    return [*([slot.name_display] if slot else []), *reversed(prefixes)]
