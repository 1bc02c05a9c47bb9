"""Panels, operators and overlays. They show what the other packages compute.

Each folder lists its own `modules`, a parent panel before its children. It imports them only when asked, since
the folders use each other's modules.
"""

import importlib
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import bpy

from .. import cli
from . import (
    as_in_unity,
    assets,
    character,
    export,
    findings,
    inspect_fbx,
    live,
    modal,
    next_file,
    overlays,
    preview,
    revision,
    settings,
    transform,
    undo,
    viewing,
    workbench,
)
from .state import unsaved

_FOLDERS = (
    settings,
    workbench,
    transform,
    findings,
    live,
    overlays,
    as_in_unity,
    preview,
    export,
    character,
    assets,
    inspect_fbx,
)


@dataclass
class _CommandLine:
    handle: Any = None


def _modules() -> list[ModuleType]:
    """`modal` is the first to be unregistered, so that a running task ends while all else is there."""
    from . import sections

    of_folders = (module for folder in _FOLDERS for module in folder.modules())
    return [revision, undo, viewing, next_file, sections, *of_folders, modal]


def register() -> None:
    for module in _modules():
        module.register()
    unsaved[_CommandLine].handle = bpy.utils.register_cli_command("trueup", cli.main)
    _let_bpy_go_at_exit(importlib.import_module("..", __name__))


def unregister() -> None:
    bpy.utils.unregister_cli_command(unsaved[_CommandLine].handle)
    for module in reversed(_modules()):
        module.unregister()
    unsaved.clear()


def _let_bpy_go_at_exit(module: ModuleType) -> None:
    """The bpy wheel crashes at exit if the globals of a function that Blender holds still refer to it.

    Python clears the globals of every module that is alive then, so each module holds itself.
    """
    vars(module)["_itself"] = module
    for name, child in list(vars(module).items()):
        if isinstance(child, ModuleType) and child.__name__ == f"{module.__name__}.{name}":
            _let_bpy_go_at_exit(child)
