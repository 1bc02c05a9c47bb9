"""Shows the chosen finding's fix before it is applied: in the Findings panel, and in the viewport."""

from collections.abc import Hashable
from functools import partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender.data.context import SceneContext, find_object, find_target
from ...blender.edit.rotation_modes import mode_blocker
from ...convert.snapshot import Source
from ...findings import Finding
from ...jobs.preview import with_every_bone
from ...jobs.preview_fix import FixedMotion, fixed_motion
from ...jobs.view import View
from ...preview.drawing import METHOD_COLOURS, Drawing, Ghost
from ...preview.trails import Comparison, Trail
from ...report.wording import number
from ...unity import batch
from ..checking.rows import chosen_finding, last_check, source_of_finding
from ..common import revision
from ..common.effective import effective_settings
from ..common.overlay_options import overlays
from ..common.running import current_task
from ..common.widgets import wrapped_label
from .shapes import shape_of

_BEFORE, _AFTER = METHOD_COLOURS["blender"], METHOD_COLOURS["slerp"]
_CHANGE_MOTION = ("safe", "short-way", "mode", "unplayed")


class _Subject(NamedTuple):
    """The chosen finding, and its object or bone as it stands now."""

    finding: Finding
    source: Source
    view: View


_latest_subject = revision.Latest[_Subject | None]()
_latest_motion = revision.Latest[FixedMotion | None]()
_latest_blocker = revision.Latest[str | None]()
_latest_trails = revision.Latest[tuple[Trail, Trail]]()
_latest_comparison = revision.Latest[Comparison]()


def draw_fix_preview(layout: bpy.types.UILayout, finding: Finding) -> None:
    """Draw the switch that previews the fix of `finding`, the one chosen in the list, and what the preview shows."""
    context: Any = bpy.context
    if finding._settings:
        _draw_settings(layout, context, finding)
    if finding._remedy not in _CHANGE_MOTION and finding._remedy != "empties":
        return
    state = overlays(context)
    text = "Show Both Ways" if finding._remedy == "short-way" else "Preview Fix"
    layout.prop(state, "show_fix", text=text, icon="HIDE_OFF" if state.show_fix else "HIDE_ON", toggle=True)
    if not state.show_fix or current_task():
        return
    if finding._remedy == "empties":
        wrapped_label(layout, context, "The ghost is how it lands in Unity now. Once fixed, it lands as it is here.")
    elif (trails := _trails(context)) is None:
        wrapped_label(layout, context, "Its keys have changed since the check. Check again.", "INFO")
    else:
        _draw_ways(layout, context, finding, trails)


def comparisons(context: Any) -> list[tuple[Comparison, float]]:
    """The motion before and after the chosen finding's fix, with the playhead's phase, if it has such a fix."""
    subject, motion, trails = _subject(context), _motion(context), _trails(context)
    if subject is None or motion is None or trails is None:
        return []
    shape, (first, last) = shape_of(context, subject.view, subject.source), motion.frames
    ends = number(first, 2), number(last, 2)
    comparison = _latest_comparison.get(
        (shape, _motion_key(context), revision.current()), lambda: Comparison(shape, trails, ends, names_trails=True)
    )
    return [(comparison, (SceneContext.of(context).frame - first) / (last - first or 1))]


def landing_drawing(context: Any) -> Drawing:
    """For a skewed object, a ghost of how it lands in Unity until it is fixed."""
    drawing, subject = Drawing(), _subject(context)
    if subject and subject.finding._remedy == "empties":
        pose = subject.view.pose(subject.source)
        shape = shape_of(context, subject.view, subject.source)
        drawing.ghosts.append(Ghost(shape, pose.above @ batch.trs(*pose.parts), _BEFORE, 0.6))
        drawing.legend["In Unity now"] = _BEFORE
    return drawing


def _draw_settings(layout: Any, context: Any, finding: Finding) -> None:
    properties = context.scene.trueup.bl_rna.properties
    for name, value in finding._settings:
        prop = properties.get(name)
        label, choices = getattr(prop, "name", name), getattr(prop, "enum_items", {})
        shown = getattr(choices.get(str(value)), "name", value)
        if isinstance(value, bool):
            shown = "On" if value else "Off"
        wrapped_label(layout, context, f"Fix sets {label} to {shown}.", "PREFERENCES")


def _draw_ways(layout: Any, context: Any, finding: Finding, trails: tuple[Trail, Trail]) -> None:
    """Draw a row for each trail. A change of mode also gets its choice of mode, and the button that applies it."""
    checked, state = last_check(context), overlays(context)
    if finding._remedy == "mode" and (source := source_of_finding(finding)):
        row = layout.split(factor=0.68, align=True)
        row.prop(state, "fix_mode", text="")
        button = row.operator("trueup.change_mode", text="Apply")
        button.index = checked.findings.index(finding) if checked and finding in checked.findings else -1
        button.mode = state.fix_mode
        find_blocker = partial(mode_blocker, SceneContext.of(context), find_object(source), source.bone, state.fix_mode)
        if blocker := _latest_blocker.get(_motion_key(context), find_blocker):
            wrapped_label(layout, context, f"Its mode cannot be changed: {blocker}.", "CANCEL")
    column = layout.column(align=True)
    for trail in trails:
        row = column.row(align=True)
        row.template_node_socket(color=(*trail.colour, 1.0))
        row.label(text=trail.name)


def _subject(context: Any) -> _Subject | None:
    finding, effective = chosen_finding(context), effective_settings(context.scene)
    if finding is None or effective.problem or (source := source_of_finding(finding)) is None:
        return None

    def read() -> _Subject | None:
        view = View(SceneContext.of(context), with_every_bone(effective.settings), [source])
        return _Subject(finding, source, view) if view.sources and view.is_finite(source) else None

    # Blender does not report a new name as an update.
    exists = find_target(source) is not None
    return _latest_subject.get((finding, exists, revision.current(), effective.settings), read)


def _motion_key(context: Any) -> Hashable:
    settings = effective_settings(context.scene).settings
    return chosen_finding(context), revision.edits(), settings, overlays(context).fix_mode


@np.errstate(all="ignore")
def _motion(context: Any) -> FixedMotion | None:
    if (subject := _subject(context)) is None or subject.finding._remedy not in _CHANGE_MOTION:
        return None
    finding, source, view = subject
    scene_context, mode = SceneContext.of(context), overlays(context).fix_mode
    return _latest_motion.get(
        _motion_key(context), lambda: fixed_motion(scene_context, source, finding, view.settings.flip_angle, mode)
    )


def _trails(context: Any) -> tuple[Trail, Trail] | None:
    subject, motion = _subject(context), _motion(context)
    if subject is None or motion is None:
        return None

    def named() -> tuple[Trail, Trail]:
        now, fixed = ("Long way", "Short way") if subject.finding._remedy == "short-way" else ("Now", "Fixed")
        before, after = motion.paths(subject.view.pose(subject.source))
        turns = motion.turns or (before.turn, after.turn)
        played = Trail(f"{now}: {turns[0]:.0f}°", _BEFORE, before, is_played=True)
        return played, Trail(f"{fixed}: {turns[1]:.0f}°", _AFTER, after)

    return _latest_trails.get((_motion_key(context), revision.current()), named)
