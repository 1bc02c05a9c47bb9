"""Keeps what the check of keys has worked out from each action, for an export in which that action is the same."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...blender.animation.keys.tracks import ActionLayer, KeyedPoses, KeyedRotation, target_of
from ...blender.data.arrays import numbers
from ...blender.data.context import SceneContext
from ...blender.digest import Digests
from ...blender.extract.take_memory import options_digest
from ...blender.state.remembered import recall, remember
from ...checks.fault import Fault
from ...files.value_digests import value_digest
from ...findings import Plot
from ...motion.flips import Flip
from ...settings import Settings

_BYTES_PER_TRACK, _BYTES_PER_FAULT = 1000, 30_000

PlottedFault = tuple[Fault, Callable[[], Plot]]


class _Kept(NamedTuple):
    doubtful: set[str | None]
    """The bones that have faults, or whose check depends on more than the action. None stands for the object."""
    flips: dict[object, list[Flip]]
    faults: dict[object, list[PlottedFault]]


class ActionMemory:
    """What is known of the keys that one object has in one action. Without a `key`, nothing is, and nothing is kept."""

    def __init__(self, key: bytes | None = None) -> None:
        self._key, self._now = key, _Kept(set(), {}, {})
        self._earlier: _Kept | None = recall(key) if key else None

    def to_check(self, bones: Iterable[str | None]) -> list[str | None]:
        """Those of the bones that are not known to be without faults."""
        return [bone for bone in bones if self._earlier is None or bone in self._earlier.doubtful]

    def doubt(self, bone: str | None) -> None:
        """Have the next export check this bone again."""
        self._now.doubtful.add(bone)

    def flips(self, keyed: KeyedRotation, poses: KeyedPoses, find: Callable[[], list[Flip]]) -> list[Flip]:
        """The flips of a track: those from before, or else the ones that `find` gives.

        They are not kept if `find` looks at the `poses` of other actions.
        """
        key, reads = _key_of(keyed), poses.reads
        flips = self._earlier.flips[key] if self._earlier and key in self._earlier.flips else find()
        if poses.reads == reads:
            self._now.flips[key] = flips
        if flips or poses.reads > reads:
            self.doubt(keyed.bone)
        return flips

    def faults(
        self, keyed: KeyedRotation, flips: Sequence[Fault], find: Callable[[], list[PlottedFault]]
    ) -> list[PlottedFault]:
        """The faults of a track whose flips are these faults: those from before, or else the ones that `find` gives."""
        key = _key_of(keyed), *flips
        faults = self._earlier.faults[key] if self._earlier and key in self._earlier.faults else find()
        self._now.faults[key] = faults
        if faults or not all(keyed.track.curves):
            self.doubt(keyed.bone)
        return faults

    def keep(self) -> None:
        if self._key:
            size = sum(_BYTES_PER_TRACK + _BYTES_PER_FAULT * len(faults) for faults in self._now.faults.values())
            remember(self._key, self._now, size)


def _key_of(keyed: KeyedRotation) -> object:
    """Tells a track from the others of its action, and from itself with other values in its unkeyed channels."""
    track = keyed.track
    held = tuple(value for value, curve in zip(track.held.tolist(), track.curves, strict=True) if curve is None)
    return keyed.bone, keyed.name, track.span, track.offset, track.stretch, held


class KeyMemory:
    """Gives the memory of each action that an export checks."""

    def __init__(self, scene_context: SceneContext, thresholds: Settings, digests: Digests) -> None:
        self._scene, self._thresholds, self._digests = scene_context.scene, thresholds, digests
        self._of_objects: dict[Any, bytes] = {}

    def of(self, uses: Sequence[ActionLayer], bones: Sequence[str | None]) -> ActionMemory:
        """The memory for the layers in which an object plays one action. `bones` are all that are checked in it."""
        # Only a rig has enough curves to gain by this.
        if not (obj := uses[0].obj).pose:
            return ActionMemory()
        layers = [(layer_digest(layer, self._digests), layer.is_assigned) for layer in uses]
        if not all(digest for digest, _ in layers):
            return ActionMemory()
        if obj not in self._of_objects:
            self._of_objects[obj] = self._rig_digest(obj, bones)
        return ActionMemory(value_digest("keys", self._of_objects[obj], layers))

    def _rig_digest(self, rig: Any, bones: Sequence[str | None]) -> bytes:
        modes = [(bone, target_of(rig, bone).rotation_mode) for bone in bones]
        rest = rig.data.bones
        parents = [(bone.name, bone.parent and bone.parent.name) for bone in rest]
        ends = [numbers(rest, name, np.float32, 3) for name in ("head_local", "tail_local")]
        timeline = self._scene.frame_start, self._scene.frame_end
        return value_digest(rig.name_full, modes, parents, ends, timeline, options_digest(self._thresholds))


def layer_digest(layer: ActionLayer, digests: Digests) -> bytes | None:
    """A digest of the keys of a layer, and of the frames on which it plays them."""
    found = digests.of([layer.user if layer.is_strip else layer.action])
    slot = layer.slot and layer.slot.identifier
    return found and value_digest(found, layer.obj.name_full, slot, layer.offset, layer.stretch)
