"""An undo after a job that swapped actions leaves an unkeyed pose as Blender alone would."""

import bpy
import pytest

from support.findings import shelve
from support.scenes import add, add_rig, add_skin, key
from trueup.blender.data.actions import curves_of

pytestmark = pytest.mark.usefixtures("addon")


def arm():
    bpy.context.view_layer.update()
    return bpy.data.objects["Rig"].pose.bones["Arm"]


def push():
    bpy.ops.ed.undo_push(message="Step")
    bpy.context.view_layer.update()


@pytest.fixture
def exported(scene, tmp_path):
    """A rig whose arm has been moved, without a key, before both its actions were exported."""
    add_skin("Body", rig := add_rig("Rig")), add("Other")
    key(arm(), "location", {1: (0, 0, 0), 9: (0, 0, 2)})
    shelve(rig, "Old")
    key(arm(), "location", {1: (0, 0, 0), 9: (0, 0, 1)})
    curves_of(rig.animation_data)[2].data_path = 'pose.bones["Deleted"].location'
    scene.frame_set(1)
    push(), push()
    arm().location.x = 5
    push()
    bpy.ops.trueup.export_fbx(filepath=str(tmp_path / "hero.fbx"), clips="all")


def test_undoing_and_redoing_another_edit_keeps_the_pose(exported):
    bpy.data.objects["Other"].location.x = 1
    push()
    for step, other in ((bpy.ops.ed.undo, 0), (bpy.ops.ed.redo, 1)):
        step()
        assert (arm().location.x, arm().matrix_basis.translation.x) == (5, 5)
        assert bpy.data.objects["Other"].location.x == other


def test_the_pose_itself_can_still_be_undone(exported):
    bpy.ops.ed.undo()
    assert arm().location.x == 0
    bpy.ops.ed.redo()
    assert arm().location.x == 5


def test_a_pose_that_the_animator_has_dropped_does_not_come_back(exported):
    bpy.context.scene.frame_set(1)
    push()
    bpy.data.objects["Other"].location.x = 1
    push()
    bpy.ops.ed.undo()
    assert arm().location.x == 0
