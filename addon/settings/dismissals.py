"""Findings that the artist has chosen to live with."""

from collections.abc import Iterable
from typing import NamedTuple

from ..errors import SettingsError
from ..findings import Finding
from .policy import ALWAYS_AN_ERROR
from .stored import DAMAGED, load, with_entry


class Dismissal(NamedTuple):
    code: str
    object: str | None
    bone: str | None
    clip: str | None
    frames: tuple[float, float] | None

    @classmethod
    def of(cls, finding: Finding) -> "Dismissal":
        return cls(finding.code, finding.object, finding.bone, finding.clip, finding.frames)

    def covers(self, finding: Finding) -> bool:
        """Frames need only overlap: a small edit moves them, but the same fault elsewhere is news."""
        if self[:4] != Dismissal.of(finding)[:4] or finding.code == ALWAYS_AN_ERROR:
            return False
        if self.frames is None or finding.frames is None or self.frames == finding.frames:
            return True
        return self.frames[0] < finding.frames[1] and finding.frames[0] < self.frames[1]


class Dismissals:
    """Those in a scene's stored text."""

    def __init__(self, text: object) -> None:
        self._text = text
        stored = load(text).get("dismissed", [])
        try:
            self._entries = [_read(entry) for entry in stored]
        except (TypeError, KeyError, ValueError) as error:
            raise SettingsError(DAMAGED) from error
        self._by_place: dict[object, list[Dismissal]] = {}
        for entry in self._entries:
            self._by_place.setdefault(entry[:4], []).append(entry)

    def cover(self, finding: Finding) -> bool:
        return any(entry.covers(finding) for entry in self._by_place.get(Dismissal.of(finding)[:4], ()))

    def without(self, findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if not self.cover(finding)]

    def text_with(self, finding: Finding, dismissed: bool) -> str:
        """The stored text once `finding` is dismissed, or taken back."""
        kept = [entry for entry in self._entries if not entry.covers(finding)]
        entries = [*kept, Dismissal.of(finding)] if dismissed else kept
        return with_entry(self._text, "dismissed", [entry._asdict() for entry in entries])


def _read(entry: dict[str, object]) -> Dismissal:
    names = [entry[name] for name in Dismissal._fields[:4]]
    if not all(name is None or isinstance(name, str) for name in names):
        raise TypeError(names)
    frames = None
    if entry["frames"] is not None:
        first, last = map(float, entry["frames"])  # type: ignore[call-overload]
        frames = first, last
    return Dismissal._make([*names, frames])
