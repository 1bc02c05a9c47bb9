"""The slerp preview of a thigh that IK moves: it is right after one click, and stays so while the mouse scrubs."""

import bpy

from support.models import mannequin
from support.scenes import key, pose_mode
from trueup.blender.data.context import source_of
from trueup.preview.drawing import METHOD_COLOURS
from trueup.ui.preview import cache

BOTH = METHOD_COLOURS["blender"], METHOD_COLOURS["slerp"]
STEPS = {1: (0, 0.3, 0.1), 11: (0.3, -0.45, 0.55), 21: (0.3, 0.1, 0.3), 31: (0, 0.3, 0.1)}


def play(window):
    scene = bpy.context.scene
    scene.frame_end = 31
    yield from window.with_editor("TIMELINE", height=0.15)
    with window.context():
        rig = mannequin(voxel=0.025)
        key(foot := rig.pose.bones["foot_ik.L"], "location", STEPS)
        for collection in rig.data.collections_all:
            collection.is_visible = collection.name == "DEF"
        pose_mode(rig.pose.bones["DEF-thigh.L"])
    scene.frame_set(5)
    window.look_at((0.1, -0.3, 0.8), 3.4, tilt=82, turn=65)
    yield from window.open_only("Slerp Preview")
    foot.location.x = 0.05

    def is_shown(keys):
        with window.context():
            outcome = cache.outcomes(bpy.context)[source_of(rig, "DEF-thigh.L")]
        return outcome.preview and outcome.timing.keys == keys and outcome.preview.paths["blender"].turn > 20

    yield from window.click("Show Preview")
    yield from window.wait_for(lambda: is_shown((1, 11)), seconds=60)
    yield from window.picture("slerp_ik", BOTH)
    yield from window.wait_for(lambda: len(bpy.data.scenes) == 1, seconds=60)
    assert (scene.frame_current, round(foot.location.x, 3)) == (5, 0.05)

    timeline = next(region for region in window.editor.regions if region.type == "WINDOW")
    ruler = window.window.height - timeline.y - timeline.height + 10

    def on_the_ruler(frame):
        return "mousemove", timeline.x + timeline.view2d.view_to_region(frame, 0, clip=False)[0], ruler

    yield from window.xdotool(*on_the_ruler(6), "sleep", 0.05, *on_the_ruler(7), "mousedown", 1)
    for frame, keys in ((15, (11, 21)), (26, (21, 31))):
        yield from window.xdotool(*on_the_ruler(frame))
        assert keys[0] < scene.frame_current < keys[1]
        assert is_shown(keys)
    yield from window.picture("slerp_ik_scrubbed", BOTH)
    yield from window.xdotool("mouseup", 1)
