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
from .clips import ClipInventory, ShownClip, nodes_moved_by, timeline_users

_BONE_CHANNELS = frozenset({"location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"})


class ClipPlayback:
    """Plays clips for the proof. Creating it takes all animation off the scene.

    Use it within `pose_restored`, and pass that context's stack as `undo`, which puts the animation back.
    """

    def __init__(
        self, scene: Any, settings: Settings, objects: Sequence[Any], inventory: ClipInventory, undo: ExitStack
    ) -> None:
        self._scene = scene
        rests_unposed = settings.clip_files or settings.rig != "as-is"
        self._unposed = [
            obj for obj in objects if obj.pose and (rests_unposed or (settings.clips == "none" and obj.animation_data))
        ]
        self._resets: dict[Any, list[Callable[[], bool]]] = {}
        self._put_back: dict[Any, Callable[[ExitStack], None]] = {}
        self._posed_by_clips_alone: list[Any] = []
        uses = {data_block: list(fitting) for data_block, fitting in inventory.unplayed.items()}
        playing = dict.fromkeys(data_block for clip in inventory.clips for data_block in clip.plays)
        for data_block, played in (pair for clip in inventory.clips for pair in clip.plays.items()):
            uses.setdefault(data_block, []).extend([played] if isinstance(played, tuple) else [])
        for rig in (obj for obj in scene.objects if obj.type == "ARMATURE" and obj.data.pose_position == "REST"):
            sources = nodes_moved_by([rig])
            has_keys = any(data_block.animation_data and played_curves(data_block) for data_block in sources)
            if has_keys or any(data_block in playing for data_block in sources):
                set_temporarily(undo, rig.data, "pose_position", "POSE")
                if not has_keys:
                    self._posed_by_clips_alone.append(rig)
        if playing or (settings.clips == "auto" and inventory.unticked):
            scene.frame_set(scene.frame_start)
            keyed = (
                data_block for data_block in inventory.animated if played_curves(data_block) or uses.get(data_block)
            )
            for data_block in dict.fromkeys([*playing, *keyed]):
                has_base_values = bool(playing) and data_block in inventory.exported
                self._take_animation_off(
                    data_block, uses.get(data_block, []), has_base_values, data_block in playing, undo
                )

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
        """Play these clips at once. No data-block may take part in two of them."""
        with ExitStack() as undo:
            for rig in self._posed_by_clips_alone if any(not clip.plays for clip in clips) else ():
                set_temporarily(undo, rig.data, "pose_position", "REST")
            for data_block in (
                data_block for clip in clips for data_block in clip.along if data_block in self._put_back
            ):
                self._reset_later(data_block, undo)
                self._put_back[data_block](undo)
            for data_block, played in (pair for clip in clips for pair in clip.plays.items()):
                self._reset_later(data_block, undo)
                if isinstance(played, tuple):
                    undo.callback(assign, data_block.animation_data, None)
                    assign(data_block.animation_data, *played)
                else:
                    _mute_all_but(played, data_block.animation_data, undo)
            yield

    def _reset_later(self, data_block: Any, undo: ExitStack) -> None:
        for reset in self._resets[data_block]:
            undo.callback(reset)

    def _take_animation_off(
        self,
        data_block: Any,
        uses: Iterable[tuple[Any, Any]],
        has_base_values: bool,
        plays_a_clip: bool,
        undo: ExitStack,
    ) -> None:
        if data_block.animation_data is None:
            undo.callback(data_block.animation_data_clear)
        animation = data_block.animation_data_create()
        curves = played_curves(data_block) + [curve for use in uses for curve in curve_collection(*use) or ()]
        on_timeline = (curve for user in timeline_users(animation) for curve in curves_of(user))
        played = {curve.data_path for curve in on_timeline if plays_a_clip or not read_curve(curve).is_flat}
        paths = {curve.data_path for curve in curves}
        plain = {"use_nla": False, "action_blend_type": "REPLACE", "action_influence": 1.0}
        before = {name: getattr(animation, name) for name in plain}
        active, values = (animation.action, slot_of(animation)), restorers_of(data_block, paths)

        def put_back(later: ExitStack) -> None:
            for restore in values:
                restore()
            for name, value in before.items():
                set_temporarily(later, animation, name, value)
            later.callback(assign, animation, None)
            assign(animation, *active)

        restore_values_later(undo, data_block, curves)
        for name, value in plain.items():
            set_temporarily(undo, animation, name, value)
        assign_temporarily(undo, animation, None)
        for path in paths if has_base_values else ():
            _give_base_value(data_block, path, path in played)
        self._resets[data_block], self._put_back[data_block] = restorers_of(data_block, paths), put_back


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


def _give_base_value(data_block: Any, path: str, is_played: bool) -> None:
    """Set a keyed property to the value that it has in a clip which does not key it."""
    bone, name = split_path(path)
    holder = data_block
    if bone is not None:
        holder = data_block.pose.bones.get(bone) if getattr(data_block, "pose", None) else None
    if holder is None:
        return
    if bone is not None and name in _BONE_CHANNELS:
        setattr(holder, name, holder.bl_rna.properties[name].default_array)
    elif is_played and isinstance(data_block, bpy.types.Key):
        for shape in (shape for shape in data_block.key_blocks if shape.path_from_id("value") == path):
            shape.value = 0.0
    elif is_played and name.startswith('["'):
        key = bpy.utils.unescape_identifier(name[2:-2])
        if isinstance(value := holder.get(key), int | float):
            holder[key] = type(value)(holder.id_properties_ui(key).as_dict()["default"])
            data_block.update_tag()
