"""The geometry that the overlays draw, judged by where Blender puts things."""

import bpy
import numpy as np
import pytest
from mathutils import Vector
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation, Slerp

from support.findings import warned
from support.panels import said
from support.rotations import degrees_apart
from support.scenes import MODES, activate, add, add_mesh, add_rig, key, push_down, select, state, turn
from trueup.preview.drawing import METHOD_COLOURS, WARNING
from trueup.preview.paths import PHASES
from trueup.preview.trails import ticks
from trueup.scene.actions import curves_of
from trueup.scene.channels import rotation_property
from trueup.settings import ROUTES
from trueup.ui import drawings, overlay, previews

pytestmark = pytest.mark.usefixtures("addon")


def switches():
    return bpy.context.window_manager.trueup_overlays


def outcome():
    bpy.context.view_layer.update()
    return next(iter(previews.outcomes(bpy.context).values()))


def drawn():
    bpy.context.view_layer.update()
    return list(drawings.drawings(bpy.context))


def world_of(target):
    return np.array(target.matrix_world if target == target.id_data else target.id_data.matrix_world @ target.matrix)


def keyed(target, poses, mode="XYZ"):
    target.rotation_mode = mode
    for frame, degrees in poses.items():
        turn(target, degrees)
        target.keyframe_insert(rotation_property(target), frame=frame)
    activate(target)
    bpy.context.scene.frame_set(min(poses) + 2)
    switches().between = "KEYS"


def played(target, first, last, phases):
    for frame in first + (last - first) * phases:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        yield world_of(target)


def assert_blenders_path_is_played(target, first, last):
    path = outcome().preview.paths["blender"]
    assert_allclose(path.world[::8], list(played(target, first, last, PHASES[::8])), atol=2e-4)


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, 0.5, 1), (-1, 1, 1)])
@pytest.mark.parametrize("mode", MODES[::2] + MODES[-1:])
def test_blenders_path_is_what_it_plays(target, mode, scale):
    target.id_data.parent = parent = add("Parent", degrees=(10, 20, 30), scale=scale)
    target.scale = scale[::-1]
    key(parent, "location", {1: (0, 0, 0), 30: (3, 1, 2)})
    keyed(target, {1: (0, 10, 20), 21: (70, 50, 160)}, mode)
    assert_blenders_path_is_played(target, 1, 21)
    for method, path in outcome().preview.paths.items():
        assert_allclose(path.world[[0, -1]], list(played(target, 1, 21, PHASES[[0, -1]])), atol=2e-4, err_msg=method)


@pytest.mark.parametrize("cause", ["constraint", "strip"])
def test_what_curves_do_not_tell_is_sampled_on_request(target, cause):
    keyed(target, {1: (0, 0, 0), 21: (40, 0, 120)})
    if cause == "strip":
        push_down(target.id_data, "Swing")
    else:
        limit = target.constraints.new("LIMIT_ROTATION")
        limit.use_limit_z, limit.max_z = True, 1.0
    assert outcome().preview is None
    assert "Sample its frames" in said("paths")
    before = state()
    bpy.ops.trueup.sample()
    assert state() == before
    assert_blenders_path_is_played(target, 1, 21)


@pytest.mark.parametrize("inherit_scale", ["AVERAGE", "ALIGNED", "NONE"])
def test_another_way_of_inheriting_scale_needs_sampling_only_below_a_scale(scene, inherit_scale):
    hip, arm, _ = add_rig("Rig").pose.bones
    arm.bone.inherit_scale = inherit_scale
    key(hip, "rotation_quaternion", {1: (1, 0, 0, 0), 21: (1, 1, 0, 0)})
    keyed(arm, {1: (0, 0, 0), 21: (40, 0, 120)})
    assert_blenders_path_is_played(arm, 1, 21)
    key(hip, "scale", {1: (1, 1, 1), 21: (1, 2, 1)})
    bpy.context.view_layer.update()
    scene.frame_set(1)
    assert outcome().wants_sampling


def test_slerp_is_scipys_and_only_its_ticks_are_even():
    keyed(thing := add_mesh("Thing"), {1: (0, 0, 0), 21: (0, 0, 170)}, "QUATERNION")
    preview = outcome().preview
    gaps = {
        method: np.linalg.norm(np.diff(ticks(path, preview.figure.tip)[:, 0], axis=0), axis=1)
        for method, path in preview.paths.items()
    }
    assert np.ptp(gaps["slerp"]) < 1e-6 < 0.01 < np.ptp(gaps["lerp"]) < np.ptp(gaps["blender"])
    judge = Slerp([0, 1], Rotation.from_euler("z", [[0], [170]], degrees=True))(PHASES)
    assert_allclose(preview.paths["slerp"].world[:, :3, :3], judge.as_matrix(), atol=1e-5)
    assert preview.paths["lerp"].off_slerp == pytest.approx(6.75, abs=0.02)
    assert "170.0° 6.8°" in said("paths")
    assert thing.rotation_mode == "QUATERNION"


def test_captured_poses_are_drawn_without_changing_the_object(target):
    activate(target)
    assert "capture pose A" in said("paths")
    poses = []
    for slot, degrees in zip("AB", [(0, 0, 0), (0, 0, 90)], strict=True):
        turn(target, degrees)
        bpy.ops.trueup.capture(slot=slot)
        poses.append(world_of(target))
    turn(target, (0, 0, 22.5))
    bpy.context.view_layer.update()
    quarter = world_of(target)
    turn(target, (5, 5, 5))
    before, switches().phase = state(), 0.25
    path = outcome().preview.paths["slerp"]
    assert_allclose([path.at(0), path.at(1), path.at(0.25)], [*poses, quarter], atol=1e-5)
    ghost = {pen.colour: lines for pen, lines in drawn()[1].strokes()}[METHOD_COLOURS["slerp"]]
    assert_allclose(ghost[0, 0], (quarter @ (*outcome().preview.figure.lines[0, 0], 1))[:3], atol=1e-5)
    assert state() == before


@pytest.mark.parametrize("route", ROUTES)
def test_typed_rotations_end_where_typing_them_would(scene, target, route):
    scene.trueup.route = route
    target.id_data.parent = add("Parent", degrees=(10, 20, 30), scale=(-2, 2, 2))
    activate(target)
    switches().between, switches().typed_b = "TYPED", (20, 350, 10)
    paths = outcome().preview.paths
    assert paths["euler"].turn > 300 > 30 > paths["slerp"].turn
    scene.trueup_transform.rotation = (20, 350, 10)
    for path in paths.values():
        assert_allclose(path.at(1), world_of(target), atol=1e-4)


def test_the_phase_can_follow_the_timeline(scene):
    keyed(add("Thing"), {1: (0, 0, 0), 21: (0, 0, 90), 31: (0, 0, 0)})
    switches().follow = True
    scene.frame_set(26)
    assert (outcome().timing.keys, previews.phase_of(bpy.context, outcome())) == ((21, 31), 0.5)


@pytest.mark.parametrize(("middle", "locks"), [(120, True), (70, False)])
def test_a_locked_stretch_is_marked(middle, locks):
    keyed(add("Thing"), {1: (0, 60, 0), 21: (30, middle, 45)})
    switches().show_paths = True
    assert (WARNING in [pen.colour for pen, _ in drawn()[0].strokes()]) == locks


def test_a_heavy_mesh_gets_a_box():
    bpy.ops.mesh.primitive_uv_sphere_add()
    switches().between = "TYPED"
    assert len(outcome().preview.figure.lines) == 12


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
    assert not overlay._handlers
    switches().show_axes = switches().show_rings = True
    assert (switches().show_axes, bool(overlay._handlers)) == (False, True)
    switches().several = switches().show_axes = True
    assert switches().show_rings
    switches().show_axes = switches().show_rings = False
    assert not overlay._handlers


def test_drawings_are_kept_until_something_changes():
    keyed(thing := add_mesh("Thing"), {1: (0, 0, 0), 21: (0, 0, 90)})
    switches().several = switches().show_paths = switches().show_axes = True
    trails, ghosts, axes = drawn()
    assert drawn() == [trails, ghosts, axes]
    switches().phase = 0.9
    assert [new is old for new, old in zip(drawn(), (trails, ghosts, axes), strict=True)] == [True, False, True]
    thing.location.x = 1
    assert not {trails, axes} & set(drawn())
    bpy.data.objects.remove(thing)
    assert not any(list(drawing.strokes()) for drawing in drawn())


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_baking_plays_the_slerp_and_leaves_the_rest(target, mode):
    keyed(target, {1: (0, 0, 0), 11: (10, 0, 0), 31: (100, 50, 140), 40: (90, 40, 120)}, mode)
    outside = np.array([0.1, 0.2, 0.8, 0.9])
    before = list(played(target, 1, 40, outside))
    bpy.context.scene.frame_set(15)
    wanted = outcome().preview.paths["slerp"].world[:, :3, :3]
    assert outcome().preview.paths["blender"].off_slerp > 5
    bpy.ops.trueup.bake_slerp(tolerance=0.25)
    now = np.array(list(played(target, 11, 31, PHASES)))[:, :3, :3]
    assert degrees_apart(*(Rotation.from_matrix(turns).as_quat() for turns in (now, wanted))) < 0.25
    assert_allclose(list(played(target, 1, 40, outside)), before, atol=1e-4)
    assert not any(code.endswith("flip") for code in warned())


def test_baking_is_refused_with_the_reason():
    select(thing := add("Thing"))
    with pytest.raises(RuntimeError, match="needs two rotation keys"):
        bpy.ops.trueup.bake_slerp()
    keyed(thing, {1: (0, 0, 0), 21: (40, 0, 120)})
    next(iter(curves_of(thing.animation_data))).modifiers.new("NOISE")
    before = state()
    with pytest.raises(RuntimeError, match="cannot be baked"):
        bpy.ops.trueup.bake_slerp()
    assert state() == before
