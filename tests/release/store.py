"""Saves what an artist can store, with whichever release of trueup is on the path.

Arguments: a folder for the results, and a .blend with a rig and a vehicle. Each FBX is what that release exported.
"""

import json
import os
import sys
from pathlib import Path

import bpy

import trueup

# Blender saves all other properties of an operator in a preset.
NOT_IN_A_PRESET = {"rna_type", "filepath", "check_existing", "filter_glob", "collection", "remember", "saved"}


def operator_defaults():
    properties = bpy.ops.trueup.export_fbx.get_rna_type().properties
    kept = (entry for entry in properties if entry.identifier not in NOT_IN_A_PRESET)
    return {entry.identifier: entry.default for entry in kept if not entry.identifier.startswith("skip_")}


def options_and_a_dismissal(fbx):
    bpy.ops.trueup.check()
    bpy.ops.trueup.dismiss(index=0)
    bpy.ops.trueup.export_fbx(filepath=fbx, forward="+Y", clips="actions", leaf_bones=True, remember=True)


def the_timeline_alone(fbx):
    bpy.context.scene.trueup.clips = "scene"
    bpy.ops.trueup.export_fbx(filepath=fbx, remember=True)


def the_file_dialog(fbx):
    """It set every property of the operator."""
    bpy.ops.trueup.export_fbx(filepath=fbx, remember=True, **operator_defaults() | {"forward": "+Y"})


def an_operator_preset(fbx):
    values = operator_defaults() | {"deform_only": True, "clips": "actions"}
    Path(fbx).with_suffix(".json").write_text(json.dumps(values))
    bpy.ops.trueup.export_fbx(filepath=fbx, **values)


def the_character_preset(fbx):
    bpy.ops.trueup.use_preset(preset="Character")
    bpy.ops.trueup.export_fbx(filepath=fbx, remember=True)


def an_asset_and_an_object_left_out(fbx):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj.name in ("Rig", "Body", "Barrel"))
    bpy.context.view_layer.objects.active = bpy.data.objects["Rig"]
    bpy.data.objects["Barrel"]["trueup_leave_out"] = True
    bpy.ops.trueup.add_assets(source="SELECTION", directory=str(Path(fbx).parent))
    bpy.ops.trueup.export_all()


def a_collection_exporter(fbx):
    bpy.context.scene.collection.children.link(collection := bpy.data.collections.new("Hero"))
    for name in ("Rig", "Body", "Camera", "Lamp"):
        collection.objects.link(bpy.data.objects[name])
    with bpy.context.temp_override(collection=collection):
        bpy.ops.collection.exporter_add(name="TRUEUP_FH_fbx")
    options = collection.exporters[0].export_properties
    options.filepath, options.clips, options.bone_axis, options.camera_leaves = fbx, "nla", "-X", False
    bpy.ops.trueup.export_all()


def main():
    folder, blend = Path(sys.argv[1]), sys.argv[2]
    trueup.register()
    ways = [options_and_a_dismissal, the_timeline_alone, the_file_dialog, an_operator_preset]
    if "use_preset" in dir(bpy.ops.trueup):
        ways += [the_character_preset, an_asset_and_an_object_left_out, a_collection_exporter]
    for store in ways:
        (subfolder := folder / store.__name__).mkdir(parents=True)
        bpy.ops.wm.open_mainfile(filepath=blend)
        bpy.ops.wm.save_as_mainfile(filepath=str(subfolder / "stored.blend"))
        store(str(subfolder / "Rig.fbx"))
        bpy.ops.wm.save_mainfile()
    os._exit(0)


if __name__ == "__main__":
    main()
