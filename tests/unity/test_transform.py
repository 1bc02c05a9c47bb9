import pytest

from support.rotations import degrees_apart
from trueup.unity import Matrix4x4, Quaternion, Space, Transform, Vector3

TURN = Quaternion.euler(20, 50, -70)


@pytest.fixture(params=[(2, 2, 2), (1, 2, 3), (-2, 2, 2)], ids=["even", "stretched", "mirrored"])
def child(request):
    parent = Transform((1, 2, 3), Quaternion.euler(10, 80, 5), request.param)
    return Transform((4, 0, 1), Quaternion.euler(30, 0, 40), (1, 0.5, 2), parent)


def test_world_is_parent_times_local(child):
    local = Matrix4x4.trs(child.local_position, child.local_rotation, child.local_scale)
    assert child.local_to_world_matrix == child.parent.local_to_world_matrix * local
    assert child.parent.children == (child,)


@pytest.mark.parametrize("name", ["position", "lossy_scale", "euler_angles", "local_euler_angles"])
def test_values_are_settable(child, name):
    setattr(child, name, (10, 20, 30))
    assert getattr(child, name) == Vector3(10, 20, 30)


@pytest.mark.parametrize("name", ["right", "up", "forward"])
def test_axes_are_settable(child, name):
    setattr(child, name, (0, 3, 4))
    assert getattr(child, name) == Vector3(0, 0.6, 0.8)


@pytest.mark.parametrize("kind", ["point", "vector", "direction"])
def test_each_conversion_has_its_inverse(child, kind):
    there = getattr(child, f"transform_{kind}")((1, 2, 2))
    assert getattr(child, f"inverse_transform_{kind}")(there) == Vector3(1, 2, 2)
    assert (there.magnitude == pytest.approx(3)) == (kind == "direction")


def test_a_mirrored_parent_mirrors_the_turn():
    child = Transform(local_rotation=Quaternion.euler(0, 30, 0), parent=Transform(local_scale=(-1, 1, 1)))
    assert child.rotation == Quaternion.euler(0, -30, 0)
    assert child.lossy_scale == Vector3(-1, 1, 1)


def test_a_new_parent_keeps_the_world_pose_or_the_local_one():
    parent, child = Transform((1, 2, 3), TURN, (2, 2, 2)), Transform((5, 5, 5), Quaternion.euler(9, 8, 7))
    before = child.local_to_world_matrix
    child.parent = parent
    assert child.local_to_world_matrix == before
    child.set_parent(None, world_position_stays=False)
    assert (child.lossy_scale, parent.children) == (Vector3.one / 2, ())
    with pytest.raises(ValueError, match="below itself"):
        parent.set_parent(Transform(parent=parent))


def test_turns_multiply_from_the_side_of_their_space(child):
    world = child.rotation
    child.rotate((20, 50, -70), Space.WORLD)
    assert degrees_apart(child.rotation, TURN * world) < 1e-6
    local = child.local_rotation
    child.rotate_axis(Vector3.up, 30)
    assert child.local_rotation == local * Quaternion.euler(0, 30, 0)


def test_moving_orbiting_and_aiming():
    moon = Transform((1, 0, 2), name="Moon")
    moon.rotate_around((1, 0, 0), Vector3.up, 90)
    assert (moon.position, moon.forward) == (Vector3(3, 0, 0), Vector3.right)
    moon.translate(Vector3.forward)
    moon.look_at(Transform())
    moon.look_at(moon.position)
    assert (moon.position, moon.forward) == (Vector3(4, 0, 0), Vector3.left)
    assert "Moon" in repr(moon)


def test_blending_uses_world_values():
    halfway = Transform.blend(Transform(), Transform(parent=Transform((2, 0, 0), TURN, (3, 3, 3))), 0.5)
    assert (halfway.position, halfway.local_scale) == (Vector3.right, Vector3.one * 2)
    assert halfway.rotation * halfway.rotation == TURN
