"""What the name of an object says about it: that it is a collider, or a level of detail."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

ColliderShape = Literal["box", "sphere", "capsule", "convex", "mesh"]


class Collider(NamedTuple):
    shape: ColliderShape
    is_drawn: bool = False


class Level(NamedTuple):
    """A level of detail of a model. 0 is the finest."""

    model: str
    number: int


# The prefixes are Unreal's, and the endings with a hyphen are Godot's.
_COLLIDERS = {
    "ucx_": Collider("convex"),
    "ubx_": Collider("box"),
    "usp_": Collider("sphere"),
    "ucp_": Collider("capsule"),
    "-col": Collider("mesh", is_drawn=True),
    "-convcol": Collider("convex", is_drawn=True),
    "-colonly": Collider("mesh"),
    "-convcolonly": Collider("convex"),
    "_collider": Collider("mesh"),
}
_PREFIX = re.compile(r"(ucx|ubx|usp|ucp)_", re.IGNORECASE | re.ASCII)
_ENDING = re.compile(r"(-(conv)?col(only)?|_collider)(?=(\.\d{3,})*$)", re.IGNORECASE | re.ASCII)
_COPY_NUMBER = re.compile(r"(\.\d{3,})+$")
_HULL_NUMBER = re.compile(r"[_.]\d+$")
_LEVEL = re.compile(r"_(?<=._)LOD(\d+)(?=(\.\d{3,})?$)", re.IGNORECASE | re.ASCII)


def collider_named(name: str) -> Collider | None:
    mark = _PREFIX.match(name) or _ENDING.search(name)
    return _COLLIDERS[mark[0].lower()] if mark else None


def piece_names(collider: str) -> list[str]:
    """The names that the piece of a collider may have, the likeliest first. `UCX_Wall_01` is for Wall_01 or Wall."""
    name = _ENDING.sub("", collider[4:] if _PREFIX.match(collider) else collider)
    plain = without_copy_number(name)
    return [name, plain, _HULL_NUMBER.sub("", plain)]


def name_as_piece(name: str) -> str:
    """The name by which colliders refer to an object: `Rock` for `Rock_LOD0`, and `Floor` for `Floor-col`."""
    return _ENDING.sub("", split_lod(name)[0])


def without_copy_number(name: str) -> str:
    return _COPY_NUMBER.sub("", name)


def split_lod(name: str) -> tuple[str, str]:
    """Split `Rock_LOD1` into `Rock` and `_LOD1`. The number that Blender gives a copy stays with the name."""
    match = _LEVEL.search(name)
    return (name[: match.start()] + name[match.end() :], match[0]) if match else (name, "")


def level_named(name: str) -> int | None:
    match = _LEVEL.search(name)
    return int(match[1]) if match else None


def levels_among(names: Iterable[str]) -> dict[str, Level]:
    """The names that are levels of detail, each with its level.

    `Rock_LOD1.001` is a level of `Rock.001`, unless it fills a gap in the levels of `Rock`.
    """
    levels = {name: Level(split_lod(name)[0], int(match[1])) for name in names if (match := _LEVEL.search(name))}
    numbers: dict[str, set[int]] = {}
    for model, number in levels.values():
        numbers.setdefault(model, set()).add(number)
    merged = {}
    for model in sorted(numbers):
        original = without_copy_number(model)
        if original in numbers and numbers[original].isdisjoint(numbers[model]):
            numbers[original] |= numbers[model]
            merged[model] = original
    return {name: Level(merged.get(model, model), number) for name, (model, number) in levels.items()}
