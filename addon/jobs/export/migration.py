"""Recovers the objects of a selection that release 1.0 exported, since that release did not store their names.

The add-on stores the result when it opens a file. The command line and the API leave the scene as it is, and use the
migrated text without storing it.
"""

from ...blender.data.context import SceneContext
from ...blender.scope.export_filter import skin_rigs
from ...blender.scope.targets import TargetFinder, saved_path
from ...blender.state.storage import stored_text
from ...errors import FileError
from ...fbx.read.asset import read_fbx
from ...settings import targets
from ...settings.targets import Target


def migrated_text(scene_context: SceneContext) -> object:
    """The scene's stored text with those names filled in. A target whose FBX cannot be read stays without them."""
    text = stored_text(scene_context.scene)
    last = targets.last_export_as_saved(text)
    if last and last.lacks_names and (names := _names_in_file(scene_context, last)):
        origin = targets.last_origin(text)._replace(selected=names)
        text = targets.with_last_export(text, last._replace(selection=True), origin)
    if targets.has_saved_list(text):
        saved = targets.stored_targets(text)
        for index, target in enumerate(saved):
            if target.lacks_names and (names := _names_in_file(scene_context, target)):
                saved[index] = target._replace(objects=names)
                text = targets.with_saved_targets(text, saved)
    return text


def _names_in_file(scene_context: SceneContext, target: Target) -> tuple[str, ...]:
    """The sorted names of the objects that the target's FBX was made from."""
    try:
        nodes = read_fbx(saved_path(target)).nodes
    except FileError:
        return ()
    names = {node.name for node in nodes if node.kind != "bone" and "|Dupli|" not in node.name}
    kinds = {node.kind for node in nodes}
    if "bone" in kinds and "armature" not in kinds:
        # The file was written without a node for the armature, so its meshes tell which rig was selected.
        objects = TargetFinder(scene_context).objects
        names |= {rig.name for name in names & objects.keys() for rig in skin_rigs(objects[name], "clean")}
    return tuple(sorted(names))
