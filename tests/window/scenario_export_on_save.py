"""Export on Save with a kit of 200 pieces: one edit changes one file. Two quick saves and a kill lose nothing."""

import tempfile
import time
from pathlib import Path

import bpy

from support.large_kit import add_kit
from support.scenes import save
from trueup.ui.export.on_save import outcome_of
from trueup.ui.export.out_of_date import older_files


def save_now(window):
    """Returns the outcome, which is pending since the save has not waited for the export."""
    start = time.monotonic()
    with window.context():
        bpy.ops.wm.save_mainfile()
    print(f"Saved in {time.monotonic() - start:.3f} s", flush=True)
    return outcome_of(bpy.context.scene)


def raise_corner(piece):
    piece.data.vertices[7].co.z += 0.2
    piece.data.update()
    bpy.context.view_layer.update()


def dates(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}


def play(window):
    folder = Path(tempfile.mkdtemp(dir=Path.home()), "Kit")
    pieces = add_kit(200)
    blend = save(folder.with_suffix(".blend"))
    window.look_at((24, 8, 0), 55)
    with window.context():
        bpy.ops.object.select_all(action="SELECT")
        bpy.ops.trueup.add_assets(source="OBJECTS", directory=str(folder))
        bpy.ops.trueup.export_all()
        bpy.ops.object.select_all(action="DESELECT")
    before = dates(folder)
    assert len(before) == 200
    assert save_now(window) is None
    yield from window.open_only("Export")
    assert not older_files(bpy.context.scene)
    raise_corner(pieces[42])
    yield from window.picture("on_save_older", left=900)
    assert window.find("The files are older than your work.")

    yield from window.click("Export on Save")
    save(folder.with_name("Copy.blend"), copy=True)
    assert outcome_of(bpy.context.scene) is None
    killed = save_now(window)
    killed.export.process.kill()
    yield from window.wait_for(lambda: killed.problem)
    yield from window.picture_of_screen("on_save_killed")
    assert dates(folder) == before

    first = save_now(window)
    raise_corner(pieces[42])
    second = save_now(window)
    assert (first.export.is_running(), second.is_pending) == (False, True)
    raise_corner(pieces[7])
    yield from window.picture("on_save_running", left=900)
    yield from window.wait_for(lambda: not second.is_pending, 120)
    assert [name for name, date in dates(folder).items() if date != before.get(name)] == ["Piece042.fbx"]
    yield from window.picture("on_save", left=900)

    save(blend.with_name("Kit2.blend"))
    assert outcome_of(bpy.context.scene) is None
    yield from window.picture("on_save_question", left=900)
