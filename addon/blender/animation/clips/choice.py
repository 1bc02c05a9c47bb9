"""Chooses the takes of an export, by the option `clips`, the clip list, and the takes of the file it replaces."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import bpy

from ....errors import SettingsError
from ....settings import Settings
from ....settings.clip_list import IMPORTED_ZERO, ClipEntry
from ....settings.resolved import NamedTake
from ...data.actions import curve_collection, curves_of
from ...data.context import SceneContext
from ...data.nla import playing_users
from ...state.clip_entries import clip_entries
from ...state.restore import values_at
from .loops import with_guessed_loop
from .takes import Take, TakeSources, animation_sources, timeline


def takes_of(scene_context: SceneContext, settings: Settings, objects: Iterable[bpy.types.Object]) -> list[Take]:
    """The takes that `settings.clips` asks for, in the order of the file. It evaluates nothing."""
    scene = scene_context.scene
    if settings.clips == "none":
        return []
    if settings.clips == "scene" or (settings.clips == "auto" and not bpy.data.actions):
        names = (named.name for named in settings.named_takes if named.kind == "timeline")
        return [replace(timeline(scene_context), name=next(names, scene.name))]
    sources = TakeSources(scene, objects)
    if settings.clips == "auto":
        takes = _automatic_takes(scene_context, settings, sources)
    elif settings.clips == "list":
        takes = [listed_take(entry, source) for entry, source in entries_of(sources) if entry.enabled and source]
    elif settings.clips == "nla":
        takes = [with_guessed_loop(take, scene) for take in sources.strips.values()]
    else:
        takes = _joined(_named_take(sources, named) for named in settings.named_takes)
        actions = sources.all_actions if settings.clips == "all" else sources.assigned_actions
        takes += [take for take in actions.values() if not _is_among(take, takes)]
        takes = [with_guessed_loop(take, scene) for take in takes]
    _refuse_repeated_names(takes)
    return takes


def takes_of_parts(
    scene: Any, settings: Settings, takes: Sequence[Take], parts: Sequence[Sequence[bpy.types.Object]]
) -> Iterator[Sequence[Take]]:
    """For each part of a split export, the takes that its file may have.

    A part gets the timeline's take only if it needs that itself, and not because something moves in another part.
    """
    if settings.clips != "auto" or len(parts) < 2 or len(takes) < 2 or not any(take.is_timeline for take in takes):
        yield from (takes for _ in parts)
        return
    sources = TakeSources(scene, dict.fromkeys(obj for part in parts for obj in part))
    old_names = {named.name for named in settings.named_takes}
    old_nodes = {node for named in settings.named_takes for node in named.nodes}
    for part in parts:
        data_blocks = dict.fromkeys(animation_sources(part))
        relevant = [
            take for take in takes if any(each in data_blocks or each in sources.outside for each in take.data_blocks)
        ]
        data_blocks |= dict.fromkeys(sources.timeline.movers.outside(data_blocks))
        relevant = [take for take in relevant if not data_blocks.keys().isdisjoint(take.data_blocks)]
        kept = [take for take in relevant if take.name in old_names]
        keeps_timeline = any(obj.name in old_nodes for obj in part) or _needs_timeline(
            sources, data_blocks, relevant, kept
        )
        yield takes if keeps_timeline else [take for take in takes if not take.is_timeline]


def rigs_in_bind_pose(settings: Settings, objects: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    """The rigs that are written in their bind pose, rather than in the pose in which the first clip starts."""
    rigs = [obj for obj in objects if obj.pose]
    if settings.rig != "as-is" or settings.clip_files:
        return rigs
    return [rig for rig in rigs if settings.clips == "none" and rig.animation_data]


def _automatic_takes(scene_context: SceneContext, settings: Settings, sources: TakeSources) -> list[Take]:
    """The takes of `clips=auto`: those of the old file, new actions, and the timeline if it shows more than those."""
    entries = [(entry, source) for entry, source in entries_of(sources) if source]
    kept: list[Take] = []
    used: set[ClipEntry] = set()
    for named in settings.named_takes:
        if named.kind == "timeline":
            kept.append(_timeline_take(scene_context, sources, named.name))
            continue
        matching = [entry for entry, _ in entries if entry[:2] == (named.source, named.kind == "strip")]
        # An entry that the artist has renamed or unticked overrules the old file.
        for entry in matching or [ClipEntry(named.source)]:
            if entry.enabled and entry.name in ("", named.name):
                kept.append(listed_take(entry, _named_take(sources, named)))
                used.add(entry)
                break
    kept = [with_guessed_loop(take, sources.scene) for take in _joined(kept)]
    new = [
        (entry, listed_take(entry, source))
        for entry, source in entries
        if entry.enabled and entry not in used and gets_separate_clip(sources, entry, source)
    ]
    new = [(entry, take) for entry, take in new if entry != ClipEntry(entry.source) or not _is_among(take, kept)]
    if _old_timeline_holds(settings, sources, new):
        return kept
    added = [take for _, take in new]
    # Unity rests a model as its first take starts, so a door that is shut should not begin with Close.
    first = next((take for take in added if _starts_as_shown(take)), None)
    takes = [*kept, *sorted(added, key=lambda take: take is not first)]
    if any(take.is_timeline for take in kept):
        return takes
    if not _needs_timeline(sources, sources.data_blocks, takes, kept):
        return takes
    name = sources.scene.name
    while any(take.name == name for take in takes):
        name += "_"
    whole = _timeline_take(scene_context, sources, name)
    return [*takes, whole] if kept else [whole, *takes]


def _starts_as_shown(take: Take) -> bool:
    """Whether a take starts with its objects where the timeline has them. Bones do not count."""
    for data_block, slot in take.slots.items():
        users = playing_users(data_block.animation_data) if data_block.animation_data else []
        curves = [curve for curve in curve_collection(take.action, slot) if not curve.data_path.startswith("pose.")]
        if not curves or any(user.action == take.action for user in users):
            continue
        if any(map(curves_of, users)):
            return False
        values = values_at(data_block, {curve.data_path for curve in curves})
        for curve in (curve for curve in curves if curve.data_path in values):
            value = values[curve.data_path]
            value = value[curve.array_index] if isinstance(value, tuple) else value
            if isinstance(value, float) and abs(curve.evaluate(take.action.frame_range[0]) - value) > 1e-4:
                return False
    return True


def _needs_timeline(
    sources: TakeSources, data_blocks: Collection[Any], takes: Sequence[Take], kept: Sequence[Take]
) -> bool:
    """Whether the timeline shows motion of these data-blocks that `takes` lack. `kept` are the takes of the old file.

    With no other take the answer is yes. The timeline's take is dropped later if nothing turns out to move.
    """
    entries = clip_entries(sources.scene)
    unticked = {entry.source for entry in entries if not (entry.enabled or entry.is_strip)}
    unticked -= {entry.source for entry in entries if entry.enabled and not entry.is_strip}
    unwanted = {take.action for name, take in sources.all_actions.items() if name in unticked}
    held = {each for take in takes for each in (*(take.actions if take.slots else ()), *take.strips.values())}
    if not takes and not any(layer.action in unwanted for layer in sources.timeline.moving_layers(data_blocks)):
        return True
    return sources.timeline.shows_more(
        data_blocks, held, unwanted, {action for take in kept for action in take.actions}
    )


def _old_timeline_holds(settings: Settings, sources: TakeSources, new: Sequence[tuple[ClipEntry, Take]]) -> bool:
    """Whether the new takes would only repeat, under other names, what the old file's timeline take plays."""
    moved = {node for named in settings.named_takes if named.kind == "timeline" for node in named.nodes}
    return bool(moved) and all(
        entry == ClipEntry(entry.source)
        and all(data_block.id_type != "OBJECT" or data_block.name in moved for data_block in take.data_blocks)
        and _is_whole_on_timeline(sources, take)
        for entry, take in new
    )


def _timeline_take(scene_context: SceneContext, sources: TakeSources, name: str) -> Take:
    """The timeline as a take. It loops if every action that moves in it is a loop over exactly its frames."""
    take = replace(timeline(scene_context), name=name)
    layers = list(sources.timeline.moving_layers(sources.data_blocks))
    loops = {
        other.action
        for other in sources.assigned_actions.values()
        if (other.first, other.last) == (take.first, take.last) and with_guessed_loop(other, sources.scene).loop
    }
    take.loop = bool(layers) and all(layer.action in loops and not layer.offset for layer in layers)
    return take


def _named_take(sources: TakeSources, named: NamedTake) -> Take:
    """The take that plays what a take of the old file stands for, under that take's name."""
    if named.object_name is None:
        take = (sources.strips if named.kind == "strip" else sources.all_actions)[named.source]
    else:
        actions: Any = bpy.data.actions
        action = actions[named.action]
        obj = next(each for each in sources.objects if each.name == named.object_name)
        take = sources.action_on(obj, action, named.slot and action.slots[named.slot])
    if named.frames:
        take = replace(take, first=named.frames[0], last=named.frames[1], zero=IMPORTED_ZERO)
    along = (
        data_block
        for data_block in (sources.data_blocks if named.with_shapes else ())
        if data_block.id_type in ("KEY", "CAMERA") and data_block.animation_data and data_block not in take.data_blocks
        if any(map(curves_of, playing_users(data_block.animation_data)))
    )
    return replace(take, name=named.name, playing_along=tuple(along))


def _joined(takes: Iterable[Take]) -> list[Take]:
    """Merge takes of the same name into one, in which their actions play together."""
    by_name: dict[str, Take] = {}
    for take in takes:
        if (first := by_name.setdefault(take.name, take)) is not take:
            slots = first.slots | take.slots
            by_name[take.name] = replace(
                first,
                first=min(first.first, take.first),
                last=max(first.last, take.last),
                slots=slots,
                other_actions=first.other_actions | dict.fromkeys(take.slots, take.action),
                playing_along=tuple(data_block for data_block in first.playing_along if data_block not in slots),
            )
    return list(by_name.values())


def _is_among(take: Take, others: Sequence[Take]) -> bool:
    """Whether another take has this one's name, or plays its action already."""
    return any(other.name == take.name or _plays_action_of(other, take) for other in others)


def _plays_action_of(other: Take, take: Take) -> bool:
    if other.slots:
        shared = other.slots.keys() & take.slots.keys()
        return any(
            (other.action_of(data_block), other.slots[data_block]) == (take.action, take.slots[data_block])
            for data_block in shared
        )
    first, last = take.action.frame_range
    strips = (strip for strip in other.strips.values() if strip.action == take.action)
    return any(strip.action_frame_start <= first and last <= strip.action_frame_end for strip in strips)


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


def gets_separate_clip(sources: TakeSources, entry: ClipEntry, source: Take) -> bool:
    """Whether `clips=auto` makes a clip of a ticked entry, rather than leave its action to the timeline's take.

    A rig's action has a clip of its own. So has a loop, an action whose entry the artist has changed, and any action
    that the timeline does not play whole.
    """
    is_for_a_rig = any(getattr(each, "pose", None) and each in sources.inside for each in source.data_blocks)
    if is_for_a_rig or source.loop or entry != ClipEntry(entry.source):
        return True
    if not _is_whole_on_timeline(sources, source):
        return True
    # A pose among other actions, such as a door's Closed, would otherwise be in no take.
    is_still = all(layer.action != source.action for layer in sources.timeline.moving_layers(source.data_blocks))
    return is_still and any(sources.action_counts[data_block] > 1 for data_block in source.data_blocks)


def _is_whole_on_timeline(sources: TakeSources, take: Take) -> bool:
    """Whether the timeline plays all of the take's action, on each data-block that the take animates."""
    return all(sources.timeline.plays_whole(data_block, take.action, slot) for data_block, slot in take.slots.items())


def _refuse_repeated_names(takes: Iterable[Take]) -> None:
    for before, name in pairwise(sorted(take.name for take in takes)):
        if before == name:
            raise SettingsError(f"two clips in the clip list are called {name}; rename or untick one")
