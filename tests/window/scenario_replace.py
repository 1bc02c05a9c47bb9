"""Replacing a model in a project: the file dialog, a preset, and the question before a prefab breaks."""

import tempfile
from pathlib import Path

import bpy

from support.scenes import add_mesh, add_rig, add_skin, save
from support.unity_projects import write_prefab
from trueup.ui.common.running import current_task
from trueup.ui.export.panel import last_export
from trueup.unity_project.file_ids import hashed_id
from trueup.unity_project.model_meta import ModelMeta


def export_again(window):
    yield from window.xdotool("mousemove", 600, 500)
    with window.context():
        bpy.ops.trueup.export_again("INVOKE_DEFAULT")
    yield from window.wait_for(lambda: last_export(bpy.context), 60)
    yield from window.settle()


def play(window):
    project = Path(tempfile.mkdtemp(dir=Path.home()))
    for folder in ("Assets", "ProjectSettings"):
        (project / folder).mkdir()
    path, sword = project / "Assets" / "hero.fbx", add_mesh("Sword")
    add_skin("Body", add_rig("Rig"))
    save(path.with_suffix(".blend"))
    with window.context():
        bpy.ops.export_scene.fbx(filepath=str(path))
        bpy.ops.trueup.export_fbx("INVOKE_DEFAULT")
    yield from window.pause(2)
    yield from window.picture_of_screen("replace_dialog")
    yield from window.xdotool("mousemove", 600, 500, "key", "Return")
    yield from window.wait_for(lambda: last_export(bpy.context), 60)
    assert (last_export(bpy.context).route, last_export(bpy.context).findings) == ("fbx", [])
    assert '"match"' not in bpy.context.scene["trueup_settings"]
    yield from window.picture_of_screen("replace_matched")

    with window.context():
        bpy.ops.trueup.use_preset(preset="Character")
    yield from export_again(window)
    assert (last_export(bpy.context).outputs, last_export(bpy.context).kept) == ([str(path)], [])

    write_prefab(path.with_name("Hero.prefab"), hashed_id("Mesh", "Sword"), guid=ModelMeta.beside(path).guid)
    sword.name, old = "Blade", path.read_bytes()
    yield from export_again(window)
    yield from window.picture_of_screen("replace_question")
    yield from window.xdotool("key", "Return")
    yield from window.picture_of_screen("replace_kept")
    assert (current_task(), last_export(bpy.context).kept, path.read_bytes()) == (None, [str(path)], old)

    with window.context():
        bpy.ops.trueup.answer_breaks("INVOKE_DEFAULT")
    yield from window.settle()
    yield from window.xdotool("key", "alt+o")
    yield from window.wait_for(lambda: path.read_bytes() != old, 60)
