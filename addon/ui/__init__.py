"""Panels, operators and overlays. They show what the other packages compute."""

from contextlib import ExitStack
from importlib import import_module
from types import ModuleType

import bpy

from .. import cli
from ..blender.state.remembered import forget_all
from .common import events, modal
from .common.base import TrueUpListRow, registrar
from .common.state import unsaved

# The classes of these modules whose names start with TRUEUP_ are registered in the order in which they are defined,
# so a parent panel must come before its children. Importing a module also makes it listen for its `events`.
_NAMES = (
    "sections",
    "common.overlay_options",
    "settings.properties",
    "settings.panels",
    "checking.switch",
    "workbench.fields",
    "workbench.panel",
    "transform.fields",
    "transform.panel",
    "findings.navigation",
    "findings.operators",
    "findings.panel",
    "live.hooks",
    "overlays.panel",
    "overlays.viewport",
    "preview.panel",
    "export.runner",
    "export.operators",
    "export.presets",
    "export.on_save",
    "export.on_save_panel",
    "export.move",
    "export.panel",
    "character.clip_rows",
    "character.clip_panel",
    "character.skeleton_panel",
    "character.humanoid_panel",
    "assets.properties",
    "assets.operators",
    "assets.panel",
    "inspect_fbx",
)
_MODULES = [import_module(f".{name}", __name__) for name in _NAMES]
_CLASSES = [kind for module in _MODULES for name, kind in vars(module).items() if name.startswith("TRUEUP_")]
_undo = ExitStack()


def register() -> None:
    _undo.callback(unsaved.clear)
    _undo.callback(forget_all)
    register_classes, unregister_classes = registrar(TrueUpListRow, *_CLASSES)
    register_classes()
    _undo.callback(unregister_classes)
    events.start_listening(_undo)
    # `modal` is the first to be unregistered, so that a running task ends while all else is there.
    modal.register()
    _undo.callback(modal.unregister)
    _undo.callback(bpy.utils.unregister_cli_command, bpy.utils.register_cli_command("trueup", cli.main))
    _let_bpy_go_at_exit(import_module("..", __name__))


def unregister() -> None:
    _undo.close()


def _let_bpy_go_at_exit(module: ModuleType) -> None:
    """The bpy wheel crashes at exit if the globals of a function that Blender holds still refer to it.

    Python clears the globals of every module that is alive then, so each module holds itself.
    """
    vars(module)["_itself"] = module
    for name, child in list(vars(module).items()):
        if isinstance(child, ModuleType) and child.__name__ == f"{module.__name__}.{name}":
            _let_bpy_go_at_exit(child)
