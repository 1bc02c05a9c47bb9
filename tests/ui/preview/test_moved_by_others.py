"""The preview of what IK, a constraint, a driver or the NLA moves is right by itself, and stays so while scrubbing."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from support.keyed_turns import length_of
from support.panels import said
from support.previews import drawn, keyed, outcome, outcome_at_once, played, switches
from support.scenes import activate, add, add_mesh, add_rig, drive, key, push_down, state
from trueup.preview.paths import PHASES
from trueup.ui.preview import sampling

pytestmark = pytest.mark.usefixtures("addon")

LEG = {
    "Thigh": ((0, 0, 1), (0, -0.05, 0.5), None),
    "Shin": ((0, -0.05, 0.5), (0, 0, 0), "Thigh"),
    "Foot IK": ((0, 0, 0), (0, 0.2, 0), None),
}
STEPS = {1: (0, 0, 0), 9: (0, -0.5, 0.4), 17: (0, 0.3, 0.2), 25: (0.2, 0, 0.5)}


@pytest.fixture
def bones(scene):
    bones = add_rig("Walker", LEG).pose.bones
    solver = bones["Shin"].constraints.new("IK")
    solver.target, solver.subtarget, solver.chain_count = bones.id_data, "Foot IK", 2
    key(bones["Foot IK"], "location", STEPS)
    activate(bones["Thigh"])
    scene.frame_set(4)
    return bones


def assert_is_played(shown, target, first, last):
    """Blender's own timeline is the judge, so this moves the playhead."""
    path, worlds = shown.preview.paths["blender"], np.array(list(played(target, first, last, PHASES[::4])))
    assert shown.timing.keys == (first, last)
    assert_allclose(path.world[::4], worlds, atol=0.01)
    assert path.turn == pytest.approx(length_of(Rotation.from_matrix(worlds[:, :3, :3])), rel=0.02)
    assert path.turn > 10


@pytest.mark.parametrize("has_still_keys", [False, True])
def test_a_bone_that_ik_moves_is_shown_between_the_keys_of_its_control(bones, scene, has_still_keys):
    if has_still_keys:
        key(bones["Thigh"], "rotation_quaternion", dict.fromkeys((1, 25), (1, 0, 0, 0)))
    bpy.ops.trueup.toggle_preview()
    assert_is_played(outcome(), bones["Thigh"], 1, 9)
    for frame, keys in ((12, (9, 17)), (20, (17, 25)), (2, (1, 9))):
        scene.frame_set(frame)
        assert_is_played(outcome_at_once(), bones["Thigh"], *keys)


def test_nothing_wrong_is_shown_meanwhile_and_nothing_changes(bones):
    bones["Foot IK"].location.x = 0.3
    switches().show_paths, before = True, state()
    assert (outcome_at_once().preview, drawn()) == (None, [])
    assert "0.0°" not in said("paths")
    outcome()
    assert drawn()[0].ghosts
    assert (state(), list(bpy.data.scenes)) == (before, [bpy.context.scene])


@pytest.mark.parametrize("is_reported", [False, True])
def test_a_new_key_on_the_control_is_shown(bones, scene, is_reported):
    switches().show_paths = True
    outcome()
    key(bones["Foot IK"], "location", {9: (0.3, 0.2, 0.6)})
    if is_reported:
        bpy.context.view_layer.update()
    scene.frame_set(5)
    assert_is_played(outcome(), bones["Thigh"], 1, 9)


def test_hiding_the_preview_stops_the_work_and_leaves_no_scene(bones):
    switches().show_paths = True
    outcome_at_once()
    sampling.run_slice()
    switches().show_paths = False
    assert (sampling.run_slice(), len(bpy.data.scenes)) == (None, 1)


@pytest.mark.parametrize("cause", ["limit", "strip", "parent"])
def test_keys_that_something_else_changes_are_shown_as_they_play(target, cause):
    keyed(target, {1: (0, 0, 0), 21: (40, 0, 120)})
    if cause == "strip":
        push_down(target.id_data, "Swing")
    elif cause == "parent":
        target.id_data.parent = add("Lift")
        drive(target.id_data.parent, "location", 2, "frame / 10")
    else:
        limit = target.constraints.new("LIMIT_ROTATION")
        limit.use_limit_z, limit.max_z, limit.owner_space = True, 1.0, "LOCAL"
    assert_is_played(outcome(), target, 1, 21)


@pytest.mark.parametrize(("expression", "keys"), [("a", (3, 13)), ("frame / 20", (1, 40))])
def test_what_a_driver_turns_is_shown(target, expression, keys):
    key(lever := add("Lever"), "location", {3: (0, 0, 0), 13: (2, 0, 0)})
    drive(target, "rotation_euler", 2, expression, **({"a": (lever, "location[0]")} if expression == "a" else {}))
    activate(target)
    switches().show_paths = True
    assert_is_played(outcome(), target, *keys)


def test_a_rigid_body_gets_no_numbers():
    keyed(add_mesh("Crate"), {1: (0, 0, 0), 21: (40, 0, 120)})
    bpy.ops.rigidbody.object_add()
    assert outcome().preview is None
    assert "A rigid body moves it" in said("paths")
