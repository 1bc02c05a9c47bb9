"""Tells whether rotation keys can be rewritten without moving anything else."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any

import bpy

from ..motion.flips import Flip
from ..motion.rotations import QUATERNION, is_euler
from .actions import animated_blocks, curves_of, slot_of, strips_of
from .channels import rotation_property
from .tracks import Keyed, blends, has_transitions, split_path, target_of


def is_linked(block: Any) -> bool:
    """An override counts, unless the artist has made it editable."""
    override = block.override_library
    return block.library is not None or (
        override is not None and (override.is_system_override or block.id_type == "ACTION")
    )


class Obstacles:
    """Each answer is a reason in an artist's words, or None."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, str | None] = {}

    def users_of(self, keyed: Keyed) -> list[Any]:
        """The objects that play these curves, in any scene."""
        users = self._users[keyed.layer.action, keyed.layer.slot]
        return [owner for owner in users if target_of(owner, keyed.bone) is not None]

    def to_the_short_way(self, keyed: Keyed, flip: Flip) -> str | None:
        if reason := self.to_new_values(keyed):
            return reason
        if any(fcurve and any(not modifier.mute for modifier in fcurve.modifiers) for fcurve in keyed.fcurves):
            return "a curve modifier reads the raw values"
        return self._once(self._other_writing, keyed) if any(leap.other for leap in flip.leaps) else None

    def to_new_values(self, keyed: Keyed) -> str | None:
        return self._once(self._new_values, keyed)

    def _once(self, question: Callable[[Keyed], str | None], keyed: Keyed) -> str | None:
        """Every user of an action asks, and each answer looks at every user."""
        if (key := (question.__name__, keyed.fcurves, keyed.track.mode)) not in self._answers:
            self._answers[key] = question(keyed)
        return self._answers[key]

    def _other_writing(self, keyed: Keyed) -> str | None:
        for owner in self.users_of(keyed):
            target, mode = target_of(owner, keyed.bone), keyed.track.mode
            if rotation_property(target) != keyed.name.removeprefix("delta_"):
                continue
            if is_euler(mode) and target.rotation_mode[1] != mode[1]:
                return f"{owner.name} shares the action, but has another Euler order"
            held = zip(getattr(target, keyed.name), keyed.fcurves, strict=True)
            if any(fcurve is None and (value or is_euler(mode)) for value, fcurve in held):
                return "one of its rotation channels has no keys"
        return None

    def _new_values(self, keyed: Keyed) -> str | None:
        action, fcurves = keyed.layer.action, list(filter(None, keyed.fcurves))
        if is_linked(action):
            return f"the action {action.name} is linked from another file"
        if any(fcurve.lock for fcurve in fcurves):
            return "its curves are locked"
        if not all(fcurve.keyframe_points for fcurve in fcurves):
            return "its curves are baked to samples"
        reasons = (self._raw_use(owner, keyed) for owner in self.users_of(keyed))
        return next(filter(None, reasons), None)

    def _raw_use(self, owner: Any, keyed: Keyed) -> str | None:
        animation, path = owner.animation_data, keyed.path
        for name, reader in self._readers.get((owner, keyed.bone), ()):
            # A Transform Channel variable follows the written Euler angles, but gets a quaternion from the pose.
            if name.startswith(keyed.name) or (not name and keyed.track.mode != QUATERNION):
                return f"a driver on {reader} reads the raw values"
        if any(fcurve.data_path == path and not fcurve.mute for fcurve in animation.drivers):
            return f"a driver sets part of the rotation of {owner.name}"
        mixing = [user for user in (animation, *strips_of(animation)) if blends(user) or has_transitions(animation)]
        if any(fcurve.data_path == path for user in mixing for fcurve in curves_of(user)):
            return f"the NLA of {owner.name} blends the raw values"
        return None

    def is_read_by_a_driver(self, owner: Any, bone: str | None) -> str | None:
        readers = self._readers.get((owner, bone), ())
        return next(
            (f"a driver on {reader} reads its rotation" for name, reader in readers if not name or "rotation" in name),
            None,
        )

    def is_unassigned(self, action: Any) -> bool:
        return all(action != used for used, _ in self._users)

    @cached_property
    def _users(self) -> dict[tuple[Any, Any], dict[Any, None]]:
        users: dict[tuple[Any, Any], dict[Any, None]] = defaultdict(dict)
        for owner in bpy.data.objects:
            for user in (owner.animation_data, *strips_of(owner.animation_data)) if owner.animation_data else ():
                users[user.action, slot_of(user)][owner] = None
        return users

    @cached_property
    def _readers(self) -> dict[tuple[Any, str | None], list[tuple[str, str]]]:
        """For each object or bone, the properties that drivers read and who has the driver."""
        readers = defaultdict(list)
        for block in animated_blocks():
            for owner, bone, name in _read_by(block, block.animation_data.drivers):
                readers[owner, bone].append((name, getattr(block, "user", block).name))
        return readers


def _read_by(block: Any, drivers: Iterable[Any]) -> Iterator[tuple[Any, str | None, str]]:
    """An empty name stands for the rotation as a whole."""
    for fcurve in drivers:
        if fcurve.driver.use_self and "rotation" in fcurve.driver.expression:
            yield block, split_path(fcurve.data_path)[0], ""
        for variable in fcurve.driver.variables:
            target = variable.targets[0]
            if variable.type == "SINGLE_PROP" and target.data_path:
                yield target.id, *split_path(target.data_path)
            elif variable.type == "TRANSFORMS" and target.transform_type.startswith("ROT") and target.id:
                yield target.id, (target.id.pose and target.bone_target) or None, ""
