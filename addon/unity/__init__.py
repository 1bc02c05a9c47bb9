"""Unity's math in float64: left-handed, Y up, column vectors, degrees, quaternions as (x, y, z, w)."""

from . import batch
from .matrix import Matrix4x4
from .quaternion import Quaternion
from .transform import Space, Transform
from .vector import Vector3, Vector4

__all__ = ["Matrix4x4", "Quaternion", "Space", "Transform", "Vector3", "Vector4", "batch"]
