"""An object's or a bone's motion between two keys: from its curves alone, or by playing the frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..motion.curves import SAME_FRAME
from ..motion.rotations import poses_of
from ..motion.tracks import distinct
from ..preview.poses import Course
from ..unity import batch
from ..unity.batch.arrays import Floats
from .channels import Channels, bone_channels, matrix_array, object_channels, rotation_property
from .curves import key_points, read_curve
from .influence import Influences
from .keep import pose_kept
from .reader import parent_link
from .stage import Stage
from .tracks import TRANSFORMS, Layer, Link, layers_of, mixes_layers, target_of


def key_frames(stage: Stage, link: Link) -> Floats:
    """The scene frames of its rotation keys: in the active action, or else in the strips that play."""
    name = rotation_property(target_of(*link))
    layers = [layer for layer in _playing(stage, link) if name in layer.fcurves[link[1]]]
    frames = [
        layer.offset + layer.stretch * key_points(fcurve)[:, 0]
        for layer in [layer for layer in layers if not layer.is_strip] or layers
        for fcurve in layer.fcurves[link[1]][name].values()
    ]
    joined = np.concatenate([np.empty(0), *frames])
    return distinct(joined[np.isfinite(joined)])


def keys_around(frames: Floats, playhead: float) -> tuple[float, float] | None:
    """The nearest two if the playhead is before or after all of them."""
    if len(frames) < 2:
        return None
    after = int(np.clip(np.searchsorted(frames, playhead + SAME_FRAME), 1, len(frames) - 1))
    return float(frames[after - 1]), float(frames[after])


class Replay:
    """Works out matrices from curves. It evaluates nothing, so it may be used while drawing."""

    def __init__(self, stage: Stage, link: Link) -> None:
        self._stage, self._influences = stage, Influences()
        self._lineage = [link]
        while (above := parent_link(*self._lineage[-1]))[0] is not None:
            self._lineage.append(above)
        self._known = next((place for place, link in enumerate(self._lineage) if not self._is_plain(link)), None)

    @property
    def knows_its_own(self) -> bool:
        return self._known != 0

    @property
    def knows_its_parents(self) -> bool:
        return self._known is None

    @property
    def may_move(self) -> bool:
        return not self.knows_its_parents or any(_playing(self._stage, link) for link in self._lineage)

    def course(self, frames: Floats) -> Course:
        """The first ancestor that needs more than its curves is held where it is now."""
        own, *ancestors = self._lineage[: self._known]
        above = np.eye(4) if self._known is None else matrix_array([_channels(self._lineage[self._known]).world])[0]
        for link in reversed(ancestors):
            above = above @ self._local(link, frames)[0]
        local, channels = self._local(own, frames)
        return Course(np.broadcast_to(above, local.shape), local, channels)

    def _is_plain(self, link: Link) -> bool:
        owner, bone = link
        if self._influences.is_constrained(link) or self._influences.is_driven(link):
            return False
        layers = _playing(self._stage, link)
        if layers and (mixes_layers(owner.animation_data) or any(layer.is_strip for layer in layers)):
            return False
        if bone is not None:
            rest = owner.data.bones[bone]
            inherits = rest.parent is None or (
                rest.use_inherit_rotation and (rest.inherit_scale == "FULL" or self._is_unscaled_above(link))
            )
            return inherits and rest.use_local_location and owner.data.pose_position == "POSE"
        holder = parent_link(*link)
        return holder[1] is None or not owner.parent.data.bones[holder[1]].use_relative_parent

    def _is_unscaled_above(self, link: Link) -> bool:
        """All ways of inheriting scale are the same then. Rigify's controls use several."""
        owner, posed = link[0], target_of(*link)
        axes = matrix_array([posed.parent.matrix])[0, :3, :3]
        curves = (
            read_curve(fcurve)
            for above in posed.parent_recursive
            for layer in _playing(self._stage, (owner, above.name))
            for fcurve in layer.fcurves[above.name].get("scale", {}).values()
        )
        return np.allclose(axes.T @ axes, np.eye(3), atol=1e-4) and all(curve.is_flat for curve in curves)

    def _local(self, link: Link, frames: Floats) -> tuple[Floats, Floats]:
        target, layers = target_of(*link), _playing(self._stage, link)

        def played(name: str) -> Floats:
            values = np.tile(np.array(getattr(target, name), dtype=np.float64), (len(frames), 1))
            for layer in layers:
                for index, fcurve in layer.fcurves[link[1]].get(name, {}).items():
                    values[:, index] = read_curve(fcurve).at(frames / layer.stretch)
            return values

        name = rotation_property(target)
        position, channels, scale = played("location"), played(name), played("scale")
        rotation = poses_of(channels, target.rotation_mode).rotations
        if link[1] is None:
            position, scale = position + played("delta_location"), scale * played("delta_scale")
            if hasattr(target, f"delta_{name}"):
                rotation = batch.multiply(poses_of(played(f"delta_{name}"), target.rotation_mode).rotations, rotation)
        elif target.bone.use_connect:
            position[:] = 0.0
        return matrix_array([_channels(link).mount]) @ batch.trs(position, rotation, scale), channels


def sampled_courses(stage: Stage, wanted: Mapping[Link, Floats]) -> dict[Link, Course]:
    """Each link at its own frames, from the dependency graph. The scene is as it was afterward."""
    visitors: dict[float, dict[Link, None]] = {}
    for link, frames in wanted.items():
        for frame in frames.tolist():
            visitors.setdefault(frame, {})[link] = None
    seen: dict[tuple[Link, float], tuple[Floats, Floats, Any]] = {}
    with pose_kept(stage):
        for frame in sorted(visitors):
            stage.go_to(frame)
            for link in visitors[frame]:
                target, parent = target_of(*link), parent_link(*link)
                above = np.eye(4) if parent[0] is None else matrix_array([_channels(parent).world])[0]
                local = matrix_array([_channels(link).local])[0]
                seen[link, frame] = above, local, getattr(target, rotation_property(target))[:]
    return {
        link: Course(*map(np.array, zip(*(seen[link, frame] for frame in frames.tolist()), strict=True)))
        for link, frames in wanted.items()
    }


def _channels(link: Link) -> Channels:
    owner, bone = link
    return object_channels(owner) if bone is None else bone_channels(owner, owner.pose.bones[bone])


def _playing(stage: Stage, link: Link) -> list[Layer]:
    """The layers that key its transform and are not muted."""
    if (animation := link[0].animation_data) is None:
        return []
    muted = {strip for track in animation.nla_tracks if track.mute and not track.is_solo for strip in track.strips}
    return [
        layer
        for layer in layers_of(link[0], stage.scene)
        if not (layer.is_strip and (layer.user in muted or layer.user.mute or not animation.use_nla))
        and not TRANSFORMS.isdisjoint(layer.fcurves.get(link[1], ()))
    ]
