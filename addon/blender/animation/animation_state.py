"""What a data-block plays and which values it holds, in a form that can be kept and put back."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ..data.actions import HAS_SLOTS, assign, slot_of
from ..state.restore import restore_value, values_at

PLAYBACK_SETTINGS = ("use_nla", "action_influence", "action_blend_type")


class AnimationState(NamedTuple):
    """All but the action is plain data, which fits in JSON."""

    action: Any
    slot: str | None
    had_animation: bool
    settings: dict[str, Any]
    values: dict[str, Any]
    """By path."""
    nla: Mapping[str, bool] = {}
    """Which tracks and strips are muted, and which track is solo."""

    @classmethod
    def of(cls, block: Any, paths: Iterable[str]) -> "AnimationState":
        if (animation := block.animation_data) is None:
            return cls(None, None, False, {}, values_at(block, paths))
        slot, names = slot_of(animation), (*PLAYBACK_SETTINGS, *["last_slot_identifier"] * HAS_SLOTS)
        return cls(
            animation.action,
            slot and slot.identifier,
            True,
            {name: getattr(animation, name) for name in names},
            values_at(block, paths),
            {key: getattr(holder, name) for key, holder, name in _nla_switches(animation)},
        )

    def plays_as(self, other: "AnimationState") -> bool:
        is_set_alike = all(self.settings.get(name) == other.settings.get(name) for name in PLAYBACK_SETTINGS)
        return is_set_alike and (self.action, self.slot, self.nla) == (other.action, other.slot, other.nla)

    def put_playback(self, block: Any) -> None:
        """Have the data-block play as it did. Its values go back apart, since a change of frame overwrites them."""
        if not (self.had_animation or block.animation_data):
            return
        animation = block.animation_data or block.animation_data_create()
        # Clearing the solo flag of one track clears that of all, so the flags that are set come last.
        switches = [(holder, name, self.nla[key]) for key, holder, name in _nla_switches(animation) if key in self.nla]
        for holder, name, is_on in sorted(switches, key=lambda switch: switch[2]):
            if getattr(holder, name) != is_on:
                setattr(holder, name, is_on)
        slots = self.action.slots if self.action and HAS_SLOTS else ()
        assign(animation, self.action, next((slot for slot in slots if slot.identifier == self.slot), None))
        if HAS_SLOTS and self.action and self.slot is None:
            animation.action_slot = None
        for name, value in self.settings.items():
            setattr(animation, name, value)
        if not (self.had_animation or animation.action or animation.drivers or animation.nla_tracks):
            block.animation_data_clear()

    def put_values(self, block: Any) -> None:
        is_changed = False
        for path, value in self.values.items():
            with suppress(ValueError):
                is_changed |= restore_value(block, path, tuple(value) if isinstance(value, list) else value)
        if is_changed:
            block.update_tag()


def _nla_switches(animation: Any) -> Iterator[tuple[str, Any, str]]:
    """Each switch with a key by name, which still holds after tracks have been added or moved."""
    seen: Counter[str] = Counter()
    for track in animation.nla_tracks:
        seen[track.name] += 1
        yield from ((f"{name} track {seen[track.name]} {track.name}", track, name) for name in ("mute", "is_solo"))
        yield from ((f"mute strip {strip.name}", strip, "mute") for strip in track.strips)
