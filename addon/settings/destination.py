"""Where the panel last exported a scene, what it took, and from where."""

from typing import NamedTuple

from ..errors import SettingsError
from .stored import DAMAGED, load, with_entry


class Origin(NamedTuple):
    """What an exported file was made from. None stands for what is not known."""

    file: str | None = None
    """The `.blend`, as seen from the exported file's folder, so that it holds in a colleague's checkout."""
    scene: str | None = None
    selected: tuple[str, ...] | None = None
    """Sorted names, for an export of the selection."""


class Destination(NamedTuple):
    path: str
    """It starts with `//` where it is relative to the `.blend`."""
    selection: bool = False
    collection: str = ""
    origin: Origin = Origin()

    def stored_in(self, text: object) -> str:
        return with_entry(text, "export", self._asdict() | {"origin": self.origin._asdict()})


def stored_destination(text: object) -> Destination | None:
    match load(text).get("export"):
        case None:
            return None
        case {"path": str(path), "selection": bool(selection), "collection": str(collection), **others}:
            return Destination(path, selection, collection, _origin(others.get("origin")))
    raise SettingsError(DAMAGED)


def _origin(stored: object) -> Origin:
    match stored:
        case None:
            return Origin()
        case {"file": str() | None as file, "scene": str() | None as scene, "selected": list() | None as names}:
            return Origin(file, scene, None if names is None else tuple(map(str, names)))
    raise SettingsError(DAMAGED)
