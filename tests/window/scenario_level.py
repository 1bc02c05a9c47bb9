"""5,000 objects: the panel stays open while things move and the timeline plays."""

import bpy

from support.projects import level


def play(window):
    with window.context():
        door = level(5000)
        bpy.ops.object.select_all(action="SELECT")
    window.look_at((25, 10, 0), 40)
    bpy.context.window_manager.trueup_overlays.show_axes = True
    yield from window.open_only("Transform in Unity", "Also Selected")
    with window.context():
        bpy.ops.transform.translate(value=(0, 0, 2))
        bpy.ops.screen.animation_play()
    yield from window.settle()
    with window.context():
        bpy.ops.screen.animation_cancel(restore_frame=False)
        assert bpy.context.scene.trueup_transform.position.y == door.location.z == 2
    yield from window.picture("level")
