"""A `.blend` in Assets with unsaved work is moved out by its button. The next save exports it."""

import tempfile
from pathlib import Path

import bpy

from support.new_projects import new_project
from support.scenes import add_mesh, save
from support.unity_projects import GUID
from trueup.ui.export.on_save import outcome_of


def play(window):
    assets = new_project(Path(tempfile.mkdtemp(dir=Path.home()), "Game"))
    add_mesh("Trunk")
    save(assets / "Tree.blend")
    (assets / "Tree.blend.meta").write_text(f"fileFormatVersion: 2\nguid: {GUID}\n")
    add_mesh("Branch")
    yield from window.open_only("Export")
    yield from window.click("Move Out of Assets…")
    yield from window.picture_of_screen("move_question")
    yield from window.xdotool("key", "Return")
    yield from window.wait_for(lambda: Path(bpy.data.filepath).parent.name == "Blender", 60)
    assert sorted(path.name for path in assets.iterdir()) == ["Tree.blend1", "Tree.fbx", "Tree.fbx.meta"]
    assert b"Branch" in (assets / "Tree.fbx").read_bytes()

    add_mesh("Twig")
    save(Path(bpy.data.filepath))
    yield from window.wait_for(lambda: not outcome_of(bpy.context.scene).is_pending, 60)
    yield from window.picture_of_screen("move_done")
    assert b"Twig" in (assets / "Tree.fbx").read_bytes()
