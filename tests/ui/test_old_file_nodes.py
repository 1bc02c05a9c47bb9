"""The panels show the nodes that Export Again will write over the file that is there."""

import bpy
from numpy.testing import assert_allclose

from support.scenes import add_mesh, select
from trueup.jobs.inspect_fbx import inspect_fbx
from trueup.ui.common.effective import usable_settings
from trueup.ui.common.selection import selection


def test_an_object_that_the_old_file_has_without_a_skew_node_is_shown_without_one(addon, scene, tmp_path):
    path, frame = tmp_path / "model.fbx", add_mesh("Frame", scale=(1, 2, 3))
    select(door := add_mesh("Door", parent=frame, location=(1, 2, 3), degrees=(0, 0, 30)))
    bpy.ops.trueup.export_fbx(filepath=str(path), remember=True)
    door.matrix_parent_inverse = frame.matrix_world.inverted()
    bpy.ops.trueup.export_fbx(filepath=str(path), remember=True)
    usable_settings(scene)
    shown, written = selection(bpy.context).node, inspect_fbx(path, {}).nodes[-1]
    assert (shown.parent, written.parent) == ("Frame", "Frame")
    assert_allclose(shown.local_position, written.local_position, atol=1e-5)
