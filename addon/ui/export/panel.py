"""The Export panel: its buttons, the last target, and the progress or the summary of an export."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import bpy

from ...blender.state.storage import stored_text
from ...findings import MISMATCH, Finding, names_text
from ...jobs.export.keep_safe import reasons_to_keep
from ...jobs.move import Places
from ...report.contents import left_out_by_reason, left_out_text, limits_clause, prefab_sentence
from ...report.materials import materials_of
from ...report.wording import counted
from ...results import Result
from ...settings.targets import has_saved_list
from ..common import revision
from ..common.base import SidebarPanel
from ..common.effective import effective_settings
from ..common.events import DISABLED, on
from ..common.modal import progress_text
from ..common.running import current_task
from ..common.state import unsaved
from ..common.widgets import wrapped_label
from .material_list import draw_material_menu, draw_materials, forget_pictures
from .move import places_of_open_file
from .on_save_panel import draw_destination, draw_on_save

_MOST_NAMES = 3


class TRUEUP_PT_export(SidebarPanel):
    bl_label = "Export"
    bl_order = 2

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        found, row, task = effective_settings(context.scene), layout.row(align=True), current_task()
        row.scale_y, row.enabled = 1.3, task is None
        if (last := found.last_target) is None:
            row.operator("trueup.export_fbx", text="Export FBX…", icon="EXPORT")
        else:
            row.operator("trueup.export_again", icon="EXPORT")
            row.operator("trueup.export_fbx", text="", icon="FILE_FOLDER")
        if not found.problem and has_saved_list(stored_text(context.scene)):
            row.operator("trueup.export_all", text="Export All")
        if task:
            wrapped_label(layout.box(), context, f"{progress_text(task)}.", "TIME")
            return
        draw_destination(layout, context, last)
        if not found.settings.traits.written_by_true_up:
            wrapped_label(
                layout, context, "This writes a True Up FBX. The numbers above are for another route.", "INFO"
            )
        if unsaved[_Cache].places.get((bpy.data.filepath, revision.files()), places_of_open_file):
            layout.operator("trueup.move_out_of_assets", text="Move Out of Assets…", icon="FILE_BLEND")
        if not draw_on_save(layout, context):
            _draw_summary(layout, context)


@dataclass
class _Cache:
    places: revision.Latest[Places | None] = field(default_factory=revision.Latest)


@dataclass
class _LastExport:
    by_scene: dict[Hashable, Result] = field(default_factory=dict)


def set_last_export(context: Any, result: Result | None) -> None:
    forget_pictures()
    unsaved[_LastExport].by_scene = {revision.scene_key(context): result} if result else {}


def last_export(context: Any) -> Result | None:
    return unsaved[_LastExport].by_scene.get(revision.scene_key(context))


def status_line(result: Result) -> tuple[str, str]:
    """The level and the text of an operator's report."""
    problems, written = _problems(result), f"Wrote {counted(len(result.outputs), 'file')}"
    if result.kept:
        return "WARNING", " ".join([_kept_text(result), *(reason.message for reason in reasons_to_keep(result)[:1])])
    if wrong := _mismatches(result):
        return "ERROR", f"{written}, but the proof failed. {wrong[0]}"
    text = f"{written}{_contents(result)}, {_worst_of(result)}" if result.proofs else written
    if problems:
        return "WARNING", f"{text}. See {counted(len(problems), 'finding')} in the True Up tab"
    return "INFO", text


def _draw_summary(layout: Any, context: Any) -> None:
    if (result := last_export(context)) is None:
        return
    problems, box = _problems(result), layout.box().column()
    errors = sum(finding.severity == "error" for finding in problems)
    if result.kept:
        wrapped_label(box, context, _kept_text(result), "ERROR", alert=True)
        box.operator("trueup.answer_breaks", text="Overwrite…")
    elif wrong := _mismatches(result):
        wrapped_label(box, context, f"The file does not match Blender. {wrong[0]}", "CANCEL", alert=True)
        return
    elif problems:
        counts = [counted(n, level) for n, level in ((errors, "error"), (len(problems) - errors, "warning")) if n]
        text = f"Exported with {names_text(counts)}. See Findings."
        wrapped_label(box, context, text, "CANCEL" if errors else "ERROR", alert=bool(errors))
    if not result.proofs:
        return
    text = f"{counted(len(result.outputs), 'file')} read back: {_worst_of(result)}."
    wrapped_label(box, context, text, "FILE" if problems else "CHECKMARK")
    if sentence := prefab_sentence(result):
        wrapped_label(box, context, sentence, "PHYSICS")
    if parts := _rig_counts(result):
        wrapped_label(box, context, f"{names_text(parts)}.", "ARMATURE_DATA")
    if clips := _clip_names(result):
        wrapped_label(box, context, f"{counted(len(clips), 'clip')}: {names_text(clips, _MOST_NAMES)}.", "ACTION")
    elif any(node.kind == "bone" for node in result.nodes):
        wrapped_label(box, context, "No clips.", "ACTION")
    if events := list(dict.fromkeys(name for clip in result.clips for name in clip._events)):
        wrapped_label(
            box, context, f"{counted(len(events), 'event')}: {names_text(events, _MOST_NAMES)}.", "MARKER_HLT"
        )
    if materials := materials_of(result):
        draw_materials(box, context, materials)
        box.menu("TRUEUP_MT_materials")
    if result.left_out:
        box.menu("TRUEUP_MT_left_out", text=f"Left out: {left_out_text(result)}", translate=False)


class TRUEUP_MT_materials(bpy.types.Menu):
    """Each exported material, and how near it is to Blender's"""

    bl_label = "All Materials"

    def draw(self, context: Any) -> None:
        result = last_export(context)
        draw_material_menu(self.layout, materials_of(result) if result else [])


class TRUEUP_MT_left_out(bpy.types.Menu):
    """What is in no exported file, and why"""

    bl_label = "Left Out"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        result = last_export(context)
        for (kind, reason), names in left_out_by_reason(result.left_out if result else ()).items():
            layout.label(text=f"{kind.capitalize()}: {reason}", icon="HIDE_ON", translate=False)
            listed = layout.row()
            listed.active = False
            listed.label(text=names_text(names, _MOST_NAMES), icon="BLANK1", translate=False)


def _problems(result: Result) -> list[Finding]:
    return [finding for finding in result.findings if finding.severity != "note"]


def _mismatches(result: Result) -> list[str]:
    return [finding.message for finding in result.findings if finding.code == MISMATCH]


def _worst_of(result: Result) -> str:
    millimetres, degrees = (max(getattr(proof, name) for proof in result.proofs) for name in ("millimetres", "degrees"))
    return f"at worst {millimetres:.3f} mm and {degrees:.3f}° from Blender{limits_clause(result.findings)}"


def _kept_text(result: Result) -> str:
    is_off = any(finding.code == MISMATCH for finding in reasons_to_keep(result))
    cause = "would not match Blender" if is_off else "would break references in Unity"
    if result.outputs:
        return f"Wrote {counted(len(result.outputs), 'file')}, but not those that {cause}."
    return f"Nothing was written, since the new file {cause}."


def _rig_counts(result: Result) -> list[str]:
    bones = sum(node.kind == "bone" for node in result.nodes)
    return [counted(count, noun) for count, noun in ((bones, "bone"), (result._shapes, "shape")) if count]


def _clip_names(result: Result) -> list[str]:
    return list(dict.fromkeys(clip.name for clip in result.clips))


def _contents(result: Result) -> str:
    clips = _clip_names(result)
    parts = _rig_counts(result) + [counted(len(clips), "clip")] * bool(clips)
    return f" with {names_text(parts)}" if parts else ""


@on(DISABLED)
def _forget_pictures() -> None:
    forget_pictures()
