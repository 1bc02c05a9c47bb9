"""The buttons for keys that do not play, in a scene whose unbaked cloth a check must leave alone."""

import bpy

from support.findings import quaternions
from support.scenes import add, add_mesh, drive, key
from trueup.ui.findings.rows import last_check


def play(window):
    with window.context():
        bpy.context.scene.frame_end = 20
        door = add_mesh("Door", rotation_mode="QUATERNION")
        key(door, "rotation_quaternion", quaternions(0, 80))
        door.rotation_mode = "XYZ"
        add_mesh("Flag", location=(2, 0, 0)).modifiers.new("Cloth", "CLOTH")
        drive(add("Fan"), "rotation_euler", 2, "frame * 4")
        bpy.ops.trueup.check()
        codes = [finding.code for finding in last_check(bpy.context).findings]
        assert sorted(codes) == ["fast-spin", "unbaked-simulation", "unplayed-keys"]
        assert list(bpy.data.scenes) == [bpy.context.scene]
        bpy.context.window_manager.trueup_findings.index = codes.index("unplayed-keys")
    yield from window.open_only("Findings")
    yield from window.picture("fixes")
    with window.context():
        bpy.ops.trueup.convert_keys(index=bpy.context.window_manager.trueup_findings.index)
        assert "unplayed-keys" not in [finding.code for finding in last_check(bpy.context).findings]
