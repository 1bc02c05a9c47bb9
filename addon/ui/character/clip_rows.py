"""The clip list's rows, and the Blender properties that show and edit them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy

from ...blender.animation.viewed_action import set_preview_range
from ...blender.data.context import SceneContext
from ...blender.state.storage import stored_text
from ...errors import EditError
from ...jobs.clip_list import ClipRow, clip_rows, source_names, store_rows
from ...settings.clip_list import ClipEntry
from ...settings.options import MAX_FRAME
from ..checking.watcher import is_transforming
from ..common import revision, status
from ..common.effective import effective_settings
from ..common.running import current_task
from ..common.state import unsaved
from ..common.viewing import push_undo_step, stop_viewing_actions, viewed_name


@dataclass
class _ClipList:
    rows: list[ClipRow] = field(default_factory=list)
    stamp: Hashable = None
    """The value of `_stamp` when the rows were made."""
    chosen: int = 0
    """The index of the highlighted row."""
    stored_in: Hashable = None
    """The scene and its stored text, from which the rows were made."""


def rows_of(context: Any) -> list[ClipRow]:
    """Return the rows of the clip list. Raises SettingsError if the stored list is damaged.

    The rows are not made again while a check or an export runs, or while something is being dragged.
    """
    state, stored_in = unsaved[_ClipList], _stored_in(context)
    is_busy = current_task() or any(map(is_transforming, context.window_manager.windows))
    if not is_busy and state.stamp != (stamp := _stamp(context)):
        rows = clip_rows(SceneContext.of(context), effective_settings(context.scene).settings)
        if viewed_name(context) and state.stored_in == stored_in:
            # While a clip plays, the animator's actions are unassigned and may seem to fit nothing.
            # So the rows stay, and only their frames are updated.
            frames = {row.entry: row.source_frames for row in rows}
            rows = [row._replace(source_frames=frames.get(row.entry) or row.source_frames) for row in state.rows]
        state.rows, state.stamp, state.stored_in = rows, stamp, stored_in
    return state.rows


def shown_rows() -> list[ClipRow]:
    """Return the rows as `rows_of` last made them. This is cheap, for code that runs many times in one redraw."""
    return unsaved[_ClipList].rows


def _stored_in(context: Any) -> Hashable:
    return revision.scene_key(context), str(stored_text(context.scene))


def _stamp(context: Any) -> Hashable:
    """Return a value that changes whenever the rows may have.

    It lists the actions and strips, because Blender reports no update for a new name, a new action or a moved strip.
    """
    actions = [
        (action.name, action.use_cyclic, action.use_frame_range, action.frame_start, action.frame_end)
        for action in bpy.data.actions
    ]
    data_blocks = (*context.scene.objects, *bpy.data.shape_keys)
    animations = (data_block.animation_data for data_block in data_blocks if data_block.animation_data)
    strips = (strip for animation in animations for track in animation.nla_tracks for strip in track.strips)
    spans = [(strip.name, strip.frame_start, strip.frame_end) for strip in strips]
    scene = context.scene
    return revision.updates(), scene.session_uid, str(stored_text(scene)), tuple(actions), tuple(spans)


def chosen_index(context: Any) -> int:
    return min(unsaved[_ClipList].chosen, len(rows_of(context)) - 1)


def choose_clip(context: Any, name: str) -> None:
    """Highlight the row of the clip with this name, if there is one."""
    names = [row.name for row in rows_of(context)]
    if name in names:
        unsaved[_ClipList].chosen = names.index(name)


def chosen_row(context: Any) -> ClipRow:
    if not (rows := rows_of(context)):
        raise EditError("The clip list is empty")
    return rows[chosen_index(context)]


def store(context: Any, rows: Sequence[ClipRow], chosen: ClipRow | None = None) -> None:
    """Store the rows in the scene, and highlight `chosen` wherever it lands once the list is sorted again."""
    store_rows(SceneContext.of(context), rows)
    if viewed_name(context):
        unsaved[_ClipList].rows, unsaved[_ClipList].stored_in = list(rows), _stored_in(context)
    entries = [row.entry for row in rows_of(context)]
    if chosen and chosen.entry in entries:
        unsaved[_ClipList].chosen = entries.index(chosen.entry)


def _edit(index: int, **changes: Any) -> None:
    context = bpy.context
    if "source" in changes:
        stop_viewing_actions(context)
    rows = list(rows_of(context))
    was_viewed = rows[index].name == viewed_name(context)
    edited = rows[index] = rows[index].changed(**changes)._replace(in_timeline=False)
    if was_viewed and "frames" in changes:
        set_preview_range(context.scene, *edited.frames)
    if "source" in changes and not edited.entry.is_strip:
        # The edited row replaces the unchanged row that the new action had.
        rows = [row for row in rows if row is edited or row.entry != ClipEntry(edited.entry.source)]
    with status.errors_shown():
        store(context, rows, edited if index == unsaved[_ClipList].chosen else None)


def list_holder(context: Any) -> Any:
    """Return the property group that Blender's list widget draws, with an item for each row.

    It is on the window manager, because a panel may write there while drawing, and no file saves it.
    """
    holder, count = context.window_manager.trueup_clips, len(rows_of(context))
    while len(holder.rows) < count:
        item = holder.rows.add()
        item.index = len(holder.rows) - 1
    while len(holder.rows) > count:
        holder.rows.remove(count)
    return holder


def _push_undo(_item: Any, _context: Any) -> None:
    """Blender makes no undo step for a property of the window manager."""
    push_undo_step("Edit Clip")


def _row_at(index: int) -> ClipRow:
    rows = shown_rows()
    return rows[index] if 0 <= index < len(rows) else ClipRow(ClipEntry(""), None)


class TRUEUP_clip_row(bpy.types.PropertyGroup):
    index: bpy.props.IntProperty()
    enabled: bpy.props.BoolProperty(
        name="Export",
        description="Export this clip",
        get=lambda item: _row_at(item.index).entry.enabled,
        set=lambda item, value: _edit(item.index, enabled=value),
        update=_push_undo,
    )
    name: bpy.props.StringProperty(get=lambda item: _row_at(item.index).name)


def _choose(_: Any, index: int) -> None:
    unsaved[_ClipList].chosen = index


def _play_chosen(_holder: Any, _context: Any) -> None:
    play: Any = bpy.ops.trueup.play_clip  # type: ignore[attr-defined]
    try:
        if play.poll():
            play()
    except RuntimeError as error:
        # Blender raises what the operator reported, and a click in a list has no report of its own.
        status.refuse(str(error).removeprefix("Error: ").strip())


class TRUEUP_clips(bpy.types.PropertyGroup):
    home = bpy.types.WindowManager, "trueup_clips"
    rows: bpy.props.CollectionProperty(type=TRUEUP_clip_row)
    index: bpy.props.IntProperty(
        name="Clip",
        description="Click to play it",
        get=lambda _: chosen_index(bpy.context),
        set=_choose,
        update=_play_chosen,
    )


def _of_chosen(read: Callable[[ClipRow], Any], changes: Callable[[ClipRow, Any], dict[str, Any]]) -> dict[str, Any]:
    """Return the keywords of a property that reads from the highlighted row, and applies `changes` to it."""

    def get(_: Any) -> Any:
        return read(_row_at(chosen_index(bpy.context)))

    def put(_: Any, value: Any) -> None:
        if (index := chosen_index(bpy.context)) >= 0:
            _edit(index, **changes(_row_at(index), value))

    return {"get": get, "set": put, "options": set()}


def _frame(name: str, description: str, end: int, frames: Callable[[ClipRow, int], tuple[int, int]]) -> Any:
    """Return the property for one end of the highlighted clip. `frames` gives both ends once that one is set."""
    access = _of_chosen(lambda row: row.frames[end], lambda row, frame: {"frames": frames(row, frame)})
    return bpy.props.IntProperty(name=name, description=description, min=-MAX_FRAME, max=MAX_FRAME, **access)


def _sources(_: Any, context: Any, _text: str) -> list[str]:
    settings = effective_settings(context.scene).settings
    return source_names(SceneContext.of(context), settings, chosen_row(context).entry.is_strip)


class TRUEUP_chosen_clip(bpy.types.PropertyGroup):
    """The fields of the highlighted clip. They are on the scene, so that a whole drag is one undo step."""

    home = bpy.types.Scene, "trueup_clip"
    name: bpy.props.StringProperty(
        name="Name",
        description="The clip's name in Unity. Empty it to follow the action or the strip",
        **_of_chosen(lambda row: row.name, lambda _, name: {"name": name.strip()}),
    )
    source: bpy.props.StringProperty(
        description="What the clip plays",
        search=_sources,
        search_options=set(),
        **_of_chosen(lambda row: row.entry.source, lambda row, name: {"source": name or row.entry.source}),
    )
    first: _frame("Start", "The clip's first frame", 0, lambda row, first: (first, max(first, row.frames[1])))
    last: _frame("End", "The clip's last frame", 1, lambda row, last: (min(last, row.frames[0]), last))
    loop: bpy.props.BoolProperty(
        name="Loop",
        description="Turn on Loop Time in Unity. At first it follows the action's Cyclic Animation",
        **_of_chosen(lambda row: row.loop, lambda _, loop: {"loop": loop}),
    )
    root_motion: bpy.props.BoolProperty(
        name="Root Motion",
        description="In Unity the clip moves the character itself",
        **_of_chosen(lambda row: row.entry.root_motion, lambda _, is_on: {"root_motion": is_on}),
    )
