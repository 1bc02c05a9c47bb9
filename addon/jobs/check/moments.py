"""Merges the findings that many bones of one rig have at the same moment into one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ...checks.fault import during
from ...findings import Finding, names_text
from ...rules import RULES, harm_rank

# Findings that lie within this many frames of each other are of the same moment.
_SAME_MOMENT = 2.0


def merged_by_moment(findings: Iterable[Finding]) -> list[Finding]:
    """Keep the finding of the worst bone of each moment, and name the other bones in its message."""
    kept: list[Finding] = []
    by_clip = defaultdict(list)
    for finding in findings:
        if finding.bone is not None and RULES[finding.code].merges_bones:
            by_clip[finding.object, finding._library, finding.clip].append(finding)
        else:
            kept.append(finding)
    for same_clip in by_clip.values():
        moments: list[list[Finding]] = []
        for finding in sorted(same_clip, key=harm_rank):
            if moment := next((moment for moment in moments if _explains(moment[0], finding)), None):
                moment.append(finding)
            else:
                moments.append([finding])
        kept += map(_merged, moments)
    return kept


def _explains(worst: Finding, other: Finding) -> bool:
    """Whether `other` touches a finding of the same code, or lies within a worse one, as drift does in a jump."""
    assert worst.frames is not None
    assert other.frames is not None
    first, last = worst.frames[0] - _SAME_MOMENT, worst.frames[1] + _SAME_MOMENT
    if worst.code == other.code:
        return first < other.frames[1] and other.frames[0] < last
    return first <= other.frames[0] and other.frames[1] <= last


def _merged(moment: list[Finding]) -> Finding:
    worst = moment[0]
    alike = [finding for finding in moment if finding.code == worst.code]
    frames = [frame for finding in alike for frame in finding.frames or ()]
    span, message = (min(frames), max(frames)), worst.message
    others = list(dict.fromkeys(finding.bone or "" for finding in alike if finding.bone != worst.bone))
    to_whom = f" to {names_text(others, 7)}" if others else ""
    when = f" {during(span)}" if span != worst.frames else ""
    if to_whom or when:
        message += f" The same happens{to_whom}{when}."
    moved_by = frozenset().union(*(finding._moved_by for finding in alike))
    return replace(worst, frames=span, message=message, _moved_by=moved_by)
