"""Pieces of layout that several panels use."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...convert.evidence import is_certain
from ...convert.nodes import Node
from ...report.wording import number, numbers

# At a UI scale of 1, in pixels.
_CHARACTER_WIDTH = 5.9
_MARGINS, _ICON, _UNIT = 50, 22, 20
DIALOG_WIDTH, _DIALOG_CHARACTERS = 400, 64
SEVERITY_ICONS = {"error": "CANCEL", "warning": "ERROR", "note": "INFO"}


class Remark(NamedTuple):
    """The arguments of a `wrapped_label`."""

    text: str
    icon: str = "INFO"
    alert: bool = False


def ui_scale(context: Any) -> float:
    """The scale of the interface. Without a window Blender gives zero, which counts as one."""
    return context.preferences.system.ui_scale or 1.0


def wrapped_label(
    layout: Any,
    context: Any,
    text: str,
    icon: str = "NONE",
    alert: bool = False,
    *,
    most_lines: int | None = None,
    units: int | None = None,
) -> bool:
    """Draw a label on as many lines as it needs, and return whether all of it fitted in `most_lines`.

    The label is as wide as the region, or as a popover that is `units` wide.
    """
    width = units * _UNIT if units else (context.region.width if context.region else 300) / ui_scale(context)
    width -= _MARGINS + _ICON * (icon != "NONE")
    lines = _lines(text, max(int(width / _CHARACTER_WIDTH), 12))
    is_whole = most_lines is None or len(lines) <= most_lines
    if not is_whole:
        *first_lines, last_line = lines[:most_lines]
        lines = [*first_lines, f"{last_line}…"]
    column = layout.column(align=True)
    column.scale_y, column.alert = 0.8, alert
    for index, line in enumerate(lines):
        column.label(text=line, icon=icon if index == 0 or icon == "NONE" else "BLANK1", translate=False)
    return is_whole


@lru_cache(maxsize=256)
def _lines(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width)


def fixed_height(layout: Any, rows: float) -> Any:
    """A column that takes this many rows whatever it holds, so that the controls below it stay where they are."""
    column = layout.column()
    column.ui_units_y = rows
    # Blender skips a layout that holds nothing.
    return column.column()


def cells(layout: Any, texts: Sequence[str]) -> None:
    """Draw texts in even columns, aligned to the right."""
    row = layout.grid_flow(row_major=True, columns=len(texts), even_columns=True, align=True)
    for text in texts:
        cell = row.row()
        cell.alignment = "RIGHT"
        cell.label(text=text, translate=False)


def number_rows(layout: Any, rows: Iterable[Sequence[float]], digits: int = 3, headings: Sequence[str] = ()) -> None:
    """Draw a table of numbers that cannot be edited."""
    column = layout.box().column(align=True)
    if headings:
        titles = column.row()
        titles.active = False
        cells(titles, headings)
    for values in rows:
        cells(column, [number(value, digits) for value in values])


def named_value(layout: Any, name: str, text: str) -> None:
    row = layout.split(factor=0.3, align=True)
    row.label(text=name)
    row.label(text=text, translate=False)


def node_values(layout: Any, node: Node, in_world: bool = False) -> None:
    column = layout.column(align=True)
    column.scale_y = 0.85
    named_value(column, "Position", numbers(node.position if in_world else node.local_position))
    named_value(column, "Rotation", numbers(node.euler if in_world else node.local_euler, 2))
    named_value(column, "Scale", numbers(node.lossy_scale if in_world else node.local_scale))


def node_remarks(node: Node) -> Iterator[Remark]:
    """The doubts and notes about a node's values. Only a NaN or an infinity is shown in red."""
    if not node.certain:
        is_broken = not all(map(math.isfinite, (*node.position, *node.local_scale, *node.local_euler)))
        yield Remark(f"Not certain: {node.evidence}.", "QUESTION", alert=is_broken)
    for note in node.notes:
        yield Remark(note.message, "INFO" if is_certain(note.evidence) else "BLANK1")


def split_layout(layout: Any) -> Any:
    """Names on the left and fields on the right, as in Blender's own panels."""
    layout.use_property_split, layout.use_property_decorate = True, False
    return layout


def dialog_text(layout: Any, text: str, icon: str = "NONE") -> None:
    column = layout.column(align=True)
    column.scale_y = 0.85
    for index, line in enumerate(textwrap.wrap(text, _DIALOG_CHARACTERS)):
        column.label(text=line, icon=icon if index == 0 or icon == "NONE" else "BLANK1", translate=False)
