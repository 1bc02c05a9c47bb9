"""Nodes as the rows of a table, with their notes as numbered footnotes."""

from collections.abc import Sequence

from ..convert.nodes import Node, Note
from .wording import numbers, printable

HEADINGS = ("Name", "Position", "Rotation", "Scale", "Notes")

_DEEPEST_INDENT = 24


def node_table(nodes: Sequence[Node]) -> tuple[list[tuple[str, ...]], list[str]]:
    """The rows, and the footnotes. A `?` marks a row that is not certain."""
    notes: dict[Note, int] = {}
    rows: list[tuple[str, ...]] = []
    for node in nodes:
        marks = [f"[{notes.setdefault(note, len(notes) + 1)}]" for note in node.notes]
        rows.append(
            (
                "  " * min(node.depth, _DEEPEST_INDENT) + printable(node.name),
                numbers(node.local_position),
                numbers(node.local_euler, 3),
                numbers(node.local_scale),
                " ".join(marks if node.certain else [f"? {node.evidence}", *marks]),
            )
        )
    return rows, [f"[{number}] {printable(note.message)}" for note, number in notes.items()]
