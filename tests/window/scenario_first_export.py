"""The README's steps by mouse: one export with no options into a Unity project, and what its summary tells."""

import tempfile
from pathlib import Path

import bpy
from demo_scenes import add_crate, add_robot

from support.new_projects import new_project
from support.scenes import save, select
from trueup import api
from trueup.ui.export.panel import last_export


def play(window):
    assets = new_project(Path(tempfile.mkdtemp(dir=Path.home())))
    with window.context():
        crate, robot = add_crate(), add_robot()
    crate.location, robot.data.display_type = (1.25, 0.3, 0), "WIRE"
    api.fix()
    select(crate)
    bpy.context.scene.frame_set(7)
    # The file dialog opens beside the `.blend`.
    save(assets / "Robot.blend")
    window.area.spaces.active.shading.color_type = "TEXTURE"
    window.look_at((0.45, 0, 0.62), 4.3, tilt=75, turn=20)
    yield from window.open_as_at_first()
    yield from window.click("Export FBX…")
    yield from window.wait_for(lambda: len(bpy.context.window_manager.windows) > 1)
    yield from window.settle()
    yield from window.xdotool("mousemove", 900, 400, "sleep", 0.1, "key", "Return")
    yield from window.wait_for(lambda: last_export(bpy.context), 60)
    yield from window.xdotool("mousemove", 100, 900)
    yield from window.picture("export", left=265, bottom=140)
    result = last_export(bpy.context)
    assert (result.findings, result.prefabs) == ([], [str(assets / "Robot.prefab")])
    assert window.find("1 event: Footstep.")
    select(bpy.data.objects["UBX_Crate"])
    yield from window.picture("collider", left=900)
