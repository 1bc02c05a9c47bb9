"""Lists the clips that an export must have, and plays them as the manual says that they play."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import bpy

from ...asset import node_id
from ...results import LeftOut
from ...settings import Settings
from ...settings.clip_list import ClipEntry
from ...settings.drop_in import NamedTake
from ...verify.proof.expected import ExpectedClip
from ..animation.actions import (
    assign,
    curve_collection,
    curves_of,
    fitting_actions,
    played_curves,
    relink_tracks,
    slot_of,
    strips_of,
)
from ..animation.clip_entries import clip_entries
from ..animation.keys.tracks import split_path
from ..state.context import SceneContext
from ..state.restore import assign_temporarily, restore_values_later, restorers_of, set_temporarily

_BONE_CHANNELS = frozenset({"location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"})


class ShownClip(NamedTuple):
    expected: ExpectedClip
    plays: dict[Any, Any]
    """For each object or set of shape keys: a strip, or an action and its slot."""

    @property
    def actions(self) -> list[Any]:
        return [own[0] if isinstance(own, tuple) else own.action for own in self.plays.values()]

    @property
    def frames(self) -> range:
        return range(self.expected.first, self.expected.last + 1)


class ClipReference:
    """Use it within `pose_restored`, whose stack is `undo`. Making it takes the clips' animation off the scene."""

    def __init__(
        self, scene_context: SceneContext, settings: Settings, objects: Sequence[Any], undo: ExitStack
    ) -> None:
        self._scene, self._nodes_moved = scene_context.scene, _nodes_moved_by(objects)
        rests_unposed = settings.clip_files or settings.rig != "as-is"
        self._unposed = [
            o for o in objects if o.pose and (rests_unposed or (settings.clips == "none" and o.animation_data))
        ]
        self._resets: dict[Any, list[Callable[[], bool]]] = {}
        scene, blocks = scene_context.scene, list(self._nodes_moved)
        unplayed = fitting_actions(blocks, with_orphans=True)
        self.clips: list[ShownClip] = []
        if settings.clips == "scene":
            self.clips = [ShownClip(ExpectedClip(scene.name, scene.frame_start, scene.frame_end, 0, frozenset()), {})]
        elif settings.clips in ("actions", "all"):
            self.clips = list(self._action_clips(unplayed if settings.clips == "all" else {}).values())
        elif settings.clips == "nla":
            self.clips = list(self._strip_clips().values())
        elif settings.clips == "list":
            self.clips = list(self._listed_clips(clip_entries(scene), unplayed))
        if settings.named_takes:
            self.clips = self._with_names(settings.named_takes, unplayed)
        self.left_out = self._left_out(unplayed, settings.clips)
        playing = {block for clip in self.clips for block in clip.plays}
        for rig in scene.objects:
            if rig.type == "ARMATURE" and rig.data.pose_position == "REST":
                sources = _nodes_moved_by([rig])
                if any(block in playing or (block.animation_data and played_curves(block)) for block in sources):
                    set_temporarily(undo, rig.data, "pose_position", "POSE")
        if playing:
            scene.frame_set(scene.frame_start)
            for block in (block for block in blocks if block.animation_data or block in playing):
                self._take_animation_off(block, unplayed[block], undo)

    @contextmanager
    def base_pose(self) -> Iterator[None]:
        """Show the start of the timeline with no clip playing."""
        with ExitStack() as undo:
            for rig in self._unposed:
                set_temporarily(undo, rig.data, "pose_position", "REST")
            self._scene.frame_set(self._scene.frame_start)
            yield

    @contextmanager
    def playing(self, clips: Iterable[ShownClip]) -> Iterator[None]:
        """No two of them may have a player in common."""
        with ExitStack() as undo:
            for block, played in (pair for clip in clips for pair in clip.plays.items()):
                animation = block.animation_data
                for reset in self._resets[block]:
                    undo.callback(reset)
                if isinstance(played, tuple):
                    undo.callback(assign, animation, None)
                    assign(animation, *played)
                    continue
                set_temporarily(undo, animation, "use_nla", True)
                for track in animation.nla_tracks:
                    others = [strip for strip in track.strips if strip != played]
                    set_temporarily(undo, track, "is_solo", False)
                    set_temporarily(undo, track, "mute", len(others) == len(track.strips))
                    for strip in others:
                        set_temporarily(undo, strip, "mute", True)
                set_temporarily(undo, played, "mute", False)
                relink_tracks(animation)
            yield

    def _with_names(self, named: Sequence[NamedTake], unplayed: dict[Any, list[tuple[Any, Any]]]) -> list[ShownClip]:
        """These takes, and the clips so far whose actions they do not play. Adds the actions to `unplayed`."""
        sources = {
            "timeline": {"": self.clips[0]} if self.clips else {},
            "strip": self._strip_clips(),
            "action": self._action_clips(unplayed),
        }
        clips = []
        for take in named:
            if take.player is None:
                clip = sources[take.kind][take.source]
            else:
                obj, action = bpy.data.objects[take.player], bpy.data.actions[take.source]
                unplayed[obj].append((action, take.slot and action.slots[take.slot]))
                frames = math.floor(action.frame_range[0]), math.ceil(action.frame_range[1])
                clip = self._clip(take.name, *frames, {obj: unplayed[obj][-1]})
            clips.append(clip._replace(expected=clip.expected._replace(name=take.name)))
        played, names = _actions_of(clips), {take.name for take in named}
        return clips + [own for own in self.clips if _actions_of([own]) - played and own.expected.name not in names]

    def _left_out(self, unplayed: dict[Any, list[tuple[Any, Any]]], mode: str) -> list[LeftOut]:
        actions = {action for uses in unplayed.values() for action, _ in uses if action.users}
        written = _actions_of(self.clips)
        for animation in (block.animation_data for block in self._nodes_moved if block.animation_data):
            actions |= {user.action for user in (animation, *strips_of(animation)) if curves_of(user)}
            written |= {user.action for user in _heard(animation) if mode == "scene"}
        reason = {"list": "it is not ticked in the clip list", "none": "the export has no clips"}.get(
            mode, "no clip plays it"
        )
        kept = {own for own in bpy.data.actions if own.use_fake_user and own.users == 1 and not own.asset_data}
        reasons = dict.fromkeys(kept - written, "nothing that was exported is known to play it")
        reasons |= dict.fromkeys(actions - written, reason)
        return [LeftOut("action", own.name, reasons[own]) for own in sorted(reasons, key=lambda own: own.name_full)]

    def _clip(self, name: str, first: int, last: int, plays: dict[Any, Any]) -> ShownClip:
        players = frozenset(node for block in plays for node in self._nodes_moved[block])
        return ShownClip(ExpectedClip(name, first, last, first, players), plays)

    def _action_clips(self, unplayed: dict[Any, list[tuple[Any, Any]]]) -> dict[str, ShownClip]:
        plays: dict[Any, dict[Any, Any]] = {}
        for block in self._nodes_moved:
            users = [block.animation_data, *strips_of(block.animation_data)] if block.animation_data else []
            for action, slot in [(user.action, slot_of(user)) for user in users if curves_of(user)] + unplayed.get(
                block, []
            ):
                plays.setdefault(action, {}).setdefault(block, (action, slot))
        clips, seen = {}, Counter[str]()
        for action in sorted(plays, key=lambda action: action.name_full):
            name = action.name_full if seen[action.name] else action.name
            seen[action.name] += 1
            clips[name] = self._clip(
                name, math.floor(action.frame_range[0]), math.ceil(action.frame_range[1]), plays[action]
            )
        return clips

    def _strip_clips(self) -> dict[str, ShownClip]:
        plays: dict[str, dict[Any, Any]] = {}
        for block in (block for block in self._nodes_moved if block.animation_data):
            for strip in (strip for track in block.animation_data.nla_tracks for strip in track.strips):
                if strip.type not in ("TRANSITION", "SOUND"):
                    plays.setdefault(strip.name, {}).setdefault(block, strip)
        return {
            name: self._clip(
                name,
                math.floor(min(strip.frame_start for strip in strips.values()) + 1e-3),
                math.ceil(max(strip.frame_end for strip in strips.values()) - 1e-3),
                strips,
            )
            for name, strips in plays.items()
        }

    def _listed_clips(
        self, entries: list[ClipEntry], unplayed: dict[Any, list[tuple[Any, Any]]]
    ) -> Iterator[ShownClip]:
        by_kind = {False: self._action_clips(unplayed), True: self._strip_clips()}
        for entry in entries:
            if entry.enabled and (clip := by_kind[entry.is_strip].get(entry.source)):
                frames = entry.frames or (clip.expected.first, clip.expected.last)
                yield self._clip(entry.name or entry.source, *frames, clip.plays)
        listed = {entry.source for entry in entries if not entry.is_strip}
        yield from (clip for name, clip in by_kind[False].items() if name not in listed)

    def _take_animation_off(self, block: Any, unplayed: list[tuple[Any, Any]], undo: ExitStack) -> None:
        if block.animation_data is None:
            undo.callback(block.animation_data_clear)
        animation = block.animation_data_create()
        curves = played_curves(block) + [curve for use in unplayed for curve in curve_collection(*use)]
        played = {curve.data_path for user in _heard(animation) for curve in curves_of(user)}
        restore_values_later(undo, block, curves)
        for name, value in (("use_nla", False), ("action_blend_type", "REPLACE"), ("action_influence", 1.0)):
            set_temporarily(undo, animation, name, value)
        assign_temporarily(undo, animation, None)
        paths = {curve.data_path for curve in curves}
        for path in paths:
            _give_base_value(block, path, path in played)
        self._resets[block] = restorers_of(block, paths)


def _actions_of(clips: Sequence[ShownClip]) -> set[Any]:
    return {action for clip in clips for action in clip.actions}


def _heard(animation: Any) -> list[Any]:
    """Animation data itself, and those of its strips that the timeline plays."""
    tracks = [track for track in animation.nla_tracks if animation.use_nla and not track.mute]
    return [animation, *(strip for track in tracks for strip in track.strips if not strip.mute)]


def _nodes_moved_by(objects: Sequence[Any]) -> dict[Any, set[int]]:
    """For each object or set of shape keys whose actions count, the ids of the nodes that they are for."""
    moved: dict[Any, set[int]] = {}
    for obj in objects:
        nodes = {node_id(obj.name_full, bone) for bone in (None, *(obj.pose.bones.keys() if obj.pose else ()))}
        sources = [obj, *filter(None, [getattr(obj.data, "shape_keys", None)])]
        for source in sources:
            moved.setdefault(source, set()).update(nodes)
            constraints = (
                (c for bone in source.pose.bones for c in bone.constraints) if getattr(source, "pose", None) else ()
            )
            holders = (holder for c in constraints if c.enabled for holder in getattr(c, "targets", [c]))
            targets = {getattr(holder, "target", None) for holder in holders} - {None, *sources}
            sources += [target for target in targets if target and target.type == "ARMATURE"]
    return moved


def _give_base_value(block: Any, path: str, is_played: bool) -> None:
    bone, name = split_path(path)
    holder = block if bone is None else block.pose.bones.get(bone) if getattr(block, "pose", None) else None
    if holder is None:
        return
    if bone is not None and name in _BONE_CHANNELS:
        setattr(holder, name, holder.bl_rna.properties[name].default_array)
    elif is_played and isinstance(block, bpy.types.Key):
        for shape in (shape for shape in block.key_blocks if shape.path_from_id("value") == path):
            shape.value = 0.0
    elif (
        is_played
        and name.startswith('["')
        and isinstance(value := holder.get(key := bpy.utils.unescape_identifier(name[2:-2])), int | float)
    ):
        holder[key] = type(value)(holder.id_properties_ui(key).as_dict()["default"])
        block.update_tag()
