"""Every overlay, and the workbench."""

import bpy

from support.projects import primitive
from support.scenes import key
from trueup.preview.drawing import AXIS_COLOURS, LOCAL_TURN, METHOD_COLOURS, WARNING, WORLD_TURN


def play(window):
    scene, manager = bpy.context.scene, bpy.context.window_manager
    overlays, bench = manager.trueup_overlays, manager.trueup_workbench
    with window.context():
        head = primitive("monkey", "Suzanne")
    key(head, "rotation_euler", {1: (0, 20, -50), 25: (30, 120, 110)})
    scene.frame_set(1)
    window.look_at((0.6, 0, 0), 7, turn=20)

    overlays.between, overlays.show_paths = "KEYS", True
    yield from window.open_only("Slerp Preview", "More Paths")
    yield from window.picture("interpolation", (METHOD_COLOURS["blender"], METHOD_COLOURS["slerp"], WARNING))
    overlays.use_lerp = overlays.use_euler = overlays.use_playback = overlays.follow = True
    scene.frame_set(10)
    yield from window.picture("all_paths", tuple(METHOD_COLOURS.values()))
    overlays.between = "TYPED"
    yield from window.picture("typed", (METHOD_COLOURS["euler"],))

    overlays.show_rings = True
    scene.frame_set(1)
    yield from window.open_only("Transform in Unity", "Gimbal Rings")
    yield from window.picture("rings", AXIS_COLOURS, absent=(WARNING, METHOD_COLOURS["slerp"]))
    scene.frame_set(15)
    yield from window.picture("rings_locked", (WARNING,))

    scene.frame_set(1)
    overlays.show_axes = overlays.inverse_axes = True
    yield from window.open_only("Unity's Axes")
    yield from window.picture("inverse_axes", AXIS_COLOURS)

    overlays.show_marker, bench.value = True, (0, 0.5, 2)
    yield from window.open_only("Workbench", "Spaces", "Matrices")
    yield from window.picture("spaces", ((1.0, 1.0, 1.0),))
    overlays.show_turn = True
    yield from window.open_only("Workbench", "Rotate", "Copy and Paste")
    yield from window.picture("workbench", (WORLD_TURN,), absent=(LOCAL_TURN,))
    bench.side = "RIGHT"
    yield from window.picture("local_turn", (LOCAL_TURN,), absent=(WORLD_TURN,))

    before = head.matrix_world.copy()
    with window.context():
        bpy.ops.trueup.copy(part="transform")
        assert manager.clipboard.startswith("UnityEditor.TransformWorldPlacementJSON:")
        head.location, head.rotation_euler = (1, 2, 3), (0, 0, 0)
        bpy.ops.trueup.paste(part="transform")
    assert all(row.length < 1e-4 for row in head.matrix_world - before)

    bpy.context.preferences.view.ui_scale, overlays.show_axes, overlays.inverse_axes = 1.5, True, False
    yield from window.open_only("Transform in Unity")
    yield from window.picture("large_ui", AXIS_COLOURS)
    bpy.context.preferences.view.ui_scale = 1.0
