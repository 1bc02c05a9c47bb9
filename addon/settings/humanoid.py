"""The artist's corrections to the Humanoid map, which a scene stores."""

from collections.abc import Mapping

from ..errors import SettingsError
from .stored import DAMAGED, load, with_entry


def stored_corrections(text: object) -> dict[str, str]:
    """A bone for each of Unity's names that was corrected. An empty one leaves that name without a bone."""
    corrections = load(text).get("humanoid", {})
    if not isinstance(corrections, dict) or not all(isinstance(bone, str) for bone in corrections.values()):
        raise SettingsError(DAMAGED)
    return corrections


def with_corrections(text: object, mapping: Mapping[str, str]) -> str:
    """The stored text with these corrections in place of the earlier ones."""
    return with_entry(text, "humanoid", dict(mapping))
