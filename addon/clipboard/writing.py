"""Writes values in the form that Unity's Inspector can paste, and as C#."""

import json
from collections.abc import Iterable
from typing import Literal

import numpy as np

from ..convert.nodes import Node
from ..unity import batch
from ..unity.batch.arrays import Floats

Part = Literal["position", "rotation", "quaternion", "scale", "matrix", "transform"]
PLACEMENT_PREFIX = "UnityEditor.TransformWorldPlacementJSON:"


def as_unity_text(node: Node, part: Part, matrix: Floats, in_world: bool) -> str:
    """Unity has no clipboard form for a matrix, so that comes as its console prints it."""
    if part == "matrix":
        return "\n".join("\t".join(map(_number, row)) for row in matrix.tolist())
    if part == "transform":
        placement = {"position": node.position, "rotation": node.rotation, "scale": node.local_scale}
        named = {name: dict(zip("xyzw", map(_rounded, values), strict=False)) for name, values in placement.items()}
        return PLACEMENT_PREFIX + json.dumps(named, separators=(",", ":"))
    kind = "Quaternion" if part == "quaternion" else "Vector3"
    return f"{kind}({','.join(map(_number, _values(node, part, in_world)))})"


def as_csharp(node: Node, part: Part, matrix: Floats, in_world: bool) -> str:
    if part == "matrix":
        return f"new Matrix4x4({', '.join(_call('new Vector4', column) for column in matrix.T.tolist())})"
    if part == "transform":
        position, rotation = ("position", "rotation") if in_world else ("localPosition", "localRotation")
        return (
            f"transform.{position} = {as_csharp(node, 'position', matrix, in_world)};\n"
            f"transform.{rotation} = {as_csharp(node, 'quaternion', matrix, in_world)};\n"
            f"transform.localScale = {as_csharp(node, 'scale', matrix, False)};"
        )
    constructor = {"rotation": "Quaternion.Euler", "quaternion": "new Quaternion"}.get(part, "new Vector3")
    return _call(constructor, _values(node, part, in_world))


def _values(node: Node, part: Part, in_world: bool) -> Iterable[float]:
    rotation = node.rotation if in_world else node.local_rotation
    if part == "rotation":
        # Blender's 32 bits blur the fifth decimal of an angle.
        return (batch.quaternion_to_euler(rotation).round(4) % 360).tolist()
    if part == "position":
        return node.position if in_world else node.local_position
    if part == "scale":
        return node.lossy_scale if in_world else node.local_scale
    return rotation


def _call(name: str, values: Iterable[float]) -> str:
    return f"{name}({', '.join(f'{_number(value)}f' for value in values)})"


def _rounded(value: float) -> float:
    """Round to the seven digits that Blender's 32-bit floats hold."""
    return float(f"{round(value, 7):.7g}") + 0.0


def _number(value: float) -> str:
    return np.format_float_positional(_rounded(value), trim="-")
