"""Turns parsed JSON into typed values. The annotations of a NamedTuple or a dataclass say what is expected."""

import inspect
import reprlib
import sys
from collections.abc import Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from ..errors import SettingsError

T = TypeVar("T")

_PLAIN_TYPES = {str: "text", bool: "true or false", int: "a whole number", NoneType: "null"}


def decoded(kind: type[T], value: object, where: str) -> T:
    """Return `value` as a `kind`, or raise a SettingsError that names the wrong part, starting from `where`.

    A NamedTuple or a dataclass is read from a JSON object. A key that is missing takes the field's default, and a key
    that has no field is ignored, because a later release may have added it.
    """
    return cast(T, _decoded(kind, value, where))


def _decoded(kind: Any, value: Any, where: str) -> Any:
    container, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if kind in _PLAIN_TYPES:
        _require(type(value) is kind, _PLAIN_TYPES[kind], value, where)
        return value
    if kind is float:
        _require(type(value) in (int, float) and abs(value) <= sys.float_info.max, "a number", value, where)
        return float(value)
    if container is Literal:
        _require(value in arguments, f"one of {', '.join(map(str, arguments))}", value, where)
        return value
    if container in (Union, UnionType):
        # The only union that is stored is `X | None`.
        (present,) = set(arguments) - {NoneType}
        return None if value is None else _decoded(present, value, where)
    if container in (list, tuple, frozenset):
        return container(_items(kind, value, where))
    _require(isinstance(value, dict), "a table", value, where)
    if container in (dict, Mapping):
        return {key: _decoded(arguments[1], item, f"{where}.{key}") for key, item in value.items()}
    return _record(kind, value, where)


def _items(kind: Any, value: Any, where: str) -> list[Any]:
    _require(isinstance(value, list), "a list", value, where)
    kinds = get_args(kind)
    if get_origin(kind) is not tuple or kinds[-1] is Ellipsis:
        kinds = kinds[:1] * len(value)
    _require(len(value) == len(kinds), f"a list of {len(kinds)}", value, where)
    return [_decoded(kinds[index], item, f"{where}[{index}]") for index, item in enumerate(value)]


def _record(kind: Any, stored: dict[str, Any], where: str) -> Any:
    values = {}
    for name, field_kind, is_required in _fields(kind):
        if name in stored:
            values[name] = _decoded(field_kind, stored[name], f"{where}.{name}")
        elif is_required:
            raise SettingsError(f"{where} has no {name}")
    return kind(**values)


@cache
def _fields(kind: Any) -> list[tuple[str, Any, bool]]:
    """The name and the type of each field, and whether it lacks a default."""
    kinds, parameters = get_type_hints(kind), inspect.signature(kind).parameters
    return [(name, kinds[name], parameter.default is parameter.empty) for name, parameter in parameters.items()]


def _require(is_right: bool, expected: str, value: object, where: str) -> None:
    if not is_right:
        raise SettingsError(f"{where} must be {expected}, not {reprlib.repr(value)}")
