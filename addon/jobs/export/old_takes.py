"""Names an export's takes as Blender's own exporter does, or as the file that it replaces has them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...blender.animation.take_names import named_takes, stock_take_names
from ...settings import Settings

if TYPE_CHECKING:
    import bpy


def with_takes_of_route(settings: Settings, objects: "Sequence[bpy.types.Object]") -> Settings:
    """Blender's exporter writes strips and actions, while Unity's own call of it writes the timeline."""
    if settings.stock is None or settings.stock.route != "fbx":
        return settings
    return with_takes(settings, stock_take_names(objects), objects)


def with_takes(settings: Settings, names: Sequence[str], objects: "Sequence[bpy.types.Object]") -> Settings:
    """A clip list, strips alone or no clips at all are the artist's own choice, and stay."""
    if settings.clips not in ("scene", "actions", "all"):
        return settings
    takes = tuple(named_takes(names, objects, strips_first=settings.stock is not None))
    if not takes or (takes[0].kind == "timeline" and settings.clips != "scene"):
        return settings
    plays_timeline = takes[0].kind == "timeline"
    return replace(
        settings, named_takes=takes, clips="all" if settings.clips == "scene" and not plays_timeline else settings.clips
    )
