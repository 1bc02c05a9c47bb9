"""The longest range of frames that a check or an export goes through."""

from ....errors import SettingsError

# Nearly an hour at 30 frames a second.
MAX_FRAMES = 100_000


def refuse_too_long(name: str, first: float, last: float) -> None:
    if not last - first < MAX_FRAMES:
        raise SettingsError(
            f"{name} runs from frame {first:,.0f} to {last:,.0f}, but the limit is {MAX_FRAMES:,} frames; "
            "shorten the frame range"
        )
