"""Findings that the artist has chosen to live with."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ..findings import MISMATCH, Finding
from ..rules import RULES
from .stored import stored_entry, with_entry

# An export reports only the worst moment of these for each object, and any edit can move that to another clip.
_OF_WHOLE_OBJECT = frozenset(code for code, rule in RULES.items() if rule.is_once_per_object)


def can_be_dismissed(finding: Finding) -> bool:
    """A file that differs from Blender must always be reported, unless no FBX could match Blender there."""
    return finding.code != MISMATCH or finding.is_unavoidable


class Dismissal(NamedTuple):
    """The code and the place of a finding that was dismissed."""

    code: str
    object: str | None
    bone: str | None
    clip: str | None
    frames: tuple[float, float] | None

    @classmethod
    def of(cls, finding: Finding) -> "Dismissal":
        return cls(finding.code, finding.object, finding.bone, finding.clip, finding.frames)

    @property
    def place(self) -> tuple[str | None, ...]:
        """What a finding must have in common with this dismissal to be covered by it, apart from the frames."""
        return self.code, self.object, self.bone, None if self.code in _OF_WHOLE_OBJECT else self.clip

    def covers(self, finding: Finding) -> bool:
        """Whether this dismissal hides the finding.

        The frames need only overlap, because a small edit moves them. The same fault at other frames is reported.
        """
        if self.place != Dismissal.of(finding).place or not can_be_dismissed(finding):
            return False
        if self.code in _OF_WHOLE_OBJECT or self.frames == finding.frames:
            return True
        if self.frames is None or finding.frames is None:
            return True
        return self.frames[0] < finding.frames[1] and finding.frames[0] < self.frames[1]


class Dismissals:
    """The dismissals in a scene's stored text."""

    def __init__(self, text: object, renamed: Callable[[Dismissal], Dismissal] = lambda entry: entry) -> None:
        """`renamed` gives a dismissal the names that its object, bone and action have now."""
        self._text = text
        self.entries = [renamed(entry) for entry in stored_entry(text, "dismissed", list[Dismissal]) or []]
        self._by_place: dict[object, list[Dismissal]] = {}
        for entry in self.entries:
            self._by_place.setdefault(entry.place, []).append(entry)

    def cover(self, finding: Finding) -> bool:
        return bool(self._covering(finding))

    def without(self, findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if not self.cover(finding)]

    def text_with(self, chosen: Finding | Sequence[Finding], dismissed: bool) -> str:
        """Return the stored text after one finding, or several, are dismissed or shown again."""
        findings = [chosen] if isinstance(chosen, Finding) else chosen
        replaced = {entry for finding in findings for entry in self._covering(finding)}
        entries = [entry for entry in self.entries if entry not in replaced]
        if dismissed:
            entries += dict.fromkeys(map(Dismissal.of, findings))
        return with_entry(self._text, "dismissed", [entry._asdict() for entry in entries])

    def _covering(self, finding: Finding) -> list[Dismissal]:
        return [entry for entry in self._by_place.get(Dismissal.of(finding).place, ()) if entry.covers(finding)]
