"""What an overlay consists of, and its colours. Lines are (N, 2, 3) in Blender's world."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..unity.batch.arrays import Floats
from .meshes import Mesh
from .paths import Method

Colour = tuple[float, float, float]

# From the palette of Okabe and Ito, which stays distinct with every common kind of colour blindness.
METHOD_COLOURS: dict[Method, Colour] = {
    "blender": (0.9, 0.62, 0.0),
    "slerp": (0.34, 0.71, 0.91),
    "lerp": (0.0, 0.62, 0.45),
    "euler": (0.8, 0.47, 0.65),
    "playback": (1.0, 1.0, 1.0),
}
WARNING: Colour = (0.94, 0.89, 0.26)
# Unity's red, green and blue, moved apart in lightness. Each axis is named too.
AXIS_COLOURS: tuple[Colour, ...] = ((0.93, 0.25, 0.12), (0.55, 0.93, 0.45), (0.2, 0.48, 1.0))
WORLD_TURN: Colour = (1.0, 0.92, 0.02)
LOCAL_TURN: Colour = (1.0, 0.0, 1.0)
NEUTRAL: Colour = (1.0, 1.0, 1.0)
KEY_POSE: Colour = (0.93, 0.93, 1.0)


class Pen(NamedTuple):
    colour: Colour
    width: float = 2.0
    """The width in pixels at a UI scale of 1."""
    opacity: float = 1.0


class Caption(NamedTuple):
    point: Floats
    text: str
    colour: Colour


class Ghost(NamedTuple):
    """A shaded, translucent mesh, placed by a 4×4 matrix. The scene hides it as it would a real object."""

    mesh: Mesh
    matrix: Floats
    colour: Colour
    opacity: float


class Marker(NamedTuple):
    """A mesh in the world, in one flat colour. Like a line, it shows through everything."""

    mesh: Mesh
    colour: Colour


@dataclass(eq=False)
class Drawing:
    ghosts: list[Ghost] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    captions: list[Caption] = field(default_factory=list)
    legend: dict[str, Colour] = field(default_factory=dict)
    _lines: dict[Pen, list[Floats]] = field(default_factory=dict)

    def add(self, pen: Pen, lines: Floats) -> None:
        self._lines.setdefault(pen, []).append(lines.reshape(-1, 2, 3))

    def strokes(self) -> Iterable[tuple[Pen, Floats]]:
        """Each pen with all of its lines. Faint and wide pens come first, so that the others lie on top."""
        for pen in sorted(self._lines, key=lambda pen: (pen.opacity, -pen.width)):
            lines = np.concatenate(self._lines[pen])
            if len(lines := lines[np.isfinite(lines).all(axis=(1, 2))]):
                yield pen, lines


def polyline(points: Floats) -> Floats:
    return np.stack([points[:-1], points[1:]], axis=1)
