"""The findings of the last check, as the rows of a list."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import bpy

from ..convert.snapshot import Source
from ..findings import Finding
from ..jobs.checking import all_findings
from ..scene.pointing import point_at
from ..scene.stage import Stage
from ..scene.storage import dismissals_of, stored_text
from . import revision, status
from .base import registrar
from .in_force import in_force, usable_settings


@dataclass(eq=False)
class Checked:
    findings: Sequence[Finding]
    """The dismissed ones too."""
    place: Hashable
    stamp: Hashable


_last: list[Checked] = []
_dismissed: revision.Latest[list[bool]] = revision.Latest()


def last_check(context: Any) -> Checked | None:
    """None unless it was of this scene."""
    return next((checked for checked in _last if checked.place == _place(context)), None)


def is_out_of_date(context: Any) -> bool:
    checked = last_check(context)
    return checked is not None and checked.stamp != _stamp(context)


def check(context: Any) -> Sequence[Finding]:
    show(context, all_findings(Stage.of(context), usable_settings(context.scene)))
    return _last[0].findings


def show(context: Any, findings: Sequence[Finding]) -> None:
    context.view_layer.update()
    _last.clear()
    _dismissed.clear()
    state = context.window_manager.trueup_findings
    state.rows.clear()
    for _ in findings:
        state.rows.add()
    state.index = -1
    _last.append(Checked(findings, _place(context), _stamp(context)))


def dismissed_flags(context: Any, checked: Checked) -> list[bool]:
    scene = context.scene
    return _dismissed.get(str(stored_text(scene)), lambda: list(map(dismissals_of(scene).cover, checked.findings)))


def chosen_finding(context: Any) -> Finding | None:
    checked, index = last_check(context), context.window_manager.trueup_findings.index
    return checked.findings[index] if checked and 0 <= index < len(checked.findings) else None


def source_of_finding(finding: Finding) -> Source | None:
    return None if finding.object is None else Source(finding.object, finding.bone, finding._library)


def _place(context: Any) -> Hashable:
    return revision.files(), context.scene.session_uid


def _stamp(context: Any) -> Hashable:
    scene, stage = context.scene, Stage.of(context)
    timeline = scene.frame_start, scene.frame_end, stage.frame_rate, stage.unit_scale
    return revision.edits(), in_force(scene).settings, timeline, context.view_layer.name


def _go_to_chosen(_: Any, context: Any) -> None:
    finding, checked = chosen_finding(context), last_check(context)
    if checked is None or finding is None or (source := source_of_finding(finding)) is None:
        return
    was_fresh = not is_out_of_date(context)
    status.clear()
    if reason := point_at(Stage.of(context), source, finding.frames and finding.frames[0]):
        status.refuse(reason)
    if was_fresh:
        checked.stamp = _stamp(context)


class TRUEUP_row(bpy.types.PropertyGroup):
    """A list needs one for each item. Its place is all that it says."""


class TRUEUP_findings(bpy.types.PropertyGroup):
    home = bpy.types.WindowManager, "trueup_findings"
    rows: bpy.props.CollectionProperty(type=TRUEUP_row)
    index: bpy.props.IntProperty(
        name="Finding",
        description="Click to select its object or bone and go to its frame",
        default=-1,
        update=_go_to_chosen,
    )
    scope: bpy.props.EnumProperty(
        name="List",
        description="Whose findings to list and fix",
        items=[
            ("SCENE", "Scene", "The findings of everything in the scene"),
            ("SELECTION", "Selection", "The findings of the selected objects or bones"),
        ],
    )
    show_notes: bpy.props.BoolProperty(name="Notes", description="List notes, beside warnings and errors", default=True)
    show_dismissed: bpy.props.BoolProperty(name="Dismissed", description="List dismissed findings, to take them back")


register, unregister = registrar(TRUEUP_row, TRUEUP_findings)
