import bpy
import numpy as np
import pytest

from support.scenes import add_rig
from trueup import api
from trueup.fbx.read.asset import read_fbx
from trueup.jobs.plan.existing import ExistingFiles
from trueup.unity_project.conventions import conventions_of


@pytest.fixture
def conventions(scene, tmp_path):
    """Of the file that an exporter writes for the scene, which has a monkey that lies on its back."""
    bpy.ops.mesh.primitive_monkey_add(location=(1, 2, 3), rotation=(-np.pi / 2, 0, 0.3))

    def of(export):
        (tmp_path / "old.fbx").unlink(missing_ok=True)
        export(str(tmp_path / "old.fbx"))
        api.export(tmp_path / "clean.fbx")
        paths = tmp_path / "old.fbx", tmp_path / "clean.fbx"
        return conventions_of(*map(read_fbx, paths), ExistingFiles().fbx(paths[0]).is_written_by_true_up)

    return of


def stock(**options):
    return lambda path: bpy.ops.export_scene.fbx(filepath=path, **options)


@pytest.mark.parametrize(
    ("export", "expected"),
    [
        (api.export, ("clean", "-Y", False, 1, True)),
        (lambda path: api.export(path, forward="+Y"), ("clean", "+Y", False, 1, True)),
        (stock(), ("fbx", "-Y", False, 1, True)),
        (stock(apply_scale_options="FBX_SCALE_ALL"), ("blend", "-Y", False, 1, True)),
        (stock(bake_space_transform=True), ("fbx", "-Y", True, 1, True)),
        (stock(axis_up="Z", axis_forward="Y"), ("fbx", "-Y", False, 1, False)),
        (stock(global_scale=100), ("fbx", "-Y", False, 100, True)),
    ],
)
def test_the_exporters_settings_are_told_from_its_file(conventions, export, expected):
    found = conventions(export)
    assert (found.route, found.forward, found.apply_transform, found.scale, (found.axes == np.eye(3)).all()) == expected


def test_leaf_bones_and_the_armature_node(conventions):
    add_rig("Rig")
    found = conventions(stock())
    assert (found.leaf_bones, found.armature_node) == (True, True)
    assert not conventions(stock(add_leaf_bones=False)).leaf_bones
    assert not conventions(lambda path: api.export(path, armature_node=False)).armature_node
