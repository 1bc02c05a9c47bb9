"""Finds the clips that can be recorded at the same time, because they move different things.

Blender goes through the whole scene to swap an action or to set a frame. Played one by one, a clip for each object
would take time that grows with the square of their number.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

import bpy

from ...data.actions import all_curves
from ...data.context import SceneContext
from .simulations import has_unbaked_simulation


@contextmanager
def updates_collected(scene_context: SceneContext) -> Iterator[dict[Any, bool]]:
    """Yield a dict that collects each data-block that Blender evaluates, and whether its geometry changed.

    The caller may clear the dict at any time.
    """
    updated: dict[Any, bool] = {}

    def collect(_scene: object, depsgraph: bpy.types.Depsgraph) -> None:
        if depsgraph == scene_context.view_layer.depsgraph:
            for update in depsgraph.updates:
                data_block = update.id.original  # type: ignore[union-attr]
                updated[data_block] = update.is_updated_geometry or updated.get(data_block, False)

    hooks: list[Any] = [bpy.app.handlers.frame_change_post, bpy.app.handlers.depsgraph_update_post]
    for hook in hooks:
        hook.append(collect)
    try:
        yield updated
    finally:
        for hook in hooks:
            hook.remove(collect)


class Playing(NamedTuple):
    """What one clip plays."""

    frames: Hashable
    """Only clips of the same frames play at once."""
    data_blocks: Sequence[Any]
    actions: Sequence[Any]
    """A meta strip has no action, and gives None."""


def independent_groups(
    scene_context: SceneContext, clips: Sequence[Playing], exclusive: Collection[Any]
) -> list[dict[int, set[Any]]]:
    """Group the clips that can play together. A group maps indices into `clips` to the data-blocks that each changes.

    A clip that can change any of `exclusive` gets a group to itself. In such a group the set may be empty.
    """
    by_frames: dict[Hashable, list[int]] = {}
    for index, clip in enumerate(clips):
        by_frames.setdefault(clip.frames, []).append(index)
    # A simulation depends on which frames came before.
    if len({data_block for clip in clips for data_block in clip.data_blocks}) < 2 or has_unbaked_simulation(
        scene_context.scene
    ):
        return [{index: set()} for index in range(len(clips))]

    groups: list[dict[int, set[Any]]] = []
    dependents = cache(partial(_dependents, scene_context))
    for indices in by_frames.values():
        sharable: list[tuple[dict[int, set[Any]], set[Any]]] = []
        for index in indices:
            may_share = len(indices) > 1 and _stay_within_their_data_blocks(clips[index].actions)
            reach = set().union(*map(dependents, clips[index].data_blocks)) if may_share else set()
            if not reach or any(data_block in exclusive for data_block in reach):
                groups.append({index: set()})
                continue
            group, taken = next((pair for pair in sharable if reach.isdisjoint(pair[1])), ({}, set()))
            if not group:
                sharable.append((group, taken))
                groups.append(group)
            group[index] = reach
            taken |= reach
    return sorted(groups, key=min)


def _stay_within_their_data_blocks(actions: Iterable[Any]) -> bool:
    """Whether no curve of these actions leads to another data-block, as the path `data.lens` does."""
    return all(
        action is not None and not any(curve.data_path.startswith(("data.", "parent.")) for curve in all_curves(action))
        for action in actions
    )


def _dependents(scene_context: SceneContext, data_block: Any) -> set[Any]:
    """The data-block, and all that Blender evaluates again once it has changed."""
    scene_context.view_layer.update()
    with updates_collected(scene_context) as updated:
        data_block.update_tag(refresh={"OBJECT", "DATA"} if isinstance(data_block, bpy.types.Object) else set())
        scene_context.view_layer.update()
    return {
        data_block,
        *(each for each in updated if isinstance(each, bpy.types.Object | bpy.types.Key | bpy.types.Camera)),
    }
