"""The nodes that an export adds: a root above a lone top node that moves, a camera's leaf, and a skew's parent."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

from support.autodesk import AutodeskScene, farthest_from
from support.exports import Y_UP, export_and_judge, problems, shown
from support.findings import shelve
from support.judges import assert_same_nodes, read_with_ufbx
from support.kits import add_instance, nodes_in, with_code
from support.scenes import add, add_camera, add_light, add_mesh, add_rig, add_skin, drive, key, random_scene
from trueup import api
from trueup.blender.data.context import SceneContext, source_of
from trueup.fbx.read.asset import read_fbx
from trueup.jobs.inspect_fbx import inspect_fbx
from trueup.jobs.view import View
from trueup.prepare.added_nodes import travelling_rig
from trueup.settings import Settings

FRAMES = (3, 7, 12)
MENDED = {"shear", "root-moves", "camera-child"}


@pytest.fixture(autouse=True)
def short_timeline(scene):
    scene.frame_end = 12


def codes(result):
    return {finding.code for finding in result.findings}


def paths(path):
    return set(read_with_ufbx(path)["nodes"])


def held_in_place(name, parent, **options):
    """A child as Blender's Set Parent leaves it."""
    return add_mesh(name, parent=parent, matrix_parent_inverse=parent.matrix_world.inverted(), **options)


def stretched():
    return add_mesh("Frame", location=(1, 2, 0), degrees=(0, 20, 45), scale=(1, 2, 3))


def turned_child():
    add_mesh("Knob", parent=held_in_place("Door", stretched(), degrees=(10, 20, 30), location=(1, 0, 2)))


def mirrored_child():
    held_in_place("Door", stretched(), degrees=(10, 20, 30), scale=(1, -2, 0.5))


def child_that_starts_unskewed():
    door = held_in_place("Door", add_mesh("Frame", scale=(1, 1, 3)), location=(1, 0, 2))
    key(door, "rotation_euler", {1: (0, 0, 0), 12: (170, 40, 0)})
    key(door, "scale", {1: (1, 1, 1), 7: (1, 0, 1), 12: (2, 1, 1)})


def aimed_child():
    key(target := add("Target"), "location", {1: (3, 0, 0), 12: (0, 3, 2)})
    add_mesh("Door", parent=stretched()).constraints.new("TRACK_TO").target = target


def child_on_a_vertex():
    key(frame := stretched(), "rotation_euler", {1: (0, 0, 0), 12: (0, 30, 140)})
    add_mesh("Door", parent=frame, parent_type="VERTEX", parent_vertices=(1, 0, 0))


def child_of_a_left_out_parent():
    spinner = add("Spinner", scale=(1, 2, 3), location=(4, 0, 0))
    spinner["trueup_leave_out"] = True
    key(spinner, "rotation_euler", {1: (0, 0, 0), 12: (20, 30, 170)}, "LINEAR")
    add_mesh("Door", parent=spinner, degrees=(10, 20, 30), location=(1, 0, 0))


def follower_of_a_squashed_object():
    key(ball := add("Ball", degrees=(30, 0, 0)), "scale", {1: (1, 1, 1), 12: (1.4, 1.4, 0.5)})
    follow = add_mesh("Door").constraints.new("COPY_TRANSFORMS")
    follow.target = add("Socket", parent=ball, degrees=(0, 40, 10))


def prop_on_a_stretched_bone():
    rig = add_rig("Rig")
    rig.pose.bones["Hand"].scale = (1, 2, 1)
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 0, 0, 0), 12: (0.7, 0.5, 0.1, 0.5)})
    add_mesh("Door", parent=rig, parent_type="BONE", parent_bone="Hand").constraints.new("COPY_ROTATION").target = add(
        "Up"
    )


def skewed_rig():
    frame = stretched()
    rig = add_rig("Door", parent=frame, matrix_parent_inverse=frame.matrix_world.inverted(), degrees=(0, 0, 20))
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 0, 0, 0), 12: (0.7, 0.5, 0.1, 0.5)})
    add_skin("Skin", rig)


SKEWED = [
    turned_child,
    mirrored_child,
    child_that_starts_unskewed,
    aimed_child,
    child_on_a_vertex,
    child_of_a_left_out_parent,
    follower_of_a_squashed_object,
    prop_on_a_stretched_bone,
    skewed_rig,
]


@pytest.mark.parametrize("build", SKEWED)
def test_a_skewed_object_lands_as_blender_shows_it(build, path):
    build()
    assert not codes(api.check()) & MENDED
    assert not codes(api.export(path)) & MENDED
    assert export_and_judge(path, FRAMES)["poses"][0]["Door"]["parent"] == "Door_Skew"


@pytest.mark.parametrize("build", SKEWED)
def test_the_panel_shows_a_skewed_object_as_the_file_has_it(build, path, scene):
    build()
    scene.frame_set(1)
    api.export(path)
    door = source_of(bpy.data.objects["Door"])
    ours = View(SceneContext.of(bpy.context), Settings(), [door]).nodes[door]
    (theirs,) = (node for node in inspect_fbx(path, {}).nodes if node.name == "Door")
    for field in ("local_position", "local_scale", "position"):
        assert_allclose(getattr(ours, field), getattr(theirs, field), atol=1e-4)
    assert abs(np.dot(ours.local_rotation, theirs.local_rotation)) == pytest.approx(1)


def test_autodesks_sdk_agrees_on_a_skew(path, scene):
    child_that_starts_unskewed()
    api.export(path)
    scene.frame_set(12)
    vertices = AutodeskScene(path, scene.render.fps).vertices(api.export(path).clips[0].name, 11 / 24)
    assert farthest_from(vertices["Door"], shown()["Door"][0]) < 1e-3


def test_a_stretch_that_turns_holds_between_frames(path, scene):
    child_of_a_left_out_parent()
    api.export(path, clips="scene")
    halves = np.arange(0.5, 11)
    for half, pose in zip(
        halves, read_with_ufbx(path, [("Scene", half / 24) for half in halves])["poses"], strict=True
    ):
        scene.frame_set(1 + int(half), subframe=0.5)
        assert_allclose(pose["Door"]["vertices"], shown()["Door"][0], atol=0.05)


def test_an_action_that_skews_is_exact_too(path, scene):
    child_that_starts_unskewed()
    result = api.export(path, clips="actions")
    assert not problems(result)
    assert not codes(result) & MENDED
    assert_same_nodes(inspect_fbx(path, {}).nodes, api.inspect(clips="actions").nodes)
    scene.frame_set(12)
    door = read_with_ufbx(path, [(result.clips[0].name, 11 / 24)])["poses"][0]["Door"]
    assert_allclose(door["vertices"], shown()["Door"][0], atol=1e-4)


def test_a_skewed_instance_lands_as_blender_shows_it(path, scene):
    kit = bpy.data.collections.new("Kit")
    blade = add_mesh("Blade", collection=kit, parent=add("Mast", collection=kit, scale=(1, 1, 3)))
    key(blade, "rotation_euler", {1: (0, 0, 0), 12: (0, 130, 0)})
    add_instance("Mill", kit, location=(2, 0, 0), degrees=(0, 0, 30))
    result = api.export(path, clips="scene")
    assert not problems(result)
    assert not codes(result) & MENDED
    scene.frame_set(7)
    (written,) = (node for node in read_with_ufbx(path, [("Scene", 6 / 24)])["poses"][0].values() if "vertices" in node)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    (world,) = (found.matrix_world.copy() for found in instances if found.object.type == "MESH")
    assert_allclose(written["vertices"], [Y_UP["-Y"] @ (world @ point.co) for point in blade.data.vertices], atol=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_no_object_of_a_random_scene_is_left_skewed(seed, path):
    made = random_scene(seed)
    for obj in made[::3]:
        key(obj, "rotation_euler", {1: (0, 0, 0), 12: (40, 10 * seed, 80)})
    assert not codes(api.export(path)) & MENDED
    export_and_judge(path, FRAMES[:1])


def test_an_object_below_a_skewed_bone_is_no_mismatch(path):
    rig = add_rig("Rig")
    rig.data.bones["Arm"].inherit_scale = "NONE"
    rig.pose.bones["Hip"].scale = (1, 2, 1)
    stretch = Matrix.Diagonal((2, 1, 1, 1))
    add_mesh(
        "Door", parent=rig, parent_type="BONE", parent_bone="Arm", matrix_parent_inverse=stretch, degrees=(0, 0, 30)
    )
    result = api.export(path)
    assert not problems(result)
    assert with_code(result, "shear") == []
    export_and_judge(path)


def test_what_needs_no_added_node_gets_none(path):
    frame = add_mesh("Frame", scale=(1, 2, 3))
    key(held_in_place("Slider", frame), "location", {1: (0, 0, 0), 12: (1, 0, 0)})
    key(add_mesh("Plain", parent=frame), "rotation_euler", {1: (0, 0, 0), 12: (40, 0, 0)})
    key(frame, "location", {1: (0, 0, 0), 12: (0, 0, 0)})
    add_camera("Shot", parent=frame)
    assert export_and_judge(path, FRAMES)["poses"][0].keys() == {"Frame", "Slider", "Plain", "Shot"}


MOVES = {
    "location": lambda obj: key(obj, "location", {1: (0, 0, 0), 12: (0, -2, 0)}),
    "rotation": lambda obj: key(obj, "rotation_euler", {1: (0, 0, 0), 12: (0, 0, 90)}),
    "scale": lambda obj: key(obj, "scale", {1: (1, 1, 1), 12: (2, 2, 2)}),
    "driver": lambda obj: drive(obj, "location", 2, "frame / 5"),
}


@pytest.mark.parametrize("move", MOVES)
def test_a_lone_top_node_that_moves_gets_a_still_root(path, move):
    MOVES[move](add_mesh("Lift"))
    assert not codes(api.export(path)) & MENDED
    read = export_and_judge(path, FRAMES)
    assert read["nodes"].keys() == {"Model_Root", "Model_Root/Lift"}
    for pose in read["poses"]:
        assert_allclose(pose["Model_Root"]["world"], np.eye(4))
    assert travelling_rig(read_fbx(path)) is None
    assert [(node.name, node.path, node.parent, node.depth) for node in api.inspect().nodes] == [
        ("Lift", "Lift", None, 0)
    ]


def test_the_root_stays_at_the_origin_when_the_model_is_moved_there(path):
    key(add_mesh("Lift"), "location", {1: (5, 0, 0), 12: (5, 0, 2)})
    assert not problems(api.export(path, to_origin=True))
    assert [node["translation"] for node in nodes_in(path).values()] == [[0, 0, 0], [0, 0, 0]]


def test_a_rig_that_travels_is_named_for_root_motion(path):
    add_skin("Body", rig := add_rig("Rig"))
    MOVES["location"](rig)
    export_and_judge(path, FRAMES)
    assert travelling_rig(read_fbx(path)) == "Rig"


def test_a_rig_that_travels_only_in_an_action_that_nothing_plays_gets_a_root(path):
    add_skin("Body", rig := add_rig("Rig"))
    key(rig.pose.bones["Hip"], "location", {1: (0, 0, 0), 12: (0, 0.1, 0)})
    MOVES["location"](rig)
    shelve(rig, "Walk")
    api.export(path)
    assert "Model_Root/Rig/Hip" in paths(path)
    assert_same_nodes(inspect_fbx(path, {}).nodes, api.inspect().nodes)


def test_a_camera_or_light_with_children_goes_on_a_leaf(path):
    camera = add_camera("Shot", degrees=(80, 0, 10))
    add_mesh("Shade", parent=add_light("Torch", parent=camera, degrees=(0, 40, 0)), location=(0.1, 0.2, 0.3))
    assert not (codes(api.check()) | codes(api.export(path))) & MENDED
    nodes = export_and_judge(path)["nodes"]
    assert nodes.keys() == {"Shot", "Shot/Shot_Camera", "Shot/Torch", "Shot/Torch/Torch_Light", "Shot/Torch/Shade"}
    assert [name for name, node in nodes.items() if "camera" in node] == ["Shot/Shot_Camera"]
    shade = source_of(bpy.data.objects["Shade"])
    assert View(SceneContext.of(bpy.context), Settings(), [shade]).nodes[shade].certain
    api.export(plain := path.with_stem("plain"), camera_leaves=False)
    assert paths(plain) == {"Shot", "Shot/Torch", "Shot/Torch/Shade"}


def all_three():
    turned_child()
    add_mesh("Hood", parent=add_camera("Shot", parent=bpy.data.objects["Frame"]))
    MOVES["location"](bpy.data.objects["Frame"])


def test_added_nodes_stay_when_their_reasons_have_gone(path):
    all_three()
    api.export(path)
    content, before = path.read_bytes(), paths(path)
    assert {"Model_Root/Frame/Door_Skew/Door", "Model_Root/Frame/Shot/Shot_Camera"} < before
    api.export(path, match=True)
    assert path.read_bytes() == content
    objects = bpy.data.objects
    objects["Door"].matrix_parent_inverse.identity()
    objects["Frame"].animation_data_clear()
    objects.remove(objects["Hood"])
    add_mesh("Second")
    assert not problems(api.export(path, match=True, keep_safe=False))
    assert paths(path) == before - {"Model_Root/Frame/Shot/Hood"} | {"Model_Root/Second"}


@pytest.mark.parametrize("by_blender", [False, True])
def test_an_old_file_without_added_nodes_gains_none_and_is_warned_of(path, by_blender):
    frame = stretched()
    door, shot = add_mesh("Door", parent=frame), add_camera("Shot", parent=frame)
    bpy.ops.export_scene.fbx(filepath=str(path)) if by_blender else api.export(path)
    before = paths(path)
    door.matrix_parent_inverse = frame.matrix_world.inverted()
    add_mesh("Hood", parent=shot)
    MOVES["location"](frame)
    result = api.export(path, match=True)
    assert not problems(result)
    assert paths(path) == before | {"Frame/Shot/Hood"}
    assert codes(result) >= MENDED
    assert with_code(result, "shear")[0].object == "Door"


def test_an_added_node_takes_no_name_of_the_artists(path):
    turned_child()
    add("Door_Skew")
    assert export_and_judge(path)["poses"][0]["Door"]["parent"] == "Door_Skew_"
    content = path.read_bytes()
    api.export(path, match=True)
    assert path.read_bytes() == content
