"""A digest of all that Blender holds for one file of an export, for parts in which nothing is animated."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property
from typing import Any

import bpy

from ...files.digests import FileDigests
from ...files.value_digests import value_digest
from ...settings import Settings
from ..data.actions import unassigned_actions_by_owner
from ..data.context import SceneContext
from ..digest import Digests
from ..digest.clips import has_foreign_frame_handlers
from ..digest.evaluated import EvaluatedDigests
from ..digest.walk import Walk, skipping
from ..state.restore import pose_restored
from .export_filter import InstanceFilter
from .split import Part


def part_digests(
    scene_context: SceneContext, settings: Settings, parts: Sequence[Part], hidden: Collection[Any], files: FileDigests
) -> list[bytes | None]:
    """The digest of each part on the timeline's first frame, or None if it may move or cannot be known.

    Call it in the state in which the export reads the scene. `hidden` has the objects that are disabled otherwise.
    """
    may_be_still = [not any(map(_may_move, part.objects)) for part in parts]
    if not any(may_be_still) or has_foreign_frame_handlers():
        return [None] * len(parts)
    with pose_restored(scene_context):
        scene_context.go_to(scene_context.scene.frame_start)
        reader = _PartReader(scene_context, settings, hidden, files)
        return [reader.digest_of(part) if still else None for part, still in zip(parts, may_be_still, strict=True)]


class _PartReader:
    def __init__(
        self, scene_context: SceneContext, settings: Settings, hidden: Collection[Any], files: FileDigests
    ) -> None:
        self._digests, self._evaluated = Digests(files), EvaluatedDigests(scene_context.view_layer.depsgraph)
        self._hidden, self._instance_filter = hidden, InstanceFilter(scene_context, settings)
        self._with_spare_actions = unassigned_actions_by_owner().keys()
        self._context_of = cache(self._read_context)
        scene = scene_context.scene
        markers = [(marker.name, marker.frame) for marker in scene.timeline_markers]
        place = bpy.data.filepath, scene.name_full, scene_context.view_layer.name
        walk = Walk({"RenderSettings": skipping("image_settings", "ffmpeg", "bake")}, files)
        render, _ = walk.over(scene.render)
        timeline = scene.frame_start, scene.frame_end, markers
        self._scene = value_digest(place, timeline, scene_context.unit_scale, render)

    def digest_of(self, part: Part) -> bytes | None:
        if (data := self._digests.of(part.objects)) is None:
            return None
        contexts = list(map(self._context_of, self._digests.reached_from(part.objects)))
        if None in contexts:
            return None
        offset = part.collection and part.collection.instance_offset[:]
        pivot = None if part.pivot is None else part.pivot.tolist()
        return value_digest(self._scene, part.name, len(part.objects), offset, pivot, data, contexts)

    def _read_context(self, data_block: Any) -> object:
        """What the rest of the scene makes of a data-block. None if it may move."""
        if _may_move(data_block) or data_block in self._with_spare_actions:
            return None
        if data_block.id_type == "OBJECT":
            return data_block in self._hidden, self._evaluated.of(data_block)
        if data_block.id_type == "COLLECTION":
            return [obj is None for obj in self._instance_filter.members(data_block)]
        return ()


def _may_move(data_block: Any) -> bool:
    animation = getattr(data_block, "animation_data", None)
    is_animated = animation and (animation.action or animation.nla_tracks or animation.drivers)
    return bool(is_animated or getattr(data_block, "pose", None))


class Namesakes:
    """An export adds underscores to a name that it makes up, until no object or material in the `.blend` has it."""

    def of(self, names: Iterable[str]) -> frozenset[str]:
        """The names in the `.blend` that differ from one of these in underscores at most."""
        return frozenset(found for name in names for found in self._by_letters.get(name.replace("_", ""), ()))

    @cached_property
    def _by_letters(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in (*bpy.data.objects.keys(), *bpy.data.materials.keys()):
            found[name.replace("_", "")].append(name)
        return found
