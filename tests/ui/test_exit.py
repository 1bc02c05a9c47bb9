import subprocess
import sys

import pytest

SCRIPT = """
import bpy, trueup, trueup.api
trueup.register()
bpy.context.window_manager.trueup_overlays.show_axes = True
bpy.ops.trueup.check()
"""


@pytest.mark.parametrize("ending", ["", "trueup.unregister()"])
def test_a_script_that_registers_the_addon_ends_cleanly(ending):
    done = subprocess.run([sys.executable, "-c", SCRIPT + ending], capture_output=True, timeout=30)
    assert (done.returncode, done.stderr) == (0, b"")
