"""The clip list's buttons."""

from typing import Any

import bpy

from ...blender.animation.clips import clip_list, listed_take
from ...blender.data.context import SceneContext
from ...errors import EditError, SettingsError
from ...jobs.clip_list import ClipRow, clip_objects, unused_name
from ...settings.clip_list import ClipEntry
from ..checking.rows import keeping_findings_current
from ..common.base import Command, registrar
from ..common.effective import usable_settings
from ..common.viewing import push_undo_step, start_viewing_take, stop_viewing_actions
from .clip_rows import chosen_index, chosen_row, rows_of, store


class _OnChosenClip(Command):
    """An operator that acts on the highlighted row of the clip list."""

    bl_options = {"UNDO", "INTERNAL"}
    needs_own_actions = True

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
    needs_own_actions = False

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
    needs_own_actions = True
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


register, unregister = registrar(
    TRUEUP_OT_play_clip, TRUEUP_OT_copy_clip, TRUEUP_OT_reset_clip, TRUEUP_OT_add_strip_clip, TRUEUP_OT_tick_clips
)
