import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from trueup.version import VERSION

ROOT = Path(__file__).parents[2]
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
    script = ROOT / "scripts" / "build_extension.py"
    subprocess.run([sys.executable, script, "--out-dir", tmp_path], check=True, timeout=100)
    call = [sys.executable, "-c", INSTALL, *tmp_path.glob("*.zip"), tmp_path / "cube.fbx"]
    environment = {**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path / "user")}
    done = subprocess.run(call, env=environment, capture_output=True, text=True, timeout=100)
    assert "installed and removed" in done.stdout, done.stderr
    assert (tmp_path / "cube.fbx").is_file()


def test_the_code_keeps_the_rules_of_blenders_extensions_platform():
    threads = r"^\s*(import|from) (threading|_thread|concurrent|multiprocessing|asyncio)\b"
    search_path = r"sys\.(path|meta_path|modules(?!\.get\())"
    for path in (ROOT / "addon").rglob("*.py"):
        assert not re.search(f"{threads}|{search_path}", path.read_text(encoding="utf-8"), re.MULTILINE), path


def test_reports_state_the_manifests_version():
    assert tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))["version"] == VERSION
