"""Our fixes beside the tools that ship with Blender, on the same scenes."""

import bpy
import pytest

from support.findings import about_z
from support.rigs import rigify_enabled
from support.rotations import travel
from support.scenes import add_rig, pose_mode, turn
from trueup import api
from trueup.blender.data.context import SceneContext
from trueup.blender.data.transforms import rotation_property
from trueup.blender.edit.rotation_modes import change_mode


def keyed_arm(*degrees, mode="XYZ"):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    arm = add_rig("Rig").pose.bones["Arm"]
    arm.rotation_mode = mode
    for frame, angles in about_z(*degrees).items():
        turn(arm, angles)
        arm.keyframe_insert(rotation_property(arm), frame=frame, group=arm.name)
    pose_mode(arm)
    return arm


def test_a_meant_turn_stays_where_the_euler_filter_flattens_it():
    arm = keyed_arm(170, -170, 190)
    window = bpy.context.window_manager.windows[0]
    area = window.screen.areas[0]
    area.type = "GRAPH_EDITOR"
    with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
        bpy.ops.graph.euler_filter()
    assert (travel(arm, 1, 11), travel(arm, 11, 21)) == pytest.approx((20, 0), abs=0.5)

    arm = keyed_arm(170, -170, 190)
    api.fix()
    assert (travel(arm, 1, 11), travel(arm, 11, 21)) == pytest.approx((20, 360), abs=0.5)


def test_a_small_move_stays_small_where_rigifys_converter_sends_it_round():
    arm = keyed_arm(170, 190, mode="QUATERNION")
    with rigify_enabled():
        bpy.ops.pose.convert_rotation(target_rotation_mode="XYZ", affected_actions="ALL")
    assert travel(arm, 1, 11) == pytest.approx(340, abs=0.5)

    arm = keyed_arm(170, 190, mode="QUATERNION")
    change_mode(SceneContext.of(), arm.id_data, "Arm", "XYZ", 45)
    assert travel(arm, 1, 11) == pytest.approx(20, abs=0.5)
