"""A pole target is dragged through the leg with auto-key: the thigh's flip shows, and nothing else changes."""

import time

import bpy

from support.live import listed_warnings
from support.rigs import walking_leg
from support.scenes import pose_mode
from trueup.preview.gizmos import CAUTION
from trueup.ui.checking.rows import last_check
from trueup.ui.checking.watcher import run_when_settled


def bones():
    return bpy.data.objects["Rig"].pose.bones


def play(window):
    scene = bpy.context.scene
    yield from window.with_editor("TIMELINE", 0.13)
    with window.context():
        pose_mode(walking_leg().pose.bones["Pole"])
    scene.frame_end, scene.tool_settings.use_keyframe_insert_auto = 25, True
    scene.frame_set(16)
    window.look_at((0, 0.5, 0.45), 3.5, tilt=80, turn=70)
    yield from window.open_as_at_first()
    yield from window.show_all_keys("TIMELINE")
    with window.context():
        bpy.ops.ed.undo_push(message="Start")
    yield from window.pause(1)
    assert listed_warnings() == []

    yield from window.xdotool("mousemove", 400, 400, "key", "g", "y", "2", "Return")
    moved = time.monotonic()
    yield from window.wait_for(listed_warnings)
    print(f"The warning showed after {time.monotonic() - moved:.1f} s")
    finding = last_check(bpy.context).findings[0]
    assert (finding.bone, finding.clip, "Pole crosses the chain" in finding.message) == ("Thigh", "Walk", True)
    yield from window.picture_of_screen("live_ik")
    assert window.pixels_in(window.editor, CAUTION) > 500

    # A pose that is not keyed outlasts the check that it sets off.
    bones()["Foot IK"].location.x = 0.05
    yield from window.settle()
    yield from window.wait_for(lambda: not bpy.app.timers.is_registered(run_when_settled), seconds=30)
    assert round(bones()["Foot IK"].location.x, 3) == 0.05
    assert (scene.frame_current, len(bpy.data.scenes)) == (16, 1)

    # One undo takes back the move, so the check has added no step.
    yield from window.xdotool("key", "ctrl+z")
    yield from window.wait_for(lambda: not listed_warnings())
    assert bones()["Pole"].location.y == 0
