"""The geometry that the overlays draw, judged by where Blender puts things."""

import bpy
import pytest
from mathutils import Vector
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from support.previews import drawn, keyed, switches, world_of
from support.scenes import MODES, activate, add, add_mesh, save, select, turn
from trueup.preview.drawing import WARNING
from trueup.ui.common.state import unsaved
from trueup.ui.overlays.viewport import Box, OnScreen, moved_apart

pytestmark = pytest.mark.usefixtures("addon")


@pytest.mark.parametrize("order", MODES[:6])
def test_each_ring_is_the_axis_that_its_angle_turns_about(target, order):
    target.id_data.parent, target.rotation_mode = add("Parent", degrees=(10, 20, 30)), order
    turn(target, (20, 40, 60))
    activate(target)
    switches().show_rings = True
    rings = [lines[:, 0] for _, lines in drawn()[0].strokes()]
    for name, ring in zip(order, rings, strict=True):
        before = world_of(target)[:3, :3]
        target.rotation_euler["XYZ".index(name)] += 0.3
        bpy.context.view_layer.update()
        axis = Rotation.from_matrix(world_of(target)[:3, :3] @ before.T).as_rotvec()
        target.rotation_euler["XYZ".index(name)] -= 0.3
        bpy.context.view_layer.update()
        assert_allclose((ring - world_of(target)[:3, 3]) @ axis, 0, atol=1e-4)


@pytest.mark.parametrize(("whose", "degrees"), [("OWN", (0, 88, 0)), ("UNITY", (88, 0, 0))])
def test_rings_warn_as_they_line_up(whose, degrees):
    select(thing := add("Thing"))
    switches().show_rings, switches().rings_of = True, whose
    assert WARNING not in [pen.colour for pen, _ in drawn()[0].strokes()]
    turn(thing, degrees)
    assert WARNING in [pen.colour for pen, _ in drawn()[0].strokes()]


@pytest.mark.parametrize(
    ("options", "forward"),
    [({}, (0, -1, 0)), ({"forward": "+Y"}, (0, 1, 0)), ({"route": "fbx"}, (0, 0, 1)), ({"route": "gltf"}, (0, -1, 0))],
)
def test_unitys_forward_is_drawn_for_the_route(scene, options, forward):
    for name, value in options.items():
        setattr(scene.trueup, name, value)
    select(thing := add_mesh("Thing", location=(1, 2, 3), degrees=(10, 20, 30)))
    switches().show_axes = True
    tip = Vector(next(caption.point for caption in drawn()[0].captions if caption.text == "Z forward"))
    assert_allclose((thing.matrix_world.inverted() @ tip).normalized(), forward, atol=1e-5)


def test_one_overlay_at_a_time_and_no_handler_without_one():
    assert not unsaved[OnScreen].handlers
    switches().show_axes = switches().show_rings = True
    assert (switches().show_axes, bool(unsaved[OnScreen].handlers)) == (False, True)
    switches().several = switches().show_axes = True
    assert switches().show_rings
    switches().show_axes = switches().show_rings = False
    assert not unsaved[OnScreen].handlers


def test_the_next_file_opens_with_every_overlay_off(tmp_path):
    path = save(tmp_path / "next.blend")
    switches().show_fix = switches().show_axes = True
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert (switches().show_fix, switches().show_axes, unsaved[OnScreen].handlers) == (False, False, [])


def test_captions_that_would_overprint_are_stacked():
    now, fixed, third, far = Box(0, 0, 60, 17), Box(10, 5, 60, 17), Box(50, 10, 60, 17), Box(200, 0, 60, 17)
    assert [box.bottom for box in moved_apart([now, fixed, third, far])] == [0, 17, 34, 0]


def test_drawings_are_kept_until_something_changes():
    keyed(thing := add_mesh("Thing"), {1: (0, 0, 0), 21: (0, 0, 90)})
    switches().several = switches().show_paths = switches().show_axes = True
    trails, ghosts, axes = drawn()
    assert drawn() == [trails, ghosts, axes]
    bpy.context.scene.frame_set(9)
    assert [new is old for new, old in zip(drawn(), (trails, ghosts, axes), strict=True)] == [True, False, False]
    thing.location.x = 1
    assert not {trails, axes} & set(drawn())
    bpy.data.objects.remove(thing)
    assert not any(list(drawing.strokes()) for drawing in drawn())
