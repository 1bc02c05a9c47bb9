"""Random rotation keys near gimbal lock, and measures of what Blender plays from them, with SciPy as the judge."""

import bpy
import numpy as np
from scipy.spatial.transform import Rotation

from trueup.blender.data.actions import curves_of
from trueup.blender.data.transforms import rotation_property
from trueup.unity.batch.euler import EULER_ORDERS

from .scenes import key

EASES = ("automatic", "LINEAR", "drawn", "automatic", "SINE", "BACK", "BOUNCE", "ELASTIC", "CONSTANT")


def rotation_curves(target):
    path = target.path_from_id(rotation_property(target))
    curves = [curve for curve in curves_of(target.id_data.animation_data) if curve.data_path == path]
    return sorted(curves, key=lambda curve: curve.array_index)


def key_near_lock(target, random, ease, count):
    """Key poses near the lock of a random order, with no angle that turns half a turn. Returns their frames."""
    order = target.rotation_mode = random.choice(EULER_ORDERS)
    frames = np.cumsum(random.integers(6, 25, count))
    angles = random.uniform(-85, 85, (count, 3))
    angles[:, "XYZ".index(order[1])] = random.choice([-1, 1]) * random.uniform(78, 102, count)
    angles[0] *= random.choice([0, 1])
    key(target, "rotation_euler", dict(zip(frames.tolist(), angles, strict=True)))
    set_ease(target, random, ease)
    return frames


def set_ease(target, random, ease):
    """Give all channels one ease, and each key a random type. Drawn handles have the same shares in every channel."""
    curves = rotation_curves(target)
    count = len(curves[0].keyframe_points)
    types = random.choice(["KEYFRAME", "BREAKDOWN", "EXTREME", "MOVING_HOLD"], count)
    easing, shares = random.choice(["EASE_IN", "EASE_OUT"]), random.uniform((0.15, 0), (0.6, 0.5), (count, 2, 2))
    for curve in curves:
        points = curve.keyframe_points
        for index, point in enumerate(points):
            point.type, point.easing, point.amplitude = types[index], easing, 0
            if ease == "drawn":
                point.handle_left_type = point.handle_right_type = "FREE"
                beside = np.array([points[max(index - 1, 0)].co, points[min(index + 1, count - 1)].co]) - point.co
                point.handle_left, point.handle_right = np.array(point.co) + shares[index] * beside
            elif ease != "automatic":
                point.interpolation = ease
        curve.update()


def keys_of(target):
    """The frame, the type, the interpolation and the easing of each key, which all channels must share."""
    (keys,) = {
        tuple((point.co.x, point.type, point.interpolation, point.easing) for point in curve.keyframe_points)
        for curve in rotation_curves(target)
    }
    return list(keys)


def channels(target, frames):
    curves = rotation_curves(target)
    return np.array([[curve.evaluate(frame) for curve in curves] for frame in frames])


def as_rotations(values, mode):
    if mode == "QUATERNION":
        return Rotation.from_quat(np.roll(values, -1, axis=1))
    return Rotation.from_euler(mode.lower(), values[:, ["XYZ".index(axis) for axis in mode]])


def rotations(target, frames):
    return as_rotations(channels(target, frames), target.rotation_mode)


def degrees_between(first, second):
    return np.degrees((first.inv() * second).magnitude())


def length_of(path):
    return degrees_between(path[:-1], path[1:]).sum()


def off_the_slerp(path):
    """For each pose, how far along the slerp between the first and the last it is, and the degrees beside it."""
    turn = (path[0].inv() * path[-1]).as_rotvec()
    angle, steps = np.linalg.norm(turn), (path[0].inv() * path).as_quat()
    phases = np.unwrap(2 * np.arctan2(steps[:, :3] @ turn / angle, steps[:, 3])) / angle
    return phases, degrees_between(path, path[0] * Rotation.from_rotvec(np.outer(phases, turn)))


def ease_of(target, frames):
    """How far the channels have come at each of these frames, from 0 at the first to 1 at the last."""
    values = channels(target, frames)
    way = values[-1] - values[0]
    return (values - values[0]) @ way / (way @ way)


def velocities_beside(target, frames, step=0.01):
    """(2, N, 3): degrees a frame about each axis, just before each frame and just after it."""
    before, at, after = (rotations(target, np.add(frames, offset)) for offset in (-step, 0, step))
    return np.degrees([(at * before.inv()).as_rotvec(), (after * at.inv()).as_rotvec()]) / step


def bone_of(target):
    return target.name if isinstance(target, bpy.types.PoseBone) else None
