"""Where the warnings of the selection lie on the timeline, and their short titles."""

from functools import cache
from typing import Any, NamedTuple

from ...blender.animation.keys.tracks import ActionLayer, layers_of
from ...blender.animation.viewed_action import ViewedAction, is_silent
from ...blender.data.context import find_object, source_of
from ...blender.state.storage import stored_text
from ...convert.snapshot import Source
from ...findings import Finding
from ...jobs.live_motion import object_of_finding
from ...rules import RULES
from ..common import revision
from ..common.effective import effective_settings
from ..common.viewing import viewed_actions
from .rows import Checked, concerns, dismissed_flags, last_check, selection_filter


class Stretch(NamedTuple):
    """The frames of a warning, as the timeline plays now."""

    row: int
    """Its index in the list of findings."""
    finding: Finding
    is_selected: bool
    """False for another bone of the selected rig."""
    offset: float = 0.0
    scale: float = 1.0
    """A frame of the finding plays at the frame offset + scale × frame."""

    def frame_of(self, frame: float) -> float:
        return self.offset + self.scale * frame

    @property
    def frames(self) -> tuple[float, float]:
        first, last = sorted(map(self.frame_of, self.finding.frames or ()))
        return first, last

    @property
    def times(self) -> list[tuple[float, float]]:
        """The frames of each time that it shows. A fault that comes back is not there in between."""
        return [(min(ends), max(ends)) for ends in ([*map(self.frame_of, span)] for span in self.finding.stretches)]


_of_selection = revision.Latest[list[Stretch]]()


def selected_stretches(context: Any) -> list[Stretch]:
    """The warnings of the selected objects, their bones and what they move, in order of time. They are cached."""
    checked = last_check(context)
    if checked is None or not checked.findings or effective_settings(context.scene).problem:
        return []

    def of_selection() -> list[Stretch]:
        selected = (*context.view_layer.objects.selected, context.mode == "POSE" and context.view_layer.objects.active)
        return stretches_of(context, checked, {source_of(obj) for obj in selected if obj})

    key = checked, revision.updates(), context.mode, str(stored_text(context.scene))
    return _of_selection.get(key, of_selection)


def timing_of(context: Any, finding: Finding, viewed: ViewedAction | None) -> tuple[float, float]:
    """The offset and the scale by which the timeline now plays a finding's frames.

    A clip plays a whole action at its keyed speed, while the timeline may play it from a strip that is scaled.
    """
    is_in_clip_frames = bool(finding._moved_by)
    if viewed:
        return (0.0, 1.0) if is_in_clip_frames else (viewed.frame_of(0), 1 / viewed.stretch)
    obj, scene = find_object(object_of_finding(finding)), context.scene
    layers = layers_of(obj, scene) if obj else []
    played = next((layer for layer in layers if layer.action.name == finding.clip), None)
    if played is None or not played.is_strip or not effective_settings(scene).settings.takes_whole_actions:
        return 0.0, 1.0
    whole = ActionLayer(obj, played.user, scene, whole_action=True)
    scale = played.stretch / whole.stretch
    return played.offset - (0.0 if is_in_clip_frames else scale * whole.offset), scale


def stretches_of(context: Any, checked: Checked, objects: set[Source] | None = None) -> list[Stretch]:
    """The warnings that concern these objects, or the whole scene, in order of time."""
    is_selected, silent, find = selection_filter(context), cache(is_silent), cache(find_object)
    viewing, found = viewed_actions(), []
    by_name = {viewed.name: viewed for viewed in viewing.values()}
    for row, (finding, dismissed) in enumerate(zip(checked.findings, dismissed_flags(context, checked), strict=True)):
        source = object_of_finding(finding)
        if dismissed or finding.severity == "note" or not finding.frames:
            continue
        if objects is not None and not concerns(finding, objects):
            continue
        obj = find(source)
        if obj and not (silent(obj, finding.clip) if finding.clip else source in viewing):
            timing = timing_of(context, finding, by_name.get(finding.clip or ""))
            found.append(Stretch(row, finding, is_selected(finding), *timing))
    return sorted(found, key=lambda stretch: stretch.frames)


def title_of(finding: Finding) -> str:
    return f"{finding.bone or finding.object or 'File'}: {RULES[finding.code].title}"
