"""Clips that move different things play at once, and give the file that they would give one by one."""

import bpy
import pytest

from support.exports import problems
from support.scenes import (
    add,
    add_camera,
    add_mesh,
    add_rig,
    add_skin,
    drive,
    instance_on_a_line,
    key,
    push_down,
    state,
)
from trueup import api
from trueup.blender.animation.dependencies import independent

pytestmark = pytest.mark.usefixtures("scene")


def mover(name, **options):
    made = add_mesh(name, **options)
    key(made, "location", {1: (0, 0, 0), 9: (len(bpy.data.objects), 1, 0)})
    return made


def parent_and_child():
    mover("Child", parent=mover("Parent"))


def constraints():
    mover("Watcher").constraints.new("DAMPED_TRACK").target = add("Between", parent=mover("Watched"))
    add_mesh("Follower").constraints.new("COPY_LOCATION").target = mover("Leader")


def driven_by_a_property():
    dial = add("Dial")
    dial["turn"] = 0.0
    for frame in (1, 9):
        dial["turn"] = frame / 9
        dial.keyframe_insert('["turn"]', frame=frame)
    drive(mover("Needle"), "rotation_euler", 2, "turn", turn=(dial, '["turn"]'))


def driven_by_time():
    drive(mover("Fan"), "rotation_euler", 2, "(frame - 1) / 9")


def shapes_that_drive():
    face = add_mesh("Face")
    face.shape_key_add(name="Basis")
    face.shape_key_add(name="Smile").data[1].co.z += 1
    key(face.data.shape_keys.key_blocks["Smile"], "value", {1: 0, 9: 1})
    drive(mover("Ear"), "rotation_euler", 0, "smile", smile=(face, 'data.shape_keys.key_blocks["Smile"].value'))
    add("Twin", face.data)


def lens_keyed_on_the_object():
    camera = add_camera("Camera")
    for frame in (1, 9):
        camera.data.lens = 30 + frame
        camera.keyframe_insert("location", frame=frame)
    curve = next(iter(independent.all_curves(camera.animation_data.action)))
    curve.data_path, curve.keyframe_points[0].co.y, curve.keyframe_points[1].co.y = "data.lens", 30, 60


def characters():
    for name in ("Ann", "Bob"):
        rig = add_rig(name)
        add_skin(f"{name} Skin", rig, parent=None)
        for clip, bone in (("Wave", "Arm"), ("Bow", "Hip")):
            key(rig.pose.bones[bone], "rotation_quaternion", {1: (1, 0, 0, 0), 9: (0.8, 0.6, 0, 0)})
            push_down(rig, f"{name} {clip}")


def instances():
    kit = bpy.data.collections.new("Kit")
    bpy.context.scene.collection.children.link(kit)
    instance_on_a_line(mover("Row"), mover("Source", collection=kit))
    add("Copy", instance_type="COLLECTION", instance_collection=kit)


def export_counting_frames(path, **options):
    frames = []
    bpy.app.handlers.frame_change_post.append(count := lambda *_: frames.append(None))
    try:
        assert not problems(api.export(path, **options))
    finally:
        bpy.app.handlers.frame_change_post.remove(count)
    return len(frames)


@pytest.mark.parametrize("options", [{"clips": "actions"}, {"clips": "actions", "rig": "game"}])
@pytest.mark.parametrize(
    "build",
    [
        parent_and_child,
        constraints,
        driven_by_a_property,
        driven_by_time,
        shapes_that_drive,
        lens_keyed_on_the_object,
        characters,
        instances,
    ],
)
def test_the_file_is_the_same_as_when_each_plays_alone(tmp_path, monkeypatch, build, options):
    mover("First"), build(), mover("Last")
    bpy.context.scene.frame_set(1)
    before = state()
    export_counting_frames(tmp_path / "together" / "a.fbx", **options)
    assert state() == before
    monkeypatch.setattr(independent, "has_unbaked_simulation", lambda _: True)
    export_counting_frames(tmp_path / "alone" / "a.fbx", **options)
    assert (tmp_path / "together" / "a.fbx").read_bytes() == (tmp_path / "alone" / "a.fbx").read_bytes()


@pytest.mark.parametrize("clips", ["actions", "nla"])
def test_more_objects_with_a_clip_each_take_no_more_frames(tmp_path, clips):
    counts = []
    for names in ("AB", "CDEFGH"):
        for name in names:
            push_down(mover(name), f"Move {name}")
        counts.append(export_counting_frames(tmp_path / f"{names}.fbx", clips=clips))
    assert counts[0] == counts[1]


def test_the_proof_notices_motion_that_a_clip_was_not_thought_to_reach(tmp_path, monkeypatch):
    constraints()
    monkeypatch.setattr(independent, "_dependents", lambda _, block: {block})
    result = api.export(tmp_path / "a.fbx", clips="actions")
    assert "Follower" in {found.object for found in result.findings if found.code == "export-mismatch"}
