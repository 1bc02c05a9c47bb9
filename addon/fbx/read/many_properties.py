"""Reads some properties of many objects of a binary FBX at once, as a scene can have many thousands of nodes."""

import struct
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ...unity.batch.arrays import Indices
from .many_records import at_each_offset, children_in, spells
from .values import ValueDecoder

# A row of Properties70 starts with four texts: its label, two names of its type, and its flags.
_TEXTS = 4
_TEXT_START = np.dtype([("code", "u1"), ("length", "<u4")])
_VECTOR = np.dtype((np.dtype([("code", "u1"), ("number", "<f8")]), 3))


def properties_among(
    data: bytes, head: struct.Struct, spans: Sequence[tuple[int, int]], labels: Collection[bytes]
) -> dict[bytes, dict[int, list[Any]]]:
    """For each label, its values by the index of each record that states it.

    `spans` has the offsets between which the children of each record lie.
    """
    children = children_in(data, head, *np.array(spans, dtype=np.intp).reshape(-1, 2).T)
    tables = children.first_named(data, b"Properties70")
    rows = children_in(data, head, tables.bodies, tables.ends)
    label_sizes, decoder, found = at_each_offset(data, _TEXT_START)["length"][rows.starts], ValueDecoder(data), {}
    for label in labels:
        stating = rows.taken(spells(data, rows.starts + _TEXT_START.itemsize, label_sizes, label))
        values = _values_of_rows(data, decoder, stating.starts, stating.bodies)
        found[label] = dict(zip(tables.parents[stating.parents].tolist(), values, strict=True))
    return found


def _values_of_rows(data: bytes, decoder: ValueDecoder, starts: Indices, stops: Indices) -> list[list[Any]]:
    """What follows the texts in these rows. Vectors are decoded together, and the rest one by one."""
    offsets, is_vector = starts, np.ones(len(starts), dtype=np.bool_)
    for _ in range(_TEXTS):
        texts = at_each_offset(data, _TEXT_START)[offsets]
        is_vector &= texts["code"] == ord("S")
        offsets = np.minimum(offsets + _TEXT_START.itemsize + texts["length"], stops)
    vectors = at_each_offset(data, _VECTOR)[offsets]
    is_vector &= (stops - offsets == _VECTOR.itemsize) & (vectors["code"] == ord("D")).all(axis=1)
    values: list[list[Any]] = vectors["number"].tolist()
    for row in np.flatnonzero(~is_vector).tolist():
        values[row] = decoder.values(int(starts[row]), int(stops[row]))[_TEXTS:]
    return values
