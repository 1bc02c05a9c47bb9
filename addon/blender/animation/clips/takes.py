"""The takes that a scene offers: its timeline, its actions and its NLA strips."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import bpy

from ....settings.clip_list import OLD_TIMELINE_NAME
from ...data.actions import curves_of, fitting_actions, slot_of, slots_in, strips_of
from ...data.context import SceneContext
from ...data.nla import playing_users
from ..keys.curves import refuse_too_long
from .timeline_contents import TimelineContents


@dataclass(eq=False)
class Take:
    """The timeline, an action, or the NLA strips of one name."""

    name: str
    first: int
    last: int
    """Both are scene frames, which Time Stretching makes differ from those of an action."""
    action: Any = None
    slots: dict[Any, Any] = field(default_factory=dict)
    """The objects and shape keys that play the action, each with its slot."""
    strips: dict[Any, Any] = field(default_factory=dict)
    """The objects and shape keys that play a strip, each with that strip."""
    loop: bool = False
    root_motion: bool = False
    chosen_loop: bool | None = None
    """What the artist said about looping, in the clip list or by Cyclic Animation. None where `loop` is a guess."""
    playing_along: tuple[Any, ...] = ()
    """The data-blocks that play their own animation during this take, as they do on the timeline."""
    other_actions: dict[Any, Any] = field(default_factory=dict)
    """By data-block, for those of `slots` that play another action than `action`. An imported take has several."""
    zero: int | None = None
    """The frame at the file's time zero, where an old file has decided that."""

    @property
    def players(self) -> list[Any]:
        return [*self.slots, *self.strips]

    @property
    def actions(self) -> list[Any]:
        """None stands for a strip that holds others."""
        return [self.action, *self.other_actions.values()] if self.slots else [s.action for s in self.strips.values()]

    def action_of(self, block: Any) -> Any:
        """The action that one of `slots` plays."""
        return self.other_actions.get(block, self.action)

    @property
    def is_timeline(self) -> bool:
        return not (self.slots or self.strips)

    @property
    def frames(self) -> range:
        refuse_too_long(self.name, self.first, self.last)
        return range(self.first, self.last + 1)

    def seconds(self, frame: Any, rate: float) -> Any:
        """The time in the file. As in Blender's own files, the timeline alone does not start at zero."""
        if self.zero is not None:
            return (frame - self.zero) / rate
        return (frame - (0 if self.is_timeline and self.name != OLD_TIMELINE_NAME else self.first)) / rate


class TakeSources:
    """The actions and strips that can move some objects, as takes in the scene's frames. It evaluates nothing."""

    def __init__(self, scene: Any, objects: Iterable[bpy.types.Object]) -> None:
        self.scene, self.objects, self.timeline = scene, list(objects), TimelineContents(scene)
        self.own = dict.fromkeys(animation_sources(self.objects))
        self.outside = self.timeline.movers.outside(self.own)
        """What moves the objects without being one of them: a parent that is left out, an IK target, a lens."""
        self.blocks = self.own | dict.fromkeys(self.outside)

    @cached_property
    def all_actions(self) -> dict[str, Take]:
        """By name, those that nothing plays included."""
        return self._by_name(action_takes(self.objects, with_unplayed=True, outside=self.outside))

    @cached_property
    def assigned_actions(self) -> dict[str, Take]:
        """By name, those that are active or in an NLA strip."""
        return self._by_name(action_takes(self.objects, outside=self.outside))

    @cached_property
    def action_counts(self) -> Counter[Any]:
        """How many actions each data-block has."""
        return Counter(block for take in self.all_actions.values() for block in take.players)

    @cached_property
    def strips(self) -> dict[str, Take]:
        return self._by_name(strip_takes(self.objects, self.outside))

    def action_on(self, obj: Any, action: Any, slot: Any) -> Take:
        """One slot of an action, played by one object."""
        return self._in_scene_frames(_take_of(action, action.name, {obj: slot}))

    def _by_name(self, takes: Iterable[Take]) -> dict[str, Take]:
        return {take.name: self._in_scene_frames(take) for take in takes}

    def _in_scene_frames(self, take: Take) -> Take:
        old, new = self.scene.render.frame_map_old, self.scene.render.frame_map_new
        return replace(take, first=math.floor(take.first * new / old), last=math.ceil(take.last * new / old))


def timeline(scene_context: SceneContext) -> Take:
    return Take(scene_context.scene.name, scene_context.scene.frame_start, scene_context.scene.frame_end)


def action_takes(
    objects: Iterable[bpy.types.Object], with_unplayed: bool = False, outside: Sequence[Any] = ()
) -> list[Take]:
    """A take for each action that these objects play or have in their NLA, and if asked each that fits them.

    Where an action has several slots for one object, each further slot is a take too, named `Action_Slot`.
    """
    blocks, outsiders = animation_sources(objects), set(outside)
    uses = [
        (block, user.action, slot_of(user))
        for block in (*blocks, *outside)
        for user in _users_of(block, is_outside=block in outsiders)
        if curves_of(user)
    ]
    if with_unplayed:
        fitting = fitting_actions(blocks, with_orphans=True)
        uses += [(block, action, slot) for block, actions in fitting.items() for action, slot in actions]
    slots: dict[Any, dict[Any, set[Any]]] = defaultdict(lambda: defaultdict(set))
    for block, action, slot in uses:
        slots[action][block].add(slot)
    takes: dict[str, Take] = {}
    for action in sorted(slots, key=lambda action: (slots[action].keys() <= outsiders, action.name_full)):
        name = action.name_full if action.name in takes else action.name
        for block, own in slots[action].items():
            main, *further = _in_order(own, action, block)
            takes.setdefault(name, _take_of(action, name, {})).slots[block] = main
            for slot in further:
                longer = f"{name}_{slot.name_display}"
                while longer in bpy.data.actions:
                    longer += "_"
                takes.setdefault(longer, _take_of(action, longer, {})).slots[block] = slot
    return sorted(takes.values(), key=lambda take: take.name)


def _users_of(block: Any, is_outside: bool) -> list[Any]:
    """Its animation data and its strips. A sword in a hand gets only what the rig plays now, and not all its clips."""
    if (animation := block.animation_data) is None:
        return []
    return (
        playing_users(animation) if is_outside and getattr(block, "pose", None) else [animation, *strips_of(animation)]
    )


def _in_order(slots: set[Any], action: Any, block: Any) -> list[Any]:
    """The slot that is named after the data-block comes first, and the others as the action has them."""
    if len(slots) == 1:
        return list(slots)
    return sorted((slot for slot in slots_in(action) if slot in slots), key=lambda own: own.name_display != block.name)


def _take_of(action: Any, name: str, slots: dict[Any, Any]) -> Take:
    first, last = action.frame_range
    cyclic = action.use_cyclic
    return Take(name, math.floor(first), math.ceil(last), action, slots, loop=cyclic, chosen_loop=cyclic or None)


def strip_takes(objects: Iterable[bpy.types.Object], outside: Sequence[Any] = ()) -> list[Take]:
    """A take for each name among the NLA strips of these objects, muted ones too."""
    takes: dict[str, Take] = {}
    blocks = dict.fromkeys(animation_sources(objects))
    for block in (*blocks, *outside):
        for track in block.animation_data.nla_tracks if block.animation_data else ():
            for strip in (strip for strip in track.strips if strip.type in ("CLIP", "META")):
                first, last = math.floor(strip.frame_start + 1e-3), math.ceil(strip.frame_end - 1e-3)
                loop = bool(strip.action and strip.action.use_cyclic)
                take = takes.setdefault(strip.name, Take(strip.name, first, last, loop=loop, chosen_loop=loop or None))
                if block in blocks or blocks.keys().isdisjoint(take.strips):
                    take.first, take.last = min(take.first, first), max(take.last, last)
                take.strips.setdefault(block, strip)
    return sorted(takes.values(), key=lambda take: take.name)


def animation_sources(objects: Iterable[bpy.types.Object]) -> list[Any]:
    """What can play an action for these objects: they, their shape keys, and the rigs that their bones follow."""
    found = dict.fromkeys(objects)
    pending = [obj for obj in found if obj.pose]
    while pending:
        followed = [rig for rig in dict.fromkeys(_followed_rigs(pending.pop())) if rig not in found]
        found |= dict.fromkeys(followed)
        pending += followed
    keys = (getattr(obj.data, "shape_keys", None) for obj in found)
    return [*found, *dict.fromkeys(key for key in keys if key is not None)]


def _followed_rigs(rig: Any) -> Iterator[Any]:
    for bone in rig.pose.bones:
        for constraint in bone.constraints:
            for holder in getattr(constraint, "targets", [constraint]) if constraint.enabled else ():
                if (target := getattr(holder, "target", None)) is not None and target.pose:
                    yield target
