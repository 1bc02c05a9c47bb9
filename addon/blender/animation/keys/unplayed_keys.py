"""Finds rotation keys that do not play, because they were made for another rotation mode."""

from ....motion.rotations import AXIS_ANGLE, QUATERNION, poses_of
from ....unity import batch
from ...data.transforms import own_rotation, rotation_property_of, xyzw
from .tracks import ActionLayer, KeyedRotation, target_of

# Blender does not remember the order that Euler keys were made in. This one is its default.
_MODES = (QUATERNION, "XYZ", AXIS_ANGLE)
# Degrees.
_SAME_POSE = 0.1


def unplayed_rotation(layer: ActionLayer, bone: str | None) -> KeyedRotation | None:
    """The keys for another mode, if a turn or a pose is lost with them.

    They are mere leftovers where the action also turns it in the mode in use, or where they hold the pose that it has.
    """
    target, names = target_of(layer.obj, bone), layer.fcurves.get(bone, {})
    if target is None or "rotation_mode" in names:
        return None
    own = rotation_property_of(target.rotation_mode)
    for mode in _MODES:
        name = rotation_property_of(mode)
        if name == own or name not in names:
            continue
        played = next((keyed for keyed in layer.keyed(bone) if keyed.name == own), None)
        if played and not played.track.is_still:
            return None
        for keyed in (keyed for keyed in layer.keyed(bone, mode) if keyed.name == name):
            poses = poses_of(keyed.track.values, mode).rotations
            differs = batch.angle_between(poses, xyzw(own_rotation(target))).max(initial=0.0) > _SAME_POSE
            if not keyed.track.is_still or (differs and not played):
                return keyed
    return None
