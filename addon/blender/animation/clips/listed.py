"""The takes as the scene's clip list has them: renamed, trimmed, looped or unticked."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import bpy

from ....errors import SettingsError
from ....settings.clip_list import ClipEntry
from ...state.clip_entries import clip_entries
from .loops import with_guessed_loop
from .takes import Take, TakeSources


def clip_list(scene: bpy.types.Scene, objects: Sequence[bpy.types.Object]) -> list[tuple[ClipEntry, Take | None]]:
    """Each entry of the clip list, with the take of its action or strip. That is None if these objects lack it.

    An action that has no stored entry gets one with the defaults.
    """
    return entries_of(TakeSources(scene, objects))


def entries_of(sources: TakeSources) -> list[tuple[ClipEntry, Take | None]]:
    """As `clip_list`, for sources that were read already. Looping is guessed from the entry's name and frames."""
    entries = clip_entries(sources.scene)
    known = {entry.source for entry in entries if not entry.is_strip}
    entries += [ClipEntry(name) for name in sources.all_actions if name not in known]
    entries.sort(key=lambda entry: (entry.is_strip, entry.source))

    def source_of(entry: ClipEntry) -> Take | None:
        take = (sources.strips if entry.is_strip else sources.all_actions).get(entry.source)
        if take is None:
            return None
        return replace(take, loop=with_guessed_loop(listed_take(entry._replace(loop=None), take), sources.scene).loop)

    return [(entry, source_of(entry)) for entry in entries]


def listed_take(entry: ClipEntry, source: Take) -> Take:
    """The take of an entry's action or strip, with the entry's name, frames, looping and root motion."""
    first, last = entry.frames or (source.first, source.last)
    take = replace(source, name=entry.name or source.name, first=first, last=last, root_motion=entry.root_motion)
    return take if entry.loop is None else replace(take, loop=entry.loop, chosen_loop=entry.loop)


def has_own_clip(sources: TakeSources, entry: ClipEntry, source: Take) -> bool:
    """Whether `clips=auto` makes a clip of a ticked entry, rather than leave its action to the timeline's take.

    A rig's action has a clip of its own. So has a loop, an action whose entry the artist has changed, and any action
    that the timeline does not play whole.
    """
    is_for_a_rig = any(getattr(each, "pose", None) and each in sources.inside for each in source.data_blocks)
    if is_for_a_rig or source.loop or entry != ClipEntry(entry.source):
        return True
    if not is_whole_on_timeline(sources, source):
        return True
    # A pose among other actions, such as a door's Closed, would otherwise be in no take.
    is_still = all(layer.action != source.action for layer in sources.timeline.moving_layers(source.data_blocks))
    return is_still and any(sources.action_counts[data_block] > 1 for data_block in source.data_blocks)


def is_whole_on_timeline(sources: TakeSources, take: Take) -> bool:
    """Whether the timeline plays all of the take's action, on each data-block that the take animates."""
    return all(sources.timeline.plays_whole(data_block, take.action, slot) for data_block, slot in take.slots.items())


def refuse_repeated_names(takes: Iterable[Take]) -> None:
    for before, name in pairwise(sorted(take.name for take in takes)):
        if before == name:
            raise SettingsError(f"two clips in the clip list are called {name}; rename or untick one")
