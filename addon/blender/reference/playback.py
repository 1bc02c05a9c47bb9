"""Plays clips as the manual says that they play: each alone, while all other animation in the file stands still."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from ...settings import Settings
from ..animation.keys.curves import read_curve
from ..animation.keys.tracks import split_path
from ..data.actions import assign, curve_collection, curves_of, played_curves, relink_tracks, slot_of
from ..state.restore import assign_temporarily, restore_values_later, restorers_of, set_temporarily
from .clips import ClipInventory, ShownClip, heard, nodes_moved_by

_BONE_CHANNELS = frozenset({"location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"})


class ClipPlayback:
    """Use it within `pose_restored`, whose stack is `undo`. Making it takes all animation off the scene."""

    def __init__(
        self, scene: Any, settings: Settings, objects: Sequence[Any], inventory: ClipInventory, undo: ExitStack
    ) -> None:
        self._scene = scene
        rests_unposed = settings.clip_files or settings.rig != "as-is"
        self._unposed = [
            o for o in objects if o.pose and (rests_unposed or (settings.clips == "none" and o.animation_data))
        ]
        self._resets: dict[Any, list[Callable[[], bool]]] = {}
        self._put_back: dict[Any, Callable[[ExitStack], None]] = {}
        self._posed_by_clips_alone: list[Any] = []
        uses = {block: list(own) for block, own in inventory.unplayed.items()}
        playing = dict.fromkeys(block for clip in inventory.clips for block in clip.plays)
        for block, played in (pair for clip in inventory.clips for pair in clip.plays.items()):
            uses.setdefault(block, []).extend([played] if isinstance(played, tuple) else [])
        for rig in (obj for obj in scene.objects if obj.type == "ARMATURE" and obj.data.pose_position == "REST"):
            sources = nodes_moved_by([rig])
            has_keys = any(block.animation_data and played_curves(block) for block in sources)
            if has_keys or any(block in playing for block in sources):
                set_temporarily(undo, rig.data, "pose_position", "POSE")
                self._posed_by_clips_alone += [] if has_keys else [rig]
        if playing or (settings.clips == "auto" and inventory.unticked):
            scene.frame_set(scene.frame_start)
            keyed = (block for block in inventory.animated if played_curves(block) or uses.get(block))
            for block in dict.fromkeys([*playing, *keyed]):
                has_base_values = bool(playing) and block in inventory.own
                self._take_animation_off(block, uses.get(block, []), has_base_values, block in playing, undo)

    @contextmanager
    def base_pose(self) -> Iterator[None]:
        """Show the start of the timeline with no clip playing."""
        with ExitStack() as undo:
            for rig in self._unposed:
                set_temporarily(undo, rig.data, "pose_position", "REST")
            self._scene.frame_set(self._scene.frame_start)
            yield

    @contextmanager
    def playing(self, clips: Sequence[ShownClip]) -> Iterator[None]:
        """No two of them may have a player in common."""
        with ExitStack() as undo:
            for rig in self._posed_by_clips_alone if any(not clip.plays for clip in clips) else ():
                set_temporarily(undo, rig.data, "pose_position", "REST")
            for block in (block for clip in clips for block in clip.along if block in self._put_back):
                self._reset_later(block, undo)
                self._put_back[block](undo)
            for block, played in (pair for clip in clips for pair in clip.plays.items()):
                self._reset_later(block, undo)
                if isinstance(played, tuple):
                    undo.callback(assign, block.animation_data, None)
                    assign(block.animation_data, *played)
                else:
                    _mute_all_but(played, block.animation_data, undo)
            yield

    def _reset_later(self, block: Any, undo: ExitStack) -> None:
        for reset in self._resets[block]:
            undo.callback(reset)

    def _take_animation_off(
        self, block: Any, uses: Iterable[tuple[Any, Any]], has_base_values: bool, is_player: bool, undo: ExitStack
    ) -> None:
        if block.animation_data is None:
            undo.callback(block.animation_data_clear)
        animation = block.animation_data_create()
        curves = played_curves(block) + [curve for use in uses for curve in curve_collection(*use) or ()]
        on_timeline = (curve for user in heard(animation) for curve in curves_of(user))
        played = {curve.data_path for curve in on_timeline if is_player or not read_curve(curve).is_flat}
        paths = {curve.data_path for curve in curves}
        plain = {"use_nla": False, "action_blend_type": "REPLACE", "action_influence": 1.0}
        own = {name: getattr(animation, name) for name in plain}
        active, values = (animation.action, slot_of(animation)), restorers_of(block, paths)

        def put_back(later: ExitStack) -> None:
            for restore in values:
                restore()
            for name, value in own.items():
                set_temporarily(later, animation, name, value)
            later.callback(assign, animation, None)
            assign(animation, *active)

        restore_values_later(undo, block, curves)
        for name, value in plain.items():
            set_temporarily(undo, animation, name, value)
        assign_temporarily(undo, animation, None)
        for path in paths if has_base_values else ():
            _give_base_value(block, path, path in played)
        self._resets[block], self._put_back[block] = restorers_of(block, paths), put_back


def _mute_all_but(played: Any, animation: Any, undo: ExitStack) -> None:
    set_temporarily(undo, animation, "use_nla", True)
    for track in animation.nla_tracks:
        others = [strip for strip in track.strips if strip != played]
        set_temporarily(undo, track, "is_solo", False)
        set_temporarily(undo, track, "mute", len(others) == len(track.strips))
        for strip in others:
            set_temporarily(undo, strip, "mute", True)
    set_temporarily(undo, played, "mute", False)
    relink_tracks(animation)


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
