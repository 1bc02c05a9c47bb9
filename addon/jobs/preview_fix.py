"""What a finding's fix would do to the motion. It reads curves only and changes nothing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..blender.animation.keys import tracks
from ..blender.animation.keys.tracks import ActionLayer, KeyedRotation
from ..blender.data.actions import unassigned_actions_by_owner
from ..blender.data.context import SceneContext, find_object
from ..blender.data.transforms import rotation_property
from ..blender.edit.rotation_modes import judged_flips
from ..blender.state.storage import dismissals_of
from ..convert.snapshot import Source
from ..findings import Finding
from ..motion.curves import SAME_FRAME
from ..motion.ease import played
from ..motion.flips import Flip, find_flips
from ..motion.keyframes import Keyframes
from ..motion.rekey import rekeyed
from ..motion.rotations import QUATERNION
from ..motion.short_keys import shortened
from ..preview.paths import PHASES, Path, turning_in_place
from ..preview.poses import Pose
from ..unity.batch.arrays import Floats

# Findings give their frames to three decimals.
_ROUNDING = 2e-3


class ChannelSamples(NamedTuple):
    """A rotation's channel values at each of PHASES."""

    values: Floats
    mode: str


class FixedMotion(NamedTuple):
    """A rotation's motion before and after a fix, over the scene `frames`."""

    before: ChannelSamples
    after: ChannelSamples
    frames: tuple[float, float]
    is_delta: bool = False
    turns: tuple[float, float] | None = None
    """The degrees before and after, where the finding's message gives them. They leave out what handles overshoot."""

    def paths(self, pose: Pose) -> tuple[Path, Path]:
        """The paths before and after the fix, turning where the object or bone now stands."""
        return turning_in_place(pose, *self.before, self.is_delta), turning_in_place(pose, *self.after, self.is_delta)


def fixed_motion(
    scene_context: SceneContext, source: Source, finding: Finding, flip_angle: float, mode: str
) -> FixedMotion | None:
    """The motion before and after a finding's fix, or None if the keys have changed since the check.

    `mode` is the new rotation mode, for a fix that changes it.
    """
    layers = _layers(scene_context, source, finding)
    if finding._remedy == "unplayed":
        unplayed = next(filter(None, (tracks.unplayed_rotation(layer, source.bone) for layer in layers)), None)
        return unplayed and _played_again(unplayed)
    for keyed in (keyed for layer in layers for keyed in layer.keyed(source.bone)):
        if finding._remedy == "mode":
            judged = judged_flips(keyed, dismissals_of(scene_context.scene), flip_angle)
            motion = _in_another_mode(keyed, finding, mode, judged)
        else:
            motion = _the_short_way(keyed, finding, flip_angle)
        if motion:
            return motion
    return None


def _layers(scene_context: SceneContext, source: Source, finding: Finding) -> list[ActionLayer]:
    """Each way in which a check may have read the finding's action."""
    obj, scene = find_object(source), scene_context.scene
    layers = [*tracks.layers_of(obj, scene), *tracks.layers_of(obj, scene, whole_actions=True)]
    if all(layer.action.name != finding.clip for layer in layers):
        layers += tracks.unassigned_layers(obj, scene, unassigned_actions_by_owner().get(obj, ()))
    return [layer for layer in layers if finding.clip in (layer.action.name, None)]


def _played_again(keyed: KeyedRotation) -> FixedMotion:
    """The largest move among keys that do not play, compared with the pose that is held instead."""
    track, target = keyed.track, tracks.target_of(keyed.obj, keyed.bone)
    key = int(np.append(np.abs(np.diff(track.values, axis=0)).sum(axis=1), -1.0).argmax())
    held = np.tile(getattr(target, rotation_property(target))[:], (len(PHASES), 1))
    motion = _compared(keyed, track.times[key], track.times[min(key + 1, len(track.times) - 1)])
    return motion._replace(before=ChannelSamples(held, target.rotation_mode))


def _the_short_way(keyed: KeyedRotation, finding: Finding, flip_angle: float) -> FixedMotion | None:
    for flip in find_flips(keyed.track, flip_angle):
        frames = keyed.track.frames_of(flip.first, flip.last)
        if flip.jumps and np.allclose(frames, finding.frames or np.nan, rtol=0, atol=_ROUNDING):
            motion = _compared(keyed, flip.first, flip.last, shortened(keyed.track, keyed.keyframes(), [flip]))
            is_other_set = flip.jumps[0].other and keyed.track.mode != QUATERNION
            return motion if is_other_set else motion._replace(turns=(flip.written, flip.apart))
    return None


def _in_another_mode(keyed: KeyedRotation, finding: Finding, mode: str, flips: list[Flip]) -> FixedMotion | None:
    """The motion in the present mode and in `mode`, from the key before the finding to the key after it."""
    track = keyed.track
    if finding.frames is None or keyed.name.startswith("delta_"):
        return None
    start, end = sorted((frame - track.offset) / track.stretch for frame in finding.frames)
    if end < track.span[0] or start > track.span[1]:
        return None
    first = max(track.times[track.times <= start + SAME_FRAME], default=track.times[0])
    last = min(track.times[track.times >= end - SAME_FRAME], default=track.times[-1])
    if mode == track.mode or not keyed.has_keyframes:
        return _compared(keyed, first, last)
    return _compared(keyed, first, last, rekeyed(track, keyed.keyframes(), mode, flips), mode)


def _compared(
    keyed: KeyedRotation, first: float, last: float, planned: Sequence[Keyframes | None] = (), mode: str | None = None
) -> FixedMotion:
    """The track between two times, and the same with the keys that are `planned` for its channels or another mode's."""
    track = keyed.track
    frames = track.frames_of(first, last)
    times = (frames[0] + PHASES * (frames[1] - frames[0]) - track.offset) / track.stretch
    before = track.at(times)
    columns = [played(keys, track, times) if keys else before[:, channel] for channel, keys in enumerate(planned)]
    after = ChannelSamples(np.column_stack(columns) if columns else before, mode or track.mode)
    return FixedMotion(ChannelSamples(before, track.mode), after, frames, keyed.name.startswith("delta_"))
