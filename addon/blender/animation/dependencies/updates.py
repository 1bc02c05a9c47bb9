"""Tells which data-blocks Blender has evaluated again."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ...data.context import SceneContext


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
