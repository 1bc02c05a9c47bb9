"""Spares Blender the curves that hold one value throughout.

Artists key every channel of every control, and most never change. Blender looks up each curve's property anew on
every frame, which is two thirds of the time that a frame of a Rigify character takes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any

import bpy
import numpy as np

from ...unity.batch.arrays import Flags
from ..data.actions import action_constraint_owners, animated_data_blocks, curve_collection, slots_in, strips_of
from ..data.arrays import numbers
from ..data.context import SceneContext
from .clips import Take
from .keys.curves import holds_one_value

_ADD_ON = __name__.rpartition(".blender.")[0]
# A new rotation mode converts the rotation, and a constraint's `mute` is its `enabled` too.
_SET_OTHERS = "rotation_mode", ".mute"
# The curves that are known to set nothing else: transforms, bendy bones, influences and custom properties.
_PLAIN = re.compile(r'(\b(location|rotation_(euler|quaternion|axis_angle)|scale|bbone_\w+|influence)|"\])$')


class FlatCurves:
    """Mutes the flat curves of rigs in Blender's evaluated copies of their actions. The artist's own stay as they are.

    Make it before any action is taken off its object.
    """

    def __init__(self, scene_context: SceneContext, takes: Sequence[Take]) -> None:
        self._scene_context, self._flat = scene_context, cache(_flat_curves)
        self._skippable: dict[Take, list[tuple[Any, Any]]] = {}
        """For each take, the actions and slots that its rigs play, if nothing else can play them meanwhile."""
        with_rigs = [take for take in takes if any(getattr(data_block, "pose", None) for data_block in take.slots)]
        if not with_rigs or _has_frame_scripts():
            return
        constrained, users = action_constraint_owners(), _users_of_actions()
        for take in with_rigs:
            # In a strip or a constraint, a muted curve would let through what lies below it.
            self._skippable[take] = [
                (take.action_of(rig), slot)
                for rig, slot in take.slots.items()
                if getattr(rig, "pose", None)
                and curve_collection(take.action_of(rig), slot)
                and take.action_of(rig) not in constrained
                and users[take.action_of(rig)] <= take.slots.keys()
            ]

    def skip(self, takes: Iterable[Take], undo: ExitStack) -> None:
        """Skip the flat curves of these takes until `undo` closes. A frame of them must have set the values."""
        for take in takes:
            for action, slot in self._skippable.get(take, ()):
                muted = numbers(curve_collection(action, slot), "mute", np.bool_)
                undo.callback(self._set_muted, action, slot, muted)
                self._set_muted(action, slot, muted | self._flat(action, slot, tuple(take.slots)))

    def _set_muted(self, action: Any, slot: Any, muted: Flags) -> None:
        """`foreach_set` does not tell Blender of the change, so Blender keeps the copy as it is."""
        shown = action.evaluated_get(self._scene_context.view_layer.depsgraph)
        if shown.is_evaluated:
            shown_slot = list(slots_in(shown))[list(slots_in(action)).index(slot)]
            curve_collection(shown, shown_slot).foreach_set("mute", muted)


def _has_frame_scripts() -> bool:
    """Whether a script runs on each frame. It may move bones, and count on their keys to put them back."""
    handlers: list[Any] = [*bpy.app.handlers.frame_change_pre, *bpy.app.handlers.frame_change_post]
    return not all(str(getattr(handler, "__module__", "")).startswith(f"{_ADD_ON}.") for handler in handlers)


def _users_of_actions() -> dict[Any, set[Any]]:
    """For each action, the data-blocks that have it as their active action or in an NLA strip."""
    users = defaultdict(set)
    for data_block in animated_data_blocks():
        for user in (data_block.animation_data, *strips_of(data_block.animation_data)):
            users[user.action].add(data_block)
    return users


def _flat_curves(action: Any, slot: Any, data_blocks: Sequence[Any]) -> Flags:
    """Which curves of a slot are flat. One below a driver does not count, since the driver may read what it sets."""
    curves = curve_collection(action, slot)
    drivers = (driver for data_block in data_blocks for driver in data_block.animation_data.drivers)
    driven = {driver.data_path for driver in drivers}
    channels = {(curve.data_path, curve.array_index) for curve in curves}
    are_plain = len(channels) == len(curves) and all(_PLAIN.search(path) for path, _ in channels)
    # Where two things set one value, the last one wins, and muting any curve can change Blender's order.
    if not are_plain or any(path.endswith(_SET_OTHERS) for path in driven):
        return np.zeros(len(curves), dtype=np.bool_)
    return np.array([holds_one_value(curve) and curve.data_path not in driven for curve in curves], dtype=np.bool_)
