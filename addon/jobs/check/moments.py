"""Merges what many bones of one rig report about the same moment."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ...checks.fault import Fault, during
from ...findings import names_text
from .keys import Detection

# In order of rank: a jump explains the drift around it.
MERGED_CODES = ("rotation-jump", "playback-drift")
# Frames.
_SAME_MOMENT = 2.0


def merged_by_moment(detections: Iterable[Detection]) -> list[Detection]:
    """The worst bone of each moment stays, and its message names the others."""
    kept: list[Detection] = []
    by_clip = defaultdict(list)
    for detection in detections:
        obj, bone = detection.node_ref
        if bone is not None and detection.fault.code in MERGED_CODES:
            by_clip[obj, detection.finding.clip].append(detection)
        else:
            kept.append(detection)
    for same_clip in by_clip.values():
        moments: list[list[Detection]] = []
        for detection in sorted(same_clip, key=lambda each: _rank(each.fault)):
            if moment := next((moment for moment in moments if _explains(moment[0].fault, detection.fault)), None):
                moment.append(detection)
            else:
                moments.append([detection])
        kept += map(_merged, moments)
    return kept


def _rank(fault: Fault) -> tuple[bool, int, float]:
    return fault.severity == "note", MERGED_CODES.index(fault.code), -fault.degrees


def _explains(worst: Fault, other: Fault) -> bool:
    if worst.code == other.code:
        return worst.overlaps(other.frames, _SAME_MOMENT)
    assert worst.frames is not None
    assert other.frames is not None
    return worst.frames[0] - _SAME_MOMENT <= other.frames[0] and other.frames[1] <= worst.frames[1] + _SAME_MOMENT


def _merged(moment: list[Detection]) -> Detection:
    worst = moment[0]
    alike = [each.finding for each in moment if each.fault.code == worst.fault.code]
    frames = [frame for finding in alike for frame in finding.frames or ()]
    span, message = (min(frames), max(frames)), worst.finding.message
    others = list(dict.fromkeys(finding.bone or "" for finding in alike if finding.bone != worst.finding.bone))
    if others or span != worst.finding.frames:
        when = "" if span == worst.finding.frames else f" {during(span)}"
        message += f" The same happens{f' to {names_text(others, 7)}' if others else ''}{when}."
    moved_by = frozenset().union(*(finding._moved_by for finding in alike))
    return worst._replace(finding=replace(worst.finding, frames=span, message=message, _moved_by=moved_by))
