"""Goes through every property of a struct, so that one which this code has never heard of counts too."""

import hashlib
import marshal
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from ...files.digests import FileDigests
from ..data.arrays import numbers

Reader = Callable[["Walk", Any], None]
"""Adds one struct to a walk, in place of `Walk.add_properties`."""

# What only serves Blender's bookkeeping or its interface, in any struct.
_NEVER_COUNTED = frozenset(
    {"rna_type", "session_uid", "is_evaluated", "original", "users", "use_fake_user", "use_extra_user", "tag"}
    | {"library", "library_weak_reference", "override_library", "is_library_indirect", "asset_data", "preview"}
    | {"select", "select_head", "select_tail", "is_editmode", "show_expanded"}
)
_NUMBER_TYPES = {"BOOLEAN": np.bool_, "INT": np.int32, "FLOAT": np.float32}
# From so many items on, a collection's numbers are read for all items at once.
_MANY = 12
# Later versions of marshal's format depend on how often Python refers to a value.
_MARSHAL_VERSION = 2
_BONES = (bpy.types.Bone, bpy.types.PoseBone)


class NotDigestibleError(Exception):
    """The data holds, or depends on, something that no digest can see."""


class _Properties(NamedTuple):
    """The names of a type's properties, by the way in which they are read."""

    numbers: tuple[str, ...]
    arrays: tuple[str, ...]
    texts: tuple[str, ...]
    flag_sets: tuple[str, ...]
    pointers: tuple[str, ...]
    collections: tuple[str, ...]
    columns: tuple[tuple[str, type, int], ...]
    """The numbers and the arrays again, each with its type and its length."""


class Walk:
    """Reads a struct with all the structs inside it. Other data-blocks are only noted."""

    def __init__(self, readers: Mapping[str, Reader], files: FileDigests) -> None:
        self.files, self._readers = files, readers
        self.lasting: dict[Hashable, Any] = {}
        """The answers of `once`."""
        self._reader_of: Callable[[type], Reader] = cache(self._find_reader)
        self._properties_of = cache(_properties_of)
        self._start()

    def over(self, top: Any) -> tuple[bytes, list[Any]]:
        """The digest of a struct, and the data-blocks that it refers to. Raises NotDigestibleError."""
        self._start()
        self._add_struct(top)
        if isinstance(top, bpy.types.ID):
            self.add(top.library and top.library.filepath)
            self.add_custom_properties(top)
        # A queue, since chains of bones or nodes are longer than Python's stack is deep.
        for struct in self._pending:
            self._values.append(type(struct).__name__)
            self._reader_of(type(struct))(self, struct)
        self._hash.update(marshal.dumps(self._values, _MARSHAL_VERSION))
        return self._hash.digest(), self._references

    def once(self, key: Hashable, read: Callable[[], Any]) -> Any:
        """Read something that is the same in every pose, unless it has been read."""
        if key not in self.lasting:
            self.lasting[key] = read()
        return self.lasting[key]

    def add(self, *values: object) -> None:
        """Add numbers, texts, bytes, None, and tuples or lists of those."""
        self._values.append(values)

    def add_array(self, array: NDArray[Any]) -> None:
        self._values.append(array.shape)
        self._hash.update(array.ravel().data)

    def follow(self, target: Any) -> None:
        """Add what a pointer leads to: nothing, a data-block, or a struct that is read in its turn."""
        if target is None:
            self._values.append(None)
        elif isinstance(target, bpy.types.ID):
            self._values.append(target.name_full)
            self._references.append(target)
        else:
            self._add_struct(target)

    def add_properties(self, struct: Any, skipped: frozenset[str] = frozenset(), with_numbers: bool = True) -> None:
        """Add each property of a struct that is not `skipped`."""
        properties, values = self._properties_of(struct.bl_rna, skipped), self._values
        if with_numbers:
            values += [getattr(struct, name) for name in properties.numbers]
            values += [_flat(getattr(struct, name)) for name in properties.arrays]
        values += [getattr(struct, name) for name in properties.texts]
        values += [sorted(getattr(struct, name)) for name in properties.flag_sets]
        for name in properties.pointers:
            self.follow(getattr(struct, name))
        for name in properties.collections:
            self.add_items(getattr(struct, name))
        if isinstance(struct, (bpy.types.NodesModifier, *_BONES)):
            self.add_custom_properties(struct)

    def add_items(self, collection: Any) -> None:
        """Add each item of one of Blender's collections."""
        items = list(collection)
        self._values.append(len(items))
        skipped = self._skipped_in_all(items) if len(items) >= _MANY else None
        if skipped is None:
            for item in items:
                self.follow(item)
            return
        for name, dtype, length in self._properties_of(items[0].bl_rna, skipped).columns:
            self.add_array(numbers(collection, name, dtype, length))
        for item in items:
            self._values.append(self._numbers.setdefault((type(item), item.as_pointer()), len(self._numbers)))
        for item in items:
            self.add_properties(item, skipped, with_numbers=False)

    def add_custom_properties(self, holder: Any) -> None:
        try:
            names = holder.keys()
        except TypeError:
            # Newer versions keep the inputs of geometry nodes as ordinary properties.
            return
        for name in names:
            # Blender adds an empty group for an add-on's settings as soon as they are looked at.
            if (value := self._plain(holder[name])) != {} or name not in holder.bl_rna.properties:
                self.add(name, value)

    def _start(self) -> None:
        self._hash = hashlib.sha256()
        self._values: list[object] = []
        self._references: list[Any] = []
        self._pending: list[Any] = []
        self._numbers: dict[tuple[type, int], int] = {}
        """Each struct that was met, numbered in that order."""

    def _add_struct(self, struct: Any) -> None:
        key = type(struct), struct.as_pointer()
        if key not in self._numbers:
            self._numbers[key] = len(self._numbers)
            self._pending.append(struct)
        self._values.append(self._numbers[key])

    def _skipped_in_all(self, items: Sequence[Any]) -> frozenset[str] | None:
        """The properties to skip in these items, if they are structs of one type and need no other reader."""
        first = items[0]
        if first is None or isinstance(first, bpy.types.ID) or len(set(map(type, items))) > 1:
            return None
        # A collection of structs that were met before, such as a bone's children, only refers to them.
        if (type(first), first.as_pointer()) in self._numbers:
            return None
        reader = self._reader_of(type(first))
        return reader.names if isinstance(reader, _Skipping) else None

    def _find_reader(self, kind: type) -> Reader:
        return next((self._readers[base.__name__] for base in kind.__mro__ if base.__name__ in self._readers), _ALL)

    def _plain(self, value: Any) -> object:
        """The value of a custom property in Python's own types."""
        if isinstance(value, bpy.types.ID):
            self.follow(value)
            return value.name_full
        if hasattr(value, "items"):
            return {name: self._plain(inner) for name, inner in value.items()}
        if hasattr(value, "to_list"):
            return value.to_list()
        return [self._plain(inner) for inner in value] if isinstance(value, list) else value


@dataclass(frozen=True)
class _Skipping:
    names: frozenset[str]

    def __call__(self, walk: Walk, struct: Any) -> None:
        walk.add_properties(struct, self.names)


def skipping(*names: str) -> Reader:
    """A reader of all properties but these."""
    return _Skipping(frozenset(names))


_ALL = skipping()


def _properties_of(rna: Any, skipped: Collection[str]) -> _Properties:
    found: dict[str, list[Any]] = {field: [] for field in _Properties._fields}
    for prop in rna.properties:
        name, kind = prop.identifier, prop.type
        if name in _NEVER_COUNTED or name in skipped or name.startswith("bl_"):
            continue
        if kind in _NUMBER_TYPES:
            found["arrays" if prop.is_array else "numbers"].append(name)
            found["columns"].append((name, _NUMBER_TYPES[kind], prop.array_length))
        elif kind in ("STRING", "ENUM"):
            found["flag_sets" if prop.is_enum_flag else "texts"].append(name)
        # To look at an add-on's group of settings would add it to the data-block.
        elif not (prop.is_runtime and isinstance(rna, (bpy.types.ID, *_BONES))):
            found["pointers" if kind == "POINTER" else "collections"].append(name)
    return _Properties(*map(tuple, found.values()))


def _flat(array: Any) -> object:
    """A vector, a matrix or one of Blender's arrays as tuples."""
    values = array[:]
    return [_flat(row) for row in values] if values and hasattr(values[0], "__len__") else values
