"""One scene for each kind of thing that an export must get right, read back by ufbx."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.autodesk import AutodeskScene, farthest_from
from support.exports import Y_UP, export_and_judge, problems, shown
from support.judges import read_with_ufbx
from support.scenes import (
    add,
    add_camera,
    add_light,
    add_mesh,
    add_rig,
    add_skin,
    drive,
    key,
    random_scene,
    save,
    turn,
)
from trueup import api

FRAMES = (4, 9, 13, 20)


@pytest.fixture(autouse=True)
def short_timeline(scene):
    scene.frame_end = 20


def waving_rig(**options):
    rig = add_rig("Rig", **options)
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 0, 0, 0), 20: (0.7, 0.5, 0.1, 0.5)})
    key(rig.pose.bones["Hip"], "location", {1: (0, 0.1, 0), 20: (0.3, 0, 0.2)})
    return rig


def deep_hierarchy():
    parent = None
    for depth in range(40):
        parent = add_mesh(f"Link {depth}", parent=parent, location=(0.1, 0.2, 0.1), degrees=(9, 17, 5))


def parent_inverse():
    parent = add("Parent", location=(1, 2, 3), degrees=(10, 20, 30), scale=(2, 2, 2))
    add_mesh("Child", parent=parent, matrix_parent_inverse=parent.matrix_world.inverted(), degrees=(5, 0, 40))


def stretched_and_mirrored_parents():
    stretched = add_mesh("Stretched", scale=(1, 2, 3), degrees=(0, 30, 0))
    mirrored = add_mesh("Mirrored", parent=stretched, scale=(1, -1, 1), degrees=(20, 0, 45), location=(1, 0, 0))
    key(add_mesh("Child", parent=mirrored, location=(0, 1, 0)), "rotation_euler", {1: (0, 0, 0), 20: (50, 60, 70)})


def modifiers():
    obj = add_mesh("Modified", location=(1, 0, 0))
    for kind in ("MIRROR", "ARRAY", "SUBSURF"):
        obj.modifiers.new(kind, kind)
    add("Text", bpy.data.curves.new("Text", "FONT"), degrees=(90, 0, 0))


def deltas():
    add_mesh("Shifted", delta_location=(1, 2, 3), delta_rotation_euler=(0.3, 0.2, 1), delta_scale=(1, 2, 1))


def keys_at_every_depth():
    parent = None
    for depth in range(3):
        parent = add_mesh(f"Keyed {depth}", parent=parent)
        key(parent, "location", {1: (0, 0, 1), 20: (1, depth, 0)})
        key(parent, "rotation_euler", {1: (0, 0, 0), 20: (40, 120, -70)})
        key(parent, "scale", {1: (1, 1, 1), 20: (0.5, 1.5, 1)})


def scale_through_zero():
    hidden = add_mesh("Hidden", degrees=(10, 20, 30))
    key(hidden, "scale", {1: (1, 1, 1), 9: (0, 0, 0), 20: (-1, 1, 1)})
    add_mesh("Child", parent=hidden, location=(1, 0, 0))


def constraints():
    target = add("Target")
    key(target, "location", {1: (3, 0, 0), 20: (0, 3, 2)})
    add_mesh("Aimed", parent=add("Base", degrees=(0, 20, 0))).constraints.new("TRACK_TO").target = target


def drivers_alone():
    drive(add_mesh("Driven"), "rotation_euler", 2, "frame / 5")


def vertex_parent():
    carrier = add_mesh("Carrier", scale=(1, 2, 3))
    key(carrier, "rotation_euler", {1: (0, 0, 0), 20: (0, 0, 90)})
    add_mesh("Rider", parent=carrier, parent_type="VERTEX", parent_vertices=(1, 0, 0), degrees=(0, 30, 0))


def skinned_rig():
    add_skin("Skin", waving_rig(location=(1, 2, 0), degrees=(0, 0, 30), scale=(2, 2, 2)), location=(0.2, 0, 0))


def skin_beside_its_rig():
    add_skin("Skin", waving_rig(location=(1, 2, 0)), parent=None, degrees=(10, 0, 0))


def rig_keyed_as_an_object():
    rig = waving_rig()
    key(rig, "location", {1: (0, 0, 0), 20: (2, 1, 0)})
    key(rig, "rotation_euler", {1: (0, 0, 0), 20: (0, 0, 90)})
    add_skin("Skin", rig)


def uneven_weights():
    rig = waving_rig()
    rig.data.bones["Hand"].use_deform = False
    skin = add_skin("Skin", rig)
    skin.vertex_groups["Arm"].add([0, 1], 0.3, "REPLACE")


def one_mesh_skinned_twice():
    first = add_skin("First", waving_rig())
    other = add_rig("Other", location=(3, 0, 0))
    turn(other.pose.bones["Arm"], (40, 0, 0))
    add("Second", first.data, parent=other).modifiers.new("Armature", "ARMATURE").object = other
    add("Third", first.data, location=(0, 5, 0))


def prop_on_a_bone():
    add_mesh("Sword", parent=waving_rig(), parent_type="BONE", parent_bone="Hand", degrees=(0, 45, 0))


def shape_keys():
    face = add_skin("Face", waving_rig())
    face.shape_key_add(name="Basis")
    for number, name in enumerate(("Smile", "Masked", "Muted", "Driven")):
        shape = face.shape_key_add(name=name, from_mix=False)
        shape.data[number].co.z += 0.5
        shape.value = 0.5
    shapes = face.data.shape_keys.key_blocks
    key(shapes["Smile"], "value", {1: 0, 20: 1})
    face.vertex_groups.new(name="Mask").add([1], 0.4, "REPLACE")
    shapes["Masked"].vertex_group, shapes["Muted"].mute = "Mask", True
    drive(shapes["Driven"], "value", -1, "frame / 20")


def custom_normals():
    mesh = add_mesh("Smooth", degrees=(10, 20, 30)).data
    mesh.shade_smooth()
    mesh.normals_split_custom_set_from_vertices([(0.6, 0, 0.8), (1, 0, 0), (0, 0.8, 0.6), (0, 0, 1)])


def cameras_and_lights():
    camera = add_camera("Camera", location=(0, -5, 1), degrees=(80, 0, 10))
    key(camera, "rotation_euler", {1: (80, 0, 10), 20: (60, 10, 90)})
    key(camera.data, "lens", {1: 20, 20: 80})
    add_mesh("Hood", parent=camera, location=(0, 0, -1))
    add_mesh("Shade", parent=add_light("Lamp", parent=camera, degrees=(0, 40, 0)), location=(0.1, 0.2, 0.3))


def other_units_rate_and_start():
    scene = bpy.context.scene
    scene.unit_settings.scale_length, scene.frame_start = 0.01, 3
    scene.render.fps, scene.render.fps_base = 30, 1.001
    rig_keyed_as_an_object()
    shape_keys()


CASES = [
    deep_hierarchy,
    parent_inverse,
    stretched_and_mirrored_parents,
    modifiers,
    deltas,
    keys_at_every_depth,
    scale_through_zero,
    constraints,
    drivers_alone,
    vertex_parent,
    skinned_rig,
    skin_beside_its_rig,
    rig_keyed_as_an_object,
    uneven_weights,
    one_mesh_skinned_twice,
    prop_on_a_bone,
    shape_keys,
    custom_normals,
    cameras_and_lights,
    other_units_rate_and_start,
]


@pytest.mark.parametrize("forward", ["-Y", "+Y"])
@pytest.mark.parametrize("build", CASES)
def test_lands_as_blender_shows_it(build, forward, path):
    build()
    export_and_judge(path, FRAMES, forward=forward)


@pytest.mark.parametrize("build", [skinned_rig, rig_keyed_as_an_object, prop_on_a_bone, uneven_weights])
def test_rig_options_keep_everything_in_place(build, path):
    build()
    bpy.data.armatures[0].bones["Hand"].use_deform = False
    read = export_and_judge(path, FRAMES, deform_only=True, armature_node=False, leaf_bones=True)
    assert read["poses"][0].keys() & {"Rig", "Hip", "Arm", "Hand", "Arm_end"} == {"Hip", "Arm", "Arm_end"}


@pytest.mark.parametrize("seed", range(6))
def test_random_hierarchies(seed, path):
    made = random_scene(seed, skew=False)
    for obj in made[::3]:
        key(obj, "location", {1: obj.location.copy(), 20: (1, 0, seed / 3)})
    export_and_judge(path, FRAMES[::2])


@pytest.mark.parametrize("seed", range(12))
def test_random_skew_is_a_warning_and_never_a_mismatch(seed, path):
    random_scene(seed)
    assert not problems(api.export(path))


@pytest.mark.parametrize("forward", ["-Y", "+Y"])
def test_no_turn_or_scale_is_left_over(forward, path, scene):
    scene.unit_settings.scale_length = 0.5
    add_mesh("Leaf", parent=add("Middle", parent=add_mesh("Top", location=(1, 2, 3)), location=(1, 2, 3)))
    read = export_and_judge(path, forward=forward)
    assert not read["takes"]
    for node in read["poses"][0].values():
        assert (node["rotation"], node["scale"]) == ([0, 0, 0, 1], [1, 1, 1])
    assert_allclose(read["poses"][0]["Middle"]["translation"], Y_UP[forward] @ (0.5, 1, 1.5))


@pytest.mark.parametrize("axis", range(3))
def test_full_turns_hold_between_frames(axis, path, scene):
    key(add_mesh("Wheel"), "rotation_euler", {1: (0, 0, 0), 17: np.eye(3)[axis] * 720}, "LINEAR")
    api.export(path)
    times = np.arange(0.5, 16)
    for time, pose in zip(times, read_with_ufbx(path, [("Scene", time / 24) for time in times])["poses"], strict=True):
        scene.frame_set(1 + int(time), subframe=0.5)
        assert_allclose(pose["Wheel"]["vertices"], shown()["Wheel"][0], atol=1e-4)


@pytest.mark.parametrize("triangles", [False, True])
def test_shared_and_linked_meshes_stay_shared(triangles, path, tmp_path):
    add_mesh("Rock")
    library = save(tmp_path / "library.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.objects = ["Rock"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    add("Twin", wanted.objects[0].data, location=(2, 0, 0))
    pose = export_and_judge(path, use_triangles=triangles)["poses"][0]
    assert pose["Rock"]["geometry"] == pose["Twin"]["geometry"]


def test_collection_instances_share_their_mesh_and_move(path, scene):
    kit, nest = bpy.data.collections.new("Kit"), bpy.data.collections.new("Nest")
    kit.instance_offset = (1, 0, 0)
    blade = add_mesh("Blade", collection=kit, parent=add("Mast", collection=kit, location=(1, 0, 2)), scale=(-1, 1, 1))
    blade.data.materials.append(bpy.data.materials.new("Steel"))
    key(blade, "rotation_euler", {1: (0, 0, 0), 20: (0, 170, 0)})
    add("Inner", collection=nest, instance_type="COLLECTION", instance_collection=kit, degrees=(0, 0, 30))
    for number, collection in enumerate((kit, kit, nest)):
        add(f"Mill {number}", instance_type="COLLECTION", instance_collection=collection, location=(number, 3, 0))
    assert not problems(api.export(path))
    scene.frame_set(12)
    blades = [node for node in read_with_ufbx(path, [("Scene", 11 / 24)])["poses"][0].values() if "vertices" in node]
    expected = [
        [Y_UP["-Y"] @ (found.matrix_world @ vertex.co) for vertex in blade.data.vertices]
        for found in bpy.context.evaluated_depsgraph_get().object_instances
        if found.object.type == "MESH"
    ]
    assert_allclose([node["vertices"] for node in sorted(blades, key=lambda node: node["name"])], expected, atol=1e-4)
    assert {(node["geometry"], *node["materials"]) for node in blades} == {(blades[0]["geometry"], "Steel")}


def test_an_object_disabled_in_viewports_lands_in_place_but_hidden(path):
    add_mesh("Cutter", hide_viewport=True, location=(1, 2, 3))
    assert not problems(api.export(path))
    node = read_with_ufbx(path)["poses"][0]["Cutter"]
    assert (node["translation"], node["visible"]) == ([1, 3, -2], False)


@pytest.mark.parametrize("build", CASES)
def test_blenders_importer_agrees(build, path, scene):
    build()
    if bpy.data.lights and bpy.app.version[:2] == (5, 0):
        pytest.skip("the importer of Blender 5.0 fails on any light")
    scene.frame_set(13)
    before = shown()
    api.export(path, clips="scene")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    bpy.context.scene.frame_set(13)
    after = shown()
    assert after.keys() == before.keys()
    for name in before:
        assert_allclose(after[name][0], before[name][0], atol=1e-4, err_msg=name)


@pytest.mark.parametrize("build", CASES)
def test_autodesks_sdk_agrees(build, path, scene):
    build()
    assert not problems(api.export(path, clips="scene"))
    read = AutodeskScene(path, scene.render.fps)
    # FBX2glTF cannot decompose the frame on which a scale is zero.
    for frame in (4, 13, 20):
        scene.frame_set(frame)
        vertices = read.vertices("Scene", (frame - scene.frame_start) / scene.render.fps)
        for name, (points, _) in shown().items():
            assert len(points) == 0 or farthest_from(vertices[name], points) < 1e-3, (name, frame)
