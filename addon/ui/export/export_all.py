"""Runs Export All for an operator."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import bpy

from ...blender.data.context import SceneContext
from ...blender.state.storage import store_settings
from ...jobs.export.saved import saved_steps
from ...results import Result
from .runner import Export, Options, run_export
from .saved_assets import store_renames


def export_all(operator: bpy.types.Operator, context: Any, folder: Path | None, options: Options) -> None:
    def steps(scene_context: SceneContext, options: Options) -> Generator[str, None, Result]:
        store_renames(scene_context)
        return saved_steps(scene_context, folder, options)

    run_export(operator, context, Export(steps, options, _keep_answer))


def _keep_answer(context: Any, answer: Options) -> None:
    if answer and context.scene.library is None:
        store_settings(context.scene, answer)
        bpy.ops.ed.undo_push(message="Remember Export")
