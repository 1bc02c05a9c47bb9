"""Panels, operators and overlays. They show what the other packages compute.

Each folder lists the `MODULES` that register something, a parent panel before its children.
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
    checking,
    common,
    export,
    findings,
    inspect_fbx,
    live,
    overlays,
    preview,
    sections,
    settings,
    transform,
    workbench,
)
from .common import modal, state
from .common.state import unsaved

_FOLDERS = (
    common,
    settings,
    checking,
    workbench,
    transform,
    findings,
    live,
    as_in_unity,
    overlays,
    preview,
    export,
    character,
    assets,
)
# `modal` is the first to be unregistered, so that a running task ends while all else is there.
_MODULES = (state, sections, *(module for folder in _FOLDERS for module in folder.MODULES), inspect_fbx, modal)


@dataclass
class _CommandLine:
    handle: Any = None


def register() -> None:
    for module in _MODULES:
        module.register()
    unsaved[_CommandLine].handle = bpy.utils.register_cli_command("trueup", cli.main)
    _let_bpy_go_at_exit(importlib.import_module("..", __name__))


def unregister() -> None:
    bpy.utils.unregister_cli_command(unsaved[_CommandLine].handle)
    for module in reversed(_MODULES):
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
