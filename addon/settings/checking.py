"""The thresholds of the checks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """Angles are degrees."""

    lock_angle: float = 10.0
    """How near ±90° the middle axis must come to count as gimbal lock."""
    flip_angle: float = 45.0
    """Keys whose poses are nearer than this, but are written far apart, are a flip."""
    spin_angle: float = 180.0
    """The most that something may turn within a frame."""
    drift_angle: float = 5.0
    """How far Unity's playback may leave Blender's motion."""
    shear_millimetres: float = 1.0
    """How far off a skewed object may land."""
