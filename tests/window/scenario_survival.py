"""The ground moves while every panel and overlay is drawing."""

import bpy
from window import EXTENSION

from support.projects import primitive
from support.scenes import key, save
from trueup.preview.drawing import METHOD_COLOURS
from trueup.ui.common.overlay_options import SWITCHES

SLERP = (METHOD_COLOURS["slerp"],)


def show_everything():
    overlays = bpy.context.window_manager.trueup_overlays
    overlays.several, overlays.between = True, "KEYS"
    for name in SWITCHES:
        setattr(overlays, name, True)


def play(window):
    with window.context():
        key(primitive("cube", "Cube"), "rotation_euler", {1: (0, 0, 170), 25: (20, 0, -170)})
        bpy.ops.trueup.check()
        bpy.ops.ed.undo_push(message="Start")
    path = save(window.pictures.parent / "cube.blend", copy=True)
    window.look_at((0, 0, 0), 10)
    show_everything()
    yield from window.open_only()
    yield from window.picture("everything", SLERP)

    with window.context():
        bpy.ops.object.delete("EXEC_DEFAULT", True)
    yield from window.picture("deleted", absent=SLERP)
    with window.context():
        bpy.ops.ed.undo()
    yield from window.picture("undone", SLERP)
    for mode in ("EDIT", "SCULPT", "OBJECT"):
        with window.context():
            bpy.ops.object.mode_set(mode=mode)
        yield from window.settle()

    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False)
    yield from window.settle()
    assert not any(getattr(bpy.context.window_manager.trueup_overlays, name) for name in SWITCHES)
    show_everything()
    yield from window.picture("loaded", SLERP)
    bpy.ops.preferences.addon_disable(module=EXTENSION)
    yield from window.picture("disabled", absent=SLERP)
    bpy.ops.preferences.addon_enable(module=EXTENSION)
    yield from window.settle()
