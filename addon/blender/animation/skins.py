"""Switches skins off while frames are sampled, since deforming them is most of a frame's cost."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import bpy

from ..scope.export_filter import armature_modifiers
from ..state.restore import set_temporarily

# Switching these off cannot disturb a simulation, an instance or anything but the mesh itself.
_PLAIN_MODIFIERS = frozenset(
    {"ARMATURE", "ARRAY", "BEVEL", "EDGE_SPLIT", "MASK", "MIRROR", "SOLIDIFY", "SUBSURF", "TRIANGULATE", "WELD"}
    | {"CORRECTIVE_SMOOTH", "WEIGHTED_NORMAL"}
)


def mute_skins(objects: Iterable[Any], undo: ExitStack) -> None:
    """Until `undo` closes. A skin stays on if something else may follow its vertices, or collide with it."""
    plain = [obj for obj in objects if armature_modifiers(obj) and _is_plain(obj)]
    users = bpy.data.user_map(subset=plain, value_types={"OBJECT", "NODETREE"}) if plain else {}
    for obj in (obj for obj in plain if users[obj] <= {obj}):
        for modifier in obj.modifiers:
            set_temporarily(undo, modifier, "show_viewport", False)


def _is_plain(obj: Any) -> bool:
    return not (obj.is_instancer or obj.rigid_body) and all(own.type in _PLAIN_MODIFIERS for own in obj.modifiers)
