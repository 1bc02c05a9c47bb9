"""Works out how an object or a bone moves: from its curves alone, or from a frame that Blender has evaluated."""

import numpy as np

from ...motion.rotations import poses_of
from ...preview.paths import Sample
from ...preview.poses import Trajectory
from ...unity import batch
from ...unity.batch.arrays import Floats
from ..data.context import SceneContext
from ..data.nla import mixes_layers
from ..data.transforms import Channels, bone_channels, matrix_array, object_channels, parent_ref, rotation_property
from .dependencies.influence import Influences
from .key_frames import PlayingLayers
from .keys.curves import read_curve
from .keys.tracks import NodeRef, target_of


class CurvePlayback:
    """Computes the matrices of an object or a bone from curves. It evaluates nothing, so drawing code may use it."""

    def __init__(self, scene_context: SceneContext, node_ref: NodeRef) -> None:
        self._playing, self._influences = PlayingLayers(scene_context), Influences()
        self._lineage = [node_ref]
        while (above := parent_ref(*self._lineage[-1]))[0] is not None:
            self._lineage.append(above)
        unexplained = (depth for depth, node_ref in enumerate(self._lineage) if not self._follows_its_curves(node_ref))
        self._known_depth = next(unexplained, None)
        self.curves_tell_local_motion = self._known_depth != 0
        self.curves_tell_world_motion = self._known_depth is None

    @property
    def may_move(self) -> bool:
        return not self.curves_tell_world_motion or any(self._playing.of(node_ref) for node_ref in self._lineage)

    @property
    def is_simulated(self) -> bool:
        """Whether a rigid body moves the object or bone. Only the artist's timeline can play that."""
        bodies = (obj.rigid_body for obj, _ in self._influences.upstream_of(self._lineage[0], False))
        return any(body and body.type == "ACTIVE" and body.enabled and not body.kinematic for body in bodies)

    def trajectory(self, frames: Floats) -> Trajectory:
        """The motion that the curves give. The nearest ancestor that curves do not explain is held where it is now."""
        known = None if self._known_depth is None else max(self._known_depth, 1)
        subject, *ancestors = self._lineage[:known]
        held = self._lineage[len(ancestors) + 1 :]
        above = matrix_array([_channels(held[0]).world])[0] if held else np.eye(4)
        for node_ref in reversed(ancestors):
            above = above @ self._local(node_ref, frames)[0]
        local, channels = self._local(subject, frames)
        return Trajectory(np.broadcast_to(above, local.shape), local, channels)

    def _follows_its_curves(self, node_ref: NodeRef) -> bool:
        """Whether its curves alone place it below its parent, with no constraint, driver or NLA blend."""
        obj, bone = node_ref
        if self._influences.is_constrained(node_ref) or self._influences.is_driven(node_ref):
            return False
        layers = self._playing.of(node_ref)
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
            for layer in self._playing.of((obj, above.name))
            for fcurve in layer.fcurves[above.name].get("scale", {}).values()
        )
        return np.allclose(axes.T @ axes, np.eye(3), atol=1e-4) and all(curve.is_flat for curve in curves)

    def _local(self, node_ref: NodeRef, frames: Floats) -> tuple[Floats, Floats]:
        target, layers = target_of(*node_ref), self._playing.of(node_ref)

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


def sample_of(node_ref: NodeRef) -> Sample:
    """Read the parent's world matrix, the local matrix and the rotation channels of an evaluated object or bone."""
    target, parent = target_of(*node_ref), parent_ref(*node_ref)
    above = np.eye(4) if parent[0] is None else matrix_array([_channels(parent).world])[0]
    return above, matrix_array([_channels(node_ref).local])[0], np.array(getattr(target, rotation_property(target))[:])


def _channels(node_ref: NodeRef) -> Channels:
    obj, bone = node_ref
    return object_channels(obj) if bone is None else bone_channels(obj, obj.pose.bones[bone])
