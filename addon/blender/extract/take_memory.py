"""Keeps what an export has worked out from each take, for a later export in which that take is known to be the same."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import bpy

from ...files.value_digests import value_digest
from ...settings import Settings
from ..animation.clips import Take
from ..data.actions import animated_data_blocks
from ..data.context import SceneContext
from ..digest import Digests
from ..digest.clips import Plays, clip_digests
from ..state.remembered import recall, remember

_WITHOUT_OLD_FILE: dict[str, Any] = {
    "chosen": frozenset(),
    "match": False,
    "importer_facts": None,
    "named_takes": (),
    "old_files": None,
}


class TakeMemory:
    """A key for each take that can be known to be unchanged, and the results that are kept under those keys."""

    def __init__(self, keys: dict[Take, bytes]) -> None:
        self._keys = keys

    @classmethod
    def of(
        cls,
        scene_context: SceneContext,
        settings: Settings,
        objects: Iterable[Any],
        takes: Sequence[Take],
        digests: Digests | None,
    ) -> "TakeMemory":
        """Call it just after making the TakePlayer. Without the `digests` of an export, nothing is kept."""
        if digests is None:
            return cls({})
        if takes:
            _refresh_evaluated_copies(takes)
        found = zip(takes, clip_digests(scene_context, objects, list(map(_plays, takes)), digests), strict=True)
        options = options_digest(settings)
        return cls({take: value_digest(digest, options, _description(take)) for take, digest in found if digest})

    def __bool__(self) -> bool:
        return bool(self._keys)

    def given(self, *facts: object) -> "TakeMemory":
        """The memory of one kind of result. `facts` name that kind, and are all else that such a result depends on."""
        common = value_digest(facts) if self._keys else b""
        return TakeMemory({take: value_digest(key, common) for take, key in self._keys.items()})

    def recall(self, take: Take, *facts: object) -> Any:
        """The result that was kept for a take with the same `facts`, or None."""
        return recall(value_digest(self._keys[take], facts)) if take in self._keys else None

    def remember(self, take: Take, result: object, size: int, *facts: object) -> None:
        """Keep a result of about `size` bytes. It must hold no Blender data, and nothing may change it afterward."""
        if take in self._keys:
            remember(value_digest(self._keys[take], facts), result, size)


def options_digest(settings: Settings) -> bytes:
    """A digest of the settings without what they say of the old file, which the first export to a path lacks."""
    return value_digest(replace(settings, **_WITHOUT_OLD_FILE))


def _refresh_evaluated_copies(takes: Sequence[Take]) -> None:
    """Have Blender play the data that the digest reads. It misses `foreach_set`, and a script's custom property.

    A take would otherwise be recorded from the old values, and be kept under the digest of the new ones.
    """
    drivers = (curve.driver for data_block in animated_data_blocks() for curve in data_block.animation_data.drivers)
    targets = (target for driver in drivers for variable in driver.variables for target in variable.targets)
    read = {target.id for target in targets if target.id and '["' in target.data_path}
    rigs = {data_block for take in takes for data_block in take.data_blocks if getattr(data_block, "pose", None)}
    for data_block in (*read, *bpy.data.actions, *(rig.data for rig in rigs)):
        data_block.update_tag()


def _plays(take: Take) -> Plays | None:
    if take.playing_along:
        return None
    return {
        **{data_block: (take.action_of(data_block), slot) for data_block, slot in take.slots.items()},
        **take.strips,
    }


def _description(take: Take) -> Take:
    """The take without its Blender data."""
    return replace(take, action=take.action and take.action.name, slots={}, strips={}, other_actions={})
