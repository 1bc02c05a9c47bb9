"""Compresses numbers into Deflate blocks (RFC 1951) with numpy, several times as fast as zlib does.

zlib searches for a repeat at every byte. In an array of coordinates or indices most repeats lie at one distance: the
high bytes of a number are those of the number a row before it. So this looks only there, for all bytes at once.

A token is a literal byte with the repeat that follows it, if any: the byte, plus 256 times the length of both.
"""

import heapq

import numpy as np
from numpy.typing import NDArray

from ...unity.batch.arrays import Indices

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]

_END_OF_BLOCK, _SYMBOL_COUNT = 256, 286
_SHORTEST_REPEAT = 3
# No repeat holds a whole group of this many bytes, so none is longer than Deflate's limit of 258.
_GROUP = 128
# A token spans one byte, or from this many to fewer than `_SPANS`.
_SHORTEST_SPAN, _SPANS = 1 + _SHORTEST_REPEAT, 2 * _GROUP
_MOST_NUMBERS_IN_ROW = 12
# No symbol counts as rarer than one in this many, so no code is longer than Deflate's limit of 15 bits.
_RAREST = 1024
# The lengths of an empty block that is stored. Such a block ends on a whole byte, so any other can follow it.
_EMPTY_STORED_BLOCK = b"\x00\x00\xff\xff"


class RowDeflater:
    """Compresses numbers with the distance and the Huffman code that suit a sample of them."""

    def __init__(self, sample: Bytes, number_size: int) -> None:
        distances = range(number_size, number_size * _MOST_NUMBERS_IN_ROW + 1, number_size)
        self._distance = max(distances, key=lambda each: np.count_nonzero(sample[each:] == sample[:-each]))
        tokens = _tokens(sample, self._distance)
        spans = np.bincount(tokens >> 8, minlength=_SPANS)[_SHORTEST_SPAN:]
        symbols, extra_values, extra_sizes = _REPEATS
        counts = np.bincount(tokens & 255, minlength=_SYMBOL_COUNT)
        np.add.at(counts, symbols, spans)
        code_sizes = _huffman_sizes(counts)
        codes = _canonical_codes(code_sizes)

        # A repeat is the code of its length and that of the distance, each with its extra bits. A Huffman code must
        # have two symbols, so the distance 1, which is not used, gets the bit 0 and ours the bit 1.
        distance_symbol, distance_value, distance_size = _symbol_and_extra_bits(self._distance - 1, symbol_bits=1)
        after_symbols = extra_values | (1 | distance_value << 1) << extra_sizes
        repeat_codes, repeat_sizes = np.zeros((2, _SPANS, 1), np.int64)
        repeat_codes[_SHORTEST_SPAN:, 0] = codes[symbols] | after_symbols << code_sizes[symbols]
        repeat_sizes[_SHORTEST_SPAN:, 0] = code_sizes[symbols] + extra_sizes + 1 + distance_size
        self._codes = (codes[:256] | repeat_codes << code_sizes[:256]).ravel().view(np.uint64)
        self._sizes = (code_sizes[:256] + repeat_sizes).ravel().astype(np.uint8)
        self._header = _block_header(code_sizes.tolist(), [1, *[0] * (distance_symbol - 1), 1])
        # Three further zeros start the stored block.
        self._end = codes[[_END_OF_BLOCK]].astype(np.uint64), (code_sizes[[_END_OF_BLOCK]] + 3).astype(np.uint8)
        self.sample_size = int(self._sizes[tokens].sum()) // 8
        """How many bytes the sample takes when it is compressed."""

    def block(self, data: Bytes) -> bytes:
        """Compress the bytes on their own. The result ends on a whole byte, and does not end the stream."""
        tokens = _tokens(data, self._distance)
        # Every token is within the tables, and wrapping is the quickest way for numpy to make sure of that.
        body = _joined_in_pairs(self._codes.take(tokens, mode="wrap"), self._sizes.take(tokens, mode="wrap"))
        parts = self._header, body, self._end
        codes, sizes = np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
        return _bit_stream(codes, sizes) + _EMPTY_STORED_BLOCK


def _tokens(data: Bytes, distance: int) -> Indices:
    """The bytes as literals, and as repeats of those that lie `distance` before them."""
    count = len(data)
    same = np.zeros(count + _GROUP - count % _GROUP, np.bool_)
    np.equal(data[distance:], data[:-distance], out=same[distance:count])
    groups = same.reshape(-1, _GROUP)
    groups[groups.all(axis=1), 0] = False
    three_same = same[:-2] & same[1:-1] & same[2:]
    repeated = np.zeros(len(same), np.bool_)
    for step in range(_SHORTEST_REPEAT):
        repeated[step : step + len(three_same)] |= three_same
    starts = np.flatnonzero(~repeated[: count + 1])
    tokens = starts[1:] - starts[:-1]
    tokens <<= 8
    tokens |= data.take(starts[:-1], mode="wrap")
    return tokens


def _symbol_and_extra_bits(value: int, symbol_bits: int) -> tuple[int, int, int]:
    """Deflate's form of a length or a distance: a symbol for its leading bits, the other bits, and their number."""
    extra_size = max(value.bit_length() - symbol_bits - 1, 0)
    return (extra_size << symbol_bits) + (value >> extra_size), value % (1 << extra_size), extra_size


# Three rows with a column for each length of a repeat: its symbol, its extra bits, and their number.
_REPEATS = np.array([_symbol_and_extra_bits(value, symbol_bits=2) for value in range(_SPANS - _SHORTEST_SPAN)]).T
_REPEATS[0] += _END_OF_BLOCK + 1


def _huffman_sizes(counts: Indices) -> Indices:
    """How many bits the code of each symbol has. Those that the sample lacks get a code too."""
    counts = np.maximum(counts, counts.sum() // _RAREST + 1)
    trees = sorted((count, [symbol]) for symbol, count in enumerate(counts.tolist()))
    deepened = []
    while len(trees) > 1:
        (count, symbols), (other_count, other_symbols) = heapq.heappop(trees), heapq.heappop(trees)
        deepened += symbols + other_symbols
        heapq.heappush(trees, (count + other_count, symbols + other_symbols))
    return np.bincount(deepened)


def _canonical_codes(sizes: Indices) -> Indices:
    """The codes that Deflate derives from their sizes, with their bits reversed, as it writes them."""
    order = np.argsort(sizes, kind="stable")
    shares = (1 << 15) >> sizes[order]
    codes = np.empty_like(sizes)
    codes[order] = shares.cumsum() - shares
    places = np.arange(15)
    return np.asarray(((codes[:, None] >> places & 1) << places[::-1]).sum(axis=1))


def _block_header(symbol_sizes: list[int], distance_sizes: list[int]) -> tuple[Words, Bytes]:
    """The fields, and their sizes in bits, that start a block with Huffman codes of its own."""
    is_last, has_codes = (0, 1), (2, 2)
    counts = (len(symbol_sizes) - 257, 5), (len(distance_sizes) - 1, 5), (19 - 4, 4)
    # The sizes have a code themselves. It gives nothing to the three symbols for runs, and four bits to each size.
    code_of_sizes = [(0, 3)] * 3 + [(4, 3)] * 16
    four_bits = _canonical_codes(np.full(16, 4, np.intp)).tolist()
    sizes = [(four_bits[size], 4) for size in symbol_sizes + distance_sizes]
    values, widths = zip(is_last, has_codes, *counts, *code_of_sizes, *sizes, strict=True)
    return _joined_in_pairs(np.array(values, np.uint64), np.array(widths, np.uint8))


def _joined_in_pairs(codes: Words, sizes: Bytes) -> tuple[Words, Bytes]:
    """The same bits in fewer codes, none of more than 64 bits."""
    while len(codes) > 1 and sizes.max() <= 32:
        pairs = len(codes) // 2
        joined_codes, joined_sizes = codes[::2].copy(), sizes[::2].copy()
        joined_codes[:pairs] |= codes[1::2] << joined_sizes[:pairs]
        joined_sizes[:pairs] += sizes[1::2]
        codes, sizes = joined_codes, joined_sizes
    return codes, sizes


def _bit_stream(codes: Words, sizes: Bytes) -> bytes:
    """The codes one after the other, lowest bit first, filled with zeros to a whole byte."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    starts[1:] = sizes
    starts.cumsum(out=starts)
    shifts = (starts[:-1] & 63).view(np.uint64)
    # What a code has beyond the end of its 64-bit word belongs to the word in which the next code starts.
    parts = np.zeros(len(starts), np.uint64)
    np.left_shift(codes, shifts, out=parts[:-1])
    parts[1:] |= codes >> (np.uint64(64) - shifts)
    # The parts of a word share no bit, so their sum joins them. Each word gets the running sum at its last part.
    sums = np.zeros(starts[-1] // 64 + 2, np.uint64)
    sums[1:][starts >> 6] = parts.cumsum(out=parts)
    return np.diff(sums).astype("<u8", copy=False).view(np.uint8)[: (starts[-1] + 7) // 8].tobytes()
