import bpy
import pytest

from support.panels import said
from support.scenes import add_rig, pose_mode

pytestmark = pytest.mark.usefixtures("addon")


def test_selected_bones_become_sockets_and_a_lost_one_is_named(scene):
    rig = add_rig("Rig")
    scene.trueup.rig, scene.trueup.sockets = "game", "Holster"
    pose_mode(rig.pose.bones["Hand"])
    bpy.ops.trueup.toggle_sockets()
    assert scene.trueup.sockets == "Hand, Holster"
    assert "No rig has a bone called Holster." in said("skeleton")
    bpy.ops.trueup.toggle_sockets()
    assert scene.trueup.sockets == "Holster"
