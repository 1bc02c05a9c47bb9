"""The demo, run as the README says."""

import subprocess
import sys
from pathlib import Path

DEMO = Path(__file__).parents[2] / "scripts" / "demo.py"


def run_demo(folder):
    return subprocess.run([sys.executable, DEMO], cwd=folder, capture_output=True, text=True, timeout=200)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_tells_what_arrived_and_a_second_run_overwrites_nothing(tmp_path):
    done, demo = run_demo(tmp_path), tmp_path / "demo"
    assert done.returncode == 0, done.stderr
    said = " ".join(done.stdout.split())
    assert "clip Walk loops, calls Footstep at 25%, calls Footstep at 75%" in said
    assert (said.count("Warning:"), said.count("Note:"), said.count("read back")) == (1, 0, 2)
    assets = demo / "Game" / "Assets"
    for name in ("Crate.fbx", "Crate.prefab", "Materials/Wood.mat", "Textures/Planks.png", "Robot.fbx"):
        assert (name in said, (assets / name).is_file()) == (True, True), name
    assert "BoxCollider" in (assets / "Crate.prefab").read_text(encoding="utf-8")
    assert "euler-flip" in (demo / "report.html").read_text(encoding="utf-8")

    (demo / "art" / "Crate.blend").write_bytes(b"an artist's work")
    before = contents(demo)
    assert str(Path("demo", "run-2", "report.html")) in run_demo(tmp_path).stdout
    assert before.items() < contents(demo).items()
