"""Lets each file open with the overlays off and the list of findings unfiltered.

Those switches are on the window manager, which outlives a file.
"""

from typing import Any

import bpy
from bpy.app.handlers import persistent

_GROUPS = ("trueup_overlays", "trueup_findings", "trueup_workbench")


@persistent
def _reset_switches(*_: object) -> None:
    manager: Any = bpy.context.window_manager
    for group in (getattr(manager, name) for name in _GROUPS):
        for prop in group.bl_rna.properties:
            if prop.is_runtime and prop.type != "COLLECTION":
                group.property_unset(prop.identifier)


def register() -> None:
    bpy.app.handlers.load_post.append(_reset_switches)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(_reset_switches)
