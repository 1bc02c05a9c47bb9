"""Materials of each kind go into a Unity project. The summary shows each with its picture."""

import tempfile
from pathlib import Path

import bpy

from support.material_setups import add_setups
from support.new_projects import new_project
from trueup.ui.common.running import current_task
from trueup.ui.export.panel import last_export

SETUPS = ("glass", "noise", "texture_set", "leaf_mixed_with_transparent", "glossy", "emission_map", "tint")


def data_blocks():
    return [getattr(bpy.data, kind).keys() for kind in ("scenes", "objects", "materials", "images", "node_groups")]


def play(window):
    folder = Path(tempfile.mkdtemp(dir=Path.home()))
    add_setups(folder / "art", SETUPS)
    before = data_blocks()
    window.look_at((4.5, 0, 0), 12)
    yield from window.open_only("Export")
    with window.context():
        bpy.ops.trueup.export_fbx(filepath=str(new_project(folder / "Game") / "Boxes.fbx"), bake_size=128)
    yield from window.wait_for(lambda: current_task() is None, 120)

    (proof,) = last_export(bpy.context).proofs
    assert [material.name for material in proof.materials if material.difference is None] == ["glass"]
    assert data_blocks() == before
    yield from window.open_only("Export")
    yield from window.picture("materials")
    with window.context():
        bpy.ops.wm.call_menu(name="TRUEUP_MT_materials")
    yield from window.settle()
    yield from window.picture_of_screen("materials_menu")
