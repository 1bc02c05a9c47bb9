"""A small sample of a written material, from which the export's summary and its report draw a picture."""

import base64
from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from ....unity.batch.arrays import Floats
from .samples import InputName
from .shading import Texels, UnityMaterial, from_srgb, shaded, to_srgb

_SIZE = 40
_COLUMNS: dict[InputName, int] = {
    "base colour": 3,
    "emission": 3,
    "alpha": 1,
    "metallic": 1,
    "roughness": 1,
    "occlusion": 1,
    "normal": 3,
}
_COLOUR_COLUMNS, _NORMAL_COLUMNS = slice(0, 6), slice(10, 13)

SWATCH_UVS = (np.mgrid[:_SIZE, :_SIZE].reshape(2, -1).T + 0.5) / _SIZE
"""A grid over the unit square."""


def swatch_of(material: UnityMaterial, texels: Mapping[InputName, Texels]) -> str:
    """The material's inputs as text, with 8 bits for each value. `texels` were looked up at `SWATCH_UVS`."""
    rows = np.empty((len(SWATCH_UVS) if texels else 1, sum(_COLUMNS.values())))
    for name, columns in _split(rows).items():
        values = shaded(name, material.inputs[name], texels.get(name))
        columns[:] = values.mean(axis=1) if name in texels else values[0]
        if name == "alpha" and material.cutoff is not None:
            columns[:] = columns >= material.cutoff
    rows[:, _COLOUR_COLUMNS] = to_srgb(rows[:, _COLOUR_COLUMNS])
    rows[:, _NORMAL_COLUMNS] = 0.5 + rows[:, _NORMAL_COLUMNS] / 2
    return base64.b64encode(np.rint(255 * np.nan_to_num(rows).clip(0, 1)).astype(np.uint8).tobytes()).decode()


def swatch_inputs(swatch: str, uvs: Floats) -> dict[InputName, Floats]:
    """The linear value of each input at these UVs, which lie within the unit square."""
    rows = np.frombuffer(base64.b64decode(swatch), np.uint8).reshape(-1, sum(_COLUMNS.values())) / 255
    rows[:, _COLOUR_COLUMNS] = from_srgb(rows[:, _COLOUR_COLUMNS])
    rows[:, _NORMAL_COLUMNS] = 2 * rows[:, _NORMAL_COLUMNS] - 1
    cells = (uvs * _SIZE).astype(np.intp).clip(0, _SIZE - 1)
    return _split(rows.take(cells @ (_SIZE, 1), axis=0, mode="clip"))


def _split(rows: Floats) -> dict[InputName, Floats]:
    ends = accumulate(_COLUMNS.values())
    return {name: rows[:, end - width : end] for (name, width), end in zip(_COLUMNS.items(), ends, strict=True)}
