"""Findings about the file itself: what Blender could not load or run, so that results may be wrong."""

from collections.abc import Iterator
from typing import Any

import bpy

from ... import rules
from ...findings import Finding
from ..data.actions import animated_data_blocks


def health_findings() -> list[Finding]:
    return [*_missing_libraries(), *_blocked_drivers()]


def _missing_libraries() -> Iterator[Finding]:
    if not bpy.data.libraries:
        return
    lost: dict[Any, list[str]] = {library: [] for library in bpy.data.libraries if library.is_missing}
    for kind in ("objects", "collections", "meshes", "armatures", "actions", "curves", "node_groups"):
        for data_block in getattr(bpy.data, kind):
            if data_block.is_missing and data_block.library is not None:
                lost.setdefault(data_block.library, []).append(data_block.name)
    for library, names in lost.items():
        cause = "is missing" if library.is_missing else f"no longer holds {', '.join(sorted(names)[:3])}"
        yield rules.MISSING_LIBRARY.finding(f"The linked file {library.filepath} {cause}, so results may be wrong.")


def _blocked_drivers() -> Iterator[Finding]:
    """Find the drivers that need Python while scripts are off. Blender runs simple expressions without Python."""
    if not bpy.app.autoexec_fail:
        return
    for data_block in animated_data_blocks():
        if blocked := list(filter(_needs_python, data_block.animation_data.drivers)):
            drivers = "a driver" if len(blocked) == 1 else f"{len(blocked):,} drivers"
            message = (
                f"{data_block.name} has {drivers} that cannot run while scripts are off, such as the one on "
                f"{blocked[0].data_path}, so results may be wrong."
            )
            object_name = data_block.name if isinstance(data_block, bpy.types.Object) else None
            yield rules.DRIVER_BLOCKED.finding(message, object_name)


def python_drivers() -> Iterator[Any]:
    """The drivers in the file that need Python."""
    for data_block in animated_data_blocks():
        yield from (curve.driver for curve in data_block.animation_data.drivers if _needs_python(curve))


def _needs_python(curve: Any) -> bool:
    driver = curve.driver
    return not curve.mute and driver.type == "SCRIPTED" and not driver.is_simple_expression
