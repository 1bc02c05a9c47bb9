"""Writes Unity's values as text to copy, and reads pasted text. That is only ever matched, never evaluated."""

import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from .convert.edit import Channel, Wanted, imported_values
from .convert.nodes import Node
from .errors import PasteError
from .unity import batch
from .unity.batch.arrays import Floats

Part = Literal["position", "rotation", "quaternion", "scale", "matrix", "transform"]
PLACEMENT_PREFIX = "UnityEditor.TransformWorldPlacementJSON:"
Kind = Literal["vector", "euler", "quaternion", "matrix"]
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?(?=[fd°]?$)", re.ASCII)
_CONSTRUCTOR = re.compile(r"(?:new\s+)?(?:unityengine\.)?([a-z][a-z0-9.]*)\s*\((.*)\)", re.DOTALL)
# A whole Transform in a prefab has under 1,000 characters.
MAX_CHARACTERS = 10_000
_KINDS: dict[str, Kind] = {
    "vector3": "vector",
    "float3": "vector",
    "quaternion": "quaternion",
    "quaternion.euler": "euler",
    "matrix4x4": "matrix",
}
_CONSTANTS = {"quaternion.identity": "(0,0,0,1)", "vector3.zero": "(0,0,0)", "vector3.one": "(1,1,1)"}
_COUNTS: dict[Kind, int] = {"vector": 3, "quaternion": 4, "matrix": 16, "euler": 3}
_AXIS_NAME = re.compile(r"""["']?\b([xyzw])\b["']?\s*[:=]?\s*""")
# The largest 32-bit float.
_LARGEST = 3.4e38
# A label's channel, and whether it is in the world. None leaves that to the panel.
_LABELS: dict[str, tuple[Channel, bool | None]] = {
    "position": ("position", None),
    "rotation": ("rotation", None),
    "eulerangles": ("rotation", True),
    "scale": ("scale", None),
    "lossyscale": ("scale", True),
    "localposition": ("position", False),
    "localrotation": ("rotation", False),
    "localeulerangles": ("rotation", False),
    "localscale": ("scale", False),
}
_LABEL = re.compile(rf"""(\btransform\.|\bm_|\b)({"|".join(_LABELS)})\b"?[ \t]*[:=]?""")
# Where a labelled value ends: at a closing brace, a semicolon, or the next line that is none of its numbers.
_VALUE = re.compile(r"\s*(?:\{[^}]*\}|(?:[^;\n]|\n(?=\s*(?:[xyzw]\b|[-+.\d])))*)")


def as_unity_text(node: Node, part: Part, matrix: Floats, in_world: bool) -> str:
    """Unity has no clipboard form for a matrix, so that comes as its console prints it."""
    if part == "matrix":
        return "\n".join("\t".join(map(_number_text, row)) for row in matrix.tolist())
    if part == "transform":
        placement = {"position": node.position, "rotation": node.rotation, "scale": node.local_scale}
        named = {name: dict(zip("xyzw", map(_rounded, values), strict=False)) for name, values in placement.items()}
        return PLACEMENT_PREFIX + json.dumps(named, separators=(",", ":"))
    kind = "Quaternion" if part == "quaternion" else "Vector3"
    return f"{kind}({','.join(map(_number_text, _values(node, part, in_world)))})"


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
    if part in ("position", "scale"):
        return imported_values(node, part, in_world)
    rotation = node.rotation if in_world else node.local_rotation
    if part == "rotation":
        # Blender's 32 bits blur the fifth decimal of an angle.
        return (batch.quaternion_to_euler(rotation).round(4) % 360).tolist()
    return rotation


def _call(name: str, values: Iterable[float]) -> str:
    return f"{name}({', '.join(f'{_number_text(value)}f' for value in values)})"


def _rounded(value: float) -> float:
    """Round to the seven digits that Blender's 32-bit floats hold."""
    return float(f"{round(value, 7):.7g}") + 0.0


def _number_text(value: float) -> str:
    return np.format_float_positional(_rounded(value), trim="-")


class Value(NamedTuple):
    kind: Kind
    numbers: Floats
    """For a matrix, its rows."""


def read_literal(text: str) -> Value:
    """Read one vector, quaternion or matrix from lower-case text: a C# expression, or bare numbers."""
    text = text.strip().rstrip(";,").strip()
    text, kind = _CONSTANTS.get(text, text), None
    if call := _CONSTRUCTOR.fullmatch(text):
        if (kind := _KINDS.get(call[1])) is None:
            raise PasteError(f"{_excerpt(call[1])} is not a Vector3, a Quaternion or a Matrix4x4")
        text = call[2]
    numbers = _numbers(re.sub(r"new\s+vector[34]", "", text) if call else text)
    found = kind or next((kind for kind, count in _COUNTS.items() if count == len(numbers)), None)
    if found is None or _COUNTS[found] != len(numbers):
        wanted = _COUNTS[found] if found else "3, 4 or 16"
        raise PasteError(f"it has {len(numbers)} number{'s' * (len(numbers) != 1)}, not {wanted}")
    if found == "matrix":
        # C# lists the columns, and the console the rows.
        return Value(found, numbers.reshape(4, 4).T if kind else numbers.reshape(4, 4))
    return Value(found, numbers)


def _numbers(text: str) -> Floats:
    names = _AXIS_NAME.findall(text)
    text = re.sub(r"[(){}\[\]<>]", " ", _AXIS_NAME.sub(" ", text)).strip()
    if re.search(r"\d,\d", text) and re.search(r"[\s;]", text) and "." not in text:
        raise PasteError("its commas may be decimal points or separators. Write decimals with a dot")
    words = [word.strip() for word in text.split(",")] if text else []
    if "" in words:
        raise PasteError("a number is missing beside a comma")
    numbers = np.array([_number(word) for part in words for word in part.replace(";", " ").split()])
    if names and (len(names) != len(numbers) or sorted(names, key="xyzw".index) != list("xyzw"[: len(names)])):
        raise PasteError("it does not give each of x, y and z once")
    return numbers[np.argsort(["xyzw".index(name) for name in names])] if names else numbers


def _number(word: str) -> float:
    if word.lstrip("+-") in ("nan", "inf", "infinity", "∞"):
        raise PasteError("it holds NaN or infinity")
    if (match := _NUMBER.match(word)) is None:
        raise PasteError(f"{_excerpt(word)} is not a number")
    if not abs(number := float(match[0])) < _LARGEST:
        raise PasteError(f"{_excerpt(word)} is too large for Unity")
    return number


def _excerpt(text: str) -> str:
    return repr(text if len(text) <= 24 else f"{text[:24]}…")


def read_pasted(text: str, channel: Channel | None, in_world: bool) -> list[Wanted]:
    """Return the value that the text gives for `channel`, or else all its values. Raises PasteError with the cause."""
    if len(text) > MAX_CHARACTERS:
        raise PasteError(f"it is longer than {MAX_CHARACTERS:,} characters")
    plain = unicodedata.normalize("NFKC", text).replace("−", "-").replace("\ufeff", "").lower()
    plain = "\n".join(plain.splitlines()).strip()
    if not plain:
        raise PasteError("it is empty")
    values = _labelled(plain, in_world) or _unlabelled(read_literal(plain), channel, in_world)
    if not (kept := [wanted for wanted in values if channel in (None, wanted.channel)]):
        raise PasteError(f"it is a {' and a '.join(wanted.channel for wanted in values)}, not a {channel}")
    return kept


def _labelled(text: str, in_world: bool) -> list[Wanted]:
    is_placement = text.startswith(PLACEMENT_PREFIX.lower().rstrip(":"))
    found: dict[Channel, Wanted] = {}
    for label in _LABEL.finditer(text):
        channel, world = _LABELS[label[2]]
        if world is None:
            world = channel != "scale" and (is_placement or label[1] == "transform." or in_world)
        if channel in found:
            raise PasteError(f"it gives the {channel} twice")
        body = _VALUE.match(text, label.end())
        assert body is not None
        value = read_literal(_LABEL.split(body[0], maxsplit=1)[0])
        if value.kind != "vector" and (channel != "rotation" or value.kind == "matrix"):
            raise PasteError(f"its {channel} is not three numbers")
        found[channel] = _unlabelled(value, channel, world)[0]
    if is_placement and len(found) < 3:
        raise PasteError("it is cut short")
    return list(found.values())


def _unlabelled(value: Value, channel: Channel | None, in_world: bool) -> list[Wanted]:
    kind, numbers = value
    if kind == "matrix":
        position, rotation, scale = batch.decompose(numbers)
        # The console rounds to five decimals.
        if not np.allclose(batch.trs(position, rotation, scale), numbers, rtol=0, atol=1e-4 * max(*np.abs(scale), 1)):
            raise PasteError("the matrix is not a position, a rotation and a scale")
        parts: dict[Channel, Floats] = {"position": position, "rotation": rotation, "scale": scale}
        return [Wanted(name, part, in_world) for name, part in parts.items()]
    if kind == "quaternion":
        # The console of older Unity versions rounds to one decimal.
        if abs(batch.magnitude(numbers) - 1) > 0.1:
            raise PasteError("its four numbers are no rotation, whose length would be 1")
        return [Wanted("rotation", batch.normalize_quaternion(numbers), in_world)]
    if kind == "euler" or channel == "rotation":
        return [Wanted("rotation", batch.euler_to_quaternion(numbers), in_world)]
    if channel is None:
        raise PasteError("three numbers could be a position, a rotation or a scale. Paste it into one of those")
    return [Wanted(channel, numbers, in_world)]
