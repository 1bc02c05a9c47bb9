import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from support.panels import said
from support.rotations import degrees_apart
from support.scenes import add, add_camera, add_mesh, select, state
from trueup import api
from trueup.preview.drawing import LOCAL_TURN, WORLD_TURN
from trueup.ui.common.selection import selection
from trueup.ui.overlays import drawings
from trueup.ui.workbench.fields import converted


@pytest.fixture
def turret(addon):
    hull = add("Hull", location=(1, 2, 3), degrees=(0, 0, 90), scale=(2, 2, 2))
    select(made := add_mesh("Turret", parent=hull, location=(0, 0, 1), degrees=(20, 30, 40)))
    return made


@pytest.fixture
def bench(turret):
    return bpy.context.window_manager.trueup_workbench


def node():
    return next(node for node in api.inspect().nodes if node.name == "Turret")


def in_unity(point):
    return -point[0], point[2], -point[1]


def test_the_cursor_in_every_space(scene, turret, bench):
    scene.camera = add_camera("Camera", location=(0, -10, 0), degrees=(90, 0, 0))
    scene.cursor.location, bench.origin = (4, 5, 6), "CURSOR"
    spaces, cursor = converted(bpy.context).by_space, scene.cursor.location
    assert_allclose(spaces["world"], (-4, 6, -5))
    assert_allclose(spaces["local"], in_unity(turret.matrix_world.inverted() @ cursor), atol=1e-5)
    assert_allclose(spaces["parent"], in_unity(turret.parent.matrix_world.inverted() @ cursor), atol=1e-5)
    assert_allclose(spaces["view"], (4, 6, -15), atol=1e-5)
    bpy.context.window_manager.trueup_overlays.show_marker = True
    star = max(next(drawings.drawings(bpy.context)).strokes(), key=lambda stroke: stroke[0].width)[1]
    assert_allclose(star.mean(axis=(0, 1)), cursor, atol=1e-5)


@pytest.mark.parametrize(("quantity", "length"), [("direction", 1), ("vector", 2)])
def test_only_a_vector_feels_scale(bench, quantity, length):
    bench.quantity, bench.value = quantity, (0, 0, 1)
    forward = Rotation.from_quat(node().rotation).apply((0, 0, 1))
    assert_allclose(converted(bpy.context).by_space["world"], length * forward, atol=1e-5)


def test_what_is_missing_is_said(bench):
    bench.given_in = "view"
    assert "no camera" in said("spaces")
    bench.origin = "OBJECT"
    assert "Choose an object" in said("spaces")
    bench.other = "Hull"
    assert "World (-1, 3, -2)" in said("spaces")
    bench.axis = (0, 0, 0)
    assert "The axis has no length" in said("turn")


def test_the_factors_give_the_matrix(turret):
    bpy.context.view_layer.update()
    matrices = selection(bpy.context).matrices
    product = np.linalg.multi_dot([matrices[name] for name in ("t", "ry", "rx", "rz", "s")])
    assert_allclose(product, matrices["local_to_world"], atol=1e-5)
    assert_allclose(product @ matrices["world_to_local"], np.eye(4), atol=1e-5)
    turret.parent.scale.x = 5
    assert "skewed" in said("matrices")


@pytest.mark.parametrize(("side", "colour"), [("LEFT", WORLD_TURN), ("RIGHT", LOCAL_TURN)])
def test_a_turn_is_previewed_then_applied_from_its_side(turret, bench, side, colour):
    bench.side, bench.angle, bench.axis = side, 50, (0, 2, 0)
    before, start = state(), Rotation.from_quat(node().rotation)
    bpy.context.window_manager.trueup_overlays.show_turn = True
    drawing = next(drawings.drawings(bpy.context))
    assert state() == before
    bpy.ops.trueup.apply_turn()
    turn = Rotation.from_euler("y", 50, degrees=True)
    assert degrees_apart(node().rotation, (turn * start if side == "LEFT" else start * turn).as_quat()) < 0.01
    assert [pen.colour for pen, _ in drawing.strokes()] == [colour]
    assert_allclose(drawing.ghosts[0].matrix, turret.matrix_world, atol=1e-4)


def test_look_at_and_from_to(bench):
    bench.turn, bench.aim, bench.aim_point = "LOOK", "TYPED", np.add(node().position, (3, 0, 0))
    bpy.ops.trueup.apply_turn()
    assert_allclose(node().euler, (0, 90, 0), atol=0.01)
    bench.turn, bench.start, bench.end = "FROM_TO", (1, 0, 0), (0, 0, 5)
    bpy.ops.trueup.apply_turn()
    assert_allclose(node().euler, 0, atol=0.01)


def test_pasting_moves_it_and_bad_text_does_not(turret):
    bpy.ops.trueup.paste(text="m_LocalPosition: {x: 1, y: 2, z: 3}\nm_LocalScale: {x: 2, y: 2, z: 2}")
    assert_allclose([node().local_position, node().local_scale], [(1, 2, 3), (2, 2, 2)], atol=1e-5)
    before = state()
    with pytest.raises(RuntimeError, match=r"Nothing was pasted: .*could be a position"):
        bpy.ops.trueup.paste(text="1 2 3")
    turret.constraints.new("COPY_LOCATION").target = turret.parent
    with pytest.raises(RuntimeError, match="constraint"):
        bpy.ops.trueup.paste(text="localScale = (5, 5, 5); localPosition = (0, 0, -99)")
    assert state() == before
