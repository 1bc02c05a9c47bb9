"""Findings about the file itself: what Blender could not load or run, so that results may be wrong."""

from collections.abc import Iterator
from typing import Any

import bpy

from ...findings import Finding
from ..data.actions import animated_blocks


def health_findings() -> list[Finding]:
    return [*_missing_libraries(), *_blocked_drivers()]


def _missing_libraries() -> Iterator[Finding]:
    if not bpy.data.libraries:
        return
    lost: dict[Any, list[str]] = {library: [] for library in bpy.data.libraries if library.is_missing}
    for kind in ("objects", "collections", "meshes", "armatures", "actions", "curves", "node_groups"):
        for block in getattr(bpy.data, kind):
            if block.is_missing and block.library is not None:
                lost.setdefault(block.library, []).append(block.name)
    for library, names in lost.items():
        cause = "is missing" if library.is_missing else f"no longer holds {', '.join(sorted(names)[:3])}"
        yield Finding(
            "missing-library",
            "warning",
            None,
            None,
            None,
            f"The linked file {library.filepath} {cause}, so results may be wrong.",
            "Restore the file, or use File > External Data > Find Missing Files. Then save this one and open it again.",
        )


def _blocked_drivers() -> Iterator[Finding]:
    """Blender runs simple expressions without Python. It marks the file when it has refused another."""
    if not bpy.app.autoexec_fail:
        return
    for block in animated_blocks():
        blocked = [curve for curve in block.animation_data.drivers if _needs_python(curve)]
        if blocked:
            first = blocked[0]
            yield Finding(
                "driver-blocked",
                "warning",
                block.name if isinstance(block, bpy.types.Object) else None,
                None,
                None,
                f"{block.name} has {len(blocked)} driver(s) that cannot run while scripts are off, such as "
                f"{first.data_path}, so results may be wrong.",
                "If you trust the file, allow its scripts (--run-scripts).",
            )


def _needs_python(curve: Any) -> bool:
    driver = curve.driver
    return not curve.mute and driver.type == "SCRIPTED" and not driver.is_simple_expression
