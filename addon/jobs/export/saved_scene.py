"""What Export on Save sends to its background Blender. The command line imports it, so it needs no bpy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SavedScene:
    """What the artist's Blender tells the background one about a save."""

    scene: str
    view_layer: str
    version: str
    """The `saved_version` of the `.blend`."""
    destinations: list[str]
    """Those that are agreed."""
    driver_functions: list[str]
    permit: str
    """An empty file. The export deletes it before it replaces any file, and a later save deletes it to cancel.

    Only one of the two can succeed, so an export is never killed while it is replacing files.
    """
