"""A skinned Rigify character goes from one preset to a file: the clip list, the map, cancelling and the summary."""

import tempfile
from pathlib import Path

import bpy
import numpy as np

from support.models import mannequin
from support.scenes import key, push_down, save, state
from trueup.ui.character.clip_rows import rows_of
from trueup.ui.common.running import current_task
from trueup.ui.export.panel import last_export


def animated_hero():
    rig = mannequin(voxel=0.02)
    bones = rig.pose.bones
    key(bones["torso"], "location", {1: (0, 0, 0), 20: (0, 0, -0.04), 40: (0, 0, 0)})
    push_down(rig, "Idle", mute=True).action.use_cyclic = True
    for side, step in (("L", 0.25), ("R", -0.25)):
        key(bones[f"foot_ik.{side}"], "location", {1: (0, step, 0), 13: (0, -step, 0), 25: (0, step, 0)})
    key(bones["torso"], "location", {1: (0, 0, -0.06), 25: (0, 0, -0.06)})
    push_down(rig, "Walk", mute=True).action.use_cyclic = True
    key(bones["upper_arm_fk.R"], "rotation_quaternion", {1: (1, 0, 0, 0), 18: (0.8, 0.6, 0, 0)})
    rig.animation_data.action.name = "Attack"
    bpy.context.scene.frame_set(9)
    rig.data.collections_all["Root"].is_solo = True
    return rig


def with_unkeyed_pose():
    bpy.data.objects["rig"].pose.bones["upper_arm_fk.R"].rotation_quaternion = (0.9, 0.3, 0, 0.3)
    return state()


def playing():
    return bpy.data.objects["rig"].animation_data.action.name


def places_of_controls(window):
    places = [window.find(label) for label in ("1 to 18", "Back", "Export FBX…")]
    assert all(places), places
    return np.array(places)


def clip_list(window):
    """Play a clip, pause it, scrub it by the frame field and by keys, untick another, and go back."""
    scene, screen = bpy.context.scene, window.window.screen
    yield from window.open_only("Export", "Clips", "This Clip")
    before = with_unkeyed_pose()
    with window.context():
        bpy.ops.ed.undo_push(message="Pose")
    yield from window.pause(1)
    places = places_of_controls(window)
    yield from window.click("Walk")
    yield from window.wait_for(lambda: screen.is_animation_playing and scene.frame_current > 2)
    yield from window.click("Pause")
    assert (playing(), screen.is_animation_playing, scene.frame_preview_end) == ("Walk", False, 25)
    assert np.abs(places_of_controls(window) - places).max() <= 2, (places, places_of_controls(window))
    yield from window.xdotool("mousemove", 300, 500, "key", "shift+Left", "key", "Right")
    assert scene.frame_current == 2
    x, y = window.find("Play")
    yield from window.xdotool("mousemove", x + 70, y, "sleep", 0.1, "mousemove", x + 71, y, "mousedown", 1)
    for step in (10, 20, 30):
        yield from window.xdotool("mousemove_relative", step, 0)
    yield from window.xdotool("mouseup", 1)
    assert (playing(), scene.frame_current > 2) == ("Walk", True)
    scene.frame_set(4)
    yield from window.picture("character_clips")
    yield from window.click("Back")
    assert (state(), scene.use_preview_range) == (before, False)

    yield from window.click("Play")
    yield from window.wait_for(lambda: screen.is_animation_playing)
    yield from window.click("Back")
    assert (state(), screen.is_animation_playing) == (before, False)

    yield from window.click("Idle", x_from_right=window.region("UI").width - 28)
    assert [row.entry.enabled for row in rows_of(bpy.context)] == [True, False, True]
    assert state() == before
    yield from window.xdotool("key", "ctrl+z")
    assert (rows_of(bpy.context)[1].entry.enabled, state()) == (True, before)


def bone_map(window):
    with window.context():
        bpy.ops.trueup.use_preset(preset="Humanoid")
    bpy.context.scene.trueup_humanoid.Head = ""
    yield from window.open_only("Humanoid Map", "Skeleton")
    yield from window.picture("character_map_refused")
    with window.context():
        bpy.ops.trueup.drop_correction(human="Head")
    yield from window.open_only("Humanoid Map")
    yield from window.picture("character_map")


def finished(window):
    yield from window.wait_for(lambda: current_task() is None, 120)
    yield from window.settle()


def export_again(window):
    with window.context():
        bpy.ops.trueup.export_again("INVOKE_DEFAULT")


def play(window):
    path = Path(tempfile.mkdtemp(dir=Path.home()), "hero.fbx")
    with window.context():
        animated_hero()
        bpy.ops.trueup.use_preset(preset="Character")
        save(path.with_suffix(".blend"))
        bpy.ops.ed.undo_push(message="Start")
    window.look_at((0.3, 0, 1.0), 3.6, tilt=82, turn=-35)
    yield from clip_list(window)
    before = with_unkeyed_pose()
    yield from bone_map(window)

    with window.context():
        bpy.ops.trueup.export_fbx("INVOKE_DEFAULT")
    yield from window.pause(2)
    yield from window.picture_of_screen("character_dialog")
    yield from window.xdotool("mousemove", 600, 500, "key", "Return")
    yield from window.wait_for(path.exists, 120)
    assert [clip.name for clip in last_export(bpy.context).clips] == ["Attack", "Idle", "Walk"]
    assert state() == before
    yield from window.open_as_at_first()
    yield from window.picture_of_screen("character_summary")

    old, bpy.context.scene.trueup_clip.name = path.read_bytes(), "Stroll"
    export_again(window)
    yield from window.wait_for(lambda: current_task().doing)
    yield from window.xdotool("key", "ctrl+z", "key", "Delete", "key", "Escape")
    window.grab().save(window.pictures / "character_cancelled.png")
    yield from finished(window)
    assert (last_export(bpy.context), path.read_bytes(), state()) == (None, old, before)
