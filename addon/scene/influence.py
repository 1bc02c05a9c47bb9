"""What moves what: through parents, constraints and drivers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import bpy

from .actions import played_curves
from .movers import is_placed_by_more_than_channels
from .reader import parent_link
from .tracks import TRANSFORMS, Link, split_path, target_of

_READ_NO_ROTATION = frozenset(
    {"COPY_LOCATION", "COPY_SCALE", "DAMPED_TRACK", "LIMIT_DISTANCE", "LOCKED_TRACK", "STRETCH_TO", "TRACK_TO"}
)

# A link, and whether its own rotation counts or only its place.
Pull = tuple[Link, bool]


class Influences:
    def __init__(self) -> None:
        self.drivers = cache(_drivers_by_bone)
        self._solvers = cache(_solvers_by_bone)

    def is_driven(self, link: Link) -> bool:
        return any(name in TRANSFORMS for name, _ in self.drivers(link[0]).get(link[1], ()))

    def is_constrained(self, link: Link) -> bool:
        owner, bone = link
        if bone is None:
            return is_placed_by_more_than_channels(owner)
        return bool(owner.pose.bones[bone].constraints) or bone in self._solvers(owner)

    def is_overruled(self, link: Link, name: str) -> bool:
        """Whether drivers or a constraint replace a rotation at all times, so that its keys do nothing."""
        target, drivers = target_of(*link), self.drivers(link[0]).get(link[1], ())
        if sum(driven == name for driven, _ in drivers) >= len(getattr(target, name)):
            return True
        return any(_replaces_rotation(constraint) and not _is_animated(constraint) for constraint in target.constraints)

    def turners_of(self, links: Iterable[Link]) -> dict[Link, None]:
        """These links, and all whose rotation can move them."""
        found: dict[Link, bool] = {}
        pending: list[Pull] = [(link, True) for link in links][::-1]
        while pending:
            link, turns = pending.pop()
            if link not in found and target_of(*link) is not None:
                found[link] = False
                pending += [*self._pulls(link), *(_shape_key_pulls(link[0]) if link[1] is None else ())]
            if turns and link in found:
                found[link] = True
        return dict.fromkeys(link for link, turns in found.items() if turns)

    def upstream_of(self, link: Link, by_drivers_alone: bool) -> set[Link]:
        """All that can change a link's motion in any way, itself included."""
        found = {link}
        pending = list(self._driver_pulls(link) if by_drivers_alone else self._pulls(link))
        while pending:
            other, _ = pending.pop()
            if other not in found and target_of(*other) is not None:
                found.add(other)
                pending += self._pulls(other)
        return found

    def _pulls(self, link: Link) -> Iterator[Pull]:
        owner, bone = link
        if (above := parent_link(owner, bone))[0] is not None:
            yield above, True
        for constraint in (*target_of(*link).constraints, *(self._solvers(owner).get(bone, ()) if bone else ())):
            if constraint.enabled:
                yield from _constraint_pulls(constraint)
        yield from self._driver_pulls(link)

    def _driver_pulls(self, link: Link) -> Iterator[Pull]:
        return (pull for _, fcurve in self.drivers(link[0]).get(link[1], ()) for pull in _variable_pulls(fcurve))


def _drivers_by_bone(owner: Any) -> dict[str | None, list[tuple[str, Any]]]:
    found = defaultdict(list)
    for fcurve in owner.animation_data.drivers if owner.animation_data else ():
        if not fcurve.mute:
            bone, name = split_path(fcurve.data_path)
            found[bone].append((name, fcurve))
    return found


def _solvers_by_bone(rig: Any) -> dict[str, list[Any]]:
    """The IK constraints whose chain holds each bone."""
    found = defaultdict(list)
    for bone in rig.pose.bones:
        for constraint in bone.constraints:
            if constraint.type in ("IK", "SPLINE_IK"):
                reach = (
                    constraint.chain_count + (not getattr(constraint, "use_tail", True))
                    if constraint.chain_count
                    else None
                )
                for member in [bone, *bone.parent_recursive][:reach]:
                    found[member.name].append(constraint)
    return found


def _link(owner: Any, bone: str) -> Link:
    return owner, bone if bone and owner.pose else None


def _constraint_pulls(constraint: Any) -> Iterator[Pull]:
    by_place = constraint.type in _READ_NO_ROTATION or (constraint.type == "IK" and not constraint.use_rotation)
    turns = not by_place or bool(getattr(constraint, "head_tail", 0) or getattr(constraint, "use_target_z", False))
    for holder in getattr(constraint, "targets", [constraint]):
        if (target := getattr(holder, "target", None)) is not None:
            part = getattr(holder, "subtarget", "")
            yield _link(target, part), turns or bool(part and not target.pose)
    if (pole := getattr(constraint, "pole_target", None)) is not None:
        yield _link(pole, constraint.pole_subtarget), False


def _variable_pulls(fcurve: Any) -> Iterator[Pull]:
    for variable in fcurve.driver.variables:
        for target in (target for target in variable.targets if isinstance(target.id, bpy.types.Object)):
            if variable.type == "SINGLE_PROP":
                bone, name = split_path(target.data_path)
                yield (target.id, bone), "rotation" in name or "matrix" in name
            else:
                turns = variable.type == "ROTATION_DIFF" or (
                    variable.type == "TRANSFORMS" and "ROT" in target.transform_type
                )
                yield _link(target.id, target.bone_target), turns


def _shape_key_pulls(owner: Any) -> Iterator[Pull]:
    keys = getattr(owner.data, "shape_keys", None)
    for fcurve in keys.animation_data.drivers if keys and keys.animation_data else ():
        yield from _variable_pulls(fcurve)


def _replaces_rotation(constraint: Any) -> bool:
    if not (constraint.enabled and constraint.influence == 1 and getattr(constraint, "target", None)):
        return False
    if constraint.type == "COPY_ROTATION":
        return constraint.mix_mode == "REPLACE" and constraint.use_x and constraint.use_y and constraint.use_z
    return constraint.type == "TRACK_TO" or (constraint.type == "COPY_TRANSFORMS" and constraint.mix_mode == "REPLACE")


def _is_animated(constraint: Any) -> bool:
    owner, path = constraint.id_data, constraint.path_from_id()
    return any(fcurve.data_path.startswith(path) for fcurve in (*owner.animation_data.drivers, *played_curves(owner)))
