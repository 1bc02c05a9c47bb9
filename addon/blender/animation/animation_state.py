"""A record of what a data-block plays and which values it holds, which can be stored and put back later."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..data.actions import HAS_SLOTS, assign, slot_of
from ..state.restore import in_order_of_restoring, restore_value, values_at

PLAYBACK_SETTINGS = ("use_nla", "action_influence", "action_blend_type")

_Strip = tuple[str, str | None, float]
"""An NLA strip's name, the name of its action, and its first frame."""
_Track = tuple[str, Sequence[_Strip]]
"""An NLA track's name and its strips."""


class AnimationState(NamedTuple):
    """Every field but the action is plain data, which fits in JSON."""

    action: Any
    slot: str | None
    had_animation: bool
    settings: dict[str, Any]
    values: dict[str, Any]
    """The values of animated properties, by data path."""
    nla: Mapping[str, bool] = {}
    """Which tracks and strips are muted, and which track is solo."""
    nla_tracks: Sequence[_Track] = ()
    """The tracks that `nla` speaks of, so that they can be recognised after the artist has edited them."""

    @classmethod
    def of(cls, data_block: Any, paths: Collection[str]) -> "AnimationState":
        values = values_at(data_block, in_order_of_restoring(paths))
        if (animation := data_block.animation_data) is None:
            return cls(None, None, False, {}, values)
        slot, tracks = slot_of(animation), _described_tracks(animation)
        names = (*PLAYBACK_SETTINGS, "last_slot_identifier") if HAS_SLOTS else PLAYBACK_SETTINGS
        return cls(
            animation.action,
            slot and slot.identifier,
            True,
            {name: getattr(animation, name) for name in names},
            values,
            {key: getattr(holder, name) for key, holder, name in _nla_switches(animation, tracks)},
            tracks,
        )

    def plays_as(self, other: "AnimationState") -> bool:
        is_set_alike = all(self.settings.get(name) == other.settings.get(name) for name in PLAYBACK_SETTINGS)
        return is_set_alike and (self.action, self.slot, self.nla) == (other.action, other.slot, other.nla)

    def put_playback(self, data_block: Any) -> None:
        """Put back the action and the NLA switches. Call `put_values` last: a change of frame overwrites values."""
        if not (self.had_animation or data_block.animation_data):
            return
        animation = data_block.animation_data or data_block.animation_data_create()
        self._put_nla_switches(animation)
        slots = self.action.slots if self.action and HAS_SLOTS else ()
        assign(animation, self.action, next((slot for slot in slots if slot.identifier == self.slot), None))
        if HAS_SLOTS and self.action and self.slot is None:
            animation.action_slot = None
        for name, value in self.settings.items():
            setattr(animation, name, value)
        if not (self.had_animation or animation.action or animation.drivers or animation.nla_tracks):
            data_block.animation_data_clear()

    def put_values(self, data_block: Any) -> None:
        is_changed = False
        for path, value in self.values.items():
            with suppress(ValueError):
                is_changed |= restore_value(data_block, path, tuple(value) if isinstance(value, list) else value)
        if is_changed:
            data_block.update_tag()

    def _put_nla_switches(self, animation: Any) -> None:
        # A file that True Up 2.0 left for recovery describes no tracks, so its switches go by name.
        found = _nla_switches(animation, self.nla_tracks or _described_tracks(animation))
        switches = [(holder, name, self.nla[key]) for key, holder, name in found if key in self.nla]
        # Clearing the solo flag of one track clears that of all, so the flags that are set come last.
        for holder, name, is_on in sorted(switches, key=lambda switch: switch[2]):
            if getattr(holder, name) != is_on:
                setattr(holder, name, is_on)


def _described_tracks(animation: Any) -> list[_Track]:
    return [
        (track.name, [(strip.name, strip.action and strip.action.name, strip.frame_start) for strip in track.strips])
        for track in animation.nla_tracks
    ]


def _nla_switches(animation: Any, earlier: Sequence[_Track]) -> Iterator[tuple[str, Any, str]]:
    """For each mute and solo switch of the `earlier` tracks: its key, the track or strip that has it now, and its name.

    Blender gives tracks and strips no lasting identity. The artist can rename, move, add and remove them, and names
    of tracks need not differ. So each is paired with the present one that is most like it.
    """
    tracks = list(animation.nla_tracks)
    old_strips = [(row, strip) for row, (_, strips) in enumerate(earlier) for strip in strips]
    new_strips = [(row, strip) for row, (_, strips) in enumerate(_described_tracks(animation)) for strip in strips]
    strips = [strip for track in tracks for strip in track.strips]
    strip_pairs = _best_pairs([[_strip_likeness(old, new) for _, new in new_strips] for _, old in old_strips])
    for number, name, index in _numbered([strip[0] for _, strip in old_strips], strip_pairs):
        key = f"mute strip {name}" if number == 1 else f"mute {number} strip {name}"
        yield key, strips[index], "mute"

    sharing = {(old_strips[old][0], new_strips[new][0]) for old, new in strip_pairs.items()}
    surviving = {old_row for old_row, _ in sharing}

    def track_likeness(old_row: int, new_row: int) -> int:
        name, had_strips = earlier[old_row]
        # A new track that only has the name of a removed one must not be muted in its place. One that the artist
        # has emptied still gets its temporary mute taken off.
        if had_strips and old_row not in surviving and not tracks[new_row].mute:
            return 0
        return 2 * ((old_row, new_row) in sharing) + 2 * (name == tracks[new_row].name) + (old_row == new_row)

    track_pairs = _best_pairs([[track_likeness(old, new) for new in range(len(tracks))] for old in range(len(earlier))])
    for number, name, index in _numbered([name for name, _ in earlier], track_pairs):
        for switch in ("mute", "is_solo"):
            yield f"{switch} track {number} {name}", tracks[index], switch


def _strip_likeness(old: _Strip, new: _Strip) -> int:
    same_name, same_action, same_start = (before == now for before, now in zip(old, new, strict=True))
    return 2 * same_name + 2 * same_action + same_start


def _best_pairs(likeness: Sequence[Sequence[int]]) -> dict[int, int]:
    """Pair rows with columns, the most alike first. A likeness of 1 is the same place alone, which is not enough."""
    cells = [(-score, row, column) for row, scores in enumerate(likeness) for column, score in enumerate(scores)]
    pairs: dict[int, int] = {}
    for _, row, column in sorted(cell for cell in cells if cell[0] < -1):
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return pairs


def _numbered(names: Sequence[str], pairs: Mapping[int, int]) -> Iterator[tuple[int, str, int]]:
    """For each name that has a partner: its number among equal names, the name, and the partner's index."""
    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        seen[name] += 1
        if index in pairs:
            yield seen[name], name, pairs[index]
