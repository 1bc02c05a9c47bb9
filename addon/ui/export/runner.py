"""Runs an export for an operator: with progress, a question before it overwrites, and a summary."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...blender.data.context import SceneContext
from ...blender.state.storage import store_settings
from ...errors import EditError
from ...jobs.diff import MATCH_ADVICE
from ...jobs.export.keep_safe import HOW_TO_OVERWRITE, reasons_to_keep
from ...jobs.export.saved import export_all_steps
from ...report.wording import counted
from ...results import Result
from ...steps import run_to_end
from ..checking import rows
from ..common.base import Command
from ..common.effective import effective_settings
from ..common.modal import run_in_windows
from ..common.running import Report, Task
from ..common.state import unsaved
from ..common.widgets import DIALOG_WIDTH, dialog_text
from . import on_save, out_of_date
from .on_save_panel import look_at_files_again
from .panel import last_export, set_last_export, status_line
from .saved_targets import bring_up_to_date

_MOST_REASONS = 4

Options = Mapping[str, object]


@dataclass(frozen=True)
class Export:
    """An export to run. It may outlive the operator that made it, so its functions must not refer to that."""

    steps: Callable[[SceneContext, Options], Generator[str, None, Result]]
    """Makes the export's steps. The options that it is given must win over all others."""
    options: Options
    on_written: Callable[[Any, Options], None] | None = None
    """Called once any file is written, with the context and with `answer`."""
    answer: Options = field(default_factory=dict)
    """The settings that the artist chose when asked about the old file."""


@dataclass
class _Question:
    export: Export | None = None
    """The last export, if it left old files in place."""
    may_match: bool = False


def run_export(operator: bpy.types.Operator, context: Any, export: Export) -> None:
    """Run an export. From a button it continues in the background, but for a script it finishes and asks nothing."""
    if operator.options.is_invoke and not bpy.app.background:
        given = effective_settings(context.scene).given
        is_strict = export.options.get("keep_safe", given.keep_safe and "keep_safe" in given.chosen) is True
        run_in_windows(context, export_task(context, export, asks=not is_strict))
        return
    task = export_task(context, export, asks=False)
    assert task.on_done is not None
    task.on_done(context, run_to_end(task.steps), operator.report)


def export_task(context: Any, export: Export, asks: bool) -> Task:
    """The export as a task. With `asks`, it keeps an old file that the new one would break until the artist agrees."""
    set_last_export(context, None)
    on_save.give_way_to_export(context.scene)
    export = replace(export, options={**export.options, **export.answer})
    options = {**export.options, "keep_safe": "auto"} if asks else export.options
    return Task(export.steps(SceneContext.of(context), options), partial(_finish, export, asks))


def _finish(export: Export, asks: bool, context: Any, result: Result, report: Report) -> None:
    if export.on_written and result.outputs:
        export.on_written(context, export.answer)
    set_last_export(context, result)
    rows.show(context, result.findings, afresh=False)
    on_save.after_export_by_hand(context.scene, result)
    out_of_date.after_export_by_hand(context, result)
    look_at_files_again()
    level, text = status_line(result)
    # An error would open a popup of its own below the question.
    report({"WARNING" if result.kept else level}, text)
    question = unsaved[_Question]
    question.export = export if result.kept else None
    question.may_match = any(MATCH_ADVICE in finding.fix for finding in reasons_to_keep(result))
    if asks and result.kept:
        bpy.ops.trueup.answer_breaks("INVOKE_DEFAULT")  # type: ignore[attr-defined]


class TRUEUP_OT_answer_breaks(Command):
    """Choose what to do about the old files that the export left in place"""

    bl_idname = "trueup.answer_breaks"
    bl_label = "Replace the Old File?"
    bl_options = {"INTERNAL"}
    answer: bpy.props.EnumProperty(
        name="Answer",
        items=[
            ("MATCH", "Match Existing File", "Keep its axes, scale, root and clip names, now and in later exports"),
            ("OVERWRITE", "Overwrite", "Replace the old file, and mend what uses it in Unity by hand"),
        ],
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        may_match = unsaved[_Question].may_match
        self.answer = "MATCH" if may_match else "OVERWRITE"
        return context.window_manager.invoke_props_dialog(
            self,
            width=DIALOG_WIDTH + 20,
            confirm_text="Export" if may_match else "Overwrite",
            cancel_default=not may_match,
        )

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if (result := last_export(context)) is None:
            return
        reasons = reasons_to_keep(result)
        for finding in reasons[:_MOST_REASONS]:
            dialog_text(layout, finding.message, "ERROR")
        if (more := len(reasons) - _MOST_REASONS) > 0:
            dialog_text(layout, f"Findings lists {more:,} more.", "BLANK1")
        if written := len(result.outputs):
            dialog_text(layout, f"Written already, breaking nothing: {counted(written, 'file')}.")
        layout.separator()
        if unsaved[_Question].may_match:
            layout.row().prop(self, "answer", expand=True)
            dialog_text(layout, f"{layout.enum_item_description(self, 'answer', self.answer)}.")
        elif reasons:
            dialog_text(layout, f"Cancel keeps the old file. {reasons[0].fix.removesuffix(HOW_TO_OVERWRITE)}")
            if all(finding.is_unavoidable for finding in reasons):
                dialog_text(layout, "Overwrite accepts this, and later exports do not ask again.")

    def run(self, context: Any) -> None:
        export, unsaved[_Question].export = unsaved[_Question].export, None
        if export is None:
            raise EditError("No export is waiting for an answer")
        if self.answer == "MATCH":
            run_in_windows(context, export_task(context, replace(export, answer={"match": True}), asks=True))
        else:
            overwriting = replace(export, options={**export.options, "keep_safe": False})
            run_in_windows(context, export_task(context, overwriting, asks=False))


def export_all(operator: bpy.types.Operator, context: Any, folder: Path | None, options: Options) -> None:
    """Run Export All for an operator."""

    def steps(scene_context: SceneContext, options: Options) -> Generator[str, None, Result]:
        bring_up_to_date(scene_context)
        return export_all_steps(scene_context, folder, options)

    run_export(operator, context, Export(steps, options, _keep_answer))


def _keep_answer(context: Any, answer: Options) -> None:
    if answer and context.scene.library is None:
        store_settings(context.scene, answer)
        bpy.ops.ed.undo_push(message="Remember Export")
