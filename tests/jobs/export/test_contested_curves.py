"""Flat curves keep playing, for the writer and for the proof, where two things set one value."""

import bpy
import pytest

from support.clips import shelved
from support.scenes import add, add_rig, drive, key, state
from trueup import api
from trueup.blender.animation.viewed_action import stop_viewing, view_action
from trueup.blender.data.actions import all_curves
from trueup.blender.data.context import SceneContext


@pytest.fixture
def rig(scene):
    """It has enough flat curves for the proof to mute them. Only the first bone moves."""
    scene.frame_end = 12
    rig = add_rig("Rig", {f"Bone {n}": ((n, 0, 0), (n, 0, 1), None) for n in range(9)})
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
        for name, value in {"location": (0.1, 0.2, 0.3), "rotation_euler": (20, 0, 0), "scale": (2, 2, 2)}.items():
            key(bone, name, {1: value, 12: value})
    key(rig.pose.bones[0], "location", {12: (1, 1, 1)})
    return rig


def key_values(holder, name, values):
    for frame, value in values.items():
        setattr(holder, name, value)
        holder.keyframe_insert(name, frame=frame)


def two_curves_for_one_value(rig):
    for curve in all_curves(rig.animation_data.action):
        curve.data_path = curve.data_path.replace('1"].location', '0"].location')


def bone_with_keyed_mode(rig):
    key_values(rig.pose.bones[2], "rotation_mode", {1: "XYZ", 9: "QUATERNION", 11: "XYZ"})
    key(rig.pose.bones[2], "rotation_quaternion", {1: (1, 0, 0, 0), 12: (1, 0, 0, 0)})


def bone_with_driven_mode(rig):
    key(rig.pose.bones[2], "rotation_quaternion", {1: (1, 0, 0, 0), 12: (1, 0, 0, 0)})
    drive(rig.pose.bones[2], "rotation_mode", -1, "frame < 9 or frame > 10")


def rig_with_keyed_mode(rig):
    key(rig, "rotation_euler", {1: (20, 0, 0), 12: (20, 0, 0)})
    key(rig, "rotation_quaternion", {1: (1, 0, 0, 0), 12: (1, 0, 0, 0)})
    key_values(rig, "rotation_mode", {1: "XYZ", 6: "QUATERNION"})


def switch_with_two_names(rig):
    constraint = rig.pose.bones[2].constraints.new("COPY_LOCATION")
    constraint.target = add("Goal")
    key_values(constraint, "mute", {1: False, 9: True, 11: False})
    key_values(constraint, "enabled", {1: True, 12: True})


def exported(path):
    bpy.context.scene.frame_set(1)
    result, content = api.export(path), path.read_bytes()
    path.unlink()
    return result.proofs, result.findings, content


@pytest.mark.parametrize(
    "change",
    [two_curves_for_one_value, bone_with_keyed_mode, bone_with_driven_mode, rig_with_keyed_mode, switch_with_two_names],
)
def test_the_export_is_that_with_every_curve_playing(rig, tmp_path, change):
    change(rig)
    skipping = exported(tmp_path / "rig.fbx")
    # With a script on each frame, every curve plays.
    bpy.app.handlers.frame_change_pre.append(lambda *_: None)
    try:
        assert exported(tmp_path / "rig.fbx") == skipping
    finally:
        bpy.app.handlers.frame_change_pre.pop()


@pytest.mark.parametrize("source", ["active action", "other action", "driver"])
def test_a_rotation_mode_that_changes_leaves_an_unkeyed_rotation_as_it_was(scene, tmp_path, source):
    rig = add_rig("Rig")
    bone = rig.pose.bones[0]
    key(bone, "rotation_quaternion", {1: (1, 0, 0, 0), 5: (0.8, 0, 0.6, 0)})
    if source == "driver":
        drive(bone, "rotation_mode", -1, "frame < 3")
    else:
        key_values(bone, "rotation_mode", {1: "XYZ", 3: "QUATERNION"})
    if source == "other action":
        shelved(rig, "Swing")
    scene.frame_set(1)
    bone.rotation_mode, bone.rotation_euler = "XYZ", (0.3, 0, 0)
    before = state()
    api.export(tmp_path / "rig.fbx")
    assert state() == before


def test_so_does_viewing_a_clip_that_keys_the_mode(addon, scene):
    rig = add_rig("Rig")
    bone = rig.pose.bones[0]
    key(bone, "rotation_quaternion", {1: (0.6, 0, 0, 0.8), 5: (0.8, 0, 0.6, 0)})
    key_values(bone, "rotation_mode", {1: "QUATERNION", 5: "QUATERNION"})
    shelved(rig, "Swing")
    bone.rotation_mode, bone.rotation_euler = "XYZ", (0.3, 0, 0)
    before = state()
    view_action(SceneContext.of(), rig, "Swing", whole_action=True)
    scene.frame_set(4)
    assert bone.rotation_mode == "QUATERNION"
    stop_viewing(SceneContext.of())
    assert state() == before
