"""A finding, which is what a check or an export tells the artist, and the wording that findings share.

Findings are made by the rows of `rules.py`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Severity = Literal["note", "warning", "error"]
Remedy = Literal[
    "safe",
    "leave-out",
    "short-way",
    "mode",
    "empties",
    "setting",
    "frame-range",
    "unplayed",
    "ik-stretch",
    "rig-scale",
    "markers",
]
"""What the button of a finding does. Fix All and `trueup fix` apply only `safe`."""
MILDEST_FIRST: tuple[Severity, ...] = get_args(Severity)

MISMATCH = "export-mismatch"
UNEXPLAINED_ADVICE = "Do not use this file as it is. If nothing in the scene explains it, please report it."
"""The advice for a mismatch whose cause is unknown."""


def subject(name: str, bone: str | None) -> str:
    """How a message names an object or one of its bones."""
    return name if bone is None else f"{name}'s bone {bone}"


def names_text(names: Sequence[str], most: int | None = None) -> str:
    """Join names as in `A, B and C`. If there are more than `most`, count the rest, as in `A, B and 7 more`."""
    if most is not None and len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def length_text(metres: float) -> str:
    """Write a length in metres from 10 cm on, and in millimetres below that."""
    if metres >= 0.1:
        return f"{metres:,.2f} m"
    digits = 1 if metres >= 1e-3 else 2
    return f"{metres * 1000:.{digits}f} mm"


@dataclass(frozen=True, slots=True)
class Plot:
    """The motion around a finding, thinned so that every peak stays."""

    frames: tuple[float, ...]
    """Scene frames."""
    curves: dict[str, tuple[float, ...]]
    """By channel: X, Y and Z in degrees, or W, X, Y and Z."""
    lock_distance: tuple[float, ...]
    """The degrees from gimbal lock on each frame. It is empty unless the rotation is in Euler angles."""
    lock_axis: str | None = None
    """For gimbal lock: the curve that locks at ±90°."""
    playback: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """For drift: the curves as Unity plays them."""
    drift: tuple[float, ...] = ()
    """For drift: degrees between Unity's pose and Blender's."""
    cut_around: Callable[[tuple[float, float]], "Plot"] | None = field(default=None, repr=False, compare=False)
    """Plots the same motion around other frames, for a finding that grows by merging. It stays in its process."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One cause of trouble: what happens and where, in `message`, and what to do about it, in `fix`.

    `frames` is a first and a last scene frame. Fields that start with an underscore are private, and stay out of the
    JSON report.
    """

    code: str
    severity: Severity
    object: str | None
    bone: str | None
    frames: tuple[float, float] | None
    message: str
    fix: str
    clip: str | None = None
    """The action that it lies in, where that is known."""
    recurrences: tuple[tuple[float, float], ...] = ()
    """Where a fault comes back within `frames`: the first and the last frame of each time. Empty if it shows once."""
    _plot: Plot | None = field(default=None, repr=False, compare=False)
    _remedy: Remedy | None = field(default=None, repr=False, compare=False)
    _library: str | None = field(default=None, repr=False)
    """The file that the object is linked from, if it is."""
    _settings: tuple[tuple[str, Any], ...] = field(default=(), repr=False, compare=False)
    """For the remedy `setting`: the names and values that its Fix button stores in the scene."""
    _size: float = field(default=0.0, repr=False, compare=False)
    """How large the fault is, in degrees or metres. Among findings of one code the list puts the largest first."""
    _moved_by: frozenset[tuple[str, str | None]] = field(default=frozenset(), repr=False, compare=False)
    """For motion that constraints or drivers make: the names of the objects and bones that move it."""
    _other_bones: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """The bones whose findings were merged into this one. `frames` and `recurrences` cover theirs too."""

    @property
    def stretches(self) -> tuple[tuple[float, float], ...]:
        """The first and the last frame of each time that it shows."""
        return self.recurrences or ((self.frames,) if self.frames else ())

    @property
    def is_unavoidable(self) -> bool:
        """Whether it is a mismatch whose cause, such as cloth, no FBX can hold. Only those can be accepted."""
        return self.code == MISMATCH and not self.fix.startswith(UNEXPLAINED_ADVICE)
