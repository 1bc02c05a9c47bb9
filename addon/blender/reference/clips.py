"""Lists the clips that an export must have, by the rules that the manual states."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import bpy

from ...asset import node_id
from ...results import LeftOut
from ...settings import Settings
from ...settings.clip_list import IMPORTED_ZERO, OLD_TIMELINE_NAME, ClipEntry
from ...settings.resolved import NamedTake
from ...verify.proof.expected import ExpectedClip
from ..animation.keys.curves import key_points, plays
from ..data.actions import (
    animated_data_blocks,
    curve_collection,
    curves_of,
    fitting_actions,
    slot_of,
    slots_in,
    strips_of,
)
from ..data.objects import pose_bones
from ..state.clip_entries import clip_entries

# The least change of a keyed value that counts as motion which the timeline cuts off.
_CUT_OFF = 2e-3
_WHY_LEFT_OUT = dict.fromkeys(("auto", "list"), "it is not ticked in the clip list") | {
    "none": "the export has no clips"
}


class ShownClip(NamedTuple):
    expected: ExpectedClip
    plays: dict[Any, Any]
    """For each data-block that plays it: a strip, or an action and its slot. The timeline has none."""
    is_optional: bool = False
    """Whether a file may do without it, as another clip may hold the same motion."""
    along: tuple[Any, ...] = ()
    """Other data-blocks that keep playing their timeline animation during this clip."""

    @property
    def actions(self) -> list[Any]:
        return [played[0] if isinstance(played, tuple) else played.action for played in self.plays.values()]

    @property
    def frames(self) -> range:
        return range(self.expected.first, self.expected.last + 1)


class ClipInventory:
    """The clips that the proof compares.

    `written` has the names of the takes in the files. They only decide which of the optional clips are listed.
    """

    def __init__(self, scene: Any, settings: Settings, objects: Sequence[Any], written: Collection[str]) -> None:
        self._scene, self._settings, self._written = scene, settings, written
        self.exported = nodes_moved_by(objects)
        """The exported objects, their shape keys and the rigs that they follow, each with the nodes that it moves."""
        self.animated = list(animated_data_blocks())
        self.unplayed = fitting_actions(self.exported, with_orphans=True)
        self._entries = clip_entries(scene) if settings.clips in ("auto", "list") else []
        self.unticked = {entry.source for entry in self._entries if not (entry.enabled or entry.is_strip)}
        self.clips = [clip for clip in self._possible_clips() if not clip.is_optional or clip.expected.name in written]

    @property
    def timeline(self) -> ShownClip:
        """The timeline as a clip. It has the name that the old file gave it, or else the scene's name."""
        scene = self._scene
        name = next((named.name for named in self._settings.named_takes if named.kind == "timeline"), scene.name)
        taken = {entry.name or entry.source for entry in self._entries if entry.enabled}
        while (
            self._settings.clips == "auto"
            and (name in taken or name in bpy.data.actions)
            and f"{name}_" in self._written
        ):
            name += "_"
        zero = scene.frame_start if name == OLD_TIMELINE_NAME else 0
        expected = ExpectedClip(name, scene.frame_start, scene.frame_end, zero, frozenset())
        return ShownClip(expected, {}, self._settings.clips == "auto", tuple(self.animated))

    @property
    def remainder(self) -> ShownClip:
        """The timeline without the actions that have a clip or were unticked.

        If a file has no take for the timeline, this must move nothing in it.
        """
        settled = _actions_of(self.clips) | {action for action in bpy.data.actions if action.name in self.unticked}
        along = []
        for data_block in self.animated:
            actions = {user.action for user in timeline_users(data_block.animation_data)} - {None}
            if actions and not actions & settled:
                along.append(data_block)
        return self.timeline._replace(along=tuple(along))

    def left_out(self) -> list[LeftOut]:
        """The actions that no clip holds, each with the reason."""
        actions = {action for uses in self.unplayed.values() for action, _ in uses if action.users}
        written, mode = _actions_of(self.clips), self._settings.clips
        has_timeline = mode == "auto" or any(not clip.plays for clip in self.clips)
        for animation in (data_block.animation_data for data_block in self.exported if data_block.animation_data):
            actions |= {user.action for user in (animation, *strips_of(animation)) if curves_of(user)}
            on_timeline = {user.action for user in timeline_users(animation) if has_timeline and user.action}
            is_written = self.timeline.expected.name in self._written
            written |= {action for action in on_timeline if is_written or action.name not in self.unticked}
        reason = _WHY_LEFT_OUT.get(mode, "no clip plays it")
        unused = (action for action in bpy.data.actions if action.use_fake_user and action.users == 1)
        kept = {action for action in unused if not action.asset_data}
        reasons = dict.fromkeys(kept - written, "nothing that was exported is known to play it")
        reasons |= dict.fromkeys(actions - written, reason)
        by_name = sorted(reasons, key=lambda action: action.name_full)
        return [LeftOut("action", action.name, reasons[action]) for action in by_name]

    def _possible_clips(self) -> list[ShownClip]:
        mode = self._settings.clips
        if mode in ("none", "scene"):
            return [self.timeline] if mode == "scene" else []
        strips = self._strip_clips()
        if mode == "nla":
            return list(strips.values())
        actions = self._action_clips(self.unplayed)
        if mode == "list":
            return list(self._listed_clips(actions, strips))
        named = _together(
            clip for take in self._settings.named_takes for clip in self._named_clip(take, actions, strips)
        )
        if mode == "auto":
            others = [self._in_auto(clip) for clip in self._listed_clips(actions, strips)]
        else:
            others = list((actions if mode == "all" else self._action_clips({})).values())
        names, played = {clip.expected.name for clip in named}, _actions_of(named)
        others = [
            clip._replace(is_optional=clip.is_optional or played.issuperset(clip.actions))
            for clip in others
            if clip.expected.name not in names
        ]
        is_name_free = self.timeline.expected.name not in {clip.expected.name for clip in (*named, *others)}
        return [*named, *others, *([self.timeline] if mode == "auto" and is_name_free else [])]

    def _in_auto(self, clip: ShownClip) -> ShownClip:
        """Make an action's clip optional if the timeline plays it whole. For a rig, only if the old file did so too."""
        has_old_timeline = any(named.kind == "timeline" for named in self._settings.named_takes)
        is_optional = all(
            isinstance(played, tuple)
            and (has_old_timeline or not getattr(data_block, "pose", None))
            and self._is_on_timeline(data_block, *played)
            for data_block, played in clip.plays.items()
            if data_block in self.exported
        )
        return clip._replace(is_optional=is_optional)

    def _is_on_timeline(self, data_block: Any, action: Any, slot: Any) -> bool:
        """Whether the timeline plays the action, and none of its keys outside the frame range changes anything."""
        scene, (start, end) = self._scene, action.frame_range
        remap = scene.render.frame_map_old / scene.render.frame_map_new
        for user in timeline_users(data_block.animation_data) if data_block.animation_data else ():
            if user.action != action:
                continue
            shift = user.frame_start - user.action_frame_start if user != data_block.animation_data else 0.0
            first, last = scene.frame_start * remap - shift, scene.frame_end * remap - shift
            if all(
                abs(curve.evaluate(time) - curve.evaluate(min(max(time, first, start), last, end))) <= _CUT_OFF
                for curve in filter(plays, curve_collection(action, slot) or ())
                for time in key_points(curve)[:, 0].tolist()
                if start <= time <= end and not first <= time <= last
            ):
                return True
        return False

    def _named_clip(
        self, take: NamedTake, actions: dict[str, ShownClip], strips: dict[str, ShownClip]
    ) -> Iterator[ShownClip]:
        """The clip that a take of the old file stands for, unless the clip list renames or unticks it."""
        entries = [entry for entry in self._entries if entry[:2] == (take.source, take.kind == "strip")]
        entries = entries or [ClipEntry(take.source)]
        entries = [entry for entry in entries if entry.enabled and entry.name in ("", take.name)]
        if take.kind == "timeline" or not entries:
            return
        if take.object_name is None:
            clip = (strips if take.kind == "strip" else actions)[take.source]
        else:
            obj = next(each for each in self.exported if each.id_type == "OBJECT" and each.name == take.object_name)
            all_actions: Any = bpy.data.actions
            action = all_actions[take.action]
            clip = self._clip(take.name, action.frame_range[:], {obj: (action, take.slot and action.slots[take.slot])})
        shaped = (
            data_block
            for data_block in self.animated
            if data_block.id_type in ("KEY", "CAMERA") and data_block not in clip.plays
        )
        clip = _as_entry(clip, entries[0]._replace(name=take.name, frames=entries[0].frames or take.frames))
        expected = clip.expected._replace(zero=IMPORTED_ZERO) if take.frames else clip.expected
        yield clip._replace(expected=expected, along=tuple(shaped) if take.with_shapes else ())

    def _listed_clips(self, actions: dict[str, ShownClip], strips: dict[str, ShownClip]) -> Iterator[ShownClip]:
        for entry in self._entries:
            if entry.enabled and (clip := (strips if entry.is_strip else actions).get(entry.source)):
                yield _as_entry(clip, entry)
        listed = {entry.source for entry in self._entries if not entry.is_strip}
        yield from (clip for name, clip in actions.items() if name not in listed)

    def _clip(self, name: str, frames: Iterable[float], plays: dict[Any, Any]) -> ShownClip:
        """The clip is optional if no exported data-block plays it, as with the action of a parent that is left out."""
        start, end = frames
        old, new = self._scene.render.frame_map_old, self._scene.render.frame_map_new
        first, last = math.floor(math.floor(start) * new / old), math.ceil(math.ceil(end) * new / old)
        nodes = frozenset(node for data_block in plays for node in self.exported.get(data_block, ()))
        return ShownClip(ExpectedClip(name, first, last, first, nodes), plays, is_optional=not nodes)

    def _action_clips(self, unplayed: dict[Any, list[tuple[Any, Any]]]) -> dict[str, ShownClip]:
        slots: dict[Any, dict[Any, list[Any]]] = {}
        for data_block in dict.fromkeys([*self.exported, *self.animated]):
            animation = data_block.animation_data
            users = [animation, *strips_of(animation)] if animation else []
            if data_block not in self.exported and getattr(data_block, "pose", None):
                users = timeline_users(animation)
            assigned = [(user.action, slot_of(user)) for user in users if curves_of(user)]
            for action, slot in assigned + unplayed.get(data_block, []):
                slots.setdefault(action, {}).setdefault(data_block, []).append(slot)
        found: dict[str, tuple[Any, dict[Any, Any]]] = {}
        for action in sorted(
            slots, key=lambda action: (self.exported.keys().isdisjoint(slots[action]), action.name_full)
        ):
            name = action.name_full if action.name in found else action.name
            for data_block, used in slots[action].items():
                ordered = [slot for slot in slots_in(action) if slot in used]
                main = next((slot for slot in ordered if slot and slot.name_display == data_block.name), ordered[0])
                for slot in ordered:
                    slot_name = name if slot == main else f"{name}_{slot.name_display}"
                    while slot != main and slot_name in bpy.data.actions:
                        slot_name += "_"
                    found.setdefault(slot_name, (action, {}))[1][data_block] = action, slot
        return {name: self._clip(name, action.frame_range, plays) for name, (action, plays) in found.items()}

    def _strip_clips(self) -> dict[str, ShownClip]:
        plays: dict[str, dict[Any, Any]] = {}
        for data_block in self.animated:
            for strip in (strip for track in data_block.animation_data.nla_tracks for strip in track.strips):
                if strip.type not in ("TRANSITION", "SOUND"):
                    plays.setdefault(strip.name, {}).setdefault(data_block, strip)
        clips = {}
        for name, strips in plays.items():
            counted = [strip for data_block, strip in strips.items() if data_block in self.exported] or strips.values()
            start, end = min(strip.frame_start for strip in counted), max(strip.frame_end for strip in counted)
            clips[name] = self._clip(name, (start + 1e-3, end - 1e-3), strips)
        return clips


def _together(clips: Iterable[ShownClip]) -> list[ShownClip]:
    """Actions that stand for the same take of the old file play at once, over the frames of them all."""
    by_name: dict[str, list[ShownClip]] = {}
    for clip in clips:
        by_name.setdefault(clip.expected.name, []).append(clip)
    joined = []
    for name, group in by_name.items():
        first, last = min(clip.expected.first for clip in group), max(clip.expected.last for clip in group)
        zero = min(clip.expected.zero for clip in group)
        nodes = frozenset().union(*(clip.expected.players for clip in group))
        plays = {data_block: played for clip in group for data_block, played in clip.plays.items()}
        along = tuple(data_block for data_block in group[0].along if data_block not in plays)
        joined.append(ShownClip(ExpectedClip(name, first, last, zero, nodes), plays, not nodes, along))
    return joined


def _as_entry(clip: ShownClip, entry: ClipEntry) -> ShownClip:
    first, last = entry.frames or (clip.expected.first, clip.expected.last)
    return clip._replace(
        expected=clip.expected._replace(name=entry.name or entry.source, first=first, last=last, zero=first)
    )


def _actions_of(clips: Sequence[ShownClip]) -> set[Any]:
    return {action for clip in clips for action in clip.actions} - {None}


def timeline_users(animation: Any) -> list[Any]:
    """What plays an action on the timeline: a soloed track's strips, or else unmuted strips and `animation` itself."""
    tracks = [track for track in animation.nla_tracks if animation.use_nla]
    has_solo = any(track.is_solo for track in tracks)
    pending = [strip for track in tracks if (track.is_solo if has_solo else not track.mute) for strip in track.strips]
    # Blender heeds the active action's influence only above a track that has strips.
    users = [] if has_solo or (pending and animation.action_influence == 0) else [animation]
    for strip in pending:
        if not strip.mute:
            users.append(strip)
            pending += strip.strips
    return users


def nodes_moved_by(objects: Sequence[Any]) -> dict[Any, set[int]]:
    """For each object or set of shape keys whose actions count, the ids of the nodes that they are for."""
    moved: dict[Any, set[int]] = {}
    for obj in objects:
        nodes = {node_id(obj.name_full, bone) for bone in (None, *(obj.pose.bones.keys() if obj.pose else ()))}
        sources = [obj, *filter(None, [getattr(obj.data, "shape_keys", None)])]
        for source in sources:
            moved.setdefault(source, set()).update(nodes)
            constraints = (each for bone in pose_bones(source) for each in bone.constraints if each.enabled)
            holders = (holder for constraint in constraints for holder in getattr(constraint, "targets", [constraint]))
            targets = {getattr(holder, "target", None) for holder in holders} - {None, *sources}
            sources += [target for target in targets if target and target.type == "ARMATURE"]
    return moved
