"""Export Again asks before it writes another selection over the last."""

import tempfile
from pathlib import Path

import bpy

from support.scenes import add_mesh, save, select
from trueup.ui.export.panel import last_export


def play(window):
    path = Path(tempfile.mkdtemp(dir=Path.home()), "Pipe.fbx")
    base, pipe = add_mesh("Base"), add_mesh("Pipe")
    select(pipe)
    save(path.with_suffix(".blend"))
    yield from window.settle()
    assert not bpy.data.is_dirty
    with window.context():
        bpy.ops.trueup.export_fbx(filepath=str(path), selection=True, remember=True)
    assert bpy.data.is_dirty
    save(path.with_suffix(".blend"))
    yield from window.settle()
    with window.context():
        bpy.ops.trueup.export_again("INVOKE_DEFAULT")
    yield from window.wait_for(lambda: last_export(bpy.context))
    assert not bpy.data.is_dirty
    before = path.read_bytes()
    select(base)
    yield from window.open_only("Export")
    for answer in ("Escape", "Return"):
        yield from window.xdotool("mousemove", 600, 500)
        with window.context():
            assert bpy.ops.trueup.export_again("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
        yield from window.picture_of_screen("export_again")
        assert path.read_bytes() == before
        yield from window.xdotool("key", answer)
        yield from window.settle()
    yield from window.wait_for(lambda: b"Base" in path.read_bytes())
