"""With the real mouse and keyboard: typing a value, undo, and what puts the findings out of date."""

import bpy

from support.projects import primitive
from support.scenes import key
from trueup import api
from trueup.ui.checking.rows import is_out_of_date


def play(window):
    with window.context():
        key(primitive("cube", "Cube"), "rotation_euler", {1: (0, 0, 170), 25: (0, 0, -170)})
        bpy.ops.ed.undo_push(message="Start")
    window.look_at((0, 0, 0), 10)
    yield from window.open_only("Transform in Unity", "Findings")
    yield from window.click("Position", down=20)
    yield from window.xdotool("key", "2", "period", "5", "Return")
    yield from window.picture("by_hand")
    assert bpy.data.objects["Cube"].location[:] == (-2.5, 0, 0)
    yield from window.xdotool("mousemove", 100, 500, "key", "ctrl+z")
    assert bpy.data.objects["Cube"].location[:] == (0, 0, 0)

    with window.context():
        bpy.ops.trueup.check()
    yield from window.xdotool("click", 1)
    assert not bpy.data.objects["Cube"].select_get()
    yield from window.xdotool("key", "a", "Right", "Right")
    assert (bpy.data.objects["Cube"].select_get(), bpy.context.scene.frame_current) == (True, 3)
    assert not is_out_of_date(bpy.context)

    with window.context():
        bpy.ops.trueup.fix_all("EXEC_DEFAULT", True)
    assert not api.check().findings
    api.export(window.pictures.parent / "cube.fbx")
    yield from window.xdotool("key", "ctrl+z")
    assert [finding.code for finding in api.check().findings] == ["euler-flip"]
    assert is_out_of_date(bpy.context)
    with window.context():
        bpy.ops.trueup.choose_mode()
    yield from window.picture("modes")
    yield from window.xdotool("key", "Escape")
