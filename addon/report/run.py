"""One call of the command line, with all its results."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..findings import MILDEST_FIRST, Finding
from ..results import FileResult
from .wording import counted


@dataclass(frozen=True)
class Run:
    command: str
    files: Sequence[FileResult]
    fail_on: str = "warning"
    colour: bool = False

    def fails(self, finding: Finding) -> bool:
        levels = (*MILDEST_FIRST, "never")
        return levels.index(finding.severity) >= levels.index(self.fail_on)

    @property
    def findings(self) -> list[Finding]:
        return [finding for file in self.files for finding in file.result.findings]

    @property
    def failed(self) -> int:
        return sum(file.error is not None for file in self.files)

    @property
    def exit_status(self) -> int:
        return 2 if self.failed else int(any(map(self.fails, self.findings)))

    @property
    def summary(self) -> str:
        parts = [f"{self.failed} failed"] if self.failed else []
        results = [file.result for file in self.files]
        if self.command == "inspect":
            parts.append(counted(sum(len(result.nodes) for result in results), "node"))
            if doubtful := sum(not node.certain for result in results for node in result.nodes):
                parts.append(f"{doubtful} not certain")
        if self.command != "inspect" or self.findings:
            counts = Counter(finding.severity for finding in self.findings)
            parts += [counted(counts[severity], severity) for severity in reversed(MILDEST_FIRST)]
        if self.command == "fix":
            parts.append(counted(sum(len(result.changes) for result in results), "change"))
        if self.command in ("fix", "export"):
            parts.append(f"{sum(len(result.outputs) for result in results)} written")
        return f"{counted(len(self.files), 'file')}: {', '.join(parts)}"
