"""An export with its checks and its proof beside Blender's own exporter, and the growth of our part."""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import bpy

from trueup import api
from trueup.jobs import export_file

from .measure import Figure, best_of
from .scenes import crates


def run():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "crates.fbx")
        crates(1000)
        stock = best_of(3, lambda: bpy.ops.export_scene.fbx(filepath=str(path)))
        yield Figure(
            "Export and proof, 1,000 objects", best_of(3, lambda: api.export(path)), "Blender's exporter", stock
        )
        small = _our_part(path)
        crates(10_000)
        yield Figure("Our part of that at 10,000 objects", _our_part(path), "Ten times 1,000", 10 * small)


def _our_part(path):
    """Without the time spent in Blender's exporter, which writes the meshes."""
    write, inside = export_file.write_stock_fbx, []

    def timed(*arguments):
        start, result = time.perf_counter(), write(*arguments)
        inside.append(time.perf_counter() - start)
        return result

    with patch.object(export_file, "write_stock_fbx", timed):
        return best_of(1, lambda: api.export(path)) - sum(inside)
