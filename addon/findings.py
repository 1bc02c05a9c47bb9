"""What a check reports."""

from dataclasses import dataclass, field
from typing import Literal, get_args

Severity = Literal["note", "warning", "error"]
Remedy = Literal["safe", "short-way", "mode", "empties"]
MILDEST_FIRST: tuple[Severity, ...] = get_args(Severity)

CODES = frozenset(
    {
        "camera-child",
        "deform-differs",
        "driver-blocked",
        "euler-flip",
        "export-mismatch",
        "fast-spin",
        "gimbal-lock",
        "missing-library",
        "negative-scale",
        "newer-blender",
        "non-finite",
        "playback-drift",
        "quaternion-flip",
        "shape-keys-lost",
        "shear",
        "unapplied-scale",
        "unity-gimbal-lock",
        "zero-scale",
    }
)

# For an object, and for a bone.
SHEAR_ADVICE = (
    "Put empties in place of its parent inverse, or apply its parent's scale.",
    "Set Inherit Scale to Full, or scale its parent evenly.",
)


def subject(name: str, bone: str | None) -> str:
    return name if bone is None else f"{name}'s bone {bone}"


def length_text(metres: float) -> str:
    return f"{metres:,.2f} m" if metres >= 0.1 else f"{metres * 1000:.{1 if metres >= 1e-3 else 2}f} mm"


@dataclass(frozen=True, slots=True)
class Plot:
    """The motion around a finding, in at most a few hundred samples."""

    frames: tuple[float, ...]
    """Scene frames."""
    curves: dict[str, tuple[float, ...]]
    """By channel: X, Y and Z in degrees, or W, X, Y and Z."""
    lock_distance: tuple[float, ...]
    """Degrees from gimbal lock: of the Euler order in use, or else of Unity's."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One cause of trouble. `frames` is a first and a last scene frame."""

    code: str
    severity: Severity
    object: str | None
    bone: str | None
    frames: tuple[float, float] | None
    message: str
    fix: str
    clip: str | None = None
    """The action that it lies in, where that is known."""
    _plot: Plot | None = field(default=None, repr=False, compare=False)
    """Fields that start with an underscore are private and stay out of the JSON."""
    _remedy: Remedy | None = field(default=None, repr=False, compare=False)
    _library: str | None = field(default=None, repr=False)
