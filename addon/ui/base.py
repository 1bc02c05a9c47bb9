"""What the panels and operators share."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import bpy

from ..report.wording import number as number

# At a UI scale of 1, in pixels.
_CHARACTER_WIDTH = 6.1
_MARGINS = 72


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "True Up"


def ui_scale(context: Any) -> float:
    """Without a window Blender gives zero."""
    return context.preferences.system.ui_scale or 1.0


def wrapped_label(layout: Any, context: Any, text: str, icon: str = "NONE") -> None:
    """A label on as many lines as the region's width needs."""
    width = (context.region.width if context.region else 300) / ui_scale(context) - _MARGINS
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(_lines(text, max(int(width / _CHARACTER_WIDTH), 12))):
        column.label(text=line, icon=icon if number == 0 or icon == "NONE" else "BLANK1", translate=False)


@lru_cache(maxsize=256)
def _lines(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width)


def number_rows(layout: Any, rows: Iterable[Sequence[float]], digits: int = 3) -> None:
    """Numbers to read, not to edit, in even columns."""
    column = layout.box().column(align=True)
    for values in rows:
        row = column.split(factor=1 / len(values), align=True)
        for value in values:
            cell = row.row()
            cell.alignment = "RIGHT"
            cell.label(text=number(value, digits), translate=False)


def redraw(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def registrar(*classes: Any) -> tuple[Callable[[], None], Callable[[], None]]:
    """`register` and `unregister` for these classes."""
    factory: Any = bpy.utils.register_classes_factory
    return factory(classes)
