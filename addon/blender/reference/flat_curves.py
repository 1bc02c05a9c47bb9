"""Spares Blender the curves of a rig that have one value throughout. Where all controls are keyed, most are such."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ...motion.curves import BEZIER
from ...unity.batch.arrays import Flags
from ..animation.dependencies.simulations import has_unbaked_simulation
from ..data.actions import curve_collection
from ..data.arrays import numbers
from ..data.context import SceneContext
from ..data.objects import pose_bones
from .clips import ShownClip

# With fewer, the frames that this adds cost more than it saves.
_FEWEST_FRAMES, _FEWEST_CURVES = 8, 60
# Setting these sets another property too: the rotation, or a constraint's `enabled`.
_WITH_SIDE_EFFECTS = frozenset({"rotation_mode", "mute"})


class FlatCurves:
    """Blender looks up the property of every curve on every frame, which can take two thirds of the frame's time.

    Once a frame has been set, a flat curve has given its property its value, and muting the curve leaves that there.
    Only the dependency graph's copy of an action is muted, so the artist's action never changes.
    """

    def __init__(self, scene_context: SceneContext) -> None:
        self._scene_context = scene_context

    @contextmanager
    def muted(self, clips: Sequence[ShownClip]) -> Iterator[bool]:
        """Mute the flat curves of the clips that are playing, and yield whether there are any."""
        rigs = self._played_plainly(clips)
        # A driver may read the property that it sets.
        driven = {driver.data_path for rig in rigs for driver in rig.animation_data.drivers}
        flat = {use: _flat_among(curve_collection(*use), driven) for use in set(rigs.values())}
        flat = {use: flags for use, flags in flat.items() if flags.sum() >= _FEWEST_CURVES}
        with ExitStack() as undo:
            if flat:
                self._scene_context.go_to(clips[0].expected.first)
            for (action, slot), flags in flat.items():
                undo.callback(self._mute_in_copy, action, slot, np.zeros_like(flags))
                self._mute_in_copy(action, slot, flags)
            yield bool(flat)

    def _played_plainly(self, clips: Sequence[ShownClip]) -> dict[Any, tuple[Any, Any]]:
        """The action and slot of each rig, if nothing else reads its curves or may set their properties."""
        plays = [pair for clip in clips for pair in clip.plays.items()]
        if any(clip.along for clip in clips) or not all(isinstance(played, tuple) for _, played in plays):
            return {}
        uses = {data_block: played for data_block, played in plays if getattr(data_block, "pose", None)}
        if not uses or len(clips[0].frames) < _FEWEST_FRAMES or self._needs_every_curve:
            return {}
        return {rig: use for rig, use in uses.items() if use[0] not in self._read_by_constraints}

    @cached_property
    def _needs_every_curve(self) -> bool:
        """A script may set a keyed property on each frame, and a further frame would upset a simulation."""
        hooks = bpy.app.handlers.frame_change_pre, bpy.app.handlers.frame_change_post
        package = __name__.rsplit(".", 3)[0]
        modules = (getattr(handler, "__module__", None) or "" for hook in hooks for handler in hook)
        has_script = any(not module.startswith(f"{package}.") for module in modules)
        return has_script or has_unbaked_simulation(self._scene_context.scene)

    @cached_property
    def _read_by_constraints(self) -> Collection[Any]:
        holders: Iterator[Any] = (holder for obj in bpy.data.objects for holder in (obj, *pose_bones(obj)))
        return {each.action for holder in holders for each in holder.constraints if each.type == "ACTION"}

    def _mute_in_copy(self, action: Any, slot: Any, flags: Flags) -> None:
        """Mute these curves, and those that the artist has muted."""
        copy = action.evaluated_get(self._scene_context.view_layer.depsgraph)
        if copy.is_evaluated:
            is_muted = flags | numbers(curve_collection(action, slot), "mute", np.bool_)
            curve_collection(copy, slot and copy.slots[slot.identifier]).foreach_set("mute", is_muted)


def _flat_among(curves: Any, driven: Collection[str]) -> Flags:
    """Which curves key a bone with one value, in all their keys and handles, and have nothing that adds to it."""
    curves = list(curves or ())
    channels = [(curve.data_path, curve.array_index) for curve in curves]
    flat = np.zeros(len(curves), dtype=np.bool_)
    # Of two curves for one property, the later overrules the other. Which that is can depend on all that play.
    names = {path.rpartition(".")[2] for path in (*driven, *(path for path, _ in channels))}
    if len(set(channels)) < len(channels) or names & _WITH_SIDE_EFFECTS:
        return flat
    on_bones = (i for i, (path, _) in enumerate(channels) if path.startswith("pose.bones[") and path not in driven)
    keys = {i: points for i in on_bones if not curves[i].modifiers and len(points := curves[i].keyframe_points)}
    if not keys:
        return flat
    edges = np.cumsum([0, *map(len, keys.values())])
    places, kinds = np.empty((3, 2 * edges[-1]), dtype=np.float32), np.empty(edges[-1], dtype=np.int32)
    for points, start, end in zip(keys.values(), edges[:-1].tolist(), edges[1:].tolist(), strict=True):
        for name, row in zip(("co", "handle_left", "handle_right"), places, strict=True):
            points.foreach_get(name, row[2 * start : 2 * end])
        points.foreach_get("interpolation", kinds[start:end])
    heights = places[:, 1::2]
    is_level = (heights == heights[0, edges[:-1]].repeat(np.diff(edges))).all(axis=0) & (kinds <= BEZIER)
    flat[list(keys)] = np.logical_and.reduceat(is_level, edges[:-1])
    return flat
