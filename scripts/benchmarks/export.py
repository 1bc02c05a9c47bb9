"""An export with its checks and its proof beside Blender's own exporter, and how it grows."""

import tempfile
from pathlib import Path

import bpy

from trueup import api

from .measure import Figure, best_of
from .scenes import crates, keyed_crates, skinned_rig


def run():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.fbx")

        def ours(runs=1, **options):
            return best_of(runs, lambda: path.unlink(missing_ok=True) or api.export(path, **options))

        def stock(runs):
            return best_of(runs, lambda: bpy.ops.export_scene.fbx(filepath=str(path)))

        crates(1000)
        yield Figure("Export and proof, 1,000 objects", small := ours(3), "Blender's exporter", stock(3))
        crates(10_000)
        yield Figure("Export and proof, 10,000 objects", ours(), "Ten times 1,000", 10 * small)
        skinned_rig(60, 1000, 50_000)
        yield Figure("Export and proof, the 60-bone rig", small := ours(2), "Blender's exporter", stock(1))
        skinned_rig(60, 10_000, 50_000)
        yield Figure("Export and proof, ten times its frames", ours(), "Ten of the first", 10 * small)
        keyed_crates(15)
        small = ours(3, clips="actions")
        keyed_crates(150)
        yield Figure(
            "Export and proof, 150 objects with an action each", ours(clips="actions"), "Ten times 15", 10 * small
        )
