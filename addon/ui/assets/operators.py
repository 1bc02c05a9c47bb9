"""The operators of the Assets panel: they add, change, remove and export saved targets, and leave objects out."""

from pathlib import Path
from typing import Any

import bpy

from ...blender.data.context import SceneContext, open_file
from ...blender.scope.export_filter import set_left_out
from ...blender.scope.targets import TargetFinder
from ...errors import EditError
from ...jobs import new_targets
from ...report.wording import counted
from ...settings.targets import Target
from ..common.base import Command
from ..common.effective import effective_settings, usable_settings
from ..common.selection import NOTHING_SELECTED
from ..export import saved_targets
from ..export.remembered import portable
from ..export.runner import export_all

SOURCES = [
    ("SELECTION", "Selection", "One asset of the selected objects and their children"),
    ("OBJECTS", "Each Selected Object", "An asset for each selected top-level object, with its children and its LODs"),
    ("COLLECTION", "Active Collection", "One asset of the collection that is active in the Outliner"),
    ("COLLECTIONS", "Each Collection in It", "An asset for each collection directly inside the active one"),
]


def _selected(context: Any) -> list[bpy.types.Object]:
    if not (objects := list(context.view_layer.objects.selected)):
        raise EditError(NOTHING_SELECTED)
    return objects


class _Edit(Command):
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return None if saved_targets.target_list(context).targets else "There is no asset yet"


class _WithFolder:
    directory: bpy.props.StringProperty(name="Folder", subtype="DIR_PATH", options={"SKIP_SAVE"})
    filter_folder: bpy.props.BoolProperty(default=True, options={"HIDDEN"})

    def ask_for_folder(self, context: Any) -> set[Any]:
        if target := saved_targets.active_target(context):
            self.directory = bpy.path.abspath(target.folder)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def typed_folder(self) -> str:
        """The chosen folder in the form in which a target's path starts with it."""
        return Target(portable(f"{self.directory.rstrip('/')}/any.fbx" if self.directory != "//" else "//")).folder


class TRUEUP_OT_add_assets(Command, _WithFolder):
    """Add to the assets that Export All writes"""

    bl_idname = "trueup.add_assets"
    bl_label = "Add Assets"
    bl_options = {"UNDO"}
    source: bpy.props.EnumProperty(name="Of", items=SOURCES)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(text for name, _, text in SOURCES if name == properties.source)

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        """Ask for a folder only for the first target. Later ones go beside the active one."""
        lacks_selection = self.source in ("SELECTION", "OBJECTS") and not context.view_layer.objects.selected
        if self.directory or saved_targets.active_target(context) or lacks_selection:
            return self.execute(context)
        return self.ask_for_folder(context)

    def run(self, context: Any) -> str:
        scene_context, beside = SceneContext.of(context), saved_targets.active_target(context)
        found = self._found(context)
        if not (self.directory or beside):
            raise EditError("Choose a folder for the files")
        targets = saved_targets.current_targets(scene_context)
        folder = self.typed_folder() if self.directory or beside is None else beside.folder
        shared = next(filter(None, (old.textures for old in targets)), (open_file() or Path("Textures")).stem)
        added = new_targets.placed(found, targets, folder, shared)
        if not added:
            raise EditError("That is in the list already" if found else "That holds no model to export")
        saved_targets.store_targets(scene_context, [*targets, *added])
        context.window_manager.trueup_assets.index = len(targets)
        message = f"Added {counted(len(added), 'asset')}"
        if len(found) > len(added):
            message += f". {len(found) - len(added):,} more are in the list already"
        return message

    def _found(self, context: Any) -> list[Target]:
        scene_context, collection = SceneContext.of(context), context.view_layer.active_layer_collection.collection
        settings = usable_settings(context.scene)
        if self.source == "SELECTION":
            return [new_targets.of_objects(_selected(context), context.view_layer.objects.active)]
        if self.source == "OBJECTS":
            return new_targets.of_each_object(scene_context, settings, _selected(context))
        if self.source == "COLLECTION" and collection == context.scene.collection:
            raise EditError("Click a collection in the Outliner first")
        collections = [collection] if self.source == "COLLECTION" else collection.children
        return new_targets.of_collections(scene_context, settings, collections)


class TRUEUP_OT_remove_asset(_Edit):
    """Take it off the list. Its objects and its file stay"""

    bl_idname = "trueup.remove_asset"
    bl_label = "Remove Asset"
    all: bpy.props.BoolProperty(options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        targets = saved_targets.current_targets(SceneContext.of(context))
        del targets[saved_targets.active_index(context, len(targets))]
        saved_targets.store_targets(SceneContext.of(context), [] if self.all else targets)


class TRUEUP_OT_move_assets(_Edit, _WithFolder):
    """Choose one folder for the files of all assets. Files that were written already stay where they are"""

    bl_idname = "trueup.move_assets"
    bl_label = "Set Folder of All"

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        return self.ask_for_folder(context)

    def run(self, context: Any) -> None:
        if not self.directory:
            raise EditError("Choose a folder for the files")
        scene_context, folder = SceneContext.of(context), self.typed_folder()
        moved = [old._replace(path=folder + old.file_name) for old in saved_targets.current_targets(scene_context)]
        saved_targets.store_targets(scene_context, moved)


class TRUEUP_OT_copy_drop_rotation(_Edit):
    """Set Drop Rotation on all assets as it is on this one"""

    bl_idname = "trueup.copy_drop_rotation"
    bl_label = "Copy Drop Rotation to All"

    def run(self, context: Any) -> None:
        targets = saved_targets.current_targets(SceneContext.of(context))
        drops = targets[saved_targets.active_index(context, len(targets))].drop_rotation
        changed = [target._replace(drop_rotation=drops) for target in targets]
        saved_targets.store_targets(SceneContext.of(context), changed)


class TRUEUP_OT_asset_from_selection(_Edit):
    """Make the selected objects those of this asset"""

    bl_idname = "trueup.asset_from_selection"
    bl_label = "Use Selection"

    def run(self, context: Any) -> None:
        selected, target = _selected(context), saved_targets.active_target(context)
        assert target is not None
        fresh, pivot = new_targets.of_objects(selected, context.view_layer.objects.active), target.pivot_object
        if pivot and pivot not in TargetFinder(SceneContext.of(context)).objects:
            pivot = fresh.pivot_object
        names = fresh.objects if target.children else tuple(sorted(obj.name_full for obj in selected))
        saved_targets.change_active(context, objects=names, collection="", pivot_object=pivot)


class TRUEUP_OT_select_asset(_Edit):
    """Select the objects of this asset that are there and not hidden"""

    bl_idname = "trueup.select_asset"
    bl_label = "Select"

    def run(self, context: Any) -> None:
        target = saved_targets.active_target(context)
        finder, layer = TargetFinder(SceneContext.of(context)), context.view_layer
        assert target is not None
        in_layer = set(layer.objects)
        names = target.objects and tuple(name for name in target.objects if finder.objects.get(name) in in_layer)
        members = finder.members(target._replace(objects=names, pivot_object=""))
        for obj in members.symmetric_difference(layer.objects.selected):
            obj.select_set(obj in members)
        if members and context.mode == "OBJECT":
            layer.objects.active = new_targets.main_object(members, finder.objects.get(target.pivot_object))


class TRUEUP_OT_reset_asset_options(_Edit):
    """Let this asset follow the scene's options again"""

    bl_idname = "trueup.reset_asset_options"
    bl_label = "Use the Scene's Options"

    def run(self, context: Any) -> None:
        saved_targets.change_active(context, options={})


class TRUEUP_OT_export_all(Command):
    """Write every asset and each True Up collection exporter. A file that would be the same is left untouched"""

    bl_idname = "trueup.export_all"
    bl_label = "Export All"
    ends_viewing = True

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        listed = saved_targets.target_list(context)
        has_any = listed.targets or any(collection.exporters for collection in bpy.data.collections)
        return effective_settings(context.scene).problem or listed.damage or (None if has_any else "Add an asset first")

    def run(self, context: Any) -> None:
        export_all(self, context, None, {})


class TRUEUP_OT_leave_out(Command):
    """Leave it out of every export, or take it back in. It still acts through modifiers and constraints"""

    bl_idname = "trueup.leave_out"
    bl_label = "Leave Out of Exports"
    bl_options = {"UNDO"}
    collection: bpy.props.BoolProperty(
        name="Active Collection", description="In place of the selection", options={"SKIP_SAVE"}
    )
    left_out: bpy.props.BoolProperty(name="Left Out", default=True, options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        active = context.view_layer.active_layer_collection.collection
        if self.collection and active == context.scene.collection:
            raise EditError("Click a collection in the Outliner first")
        data_blocks = [active] if self.collection else _selected(context)
        # A linked data-block is refused. Trying those first means that a refusal changes nothing.
        for data_block in sorted(data_blocks, key=lambda data_block: data_block.library is None):
            set_left_out(data_block, self.left_out)
