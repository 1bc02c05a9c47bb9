"""Tells whether rotation keys can be rewritten without moving anything else."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any

import bpy

from ...motion.flips import Flip
from ...motion.rotations import QUATERNION, is_euler
from ..animation.keys.tracks import ActionLayer, KeyedRotation, layers_of, split_path, target_of, unassigned_layers
from ..data.actions import animated_data_blocks, curves_of, slot_of, strips_of, unassigned_actions_by_owner
from ..data.nla import has_transitions, is_set_to_blend
from ..data.transforms import rotation_property


def is_linked(data_block: Any) -> bool:
    """Whether a data-block comes from another file. An override does, unless the artist has made it editable."""
    override = data_block.override_library
    return data_block.library is not None or (
        override is not None and (override.is_system_override or data_block.id_type == "ACTION")
    )


class FixBlockers:
    """Finds what stands in the way of rewriting keys. A reason is in an artist's words, and None means go ahead."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, str | None] = {}

    def users_of(self, keyed: KeyedRotation) -> list[Any]:
        """The objects that play these curves, in any scene, or that they were made for."""
        users = self.objects_using(keyed.layer.action, keyed.layer.slot)
        return [obj for obj in users if target_of(obj, keyed.bone) is not None]

    def objects_using(self, action: Any, slot: Any) -> Collection[Any]:
        return self._users[action, slot]

    def all_layers(self, obj: Any, scene: Any) -> list[ActionLayer]:
        """Every action that an object plays or that was made for it, each at its full length."""
        unassigned = unassigned_layers(obj, scene, self.unassigned_actions.get(obj, ()))
        return [*layers_of(obj, scene, whole_actions=True), *unassigned]

    def has_drivers_around(self, obj: Any) -> bool:
        """Whether an object has a driver, or any driver reads a position or a scale of it or its bones."""
        animations = (data_block.animation_data for data_block in animated_data_blocks())
        drivers = (fcurve.driver for animation in animations for fcurve in animation.drivers)
        targets = (
            target
            for driver in drivers
            for variable in driver.variables
            for target in variable.targets
            if variable.type != "ROTATION_DIFF"
            and not (variable.type == "TRANSFORMS" and target.transform_type.startswith("ROT"))
        )
        return bool(obj.animation_data and obj.animation_data.drivers) or any(target.id == obj for target in targets)

    def to_the_short_way(self, keyed: KeyedRotation, flip: Flip) -> str | None:
        """Why a flip cannot be changed to take the short way, if there is a reason."""
        if reason := self.to_new_values(keyed):
            return reason
        if any(fcurve and any(not modifier.mute for modifier in fcurve.modifiers) for fcurve in keyed.fcurves):
            return "a curve modifier reads the raw values"
        return self._once(self._against_equivalent_values, keyed) if any(jump.other for jump in flip.jumps) else None

    def to_new_values(self, keyed: KeyedRotation) -> str | None:
        """Why the keys cannot be given other values for the same poses, if there is a reason."""
        return self._once(self._against_new_values, keyed)

    def _once(self, question: Callable[[KeyedRotation], str | None], keyed: KeyedRotation) -> str | None:
        """Remember an answer. Every object that shares an action asks, and each answer looks at all those objects."""
        if (key := (question.__name__, keyed.fcurves, keyed.track.mode)) not in self._answers:
            self._answers[key] = question(keyed)
        return self._answers[key]

    def _against_equivalent_values(self, keyed: KeyedRotation) -> str | None:
        """Why a key cannot become the negated quaternion, or the second set of Euler angles, for its pose."""
        for obj in self.users_of(keyed):
            target, mode = target_of(obj, keyed.bone), keyed.track.mode
            if rotation_property(target) != keyed.name.removeprefix("delta_"):
                continue
            if is_euler(mode) and target.rotation_mode[1] != mode[1]:
                return f"{obj.name} shares the action, but has another Euler order"
            held = zip(getattr(target, keyed.name), keyed.fcurves, strict=True)
            if any(fcurve is None and (value or is_euler(mode)) for value, fcurve in held):
                return "one of its rotation channels has no keys"
        return None

    def _against_new_values(self, keyed: KeyedRotation) -> str | None:
        action, fcurves = keyed.layer.action, list(filter(None, keyed.fcurves))
        if is_linked(action):
            return f"the action {action.name} is linked from another file"
        if any(fcurve.lock for fcurve in fcurves):
            return "its curves are locked"
        if not all(fcurve.keyframe_points for fcurve in fcurves):
            return "its curves are baked to samples"
        reasons = (self._against_raw_values(obj, keyed) for obj in self.users_of(keyed))
        return next(filter(None, reasons), None)

    def _against_raw_values(self, obj: Any, keyed: KeyedRotation) -> str | None:
        """Why the numbers in an object's channels matter, and not only the pose that they give."""
        animation, path = obj.animation_data, keyed.path
        for name, reader in self._readers.get((obj, keyed.bone), ()):
            # A Transform Channel variable follows the written Euler angles, but gets a quaternion from the pose.
            if name.startswith(keyed.name) or (not name and keyed.track.mode != QUATERNION):
                return f"a driver on {reader} reads the raw values"
        if animation is None:
            return None
        if any(fcurve.data_path == path and not fcurve.mute for fcurve in animation.drivers):
            return f"a driver sets part of the rotation of {obj.name}"
        # Muted strips count too, since the artist may play them again.
        users = animation, *strips_of(animation)
        mixing = users if has_transitions(animation.nla_tracks) else filter(is_set_to_blend, users)
        if any(fcurve.data_path == path for user in mixing for fcurve in curves_of(user)):
            return f"the NLA of {obj.name} blends the raw values"
        return None

    def is_read_by_a_driver(self, obj: Any, bone: str | None) -> str | None:
        for name, reader in self._readers.get((obj, bone), ()):
            if not name or "rotation" in name:
                return f"a driver on {reader} reads its rotation"
        return None

    @cached_property
    def unassigned_actions(self) -> dict[Any, list[tuple[Any, Any]]]:
        return unassigned_actions_by_owner()

    @cached_property
    def _users(self) -> dict[tuple[Any, Any], dict[Any, None]]:
        users: dict[tuple[Any, Any], dict[Any, None]] = defaultdict(dict)
        for obj in bpy.data.objects:
            for user in (obj.animation_data, *strips_of(obj.animation_data)) if obj.animation_data else ():
                users[user.action, slot_of(user)][obj] = None
            for action_and_slot in self.unassigned_actions.get(obj, ()):
                users[action_and_slot][obj] = None
        return users

    @cached_property
    def _readers(self) -> dict[tuple[Any, str | None], list[tuple[str, str]]]:
        """For each object or bone, the properties that drivers read, each with the name of the driver's owner."""
        readers = defaultdict(list)
        for data_block in animated_data_blocks():
            for obj, bone, name in _read_by(data_block, data_block.animation_data.drivers):
                readers[obj, bone].append((name, getattr(data_block, "user", data_block).name))
        return readers


def _read_by(data_block: Any, drivers: Iterable[Any]) -> Iterator[tuple[Any, str | None, str]]:
    """The object, the bone and the property that each driver reads. An empty name means the whole rotation."""
    for fcurve in drivers:
        if fcurve.driver.use_self and "rotation" in fcurve.driver.expression:
            yield data_block, split_path(fcurve.data_path)[0], ""
        for variable in fcurve.driver.variables:
            target = variable.targets[0]
            if variable.type == "SINGLE_PROP" and target.data_path:
                yield target.id, *split_path(target.data_path)
            elif variable.type == "TRANSFORMS" and target.transform_type.startswith("ROT") and target.id:
                yield target.id, (target.id.pose and target.bone_target) or None, ""
