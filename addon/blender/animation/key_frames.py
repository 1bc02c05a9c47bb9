"""Finds the keys between which an object or a bone is previewed: its own, or those of the controls that move it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...motion.curves import SAME_FRAME
from ...motion.keyframes import GENERATED
from ...motion.tracks import distinct
from ...unity.batch.arrays import Floats
from ..data.context import SceneContext
from ..data.nla import playing_users
from ..data.transforms import rotation_property
from .dependencies.influence import Influences
from .keys.curves import key_numbers, key_points, read_curve
from .keys.tracks import TRANSFORMS, ActionLayer, NodeRef, layers_of, target_of


class PlayingLayers:
    """The active action and the NLA strips that play on the timeline, read once for each object."""

    def __init__(self, scene_context: SceneContext) -> None:
        self._scene = scene_context.scene
        self._by_object: dict[object, list[ActionLayer]] = {}

    def of(self, node_ref: NodeRef) -> list[ActionLayer]:
        """The playing actions and strips that key the transform of an object or a bone."""
        obj, bone = node_ref
        if obj not in self._by_object:
            playing = playing_users(obj.animation_data) if obj.animation_data else []
            self._by_object[obj] = [layer for layer in layers_of(obj, self._scene) if layer.user in playing]
        return [layer for layer in self._by_object[obj] if not TRANSFORMS.isdisjoint(layer.fcurves.get(bone, ()))]


def key_frames(scene_context: SceneContext, node_ref: NodeRef) -> Floats:
    """The scene frames of the rotation keys of an object or a bone: in the active action, or else in playing strips.

    If only a constraint or a driver turns it, the keys of everything that moves it count too. If a driver turns it by
    the frame number alone, the ends of the timeline stand in for keys. Generated keys, such as those of Bake Slerp,
    count only if there are no others.
    """
    layers, influences = PlayingLayers(scene_context), Influences()
    keyed, timeline = [(node_ref, rotation_property(target_of(*node_ref)))], []
    turns_itself = any(not read_curve(fcurve).is_flat for _, fcurve in _curves(layers, keyed))
    if not turns_itself and (influences.is_constrained(node_ref) or influences.is_driven(node_ref)):
        movers = influences.upstream_of(node_ref, False)
        names = ((mover, name) for mover in movers for layer in layers.of(mover) for name in layer.fcurves[mover[1]])
        keyed = list({*keyed, *((mover, name) for mover, name in names if name in TRANSFORMS)})
        drivers = (fcurve.driver for obj, bone in movers for _, fcurve in influences.drivers(obj).get(bone, ()))
        if any("frame" in driver.expression for driver in drivers):
            timeline = [scene_context.scene.frame_start, scene_context.scene.frame_end]
    every, authored = [np.empty(0)], [np.empty(0)]
    for layer, fcurve in _curves(layers, keyed):
        frames = layer.offset + layer.stretch * key_points(fcurve)[:, 0]
        every.append(frames[np.isfinite(frames)])
        authored.append(frames[np.isfinite(frames) & (key_numbers(fcurve, "type") != GENERATED)])
    choices = (distinct(np.concatenate(frames)) for frames in (authored, every))
    return next((frames for frames in choices if len(frames) > 1), np.array(timeline, np.float64))


def keys_around(frames: Floats, playhead: float) -> tuple[float, float] | None:
    """The keys before and after the playhead, or the nearest two if it is outside them all."""
    if len(frames) < 2:
        return None
    after = int(np.clip(np.searchsorted(frames, playhead + SAME_FRAME), 1, len(frames) - 1))
    return float(frames[after - 1]), float(frames[after])


def _curves(layers: PlayingLayers, keyed: Iterable[tuple[NodeRef, str]]) -> list[tuple[ActionLayer, Any]]:
    """The playing curves of these properties. Where the active action keys one, the strips' curves are hidden."""
    found = []
    for node_ref, name in keyed:
        having = [layer for layer in layers.of(node_ref) if name in layer.fcurves[node_ref[1]]]
        for layer in [layer for layer in having if not layer.is_strip] or having:
            found += [(layer, fcurve) for fcurve in layer.fcurves[node_ref[1]][name].values()]
    return found
