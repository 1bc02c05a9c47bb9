"""Draws gimbal rings, Unity's axes, and the workbench's marks."""

from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.euler import euler_axes
from ..unity.batch.vectors import perpendicular, unit
from .drawing import AXIS_COLOURS, NEUTRAL, WARNING, Caption, Colour, Drawing, Pen, polyline
from .meshes import around

_CIRCLE = np.linspace(0, 2 * np.pi, 65)[:, None]
AXIS_NAMES = ("X right", "Y up", "Z forward")
CALM: Colour = (0.36, 0.56, 0.86)
CAUTION: Colour = (1.0, 0.8, 0.15)
DANGER: Colour = (1.0, 0.3, 0.25)


def caution_angle(lock_angle: float) -> float:
    """The distance from lock at which a meter turns yellow and the rings start to change colour."""
    return max(min(3 * lock_angle, 45.0), lock_angle + 1)


def lock_colour(distance: float, lock_angle: float) -> Colour:
    if distance <= lock_angle:
        return DANGER
    return CAUTION if distance <= caution_angle(lock_angle) else CALM


class Gimbal(NamedTuple):
    order: str
    degrees: Floats
    frame: Floats
    """The 3×3 matrix from the space in which the angles turn to Blender's world."""

    @property
    def lock_distance(self) -> float:
        return float(batch.lock_distance(self.degrees, self.order))

    @property
    def axes(self) -> Floats:
        """The world directions about which X, Y and Z now turn, as rows. Each is carried by the later ones."""
        order = euler_axes(self.order)
        later = np.argsort(order)[None, :] > np.argsort(order)[:, None]
        carried = batch.rotate(batch.euler_to_quaternion(self.degrees * later, self.order), np.eye(3))
        return unit(carried @ self.frame.T)


def add_rings(drawing: Drawing, gimbal: Gimbal, centre: Floats, radius: float, lock_angle: float) -> None:
    """Add the three gimbal rings. The first and the last take the warning colour as they line up."""
    nearness = np.interp(gimbal.lock_distance, (lock_angle, caution_angle(lock_angle)), (1.0, 0.0))
    for index, axis in enumerate(euler_axes(gimbal.order)):
        alarm = 0.0 if index == 1 else float(nearness)
        red, green, blue = batch.vector_lerp(AXIS_COLOURS[axis], WARNING, alarm).round(2).tolist()
        normal, size = gimbal.axes[axis], radius * (0.8 + 0.1 * index)
        drawing.add(Pen((red, green, blue), 2.5), polyline(centre + size * around(normal, _CIRCLE)))
        point = centre + size * batch.rotate(batch.angle_axis_to_quaternion(25 * index, normal), perpendicular(normal))
        drawing.captions.append(Caption(point, "XYZ"[axis], (red, green, blue)))
    drawing.legend |= {f"{name} ring": colour for name, colour in zip("XYZ", AXIS_COLOURS, strict=True)}
    if nearness:
        drawing.legend["Rings lining up"] = WARNING


def add_axes(drawing: Drawing, centre: Floats, axes: Floats, length: float, inverse: bool) -> None:
    """Add a named arrow for each row of `axes`."""
    names = ("X", "Y", "Z") if inverse else AXIS_NAMES
    for axis, name, colour in zip(unit(axes), names, AXIS_COLOURS, strict=True):
        add_arrow(drawing, centre, axis * length, name, colour)
        drawing.legend[f"World to local, column {name}" if inverse else f"Unity's {name}"] = colour


def add_arrow(drawing: Drawing, start: Floats, along: Floats, name: str, colour: Colour) -> None:
    tip = start + along
    barbs = tip - 0.12 * along + 0.04 * batch.magnitude(along) * around(along, _CIRCLE[:-1:16])
    drawing.add(Pen(colour, 2.5), np.stack(np.broadcast_arrays(tip, np.vstack([start, barbs])), axis=1))
    drawing.captions.append(Caption(start + 1.05 * along, name, colour))


def add_point(drawing: Drawing, point: Floats, size: float, name: str) -> None:
    drawing.add(Pen(NEUTRAL, 2.5), np.stack([point - size * np.eye(3), point + size * np.eye(3)], axis=1))
    drawing.captions.append(Caption(np.add(point, (0.0, 0.0, size)), name, NEUTRAL))
