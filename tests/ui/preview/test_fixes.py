"""The preview of a fix, judged by what Blender plays before and after the real fix."""

import re

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from support.findings import quaternions
from support.panels import said
from support.previews import drawn, played, switches
from support.rotations import degrees_apart
from support.scenes import activate, add, add_mesh, key, push_down, state
from trueup.blender.data.actions import curves_of
from trueup.preview.paths import PHASES
from trueup.ui.checking.rows import last_check
from trueup.ui.preview import fixes

pytestmark = pytest.mark.usefixtures("addon")


def choose(code):
    bpy.ops.trueup.check()
    index = [finding.code for finding in last_check(bpy.context).findings].index(code)
    bpy.context.window_manager.trueup_findings.index = index
    switches().show_fix = True
    bpy.context.view_layer.update()
    return index


def previewed():
    before = state()
    [(comparison, _)] = fixes.comparisons(bpy.context)
    assert drawn()[0].ghosts
    assert state() == before
    return comparison.trails


def miss(trail, target, first, last):
    """The most degrees between a trail and what Blender plays."""
    matrices = trail.path.world[::6], np.array(list(played(target, first, last, PHASES[::6])))
    return degrees_apart(*(Rotation.from_matrix(world[:, :3, :3]).as_quat() for world in matrices))


@pytest.mark.parametrize(
    ("path", "values", "code"),
    [
        ("rotation_euler", {1: (0, 10, 170), 21: (15, 0, -170)}, "euler-flip"),
        ("rotation_euler", {1: (0, 0, 100), 11: (0, 0, 170), 21: (10, 0, -170), 31: (0, 0, -120)}, "euler-flip"),
        ("rotation_quaternion", {1: (1, 0, 0, 0), 21: (-0.98, 0, 0.2, 0)}, "quaternion-flip"),
    ],
)
def test_a_flip_is_shown_as_it_plays_now_and_as_it_will(target, path, values, code):
    target.rotation_mode = "QUATERNION" if "quaternion" in path else "XYZ"
    key(target, path, values)
    index = choose(code)
    frames = last_check(bpy.context).findings[index].frames
    now, fixed = previewed()
    assert miss(now, target, *frames) < 0.01
    bpy.ops.trueup.fix(index=index)
    assert miss(fixed, target, *frames) < 0.01


@pytest.mark.parametrize("mode", ["QUATERNION", "YXZ"])
def test_a_change_of_mode_is_shown_for_the_mode_that_is_chosen(target, mode):
    key(target, "rotation_euler", {1: (0, 60, 0), 21: (50, 120, 70)})
    index = choose("gimbal-lock")
    switches().fix_mode = mode
    _, fixed = previewed()
    bpy.ops.trueup.change_mode(index=index, mode=mode)
    assert miss(fixed, target, 1, 21) < 0.1


def test_a_change_of_mode_that_would_be_refused_says_so(target):
    key(target, "rotation_euler", {1: (0, 60, 0), 21: (50, 120, 70)})
    curves_of(target.id_data.animation_data)[0].lock = True
    choose("gimbal-lock")
    assert "Its mode cannot be changed: its curves are locked" in said("findings")


def test_both_ways_have_the_numbers_of_the_finding_though_the_ease_overshoots(scene):
    thing = add("Thing", rotation_mode="QUATERNION")
    key(thing, "rotation_quaternion", quaternions(0, 206))
    for curve in curves_of(thing.animation_data):
        curve.keyframe_points[0].interpolation = "BACK"
    choose("quaternion-flip")
    assert previewed()[0].path.turn > 207
    assert set(re.findall(r"(\d+)°", said("findings"))) == {"206", "154"}


def test_keys_that_do_not_play_are_shown_playing(target):
    target.rotation_mode = "QUATERNION"
    key(target, "rotation_quaternion", {1: (1, 0, 0, 0), 21: (0.7, 0.7, 0, 0)})
    target.rotation_mode = "XYZ"
    choose("unplayed-keys")
    now, fixed = previewed()
    assert now.path.turn < 1e-3
    target.rotation_mode = "QUATERNION"
    assert miss(fixed, target, 1, 21) < 0.01


def test_a_turn_that_may_be_meant_offers_both_ways(target):
    key(target, "rotation_euler", {1: (0, 0, -10), 21: (0, 0, 330)})
    activate(target)
    choose("euler-flip")
    assert "Long way: 340° Short way: 20°" in said("findings")


@pytest.mark.parametrize("where", ["muted strip", "unused"])
def test_a_flip_in_an_action_that_does_not_play_is_shown(scene, where):
    key(thing := add_mesh("Thing"), "rotation_euler", {1: (0, 0, 170), 21: (0, 0, -170)})
    if where == "unused":
        thing.animation_data.action.use_fake_user, thing.animation_data.action = True, None
    else:
        push_down(thing, "Swing", start=50, mute=True)
    choose("euler-flip")
    assert [round(trail.path.turn) for trail in previewed()] == [340, 20]


def test_the_preview_ends_when_its_subject_is_gone(scene):
    key(thing := add_mesh("Thing"), "rotation_euler", {1: (0, 0, 170), 21: (0, 0, -170)})
    choose("euler-flip")
    previewed()
    bpy.data.objects.remove(thing)
    assert not any(drawing.ghosts for drawing in drawn())


def test_a_skewed_object_is_shown_as_it_lands_without_its_skew(scene):
    thing = add_mesh("Thing", parent=add("Parent", scale=(3, 1, 1), degrees=(0, 0, 30)), degrees=(0, 0, 70))
    thing.matrix_parent_inverse = thing.parent.matrix_world.inverted()
    scene.trueup.route = "fbx"
    choose("shear")
    [ghost] = [ghost for drawing in drawn() for ghost in drawing.ghosts]
    axes = (np.linalg.inv(thing.parent.matrix_world) @ ghost.matrix)[:3, :3]
    assert_allclose(np.triu(axes.T @ axes, 1), 0, atol=1e-5)
    assert np.abs(ghost.matrix - thing.matrix_world).max() > 0.1
