"""An export that bakes leaves the file as it was, and Escape cancels it."""

import tempfile
from pathlib import Path

import bpy

from support.material_setups import add_setups
from support.scenes import save, select
from trueup.ui.export.panel import last_export


def state():
    collections = (bpy.data.scenes, bpy.data.objects, bpy.data.meshes, bpy.data.materials, bpy.data.images)
    selected = [obj.name for obj in bpy.context.scene.objects if obj.select_get()]
    return [collection.keys() for collection in collections], selected, bpy.context.scene.name, bpy.data.is_dirty


def play(window):
    path = Path(tempfile.mkdtemp(dir=Path.home()), "Crate.fbx")
    boxes = add_setups(path.parent / "art", ["noise_without_uvs", "ramp_over_image", "bump_from_height"])
    select(boxes["ramp_over_image"])
    save(path.with_suffix(".blend"))
    with window.context():
        bpy.ops.trueup.export_fbx(filepath=str(path), bake_size=64, remember=True)
    first = path.read_bytes()
    for answer in ("Escape", None):
        boxes["noise_without_uvs"].data.vertices[0].co.x -= 0.1
        save(path.with_suffix(".blend"))
        yield from window.settle()
        before, earlier = state(), last_export(bpy.context)
        yield from window.xdotool("mousemove", 600, 500)
        with window.context():
            bpy.ops.trueup.export_again("INVOKE_DEFAULT")
        if answer:
            yield from window.xdotool("key", answer)
        else:
            yield from window.wait_for(lambda earlier=earlier: last_export(bpy.context) is not earlier, 60)
        yield from window.settle()
        assert state() == before
        assert (path.read_bytes() == first) == (answer == "Escape")
    assert len(list((path.parent / "Textures").glob("*.png"))) == 3
