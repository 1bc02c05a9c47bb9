"""Poses the scene at any frame of any take."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import bpy

from ...errors import EditError
from ..state.context import SceneContext
from ..state.restore import assign_temporarily, restore_values_later, restorers_of, set_temporarily
from .actions import assign, curve_collection, curves_of, fitting_actions, played_curves, relink_tracks
from .clips import Take, animation_sources

_BONE_AT_REST = {
    "location": (0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}


class Player:
    """Plays takes. Use it within `pose_restored`, whose stack is `undo`.

    The timeline plays as it is. Any other take plays alone, and what it does not key has its base value:
    - a bone that any action keys is at rest;
    - a shape key or a custom property that the timeline plays has its default;
    - all else is as the timeline starts.
    """

    def __init__(
        self,
        scene_context: SceneContext,
        undo: ExitStack,
        takes: Sequence[Take] = (),
        stilled: Iterable[bpy.types.Object] = (),
    ) -> None:
        """The `stilled` objects do not play their own animation, even if they are in no take."""
        self._scene_context = scene_context
        self._takes: Sequence[Take] | None = None
        self._take_undo = ExitStack()
        self._base: dict[Any, list[Callable[[], bool]]] = {}
        players = dict.fromkeys(block for take in takes for block in take.players)
        blocks = [*players, *(block for block in animation_sources(stilled) if block.animation_data)]
        for rig in (obj for obj in scene_context.scene.objects if obj.pose and obj.data.pose_position == "REST"):
            if any(block in players or _has_keys(block) for block in animation_sources([rig])):
                set_temporarily(undo, rig.data, "pose_position", "POSE")
        if blocks:
            scene_context.go_to(scene_context.scene.frame_start)
            uses = fitting_actions(blocks, with_orphans=True)
            for take in takes:
                for block, slot in take.slots.items():
                    uses[block].append((take.action, slot))
            for block, own in uses.items():
                self._silence(block, [curve for use in own for curve in curve_collection(*use)], undo)
        undo.enter_context(self._take_undo)

    @classmethod
    def of_export(
        cls, scene_context: SceneContext, undo: ExitStack, takes: Sequence[Take], objects: Sequence[bpy.types.Object]
    ) -> "Player":
        """Unless the one take is the timeline, the exported `objects` play nothing but the take that is shown."""
        return cls(scene_context, undo, takes, objects if any(take.players for take in takes) else ())

    def show(self, take: Take, frame: float) -> None:
        self.show_together([take], frame)

    def show_together(self, takes: Sequence[Take], frame: float) -> None:
        """No two of them may have a player in common."""
        self._switch(takes)
        self._scene_context.go_to(frame)

    def show_base(self, unposed_rigs: Iterable[Any] = ()) -> None:
        """Show the start of the timeline, with no take playing."""
        self._switch(None)
        for rig in unposed_rigs:
            set_temporarily(self._take_undo, rig.data, "pose_position", "REST")
        self._scene_context.go_to(self._scene_context.scene.frame_start)

    def _silence(self, block: Any, other_curves: list[Any], undo: ExitStack) -> None:
        if (animation := block.animation_data) is None:
            animation = block.animation_data_create()
            undo.callback(block.animation_data_clear)
        if animation.use_tweak_mode:
            raise EditError(f"{block.name} is in NLA tweak mode; leave it to export one clip at a time")
        curves = [*played_curves(block), *other_curves]
        paths, playing = {curve.data_path for curve in curves}, _playing_paths(animation)
        restore_values_later(undo, block, curves)
        assign_temporarily(undo, animation, None)
        set_temporarily(undo, animation, "use_nla", False)
        set_temporarily(undo, animation, "action_influence", 1.0)
        set_temporarily(undo, animation, "action_blend_type", "REPLACE")
        for bone in block.pose.bones if getattr(block, "pose", None) else ():
            for name, value in _BONE_AT_REST.items():
                if bone.path_from_id(name) in paths:
                    setattr(bone, name, value)
        for path in playing:
            _reset_to_default(block, path)
        self._base[block] = restorers_of(block, paths)

    def _switch(self, takes: Sequence[Take] | None) -> None:
        if takes == self._takes:
            return
        self._take_undo.close()
        self._takes = takes
        for take in takes or ():
            self._start(take)

    def _start(self, take: Take) -> None:
        for block in take.players:
            for restore in self._base[block]:
                self._take_undo.callback(restore)
        for block, slot in take.slots.items():
            self._take_undo.callback(assign, block.animation_data, None)
            assign(block.animation_data, take.action, slot)
        for block, strip in take.strips.items():
            _play_alone(block.animation_data, strip, self._take_undo)


def _has_keys(block: Any) -> bool:
    return block.animation_data is not None and bool(played_curves(block))


def _playing_paths(animation: Any) -> set[str]:
    tracks = (track for track in animation.nla_tracks if animation.use_nla and not track.mute)
    strips = (strip for track in tracks for strip in track.strips if not strip.mute)
    return {curve.data_path for user in (animation, *strips) for curve in curves_of(user)}


def _reset_to_default(block: Any, path: str) -> None:
    """Reset a shape key's value or a custom property. Other paths, and those that lead nowhere, are left."""
    with suppress(ValueError, KeyError, TypeError):
        if path.startswith("key_blocks[") and path.endswith(".value"):
            block.path_resolve(path.removesuffix(".value")).value = 0.0
        elif path.endswith('"]'):
            holder_path, _, quoted = path[:-2].rpartition('["')
            holder = block.path_resolve(holder_path) if holder_path else block
            name = bpy.utils.unescape_identifier(quoted)
            if isinstance(holder[name], int | float):
                holder[name] = type(holder[name])(holder.id_properties_ui(name).as_dict()["default"])
                block.update_tag()


def _play_alone(animation: Any, strip: Any, undo: ExitStack) -> None:
    set_temporarily(undo, animation, "use_nla", True)
    for track in animation.nla_tracks:
        # Blender clears the flag of every track when it is set on one.
        set_temporarily(undo, track, "is_solo", False)
        set_temporarily(undo, track, "mute", strip not in track.strips.values())
        for other in track.strips if not track.mute else ():
            set_temporarily(undo, other, "mute", other != strip)
    relink_tracks(animation)
