"""Actions and their curves, with or without the slots that came in Blender 4.4, and which object each action is for."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any

import bpy

from .objects import pose_bones

HAS_SLOTS = bpy.app.version >= (4, 4, 0)

_ANIMATABLE = (
    "armatures",
    "cache_files",
    "cameras",
    "curves",
    "grease_pencils",
    "hair_curves",
    "lattices",
    "lights",
    "materials",
    "meshes",
    "metaballs",
    "node_groups",
    "objects",
    "particles",
    "pointclouds",
    "scenes",
    "shape_keys",
    "speakers",
    "textures",
    "volumes",
    "worlds",
)
_NAMED_PART = re.compile(r'(pose\.bones|key_blocks)\["((?:[^"\\]|\\.)*)"\]')
_TRANSFORM = re.compile(r"(delta_)?(location|rotation_(euler|quaternion|axis_angle)|scale)$")


def slot_of(user: Any) -> Any:
    """The slot that animation data or an NLA strip plays."""
    return user.action_slot if HAS_SLOTS else None


def slots_in(action: Any) -> Iterable[Any]:
    """The slots of an action. Before Blender 4.4 an action has one, for which None stands."""
    return action.slots if HAS_SLOTS else [None]


def curve_collection(action: Any, slot: Any) -> Any:
    """Blender's own collection of the curves in one slot of an action, or None if it has none."""
    if action is None:
        return None
    if not HAS_SLOTS:
        return action.fcurves
    bags = (strip.channelbag(slot) for layer in action.layers for strip in layer.strips if slot is not None)
    return next((bag.fcurves for bag in bags if bag is not None), None)


def new_curve(action: Any, slot: Any, path: str, index: int, group: str) -> Any:
    if not HAS_SLOTS:
        return action.fcurves.new(path, index=index, action_group=group)
    bag = action.layers[0].strips[0].channelbag(slot)
    fcurve = bag.fcurves.new(path, index=index)
    if group:
        fcurve.group = bag.groups.get(group) or bag.groups.new(group)
    return fcurve


def curves_of(user: Any) -> list[Any]:
    """The curves that animation data or an NLA strip plays from its action."""
    return list(curve_collection(user.action, slot_of(user)) or ())


def all_curves(action: Any) -> list[Any]:
    """The curves of every slot."""
    return [curve for slot in slots_in(action) for curve in curve_collection(action, slot) or ()]


def curves_in_any_action(path: str) -> list[Any]:
    """The curve on the first channel of this data path, from each slot of each action that has one."""
    collections = (curve_collection(action, slot) for action in bpy.data.actions for slot in slots_in(action))
    return [curve for curves in collections if curves and (curve := curves.find(path))]


def assign(animation: Any, action: Any, slot: Any = None) -> None:
    """Make `action` the active one. Without a slot, Blender picks one if it can."""
    animation.action = action
    if HAS_SLOTS and slot is not None:
        animation.action_slot = slot


def relink_tracks(animation: Any) -> None:
    """Call after unmuting a track. Blender's dependency graph leaves muted ones out, until an action is assigned."""
    assign(animation, animation.action, slot_of(animation))


def strips_of(animation: Any) -> Iterator[Any]:
    """Every NLA strip that has an action, muted or not, and those inside meta strips too."""
    pending = [strip for track in animation.nla_tracks for strip in track.strips][::-1]
    while pending:
        strip = pending.pop()
        pending += list(strip.strips)[::-1]
        if strip.action is not None:
            yield strip


def played_curves(data_block: Any) -> list[Any]:
    """The curves of a data-block's active action and of all its NLA strips, muted or not."""
    animation = data_block.animation_data
    return [curve for user in (animation, *strips_of(animation)) for curve in curves_of(user)]


def is_on_throughout(obj: Any, switch: str) -> bool:
    """Whether a switch such as `hide_render` is on, and not just on this frame: no key turns it off."""
    if not getattr(obj, switch):
        return False
    curves = (curve for curve in played_curves(obj) if curve.data_path == switch) if obj.animation_data else ()
    return all(point.co.y for curve in curves if not curve.mute for point in curve.keyframe_points)


def is_hidden_throughout(obj: Any, view_layer: Any) -> bool:
    """Whether an object is hidden in the viewport, and not just because keys disable it on this frame."""
    is_hidden_by_keys = obj.hide_viewport and not is_on_throughout(obj, "hide_viewport")
    return not (is_hidden_by_keys or obj.visible_get(view_layer=view_layer))


def drivers_and_curves(data_block: Any) -> list[Any]:
    """A data-block's drivers and its `played_curves`. Empty if it has no animation data."""
    return [*data_block.animation_data.drivers, *played_curves(data_block)] if data_block.animation_data else []


def fitting_actions(data_blocks: Iterable[Any], with_orphans: bool = False) -> dict[Any, list[tuple[Any, Any]]]:
    """For each object or set of shape keys, the unassigned actions that were made for it, each with a slot.

    Pose assets and the actions of Action constraints are no clips, and are left out. An orphan is an action without
    even a fake user, which Blender drops on saving.
    """
    fitting: dict[Any, list[tuple[Any, Any]]] = {data_block: [] for data_block in data_blocks}
    clips = [use for use in _unassigned_slots() if (use[0].users or with_orphans) and not _is_pose(use[0])]
    constrained = action_constraint_owners() if clips else {}
    for data_block, action, slot in _owners_of([use for use in clips if use[0] not in constrained]):
        if data_block in fitting:
            fitting[data_block].append((action, slot))
    return fitting


def unassigned_actions_by_owner() -> dict[Any, list[tuple[Any, Any]]]:
    """As `fitting_actions` for the whole file, but with poses, orphans and the actions of Action constraints."""
    uses, by_owner = _unassigned_slots(), defaultdict(list)
    constrained = action_constraint_owners() if uses else {}
    for data_block, action, slot in _owners_of([use for use in uses if use[0] not in constrained]):
        by_owner[data_block].append((action, slot))
    for action in dict.fromkeys(action for action, _ in uses if action in constrained):
        for obj, slot in constrained[action]:
            by_owner[obj].append((action, slot))
    return dict(by_owner)


def _unassigned_slots() -> list[tuple[Any, Any]]:
    """Each action with each of its slots that no data-block and no strip plays."""
    if not bpy.data.actions:
        return []
    users = (
        user
        for data_block in animated_data_blocks()
        for user in (data_block.animation_data, *strips_of(data_block.animation_data))
    )
    played = {(user.action, slot_of(user)) for user in users}
    return [(action, slot) for action in bpy.data.actions for slot in slots_in(action) if (action, slot) not in played]


def _is_pose(action: Any) -> bool:
    """Whether an action is a pose asset, or an old pose library with a named pose on each frame."""
    first, last = action.curve_frame_range
    return (action.asset_data is not None and first == last) or len(action.pose_markers) > last - first > 0


def action_constraint_owners() -> dict[Any, dict[tuple[Any, Any], None]]:
    """For each action that Action constraints play, the objects that have those, each with the slot."""
    owners: dict[Any, dict[tuple[Any, Any], None]] = defaultdict(dict)
    for obj in bpy.data.objects:
        for holder in (obj, *pose_bones(obj)):
            for constraint in holder.constraints:
                if isinstance(constraint, bpy.types.ActionConstraint) and constraint.action:
                    owners[constraint.action][obj, slot_of(constraint)] = None
    return owners


def _owners_of(uses: list[tuple[Any, Any]]) -> Iterator[tuple[Any, Any, Any]]:
    """Each data-block that one of these slots of actions was made for, with the action and the slot."""
    owners = _ActionOwners()
    for action, slot in uses:
        paths = {curve.data_path for curve in curve_collection(action, slot) or ()}
        yield from ((data_block, action, slot) for data_block in owners.of(action, slot, paths))


def animated_data_blocks() -> Iterator[Any]:
    """Every data-block that has animation data, embedded node trees included."""
    for kind in _ANIMATABLE:
        data_blocks = list(getattr(bpy.data, kind, ()))
        if data_blocks and hasattr(data_blocks[0], "node_tree"):
            data_blocks += [data_block.node_tree for data_block in data_blocks]
        yield from (data_block for data_block in data_blocks if getattr(data_block, "animation_data", None) is not None)


def changes_with_time(scene: Any) -> bool:
    """Whether going to another frame could move anything."""
    return bool(scene.rigidbody_world or bpy.data.cache_files or next(animated_data_blocks(), None))


class _ActionOwners:
    """Works out which object or shape keys an unassigned action was made for, which Blender does not record.

    It indexes the open file once, so that each question only has to read the curves of its action.
    """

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
