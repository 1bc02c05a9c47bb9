import json

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import trueup
from support.panels import our_panels, said
from support.rotations import degrees_apart, unity_euler
from support.scenes import (
    MODES,
    activate,
    add,
    add_mesh,
    add_rig,
    key,
    pose_mode,
    random_scene,
    save,
    select,
    state,
)
from trueup import api
from trueup.settings import ROUTES

pytestmark = pytest.mark.usefixtures("addon")


def inspected(name):
    return next(node for node in api.inspect(frame=1).nodes if node.name == name)


def fields():
    bpy.context.view_layer.update()
    return bpy.context.scene.trueup_transform


def test_unregistering_leaves_nothing_behind():
    def leftovers():
        hooks = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
        handlers = [handler for hook in hooks if isinstance(hook, list) for handler in hook]
        holders = (*dir(bpy.types), *dir(bpy.context.scene), *dir(bpy.context.window_manager))
        return [name for name in (*holders, *(h.__module__ for h in handlers)) if "trueup" in name.lower()]

    bpy.context.window_manager.trueup_overlays.show_axes = True
    assert leftovers()
    trueup.unregister()
    left = leftovers()
    trueup.register()
    assert left == []
    assert not bpy.context.window_manager.trueup_overlays.show_axes


def test_everything_has_a_tooltip():
    window_manager, scene = bpy.context.window_manager, bpy.context.scene
    groups = [scene.trueup, scene.trueup_transform, window_manager.trueup_overlays, window_manager.trueup_workbench]
    bare = [p.name for group in groups for p in group.bl_rna.properties[2:] if not p.description]
    assert bare == []
    assert {panel.bl_category for panel in our_panels() if panel.bl_region_type == "UI"} == {"True Up"}


def test_with_nothing_selected_it_says_what_to_select():
    add("Unselected")
    assert "Select an object, or a bone in Pose Mode" in said("transform")


def test_drawing_every_panel_changes_nothing():
    select(*random_scene(3))
    before = state()
    assert "Thing 13" in said()
    assert state() == before
    assert "trueup_settings" not in bpy.context.scene


@pytest.mark.parametrize("route", ROUTES)
def test_it_shows_what_inspect_gives(scene, route):
    scene.trueup.route = route
    for obj in random_scene(5):
        select(obj)
        node = inspected(obj.name)
        assert_allclose(fields().position, node.local_position, 1e-5, 1e-5)
        assert_allclose(fields().rotation, node.local_euler, 0, 1e-3)
        assert_allclose(fields().scale, node.local_scale, 1e-5, 1e-5)
        assert ("Not certain" in said("transform")) == (not node.certain)


@pytest.mark.parametrize("space", ["LOCAL", "WORLD"])
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("mode", MODES[::3] + MODES[-1:])
def test_typed_values_move_it_there(scene, target, mode, route, space):
    scene.trueup.route, bpy.context.window_manager.trueup_space.space = route, space
    obj = target.id_data
    obj.parent = add("Base", degrees=(20, 30, 40), location=(1, 2, 3), scale=(2, 2, 2))
    obj.delta_rotation_euler, obj.delta_location = (0.1, 0.2, 0.3), (0.5, 0, 0)
    target.rotation_mode = mode
    activate(target)
    fields().position, fields().rotation, fields().scale = (4, 5, -6), (10, 120, -35), (3, 3, 3)

    node, world = inspected(target.name), space == "WORLD"
    assert target.rotation_mode == mode
    assert_allclose(node.position if world else node.local_position, (4, 5, -6), atol=1e-3)
    assert_allclose(node.lossy_scale if world else node.local_scale, 3, atol=1e-3)
    wanted = unity_euler((10, 120, -35)).as_quat()
    assert degrees_apart(node.rotation if world else node.local_rotation, wanted) < 0.01


def test_one_field_changes_one_channel():
    door = add_mesh("Door", degrees=(0, 0, 450), location=(1, 2, 3), scale=(-1, 2, 0))
    select(door)
    turned = door.rotation_euler[:]
    fields().position.y = 7
    assert_allclose(door.location, (1, 2, 7), atol=1e-5)
    assert (door.rotation_euler[:], door.scale[:]) == (turned, (-1, 2, 0))
    fields().scale.y = 1
    assert_allclose(door.scale, (-1, 2, 1))


def test_typed_angles_stay_as_typed_and_unitys_own_are_given():
    select(add("Dial"))
    fields().rotation = (0, 270, 0)
    assert fields().rotation[:] == (0, 270, 0)
    assert "Unity will write these angles as (0, -90, 0)" in said("remarks")


def test_an_edit_that_a_constraint_overrules_is_refused():
    follower = add("Follower", location=(1, 1, 1))
    follower.constraints.new("COPY_LOCATION").target = add("Leader")
    select(follower)
    fields().position = (5, 5, 5)
    assert follower.location[:] == (1, 1, 1)
    assert "a constraint overrules it" in said("remarks")


def test_the_gimbal_meter_warns_for_each_order():
    select(thing := add("Thing", degrees=(0, 30, 0)))
    assert "same line" not in said("remarks")
    thing.rotation_euler = np.radians((0, 85, 0))
    assert "X and Z now turn about the same line" in said("remarks")
    assert "jump" not in said("remarks")
    thing.rotation_euler = np.radians((88, 0, 0))
    assert "can jump in Unity's Inspector" in said("remarks")


def test_doubt_and_another_rest_pose_are_said(scene):
    select(add("Mirrored", scale=(-1, 1, 1)))
    assert "Not certain: " in said("transform")
    scene.trueup.clips = "scene"
    select(door := add("Door"))
    key(door, "location", {1: (0, 0, 0), 20: (1, 0, 0)})
    scene.frame_set(1)
    assert "rests" not in said("transform")
    scene.frame_set(10)
    assert "rests in another pose" in said("transform")


@pytest.mark.parametrize("scale", [(0, 0, 0), (1, 0, 1), (-1, 1, 1), (float("nan"), 1, 1)])
def test_odd_scales_are_marked_in_every_panel(scale):
    select(add_mesh("Odd", scale=scale))
    bpy.context.window_manager.trueup_overlays.between = "TYPED"
    assert "Not certain" in said()


def test_a_large_selection_is_cut_short():
    select(*(add(f"Crate {number}") for number in range(30)))
    assert "And 18 more" in said("others")


def test_a_bone_that_stays_behind_says_so(scene):
    rig = add_rig("Rig")
    rig.data.bones["Hand"].use_deform, scene.trueup.deform_only = False, True
    pose_mode(rig.pose.bones["Hand"])
    assert "Hand does not reach Unity" in said("transform")
    rig.pose.bones["Hand"].rotation_mode, rig.pose.bones["Hand"].rotation_euler.y = "XYZ", 1.5
    assert "same line" in said("remarks")


def test_settings_are_saved_in_the_file_and_yield_to_the_teams(scene, tmp_path):
    scene.trueup.route, scene.trueup.scale_factor = "fbx", 0.01
    assert json.loads(scene["trueup_settings"])["settings"] == {"route": "fbx", "scale_factor": 0.01}
    select(add("Door"))
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "door.blend")))
    assert api.inspect().route == bpy.context.scene.trueup.route == "fbx"

    (tmp_path / "trueup.toml").write_text('route = "gltf"')
    bpy.ops.wm.revert_mainfile()
    assert bpy.context.scene.trueup.route == "gltf"
    assert "come from trueup.toml" in said("route")

    (tmp_path / "trueup.toml").write_text('rout = "gltf"')
    bpy.ops.wm.revert_mainfile()
    assert "unknown key 'rout'" in said()
    assert "no numbers are shown" in said("transform")


def test_a_control_shows_the_deforming_bone_that_it_moves(scene):
    ends = (0, 0, 1), (0, 0, 2)
    rig = add_rig("Rig", dict.fromkeys(("DEF-other", "DEF-arm", "ORG-arm", "arm_fk"), (*ends, None)))
    for follower, leader in (("DEF-arm", "ORG-arm"), ("ORG-arm", "arm_fk")):
        constraint = rig.pose.bones[follower].constraints.new("COPY_TRANSFORMS")
        constraint.target, constraint.subtarget = rig, leader
        rig.data.bones[leader].use_deform = False
    scene.trueup.deform_only, rig.pose.bones["arm_fk"].location.y = True, 0.5
    pose_mode(rig.pose.bones["arm_fk"])
    assert "DEF-arm" in said("transform")
    assert "Position 0 1.5 0" in said("transform")


def test_a_collider_is_named_and_its_local_values_are_in_doubt_until_it_has_a_parent():
    select(crate := add_mesh("Crate"))
    assert "collider" not in said("transform")
    select(box := add_mesh("UBX_Crate"))
    assert "with other Local values" in said("transform")
    box.parent = crate
    assert "is a collider, and is not drawn" in said("transform")


@pytest.mark.parametrize("was_collider", [True, False])
def test_it_stays_a_collider_after_an_export_unless_the_old_file_draws_it(tmp_path, was_collider):
    box, path = add_mesh("UBX_Crate", parent=add_mesh("Crate")), str(tmp_path / "crate.fbx")
    if not was_collider:
        bpy.ops.export_scene.fbx(filepath=path)
    bpy.ops.trueup.export_fbx(filepath=path, remember=True)
    select(box)
    assert ("is a collider" in said("transform")) == was_collider
