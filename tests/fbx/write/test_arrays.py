"""Large arrays are compressed by our own code, so zlib judges what it writes."""

import zlib

import numpy as np
import pytest

from trueup.fbx.read.arrays import PackedArray
from trueup.fbx.write.arrays import packed_array
from trueup.fbx.write.deflate import RowDeflater

COUNT = 90_000


def noisy_surface(random):
    x, y = np.divmod(np.arange(COUNT), 300)
    points = np.column_stack([x, y, 40 * np.sin(x / 30) * np.cos(y / 20)]) / 150 + random.normal(0, 3e-4, (COUNT, 3))
    return points.astype(np.float32)


KINDS = {
    "a sculpt": ("d", noisy_surface),
    "columns of a wider array": ("d", lambda random: noisy_surface(random)[:, :2]),
    "flat normals": ("d", lambda random: noisy_surface(random)[:30_000].repeat(4, axis=0)),
    "weights": ("d", lambda random: random.random(COUNT)),
    "odd numbers": ("d", lambda random: random.choice([np.nan, np.inf, -0.0, 5e-324, 1.0], COUNT)),
    "quads": ("i", lambda _: np.arange(COUNT)[:, None] + (0, 1, 301, 300)),
    "shuffled indices": ("i", lambda random: random.permutation(COUNT)),
    "flags": ("i", lambda random: random.random(COUNT) < 0.99),
    "times": ("l", lambda _: np.arange(COUNT) * 1_924_423_250),
    "sections that differ": ("d", lambda random: np.append(np.zeros(600_000), noisy_surface(random))),
}


@pytest.mark.parametrize("kind", KINDS)
def test_zlib_unpacks_what_was_packed_and_would_not_have_made_it_much_smaller(kind):
    code, make = KINDS[kind]
    values, dtype = make(np.random.default_rng(0)), {"d": "<f8", "i": "<i4", "l": "<i8"}[code]
    data = values.astype(dtype).tobytes()
    length, compressed, payload = packed_array(values, code)
    assert (length, compressed) == (values.size, True)
    assert zlib.decompress(payload) == data
    assert PackedArray(dtype, length, compressed, payload).unpack().tobytes() == data
    assert len(payload) < 1.5 * len(zlib.compress(data, 1))


def test_zlib_sees_only_samples_of_a_sculpt(monkeypatch):
    values, given, compressobj = noisy_surface(np.random.default_rng(0)), [], zlib.compressobj

    class Counting:
        def __init__(self, *arguments, **options):
            self.compressor = compressobj(*arguments, **options)
            self.flush = self.compressor.flush

        def compress(self, data):
            given.append(len(data))
            return self.compressor.compress(data)

    monkeypatch.setattr(zlib, "compressobj", Counting)
    packed_array(values, "d")
    assert 0 < sum(given) < 8 * values.size / 20


@pytest.mark.parametrize("seed", range(40))
def test_any_bytes_come_back_whatever_the_sample_was(seed):
    random = np.random.default_rng(seed)

    def some_bytes(count):
        """Runs of all lengths, of bytes whose frequencies differ as much as they can."""
        values = np.minimum(random.geometric(random.uniform(0.01, 0.6), count) + random.integers(-1, 250), 255)
        return values.astype(np.uint8).repeat(random.geometric(10 ** random.uniform(-2.5, 0), count))[:count]

    deflater = RowDeflater(some_bytes(20_000), random.choice([4, 8]).item())
    blocks = [some_bytes(count) for count in (1, 2, 3, 127, 128, 256, *random.integers(1, 20_000, 3))]
    packed = b"".join(map(deflater.block, blocks))
    assert zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed) == b"".join(blocks)


def test_a_large_array_that_is_cut_short_is_refused_and_one_that_is_too_long_is_cut():
    payload = zlib.compress(np.arange(COUNT, dtype="<i4").tobytes())
    assert PackedArray("<i4", COUNT - 5, True, payload).unpack()[-1] == COUNT - 6
    for length, part in ((COUNT + 1, payload), (COUNT, payload[:-99])):
        with pytest.raises(ValueError, match="smaller"):
            PackedArray("<i4", length, True, part).unpack()
