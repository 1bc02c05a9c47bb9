"""Measures True Up beside its peers: `python scripts/benchmark.py [PART ...] [FILE ...]`."""

import argparse
import importlib
import os
import platform
import sys
from pathlib import Path

import bpy

PARTS = ("kernels", "panel", "overlay", "check", "live", "export", "again", "growth", "materials", "folder")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "arguments",
        nargs="*",
        metavar="PART or FILE",
        help=f"any of {', '.join(PARTS)}; default all. The part live also measures characters in .blend or .fbx files",
    )
    arguments = parser.parse_args().arguments
    files = [Path(each) for each in arguments if each.lower().endswith((".blend", ".fbx"))]
    parts = [each for each in arguments if Path(each) not in files] or (["live"] if files else PARTS)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part called {unknown.pop()}")
    if files and "live" not in parts:
        parser.error("only the part live takes files")
    if missing := [file for file in files if not file.is_file()]:
        parser.error(f"{missing[0]} is no file")
    runs = {part: importlib.import_module(f"benchmarks.{part}").run for part in parts}
    figures = [figure for part, run in runs.items() for figure in (run(files) if part == "live" else run())]
    print(f"\nbpy {bpy.app.version_string}, Python {platform.python_version()}, {platform.machine()}\n")
    print("| Work | True Up | Peer | Peer's | True Up ÷ peer |\n|---|--:|---|--:|--:|")
    for what, ours, peer_name, peer, is_memory in figures:
        our_amount, other = (_amount(value, is_memory) for value in (ours, peer))
        print(f"| {what} | {our_amount} | {peer_name} | {other} | {_ratio(ours / peer)} |")


def _ratio(value: float) -> str:
    return f"{value:.2f}" if value >= 0.1 else f"{value:.2g}"


def _amount(value: float, is_memory: bool) -> str:
    if is_memory:
        return f"{value / 1e6:,.0f} MB"
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


if __name__ == "__main__":
    main()
    # The bpy module hangs as it shuts down once Rigify has generated a rig.
    sys.stdout.flush()
    os._exit(0)
