"""Finds the clips that can play at once, since Blender's dependency graph leads from them to different things.

Blender goes through the whole scene to swap an action or to set a frame. Played one by one, a clip for each object
would take time that grows with the square of their number.
"""

from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import bpy

from ...data.actions import all_curves
from ...data.context import SceneContext
from .simulations import has_unbaked_simulation
from .updates import updates_collected


class Playing(NamedTuple):
    """What one clip plays."""

    frames: Hashable
    """Only clips of the same frames play at once."""
    players: Sequence[Any]
    actions: Sequence[Any]
    """None for a strip that holds others."""


def independent_groups(
    scene_context: SceneContext, clips: Sequence[Playing], exclusive: Collection[Any]
) -> list[dict[int, set[Any]]]:
    """Each group maps indices into `clips` to the objects, shape keys and cameras that this clip can change.

    A clip that can change any of `exclusive` is a group by itself. The sets of such a group say nothing.
    """
    by_frames: dict[Hashable, list[int]] = {}
    for index, clip in enumerate(clips):
        by_frames.setdefault(clip.frames, []).append(index)
    # A simulation depends on which frames came before.
    if len({block for clip in clips for block in clip.players}) < 2 or has_unbaked_simulation(scene_context.scene):
        return [{index: set()} for index in range(len(clips))]

    groups: list[dict[int, set[Any]]] = []
    dependents = cache(partial(_dependents, scene_context))
    for indices in by_frames.values():
        sharable: list[tuple[dict[int, set[Any]], set[Any]]] = []
        for index in indices:
            may_share = len(indices) > 1 and _keys_only_its_players(clips[index].actions)
            reach = set().union(*map(dependents, clips[index].players)) if may_share else set()
            if not reach or any(block in exclusive for block in reach):
                groups.append({index: set()})
                continue
            group, taken = next((own for own in sharable if reach.isdisjoint(own[1])), ({}, set()))
            if not group:
                sharable.append((group, taken))
                groups.append(group)
            group[index] = reach
            taken |= reach
    return sorted(groups, key=min)


def _keys_only_its_players(actions: Iterable[Any]) -> bool:
    """A path such as `data.lens` leads to another data-block."""
    return all(
        action is not None and not any(curve.data_path.startswith(("data.", "parent.")) for curve in all_curves(action))
        for action in actions
    )


def _dependents(scene_context: SceneContext, block: Any) -> set[Any]:
    """The data-block, and all that Blender evaluates again once it has changed."""
    scene_context.view_layer.update()
    with updates_collected(scene_context) as updated:
        block.update_tag(refresh={"OBJECT", "DATA"} if isinstance(block, bpy.types.Object) else set())
        scene_context.view_layer.update()
    return {block, *(own for own in updated if isinstance(own, bpy.types.Object | bpy.types.Key | bpy.types.Camera))}
