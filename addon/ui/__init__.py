"""Panels, operators and overlays. They show what the other packages compute."""

from typing import Any

import bpy

from .. import cli
from . import (
    clipboard_panel,
    export_operator,
    export_panel,
    fbx_panel,
    findings_operators,
    findings_panel,
    findings_state,
    overlay,
    overlay_panel,
    overlay_state,
    preview_operators,
    preview_panel,
    revision,
    route_panel,
    transform_fields,
    transform_panel,
    workbench_panel,
    workbench_state,
)

# A parent panel comes before its children.
_MODULES: tuple[Any, ...] = (
    revision,
    route_panel,
    transform_fields,
    transform_panel,
    findings_state,
    findings_operators,
    findings_panel,
    overlay_state,
    overlay_panel,
    preview_operators,
    preview_panel,
    workbench_state,
    workbench_panel,
    clipboard_panel,
    overlay,
    export_operator,
    export_panel,
    fbx_panel,
)
_commands: list[Any] = []


def register() -> None:
    for module in _MODULES:
        module.register()
    _commands.append(bpy.utils.register_cli_command("trueup", cli.main))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_commands.pop())
    for module in reversed(_MODULES):
        module.unregister()
