import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from support.rotations import degrees_apart, unity_euler
from support.scenes import add
from trueup import api
from trueup.clipboard import as_csharp, as_unity_text, read_pasted
from trueup.errors import PasteError
from trueup.unity import batch

PREFAB = """Transform:
  m_GameObject: {fileID: 100}
  m_LocalRotation: {x: 0, y: 0.7071068, z: 0, w: 0.7071068}
  m_LocalPosition: {x: 1, y: 2.5, z: -3}
  m_LocalScale: {x: 2, y: 2, z: 2}
  m_LocalEulerAnglesHint: {x: 0, y: 90, z: 0}
"""


@pytest.mark.parametrize(
    "text",
    [
        "Vector3(1,2.5,-3)",
        "(1.00, 2.50, -3.00)",
        "new Vector3(1f, 2.5F, -3f);",
        "NEW UnityEngine.Vector3( 1 , 25e-1 , −3 )",
        "new Vector3(z: -3, x: 1, y: 2.5f)",
        "{x: 1, y: 2.5, z: -3}",
        '{"x":1.0,"y":2.5,"z":-3.0}',
        "1 2.5 -3",
        "\ufeff 1\t2.5\t-3\r\n",
        "1\r\n2.5\r\n\r\n-3",
        "X 1 Y 2.5 Z -3",
        "1;2.5;-3",
        "transform.localPosition = new Vector3(1f, 2.5f, -3f);",
        PREFAB,
        PREFAB.replace("\n", "\r\n").upper(),
    ],
)
def test_a_position_as_people_copy_it(text):
    ((channel, value, in_world),) = read_pasted(text, "position", False)
    assert (channel, value.tolist(), in_world) == ("position", [1, 2.5, -3], False)


@pytest.mark.parametrize(
    "text",
    [
        "Vector3(0,90,0)",
        "Quaternion(0,0.707106769,0,0.707106769)",
        "(0.0, 0.7, 0.0, 0.7)",
        "Quaternion.Euler(0f, 90f, 0f)",
        "Quaternion.Euler(new Vector3(0, 90, 0))",
        "{w: 0.7071, x: 0, y: 0.7071, z: 0}",
        "0° 90° 0°",
        PREFAB,
    ],
)
def test_a_rotation_as_people_copy_it(text):
    (wanted,) = read_pasted(text, "rotation", False)
    assert degrees_apart(wanted.value, unity_euler((0, 90, 0)).as_quat()) < 1e-4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        ("1,5 2,5 3,5", "decimal points or separators"),
        ("(1,00, 2,00, 3,00)", "decimal points or separators"),
        ("1 2", "2 numbers"),
        ("Vector3(1,2,3,4)", "4 numbers, not 3"),
        ("1,,3", "missing"),
        ("{x: 1, x: 2, z: 3}", "each of x, y and z once"),
        ("(NaN, 0, 0)", "NaN"),
        ("1e99 0 0", "too large"),
        ("Vector3(1+1, 2, 3)", "not a number"),
        ("exit(1, 2, 3)", "not a Vector3"),
        ("__import__('os').getcwd()", "not a number"),
        ("Quaternion.Euler(1, 2, 3)", "a rotation, not a position"),
        ("0 0 0 0", "no rotation"),
        ("1 1 0 0  0 1 0 0  0 0 1 0  0 0 0 1", "not a position, a rotation and a scale"),
        (PREFAB * 2, "twice"),
        ("position: (0, 0, 0, 1)", "not three numbers"),
        ('UnityEditor.TransformWorldPlacementJSON:{"position":{"x":1,"y":2,"z":3}', "cut short"),
        ("1 " * 6000, "longer than"),
    ],
    ids=lambda text: text[:24],
)
def test_anything_else_is_refused_with_the_reason(text, cause):
    with pytest.raises(PasteError, match=cause):
        read_pasted(text, "position", False)


@given(st.lists(st.sampled_from([*"(){},;:. \n-e1xyzwf", "vector3", "position", "quaternion"]), max_size=30))
def test_any_text_gives_finite_values_or_a_reason(parts):
    try:
        values = read_pasted("".join(parts), "scale", False)
    except PasteError:
        return
    assert np.isfinite([wanted.value for wanted in values]).all()


@pytest.fixture
def node(scene):
    parent = add("Parent", location=(-1, 0, 0), scale=(2, 2, 2))
    add("Child", parent=parent, location=(0, 1.5, 1.25), degrees=(0, 0, 90), scale=(3, 3, 3))
    return api.inspect().nodes[1]


def test_unitys_own_forms(node):
    assert as_unity_text(node, "position", None, True) == "Vector3(1,2.5,-3)"
    assert as_unity_text(node, "rotation", None, True) == "Vector3(0,270,0)"
    assert as_unity_text(node, "quaternion", None, True) == "Quaternion(0,-0.7071068,0,0.7071068)"
    assert as_unity_text(node, "transform", None, False) == (
        'UnityEditor.TransformWorldPlacementJSON:{"position":{"x":1.0,"y":2.5,"z":-3.0},'
        '"rotation":{"x":0.0,"y":-0.7071068,"z":0.0,"w":0.7071068},"scale":{"x":3.0,"y":3.0,"z":3.0}}'
    )
    assert as_csharp(node, "position", None, False) == "new Vector3(0f, 1.25f, -1.5f)"


@pytest.mark.parametrize("in_world", [False, True])
@pytest.mark.parametrize("write", [as_unity_text, as_csharp])
@pytest.mark.parametrize("part", ["position", "rotation", "quaternion", "scale", "matrix", "transform"])
def test_what_is_copied_pastes_back(node, part, write, in_world):
    values = {
        False: {"position": node.local_position, "rotation": node.local_rotation, "scale": node.local_scale},
        True: {"position": node.position, "rotation": node.rotation, "scale": node.lossy_scale},
    }
    channel = {"matrix": None, "transform": None, "quaternion": "rotation"}.get(part, part)
    pasted = read_pasted(write(node, part, batch.trs(*values[in_world].values()), in_world), channel, in_world)
    assert len(pasted) == (1 if channel else 3)
    for name, value, world in pasted:
        sign = np.sign(value @ values[world][name])
        assert_allclose(value * (sign if name == "rotation" else 1), values[world][name], atol=1e-5)
