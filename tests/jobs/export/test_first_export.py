"""The first export in a process does no work that later ones are spared."""

import subprocess
import sys

SCRIPT = """
import os, sys
import bpy
from trueup import api

before = set(sys.modules)
assert api.export(sys.argv[1]).proofs[0].matches
print("imported:", sorted(name for name in sys.modules.keys() - before if name.startswith("trueup")), flush=True)
os._exit(0)
"""


def test_it_imports_none_of_our_modules(tmp_path):
    command = [sys.executable, "-c", SCRIPT, tmp_path / "cube.fbx"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "imported: []" in done.stdout, done.stdout + done.stderr
