"""Runs an export for an operator: with progress, a question before it breaks references, and a summary."""

import textwrap
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import bpy

from ...blender.state.context import SceneContext
from ...errors import EditError
from ...jobs.export.in_memory import run_to_end
from ...report.wording import counted
from ...results import Result
from ...verify.diff.comparison import MATCH_ADVICE
from ..base import Command, registrar
from ..findings import rows
from ..modal import run_in_windows
from ..running import Report, Task
from ..settings.effective import effective_settings
from ..state import unsaved
from .summary import Outcome, last_outcome, set_last_outcome, status_line

DIALOG_WIDTH, _DIALOG_CHARACTERS = 400, 64
_MOST_BREAKS = 4

Options = Mapping[str, object]


@dataclass(frozen=True)
class Export:
    """It may outlive the operator that made it, so its functions must not refer to that."""

    steps: Callable[[SceneContext, Options], Generator[str, None, Result]]
    """Makes the steps. The options that it gets must win over all others."""
    options: Options
    on_written: Callable[[Any, Options], None] | None = None
    """Gets the context and the settings that the artist's answer chose, once any file is written."""
    answer: Options = field(default_factory=dict)


@dataclass
class _Question:
    export: Export | None = None
    may_match: bool = True


def run_export(operator: bpy.types.Operator, context: Any, export: Export) -> None:
    """From a button it returns at once, and the export goes on. For a script it runs to its end and asks nothing."""
    if operator.options.is_invoke and not bpy.app.background:
        run_in_windows(context, export_task(context, export, asks=not _is_on(context, export, "keep_safe")))
        return
    task = export_task(context, export, asks=False)
    assert task.on_done is not None
    task.on_done(context, run_to_end(task.steps), operator.report)


def export_task(context: Any, export: Export, asks: bool) -> Task:
    set_last_outcome(context, None)
    export = replace(export, options={**export.options, **export.answer})
    steps = export.steps(SceneContext.of(context), {**export.options, "keep_safe": True} if asks else export.options)
    return Task(steps, partial(_finish, export, asks))


def _is_on(context: Any, export: Export, name: str) -> bool:
    return bool(export.options.get(name, getattr(effective_settings(context.scene).settings, name)))


def _finish(export: Export, asks: bool, context: Any, result: Result, report: Report) -> None:
    outcome = Outcome(result, kept_safe=asks or _is_on(context, export, "keep_safe"))
    if export.on_written and result.outputs:
        export.on_written(context, export.answer)
    set_last_outcome(context, outcome)
    rows.show(context, result.findings)
    level, text = status_line(outcome)
    report({level}, text)
    if asks and outcome.breaks and level != "ERROR":
        question = unsaved[_Question]
        may_help = any(MATCH_ADVICE in finding.fix for finding in outcome.breaks)
        question.export, question.may_match = export, may_help and not _is_on(context, export, "match")
        bpy.ops.trueup.answer_breaks("INVOKE_DEFAULT")  # type: ignore[attr-defined]


def dialog_text(layout: Any, text: str, icon: str = "NONE") -> None:
    column = layout.column(align=True)
    column.scale_y = 0.85
    for index, line in enumerate(textwrap.wrap(text, _DIALOG_CHARACTERS)):
        column.label(text=line, icon=icon if index == 0 or icon == "NONE" else "BLANK1", translate=False)


class TRUEUP_OT_answer_breaks(Command):
    """Choose what to do about an export that would break references in Unity"""

    bl_idname = "trueup.answer_breaks"
    bl_label = "This Would Break References in Unity"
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
        confirm_text = "Export" if may_match else "Overwrite"
        return context.window_manager.invoke_props_dialog(self, width=DIALOG_WIDTH + 20, confirm_text=confirm_text)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if (outcome := last_outcome(context)) is None:
            return
        for finding in outcome.breaks[:_MOST_BREAKS]:
            dialog_text(layout, finding.message, "ERROR")
        if (more := len(outcome.breaks) - _MOST_BREAKS) > 0:
            dialog_text(layout, f"Findings lists {more:,} more.", "BLANK1")
        if written := len(outcome.result.outputs):
            dialog_text(layout, f"Written already, breaking nothing: {counted(written, 'file')}.")
        layout.separator()
        if unsaved[_Question].may_match:
            layout.row().prop(self, "answer", expand=True)
            dialog_text(layout, f"{layout.enum_item_description(self, 'answer', self.answer)}.")
        else:
            advice = next((finding.fix for finding in outcome.breaks if MATCH_ADVICE not in finding.fix), "")
            dialog_text(layout, f"Cancel keeps the old file. {advice}")

    def run(self, context: Any) -> None:
        export, unsaved[_Question].export = unsaved[_Question].export, None
        if export is None:
            raise EditError("No export is waiting for an answer")
        matches = self.answer == "MATCH"
        export = replace(export, answer={"match": True}) if matches else export
        run_in_windows(context, export_task(context, export, asks=matches))


register, unregister = registrar(TRUEUP_OT_answer_breaks)
