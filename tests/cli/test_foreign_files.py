"""Old `.blend` files and other programs' FBX files, from Debian's package assimp-testmodels."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.commands import codes, report
from support.judges import read_with_ufbx

MODELS = Path("/usr/share/assimp/models")
pytestmark = pytest.mark.skipif(not MODELS.is_dir(), reason="assimp-testmodels is not installed")


def test_files_from_blender_2_7_export_and_verify(tmp_path):
    _, files = report("export", *MODELS.glob("BLEND/*_27?.blend"), "--out-dir", tmp_path)
    assert len(files) >= 3
    for name, file in files.items():
        assert (file["error"], "export-mismatch" in codes(file)) == (None, False), name


def test_other_exporters_files_have_the_sizes_that_ufbx_reads():
    _, files = report("inspect", MODELS / "FBX")
    readable = [file for file in files.values() if not file["error"]]
    # ufbx refuses one of the files too.
    assert len(readable) >= max(len(files) - 1, 5)
    for file in readable:
        read = read_with_ufbx(file["path"])
        theirs = {node["name"]: np.array(node["world"])[:3, 3] * read["metres"] for node in read["nodes"].values()}
        assert {node["name"] for node in file["nodes"]} == theirs.keys()
        for node in file["nodes"] if not read["takes"] else ():
            assert_allclose(np.linalg.norm(node["position"]), np.linalg.norm(theirs[node["name"]]), 1e-5, 1e-6)
