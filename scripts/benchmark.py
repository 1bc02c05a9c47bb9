"""Measures True Up beside its peers: `python scripts/benchmark.py [PART ...]`."""

import argparse
import importlib
import platform

import bpy

PARTS = ("kernels", "panel", "overlay", "check", "export", "folder")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default all")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part called {unknown.pop()}")
    figures = [figure for part in parts for figure in importlib.import_module(f"benchmarks.{part}").run()]
    print(f"\nbpy {bpy.app.version_string}, Python {platform.python_version()}, {platform.machine()}\n")
    print("| Work | True Up | Peer | Peer's time | Peer ÷ True Up |\n|---|--:|---|--:|--:|")
    for what, ours, peer_name, peer in figures:
        print(f"| {what} | {ours * 1000:,.2f} ms | {peer_name} | {peer * 1000:,.2f} ms | {peer / ours:.2f} |")


if __name__ == "__main__":
    main()
