"""A kit of 200 pieces with LODs and cutters, from nothing to Export All. Editing one piece changes one file."""

import tempfile
from pathlib import Path

import bpy

from support.large_kit import add_kit
from support.scenes import save, select
from trueup.ui.common.running import current_task
from trueup.ui.export.panel import last_export


def export_all(window, folder):
    """Returns when each file was last written."""
    with window.context():
        bpy.ops.trueup.export_all("INVOKE_DEFAULT")
    yield from window.wait_for(lambda: current_task() is None, 120)
    return {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}


def choose_folder(window, folder):
    folder.mkdir()
    yield from window.settle()
    browser = bpy.context.window_manager.windows[-1]
    area = next(area for area in browser.screen.areas if area.type == "FILE_BROWSER")
    area.spaces.active.params.directory = bytes(folder)
    yield from window.picture_of_screen("kit_folder")
    with bpy.context.temp_override(window=browser, area=area):
        bpy.ops.file.execute()
    yield from window.wait_for(lambda: bpy.context.scene.get("trueup_settings"))
    yield from window.settle()


def play(window):
    folder = Path(tempfile.mkdtemp(dir=Path.home()), "Kit")
    pieces = add_kit(200)
    save(folder.with_suffix(".blend"))
    window.look_at((24, 8, 0), 55)
    yield from window.open_only("Export", "Assets")
    yield from window.picture("kit_empty")
    with window.context():
        bpy.ops.object.select_all(action="SELECT")
        bpy.ops.trueup.add_assets("INVOKE_DEFAULT", source="OBJECTS")
    yield from choose_folder(window, folder)

    before = yield from export_all(window, folder)
    assert len(before) == 200
    assert not last_export(bpy.context).findings
    pieces[42].data.vertices[7].co.z += 0.2
    for level in "01":
        bpy.data.objects[f"Piece007_LOD{level}"].location.z += 3
    after = yield from export_all(window, folder)
    assert [name for name in after if after[name] != before[name]] == ["Piece042.fbx"]
    select(pieces[0])
    yield from window.open_only("Export", "Assets")
    yield from window.picture("kit")
    bpy.data.objects.remove(bpy.data.objects["Piece000_LOD1"])
    yield from window.open_only("Export", "Assets", "This Asset's Options")
    yield from window.picture("kit_to_mend")
