"""The list of findings: those of the last check, with those about motion kept current by the live check."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...blender.data.context import SceneContext, find_object, source_of
from ...blender.edit.fix_blockers import FixBlockers
from ...blender.state.select import selected_bones
from ...blender.state.storage import dismissals_of, stored_text
from ...convert.snapshot import Source
from ...errors import EditError
from ...findings import MILDEST_FIRST, Finding
from ...jobs.check.scene import all_findings
from ...jobs.live_check import LiveCheck
from ...jobs.live_motion import LiveMotion, object_of_finding
from ...report.grouping import grouped
from ...rules import RULES, harm_rank
from ...settings.dismissals import Dismissal
from ...steps import run_to_end
from ..common import revision
from ..common.effective import effective_settings, usable_settings
from .switch import is_live


@dataclass(eq=False)
class Checked:
    """The findings in the list. Each change makes a new instance, so it serves as a cache key."""

    findings: Sequence[Finding]
    """It includes the dismissed ones."""


@dataclass(eq=False)
class SceneFindings:
    """All that is known of one scene's findings, from the last full check and from the live check."""

    live: LiveCheck = field(default_factory=lambda: LiveCheck(revision.action_version))
    live_motion: LiveMotion = field(default_factory=LiveMotion)
    not_live: list[Finding] = field(default_factory=list)
    """The findings that only another full check can confirm or clear."""
    fully_checked: frozenset[Finding] = frozenset()
    """The findings of the last full check."""
    checked: Checked | None = None
    stamp: Hashable = None
    """The state of the scene at the last full check, if there was one."""
    chosen: int = -1


_of_scene = revision.Latest[SceneFindings]()
_dismissed = revision.Latest[list[bool]]()
_groups = revision.Latest[list[list[int]]]()


def scene_findings(context: Any) -> SceneFindings:
    """The findings of the present scene. They start afresh in another scene or file."""
    return _of_scene.get(revision.scene_key(context), SceneFindings)


def last_check(context: Any) -> Checked | None:
    """The listed findings. None if nothing was checked, or if only the live check ran and it is off now."""
    state = scene_findings(context)
    return state.checked if state.stamp is not None or is_live() else None


def is_out_of_date(context: Any) -> bool:
    """Whether the scene was edited after the last full check."""
    stamp = scene_findings(context).stamp
    return stamp is not None and stamp != scene_stamp(context)


def scene_stamp(context: Any) -> Hashable:
    """A value that changes whenever anything does that findings depend on."""
    scene, scene_context = context.scene, SceneContext.of(context)
    timeline = scene.frame_start, scene.frame_end, scene_context.frame_rate, scene_context.unit_scale
    return revision.edits(), effective_settings(scene).settings, timeline, context.view_layer.name


def check(context: Any) -> Sequence[Finding]:
    findings = all_findings(SceneContext.of(context), usable_settings(context.scene))
    show(context, findings)
    return findings


def check_after_fix(context: Any, fixed: Finding | None) -> None:
    """Check again, and go on listing what only an export can find. Another finding like the fixed one is chosen."""
    checked = last_check(context)
    of_files = [each for each in (checked.findings if checked else ()) if RULES[each.code].scope == "files"]
    found = all_findings(SceneContext.of(context), usable_settings(context.scene))
    findings = list(dict.fromkeys([*found, *(each for each in of_files if each != fixed)]))
    show(context, findings)
    if fixed is not None:
        dismissals = dismissals_of(context.scene)
        alike = (index for index, each in enumerate(findings) if _is_like(each, fixed) and not dismissals.cover(each))
        scene_findings(context).chosen = next(alike, -1)


def _is_like(finding: Finding, other: Finding) -> bool:
    return Dismissal.of(finding).place == Dismissal.of(other).place and finding._remedy == other._remedy


def show(context: Any, findings: Sequence[Finding], afresh: bool = True) -> None:
    """List the findings of a full check. The live check takes over those that it finds too.

    Unless it is to start `afresh`, it keeps what it knows of the actions in which the full check found nothing new.
    """
    context.view_layer.update()
    state = scene_findings(context)
    in_actions = (finding for finding in findings if finding.clip or RULES[finding.code].scope == "mode")
    sources, fix_blockers = set(map(object_of_finding, in_actions)), FixBlockers()
    changed = {finding.clip for finding in state.fully_checked.symmetric_difference(findings)}
    same = {action.session_uid for action in bpy.data.actions if action.name not in changed}
    state.live, state.live_motion = (
        state.live.restarted(sources if is_live() and not afresh else (), same),
        LiveMotion(),
    )
    state.fully_checked = frozenset(findings)
    for source in sources:
        if is_live() and (obj := find_object(source)):
            # This reads the exported file again, so it is asked only where there is something to check.
            settings = effective_settings(context.scene).settings
            with np.errstate(all="ignore"):
                run_to_end(state.live.steps(SceneContext.of(context), settings, obj, fix_blockers))
    live = set(state.live.findings())
    state.not_live = [finding for finding in findings if finding not in live]
    state.stamp, state.chosen = scene_stamp(context), -1
    _set_rows(context, findings)


def show_live_findings(context: Any) -> bool:
    """Bring the list in line with the live check, and say whether that changed it."""
    state, chosen = scene_findings(context), chosen_finding(context)
    before = state.checked.findings if state.checked else ()
    live = dict.fromkeys(state.live.findings())
    if state.stamp is not None and not is_out_of_date(context):
        # The full check may have merged these with motion that only it can see.
        listed = set(before)
        live = {finding: None for finding in live if finding in listed or not RULES[finding.code].merges_bones}
    live |= dict.fromkeys(state.live_motion.findings())
    state.not_live = [each for each in state.not_live if each not in live and not state.live_motion.has_judged(each)]
    findings = sorted([*state.not_live, *live], key=_list_order)
    # The plots are compared too, since a key can move without changing a message.
    if state.checked and {each: each._plot for each in findings} == {each: each._plot for each in before}:
        return False
    _set_rows(context, findings)
    state.chosen = _next_choice(context, findings, chosen, set(before))
    return True


def dismissed_flags(context: Any, checked: Checked) -> list[bool]:
    scene = context.scene
    key = checked, str(stored_text(scene))
    return _dismissed.get(key, lambda: list(map(dismissals_of(scene).cover, checked.findings)))


def listed_groups(context: Any, checked: Checked) -> list[list[int]]:
    """The indices of the findings in each row of the list: one row for each cause, the most harmful first."""
    state = context.window_manager.trueup_findings

    def groups() -> list[list[int]]:
        in_scope, dismissed = scope_filter(context), dismissed_flags(context, checked)
        index_of = {
            finding: index
            for index, finding in enumerate(checked.findings)
            if dismissed[index] == state.show_dismissed
            and (state.show_notes or finding.severity != "note")
            and in_scope(finding)
        }
        by_cause = grouped(sorted(index_of, key=harm_rank))
        return [[index_of[finding] for finding in group.findings] for group in by_cause]

    selected = state.scope == "SELECTION" and (revision.updates(), context.mode)
    key = checked, selected, state.show_notes, state.show_dismissed, str(stored_text(context.scene))
    return _groups.get(key, groups)


def group_of(context: Any, checked: Checked, index: int) -> list[int]:
    """The indices of the findings that share a row with this one. It is empty if the finding is not listed."""
    return next((group for group in listed_groups(context, checked) if index in group), [])


def chosen_finding(context: Any) -> Finding | None:
    checked, index = last_check(context), scene_findings(context).chosen
    return checked.findings[index] if checked and 0 <= index < len(checked.findings) else None


def finding_at(context: Any, index: int) -> Finding:
    checked = last_check(context)
    if checked is None or not 0 <= index < len(checked.findings):
        raise EditError("Check the scene first")
    return checked.findings[index]


def source_of_finding(finding: Finding) -> Source | None:
    return None if finding.object is None else Source(finding.object, finding.bone, finding._library)


def scope_filter(context: Any) -> Callable[[Finding], bool]:
    """A test of whether a finding is in the scope that the list shows: the scene or the selection."""
    return selection_filter(context) if context.window_manager.trueup_findings.scope == "SELECTION" else lambda _: True


def selection_filter(context: Any) -> Callable[[Finding], bool]:
    """Whether a finding is about the selection, or about what that moves. In Object Mode a rig brings its bones."""
    if context.mode == "POSE":
        bones = {source_of(bone.id_data, bone.name) for bone in selected_bones(context)}
        names = {(source.object, source.bone) for source in bones}
        return lambda finding: source_of_finding(finding) in bones or not names.isdisjoint(finding._moved_by)
    objects = {source_of(obj) for obj in context.view_layer.objects.selected if obj}
    return lambda finding: concerns(finding, objects)


def concerns(finding: Finding, objects: Collection[Source]) -> bool:
    """Whether a finding is about one of these objects, or about motion that one of them causes."""
    movers = (Source(name, None, None) for name, _ in finding._moved_by)
    return object_of_finding(finding) in objects or any(mover in objects for mover in movers)


def _list_order(finding: Finding) -> tuple[object, ...]:
    return -MILDEST_FIRST.index(finding.severity), finding.object or "", finding.bone or "", finding.frames or ()


def _next_choice(context: Any, findings: Sequence[Finding], chosen: Finding | None, before: set[Finding]) -> int:
    """The index to choose in a new list: the chosen finding, even if it was reworded, or else a new warning."""
    if chosen in findings:
        return findings.index(chosen)
    dismissals = dismissals_of(context.scene)
    new = [(index, finding) for index, finding in enumerate(findings) if finding not in before]
    reworded = (index for index, finding in new if chosen and Dismissal.of(chosen).covers(finding))
    warnings = (index for index, finding in new if finding.severity != "note" and not dismissals.cover(finding))
    return next(reworded, next(warnings, -1))


def _set_rows(context: Any, findings: Sequence[Finding]) -> None:
    rows = context.window_manager.trueup_findings.rows
    rows.clear()
    for _ in findings:
        rows.add()
    scene_findings(context).checked = Checked(findings)


@contextmanager
def keeping_findings_current(context: Any) -> Iterator[None]:
    """Keep the list up to date through changes that only view a finding or a clip."""
    state = scene_findings(context)
    was_current = state.stamp is not None and not is_out_of_date(context)
    with revision.only_viewing(context):
        yield
    if was_current:
        state.stamp = scene_stamp(context)
