"""An export leaves the scene as it was, and one that is cancelled leaves the earlier file too."""

import bpy
import pytest

from support.scenes import add_camera, add_rig, add_skin, key, pose_mode, select, state
from trueup.blender.data.context import SceneContext
from trueup.jobs.export.targets import export_steps
from trueup.settings.targets import Target


@pytest.mark.parametrize("mode", ["OBJECT", "POSE", "EDIT"])
@pytest.mark.parametrize("cancelled_at", [None, "Reading meshes", "Recording", "Writing", "Proving"])
def test_the_scene_and_an_earlier_file_survive(scene, path, mode, cancelled_at):
    scene.frame_end = 10
    body = add_skin("Body", add_rig("Rig"))
    body.modifiers.new("Triangles", "TRIANGULATE")
    body.parent.data.pose_position = "REST"
    arm = body.parent.pose.bones["Arm"]
    key(arm, "rotation_quaternion", {1: (1, 0, 0, 0), 10: (0.7, 0.5, 0.1, 0.5)})
    scene.timeline_markers.new("Cut", frame=7).camera = add_camera("Close")
    scene.timeline_markers.new("Start", frame=1).camera = add_camera("Wide")
    pose_mode(arm) if mode == "POSE" else select(body)
    bpy.ops.object.mode_set(mode=mode)
    scene.frame_set(4, subframe=0.25)
    scene.camera = add_camera("Chosen")
    arm.rotation_quaternion = (0.5, 0.5, 0.5, 0.5)
    path.write_bytes(b"earlier")
    before = state()
    steps = export_steps(SceneContext.of(), Target(str(path)), {"clips": "all"})
    for step in steps:
        if step.startswith(cancelled_at or "Never"):
            steps.close()
    assert state() == before
    assert (scene.camera.name, body.parent.data.pose_position) == ("Chosen", "REST")
    assert all(modifier.show_viewport for modifier in body.modifiers)
    assert (path.read_bytes() == b"earlier") == bool(cancelled_at)
    assert list(path.parent.iterdir()) == [path]
