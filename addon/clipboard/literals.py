"""Reads one value as people copy it. The text is only ever matched, never evaluated."""

import re
from typing import Literal, NamedTuple

import numpy as np

from ..errors import PasteError
from ..unity.batch.arrays import Floats

Kind = Literal["vector", "euler", "quaternion", "matrix"]
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?(?=[fd°]?$)", re.ASCII)
_MAKER = re.compile(r"(?:new\s+)?(?:unityengine\.)?([a-z][a-z0-9.]*)\s*\((.*)\)", re.DOTALL)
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
_LARGEST = 3.4e38


class Value(NamedTuple):
    kind: Kind
    numbers: Floats
    """For a matrix, its rows."""


def read_literal(text: str) -> Value:
    """`text` is in lower case."""
    text = text.strip().rstrip(";,").strip()
    text, kind = _CONSTANTS.get(text, text), None
    if call := _MAKER.fullmatch(text):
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
