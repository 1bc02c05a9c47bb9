"""Readers and recorded values that we did not write."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

from .rotations import degrees_apart


def read_with_ufbx(path, moments=((None, 0),)):
    judge = Path(__file__).with_name("ufbx_judge.py")
    done = subprocess.run([sys.executable, "-P", judge, path, json.dumps(moments)], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def recorded_imports(corpus):
    return [json.loads(path.read_text(encoding="utf-8")) for path in sorted((corpus / "imports").glob("*.json"))]


def assert_as_recorded(node, recorded):
    """`node` has the JSON report's fields."""
    for name in ("position", "scale"):
        wanted = np.array(recorded[f"unity_local_{name}"])
        assert (np.abs(node[f"local_{name}"] - wanted) <= 2e-4 * np.maximum(1, np.abs(wanted))).all(), node
    ours, wanted = np.array(node["local_rotation"]), recorded["unity_local_rotation_xyzw"]
    assert min(np.abs(ours - wanted).max(), np.abs(ours + wanted).max()) <= 2e-4, node


def assert_same_nodes(ours, theirs, tolerance=2e-4):
    by_path = {node.path: node for node in theirs}
    assert sorted(node.path for node in ours) == sorted(node.path for node in theirs)
    for node in ours:
        other = by_path[node.path]
        for name in ("local_position", "local_scale"):
            assert_allclose(getattr(node, name), getattr(other, name), tolerance, tolerance, err_msg=node.path)
        assert degrees_apart(node.local_rotation, other.local_rotation) < 0.01, node.path
