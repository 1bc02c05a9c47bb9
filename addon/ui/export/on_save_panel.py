"""The part of the Export panel that shows the destination, Export on Save, and what became of the last save."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ... import rules
from ...blender.state.storage import stored_text
from ...errors import EditError, SettingsError
from ...findings import Finding, names_text
from ...jobs.export.keep_safe import reasons_to_keep
from ...jobs.export.on_save import destinations, not_agreed
from ...report.wording import counted
from ...results import Result
from ...settings.targets import Target
from ..checking import rows
from ..common import revision
from ..common.base import Command
from ..common.state import unsaved
from ..common.widgets import wrapped_label
from .on_save import Outcome, agreed, agreements, is_ticked, outcome_of
from .out_of_date import has_new_edits, older_files

_MOST_NAMES, _MOST_REASONS = 2, 2
# The files are looked at again only after this many seconds, because they may be on a slow drive.
_FRESH_FOR = 2.0


class _Files(NamedTuple):
    has_destination: bool = False
    not_agreed: tuple[Path, ...] = ()
    older: tuple[Path, ...] = ()


@dataclass
class _Cache:
    files: revision.Latest[_Files] = field(default_factory=revision.Latest)


def look_at_files_again() -> None:
    unsaved[_Cache].files.clear()


def _files(context: Any) -> _Files:
    scene = context.scene
    when = time.monotonic() // _FRESH_FOR, has_new_edits(scene)
    key = revision.scene_key(context), bpy.data.filepath, str(stored_text(scene)), agreements(), when
    return unsaved[_Cache].files.get(key, lambda: _read_files(scene))


def _read_files(scene: Any) -> _Files:
    if not is_ticked(scene):
        return _Files(older=tuple(older_files(scene)))
    with suppress(SettingsError, OSError):
        paths = destinations(scene)
        return _Files(bool(paths), tuple(not_agreed(paths, agreed(scene))))
    return _Files()


def draw_destination(layout: Any, context: Any, last: Target | None) -> None:
    """Draw where Export Again writes, or that the files are out of date. One row serves both, so no control moves."""
    if older := _files(context).older:
        subject = f"{older[0].name} is" if len(older) == 1 else "The files are"
        layout.label(text=f"{subject} older than your work.", icon="TIME", translate=False)
    elif last is not None:
        what = "Selection" if last.selection else last.collection or "Scene"
        layout.label(text=f"{what} to {bpy.path.basename(last.path)}", icon="FILE", translate=False)


def draw_on_save(layout: Any, context: Any) -> bool:
    """Draw the tick box and what there is to say. True if that is about a later export than the last one by hand."""
    scene, files = context.scene, _files(context)
    row = layout.row()
    row.enabled = scene.library is None
    row.prop(scene.trueup_export, "on_save")
    if not is_ticked(scene):
        return False
    if not files.has_destination:
        wrapped_label(layout, context, "Export once, to choose where.", "INFO")
    elif files.not_agreed:
        _draw_question(layout.box().column(), context, files.not_agreed)
    elif outcome := outcome_of(scene):
        _draw_outcome(layout.box().column(), context, outcome)
        return outcome.export is not None
    return False


def _draw_question(layout: Any, context: Any, paths: tuple[Path, ...]) -> None:
    """Every folder is named, so that one among many cannot be agreed to unseen."""
    wrapped_label(layout, context, "Saving exports nothing until you allow it to write:", "QUESTION")
    for folder in dict.fromkeys(path.parent for path in paths):
        names = [path.name for path in paths if path.parent == folder]
        # The spaces let a long path wrap, where Blender would cut it off.
        place = folder.as_posix().replace("/", " / ").strip()
        wrapped_label(layout, context, f"{names_text(names, _MOST_NAMES)} in {place}", "FILE_FOLDER")
    layout.operator("trueup.allow_destination")


def _draw_outcome(layout: Any, context: Any, outcome: Outcome) -> None:
    if outcome.is_pending:
        wrapped_label(layout, context, "Exporting in the background…", "TIME")
        return
    if (result := outcome.result) is None:
        wrapped_label(layout, context, f"{outcome.problem}.", "ERROR", alert=True)
        layout.operator("trueup.export_all", text="Export Now")
        return
    problems = [finding for finding in result.findings if finding.severity != "note"]
    if result.outputs:
        wrapped_label(layout, context, _written_text(result), "FILE" if problems else "CHECKMARK")
    if result.kept:
        names = names_text([Path(path).name for path in result.kept], _MOST_NAMES)
        wrapped_label(layout, context, f"Held back: {names}.", "ERROR", alert=True)
    for finding in list(dict.fromkeys([*reasons_to_keep(result), *filter(_is_grave, problems)]))[:_MOST_REASONS]:
        wrapped_label(layout, context, finding.message, "BLANK1" if result.kept else "ERROR", most_lines=6)
    if result.kept:
        layout.operator("trueup.export_all", text="Export and Decide…")
    if problems:
        layout.operator("trueup.show_save_findings", text=f"Show {counted(len(problems), 'Finding')}")


def _is_grave(finding: Finding) -> bool:
    """Whether it says that a file is wrong, or was not written."""
    return finding.severity == "error" or finding.code == rules.SAVED_ASSET.code


def _written_text(result: Result) -> str:
    """Name the files that changed, models first. A change to a material may leave every model as it is."""
    changed = sorted(map(Path, result._replaced), key=lambda path: path.suffix.lower() != ".fbx")
    names = [path.name for path in changed if path.suffix != ".meta"] or [path.name for path in changed]
    sentences = [f"Wrote {names_text(names, _MOST_NAMES)}."] if names else []
    if unchanged := len(set(result.outputs).difference(result._replaced)):
        sentences.append(f"{counted(unchanged, 'file')} unchanged.")
    return " ".join(sentences)


class TRUEUP_OT_show_save_findings(Command):
    """List under Findings what the export of the last save found"""

    bl_idname = "trueup.show_save_findings"
    bl_label = "Show Findings"
    bl_options = {"INTERNAL"}

    def run(self, context: Any) -> None:
        outcome = outcome_of(context.scene)
        if outcome is None or outcome.result is None:
            raise EditError("No export has finished since the last save")
        rows.show(context, outcome.result.findings)
        if outcome.edits != revision.edits():
            # No state of the scene has this stamp, so the list says that it is out of date.
            rows.scene_findings(context).stamp = ()
