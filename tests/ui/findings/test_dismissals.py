"""A dismissal follows its object, its bone and its action through a renaming."""

import json

import bpy
import pytest

from support.findings import about_z, warned
from support.scenes import add, add_rig, key, save
from trueup import api
from trueup.findings import Finding
from trueup.settings.dismissals import Dismissals

pytestmark = pytest.mark.usefixtures("addon")


def flip(target):
    target.rotation_mode = "XYZ"
    key(target, "rotation_euler", about_z(0, 90, 170, -170))
    return target


def dismiss_all():
    bpy.ops.trueup.check()
    bpy.ops.trueup.dismiss(index=0, whole_group=True)


def warned_objects():
    return [finding.object for finding in api.check().findings if finding.severity != "note"]


def stored(*entries):
    """As release 1.1 stores them."""
    fields = "code", "object", "bone", "clip", "frames"
    return json.dumps({"version": 1, "dismissed": [dict(zip(fields, entry, strict=True)) for entry in entries]})


def test_it_follows_each_name_and_is_saved_with_the_new_ones(tmp_path):
    flip((rig := add_rig("Rig")).pose.bones["Arm"])
    dismiss_all()
    for renamed, name in ((rig, "Hero"), (rig.data.bones["Arm"], "Wing"), (rig.animation_data.action, "Flap")):
        renamed.name = name
        assert warned() == []
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "hero.blend")))
    (entry,) = json.loads(bpy.context.scene["trueup_settings"])["dismissed"]
    assert (entry["object"], entry["bone"], entry["clip"], warned()) == ("Hero", "Wing", "Flap", [])


def test_a_bone_renamed_in_edit_mode_keeps_it():
    flip((rig := add_rig("Rig")).pose.bones["Arm"])
    dismiss_all()
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones["Arm"].name = "Wing"
    bpy.ops.object.mode_set(mode="OBJECT")
    assert warned() == []


def test_neither_a_copy_nor_what_takes_the_old_name_inherits_it(scene):
    door = flip(add("Door"))
    dismiss_all()
    scene.collection.objects.link(copy := door.copy())
    door.name, copy.name = "Gate", "Hatch"
    add("Door").animation_data_create().action = door.animation_data.action
    bpy.data.objects["Door"].rotation_mode = "XYZ"
    assert "Gate" not in warned_objects()
    assert "Hatch" in warned_objects()


def test_one_of_an_earlier_release_holds_and_follows_too(scene, tmp_path):
    flip(add("Door"))
    path = tmp_path / "door.blend"
    scene["trueup_settings"] = stored(("euler-flip", "Door", None, "DoorAction", (21, 31)))
    assert warned() == []
    bpy.data.libraries.write(str(path), {scene})
    bpy.ops.wm.open_mainfile(filepath=str(path))
    bpy.data.objects["Door"].name = "Gate"
    assert (warned(), "Gate" in bpy.context.scene.objects) == ([], True)


def test_taking_it_back_leaves_no_trace_and_a_deleted_object_is_gone(scene):
    door, lid = flip(add("Door")), flip(add("Lid"))
    dismiss_all()
    door.name = "Gate"
    with bpy.context.temp_override(selected_objects=[lid]):
        bpy.ops.object.delete()
    assert "Lid" not in bpy.data.objects
    bpy.ops.trueup.check()
    bpy.ops.trueup.dismiss(index=0, dismissed=False)
    assert (warned(), list(door.keys()), list(door.animation_data.action.keys())) == (["euler-flip"], [], [])


def test_an_accepted_deformation_stays_accepted_when_its_worst_moment_moves():
    dismissals = Dismissals(stored(("deform-differs", "Cape", None, None, (5, 5))))
    cape, flag = (Finding("deform-differs", "warning", name, None, (9, 9), "", "", "Run") for name in ("Cape", "Flag"))
    assert dismissals.without([cape, flag]) == [flag]
