"""Merges the findings that many bones of one rig have at the same moment into one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ...checks.fault import Span, during, united
from ...findings import Finding, Plot, names_text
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
    """Whether `other` touches a finding of the same code, or lies within the times of a worse one."""
    assert worst.frames is not None
    assert other.frames is not None
    if worst.code == other.code:
        return worst.frames[0] - _SAME_MOMENT < other.frames[1] and other.frames[0] < worst.frames[1] + _SAME_MOMENT
    around = united((first - _SAME_MOMENT, last + _SAME_MOMENT) for first, last in worst.stretches)
    return all(any(start <= first and last <= end for start, end in around) for first, last in other.stretches)


def _merged(moment: list[Finding]) -> Finding:
    """One finding whose frames, message and plot all cover every bone's stretches."""
    worst = moment[0]
    alike = [finding for finding in moment if finding.code == worst.code]
    stretches = united(stretch for finding in alike for stretch in finding.stretches)
    frames = stretches[0][0], stretches[-1][1]
    others = tuple(dict.fromkeys(finding.bone or "" for finding in alike if finding.bone != worst.bone))
    return replace(
        worst,
        frames=frames,
        recurrences=stretches if len(stretches) > 1 else (),
        message=_message(worst, names_text(others, 7), stretches),
        _plot=_plot_around(worst, frames),
        _other_bones=others,
        _moved_by=frozenset().union(*(finding._moved_by for finding in alike)),
    )


def _message(worst: Finding, others: str, stretches: tuple[Span, ...]) -> str:
    """The message of the worst bone, which gives up its frames where those of the whole moment differ."""
    if stretches == worst.stretches:
        return f"{worst.message} The same happens to {others}." if others else worst.message
    message = worst.message.replace(f" {during(*worst.stretches)}", "", 1)
    if not others:
        return f"{message} It happens {during(*stretches)}."
    if len(stretches) == 1:
        return f"{message} The same happens to {others}, all {during(*stretches)}."
    return f"{message} The same happens to {others}. Together they show it {during(*stretches)}."


def _plot_around(worst: Finding, frames: Span) -> Plot | None:
    plot = worst._plot
    return plot.cut_around(frames) if plot and plot.cut_around and frames != worst.frames else plot
