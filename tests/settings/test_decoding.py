import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pytest

from trueup.errors import SettingsError
from trueup.settings.decoding import decoded


class Pivot(NamedTuple):
    point: tuple[float, float]
    kind: Literal["object", "point"] = "point"


@dataclass
class Piece:
    name: str
    pivot: Pivot | None = None
    parts: tuple[str, ...] = ()
    tags: frozenset[int] = frozenset()
    options: Mapping[str, Any] = field(default_factory=dict)


def test_records_are_read_with_their_defaults_and_without_unknown_keys():
    stored = [
        {"name": "Door", "pivot": {"point": [1, 2.5]}, "parts": ["a"], "tags": [1], "options": {"x": [1]}},
        {"name": "Wall", "pivot": None, "later": 1},
    ]
    door, wall = decoded(list[Piece], stored, "pieces")
    assert door == Piece("Door", Pivot((1.0, 2.5)), ("a",), frozenset({1}), {"x": [1]})
    assert wall == Piece("Wall")


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ([], "piece must be a table, not []"),
        ({}, "piece has no name"),
        ({"name": 1}, "piece.name must be text, not 1"),
        ({"name": "", "parts": "ab"}, "piece.parts must be a list"),
        ({"name": "", "tags": [True]}, "piece.tags[0] must be a whole number"),
        ({"name": "", "pivot": {"point": [1]}}, "piece.pivot.point must be a list of 2"),
        ({"name": "", "pivot": {"point": [1, float("nan")]}}, "piece.pivot.point[1] must be a number"),
        ({"name": "", "pivot": {"point": [1, 10**400]}}, "piece.pivot.point[1] must be a number"),
        ({"name": "", "pivot": {"point": [1, 2], "kind": []}}, "piece.pivot.kind must be one of object, point"),
    ],
)
def test_an_error_names_the_wrong_part(stored, cause):
    with pytest.raises(SettingsError, match=re.escape(cause)):
        decoded(Piece, stored, "piece")
