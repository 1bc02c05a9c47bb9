"""Against values that Unity wrote."""

import json
import re

import numpy as np
from numpy.testing import assert_allclose

from support.rotations import degrees_apart
from trueup.unity import Matrix4x4, Quaternion, Vector3, batch


def test_euler_pairs(corpus):
    pairs = json.loads((corpus / "euler_pairs.json").read_text(encoding="utf-8"))["pairs"]
    angles, stored = (np.array([pair[key] for pair in pairs]) for key in ("euler", "quaternion"))
    ours = batch.euler_to_quaternion(angles)
    missed = np.minimum(np.abs(ours - stored).max(axis=1), np.abs(ours + stored).max(axis=1)) > 1e-5
    rounded = np.abs(np.abs(angles[:, 0]) - 89.98) < 0.01
    assert len(pairs) > 1000
    assert not (missed & ~rounded).any()
    assert degrees_apart(ours, stored) < 0.05
    assert degrees_apart(batch.euler_to_quaternion(batch.quaternion_to_euler(stored)), stored) < 0.05


def _argument(value):
    if isinstance(value, dict):
        return Quaternion.euler(value["euler"])
    return {3: Vector3, 4: Quaternion}[len(value)](*value) if isinstance(value, list) else value


def _check_call(function, inputs, output, precision):
    if function == "Matrix4x4.inverse":
        assert list(Matrix4x4.trs((1, 2, 3), Quaternion.euler(4, 5, 6), (1, 1, 0)).inverse) == output
    elif function == "Matrix4x4.lossyScale":
        mirrored = Matrix4x4.trs(Vector3.zero, Quaternion.euler(4, 5, 6), -Vector3.one)
        assert list(np.sign(mirrored.lossy_scale)) == output["signs"]
    elif function == "Matrix4x4.determinant":
        assert Matrix4x4.scale((5, 3, 2)).determinant == output
    elif function.startswith("Inspector"):
        assert degrees_apart(Quaternion.euler(inputs[0].inspector_angles), Quaternion.euler(output)) < 0.05
    elif function == "Quaternion.ToAngleAxis":
        assert abs(inputs[0].to_angle_axis()[0] - output["angle"]) < 0.05
    elif function == "Quaternion.eulerAngles":
        assert_allclose(inputs[0].euler_angles, output, atol=precision)
    else:
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", function.removeprefix("Quaternion.")).lower()
        ours = np.array(getattr(Quaternion, name)(*inputs))
        if precision == "qualitative":
            assert degrees_apart(ours, Quaternion.euler(output["euler"])) < 1e-6
        else:
            flip = -1 if ours.ndim and ours @ output < 0 else 1
            assert_allclose(ours * flip, output, atol=0 if precision == "exact" else precision)


def test_single_calls(corpus):
    calls = json.loads((corpus / "calls.json").read_text(encoding="utf-8"))["calls"]
    assert calls
    for call in calls:
        _check_call(call["function"], list(map(_argument, call["inputs"])), call["output"], call["precision"])
