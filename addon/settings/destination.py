"""Where the panel last exported a scene, and what it took."""

from typing import NamedTuple

from ..errors import SettingsError
from .stored import DAMAGED, load, with_entry


class Destination(NamedTuple):
    path: str
    """It starts with `//` where it is relative to the `.blend`."""
    selection: bool = False
    collection: str = ""

    def stored_in(self, text: object) -> str:
        return with_entry(text, "export", self._asdict())


def stored_destination(text: object) -> Destination | None:
    match load(text).get("export"):
        case None:
            return None
        case {"path": str(path), "selection": bool(selection), "collection": str(collection)}:
            return Destination(path, selection, collection)
    raise SettingsError(DAMAGED)
