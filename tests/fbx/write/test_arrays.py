"""Arrays come back as they were packed, whether they are compressed or stored."""

import zlib

import numpy as np
import pytest

from trueup.fbx.read.arrays import PackedArray
from trueup.fbx.write.arrays import packed_array

COUNT = 90_000


def noisy_surface(random):
    x, y = np.divmod(np.arange(COUNT), 300)
    points = np.column_stack([x, y, 40 * np.sin(x / 30) * np.cos(y / 20)]) / 150 + random.normal(0, 3e-4, (COUNT, 3))
    return points.astype(np.float32)


KINDS = {
    "a sculpt": ("d", False, noisy_surface),
    "a small sculpt": ("d", True, lambda random: noisy_surface(random)[:40_000]),
    "columns of a wider array": ("d", True, lambda random: noisy_surface(random)[:, :2]),
    "flat normals": ("d", True, lambda random: noisy_surface(random)[:30_000].repeat(4, axis=0)),
    "odd numbers": ("d", True, lambda random: random.choice([np.nan, np.inf, -0.0, 5e-324, 1.0], COUNT)),
    "quads": ("i", True, lambda _: np.arange(2 * COUNT)[:, None] + (0, 1, 301, 300)),
    "flags": ("i", True, lambda random: random.random(COUNT) < 0.99),
    "a few times": ("l", False, lambda _: np.arange(9) * 1_924_423_250),
}


@pytest.mark.parametrize("kind", KINDS)
def test_only_tiny_arrays_and_large_noisy_ones_are_not_compressed(kind):
    code, is_compressed, make = KINDS[kind]
    values, dtype = make(np.random.default_rng(0)), {"d": "<f8", "i": "<i4", "l": "<i8"}[code]
    data = values.astype(dtype).tobytes()
    length, compressed, payload = packed_array(values, code)
    assert (length, compressed) == (values.size, is_compressed)
    assert (zlib.decompress(payload) if compressed else payload) == data
    assert PackedArray(dtype, length, compressed, payload).unpack().tobytes() == data


def test_a_large_array_that_is_cut_short_is_refused_and_one_that_is_too_long_is_cut():
    payload = zlib.compress(np.arange(COUNT, dtype="<i4").tobytes())
    assert PackedArray("<i4", COUNT - 5, True, payload).unpack()[-1] == COUNT - 6
    for length, part in ((COUNT + 1, payload), (COUNT, payload[:-99])):
        with pytest.raises(ValueError, match="smaller"):
            PackedArray("<i4", length, True, part).unpack()
