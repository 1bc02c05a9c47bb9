import math
import re

import bpy
import pytest
from mathutils import Matrix

from support.findings import noted, warned, warnings
from support.scenes import add, add_camera, add_mesh, add_rig, add_skin, drive, key, turn
from trueup import api


def test_zero_scale_warns_only_if_it_stays(target, scene):
    target.scale = (1, 0, 1)
    add_mesh("Child", parent=target.id_data)
    assert warned() == ["zero-scale"]
    key(target, "scale", {1: (1, 0, 1), 10: (1, 0, 1)})
    assert warned() == ["zero-scale"]
    key(target, "scale", {20: (1, 1, 1)})
    scene.frame_set(1)
    assert warned() == []


@pytest.mark.parametrize(("expression", "expected"), [("0 * frame", ["zero-scale"]), ("frame > 20", [])])
def test_driven_zero_scale(target, expression, expected):
    drive(target, "scale", 0, expression)
    assert warned() == expected


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("channel", ["location", "rotation_euler", "scale"])
def test_non_finite_is_one_error_where_it_starts(target, channel, value):
    add_mesh("Child", parent=target.id_data)
    getattr(target, channel)[0] = value
    assert [(found.code, found.severity, found.object) for found in warnings()] == [("non-finite", "error", "Thing")]


def test_a_non_finite_key_away_from_the_playhead(target, scene):
    key(target, "rotation_euler", {1: (0, 0, 0), 10: (0, 0, 0), 30: (math.nan, 0, 0)}, "LINEAR")
    scene.frame_set(1)
    assert [(found.code, found.frames) for found in warnings()] == [("non-finite", (30, 30))]


def test_a_parent_inverse_that_skews_says_how_far_off(scene, tmp_path):
    parent = add("Parent", scale=(1, 3, 1))
    child = add_mesh("Child", parent=parent, degrees=(0, 0, 45))
    assert warned() == []
    child.matrix_parent_inverse = parent.matrix_world.inverted()
    (checked,) = warnings(route="fbx")
    (proven,) = (found for found in api.export(tmp_path / "skew.fbx", route="fbx").findings if found.severity != "note")
    sizes = [float(re.search(r"([\d.]+) m\b", found.message)[1]) for found in (checked, proven)]
    assert (checked.code, proven.code) == ("shear", "shear")
    assert sizes[0] == pytest.approx(sizes[1], rel=0.25)


def test_skew_that_only_comes_with_a_turn(scene):
    scene.frame_end = 20
    parent = add("Parent", scale=(1, 3, 1))
    child = add_mesh("Child", parent=parent, matrix_parent_inverse=parent.matrix_world.inverted())
    key(child, "rotation_euler", {5: (0, 0, 0), 15: (0, 0, 90)})
    scene.frame_set(1)
    assert [(found.code, found.frames) for found in warnings(route="fbx")] == [("shear", (5, 15))]


def test_inherit_scale_off_skews_a_bone(scene):
    rig = add_rig("Rig")
    rig.pose.bones["Hip"].scale = (1, 2, 1)
    turn(rig.pose.bones["Arm"], (30, 0, 30))
    assert warned() == []
    rig.data.bones["Arm"].inherit_scale = "NONE"
    assert warned() == []
    assert [(found.code, found.bone) for found in warnings(route="fbx")] == [("shear", "Arm")]


def test_shape_keys_are_lost_under_a_modifier(scene):
    face = add_skin("Face", add_rig("Rig"))
    mirror = face.modifiers.new("Mirror", "MIRROR")
    face.shape_key_add()
    assert warned() == []
    smile = face.shape_key_add()
    assert (warned(), warned(route="fbx"), warned(route="gltf")) == ([], ["shape-keys-lost"], [])
    smile.data[0].co.x = 0.1
    assert warned() == ["shape-keys-lost"]
    mirror.use_mirror_merge = False
    assert warned() == []
    mirror.show_viewport = mirror.show_render = False
    assert warned(route="fbx") == []


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda: add_mesh("Big", scale=(2, 3, 4)), []),
        (lambda: add_rig("Big", scale=(2, 2, 2)), ["unapplied-scale"]),
        (lambda: add("Big", scale=(2, 2, 2)), []),
        (lambda: add_mesh("Mirror", scale=(-1, 1, 1)), ["negative-scale"]),
        (lambda: add_mesh("Hood", parent=add_camera("Camera", degrees=(90, 0, 0))), []),
        (lambda: add_mesh("Lid", degrees=(90, 0, 0)), []),
    ],
)
def test_notes(scene, build, expected):
    build()
    assert ([code for code in noted() if code in expected or not expected], warned()) == (expected, [])


def test_a_game_skeleton_has_no_scale_to_note(scene):
    add_skin("Skin", rig := add_rig("Rig", scale=(0.01, 0.01, 0.01)))
    assert (noted(), noted(rig="game")) == (["unapplied-scale"], [])
    rig.scale.z = 0.02
    assert noted(rig="game") == ["unapplied-scale"]


@pytest.mark.parametrize("route", ["clean", "fbx", "blend", "gltf"])
def test_a_plain_scene_has_no_findings(scene, route):
    assert api.check(route=route).findings == []
    add_skin("Skin", add_rig("Rig"))
    assert api.check(route=route).findings == []


@pytest.mark.parametrize("keyed", ["child", "parent"])
def test_a_changing_skew_is_as_large_as_at_its_worst(scene, keyed):
    scene.frame_end = 21
    parent = add("Parent", scale=(3, 1, 1))
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    cube.parent, cube.matrix_parent_inverse = parent, parent.matrix_world.inverted()
    key(
        cube if keyed == "child" else parent,
        *{
            "child": ("rotation_euler", {1: (0, 0, 0), 21: (0, 0, 90)}),
            "parent": ("scale", {1: (3, 1, 1), 21: (6, 2, 2)}),
        }[keyed],
    )
    if keyed == "parent":
        turn(cube, (0, 0, 30))
    worst = 0.0
    for frame in range(21, 0, -1):
        scene.frame_set(frame)
        held = parent.matrix_world @ Matrix.LocRotScale(*cube.matrix_local.decompose())
        worst = max(
            worst, *((held @ vertex.co - cube.matrix_world @ vertex.co).length for vertex in cube.data.vertices)
        )
    (finding,) = warnings(route="fbx")
    assert float(re.search(r"([\d.]+) m\b", finding.message)[1]) == pytest.approx(worst, rel=0.03)
