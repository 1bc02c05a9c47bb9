"""Which takes an export has."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import bpy

from ...errors import SettingsError
from ...settings import Settings
from ...settings.clip_list import ClipEntry
from ..state.context import SceneContext
from .actions import curves_of, fitting_actions, slot_of, strips_of
from .clip_entries import clip_entries
from .frame_limit import refuse_too_long


@dataclass(eq=False)
class Take:
    """The timeline, an action, or the NLA strips of one name."""

    name: str
    first: int
    last: int
    action: Any = None
    slots: dict[Any, Any] = field(default_factory=dict)
    """The objects and shape keys that play the action, each with its slot."""
    strips: dict[Any, Any] = field(default_factory=dict)
    """The objects and shape keys that play a strip, each with that strip."""
    loop: bool = False
    root_motion: bool = False

    @property
    def players(self) -> list[Any]:
        return [*self.slots, *self.strips]

    @property
    def actions(self) -> list[Any]:
        """None stands for a strip that holds others."""
        return [self.action] if self.slots else [strip.action for strip in self.strips.values()]

    @property
    def is_timeline(self) -> bool:
        return not (self.slots or self.strips)

    @property
    def frames(self) -> range:
        refuse_too_long(self.name, self.first, self.last)
        return range(self.first, self.last + 1)

    def seconds(self, frame: Any, rate: float) -> Any:
        """The time in the file. As in Blender's own files, only the timeline does not start at zero."""
        return (frame - (0 if self.is_timeline else self.first)) / rate


def takes_of(scene_context: SceneContext, settings: Settings, objects: Iterable[bpy.types.Object]) -> list[Take]:
    """The takes that `settings.clips` asks for, in the order of the file."""
    if settings.named_takes:
        return _named_takes(scene_context, settings, list(objects))
    match settings.clips:
        case "scene":
            return [timeline(scene_context)]
        case "actions" | "all":
            return action_takes(objects, with_unplayed=settings.clips == "all")
        case "nla":
            return strip_takes(objects)
        case "list":
            return _listed_takes(scene_context.scene, list(objects))
    return []


def rigs_in_bind_pose(settings: Settings, objects: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    """The rigs that the model has unposed, rather than as its first clip starts."""
    rigs = [obj for obj in objects if obj.pose]
    if settings.rig != "as-is" or settings.clip_files:
        return rigs
    return [rig for rig in rigs if settings.clips == "none" and rig.animation_data]


def timeline(scene_context: SceneContext) -> Take:
    return Take(scene_context.scene.name, scene_context.scene.frame_start, scene_context.scene.frame_end)


def action_takes(objects: Iterable[bpy.types.Object], with_unplayed: bool = False) -> list[Take]:
    """A take for each action that these objects play or have in their NLA, and if asked each that fits them."""
    blocks = animation_sources(objects)
    uses = [
        (block, user.action, slot_of(user))
        for block in blocks
        if block.animation_data
        for user in (block.animation_data, *strips_of(block.animation_data))
        if curves_of(user)
    ]
    if with_unplayed:
        fitting = fitting_actions(blocks, with_orphans=True)
        uses += [(block, action, slot) for block, actions in fitting.items() for action, slot in actions]
    takes: dict[Any, Take] = {}
    for block, action, slot in uses:
        if action not in takes:
            takes[action] = _take_of(action)
        takes[action].slots.setdefault(block, slot)
    ordered = sorted(takes.values(), key=lambda take: (take.name, take.action.name_full))
    for before, take in pairwise(ordered):
        if take.action.name == before.action.name:
            take.name = take.action.name_full
    return ordered


def strip_takes(objects: Iterable[bpy.types.Object]) -> list[Take]:
    """A take for each name among the NLA strips of these objects, muted ones too."""
    takes: dict[str, Take] = {}
    for block in animation_sources(objects):
        for track in block.animation_data.nla_tracks if block.animation_data else ():
            for strip in (strip for strip in track.strips if strip.type in ("CLIP", "META")):
                first, last = math.floor(strip.frame_start + 1e-3), math.ceil(strip.frame_end - 1e-3)
                loop = bool(strip.action and strip.action.use_cyclic)
                take = takes.setdefault(strip.name, Take(strip.name, first, last, loop=loop))
                take.first, take.last = min(take.first, first), max(take.last, last)
                take.strips.setdefault(block, strip)
    return sorted(takes.values(), key=lambda take: take.name)


def _named_takes(scene_context: SceneContext, settings: Settings, objects: Sequence[bpy.types.Object]) -> list[Take]:
    """Those that must have certain names, and then the actions that none of them plays."""
    if settings.named_takes[0].kind == "timeline":
        return [replace(timeline(scene_context), name=settings.named_takes[0].name)]
    actions = {take.name: take for take in action_takes(objects, with_unplayed=True)}
    strips, by_name = {take.name: take for take in strip_takes(objects)}, {obj.name: obj for obj in objects}
    takes = []
    for named in settings.named_takes:
        if named.player is None:
            takes.append(replace((strips if named.kind == "strip" else actions)[named.source], name=named.name))
        else:
            action: Any = bpy.data.actions[named.source]
            slots = {by_name[named.player]: named.slot and action.slots[named.slot]}
            takes.append(replace(_take_of(action), name=named.name, slots=slots))
    played = {action for take in takes for action in (take.action, *(strip.action for strip in take.strips.values()))}
    names = {take.name for take in takes}
    others = action_takes(objects, with_unplayed=settings.clips == "all")
    return takes + [take for take in others if take.action not in played and take.name not in names]


def _take_of(action: Any) -> Take:
    first, last = action.frame_range
    return Take(action.name, math.floor(first), math.ceil(last), action, loop=action.use_cyclic)


def clip_list(scene: bpy.types.Scene, objects: Sequence[bpy.types.Object]) -> list[tuple[ClipEntry, Take | None]]:
    """Each entry with the take of its source, if these objects have it. An action without an entry gets a plain one."""
    actions = {take.name: take for take in action_takes(objects, with_unplayed=True)}
    strips = {take.name: take for take in strip_takes(objects)}
    entries = clip_entries(scene)
    known = {entry.source for entry in entries if not entry.is_strip}
    entries += [ClipEntry(name) for name in actions if name not in known]
    entries.sort(key=lambda entry: (entry.is_strip, entry.source))
    return [(entry, (strips if entry.is_strip else actions).get(entry.source)) for entry in entries]


def listed_take(entry: ClipEntry, source: Take) -> Take:
    first, last = entry.frames or (source.first, source.last)
    loop = source.loop if entry.loop is None else entry.loop
    return replace(
        source, name=entry.name or source.name, first=first, last=last, loop=loop, root_motion=entry.root_motion
    )


def _listed_takes(scene: bpy.types.Scene, objects: Sequence[bpy.types.Object]) -> list[Take]:
    takes = [listed_take(entry, source) for entry, source in clip_list(scene, objects) if entry.enabled and source]
    for before, take in pairwise(sorted(takes, key=lambda take: take.name)):
        if before.name == take.name:
            raise SettingsError(f"two clips in the clip list are called {take.name}; rename or untick one")
    return takes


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
