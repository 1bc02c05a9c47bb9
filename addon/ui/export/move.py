"""The button that replaces the open `.blend`, which lies in Assets, by an FBX."""

from contextlib import suppress
from typing import Any

import bpy

from ...blender.data.context import open_file
from ...blender.state.scripts import runs_scripts
from ...cli.task import Task
from ...cli.worker import perform_in_worker
from ...errors import EditError, FileError
from ...jobs.move import Places, places_for
from ..checking import rows
from ..common.base import Command
from ..common.widgets import DIALOG_WIDTH, dialog_text
from . import on_save


def places_of_open_file() -> Places | None:
    """None unless Unity imports the open file."""
    with suppress(FileError):
        return places_for(blend) if (blend := open_file()) else None
    return None


class TRUEUP_OT_move_out_of_assets(Command):
    """Give Unity an FBX in place of this .blend, with the same GUID, and move the .blend out of Assets"""

    bl_idname = "trueup.move_out_of_assets"
    bl_label = "Move Out of Assets"
    ends_viewing = True

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        if places_of_open_file() is None:
            return "Unity does not import this .blend"
        if painted := next((image for image in bpy.data.images if image.is_dirty), None):
            return f"Save or pack the image {painted.name} first, since the file is opened again"
        return None

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        return context.window_manager.invoke_props_dialog(self, width=DIALOG_WIDTH, confirm_text="Save and Move")

    def draw(self, _context: Any) -> None:
        if places := places_of_open_file():
            moved = places.moved.relative_to(places.project.parent).as_posix()
            dialog_text(self.layout, f"{places.fbx.name} takes the place and the GUID of this file.", "EXPORT")
            dialog_text(self.layout, f"This file moves to {moved}, and exports on each save.", "FILE_BLEND")
            dialog_text(self.layout, "If anything would break, nothing moves. Nothing is deleted.", "CHECKMARK")

    def run(self, context: Any) -> str:
        places = places_of_open_file()
        assert places is not None
        try:
            bpy.ops.wm.save_mainfile()
        except RuntimeError as error:
            raise FileError(f"The file could not be saved, so nothing was moved. {error}") from error
        for scene in bpy.data.scenes:
            on_save.give_way_to_export(scene)
        trusted = runs_scripts()
        try:
            result = perform_in_worker(Task("move", str(places.source), run_scripts=trusted))
        except FileError as error:
            raise FileError(f"{places.source.name} was saved, but not moved: {error}") from error
        if result.kept:
            rows.show(context, result.findings)
            raise EditError(f"{places.source.name} was saved, but not moved. {result.findings[0].message}")
        bpy.ops.wm.open_mainfile(filepath=str(places.moved), load_ui=False, use_scripts=trusted)
        rows.show(bpy.context, result.findings)
        return " ".join(result.changes[:2])
