"""From Blender's right-handed Z-up data to what Unity shows. The functions below are the public part."""

from .axes import (
    direction_to_blender,
    direction_to_unity,
    matrix_to_blender,
    matrix_to_unity,
    point_to_blender,
    point_to_unity,
    quaternion_to_blender,
    quaternion_to_unity,
)

__all__ = [
    "direction_to_blender",
    "direction_to_unity",
    "matrix_to_blender",
    "matrix_to_unity",
    "point_to_blender",
    "point_to_unity",
    "quaternion_to_blender",
    "quaternion_to_unity",
]
