"""The ghosts' shapes and the part that the paths follow, judged by where Blender puts the real meshes."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

from support.models import cannon, door, mannequin
from support.previews import comparison, drawn, keyed, switches, world_of
from support.projects import primitive, stretch
from support.scenes import add, add_mesh, add_rig, pose_mode, select, state, turn
from trueup.blender.extract import ghost_shapes
from trueup.preview.drawing import KEY_POSE

pytestmark = pytest.mark.usefixtures("addon")
SWING = {1: (0, 0, 0), 21: (0, 0, 90)}


def moved(matrix, points):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def vertices_of(*objects):
    graph = bpy.context.evaluated_depsgraph_get()
    return np.array(
        [(obj.matrix_world @ vertex.co)[:] for obj in objects for vertex in obj.evaluated_get(graph).data.vertices]
    )


def assert_same_points(points, others):
    assert KDTree(points).query(others)[0].max() < 1e-4
    assert KDTree(others).query(points)[0].max() < 1e-4


def test_the_last_ghost_is_the_model_with_its_children_at_the_last_key(scene):
    turret = cannon()
    bpy.data.objects["Barrel"].modifiers.new("Subdivision", "SUBSURF")
    bpy.data.objects["Sight"].hide_set(True)
    keyed(turret, {1: (0, 0, 0), 21: (-40, 20, 90)})
    before = state()
    ghost = [ghost for ghost in drawn()[0].ghosts if ghost.colour == KEY_POSE][-1]
    assert state() == before
    scene.frame_set(21)
    parts = (bpy.data.objects[name] for name in ("Turret", "Barrel", "Muzzle"))
    assert_same_points(moved(ghost.matrix, ghost.mesh.positions), vertices_of(*parts))


def test_text_and_instanced_collections_have_ghosts():
    kit = bpy.data.collections.new("Kit")
    add_mesh("Piece", collection=kit)
    holder = add("Holder", instance_type="COLLECTION", instance_collection=kit)
    keyed(holder, SWING)
    assert len(comparison().shape.triangles) == 4
    add("Sign", bpy.data.curves.new("Sign", "FONT"), holder).data.body = "I"
    assert len(comparison().shape.triangles) == 6


def test_a_heavy_model_keeps_its_shape_up_to_the_limit(monkeypatch):
    ball = primitive("uv_sphere", "Ball")
    add("Twin", ball.data, ball, location=(3, 0, 0))
    keyed(ball, SWING)
    assert len(comparison().shape.triangles) == 2 * 960
    monkeypatch.setattr(ghost_shapes, "MOST_TRIANGLES", 500)
    ball.location.x = 1
    assert len(comparison().shape.triangles) == 960 + 12


def test_redrawing_playing_and_moving_rebuild_no_mesh_but_modelling_does(scene):
    keyed(turret := cannon(), {**SWING, 31: (40, 0, 0)})

    def meshes():
        return {ghost.mesh for drawing in drawn() for ghost in drawing.ghosts}

    [first] = meshes()
    markers = drawn()[0].markers
    assert (meshes(), drawn()[0].markers) == ({first}, markers)
    for frame in (9, 25):
        scene.frame_set(frame)
        assert meshes() == {first}
    turret.location, switches().ghosts, switches().use_lerp = (3, 2, 1), 6, True
    assert meshes() == {first}
    bpy.data.objects["Muzzle"].data.transform(Matrix.Scale(2, 4))
    bpy.data.objects["Muzzle"].data.update()
    assert first not in meshes()


@pytest.mark.parametrize(
    ("make", "degrees", "tip"),
    [
        (door, (0, 0, 90), (0.9, 0, 1)),
        (door, (80, 0, 0), (0.45, 0, 2)),
        (cannon, (0, 0, 90), (0, -1.77, 0)),
        (cannon, (-50, 0, 0), (0, -1.77, 0)),
    ],
)
def test_the_path_follows_the_part_that_sweeps_furthest(make, degrees, tip):
    keyed(model := make(), {1: (0, 0, 0), 21: degrees})
    bpy.context.scene.frame_set(21)
    assert_allclose(comparison().points(0)[-1], moved(world_of(model), np.array(tip)), atol=0.02)


@pytest.mark.parametrize("way", [1, -1])
def test_a_propellers_path_follows_the_tip_that_passes_the_front(way):
    keyed(primitive("cube", "Propeller", None, stretch(2, 0.1, 0.02)), {1: (0, 0, 0), 21: (0, 0, 120 * way)})
    assert_allclose(comparison().tip.point, (-2 * way, 0, 0), atol=1e-5)


def test_a_bone_without_a_skin_brings_the_bones_below_it():
    keyed(add_rig("Rig").pose.bones["Arm"], SWING)
    assert len(comparison().shape.triangles) == 2 * 8


def test_a_rigify_controls_ghost_is_what_turning_it_moves():
    rig = mannequin(voxel=0.03)
    meshes, bones = [bpy.data.objects[name] for name in ("Body", "Sword", "Guard")], rig.pose.bones
    switches().between, switches().show_paths = "TYPED", True
    for name in ("upper_arm_fk.R", "forearm_fk.R", "hand_ik.L", "head", "root"):
        pose_mode(control := bones[name])
        shape, start, rest = comparison().shape, world_of(control), vertices_of(*meshes)
        solid = moved(start, shape.positions[shape.opacities > 0.9])
        turn(control, (25, 0, 0))
        real = vertices_of(*meshes)
        carried = moved(world_of(control) @ np.linalg.inv(start), rest)
        travel, miss = np.linalg.norm(real - rest, axis=1), np.linalg.norm(real - carried, axis=1)
        is_ghosted = KDTree(moved(start, shape.positions)).query(rest)[0] < 1e-4
        assert is_ghosted[(travel > 0.02) & (miss < 0.002)].all(), name
        assert miss[KDTree(rest).query(solid)[1]].max() < 0.02, name
        turn(control, (0, 0, 0))
    pose_mode(bones["upper_arm_fk.L"])
    assert len(comparison().shape.triangles) < 100, "an FK control moves no skin while its limb is on IK"
    bpy.ops.object.mode_set(mode="OBJECT")
    select(rig)
    assert_same_points(comparison().shape.positions, vertices_of(*meshes))


@pytest.mark.parametrize(
    ("make", "is_small"), [(door, False), (cannon, False), (lambda: primitive("monkey", "M"), True)]
)
def test_what_turns_on_the_spot_gets_miniatures_that_clear_it(make, is_small):
    keyed(model := make(), {1: (0, 0, 0), 21: (0, 0, 160)})
    ghosts = drawn()[0].ghosts
    assert [np.linalg.det(ghost.matrix) < 0.1 for ghost in ghosts] == [is_small] * 5
    nearest = min(np.linalg.norm(moved(ghost.matrix, ghost.mesh.positions), axis=1).min() for ghost in ghosts)
    assert (nearest > np.linalg.norm(vertices_of(model), axis=1).max()) == is_small


def test_a_broken_vertex_does_not_stop_the_preview():
    keyed(leaf := door(), SWING)
    leaf.data.vertices[0].co.x = float("nan")
    assert_allclose(comparison().tip.point, (0.9, 0, 1), atol=0.02)
