"""File > Export, its presets, Blender's collection exporters, and exporting again."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy_extras.io_utils import ExportHelper

from ..jobs.exporting import Scope, export_scene
from ..report.wording import counted, limits_clause
from ..results import Result
from ..scene.stage import Stage, file_path
from ..scene.storage import store_settings, store_text, stored_text
from ..settings.destination import Destination
from . import findings_state, revision
from .base import Command, registrar
from .in_force import in_force
from .setting_properties import draw_setting, plain_property
from .setting_texts import EXPORT
from .widgets import split_layout

_last: dict[Hashable, Result] = {}


def last_export(context: Any) -> Result | None:
    return _last.get((revision.files(), context.scene.session_uid))


def worst_of(result: Result) -> str:
    millimetres, degrees = (max(getattr(proof, name) for proof in result.proofs) for name in ("millimetres", "degrees"))
    return f"at worst {millimetres:.3f} mm and {degrees:.3f}° from Blender{limits_clause(result.findings)}"


def mismatches(result: Result) -> list[str]:
    return [finding.message for finding in result.findings if finding.code == "export-mismatch"]


def draw_options(layout: Any, context: Any, holder: Any = None) -> None:
    """The scene's options, or those of an operator."""
    column = split_layout(layout).column()
    for name in (name for name, texts in EXPORT.items() if "items" in texts):
        draw_setting(column, context, name, holder, expand=name == "forward")
    column = layout.column(align=True)
    column.use_property_split = False
    for name in (name for name, texts in EXPORT.items() if "items" not in texts):
        draw_setting(column, context, name, holder)


class _Export(Command):
    def export(self, context: Any, destination: Destination, options: Mapping[str, object]) -> None:
        scope = Scope(destination.selection, destination.collection or None)
        _last.clear()
        result = export_scene(Stage.of(context), file_path(destination.path), options, scope)
        _last[revision.files(), context.scene.session_uid] = result
        findings_state.show(context, result.findings)
        written = f"Wrote {counted(len(result.outputs), 'file')}"
        if wrong := mismatches(result):
            self.report({"ERROR"}, f"{written}, but the proof failed. {wrong[0]}")
        elif warnings := sum(finding.severity != "note" for finding in result.findings):
            self.report(
                {"WARNING"}, f"{written}, {worst_of(result)}. See {counted(warnings, 'finding')} in the True Up tab"
            )
        else:
            self.report({"INFO"}, f"{written}, {worst_of(result)}")


class _Options:
    __annotations__ = {name: plain_property(name, texts) for name, texts in EXPORT.items()}


class TRUEUP_OT_export_fbx(_Export, _Options, ExportHelper):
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
    remember: bpy.props.BoolProperty(options={"HIDDEN", "SKIP_SAVE", "SKIP_PRESET"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        found = in_force(context.scene)
        for name in EXPORT:
            setattr(self, name, getattr(found.settings, name))
        self.own_options = self.remember = True
        path, self.selection, self.collection = found.destination or Destination("")
        self.filepath = bpy.path.abspath(path)
        return ExportHelper.invoke(self, context, event)

    def draw(self, context: Any) -> None:
        layout = split_layout(self.layout)
        if self.remember:
            layout.prop(self, "selection")
            layout.prop_search(self, "collection", bpy.data, "collections")
        else:
            layout.prop(self, "own_options")
        if self.own_options:
            draw_options(layout, context, self)

    def run(self, context: Any) -> None:
        dictated = in_force(context.scene).dictated
        given = (name for name in EXPORT if self.properties.is_property_set(name) and name not in dictated)
        options = {name: getattr(self, name) for name in given} if self.own_options else {}
        destination = Destination(self.filepath, self.selection, self.collection)
        if self.remember and context.scene.library is None:
            store_settings(context.scene, options | {"route": "clean"})
            store_text(
                context.scene, destination._replace(path=_portable(self.filepath)).stored_in(stored_text(context.scene))
            )
        self.export(context, destination, options)


def _portable(path: str) -> str:
    """Relative to the `.blend`, so that it holds in a colleague's checkout. Another drive has no such path."""
    with suppress(ValueError):
        if bpy.data.filepath:
            return f"//{Path(bpy.path.relpath(path)[2:]).as_posix()}"
    return path


class TRUEUP_OT_export_again(_Export):
    """Export to the same place as last time, with the options below"""

    bl_idname = "trueup.export_again"
    bl_label = "Export Again"

    @classmethod
    def hindrance(cls, context: Any) -> str | None:
        found = in_force(context.scene)
        return found.problem or (None if found.destination else "Export once, to choose where")

    def run(self, context: Any) -> None:
        destination = in_force(context.scene).destination
        assert destination is not None
        self.export(context, destination, {})


class TRUEUP_FH_fbx(bpy.types.FileHandler):
    bl_label = "True Up FBX"
    bl_export_operator = "trueup.export_fbx"
    bl_file_extensions = ".fbx"


def _menu_entry(menu: Any, _: Any) -> None:
    menu.layout.operator("trueup.export_fbx", text="True Up FBX for Unity (.fbx)")


_register_classes, _unregister_classes = registrar(TRUEUP_OT_export_fbx, TRUEUP_OT_export_again, TRUEUP_FH_fbx)


def register() -> None:
    _register_classes()
    bpy.types.TOPBAR_MT_file_export.append(_menu_entry)  # type: ignore[arg-type]


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(_menu_entry)  # type: ignore[arg-type]
    _unregister_classes()
