"""The operators of File > Export and Export Again, and the file handler for Blender's collection exporters."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy_extras.io_utils import ExportHelper

from ...blender.state.storage import stored_text
from ...errors import EditError
from ...jobs.export.saved import output_folder
from ...jobs.export.targets import export_steps
from ...settings.targets import Target, last_origin
from ..common import revision
from ..common.base import Command
from ..common.effective import effective_settings
from ..common.events import DISABLED, ENABLED, on
from ..common.state import unsaved
from ..common.widgets import DIALOG_WIDTH, dialog_text, split_layout, wrapped_label
from ..settings.operator_options import (
    OptionProperties,
    changed_options,
    draw_in_dialog,
    given_options,
    inherited_options,
    show_in_dialog,
)
from . import remembered
from .runner import Export, export_all, run_export


@dataclass
class _Unwritten:
    """The target of the last file dialog, for as long as nothing is written: it was held back, cancelled or failed."""

    by_scene: dict[Hashable, Target] = field(default_factory=dict)


def suggested_target(context: Any) -> Target:
    """What the file dialog starts with."""
    if unwritten := unsaved[_Unwritten].by_scene.get(revision.scene_key(context)):
        return unwritten
    last = effective_settings(context.scene).last_target or Target("")
    return last._replace(path=remembered.suggested_path(context, last))


class _Export(Command):
    ends_viewing = True

    def export(
        self, context: Any, target: Target, options: Mapping[str, object], to_store: Mapping[str, object] | None
    ) -> None:
        """Export a target. Once it is written, the scene remembers it and `to_store`, unless that is None."""

        def remember(context: Any, answer: Mapping[str, object]) -> None:
            unsaved[_Unwritten].by_scene.clear()
            if to_store is not None:
                remembered.remember(context, target, {**to_store, **answer})

        export = Export(lambda scene_context, options: export_steps(scene_context, target, options), options, remember)
        run_export(self, context, export)


class TRUEUP_OT_export_fbx(_Export, OptionProperties, ExportHelper):
    """Write an FBX with no leftover turn or scale in Unity, then read it back and compare it with Blender"""

    bl_idname = "trueup.export_fbx"
    bl_label = "Export for Unity"
    bl_options = {"PRESET"}
    filename_ext = ".fbx"
    filter_glob: bpy.props.StringProperty(default="*.fbx", options={"HIDDEN", "SKIP_PRESET"})
    selection: bpy.props.BoolProperty(name="Selection Only", description="Export only the selected objects")
    collection: bpy.props.StringProperty(
        name="Collection", description="Export only this collection", options={"SKIP_PRESET"}
    )
    own_options: bpy.props.BoolProperty(
        name="Own Options", description="Use the options below in place of those in the True Up tab", default=True
    )
    saved: bpy.props.BoolProperty(
        name="Saved Assets",
        description="Write the scene's saved assets: each to its own place, or into the folder that is given",
        options={"HIDDEN", "SKIP_SAVE", "SKIP_PRESET"},
    )
    remember: bpy.props.BoolProperty(options={"HIDDEN", "SKIP_SAVE", "SKIP_PRESET"})
    from_dialog: bpy.props.BoolProperty(options={"HIDDEN", "SKIP_SAVE", "SKIP_PRESET"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.saved:
            return self.execute(context)
        show_in_dialog(effective_settings(context.scene).given, self.properties)
        self.own_options = self.remember = self.from_dialog = True
        target = suggested_target(context)
        self.filepath, self.selection, self.collection = target.path, target.selection, target.collection
        return ExportHelper.invoke(self, context, event)

    def draw(self, context: Any) -> None:
        layout = split_layout(self.layout)
        if self.remember:
            layout.prop(self, "selection")
            layout.prop_search(self, "collection", bpy.data, "collections")
        else:
            layout.prop(self, "own_options")
        if self.own_options:
            if inherited := inherited_options(context, self.properties):
                wrapped_label(layout, context, f"From the True Up tab, unless you set them here: {inherited}.", "INFO")
            draw_in_dialog(layout, context, self)

    def run(self, context: Any) -> None:
        read = changed_options if self.from_dialog else given_options
        options = read(context, self.properties) if self.own_options else {}
        if self.saved:
            export_all(self, context, output_folder(self.filepath), options)
            return
        target = Target(self.filepath, self.collection, selection=self.selection)
        if self.from_dialog:
            unsaved[_Unwritten].by_scene = {revision.scene_key(context): target}
        self.export(context, target, options, options | {"route": "clean"} if self.remember else None)


class TRUEUP_OT_export_again(_Export):
    """Export to the same place as last time, with the options below"""

    bl_idname = "trueup.export_again"
    bl_label = "Export Again"
    overwrite: bpy.props.BoolProperty(
        name="Overwrite",
        description="Export even if the file was made from another selection, scene or .blend",
        options={"HIDDEN", "SKIP_SAVE"},
    )

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        found = effective_settings(context.scene)
        return found.problem or (None if found.last_target else "Export once, to choose where")

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        if self.overwrite or not _question(context):
            return self.execute(context)
        self.overwrite = True
        return context.window_manager.invoke_props_dialog(
            self, width=DIALOG_WIDTH, title="Overwrite with Something Else?", confirm_text="Overwrite"
        )

    def draw(self, context: Any) -> None:
        advice = "To keep that file, cancel and use the folder button beside Export Again."
        dialog_text(self.layout, f"{_question(context)} {advice}")

    def run(self, context: Any) -> None:
        target = _last_target(context)
        if not self.overwrite and (difference := remembered.difference(context, target)):
            raise EditError(f"{difference} Nothing was written. Export to another file, or pass overwrite=True")
        self.export(context, target, {}, {})


def _last_target(context: Any) -> Target:
    target = effective_settings(context.scene).last_target
    assert target is not None
    return target


def _question(context: Any) -> str | None:
    """Why Export Again must ask before it overwrites, if it must."""
    target = _last_target(context)
    if difference := remembered.difference(context, target):
        return difference
    if target.selection and last_origin(stored_text(context.scene)).selected is None:
        return f"{bpy.path.basename(target.path)} was exported from a selection that may have been another."
    return None


class TRUEUP_FH_fbx(bpy.types.FileHandler):
    bl_label = "True Up FBX"
    bl_export_operator = "trueup.export_fbx"
    bl_file_extensions = ".fbx"


def _menu_entry(menu: Any, _: Any) -> None:
    menu.layout.operator("trueup.export_fbx", text="True Up FBX for Unity (.fbx)")


@on(ENABLED)
def _add_menu_entry() -> None:
    bpy.types.TOPBAR_MT_file_export.append(_menu_entry)  # type: ignore[arg-type]


@on(DISABLED)
def _remove_menu_entry() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(_menu_entry)  # type: ignore[arg-type]
