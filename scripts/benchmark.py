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
    print("| Work | True Up | Peer | Peer's | Peer ÷ True Up |\n|---|--:|---|--:|--:|")
    for what, ours, peer_name, peer, is_memory in figures:
        own, other = (_amount(value, is_memory) for value in (ours, peer))
        print(f"| {what} | {own} | {peer_name} | {other} | {peer / ours:.2f} |")


def _amount(value: float, is_memory: bool) -> str:
    if is_memory:
        return f"{value / 1e6:,.0f} MB"
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


if __name__ == "__main__":
    main()
