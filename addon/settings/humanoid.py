"""The artist's corrections to the Humanoid map, which a scene stores."""

from collections.abc import Mapping

from .stored import stored_entry, with_entry


def stored_corrections(text: object) -> dict[str, str]:
    """Return the bone that the artist chose for each corrected part of Unity's Humanoid. Empty means no bone."""
    return stored_entry(text, "humanoid", dict[str, str]) or {}


def with_corrections(text: object, mapping: Mapping[str, str]) -> str:
    """Return the stored text with these corrections in place of the earlier ones."""
    return with_entry(text, "humanoid", dict(mapping))
