"""Plays takes, and reads on each frame whatever Blender has evaluated again."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...asset.posing import with_descendants
from ...motion.between_frames import PROBE
from ...unity.batch.arrays import Floats
from ..animation.clips import Take
from ..animation.dependencies.independent import Playing, independent_groups
from ..animation.dependencies.simulations import has_unbaked_simulation, run_up_to
from ..animation.player import TakePlayer
from ..animation.sampler import Rows, sample_frames, sample_object
from ..data.arrays import matrices
from ..data.context import SceneContext
from ..data.objects import children_by_parent
from .known_frames import KnownFrames
from .mesh.shape_keys import shape_weights

# Frames are sampled and converted in runs of about this many nodes times frames, which bounds the memory used.
_RUN_SIZE, _SHORTEST_RUN, _LONGEST_RUN = 20_000, 8, 250
_INSTANCES = "instances"


class Moments(NamedTuple):
    """The moments at which a take is sampled."""

    whole_frames: range
    keys_per_frame: int = 1
    is_probed: bool = False
    """Whether a further sample, the probe, follows each key, to tell what happens before the next key."""

    @property
    def frames(self) -> Floats:
        steps = self.keys_per_frame
        keys: Floats = np.arange(steps * self.whole_frames[0], steps * self.whole_frames[-1] + 1, dtype=np.float64)
        return (np.column_stack([keys, keys + PROBE]).ravel()[:-1] if self.is_probed else keys) / steps


class Run(NamedTuple):
    """The samples of some frames of a take. One with fewer rows than that was in its base pose on the first frames."""

    part: slice
    """Which of the frames of the take's `Moments` it holds."""
    samples: Mapping[Any, Rows]
    """By data-block, a row from `sample_data_block` for each frame. Those in their base pose throughout are missing."""
    instances: list[Any]
    """What `Instancing.sample` gave."""


class Instancing(NamedTuple):
    """The objects that make instances or are instanced, and the function that reads the instances once one changes."""

    objects: Collection[Any] = ()
    sample: Callable[[], Any] = list


def sample_data_block(data_block: Any) -> Any:
    """The present state of an object, a camera or a set of shape keys, as a row of numbers."""
    if isinstance(data_block, bpy.types.Object):
        return sample_object(data_block)
    return [data_block.lens] if isinstance(data_block, bpy.types.Camera) else shape_weights(data_block)


def run_length(nodes: int) -> int:
    """How many frames of so many nodes to work on at once."""
    return min(max(_RUN_SIZE // max(nodes, 1), _SHORTEST_RUN), _LONGEST_RUN)


class TakeSampler:
    """Samples data-blocks in takes, and guesses at no motion. Make it while the scene shows its base pose."""

    def __init__(
        self,
        scene_context: SceneContext,
        player: TakePlayer,
        updated: dict[Any, bool],
        data_blocks: Iterable[Any],
        nodes: int,
        instancing: Instancing = Instancing(),  # noqa: B008
        watched: Iterable[Any] = (),
    ) -> None:
        """`updated` comes from `updates_collected`, and `nodes` is how many objects and bones there are to read.

        The `watched` objects are read on every frame, since their channels may change while they stay in place.
        """
        self._scene_context, self._player, self._updated = scene_context, player, updated
        self._run_length, self._watched = run_length(nodes), set(watched)
        self._instancing, self._sample_instances = set(instancing.objects), instancing.sample
        self.base = {each: np.array(sample_data_block(each)) for each in dict.fromkeys([*data_blocks, *self._watched])}
        """The sample of each data-block in the base pose."""
        self._fingerprints: dict[Any, Any] = {each: _fingerprint(each) for each in self.base}
        self._known: dict[str, KnownFrames] = defaultdict(partial(KnownFrames, self.base))
        self.has_simulation = has_unbaked_simulation(scene_context.scene)
        self._displaced: set[Any] = set()
        updated.clear()

    def runs(self, moments: Mapping[Take, Moments]) -> Iterator[tuple[Take, Run]]:
        """Play these takes. Each one's runs come in order, but those of takes that play at once come in turn."""
        takes = list(moments)
        playing = [Playing(moments[take], [*take.data_blocks, *take.playing_along], take.actions) for take in takes]
        stands_still = cache(self._stands_still)
        for group in independent_groups(self._scene_context, playing, self._instancing):
            shared = moments[takes[min(group)]]
            if len(group) > 1 and stands_still(shared):
                yield from self._runs_together({takes[index]: changed for index, changed in group.items()}, shared)
                continue
            for index in group:
                yield from self._runs_together({takes[index]: None}, shared)

    def remember_keys(self, take: Take, frames: Floats, run: Run) -> None:
        """Keep the samples that a run with probes has on its keys, for the takes of this name at a higher rate."""
        if not self._instancing:
            of_run = frames[run.part].tolist()
            known = {data_block: rows for data_block, rows in run.samples.items() if data_block in self.base}
            self._known[take.name].add(of_run, known, range(run.part.start % 2, len(of_run), 2))

    def _runs_together(self, reach: Mapping[Take, set[Any] | None], moments: Moments) -> Iterator[tuple[Take, Run]]:
        """Play takes at the same time. `reach` has the data-blocks that each can change, or None for all."""
        takes, frames = list(reach), moments.frames.tolist()
        if self.has_simulation:
            self._player.show_together(takes, frames[0])
            run_up_to(self._scene_context, frames[0])
        for start in range(0, len(frames), self._run_length):
            part = slice(start, min(start + self._run_length, len(frames)))
            of_run, known = frames[part], [self._known[take.name] for take in takes]
            new = [index for index, frame in enumerate(of_run) if not all(frame in each for each in known)]
            samples, instances = self._played(takes, [of_run[index] for index in new]) if new else ({}, [])
            for take, data_blocks in reach.items():
                of_take = samples
                if data_blocks is not None:
                    of_take = {each: samples[each] for each in data_blocks if each in samples}
                if len(new) < len(of_run):
                    of_take = self._known[take.name].completed(of_run, new, of_take)
                yield take, Run(part, of_take, instances if data_blocks is None else [])

    def _played(self, takes: Sequence[Take], frames: Sequence[float]) -> tuple[dict[Any, Rows], list[Any]]:
        """The samples of what has left its base pose on these frames, and those of the instances."""
        read = sample_frames(frames, partial(self._player.show_together, takes), self._readers)
        instances = read.pop(_INSTANCES, [])
        self._displaced = self._displaced_among(read)
        return {data_block: np.array(rows) for data_block, rows in read.items()}, instances

    def _stands_still(self, moments: Moments) -> bool:
        """Whether everything keeps its base pose while no take plays. What moves by itself belongs in every clip."""
        for frame in moments.whole_frames:
            self._player.show_together([], frame)
            evaluated = self._displaced | (self._updated.keys() & self.base.keys())
            self._updated.clear()
            self._displaced = self._displaced_among(evaluated)
            if self._displaced or not evaluated.isdisjoint(self._instancing):
                self._displaced |= evaluated & self._instancing
                return False
        return True

    def _displaced_among(self, data_blocks: Iterable[Any]) -> set[Any]:
        return {data_block for data_block in data_blocks if _fingerprint(data_block) != self._fingerprints[data_block]}

    def _readers(self) -> dict[Any, Callable[[], Any]]:
        """A function to sample each data-block that may have left its base pose on the frame just shown."""
        evaluated = self._updated.keys() & self.base.keys()
        changed = self._watched | self._displaced | (evaluated - self._still_among(evaluated))
        self._updated.clear()
        self._displaced = set()
        readers: dict[Any, Callable[[], Any]] = {
            data_block: partial(sample_data_block, data_block) for data_block in changed
        }
        if not changed.isdisjoint(self._instancing):
            readers[_INSTANCES] = self._sample_instances
        return readers

    def _still_among(self, evaluated: set[Any]) -> set[Any]:
        """The objects without bones that are still in their base pose, as is all that they hang from.

        Assigning an action makes Blender evaluate every object again, and so does posing a rig with its skins. So most
        of `evaluated` may not have moved.
        """
        objects = (each for each in evaluated - self._instancing if isinstance(each, bpy.types.Object))
        in_place = (obj for obj in objects if obj.matrix_world == self._fingerprints[obj][0])
        children = children_by_parent([obj for obj in in_place if obj.parent_type != "BONE"])
        return {obj for obj in with_descendants(children, children.get(None, ())) if not obj.pose}


def _fingerprint(data_block: Any) -> object:
    """A value that is equal for equal poses of a data-block."""
    if not isinstance(data_block, bpy.types.Object):
        return sample_data_block(data_block)
    return data_block.matrix_world.copy(), data_block.pose and matrices(data_block.pose.bones, "matrix").tobytes()
