"""Builds and validates the extension zip with Blender's own tool: `python scripts/build_extension.py`."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parent.parent


def build(out_dir: Path) -> Path:
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    archive = out_dir.absolute() / f"{manifest['id']}-{manifest['version']}.zip"
    out_dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        # The manifest must lie beside the package's __init__.py.
        staged = shutil.copytree(ROOT / "addon", Path(folder, "trueup"), ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("blender_manifest.toml", "LICENSE"):
            shutil.copy(ROOT / name, staged)
        _extension_tool("build", "--source-dir", str(staged), "--output-filepath", str(archive))
    _extension_tool("validate", str(archive))
    return archive


def _extension_tool(*arguments: str) -> None:
    tool = Path(bpy.utils.system_resource("SCRIPTS"), "addons_core", "bl_pkg", "cli", "blender_ext.py")
    subprocess.run([sys.executable, str(tool), *arguments], check=True, stdout=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out-dir", type=Path, default=ROOT / "dist", help="where the zip goes; default dist/")
    print(build(parser.parse_args().out_dir))
