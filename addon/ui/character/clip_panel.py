"""The Clips panel, with the clip list and its buttons."""

from contextlib import suppress
from typing import Any

import bpy

from ...blender.animation.clips import clip_list, listed_take
from ...blender.data.context import SceneContext
from ...errors import EditError, SettingsError
from ...findings import names_text
from ...jobs.clip_list import ClipRow, clip_objects, repeated_names, source_names, unused_name
from ...settings.clip_list import ClipEntry
from ...settings.option_types import Group
from ..checking.rows import keeping_findings_current
from ..common import status
from ..common.base import Command, FoldedPanel, SidebarPanel
from ..common.effective import effective_settings, usable_settings
from ..common.viewing import push_undo_step, start_viewing_take, stop_viewing_actions, viewed_name
from ..common.widgets import wrapped_label
from ..settings.panels import draw_group, draw_option, has_animation
from .clip_rows import chosen_index, chosen_row, list_holder, rows_of, shown_rows, store

_FEWEST_ROWS, _MOST_ROWS = 4, 6


class _OnChosenClip(Command):
    """An operator that acts on the highlighted row of the clip list."""

    bl_options = {"UNDO", "INTERNAL"}
    ends_viewing = True

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        try:
            return cls.reason_for(chosen_row(context)) if rows_of(context) else "The clip list is empty"
        except SettingsError as error:
            return str(error)

    @classmethod
    def reason_for(cls, row: ClipRow) -> str | None:
        """Return why the button is grey for this row, if it is."""
        return "Its action or strip is missing" if row.is_missing else None


class TRUEUP_OT_play_clip(_OnChosenClip):
    """Play the clip as it will be exported. You can pause and scrub it, and then go back to your own action and pose"""

    bl_idname = "trueup.play_clip"
    bl_label = "Play Clip"
    bl_options = {"INTERNAL"}
    ends_viewing = False

    def run(self, context: Any) -> None:
        entry, scene_context = chosen_row(context).entry, SceneContext.of(context)
        if context.mode == "EDIT_ARMATURE":
            raise EditError("Leave Edit Mode to play a clip")
        with keeping_findings_current(context):
            stop_viewing_actions(context)
            objects = clip_objects(scene_context, usable_settings(context.scene))
            source = next((take for listed, take in clip_list(context.scene, objects) if listed == entry), None)
            if source is None:
                raise EditError(f"{entry.source} is gone, or fits nothing that is exported")
            start_viewing_take(context, listed_take(entry, source), objects)
        push_undo_step("View Clip")
        if not (bpy.app.background or context.screen.is_animation_playing):
            bpy.ops.screen.animation_play()


class TRUEUP_OT_copy_clip(_OnChosenClip):
    """Add another clip of the same action or strip, to give it other frames"""

    bl_idname = "trueup.copy_clip"
    bl_label = "Copy of This Clip"

    def run(self, context: Any) -> None:
        rows, row = rows_of(context), chosen_row(context)
        copy = row.changed(name=unused_name([*rows, row.changed(enabled=True)], row.name), enabled=True)
        store(context, [*rows, copy], copy)


class TRUEUP_OT_reset_clip(_OnChosenClip):
    """Remove an added or missing clip. An action's own row stays, and follows the action again"""

    bl_idname = "trueup.reset_clip"
    bl_label = "Reset or Remove Clip"

    @classmethod
    def reason_for(cls, row: ClipRow) -> str | None:
        return None if row.is_changed or row.is_missing else "It follows its action. Untick it to leave it out"

    def run(self, context: Any) -> None:
        chosen = chosen_index(context)
        store(context, [row for index, row in enumerate(rows_of(context)) if index != chosen])


class TRUEUP_OT_add_strip_clip(Command):
    """Add a clip that plays the NLA strips of this name, as they are trimmed and scaled"""

    bl_idname = "trueup.add_strip_clip"
    bl_label = "Add Strip as Clip"
    bl_options = {"UNDO", "INTERNAL"}
    ends_viewing = True
    strip: bpy.props.StringProperty()

    def run(self, context: Any) -> None:
        rows = rows_of(context)
        row = ClipRow(ClipEntry(self.strip, is_strip=True), None).changed(name=unused_name(rows, self.strip))
        store(context, [*rows, row], row)


class TRUEUP_OT_tick_clips(Command):
    """Tick or untick every clip"""

    bl_idname = "trueup.tick_clips"
    bl_label = "Tick Clips"
    bl_options = {"UNDO", "INTERNAL"}
    enabled: bpy.props.BoolProperty()

    def run(self, context: Any) -> None:
        store(context, [row.changed(enabled=self.enabled) for row in rows_of(context)])


class TRUEUP_UL_clips(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, _holder: Any, item: Any, _icon: Any, _data: Any, _name: Any, index: int
    ) -> None:
        clip, row = shown_rows()[index], layout.row(align=True)
        row.prop(item, "enabled", text="", icon="CHECKBOX_HLT" if item.enabled else "CHECKBOX_DEHLT", emboss=False)
        rest = row.row(align=True)
        rest.active, rest.alert = clip.entry.enabled, clip.is_missing and clip.entry.enabled
        rest.label(text=clip.name, icon="NLA" if clip.entry.is_strip else "NONE", translate=False)
        facts = rest.row(align=True)
        facts.alignment = "RIGHT"
        frames = "On the timeline" if clip.in_timeline else "{} to {}".format(*clip.frames)
        facts.label(text="Missing" if clip.is_missing else frames, translate=False)
        facts.label(icon="FILE_REFRESH" if clip.loop else "BLANK1")


class TRUEUP_MT_add_clip(bpy.types.Menu):
    """Add an NLA strip, or a second clip of an action. Every action that fits is listed already"""

    bl_label = "Add Clip"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator("trueup.copy_clip", icon="DUPLICATE")
        strips = source_names(SceneContext.of(context), effective_settings(context.scene).settings, of_strips=True)
        layout.separator()
        layout.label(text="NLA Strips" if strips else "No NLA Strips")
        for name in strips:
            layout.operator("trueup.add_strip_clip", text=name, icon="NLA", translate=False).strip = name


class TRUEUP_MT_tick_clips(bpy.types.Menu):
    """Tick or untick every clip"""

    bl_label = "Tick Clips"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator("trueup.tick_clips", text="Tick All", icon="CHECKBOX_HLT").enabled = True
        layout.operator("trueup.tick_clips", text="Untick All", icon="CHECKBOX_DEHLT").enabled = False


class TRUEUP_PT_animation(SidebarPanel):
    bl_label = "Clips"
    bl_parent_id = "TRUEUP_PT_previews"
    bl_order = 1

    @classmethod
    def poll(cls, context: Any) -> bool:
        return has_animation(effective_settings(context.scene).settings)

    def draw(self, context: Any) -> None:
        layout = self.layout
        draw_group(layout, context, Group.ANIMATION)
        if not _has_clip_list(context):
            return
        try:
            rows = rows_of(context)
        except SettingsError as error:
            wrapped_label(layout, context, f"The clip list cannot be read: {error}.", "CANCEL", alert=True)
            return
        if not rows:
            wrapped_label(layout, context, "No action fits what is exported. Each that does will be listed here.")
            return
        _draw_list(layout, context, len(rows))
        _draw_playback(layout, context)
        if repeated := sorted(repeated_names(rows)):
            text = f"Several clips are called {names_text(repeated)}. Rename or untick one."
            wrapped_label(layout, context, text, "CANCEL", alert=True)
        if reason := status.refusal():
            wrapped_label(layout, context, f"{reason.rstrip('.')}.", "CANCEL", alert=True)


class TRUEUP_PT_chosen_clip(FoldedPanel):
    bl_label = "This Clip"
    bl_parent_id = "TRUEUP_PT_animation"

    @classmethod
    def poll(cls, context: Any) -> bool:
        with suppress(SettingsError):
            return _has_clip_list(context) and bool(rows_of(context))
        return False

    def draw(self, context: Any) -> None:
        layout, clip = self.layout.column(), chosen_row(context)
        chosen, kind = context.scene.trueup_clip, "Strip" if clip.entry.is_strip else "Action"
        layout.prop(chosen, "name")
        layout.prop(chosen, "source", text=kind)
        if clip.is_missing:
            text = f"This {kind.lower()} is gone, or fits nothing that is exported. Choose another, or remove the clip."
            wrapped_label(layout, context, text, "ERROR")
            return
        for names in (("first", "last"), ("loop", "root_motion")):
            row = layout.row(align=True)
            for name in names:
                row.prop(chosen, name)
        if (clip.loop or clip.entry.root_motion) and not effective_settings(context.scene).settings.meta:
            wrapped_label(layout, context, "Loop and Root Motion reach Unity only with:", "INFO")
            draw_option(layout, context, "meta")


def _has_clip_list(context: Any) -> bool:
    return effective_settings(context.scene).settings.clips in ("auto", "list")


def _draw_list(layout: Any, context: Any, count: int) -> None:
    holder, row, height = list_holder(context), layout.row(), min(max(count, _FEWEST_ROWS), _MOST_ROWS)
    row.template_list("TRUEUP_UL_clips", "", holder, "rows", holder, "index", rows=height, maxrows=_MOST_ROWS)
    buttons = row.column(align=True)
    buttons.menu("TRUEUP_MT_add_clip", text="", icon="ADD")
    buttons.operator("trueup.reset_clip", text="", icon="REMOVE")
    buttons.menu("TRUEUP_MT_tick_clips", text="", icon="DOWNARROW_HLT")


def _draw_playback(layout: Any, context: Any) -> None:
    """Draw Play or Pause, the current frame and Back. All three are always drawn, so that none shifts."""
    is_viewed, row = viewed_name(context) is not None, layout.row(align=True)
    if not is_viewed:
        row.operator("trueup.play_clip", text="Play", icon="PLAY")
    elif context.screen and context.screen.is_animation_playing:
        row.operator("screen.animation_play", text="Pause", icon="PAUSE")
    else:
        row.operator("screen.animation_play", text="Play", icon="PLAY")
    frame, back = row.row(align=True), row.row(align=True)
    frame.enabled = back.enabled = is_viewed
    frame.prop(context.scene, "frame_current", text="")
    back.operator("trueup.stop_viewing", text="Back", icon="LOOP_BACK")
