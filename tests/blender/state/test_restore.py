"""Reading a scene sees what is hidden, and leaves the artist's state as it was."""

import bmesh
import bpy
import pytest

from support.judges import read_with_ufbx
from support.scenes import add, add_mesh, add_rig, add_skin, drive, key, push_down, select, state
from trueup import api
from trueup.blender.data.context import SceneContext
from trueup.blender.state.restore import all_evaluated, pose_restored, skins_shown

pytestmark = pytest.mark.usefixtures("scene")


@pytest.fixture(params=["inspect", "stock route", "check", "fix", "export"])
def job(request, tmp_path):
    return {
        "inspect": lambda: api.inspect(frame=15),
        "stock route": lambda: api.inspect(frame=15, route="fbx"),
        "check": api.check,
        "fix": api.fix,
        "export": lambda: api.export(tmp_path / "out.fbx"),
    }[request.param]


def add_ghost(hidden_by="keys"):
    """It moves one metre a frame along Z, and is disabled from frame 10 to 19."""
    bpy.context.scene.frame_end = 21
    ghost = add_mesh("Ghost")
    if hidden_by == "driver":
        drive(ghost, "hide_viewport", -1, "9 < frame < 20")
    else:
        key(ghost, "hide_viewport", {1: False, 10: True, 20: False})
    if hidden_by == "strip":
        push_down(ghost, "Blink")
    key(ghost, "location", {1: (0, 0, 1), 21: (0, 0, 21)}, "LINEAR")
    bpy.context.scene.frame_set(1)
    return ghost


@pytest.mark.parametrize("playhead", [1, 12])
@pytest.mark.parametrize("hidden_by", ["keys", "driver", "strip"])
def test_an_object_moves_on_while_its_visibility_is_off(scene, hidden_by, playhead):
    ghost = add_ghost(hidden_by)
    scene.frame_set(playhead)
    before = state()
    assert api.inspect(frame=15).nodes[0].position == pytest.approx((0, 15, 0))
    assert state() == before
    scene.frame_set(11)
    assert ghost.hide_viewport


def test_the_export_does_not_freeze_a_hidden_object(scene, tmp_path):
    add_ghost()
    add("Other")
    api.export(tmp_path / "ghost.fbx")
    [pose] = read_with_ufbx(tmp_path / "ghost.fbx", [("Scene", 14 / scene.render.fps)])["poses"]
    assert pose["Ghost"]["translation"] == pytest.approx([0, 15, 0], abs=1e-4)


def test_an_action_that_is_played_later_does_not_hide_its_object():
    ghost = add_ghost()
    action, ghost.animation_data.action = ghost.animation_data.action, None
    scene_context = SceneContext.of()
    with all_evaluated(scene_context), pose_restored(scene_context):
        ghost.animation_data.action = action
        scene_context.go_to(15)
        assert ghost.matrix_world.translation.z == pytest.approx(15)


def test_a_skin_stays_on_though_its_switch_is_keyed(scene):
    skin = add_skin("Skin", add_rig("Rig"))
    key(skin.modifiers[0], "show_viewport", {1: True, 10: False})
    with skins_shown(SceneContext.of(), [skin]):
        scene.frame_set(15)
        assert skin.modifiers[0].show_viewport
    scene.frame_set(15)
    assert not skin.modifiers[0].show_viewport


@pytest.mark.parametrize("shown_by_hand", [False, True])
def test_keyed_visibility_costs_no_selection_and_no_unkeyed_value(scene, job, shown_by_hand):
    ghost, other_layer = add_ghost(), scene.view_layers.new("Other")
    if shown_by_hand:
        scene.frame_set(12)
        ghost.hide_viewport = False
    select(ghost)
    ghost.select_set(True, view_layer=other_layer)
    ghost.location.x = 7
    before = state()
    job()
    assert state() == before
    assert ghost.select_get()
    assert ghost.select_get(view_layer=other_layer)


def edit_bones(rig):
    names = ("roll", "select", "select_head", "select_tail", "use_connect", "hide")
    return {
        bone.name: (bone.head[:], bone.tail[:], bone.parent and bone.parent.name, *(getattr(bone, n) for n in names))
        for bone in rig.data.edit_bones
    }


def test_edit_bones_stay_exactly_as_they_are(job):
    rigs = add_rig("Rig"), add_rig("Second")
    rigs[0].pose.bones["Arm"].constraints.new("LIMIT_ROTATION")
    select(*rigs)
    bpy.ops.object.mode_set(mode="EDIT")
    for rig in rigs:
        bones = rig.data.edit_bones
        bones["Arm"].tail, bones["Hip"].roll = bones["Arm"].head, 7.0
        new = bones.new("Just extruded")
        new.head = new.tail = bones["Hand"].tail
        new.parent, new.use_connect = bones["Hand"], True
        new.select, new.select_head, new.select_tail = False, False, True
    before = [edit_bones(rig) for rig in rigs]
    job()
    assert [edit_bones(rig) for rig in rigs] == before
    assert len(rigs[0].pose.bones["Arm"].constraints) == 1


@pytest.mark.parametrize("switch", ["hide_viewport", "hide_select", "eye"])
def test_a_rig_that_was_hidden_in_edit_mode_stays_in_it(job, switch):
    rigs = add_rig("Rig"), add_rig("Second")
    select(*rigs)
    bpy.ops.object.mode_set(mode="EDIT")
    for rig in rigs:
        rig.hide_set(True) if switch == "eye" else setattr(rig, switch, True)
    before = state(), [(rig.mode, rig.hide_get(), rig.hide_select) for rig in rigs]
    job()
    assert (state(), [(rig.mode, rig.hide_get(), rig.hide_select) for rig in rigs]) == before


def test_a_mesh_in_edit_mode_keeps_its_changes_and_its_selection(tmp_path):
    select(door := add_mesh("Door"))
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    mesh = bmesh.from_edit_mesh(door.data)
    loose = mesh.verts.new((5, 5, 5))
    loose.select = True
    mesh.select_history.add(loose)
    api.export(tmp_path / "door.fbx")
    mesh = bmesh.from_edit_mesh(door.data)
    assert [vertex.co[:] for vertex in mesh.verts if vertex.select] == [mesh.select_history.active.co[:]] == [(5, 5, 5)]


def test_dynamic_topology_stays_on(tmp_path):
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.ed.undo_push()
    bpy.ops.object.mode_set(mode="SCULPT")
    bpy.ops.sculpt.dynamic_topology_toggle()
    api.export(tmp_path / "clay.fbx")
    assert bpy.context.object.use_dynamic_topology_sculpting


def test_all_that_is_disabled_is_evaluated_and_disabled_again(scene):
    movers = []
    for number in range(3):
        scene.collection.children.link(shelf := bpy.data.collections.new("Shelf"))
        movers += [add(f"In {number}", collection=shelf), add(f"Off {number}")]
        shelf.hide_viewport = movers[-1].hide_viewport = True
    for mover in movers:
        key(mover, "location", {1: (0, 0, 1), 21: (0, 0, 21)}, "LINEAR")
    scene.frame_set(1)
    assert [node.position[1] for node in api.inspect(frame=15).nodes] == pytest.approx([15] * 6)
    assert not any(mover.visible_get() for mover in movers)
    assert not list(bpy.context.evaluated_depsgraph_get().object_instances)


def test_an_unkeyed_turn_keeps_its_euler_order(job, target):
    target.rotation_mode = "ZXY"
    key(target, "rotation_euler", {1: (0, 0, 0), 20: (10, 20, 30)})
    target.rotation_euler = (0.1, 0.2, 0.3)
    before = state()
    job()
    assert state() == before
