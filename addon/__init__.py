"""True Up: see Unity's numbers in Blender. Importing this package does not import bpy."""


def register() -> None:
    """Add the panels, the operators and the `trueup` command to Blender."""
    from . import ui

    ui.register()


def unregister() -> None:
    """Remove all that `register` added."""
    from . import ui

    ui.unregister()
