"""Live warnings on a skinned Rigify character: a control's lock, a stashed action, and a hidden bone."""

import bpy

from support.live import listed_warnings
from support.models import mannequin
from support.scenes import key, pose_mode, push_down
from trueup.preview.gizmos import CAUTION, DANGER
from trueup.ui.checking.rows import last_check
from trueup.ui.common.selection import selection


def click(bone):
    bones = [finding.severity != "note" and finding.bone for finding in last_check(bpy.context).findings]
    bpy.context.window_manager.trueup_findings.index = bones.index(bone)


def playing():
    return bpy.data.objects["rig"].animation_data.action.name


def play(window):
    scene = bpy.context.scene
    yield from window.with_editor("TIMELINE", 0.13)
    with window.context():
        rig = mannequin(voxel=0.014)
        scene.frame_end, scene.trueup.deform_only, bones = 40, True, rig.pose.bones
        key(bones["head"], "rotation_quaternion", {1: (1, 0, 0, 0), 20: (-0.96, 0, -0.28, 0)})
        push_down(rig, "Look", mute=True)
        arm = bones["upper_arm_fk.R"]
        arm.rotation_mode = "YXZ"
        key(arm, "rotation_euler", {1: (10, 0, 0), 12: (40, 10, 10), 40: (125, -40, 50)})
        rig.animation_data.action.name = "Raise"
        pose_mode(arm)
    for collection in rig.data.collections_all:
        collection.is_visible = collection.name == "Arm.R (FK)"
    scene.frame_set(26)
    window.look_at((0, -0.1, 1.35), 3.2, tilt=84, turn=-50)
    yield from window.open_as_at_first()
    yield from window.wait_for(lambda: sorted(listed_warnings()) == ["gimbal-lock", "quaternion-flip"])
    with window.context():
        bpy.context.window_manager.trueup_findings.index = -1
        bpy.ops.trueup.next_finding()
        assert selection(bpy.context).deforming_node.name == "DEF-upper_arm.R"
        bpy.ops.ed.undo_push(message="Start")
    yield from window.show_all_keys("TIMELINE")
    yield from window.picture_of_screen("live_character")
    assert window.pixels_in(window.editor, DANGER) > 500

    with window.context():
        click("head")
        assert (playing(), selection(bpy.context).active.bone) == ("Look", "head")
    yield from window.picture_of_screen("live_viewing")
    assert window.pixels_in(window.editor, CAUTION) > 500
    assert window.pixels_in(window.editor, DANGER) < 100
    for step, action in ((bpy.ops.ed.undo, "Raise"), (bpy.ops.ed.redo, "Look"), (bpy.ops.trueup.stop_viewing, "Raise")):
        with window.context():
            step()
        yield from window.settle()
        assert playing() == action
    assert bpy.context.scene.frame_current == 21
