"""The clip list as the panel shows it: its rows and the edits to them."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..blender.animation.clips import TakeSources, animation_sources, entries_of, gets_separate_clip, takes_of
from ..blender.data.context import SceneContext
from ..blender.scope.export_filter import ExportFilter, exported_objects
from ..blender.state.clip_entries import store_clip_entries
from ..settings import Settings
from ..settings.clip_list import ClipEntry


class ClipRow(NamedTuple):
    """One row of the clip list. It refers to no Blender data, so a panel may keep it between redraws."""

    entry: ClipEntry
    source_frames: tuple[int, int] | None
    """The frames of its action or strip. None if that is gone, or fits nothing that is exported."""
    source_loop: bool = False
    in_timeline: bool = False
    """Whether its action has no clip of its own, and plays in the timeline's take."""

    @property
    def is_missing(self) -> bool:
        return self.source_frames is None

    @property
    def name(self) -> str:
        return self.entry.name or self.entry.source

    @property
    def frames(self) -> tuple[int, int]:
        return self.entry.frames or self.source_frames or (0, 0)

    @property
    def loop(self) -> bool:
        return self.source_loop if self.entry.loop is None else self.entry.loop

    @property
    def is_changed(self) -> bool:
        return self.entry != ClipEntry(self.entry.source)

    def changed(self, **changes: Any) -> "ClipRow":
        """Return the row with changes to its entry. A value that equals the action's or strip's follows it again."""
        if changes.get("name") == self.entry.source:
            changes["name"] = ""
        if "frames" in changes and changes["frames"] == self.source_frames:
            changes["frames"] = None
        if changes.get("loop") == self.source_loop:
            changes["loop"] = None
        return self._replace(entry=self.entry._replace(**changes))


def clip_rows(scene_context: SceneContext, settings: Settings) -> list[ClipRow]:
    """Return the rows of the clip list. This neither evaluates nor changes the scene, so a panel may call it."""
    sources = TakeSources(scene_context.scene, clip_objects(scene_context, settings))
    rows = []
    for entry, take in entries_of(sources):
        if take is None:
            rows.append(ClipRow(entry, None))
        else:
            in_timeline = settings.clips == "auto" and not gets_separate_clip(sources, entry, take)
            rows.append(ClipRow(entry, (take.first, take.last), take.loop, in_timeline))
    return rows


def source_names(scene_context: SceneContext, settings: Settings, of_strips: bool) -> list[str]:
    """Return the names of the NLA strips, or else of the actions, that a row can play."""
    sources = TakeSources(scene_context.scene, clip_objects(scene_context, settings))
    return list(sources.strips if of_strips else sources.all_actions)


def repeated_names(rows: Sequence[ClipRow]) -> set[str]:
    """Return the names that more than one exported clip has. The export refuses to write such clips."""
    counts = Counter(row.name for row in rows if row.entry.enabled and not row.is_missing)
    return {name for name, count in counts.items() if count > 1}


def unused_name(rows: Sequence[ClipRow], name: str) -> str:
    taken = {row.name for row in rows if row.entry.enabled}
    numbered = (f"{name} {number}" for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([name], numbered) if candidate not in taken)


def store_rows(scene_context: SceneContext, rows: Sequence[ClipRow]) -> None:
    """Store the rows in the scene. An action whose only row is unchanged needs no entry."""
    uses = Counter(row.entry[:2] for row in rows)
    store_clip_entries(scene_context.scene, [row.entry for row in rows if row.is_changed or uses[row.entry[:2]] > 1])


def clip_objects(scene_context: SceneContext, settings: Settings) -> list[Any]:
    """Return the objects whose clips the list shows."""
    return list(filter(ExportFilter(scene_context, settings).takes, filter(None, scene_context.view_layer.objects)))


def may_have_clips(scene_context: SceneContext, settings: Settings) -> bool:
    """Whether anything could give an export a clip. It evaluates nothing."""
    objects = exported_objects(scene_context, settings)
    takes = takes_of(scene_context, settings, objects)
    if not all(take.is_timeline for take in takes):
        return True
    timeline = TakeSources(scene_context.scene, objects).timeline
    return bool(takes) and timeline.shows_more(dict.fromkeys(animation_sources(objects)), (), ())
