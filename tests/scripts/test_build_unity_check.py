"""The project with which users check us in Unity. Here ufbx stands in for Unity, and reads the files."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support.judges import read_with_ufbx
from support.new_projects import new_project, stamps

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "scripts" / "build_unity_check.py"


def build(*arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SCRIPT.parent)
        patch.setattr(sys, "argv", [SCRIPT.name, *map(str, arguments)])
        runpy.run_path(str(SCRIPT), run_name="__main__")


def numbers_in(text):
    return [float(found) for found in re.findall(r"-?\d+\.?\d*", text)]


def as_unity_turns(quaternion):
    """Unity mirrors a file's X axis."""
    return Rotation.from_quat(np.multiply(quaternion, (1, -1, -1, 1)))


def from_inspector(angles):
    return Rotation.from_euler("zxy", np.roll(angles, 1), degrees=True)


def test_the_values_are_those_that_ufbx_reads_from_the_project(tmp_path):
    build(project := tmp_path / "check", "--unity", "2022.3.62f1")
    assets, sheet = project / "Assets", (project / "CHECKS.txt").read_text(encoding="utf-8")
    checks = dict(re.findall(r"\d+\. \w+: (.+)\n +Should show: (.+)\n +If not: .+\n +Seen:", sheet))
    assert len(checks) == sheet.count("Should show")
    assert "Unity was not run" in sheet
    assert (project / "ProjectSettings" / "ProjectVersion.txt").read_text() == "m_EditorVersion: 2022.3.62f1\n"
    page = (ROOT / "docs" / "check-in-unity.md").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^\| `(\w+)`", page)) == {path.name[:-9] for path in assets.glob("*.fbx.meta")}

    def shown(where):
        [value] = (value for place, value in checks.items() if place.startswith(where))
        return value

    def judged(model, *moments):
        return read_with_ufbx(assets / f"{model}.fbx", moments or [(None, 0)])

    node = judged("Mirror")["nodes"]["Mirror/Mirrored"]
    position, angles, scale = np.reshape(numbers_in(shown("Mirror/Mirrored > Transform")), (3, 3))
    assert [*position * (-1, 1, 1), *scale] == pytest.approx(node["translation"] + node["scale"], abs=1e-3)
    assert (from_inspector(angles).inv() * as_unity_turns(node["rotation"])).magnitude() < 1e-4

    position, angles, _ = np.reshape(numbers_in(shown("Shot/View > Transform")), (3, 3))
    assert from_inspector(angles).apply((0, 0, 1)) == pytest.approx(-position / np.linalg.norm(position), abs=0.01)
    assert float(shown("Shot/View > Camera")) == pytest.approx(judged("Shot")["nodes"]["Shot/View"]["camera"]["lens"])

    nodes = judged("Hidden")["nodes"]
    for path in ("Hidden/Cover", "Hidden/Cover/Shown"):
        assert (shown(f"{path} > Mesh") == "ticked") == nodes[path]["visible"] == path.endswith("Shown")

    crate, collider = (judged("Crate")["nodes"][path] for path in ("Crate", "Crate/UBX_Crate"))
    by_first_face = [crate["materials"][slot] for slot in dict.fromkeys(crate["face_materials"])]
    assert shown("Crate > Mesh Renderer").split(", ") == by_first_face != crate["materials"]
    corners = np.multiply(collider["vertices"], (-1, 1, 1))
    box = [*corners.mean(axis=0), *np.ptp(corners, axis=0)]
    assert numbers_in(shown("Crate/UBX_Crate > Box")) == pytest.approx(box, abs=1e-4)

    signal = judged("Signal", ("Blink", 17 / 48), ("Blink", 18 / 48))
    [(_, start, stop)] = signal["takes"]
    assert numbers_in(shown("Signal > Animation tab > Length")) == pytest.approx([stop - start, signal["fps"]])
    heights = [pose["Step"]["translation"][1] for pose in signal["poses"]]
    assert numbers_in(shown("Signal/Step > Transform")) == pytest.approx(heights)

    [pose] = judged("Figure", ("Wag", 1))["poses"]
    angles = numbers_in(shown("Figure/Hips/Tail > Transform"))
    assert (from_inspector(angles).inv() * as_unity_turns(pose["Tail"]["rotation"])).magnitude() < 2e-3


@pytest.mark.parametrize("target", [".", "notes.txt", "game", "game/Assets", "game/Assets/Check"])
def test_a_place_that_holds_other_work_is_refused(tmp_path, capsys, target):
    (tmp_path / "notes.txt").write_text("mine")
    new_project(tmp_path / "game")
    before = stamps(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        build(tmp_path / target)
    assert "Nothing was written" in capsys.readouterr().err
    assert stamps(tmp_path) == before


@pytest.mark.parametrize("version", ["6", "2018.4.1f1", "2022.3.1f1\nother: 1"])
def test_a_version_that_is_none_is_refused(tmp_path, version):
    with pytest.raises(SystemExit, match="2"):
        build(tmp_path / "check", "--unity", version)
    assert not (tmp_path / "check").exists()
