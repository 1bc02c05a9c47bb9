"""A team's say over which findings count, and how much."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..findings import MILDEST_FIRST, MISMATCH, Finding, Severity

# It means that a written file is wrong, which must never be a quiet success.
ALWAYS_AN_ERROR = MISMATCH


@dataclass(frozen=True)
class Policy:
    ignore: frozenset[str] = frozenset()
    """Codes that are neither reported nor fixed."""
    severity: tuple[tuple[str, Severity], ...] = ()
    """Codes with the severity that replaces their own."""

    def judged(self, findings: Iterable[Finding]) -> list[Finding]:
        """The findings that count, the gravest first and otherwise in the order given."""
        severities = dict(self.severity)
        kept = [
            replace(finding, severity=severities.get(finding.code, finding.severity))
            for finding in findings
            if finding.code not in self.ignore
        ]
        return sorted(kept, key=lambda finding: -MILDEST_FIRST.index(finding.severity))
