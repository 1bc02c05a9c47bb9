"""`unity-gimbal-lock`: Unity's own X angle is near ±90°."""

import numpy as np

from ..unity.batch.arrays import Flags, Floats
from .fault import Fault, Span, during, whole_frames


def near_unity_lock(rotations: Floats, lock_angle: float) -> Flags:
    x, y, z, w = rotations.T
    return 2 * np.abs(w * x - y * z) >= np.cos(np.radians(min(lock_angle, 90.0)))


def unity_lock(frames: Span | None = None) -> Fault:
    span = frames and whole_frames(*frames)
    when = f" {during(span)}" if span else ""
    predicate = f"has an X angle near ±90° in Unity{when}, so Y and Z can jump in the Inspector. The motion is fine"
    return Fault(
        "unity-gimbal-lock", "note", span, predicate, "Nothing. In scripts, use its quaternion and not eulerAngles."
    )
