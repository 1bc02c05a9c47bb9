"""Panels, operators and overlays. They show what the other packages compute."""

import sys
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
    _let_bpy_go_at_exit()


def unregister() -> None:
    bpy.utils.unregister_cli_command(_commands.pop())
    for module in reversed(_MODULES):
        module.unregister()


def _let_bpy_go_at_exit() -> None:
    """The bpy wheel crashes at exit if the globals of a function that Blender holds still refer to it.

    Python clears the globals of every module that is alive then, so each module holds itself.
    """
    package = __name__.removesuffix("ui")
    for name, module in list(sys.modules.items()):
        if name.startswith(package):
            vars(module)["_itself"] = module
