"""An object's or a bone's motion between two keys: from its curves alone, or by playing the frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ....motion.curves import SAME_FRAME
from ....motion.keyframes import GENERATED
from ....motion.rotations import poses_of
from ....motion.tracks import distinct
from ....preview.poses import Trajectory
from ....unity import batch
from ....unity.batch.arrays import Floats
from ...state.context import SceneContext
from ...state.restore import pose_restored
from ...state.transforms import Channels, bone_channels, matrix_array, object_channels, parent_ref, rotation_property
from ..actions import curve_collection, slot_of
from ..dependencies.influence import Influences
from .curves import key_numbers, key_points, read_curve
from .tracks import TRANSFORMS, ActionLayer, NodeRef, layers_of, mixes_layers, target_of


def key_frames(scene_context: SceneContext, node_ref: NodeRef) -> Floats:
    """The scene frames of its rotation keys: in the active action, or else in the strips that play.

    Generated keys, such as those of Bake Slerp, are in-betweens and count only if there is nothing else.
    """
    name = rotation_property(target_of(*node_ref))
    layers = [layer for layer in _playing(scene_context, node_ref) if name in layer.fcurves[node_ref[1]]]
    every, authored = [np.empty(0)], [np.empty(0)]
    for layer in [layer for layer in layers if not layer.is_strip] or layers:
        for fcurve in layer.fcurves[node_ref[1]][name].values():
            frames = layer.offset + layer.stretch * key_points(fcurve)[:, 0]
            every.append(frames[np.isfinite(frames)])
            authored.append(frames[np.isfinite(frames) & (key_numbers(fcurve, "type") != GENERATED)])
    frames = distinct(np.concatenate(authored))
    return frames if len(frames) > 1 else distinct(np.concatenate(every))


def keys_digest(node_ref: NodeRef) -> int:
    """Changes when a rotation key of its active action is added, moved or removed."""
    animation, target = node_ref[0].animation_data, target_of(*node_ref)
    curves = animation and curve_collection(animation.action, slot_of(animation))
    path = target.path_from_id(rotation_property(target))
    fcurves = filter(None, (curves.find(path, index=index) for index in range(4))) if curves else ()
    return hash(tuple(key_points(fcurve).tobytes() for fcurve in fcurves))


def keys_around(frames: Floats, playhead: float) -> tuple[float, float] | None:
    """The keys before and after the playhead, or the nearest two if it is outside them all."""
    if len(frames) < 2:
        return None
    after = int(np.clip(np.searchsorted(frames, playhead + SAME_FRAME), 1, len(frames) - 1))
    return float(frames[after - 1]), float(frames[after])


class CurvePlayback:
    """Works out matrices from curves. It evaluates nothing, so it may be used while drawing."""

    def __init__(self, scene_context: SceneContext, node_ref: NodeRef) -> None:
        self._scene_context, self._influences = scene_context, Influences()
        self._lineage = [node_ref]
        while (above := parent_ref(*self._lineage[-1]))[0] is not None:
            self._lineage.append(above)
        self._known = next(
            (depth for depth, node_ref in enumerate(self._lineage) if not self._is_plain(node_ref)), None
        )

    @property
    def knows_its_own(self) -> bool:
        return self._known != 0

    @property
    def knows_its_parents(self) -> bool:
        return self._known is None

    @property
    def may_move(self) -> bool:
        return not self.knows_its_parents or any(_playing(self._scene_context, node_ref) for node_ref in self._lineage)

    def trajectory(self, frames: Floats) -> Trajectory:
        """What its curves play. The first ancestor that needs more than its curves is held where it is now."""
        known = None if self._known is None else max(self._known, 1)
        own, *ancestors = self._lineage[:known]
        held = self._lineage[len(ancestors) + 1 :]
        above = matrix_array([_channels(held[0]).world])[0] if held else np.eye(4)
        for node_ref in reversed(ancestors):
            above = above @ self._local(node_ref, frames)[0]
        local, channels = self._local(own, frames)
        return Trajectory(np.broadcast_to(above, local.shape), local, channels)

    def _is_plain(self, node_ref: NodeRef) -> bool:
        obj, bone = node_ref
        if self._influences.is_constrained(node_ref) or self._influences.is_driven(node_ref):
            return False
        layers = _playing(self._scene_context, node_ref)
        if layers and (mixes_layers(obj.animation_data) or any(layer.is_strip for layer in layers)):
            return False
        if bone is not None:
            rest = obj.data.bones[bone]
            inherits = rest.parent is None or (
                rest.use_inherit_rotation and (rest.inherit_scale == "FULL" or self._is_unscaled_above(node_ref))
            )
            return inherits and rest.use_local_location and obj.data.pose_position == "POSE"
        holder = parent_ref(*node_ref)
        return holder[1] is None or not obj.parent.data.bones[holder[1]].use_relative_parent

    def _is_unscaled_above(self, node_ref: NodeRef) -> bool:
        """Whether no parent is scaled. All ways of inheriting scale agree then, and Rigify's controls use several."""
        obj, posed = node_ref[0], target_of(*node_ref)
        axes = matrix_array([posed.parent.matrix])[0, :3, :3]
        curves = (
            read_curve(fcurve)
            for above in posed.parent_recursive
            for layer in _playing(self._scene_context, (obj, above.name))
            for fcurve in layer.fcurves[above.name].get("scale", {}).values()
        )
        return np.allclose(axes.T @ axes, np.eye(3), atol=1e-4) and all(curve.is_flat for curve in curves)

    def _local(self, node_ref: NodeRef, frames: Floats) -> tuple[Floats, Floats]:
        target, layers = target_of(*node_ref), _playing(self._scene_context, node_ref)

        def played(name: str) -> Floats:
            values = np.tile(np.array(getattr(target, name), dtype=np.float64), (len(frames), 1))
            keying = [layer for layer in layers if name in layer.fcurves[node_ref[1]]]
            for order, layer in enumerate(sorted(keying, key=lambda layer: not layer.is_strip)):
                begun = frames >= (layer.user.frame_start if order and layer.is_strip else -np.inf)
                for index, fcurve in layer.fcurves[node_ref[1]][name].items():
                    values[begun, index] = read_curve(fcurve).at((frames - layer.offset) / layer.stretch)[begun]
            return values

        name = rotation_property(target)
        position, channels, scale = played("location"), played(name), played("scale")
        rotation = poses_of(channels, target.rotation_mode).rotations
        if node_ref[1] is None:
            position, scale = position + played("delta_location"), scale * played("delta_scale")
            if hasattr(target, f"delta_{name}"):
                rotation = batch.multiply(poses_of(played(f"delta_{name}"), target.rotation_mode).rotations, rotation)
        elif target.bone.use_connect:
            position[:] = 0.0
        return matrix_array([_channels(node_ref).parent_offset]) @ batch.trs(position, rotation, scale), channels


def sampled_trajectories(scene_context: SceneContext, wanted: Mapping[NodeRef, Floats]) -> dict[NodeRef, Trajectory]:
    """Each object or bone at its own frames, from the dependency graph. The scene is as it was afterward."""
    visitors: dict[float, dict[NodeRef, None]] = {}
    for node_ref, frames in wanted.items():
        for frame in frames.tolist():
            visitors.setdefault(frame, {})[node_ref] = None
    seen: dict[tuple[NodeRef, float], tuple[Floats, Floats, Any]] = {}
    with pose_restored(scene_context):
        for frame in sorted(visitors):
            scene_context.go_to(frame)
            for node_ref in visitors[frame]:
                target, parent = target_of(*node_ref), parent_ref(*node_ref)
                above = np.eye(4) if parent[0] is None else matrix_array([_channels(parent).world])[0]
                local = matrix_array([_channels(node_ref).local])[0]
                seen[node_ref, frame] = above, local, getattr(target, rotation_property(target))[:]
    return {
        node_ref: Trajectory(*map(np.array, zip(*(seen[node_ref, frame] for frame in frames.tolist()), strict=True)))
        for node_ref, frames in wanted.items()
    }


def _channels(node_ref: NodeRef) -> Channels:
    obj, bone = node_ref
    return object_channels(obj) if bone is None else bone_channels(obj, obj.pose.bones[bone])


def _playing(scene_context: SceneContext, node_ref: NodeRef) -> list[ActionLayer]:
    """The layers that key its transform and are not muted."""
    if (animation := node_ref[0].animation_data) is None:
        return []
    muted = {strip for track in animation.nla_tracks if track.mute and not track.is_solo for strip in track.strips}
    return [
        layer
        for layer in layers_of(node_ref[0], scene_context.scene)
        if not (layer.is_strip and (layer.user in muted or layer.user.mute or not animation.use_nla))
        and not TRANSFORMS.isdisjoint(layer.fcurves.get(node_ref[1], ()))
    ]
