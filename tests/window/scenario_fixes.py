"""The fixes by mouse: gimbal lock, a turn that may be meant, and keys that do not play."""

import bpy

from support.findings import quaternions
from support.models import cannon
from support.scenes import add_mesh, key, select
from trueup.blender.data.actions import curves_of
from trueup.preview.drawing import METHOD_COLOURS
from trueup.ui.checking.rows import last_check

BOTH = METHOD_COLOURS["blender"], METHOD_COLOURS["slerp"]


def codes():
    return [finding.code for finding in last_check(bpy.context).findings]


def keys_of(obj):
    points = (point for curve in curves_of(obj.animation_data) for point in curve.keyframe_points)
    return {(point.co.x, point.type, point.interpolation, point.handle_right_type) for point in points}


def play(window):
    bpy.context.scene.frame_end = 30
    yield from window.open_only("Findings", "Export")
    with window.context():
        select(turret := cannon())
    window.look_at((0.6, 0.3, 1.3), 5.4, tilt=72, turn=62)
    yield from fix_gimbal_lock(window, turret)
    yield from take_the_short_way(window, turret)
    bpy.data.batch_remove(bpy.context.scene.objects)
    yield from convert_unplayed_keys(window)


def fix_gimbal_lock(window, turret):
    key(turret, "rotation_euler", {1: (0, 0, 60), 30: (-160, 88, -40)})
    keys = keys_of(turret)
    yield from window.click("Check")
    yield from window.click(f"{turret.name}: gimbal lock")
    yield from window.click("Preview Fix")
    yield from window.picture("fix_gimbal", BOTH)
    yield from window.click("Fix")
    yield from window.picture_of_screen("fix_modes")
    yield from window.xdotool("key", "Escape")
    yield from window.click("Apply")
    assert (turret.rotation_mode, keys_of(turret), codes()) == ("QUATERNION", keys, [])


def take_the_short_way(window, turret):
    key(turret, "rotation_quaternion", quaternions(0, 206, every=29))
    yield from window.click("Check")
    yield from window.click(f"{turret.name}: flip")
    yield from window.picture("fix_two_buttons", BOTH)
    assert window.find("Long way: 206°")
    assert window.find("Short way: 154°")
    yield from window.click("Short Way")
    assert codes() == []


def convert_unplayed_keys(window):
    """The scene also has unbaked cloth, which a check must leave alone."""
    with window.context():
        door = add_mesh("Door", rotation_mode="QUATERNION")
        key(door, "rotation_quaternion", quaternions(0, 80))
        door.rotation_mode = "XYZ"
        add_mesh("Flag", location=(2, 0, 0)).modifiers.new("Cloth", "CLOTH")
    yield from window.click("Check")
    assert sorted(codes()) == ["unbaked-simulation", "unplayed-keys"]
    bpy.context.window_manager.trueup_findings.index = codes().index("unplayed-keys")
    yield from window.picture("fixes")
    yield from window.click("Convert")
    assert "unplayed-keys" not in codes()
