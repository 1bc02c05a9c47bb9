"""What a finding's fix would do to the motion. It reads curves only and changes nothing."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..blender.animation.actions import unassigned_actions_by_owner
from ..blender.animation.keys.tracks import ActionLayer, KeyedRotation, layers_of, target_of, unassigned_layers
from ..blender.animation.keys.unplayed_keys import unplayed_rotation
from ..blender.state.context import SceneContext, find_object
from ..blender.state.transforms import rotation_property
from ..convert.snapshot import Source
from ..findings import Finding
from ..motion.curves import BEZIER, SAME_FRAME, Curve
from ..motion.flips import Flip, find_flips, short_way
from ..motion.rekey import Keys, certain_flips, rekeyed
from ..motion.tracks import Track
from ..preview.paths import PHASES, Path, turning_in_place
from ..preview.poses import Pose
from ..unity.batch.arrays import Floats

# Findings give their frames to three decimals.
_ROUNDING = 2e-3


class Channels(NamedTuple):
    """A rotation's channel values at each of PHASES."""

    values: Floats
    mode: str


class FixedMotion(NamedTuple):
    before: Channels
    after: Channels
    frames: tuple[float, float]
    is_delta: bool = False

    def paths(self, pose: Pose) -> tuple[Path, Path]:
        """Before and after, turning where the object or bone now stands."""
        return turning_in_place(pose, *self.before, self.is_delta), turning_in_place(pose, *self.after, self.is_delta)


def fixed_motion(
    scene_context: SceneContext, source: Source, finding: Finding, flip_angle: float, mode: str
) -> FixedMotion | None:
    """None if the keys are no longer as the finding says. `mode` is for a fix that changes the rotation mode."""
    layers = _layers(scene_context, source, finding)
    if finding._remedy == "unplayed":
        unplayed = next(filter(None, (unplayed_rotation(layer, source.bone) for layer in layers)), None)
        return unplayed and _played_again(unplayed)
    for keyed in (keyed for layer in layers for keyed in layer.keyed(source.bone)):
        if finding._remedy == "mode":
            motion = _in_another_mode(keyed, finding, mode, flip_angle)
        else:
            flips = (flip for flip in find_flips(keyed.track, flip_angle) if _is_found_as(flip, keyed.track, finding))
            motion = next((_the_short_way(keyed, flip) for flip in flips), None)
        if motion:
            return motion
    return None


def _layers(scene_context: SceneContext, source: Source, finding: Finding) -> list[ActionLayer]:
    """Each way in which a check may have read the finding's action."""
    obj, scene = find_object(source), scene_context.scene
    layers = [*layers_of(obj, scene), *layers_of(obj, scene, whole_actions=True)]
    if all(layer.action.name != finding.clip for layer in layers):
        layers += unassigned_layers(obj, scene, unassigned_actions_by_owner().get(obj, ()))
    return [layer for layer in layers if finding.clip in (layer.action.name, None)]


def _played_again(keyed: KeyedRotation) -> FixedMotion:
    """The largest move of keys that do not play, beside the pose that is held instead."""
    track, target = keyed.track, target_of(keyed.obj, keyed.bone)
    key = int(np.append(np.abs(np.diff(track.values, axis=0)).sum(axis=1), -1.0).argmax())
    held = np.tile(getattr(target, rotation_property(target))[:], (len(PHASES), 1))
    motion = _compared(keyed, track, track.times[key], track.times[min(key + 1, len(track.times) - 1)])
    return motion._replace(before=Channels(held, target.rotation_mode))


def _is_found_as(flip: Flip, track: Track, finding: Finding) -> bool:
    frames = track.frames_of(flip.first, flip.last)
    return bool(flip.jumps) and np.allclose(frames, finding.frames or np.nan, rtol=0, atol=_ROUNDING)


def _the_short_way(keyed: KeyedRotation, flip: Flip) -> FixedMotion:
    track = keyed.track
    factors, offsets = short_way(track, [flip])
    curves = tuple(
        curve and _with_values(curve, curve.with_keys_of(track.times, factors[:, index], offsets[:, index]).values)
        if (factors[:, index] != 1).any() or offsets[:, index].any()
        else curve
        for index, curve in enumerate(track.curves)
    )
    return _compared(keyed, replace(track, curves=curves), flip.first, flip.last)


def _in_another_mode(keyed: KeyedRotation, finding: Finding, mode: str, flip_angle: float) -> FixedMotion | None:
    """From the key before the finding to the key after it."""
    track = keyed.track
    if finding.frames is None or keyed.name.startswith("delta_"):
        return None
    start, end = sorted((frame - track.offset) / track.stretch for frame in finding.frames)
    if end < track.span[0] or start > track.span[1]:
        return None
    first = max(track.times[track.times <= start + SAME_FRAME], default=track.times[0])
    last = min(track.times[track.times >= end - SAME_FRAME], default=track.times[-1])
    if mode == track.mode:
        return _compared(keyed, track, first, last)
    keys = rekeyed(track, mode, certain_flips(track, flip_angle))
    curves = tuple(_smooth_curve(keys._replace(values=values)) for values in keys.values.T)
    return _compared(keyed, replace(track, mode=mode, curves=curves, held=keys.values[0]), first, last)


def _compared(keyed: KeyedRotation, after: Track, first: float, last: float) -> FixedMotion:
    before = keyed.track
    frames = before.frames_of(first, last)
    times = (frames[0] + PHASES * (frames[1] - frames[0]) - before.offset) / before.stretch
    return FixedMotion(
        Channels(before.at(times), before.mode),
        Channels(after.at(times), after.mode),
        frames,
        keyed.name.startswith("delta_"),
    )


def _with_values(curve: Curve, values: Floats) -> Curve:
    return _smooth_curve(Keys(curve.frames, values, np.minimum(curve.interpolation, BEZIER)))


def _smooth_curve(keys: Keys) -> Curve:
    """A curve with handles like Blender's automatic ones: level at its ends and peaks, and never overshooting.

    Blender works out the real ones only in an action, so the timing between keys may differ a little.
    """
    points = np.column_stack([keys.times, keys.values])
    spans = np.maximum(np.diff(keys.times), SAME_FRAME)
    rates = np.concatenate([[0.0], np.diff(keys.values) / spans, [0.0]])
    before, after = rates[:-1], rates[1:]
    steepest = 3 * np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
    directions = np.column_stack([np.ones(len(points)), np.clip((before + after) / 2, -steepest, steepest)])
    left, right = directions * np.append(1.0, spans)[:, None] / 3, directions * np.append(spans, 1.0)[:, None] / 3
    return Curve(points, points - left, points + right, keys.interpolations)
