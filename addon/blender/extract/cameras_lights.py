"""Reads cameras and lights."""

import math
from typing import Any

from ...asset import Camera, Light
from ...settings import Settings
from ..data.custom_properties import custom_properties

# Where a light starts to fade, in Blender's units. Blender's exporter writes this for every light.
_DECAY_START = 25.0


def camera_of(data: Any, render: Any, length_scale: float, settings: Settings) -> Camera:
    """Read a camera. Its sensor is cut to the render's shape, so that both its sides give the true field of view."""
    pixel_aspect = render.pixel_aspect_x / render.pixel_aspect_y
    aspect = pixel_aspect * render.resolution_x / render.resolution_y
    fitted = data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width
    fits_height = data.sensor_fit == "VERTICAL" or (data.sensor_fit == "AUTO" and aspect < 1)
    return Camera(
        data.lens,
        (fitted * aspect, fitted) if fits_height else (fitted, fitted / aspect),
        (fitted * data.shift_x, fitted * data.shift_y),
        (render.resolution_x, render.resolution_y),
        pixel_aspect,
        data.clip_start * length_scale,
        data.clip_end * length_scale,
        data.ortho_scale * length_scale if data.type == "ORTHO" else None,
        data.dof.focus_distance * length_scale if data.dof.use_dof else None,
        custom_properties(data, settings),
    )


def light_of(data: Any, length_scale: float, settings: Settings) -> Light:
    # Exposure and temperature came with Blender 4.5.
    tint = data.temperature_color if getattr(data, "use_temperature", False) else (1.0, 1.0, 1.0)
    light = Light(
        data.type,
        tuple(channel * factor for channel, factor in zip(data.color, tint, strict=True)),
        data.energy * 2 ** getattr(data, "exposure", 0.0),
        data.use_shadow,
        _DECAY_START * length_scale,
        properties=custom_properties(data, settings),
    )
    if data.type != "SPOT":
        return light
    outer = math.degrees(data.spot_size)
    return light._replace(cone=(outer * (1 - data.spot_blend), outer))
