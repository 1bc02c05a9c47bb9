"""The thresholds of the checks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """Angles are degrees."""

    lock_angle: float = 10.0
    """How near ±90° the middle axis must come to count as gimbal lock."""
