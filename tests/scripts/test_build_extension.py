import os
import subprocess
import sys
from pathlib import Path

INSTALL = """
import sys, bpy
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
assert "trueup" not in sys.modules
assert bpy.ops.trueup.export_fbx(filepath=sys.argv[2]) == {"FINISHED"}
assert hasattr(bpy.types, "TRUEUP_PT_transform")
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.trueup")
assert not [name for name in dir(bpy.types) if name.startswith("TRUEUP")]
print("installed and removed", flush=True)
import os; os._exit(0)
"""


def test_the_zip_installs_into_a_clean_blender_and_exports(tmp_path):
    script = Path(__file__).parents[2] / "scripts" / "build_extension.py"
    subprocess.run([sys.executable, script, "--out-dir", tmp_path], check=True, timeout=100)
    call = [sys.executable, "-c", INSTALL, *tmp_path.glob("*.zip"), tmp_path / "cube.fbx"]
    environment = {**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path / "user")}
    done = subprocess.run(call, env=environment, capture_output=True, text=True, timeout=100)
    assert "installed and removed" in done.stdout, done.stderr
    assert (tmp_path / "cube.fbx").is_file()
