"""The slerp preview and a fix's preview, filmed on a skinned Rigify character of over 100,000 triangles."""

import bpy
from film import film

from support.models import mannequin, sword_swing
from support.scenes import key, pose_mode
from trueup.preview.drawing import METHOD_COLOURS
from trueup.ui.checking.rows import last_check

BOTH = METHOD_COLOURS["blender"], METHOD_COLOURS["slerp"]


def play(window):
    scene, manager = bpy.context.scene, bpy.context.window_manager
    scene.frame_end = 25
    with window.context():
        rig = mannequin()
        pose_mode(arm := sword_swing(rig))
    assert len(bpy.data.objects["Body"].data.loop_triangles) > 100_000
    for collection in rig.data.collections_all:
        collection.is_visible = collection.name == "Arm.R (FK)"
    scene.frame_set(10)
    window.look_at((0.0, -0.25, 1.4), 3.9, tilt=80, turn=-55)
    yield from window.open_only("Slerp Preview")
    with window.context():
        bpy.ops.trueup.toggle_preview()
    yield from window.picture("slerp_character", BOTH)
    yield from film(window, "slerp", range(1, 26))

    key(arm, "rotation_euler", {1: (-10, 0, 0), 25: (315, 0, 0)})
    with window.context():
        bpy.ops.trueup.check()
        codes = [finding.code for finding in last_check(bpy.context).findings]
        manager.trueup_findings.index = codes.index("euler-flip")
    manager.trueup_overlays.show_fix = True
    window.look_at((0.1, 0, 1.4), 4.2, tilt=75, turn=-30)
    yield from window.open_only("Findings")
    yield from window.picture("fix_both_ways", BOTH)
