"""The math against calls that were recorded in Unity 6."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.rotations import degrees_apart
from support.unity6 import recorded
from trueup.unity import Matrix4x4, Quaternion, Transform, Vector3, batch


def by_columns(entries):
    return Matrix4x4(*np.reshape(entries, (4, 4)))


ROTATIONS = {
    "AngleAxis": Quaternion.angle_axis,
    "Euler": Quaternion.euler,
    "FromToRotation": Quaternion.from_to_rotation,
    "Lerp": Quaternion.lerp,
    "LookRotation": Quaternion.look_rotation,
    "Matrix.rotation": lambda entries: by_columns(entries).rotation,
    "Slerp": Quaternion.slerp,
    "SlerpUnclamped": Quaternion.slerp_unclamped,
    "TRS.rotation": lambda rotation, scale: Matrix4x4.trs(Vector3.zero, rotation, scale).rotation,
}
VECTORS = {
    "Inverse": Quaternion.inverse,
    "Matrix.lossyScale": lambda entries: by_columns(entries).lossy_scale,
    "TRS.lossyScale": lambda rotation, scale: Matrix4x4.trs(Vector3.zero, rotation, scale).lossy_scale,
    "Vector3.Slerp": Vector3.slerp,
}
ANGLES = {
    "eulerAngles": batch.quaternion_to_euler,
    "Euler.eulerAngles": lambda angles: Quaternion.euler(angles).euler_angles,
}
DECIDED_BY_ROUNDING = "matrix rotation, scale -s"


def assert_same_angles(ours, theirs):
    """X alone gets the wider margin: near the pole, 32 bits hold it no better."""
    assert (np.abs((np.subtract(ours, theirs) + 180) % 360 - 180) < (0.03, 0.01, 0.01)).all(), (ours, theirs)


def test_every_call(corpus):
    groups = recorded(corpus, "math")["groups"]
    del groups[DECIDED_BY_ROUNDING]
    assert sum(len(group["rows"]) for group in groups.values()) > 300
    for name, group in groups.items():
        call = group["call"]
        for *arguments, result in group["rows"]:
            ours = np.array((ROTATIONS | VECTORS | ANGLES)[call](*arguments))
            if call in ROTATIONS:
                assert degrees_apart(ours, result) < 0.01, (name, arguments)
            elif call in ANGLES:
                assert_same_angles(ours, result)
            else:
                assert_allclose(ours, result, atol=2e-5 * np.abs(result).max(), err_msg=name)


def test_an_even_mirror_gives_one_of_the_equally_near_rotations(corpus):
    for rotation, scale, result in recorded(corpus, "math")["groups"][DECIDED_BY_ROUNDING]["rows"]:
        ours = ROTATIONS["TRS.rotation"](rotation, scale)
        assert degrees_apart(ours, rotation) == pytest.approx(degrees_apart(result, rotation), abs=0.01)


def test_inspector_and_script_angles(corpus):
    rows = recorded(corpus, "inspector")
    for given, hint, order, shown in rows["inspector"]:
        assert_allclose(batch.inspector_angles(Quaternion.euler(given), hint, order), shown, atol=0.01)
    for given, read in rows["eulerAngles"]:
        assert_same_angles(Quaternion.euler(given).euler_angles, read)


def transform(position, angles, scale, parent=None):
    return Transform(position, Quaternion.euler(angles), scale, parent)


def assert_same_pose(ours, theirs):
    assert_allclose([ours[0], ours[2]], [theirs[0], theirs[2]], atol=1e-5)
    assert degrees_apart(ours[1], theirs[1]) < 0.01


def test_world_values_below_mirrors_and_a_new_parent(corpus):
    rows = recorded(corpus, "transforms")
    for chain, *world in rows["chains"]:
        last = None
        for link in chain:
            last = transform(*link, last)
        assert_same_pose((last.position, last.rotation, last.lossy_scale), world)
    for parent, values, *local in rows["reparent"]:
        child = transform(*values)
        child.set_parent(transform(*parent))
        assert_same_pose((child.local_position, child.local_rotation, child.local_scale), local)
