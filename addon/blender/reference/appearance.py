"""Reads which objects Blender shows, and how its lights shine, on the frames of each clip."""

from collections.abc import Collection, Generator, Sequence
from typing import Any

import bpy
import numpy as np

from ...asset import node_id
from ...settings import Settings
from ...verify.proof.appearance import ShownAppearance
from ..animation.keys.curves import is_on, plays
from ..data.actions import curve_collection, drivers_and_curves, slots_in
from ..data.context import SceneContext
from ..state.restore import play_viewport_switches, pose_restored
from .clips import ClipInventory
from .playback import ClipPlayback

_SWITCHES = {"hide_viewport", "hide_render"}


def shown_appearance(
    scene_context: SceneContext, settings: Settings, objects: Sequence[Any], written: Collection[str]
) -> Generator[str, None, dict[int, ShownAppearance]]:
    """By the id of its node, how each object looks whose visibility or light is keyed or driven.

    `written` has the names of the takes in the files. The scene is restored.
    """
    animated = [obj for obj in objects if obj.animation_data or (obj.type == "LIGHT" and obj.data.animation_data)]
    if not written or not (any(obj.type == "LIGHT" for obj in animated) or _any_switch_is_keyed(animated)):
        return {}
    inventory = ClipInventory(scene_context.scene, settings, objects, written)
    switches = {obj: _keyed_switches(obj, inventory) for obj in animated if obj.type not in ("ARMATURE", "CAMERA")}
    watched = [obj for obj, keyed in switches.items() if keyed or (obj.type == "LIGHT" and obj.data.animation_data)]
    if not watched:
        return {}

    def read() -> list[list[float]]:
        return [[not any(getattr(obj, name) for name in switches[obj]), *_light_of(obj)] for obj in watched]

    in_clips = {}
    with pose_restored(scene_context) as undo:
        play_viewport_switches(undo, [obj for obj in watched if "hide_viewport" in switches[obj]])
        playback = ClipPlayback(scene_context.scene, settings, objects, inventory, undo)
        with playback.base_pose():
            base = np.array(read(), dtype=np.float64)
        for clip in inventory.clips:
            rows = []
            with playback.playing([clip]):
                for frame in clip.frames:
                    scene_context.go_to(frame)
                    rows.append(read())
                    yield f"Proving {clip.expected.name}"
            in_clips[clip.expected] = np.array(rows, dtype=np.float64)
    found: dict[int, ShownAppearance] = {}
    for column, obj in enumerate(watched):
        shown = ShownAppearance(base[column], {clip: rows[:, column] for clip, rows in in_clips.items()})
        found |= dict.fromkeys([node_id(obj.name_full, None), node_id(obj.name_full, None, "leaf")], shown)
    return found


def _any_switch_is_keyed(objects: Sequence[Any]) -> bool:
    collections = [curve_collection(action, slot) for action in bpy.data.actions for slot in slots_in(action)]
    collections += [obj.animation_data.drivers for obj in objects]
    return any(curves.find(name) for curves in collections if curves for name in _SWITCHES)


def _keyed_switches(obj: Any, inventory: ClipInventory) -> set[str]:
    curves = drivers_and_curves(obj)
    for action, slot in inventory.unplayed.get(obj, ()):
        curves += curve_collection(action, slot) or ()
    switches = (curve for curve in curves if curve.data_path in _SWITCHES)
    return {curve.data_path for curve in switches if (is_on(curve) if curve.driver else plays(curve))}


def _light_of(obj: Any) -> list[float]:
    if obj.type != "LIGHT":
        return [0.0] * 4
    data = obj.data
    tint = data.temperature_color if getattr(data, "use_temperature", False) else (1.0, 1.0, 1.0)
    return [data.energy * 2 ** getattr(data, "exposure", 0), *np.multiply(data.color, tint)]
