"""The slerp preview's paths, judged by where Blender puts things."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation, Slerp

from support.panels import said
from support.previews import comparison, drawn, keyed, outcome, outcome_at_once, played, switches, world_of
from support.scenes import MODES, activate, add, add_mesh, add_rig, key, state, turn
from trueup.preview.drawing import METHOD_COLOURS, WARNING
from trueup.preview.paths import PHASES
from trueup.preview.trails import beads
from trueup.settings import ROUTES
from trueup.ui.preview import cache

pytestmark = pytest.mark.usefixtures("addon")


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
    assert outcome_at_once().wants_sampling


def test_slerp_is_scipys_and_only_its_beads_are_even():
    keyed(add_mesh("Thing"), {1: (0, 0, 0), 21: (0, 0, 170)}, "QUATERNION")
    preview = outcome().preview
    switches().use_lerp = True
    gaps = {
        trail.name.lower(): np.linalg.norm(np.diff(beads(comparison().points(lane)), axis=0), axis=1)
        for lane, trail in enumerate(comparison().trails)
    }
    assert np.ptp(gaps["slerp"]) < 1e-6 < 0.01 < np.ptp(gaps["lerp"]) < np.ptp(gaps["blender"])
    judge = Slerp([0, 1], Rotation.from_euler("z", [[0], [170]], degrees=True))(PHASES)
    assert_allclose(preview.paths["slerp"].world[:, :3, :3], judge.as_matrix(), atol=1e-5)
    assert preview.paths["lerp"].off_slerp == pytest.approx(6.75, abs=0.02)
    assert "170.0° 6.8°" in said("more_paths")


def test_captured_poses_are_drawn_without_changing_the_object(target):
    activate(target)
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
    ghosts = {ghost.colour: ghost.matrix for ghost in drawn()[1].ghosts}
    assert_allclose(ghosts[METHOD_COLOURS["slerp"]], quarter, atol=1e-5)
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


def test_the_phase_follows_the_playhead(scene):
    keyed(add("Thing"), {1: (0, 0, 0), 21: (0, 0, 90), 31: (0, 0, 0)})
    scene.frame_set(26)
    assert (outcome().timing.keys, cache.phase_of(bpy.context, outcome())) == ((21, 31), 0.5)


@pytest.mark.parametrize(("middle", "locks"), [(120, True), (70, False)])
def test_a_locked_stretch_is_marked(middle, locks):
    keyed(add("Thing"), {1: (0, 60, 0), 21: (30, middle, 45)})
    switches().show_paths = True
    assert (WARNING in [pen.colour for pen, _ in drawn()[0].strokes()]) == locks


def test_the_first_click_shows_the_keys_around_the_playhead(scene, target):
    key(target, "rotation_euler", {1: (0, 0, 0), 11: (0, 0, 30), 31: (0, 40, 120)})
    activate(target)
    scene.frame_set(15)
    assert not drawn()
    bpy.ops.trueup.toggle_preview()
    assert drawn()[0].ghosts
    assert "Frames 11 to 31" in said("paths")


def test_without_keys_the_first_click_starts_a_slerp_from_the_present_pose(target):
    activate(target)
    bpy.ops.trueup.toggle_preview()
    assert "Set Start Set End" in said("paths")
    turn(target, (0, 0, 70))
    assert outcome().preview.paths["slerp"].turn == pytest.approx(70, abs=1e-3)
    bpy.ops.trueup.capture(slot="B")
    turn(target, (0, 0, 10))
    assert outcome().preview.paths["slerp"].turn == pytest.approx(70, abs=1e-3)


def test_a_key_that_is_set_just_before_a_change_of_frame_is_shown(scene, target):
    keyed(target, {1: (0, 0, 0), 21: (0, 0, 90)})
    assert outcome().preview.paths["blender"].turn == pytest.approx(90, abs=1e-3)
    key(target, "rotation_euler", {21: (0, 0, 40)})
    scene.frame_set(5)
    assert outcome().preview.paths["blender"].turn == pytest.approx(40, abs=1e-3)


def test_every_turn_of_a_fast_wheel_is_counted():
    keyed(add("Wheel"), {1: (0, 0, 0), 250: (0, 0, 36000)})
    assert outcome().preview.paths["blender"].turn == pytest.approx(36000, abs=0.1)
