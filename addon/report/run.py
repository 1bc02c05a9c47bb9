"""One call of the command line, with all its results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ..findings import MILDEST_FIRST, Finding
from ..results import FileResult
from .wording import counted

INTERRUPTED = "the run was interrupted before this file was done"


def needs_work(file: FileResult) -> bool:
    """Whether it failed, has an error or a warning, or was held back. Notes ask for nothing."""
    is_grave = any(finding.severity != "note" for finding in file.result.findings)
    return file.error not in (None, INTERRUPTED) or is_grave or bool(file.result.kept)


@dataclass(frozen=True)
class Run:
    command: str
    files: Sequence[FileResult]
    fail_on: str = "warning"
    colour: bool = False
    seconds: Mapping[str, float] = field(default_factory=dict)
    """The time that each file took, by its path."""
    started: datetime = field(default_factory=lambda: datetime.now().astimezone())
    settings: Sequence[tuple[str, str]] = ()
    """What the results depend on, as labels and values: Blender's version, the call and each `trueup.toml`."""

    def fails(self, finding: Finding) -> bool:
        levels = (*MILDEST_FIRST, "never")
        return levels.index(finding.severity) >= levels.index(self.fail_on)

    @property
    def findings(self) -> list[Finding]:
        return [finding for file in self.files for finding in file.result.findings]

    @property
    def failed(self) -> int:
        return sum(file.error not in (None, INTERRUPTED) for file in self.files)

    @property
    def not_done(self) -> int:
        return sum(file.error == INTERRUPTED for file in self.files)

    @property
    def work_left(self) -> str:
        """How many files need work. Empty for `inspect`, which looks for nothing."""
        if self.command == "inspect" or not self.files:
            return ""
        count, done = sum(map(needs_work, self.files)), len(self.files) - self.not_done
        if len(self.files) == 1:
            return "" if self.not_done else f"The file needs {'work' if count else 'no work'}."
        files = counted(done, "finished file" if self.not_done else "file")
        return f"{f'{count:,}' if count else 'None'} of {files} {'need' if count > 1 else 'needs'} work."

    @property
    def kept(self) -> int:
        return sum(len(file.result.kept) for file in self.files)

    @property
    def exit_status(self) -> int:
        if self.failed or self.not_done:
            return 2
        return int(any(map(self.fails, self.findings)) or (self.kept > 0 and self.fail_on != "never"))

    @property
    def summary(self) -> str:
        parts = [
            f"{count:,} {state}" for count, state in ((self.failed, "failed"), (self.not_done, "not done")) if count
        ]
        results = [file.result for file in self.files]
        if self.command == "inspect":
            parts.append(counted(sum(len(result.nodes) for result in results), "node"))
            if doubtful := sum(not node.certain for result in results for node in result.nodes):
                parts.append(f"{doubtful} not certain")
        counts = Counter(finding.severity for finding in self.findings)
        # inspect looks for nothing, so a count of zero would say more than is known.
        shown = (level for level in reversed(MILDEST_FIRST) if counts[level] or self.command != "inspect")
        parts += [counted(counts[level], level) for level in shown]
        if self.command == "fix":
            parts.append(counted(sum(len(result.changes) for result in results), "change"))
        if self.command in ("fix", "export"):
            parts.append(f"{sum(len(result.outputs) for result in results)} written")
        if self.command == "move":
            parts.append(f"{sum(bool(result.changes) for result in results)} moved")
        if self.kept:
            parts.append(f"{self.kept} not replaced")
        return f"{counted(len(self.files), 'file')}: {', '.join(parts)}"
