"""Poses the scene at any frame of any take."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import bpy

from ..data.actions import (
    all_curves,
    animated_data_blocks,
    assign,
    curve_collection,
    curves_of,
    fitting_actions,
    played_curves,
    relink_tracks,
    slot_of,
    strips_of,
)
from ..data.context import SceneContext
from ..data.nla import playing_users
from ..data.objects import pose_bones
from ..state.restore import assign_temporarily, pose_restored, restore_values_later, restorers_of, set_temporarily
from .clips import Take, animation_sources
from .dependencies.movers import Movers
from .flat_curves import FlatCurves
from .keys.curves import read_curve

_BONE_AT_REST = {
    "location": (0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}
# What a data-block's animation is set to while a take plays an action on it.
_PLAIN_PLAYBACK = {"use_nla": False, "action_influence": 1.0, "action_blend_type": "REPLACE"}


def leave_tweak_mode(scene_context: SceneContext, undo: ExitStack) -> None:
    """Take everything out of tweak mode until `undo` closes, and then go back to the strips that were being edited."""
    tweaked = [
        data_block.animation_data for data_block in animated_data_blocks() if data_block.animation_data.use_tweak_mode
    ]
    if tweaked:
        undo.callback(scene_context.view_layer.update)
        # The active action, which tweak mode has put aside, is about to play again.
        for animation in (animation for animation in tweaked if animation.action_tweak_storage):
            restore_values_later(undo, animation.id_data, all_curves(animation.action_tweak_storage))
        undo.enter_context(pose_restored(scene_context))
    for animation in tweaked:
        undo.callback(_enter_tweak_mode, animation, animation.action)
        with ExitStack() as lengths:
            # Leaving would otherwise fit each strip to the keys that the artist has added so far.
            for strip in strips_of(animation):
                set_temporarily(lengths, strip, "use_sync_length", False)
            animation.use_tweak_mode = False


def _enter_tweak_mode(animation: Any, action: Any) -> None:
    """Go back to editing the strip of `action`. Blender edits the selected strip, so that one is selected meanwhile."""
    tracks = animation.nla_tracks
    places = [(track, strip) for track in tracks for strip in track.strips if strip.action == action]
    with ExitStack() as selection:
        if places:
            track, edited = max(places, key=lambda place: (place[0].active, place[1].active, place[1].select))
            set_temporarily(selection, tracks, "active", track)
            for strip in track.strips:
                set_temporarily(selection, strip, "select", strip == edited)
        animation.use_tweak_mode = True


class _Silenced(NamedTuple):
    """What it takes to switch a data-block's animation on again, after it was switched off for a take."""

    action: Any
    slot: Any
    playback: dict[str, Any]
    timeline_values: list[Callable[[], bool]]
    base_values: list[Callable[[], bool]]


class TakePlayer:
    """Poses the scene for takes. Use it within `pose_restored`, whose stack is `undo`.

    The timeline plays as it is. Any other take plays alone, and what it does not key has its base value. A bone that
    any action keys is then at rest. A shape key or a custom property that the timeline plays has its default, unless it
    is still and in no take. Everything else is as the timeline starts, and so is whatever moves the objects from
    outside, such as a parent that is not exported.
    """

    def __init__(
        self, scene_context: SceneContext, undo: ExitStack, takes: Sequence[Take], objects: Sequence[bpy.types.Object]
    ) -> None:
        """`objects` are those that the takes are for. Nothing will move them but the take that is shown."""
        self._scene_context = scene_context
        self._takes: Sequence[Take] | None = None
        self._take_undo = ExitStack()
        self._silenced: dict[Any, _Silenced] = {}
        self._at_rest_on_the_timeline: list[Any] = []
        in_takes = dict.fromkeys(data_block for take in takes for data_block in take.data_blocks)
        for rig in (obj for obj in scene_context.scene.objects if obj.pose and obj.data.pose_position == "REST"):
            sources = animation_sources([rig])
            is_keyed = any(played_curves(source) for source in sources if source.animation_data)
            if is_keyed or any(data_block in in_takes for data_block in sources):
                set_temporarily(undo, rig.data, "pose_position", "POSE")
                self._at_rest_on_the_timeline += [] if is_keyed else [rig]
        if in_takes:
            leave_tweak_mode(scene_context, undo)
        self._flat_curves = FlatCurves(scene_context, takes)
        if in_takes:
            scene_context.go_to(scene_context.scene.frame_start)
            self._silence_all(takes, dict.fromkeys(animation_sources(objects)), undo)
        undo.enter_context(self._take_undo)

    def show(self, take: Take, frame: float) -> None:
        self.show_together([take], frame)

    def show_together(self, takes: Sequence[Take], frame: float) -> None:
        """Show several takes at one frame. No data-block may be in two of them."""
        is_new = takes != self._takes
        self._switch(takes)
        self._scene_context.go_to(frame)
        if is_new:
            self._flat_curves.skip(takes, self._take_undo)

    def show_base(self, unposed_rigs: Iterable[Any] = ()) -> None:
        """Show the base pose: the start of the timeline with no take playing, and `unposed_rigs` in Rest Position."""
        self._switch(None)
        for rig in unposed_rigs:
            set_temporarily(self._take_undo, rig.data, "pose_position", "REST")
        self._scene_context.go_to(self._scene_context.scene.frame_start)

    def _silence_all(self, takes: Sequence[Take], sources: Collection[Any], undo: ExitStack) -> None:
        """Switch off the animation of everything that can move the objects, and give it its base values."""
        in_takes = dict.fromkeys(data_block for take in takes for data_block in take.data_blocks)
        data_blocks = [*in_takes, *(data_block for data_block in sources if data_block.animation_data)]
        uses = fitting_actions([*data_blocks, *Movers(self._scene_context.scene).outside(sources)], with_orphans=True)
        for take in takes:
            for data_block, slot in take.slots.items():
                uses[data_block].append((take.action_of(data_block), slot))
        for data_block, actions in uses.items():
            if data_block.animation_data is None:
                data_block.animation_data_create()
                undo.callback(data_block.animation_data_clear)
            animation = data_block.animation_data
            curves = [*played_curves(data_block), *(curve for use in actions for curve in curve_collection(*use) or ())]
            paths = {curve.data_path for curve in curves}
            playing = [curve for user in playing_users(animation) for curve in curves_of(user)]
            playback = {name: getattr(animation, name) for name in _PLAIN_PLAYBACK}
            before = animation.action, slot_of(animation), playback, restorers_of(data_block, paths)
            restore_values_later(undo, data_block, curves)
            assign_temporarily(undo, animation, None)
            for name, value in _PLAIN_PLAYBACK.items():
                set_temporarily(undo, animation, name, value)
            if data_block in sources:
                _rest_bones(data_block, paths)
                for curve in (curve for curve in playing if data_block in in_takes or not read_curve(curve).is_flat):
                    _reset_to_default(data_block, curve.data_path)
            self._silenced[data_block] = _Silenced(*before, restorers_of(data_block, paths))

    def _switch(self, takes: Sequence[Take] | None) -> None:
        if takes == self._takes:
            return
        self._take_undo.close()
        self._takes = takes
        for take in takes or ():
            self._start(take)

    def _resume(self, data_block: Any) -> None:
        """Let a data-block play what it plays on the timeline, for as long as the take is shown."""
        silenced, animation, undo = self._silenced[data_block], data_block.animation_data, self._take_undo
        for restore in silenced.base_values:
            undo.callback(restore)
        for restore in silenced.timeline_values:
            restore()
        for name, value in silenced.playback.items():
            set_temporarily(undo, animation, name, value)
        undo.callback(assign, animation, None)
        assign(animation, silenced.action, silenced.slot)

    def _start(self, take: Take) -> None:
        for rig in self._at_rest_on_the_timeline if take.is_timeline else ():
            set_temporarily(self._take_undo, rig.data, "pose_position", "REST")
        for data_block in self._silenced if take.is_timeline else self._silenced.keys() & take.playing_along:
            self._resume(data_block)
        for data_block in take.data_blocks:
            for restore in self._silenced[data_block].base_values:
                self._take_undo.callback(restore)
        for data_block, slot in take.slots.items():
            self._take_undo.callback(assign, data_block.animation_data, None)
            assign(data_block.animation_data, take.action_of(data_block), slot)
        for data_block, strip in take.strips.items():
            _play_alone(data_block.animation_data, strip, self._take_undo)


def _rest_bones(data_block: Any, paths: Collection[str]) -> None:
    for bone in pose_bones(data_block):
        for name, value in _BONE_AT_REST.items():
            if bone.path_from_id(name) in paths:
                setattr(bone, name, value)


def _reset_to_default(data_block: Any, path: str) -> None:
    """Reset a shape key's value or a custom property. Other paths, and those that lead nowhere, are left."""
    with suppress(ValueError, KeyError, TypeError):
        if path.startswith("key_blocks[") and path.endswith(".value"):
            data_block.path_resolve(path.removesuffix(".value")).value = 0.0
        elif path.endswith('"]'):
            holder_path, _, quoted = path[:-2].rpartition('["')
            holder = data_block.path_resolve(holder_path) if holder_path else data_block
            name = bpy.utils.unescape_identifier(quoted)
            if isinstance(holder[name], int | float):
                holder[name] = type(holder[name])(holder.id_properties_ui(name).as_dict()["default"])
                data_block.update_tag()


def _play_alone(animation: Any, strip: Any, undo: ExitStack) -> None:
    """Mute all NLA tracks and strips but those that `strip` needs, until `undo` closes."""
    set_temporarily(undo, animation, "use_nla", True)
    for track in animation.nla_tracks:
        # Blender clears the flag of every track when it is set on one.
        set_temporarily(undo, track, "is_solo", False)
        if track.strips:
            set_temporarily(undo, track, "mute", strip not in track.strips.values())
        for other in track.strips if not track.mute else ():
            set_temporarily(undo, other, "mute", other != strip)
    relink_tracks(animation)
