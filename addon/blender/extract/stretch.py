"""Finds the bones that must hand their scale to a leaf, because they would skew or be skewed by another bone.

A Transform holds no skew. But a bone that is stretched and whose child is turned without inheriting all of that
stretch, as under Stretch To or IK, skews the child. So the bone's node stays unscaled, and a leaf below it takes its
scale, its weights and the objects that it carries. If the bone is itself skewed, a second node goes above the leaf.

Almost any control rig could stretch, so this is measured on the frames of the clips, and not told from constraints.
"""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...settings import Settings
from ...unity import batch
from ...unity.batch.arrays import Flags, Floats
from ...unity.batch.matrices import SKEW_TOLERANCE, affine, skew
from ..animation.clips import Take, animation_sources
from ..animation.dependencies.movers import Movers
from ..animation.dependencies.simulations import has_unbaked_simulation, run_up_to
from ..animation.keys.curves import key_points
from ..animation.player import TakePlayer
from ..animation.sampler import ObjectMotion, Rows, mute_skins, sample_frames, sample_object
from ..data.actions import all_curves, drivers_and_curves
from ..data.arrays import matrices, numbers
from ..data.context import SceneContext
from ..scope.export_filter import deforming_bones
from .sampled_takes import TakeSamples
from .skeleton import game_skeleton
from .take_memory import TakeMemory
from .take_sampler import run_length

# The share by which the lengths of a bone's axes must differ, or the cosine between them, to count as a stretch.
_LEAST_STRETCH = SKEW_TOLERANCE / 2
# A rig gains leaves once a bone is skewed by this cosine, which moves a point a metre away by a millimetre.
_VISIBLE_SKEW = 2e-3
_SCALING = frozenset({"STRETCH_TO", "MAINTAIN_VOLUME", "SPLINE_IK", "TRANSFORM", "ACTION", "LIMIT_SCALE", "COPY_SCALE"})
_PASSING_ON_SCALE = frozenset({"COPY_TRANSFORMS", "CHILD_OF", "ARMATURE"})


class StretchLeaf(NamedTuple):
    """The names of the nodes that an export adds below a stretched bone."""

    name: str
    skew_name: str | None
    """The node between the bone and the leaf, if the bone is ever skewed within its rig."""


class Stretches(NamedTuple):
    """What some poses do to the bones of a rig. Each array has a flag for each bone."""

    is_stretched: Flags
    is_skewed: Flags
    """Within its rig."""
    is_skewed_by_parent: Flags
    has_visible_skew: bool


class RigStretch:
    """Collects how the bones of one rig are stretched, pose by pose, and tells which of them need a leaf."""

    def __init__(self, rig: Any, settings: Settings) -> None:
        self._rig, self._settings = rig, settings
        self._is_stretched, self._is_skewed, self._is_skewed_by_parent = np.zeros((3, len(rig.pose.bones)), np.bool_)
        self._has_visible_skew = False
        self._parents: dict[int, int] | None = None

    @property
    def premises(self) -> object:
        """What the measure of a pose depends on, besides the rig."""
        return self._parents_in_file(), self._can_be_stretched

    def add_present_pose(self) -> None:
        if are_stretched(matrices(self._rig.pose.bones, "matrix")[:, :3, :3].astype(np.float64)).any():
            self.add(self.stretches_in(sample_object(self._rig)[None]))

    def add(self, stretches: Stretches) -> None:
        self._is_stretched |= stretches.is_stretched
        self._is_skewed |= stretches.is_skewed
        self._is_skewed_by_parent |= stretches.is_skewed_by_parent
        self._has_visible_skew |= stretches.has_visible_skew

    @np.errstate(all="ignore")
    def stretches_in(self, samples: Rows) -> Stretches:
        """Measure these samples of the rig. Those in which no bone is stretched tell nothing."""
        axes = ObjectMotion(self._rig, samples).bone_poses()[..., :3, :3]
        is_stretched = are_stretched(axes.reshape(-1, 3, 3)).reshape(axes.shape[:2])
        is_skewed, by_parent = np.zeros((2, axes.shape[1]), np.bool_)
        if not (telling := is_stretched.any(axis=1)).any():
            return Stretches(is_stretched.any(axis=0), is_skewed, by_parent, False)
        motion, axes = ObjectMotion(self._rig, samples[telling]), axes[telling]
        poses, parents = affine(np.nan_to_num(axes, posinf=0.0, neginf=0.0)), self._parents_in_file()
        bones, above = list(parents), np.array(list(parents.values()), dtype=np.intp)
        skews = skew(batch.inverse(np.where(above[:, None, None] < 0, np.eye(4), poses[:, above])) @ poses[:, bones])
        is_skewed, by_parent[bones] = (skew(poses) > _LEAST_STRETCH).any(axis=0), (skews > SKEW_TOLERANCE).any(axis=0)
        median_scales = batch.magnitude(motion.world[:, :3, :3].sum(axis=2))[:, None] / np.sqrt(3)
        lengths = (batch.magnitude(axes[..., 1]) * self._rest_lengths * median_scales)[:, bones]
        shows = (skews * np.maximum(lengths, 1.0) > _VISIBLE_SKEW).any(axis=1)
        has_cause = shows.any() and (self._can_be_stretched or _are_uneven(motion.bone_values("scale")[shows]))
        return Stretches(is_stretched.any(axis=0), is_skewed, by_parent, bool(has_cause))

    @cached_property
    def _rest_lengths(self) -> Floats:
        return np.array([posed.bone.length for posed in self._rig.pose.bones])

    @cached_property
    def _can_be_stretched(self) -> bool:
        return _has_stretching_constraint(self._rig)

    def leaves(self) -> dict[str, StretchLeaf]:
        """The leaves by the names of their bones: those that the old file has, and those that the poses need."""
        old_bones = self._settings.old_bones
        if not (old_bones or self._has_visible_skew):
            return {}
        names = self._rig.pose.bones.keys()
        kept = {}
        for bone, name in enumerate(names):
            if (leaf := _leaf_in_old_file(self._rig, name, old_bones)) is not None:
                kept[bone] = leaf
        may_need_more = self._has_visible_skew or (kept and (self._is_skewed | self._is_skewed_by_parent).any())
        if not (may_need_more and may_gain_leaves(self._rig, self._settings)):
            return {names[bone]: leaf for bone, leaf in kept.items()}
        leaves = {}
        for bone in self._unscaled_bones(kept):
            skew_name = _unused_name(self._rig, f"{names[bone]}_Skew") if self._is_skewed[bone] else None
            new = StretchLeaf(_unused_name(self._rig, f"{names[bone]}_Stretch"), skew_name)
            leaves[names[bone]] = kept.get(bone, new)
        return leaves

    def _unscaled_bones(self, kept: Iterable[int]) -> set[int]:
        """The bones whose nodes must be unscaled, beginning with the `kept` ones.

        An unscaled node needs a parent that is not stretched. And it no longer passes on the stretch by which a child
        may be skewed within the rig, so such a child needs a leaf too.
        """
        parents, children = self._parents_in_file(), defaultdict(list)
        for bone, parent in parents.items():
            children[parent].append(bone)
        skewed = np.flatnonzero(self._is_skewed_by_parent).tolist()
        pending = [bone for bone in kept if bone in parents]
        pending += [bone for bone in skewed if self._is_skewed[bone]]
        pending += [parents[bone] for bone in skewed if parents[bone] >= 0 and self._is_stretched[parents[bone]]]
        unscaled: set[int] = set()
        for bone in pending:
            if bone not in unscaled:
                unscaled.add(bone)
                pending += [child for child in children[bone] if self._is_skewed[child]]
                if parents[bone] >= 0 and self._is_stretched[parents[bone]]:
                    pending.append(parents[bone])
        return unscaled

    def _parents_in_file(self) -> dict[int, int]:
        """For each bone that the file has, the index of the bone that it hangs from there, or −1."""
        if self._parents is None:
            rig, settings, posed = self._rig, self._settings, self._rig.pose.bones
            if settings.rig != "as-is":
                by_name = game_skeleton(rig, settings.socket_names)
            else:
                written = deforming_bones(rig) if settings.deform_only else set(posed.keys())
                by_name = {bone.name: bone.parent and bone.parent.name for bone in posed if bone.name in written}
            index_of = {None: -1} | {name: index for index, name in enumerate(posed.keys())}
            self._parents = {index_of[name]: index_of[parent] for name, parent in by_name.items()}
        return self._parents


class StretchSurvey:
    """Measures the rigs whose bones may skew. Make it before a TakePlayer takes the actions off their objects."""

    def __init__(
        self, scene_context: SceneContext, settings: Settings, takes: Sequence[Take], objects: Iterable[Any]
    ) -> None:
        self._scene_context = scene_context
        rigs = [obj for obj in objects if obj.pose] if takes and settings.has_true_up_style else []
        self.by_rig = {rig: RigStretch(rig, settings) for rig in rigs if _may_skew(rig, settings, takes)}
        self._takes: list[Take] = []
        if self.by_rig:
            sources = set(animation_sources(list(self.by_rig)))
            sources.update(Movers(scene_context.scene).outside(sources))
            self._takes = [take for take in takes if take.is_timeline or not sources.isdisjoint(take.data_blocks)]

    def measure(
        self, player: TakePlayer, sampled: Mapping[Take, TakeSamples], memory: TakeMemory
    ) -> Generator[str, None, None]:
        """Measure the takes that move these rigs, yielding progress texts. Those that are not known are played."""
        by_name = {rig.name_full: stretch for rig, stretch in self.by_rig.items()}
        memory = memory.given("stretch", [(name, stretch.premises) for name, stretch in by_name.items()])
        known = {take: found for take in self._takes if (found := memory.recall(take)) is not None}
        with ExitStack() as undo:
            if not all(take in sampled or take in known for take in self._takes):
                mute_skins(self._scene_context.scene.objects, undo)
            for take in self._takes:
                if take not in known:
                    known[take] = [(rig.name_full, each) for rig, each in self.of_take(take, player, sampled.get(take))]
                    memory.remember(take, known[take], sum(3 * each.is_skewed.nbytes for _, each in known[take]))
                for name, stretches in known[take]:
                    by_name[name].add(stretches)
                yield f"Measuring the stretch in {take.name}"

    def of_take(self, take: Take, player: TakePlayer, samples: TakeSamples | None) -> list[tuple[Any, Stretches]]:
        """What the whole frames of a take do to each rig, with an entry for each run of frames."""
        runs = self._whole_frames(samples) if samples else self._played(take, player)
        return [(rig, self.by_rig[rig].stretches_in(rows)) for rig, rows in runs if len(rows)]

    def _whole_frames(self, samples: TakeSamples) -> Iterator[tuple[Any, Rows]]:
        for run in samples.runs(self.by_rig):
            is_whole = samples.frames[run.part] % 1 == 0
            yield from ((rig, rows[is_whole[-len(rows) :]]) for rig, rows in run.samples.items())

    def _played(self, take: Take, player: TakePlayer) -> Iterator[tuple[Any, Rows]]:
        if has_unbaked_simulation(self._scene_context.scene):
            player.show(take, take.first)
            run_up_to(self._scene_context, take.first)
        length = run_length(sum(len(rig.pose.bones) for rig in self.by_rig))
        readers = {rig: partial(sample_object, rig) for rig in self.by_rig}
        for start in range(0, len(take.frames), length):
            run = sample_frames(take.frames[start : start + length], partial(player.show, take), lambda: readers)
            yield from ((rig, np.array(rows)) for rig, rows in run.items())


def may_gain_leaves(rig: Any, settings: Settings) -> bool:
    """Whether the export gives a rig's bones the leaves that they need.

    It does not over a file whose bones are stretched without leaves, since the project may rely on their scale. Nor
    does it over one with leaf bones at the tails, which would have to move below the new leaves.
    """
    old = settings.old_files
    if not settings.has_true_up_style:
        return False
    if old is None or old.bones.keys().isdisjoint(rig.pose.bones.keys()):
        return True
    if settings.leaf_bones:
        return False
    return _has_old_leaves(rig, settings) or not old.has_stretched_bones()


def may_leave_parents(rig: Any, settings: Settings) -> bool:
    """Whether some bone may do other than follow its parent in the file. If none does, no stretch can skew any."""
    if settings.rig != "as-is" or any(bone.constraints for bone in rig.pose.bones) or _has_old_leaves(rig, settings):
        return True
    return not all(bone.inherit_scale == "FULL" and bone.use_inherit_rotation for bone in rig.data.bones)


def _has_old_leaves(rig: Any, settings: Settings) -> bool:
    return any(_leaf_in_old_file(rig, bone.name, settings.old_bones) for bone in rig.pose.bones)


def _leaf_in_old_file(rig: Any, bone: str, old_bones: Mapping[str, str | None]) -> StretchLeaf | None:
    name = f"{bone}_Stretch"
    while name in old_bones and name in rig.pose.bones:
        name += "_"
    if (parent := old_bones.get(name)) == bone:
        return StretchLeaf(name, None)
    return StretchLeaf(name, parent) if parent and old_bones.get(parent) == bone else None


def _unused_name(rig: Any, name: str) -> str:
    while name in rig.pose.bones or name in bpy.data.objects:
        name += "_"
    return name


def are_stretched(axes: Floats) -> Flags:
    """Which of these 3×3 matrices are more than a rotation and an even scale."""
    products = axes.swapaxes(1, 2) @ axes
    sizes = np.trace(products, axis1=1, axis2=2)[:, None, None] / 3
    return np.asarray((np.abs(products - sizes * np.eye(3)) > _LEAST_STRETCH * sizes).any(axis=(1, 2)))


def _may_skew(rig: Any, settings: Settings, takes: Sequence[Take]) -> bool:
    """Whether something can stretch a bone, while some bone may not simply follow its parent in the file."""
    if not may_leave_parents(rig, settings):
        return False
    actions = {action for take in takes for action in take.actions if action}
    curves = [drivers_and_curves(rig), *map(all_curves, actions)]
    return has_cause_of_stretch(rig) or any(map(_may_scale_unevenly, curves))


def has_cause_of_stretch(rig: Any) -> bool:
    """Whether a bone has a constraint that can stretch it, or an uneven scale in the present pose.

    Without one, a stretch is only the error of Blender's IK solver, which is no reason to add nodes.
    """
    return _has_stretching_constraint(rig) or _are_uneven(numbers(rig.pose.bones, "scale", np.float32, 3))


def _has_stretching_constraint(rig: Any) -> bool:
    posed = rig.pose.bones
    for constraint in (constraint for bone in posed for constraint in bone.constraints):
        if constraint.type in _SCALING or (constraint.type == "IK" and any(bone.ik_stretch for bone in posed)):
            return True
        if constraint.type in _PASSING_ON_SCALE and getattr(constraint, "target", None) != rig:
            return True
    return False


def _are_uneven(scales: Floats) -> bool:
    return bool((np.ptp(np.abs(scales), axis=-1) > _LEAST_STRETCH).any())


def _may_scale_unevenly(curves: Iterable[Any]) -> bool:
    """Whether these curves give some bone a scale that is not keyed alike on all three axes."""
    by_path = defaultdict(list)
    for curve in curves:
        if curve.data_path.endswith("].scale"):
            if curve.driver or curve.modifiers:
                return True
            by_path[curve.data_path].append(key_points(curve))
    for first, *others in by_path.values():
        is_alike = all(keys.shape == first.shape and np.allclose(keys, first, 0, 1e-5) for keys in others)
        if not is_alike or len(others) % 3 != 2:
            return True
    return False
