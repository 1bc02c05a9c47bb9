"""Live warnings on a prop: key a flip, play, undo, turn it into its lock, and switch it all off."""

import bpy

from support.live import listed_warnings
from support.projects import primitive
from support.scenes import key
from trueup.preview.gizmos import CAUTION, DANGER
from trueup.ui.checking.watcher import SETTLE, is_transforming


def play(window):
    scene = bpy.context.scene
    yield from window.with_editor("TIMELINE", 0.2)
    with window.context():
        head = primitive("monkey", "Suzanne")
        scene.frame_end = 60
        key(head, "rotation_euler", {1: (0, 0, 30), 15: (0, 0, 170)})
        bpy.ops.ed.undo_push(message="Start")
        bpy.ops.screen.animation_play()
        key(head, "rotation_euler", {30: (0, 0, -170)})
        bpy.ops.ed.undo_push(message="Flip")
    window.look_at((0.5, 0, 0), 6, tilt=80, turn=15)
    yield from window.open_as_at_first()
    yield from window.pause(3 * SETTLE)
    assert listed_warnings() == [], "It checked during playback"
    with window.context():
        bpy.ops.screen.animation_cancel(restore_frame=True)
    yield
    head.rotation_euler.x = 0.25
    yield from window.wait_for(lambda: listed_warnings() == ["euler-flip"])
    assert head.rotation_euler.x == 0.25
    with window.context():
        bpy.ops.ed.undo()
    yield from window.wait_for(lambda: listed_warnings() == [])

    scene, head = bpy.context.scene, bpy.data.objects["Suzanne"]
    key(head, "rotation_euler", {30: (0, 0, -170), 40: (0, 40, -120), 60: (50, 125, -20)})
    yield from window.wait_for(lambda: listed_warnings() == ["euler-flip", "gimbal-lock"])
    with window.context():
        scene.frame_set(1)
        bpy.ops.trueup.next_finding()
    assert scene.frame_current == 15
    for editor in ("TIMELINE", "DOPESHEET", "FCURVES"):
        yield from window.show_all_keys(editor)
        yield from window.picture_of_screen(f"live_{editor.lower()}")
        assert min(window.pixels_in(window.editor, colour) for colour in (CAUTION, DANGER)) > 500
        scene.frame_set(50)

    sidebar = window.region("UI").width
    scene.frame_set(1)
    yield
    head.rotation_euler = 0, 0, 0
    yield from window.xdotool("mousemove", 300, 400)
    for keys, colour in ((("r", "y", 6, 8), CAUTION), (("BackSpace", "BackSpace", 8, 6), DANGER)):
        yield from window.xdotool("key", *keys)
        assert is_transforming(window.window)
        yield from window.picture_of_screen(f"live_turned_{keys[-2]}{keys[-1]}")
        assert window.pixels_in(window.area, colour, right=sidebar) > 300
        assert window.pixels_in(window.area, colour, left=window.area.width - sidebar) > 100
    yield from window.xdotool("key", "Return")

    bpy.context.window_manager.trueup_live.enabled = False
    yield from window.picture_of_screen("live_off")
    assert window.pixels_in(window.area, DANGER, right=sidebar + 120) < 100
    assert window.pixels_in(window.editor, CAUTION) < 100
    bpy.context.window_manager.trueup_live.enabled = True
