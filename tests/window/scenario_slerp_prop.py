"""The slerp preview on props: the first click with keys and without, both themes, Bake Slerp, and a round model."""

import bpy

from support.models import cannon, door
from support.projects import primitive
from support.scenes import key, select, turn
from trueup.blender.data.actions import curves_of
from trueup.preview.drawing import METHOD_COLOURS

BOTH = METHOD_COLOURS["blender"], METHOD_COLOURS["slerp"]


def play(window):
    scene = bpy.context.scene
    with window.context():
        turret = cannon()
    key(turret, "rotation_euler", {1: (0, 0, 60), 25: (-55, -30, -105)})
    scene.frame_set(11)
    window.look_at((0.45, 0, 1.15), 6.4, tilt=48, turn=0)
    yield from window.open_only("Slerp Preview")
    yield from window.picture("slerp_off", absent=BOTH)
    yield from window.click("Show Preview")
    yield from window.picture("slerp_prop", BOTH)

    bpy.ops.script.execute_preset(
        filepath=bpy.utils.preset_find("Blender_Light", "interface_theme", ext=".xml"),
        menu_idname="USERPREF_MT_interface_theme_presets",
    )
    yield from window.picture("slerp_light", BOTH)
    bpy.ops.preferences.reset_default_theme()
    yield from window.click("Bake Slerp")
    yield from window.click("Two Keys")
    first, *added, last = curves_of(turret.animation_data)[0].keyframe_points
    assert {(point.type, point.co.x % 1) for point in added} == {("GENERATED", 0)}
    assert (first.handle_right_type, last.handle_left_type) == ("AUTO_CLAMPED", "AUTO_CLAMPED")
    yield from window.picture("slerp_baked", BOTH)

    bpy.data.batch_remove(scene.objects)
    with window.context():
        bpy.ops.trueup.toggle_preview()
        select(leaf := door())
        bpy.ops.trueup.toggle_preview()
    turn(leaf, (0, 0, -120))
    window.look_at((0.6, 0, 0.9), 4.6, tilt=58, turn=20)
    yield from window.picture("slerp_door", BOTH)

    bpy.data.batch_remove(scene.objects)
    with window.context():
        head = primitive("monkey", "Suzanne")
    head.data.shade_smooth()
    head.modifiers.new("Subdivision", "SUBSURF").levels = 3
    key(head, "rotation_euler", {1: (-20, 0, 10), 25: (-50, 35, -150)})
    scene.frame_set(4)
    window.look_at((0.7, 0, 0), 7.8, tilt=45, turn=-10)
    yield from window.picture("slerp_round", BOTH)
