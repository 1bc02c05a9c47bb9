"""Groups findings by their cause, so that a list shows one line for each, with its count."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..findings import MILDEST_FIRST, Finding, Severity, names_text
from ..rules import RULES
from .wording import times_text

MOST_NAMES = 4


@dataclass(frozen=True, slots=True)
class FindingGroup:
    """Findings of one code and severity, in the order in which they were found."""

    findings: tuple[Finding, ...]

    @property
    def code(self) -> str:
        return self.findings[0].code

    @property
    def severity(self) -> Severity:
        return self.findings[0].severity

    @property
    def count(self) -> int:
        return len(self.findings)

    @property
    def examples(self) -> list[Finding]:
        """The first finding for each different advice."""
        by_advice: dict[str, Finding] = {}
        for finding in self.findings:
            by_advice.setdefault(finding.fix, finding)
        return list(by_advice.values())

    def subjects(self, most: int = MOST_NAMES) -> str:
        """What it is about, such as `Door, Lid and 7 more`, or `Rig > thigh.L and shin.L` for bones of one rig."""
        every_pair = (
            (each.object, bone) for each in self.findings if each.object for bone in (each.bone, *each._other_bones)
        )
        pairs = list(dict.fromkeys(every_pair))
        if len({name for name, _ in pairs}) == 1 and all(bone for _, bone in pairs):
            return f"{pairs[0][0]} > {names_text([str(bone) for _, bone in pairs], most)}"
        return names_text([f"{name} > {bone}" if bone else name for name, bone in pairs], most)

    def location(self, most: int = MOST_NAMES) -> str:
        """The subjects, their actions, and their frames where all share those and one action."""
        actions = list(dict.fromkeys(finding.clip for finding in self.findings))
        names = names_text([action for action in actions if action], most)
        frames = self._frames() if len(actions) == 1 else ""
        return ", ".join(filter(None, (self.subjects(most), names and f"in {names}", frames)))

    def _frames(self) -> str:
        """The frames, if all the findings have the same. Others would not be those of the example below the heading."""
        first, *others = (finding.stretches for finding in self.findings)
        return times_text(first) if first and all(other == first for other in others) else ""


def grouped(findings: Iterable[Finding]) -> list[FindingGroup]:
    """Group findings, the gravest first. A finding about no object, such as a missing library, stands alone."""
    by_cause: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in findings:
        stands_alone = finding.object is None or not RULES[finding.code].is_grouped
        cause = finding.severity, finding.code, finding.message if stands_alone else ""
        by_cause.setdefault(cause, []).append(finding)
    groups = (FindingGroup(tuple(members)) for members in by_cause.values())
    return sorted(groups, key=lambda group: -MILDEST_FIRST.index(group.severity))
