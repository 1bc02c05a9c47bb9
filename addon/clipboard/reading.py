"""Works out what pasted text says about a Transform."""

import re
import unicodedata

import numpy as np

from ..convert.edit import Channel, Wanted
from ..errors import PasteError
from ..unity import batch
from .literals import Value, read_literal
from .writing import PLACEMENT_PREFIX

# A whole Transform of a prefab has under 1,000.
MAX_CHARACTERS = 10_000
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


def read_pasted(text: str, channel: Channel | None, in_world: bool) -> list[Wanted]:
    """For one channel, or for all that the text names. Raises PasteError with the cause."""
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
        return [
            Wanted("position", position, in_world),
            Wanted("rotation", rotation, in_world),
            Wanted("scale", scale, in_world),
        ]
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
