"""Keeps an armature's edit bones through a trip out of Edit Mode and back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..data.arrays import numbers

_VECTORS = ("head", "tail")
_NUMBERS = ("roll", "head_radius", "tail_radius")
_FLAGS = ("select", "select_head", "select_tail")
# Blender deletes a bone of this length or less, with its constraints, on leaving Edit Mode.
_DELETED_LENGTH = 1e-6
_STAND_IN_LENGTH = 1e-4


@contextmanager
def edit_bones_kept(armature: Any) -> Iterator[None]:
    """Blender would delete bones of no length, round the others and forget which ends are selected.

    Values go in bulk, since setting one also moves the connected and the mirrored bone.
    """
    bones = armature.edit_bones
    index_of = {name: index for index, name in enumerate(bones.keys())}
    values = {name: _read(bones, name) for name in (*_VECTORS, *_NUMBERS, *_FLAGS)}
    heads, tails = values["head"], values["tail"].copy()
    too_short = np.linalg.norm(tails - heads, axis=1) <= 2 * _DELETED_LENGTH
    tails[too_short, 1] += _STAND_IN_LENGTH * np.abs(heads[too_short]).max(axis=1, initial=1.0)
    bones.foreach_set("tail", tails.ravel())
    try:
        yield
    finally:
        bones = armature.edit_bones
        order = [index_of[bone.name] for bone in bones]
        for name, column in values.items() if order else ():
            bones.foreach_set(name, column[order].ravel())


def _read(bones: Any, name: str) -> Any:
    return numbers(bones, name, bool if name in _FLAGS else np.float32, 3 if name in _VECTORS else 1)
