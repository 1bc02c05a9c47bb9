"""Findings that the artist has chosen to live with."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ..errors import SettingsError
from ..findings import MISMATCH, Finding
from .stored import DAMAGED, load, with_entry

# An export reports only the worst moment of these for each object, and any edit can move that to another clip.
_OF_WHOLE_OBJECT = frozenset({"deform-differs", MISMATCH})


def can_be_dismissed(finding: Finding) -> bool:
    """A wrong file must never be a quiet success, unless no FBX could be right."""
    return finding.code != MISMATCH or finding.is_unavoidable


class Dismissal(NamedTuple):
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
        """What a finding must share with it, apart from frames."""
        return self.code, self.object, self.bone, None if self.code in _OF_WHOLE_OBJECT else self.clip

    def covers(self, finding: Finding) -> bool:
        """Frames need only overlap: a small edit moves them, but the same fault elsewhere is news."""
        if self.place != Dismissal.of(finding).place or not can_be_dismissed(finding):
            return False
        if (
            self.frames is None
            or finding.frames is None
            or self.frames == finding.frames
            or self.code in _OF_WHOLE_OBJECT
        ):
            return True
        return self.frames[0] < finding.frames[1] and finding.frames[0] < self.frames[1]


class Dismissals:
    """Those in a scene's stored text."""

    def __init__(self, text: object, renamed: Callable[[Dismissal], Dismissal] = lambda entry: entry) -> None:
        """`renamed` gives a dismissal the names that its subjects have now."""
        self._text = text
        stored = load(text).get("dismissed", [])
        try:
            self.entries = [renamed(_read(entry)) for entry in stored]
        except (TypeError, KeyError, ValueError) as error:
            raise SettingsError(DAMAGED) from error
        self._by_place: dict[object, list[Dismissal]] = {}
        for entry in self.entries:
            self._by_place.setdefault(entry.place, []).append(entry)

    def cover(self, finding: Finding) -> bool:
        return bool(self._covering(finding))

    def without(self, findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if not self.cover(finding)]

    def text_with(self, chosen: Finding | Sequence[Finding], dismissed: bool) -> str:
        """The stored text once a finding, or several, are dismissed or taken back."""
        findings = [chosen] if isinstance(chosen, Finding) else chosen
        replaced = {entry for finding in findings for entry in self._covering(finding)}
        entries = [entry for entry in self.entries if entry not in replaced]
        if dismissed:
            entries += dict.fromkeys(map(Dismissal.of, findings))
        return with_entry(self._text, "dismissed", [entry._asdict() for entry in entries])

    def _covering(self, finding: Finding) -> list[Dismissal]:
        return [entry for entry in self._by_place.get(Dismissal.of(finding).place, ()) if entry.covers(finding)]


def _read(entry: dict[str, object]) -> Dismissal:
    names = [entry[name] for name in Dismissal._fields[:4]]
    if not all(name is None or isinstance(name, str) for name in names):
        raise TypeError(names)
    frames = None
    if entry["frames"] is not None:
        first, last = map(float, entry["frames"])  # type: ignore[call-overload]
        frames = first, last
    return Dismissal._make([*names, frames])
