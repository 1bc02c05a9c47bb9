"""The sidebar as a new user finds it, worked by mouse: what shows first, and that no control moves."""

import bpy
import numpy as np

from support.findings import about_z
from support.scenes import add_mesh, add_rig, add_skin, key, select
from trueup import api
from trueup.preview.drawing import AXIS_COLOURS
from trueup.ui.checking.rows import chosen_finding

STEADY = ("Route", "Export FBX…", "Check", "Fix All")


def warned():
    return sorted((finding.object, finding.code) for finding in api.check().findings if finding.severity != "note")


def build_scene():
    """The gimbal lock comes first by name, and the flips are the more harmful."""
    bpy.context.scene.frame_end = 40
    key(add_mesh("Aerial", location=(-3, 0, 0)), "rotation_euler", {1: (0, 60, 0), 21: (30, 120, 45)})
    for name, x in (("Door", 0), ("Lid", 3)):
        key(add_mesh(name, location=(x, 0, 0)), "rotation_euler", about_z(0, 90, 170, -170))
    add_skin("Body", add_rig("Rig"))
    select()
    bpy.ops.ed.undo_push(message="Start")


def places(window, *labels):
    found = {label: window.find(label) for label in (*STEADY, *labels)}
    assert None not in found.values(), found
    return found


def findings_by_mouse(window):
    first_sight = places(window)
    assert window.find("Settings")
    assert not window.find("Show Preview")
    yield from window.click("Check")
    rows = "Flip × 2", "Aerial: gimbal lock"
    before = places(window, *rows)
    assert before.items() >= first_sight.items()
    assert before[rows[0]][1] < before[rows[1]][1]
    for row, name in zip(reversed(rows), ("Aerial", "Door"), strict=True):
        yield from window.click(row)
        assert chosen_finding(bpy.context).object == bpy.context.view_layer.objects.active.name == name
        assert places(window, *rows) == before

    before = places(window, "Dismiss", "Preview Fix")
    yield from window.click("Preview Fix")
    assert bpy.context.window_manager.trueup_overlays.show_fix
    assert places(window, "Dismiss", "Preview Fix") == before
    yield from window.picture("panel_finding")

    yield from window.click("Flip × 2", x_from_right=52)
    assert warned() == [("Aerial", "gimbal-lock")]
    bpy.data.objects["Door"].name = "Gate"
    assert warned() == [("Aerial", "gimbal-lock")]


def check_in_edit_mode(window):
    select(rig := bpy.data.objects["Rig"])
    with window.context():
        bpy.ops.object.mode_set(mode="POSE")
    yield from window.xdotool("mousemove", 300, 500, "key", "Tab")
    yield from window.click("Check")
    assert rig.mode == "EDIT"
    yield from window.xdotool("mousemove", 300, 500, "key", "Tab")
    assert rig.mode == "POSE"
    with window.context():
        bpy.ops.object.mode_set(mode="OBJECT")


def legend_beside_redo_panel(window):
    select(bpy.data.objects["Lid"])
    bpy.context.window_manager.trueup_overlays.show_axes = True
    yield from window.xdotool("mousemove", 300, 500, "key", "g", "key", "1", "key", "Return")
    yield from window.click("Move", region="HUD")
    yield from window.picture("panel_legend")
    assert window.region("HUD").height > 100
    hud, view = window.region("HUD"), window.region("WINDOW")
    beside_it = (
        hud.x + hud.width,
        window.window.height - view.y - 100,
        window.region("UI").x,
        window.window.height - view.y,
    )
    pixels = np.asarray(window.grab().crop(beside_it))[..., :3] / 255
    assert all((np.abs(pixels - colour).max(axis=-1) < 0.06).sum() > 25 for colour in AXIS_COLOURS)


def all_remarks(window):
    """The panel has room for one remark, and its arrow shows the others."""
    select(bpy.data.objects["Aerial"])
    bpy.context.scene.frame_set(11)
    yield from window.settle()
    assert not window.find("In Unity it rests in another pose:", "WINDOW")
    yield from window.click("Position", down=120, x_from_right=46)
    yield from window.picture("panel_remarks")
    assert window.find("In Unity it rests in another pose:", "WINDOW")
    yield from window.xdotool("key", "Escape")


def play(window):
    with window.context():
        build_scene()
    window.look_at((1, 0, 0), 14)
    yield from window.open_as_at_first()
    yield from window.picture("panel_first_sight")
    yield from findings_by_mouse(window)
    yield from check_in_edit_mode(window)
    yield from legend_beside_redo_panel(window)
    yield from all_remarks(window)
    yield from window.click("Settings")
    yield from window.click("Clips and Previews")
    yield from window.picture("panel_unfolded")
