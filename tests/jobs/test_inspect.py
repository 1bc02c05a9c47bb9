"""The pose that `inspect` shows."""

import pytest

from support.judges import assert_same_nodes
from support.scenes import add, add_mesh, add_rig, drive, key, push_down, state
from trueup import api


@pytest.mark.parametrize("route", ["clean", "fbx", "blend", "gltf"])
@pytest.mark.parametrize("driven", [False, True])
def test_an_object_that_is_disabled_at_the_frame_is_right_or_marked(scene, route, driven):
    ghost = add_mesh("Ghost")
    key(ghost, "location", {0: (0, 0, 0), 30: (3, 0, 0)}, "LINEAR")
    if driven:
        drive(ghost, "hide_viewport", -1, "10 <= frame < 25")
    else:
        key(ghost, "hide_viewport", {1: False, 10: True, 25: False})
    for playhead in (1, 15):
        scene.frame_set(playhead)
        before = state()
        hidden, shown = (api.inspect(route=route, frame=frame).nodes[0] for frame in (20, 28))
        assert state() == before
        assert (shown.position[0], shown.certain) == (pytest.approx(-2.8), True)
        assert hidden.certain == (route == "clean")
        assert not hidden.certain or hidden.position[0] == pytest.approx(-2)


@pytest.mark.parametrize("options", [{}, {"frame": 3}, {"clips": "actions"}])
def test_a_rig_that_was_left_in_rest_position_shows_its_clip(scene, options):
    rig = add_rig("Rig")
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 1, 0, 0), 5: (1, 0, 1, 0)})
    posed = api.inspect(**options).nodes
    rig.data.pose_position = "REST"
    assert_same_nodes(api.inspect(**options).nodes, posed)
    assert rig.data.pose_position == "REST"


def test_it_rests_as_the_first_clip_starts(scene):
    key(door := add("Door"), "location", {1: (1, 0, 0), 11: (2, 0, 0)}, "LINEAR")
    push_down(door, "Slide", action_frame_start=6)
    assert api.inspect(clips="nla").nodes[0].position[0] == pytest.approx(-1.5)
    assert api.inspect(clips="actions").nodes[0].position[0] == pytest.approx(-1)
