"""The CSV report: a row for each node from `inspect`, and for each finding from the other commands."""

import csv
import io
import math
from collections.abc import Iterator

from ..results import Result
from .run import Run
from .wording import printable

_VECTORS = {
    "local_position": "xyz",
    "local_euler": "xyz",
    "local_rotation": "xyzw",
    "local_scale": "xyz",
    "position": "xyz",
    "rotation": "xyzw",
}
_NODE_COLUMNS = (
    *("name", "parent", "kind", "path"),
    *(f"{name}_{axis}" for name, axes in _VECTORS.items() for axis in axes),
    *("evidence", "notes"),
)
_FINDING_COLUMNS = ("severity", "code", "object", "bone", "first_frame", "last_frame", "message", "fix")
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def as_csv(run: Run) -> str:
    """The report as CSV. A file with nothing to list still has one row."""
    inspected = run.command == "inspect"
    columns, rows_of = (_NODE_COLUMNS, _node_rows) if inspected else (_FINDING_COLUMNS, _finding_rows)
    text = io.StringIO()
    # Quoting all text keeps a name whole where a spreadsheet splits on semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    csv.writer(text).writerow(("file", "status", "error", *columns))
    for file in run.files:
        for row in list(rows_of(file.result)) or [(None,) * len(columns)]:
            writer.writerow(map(_cell, (file.path, file.status, file.error, *row)))
    return text.getvalue()


def _node_rows(result: Result) -> Iterator[tuple[object, ...]]:
    for node in result.nodes:
        values = (value for name in _VECTORS for value in getattr(node, name))
        notes = " ".join(note.code for note in node.notes)
        yield node.name, node.parent, node.kind, node.path, *values, node.evidence, notes


def _finding_rows(result: Result) -> Iterator[tuple[object, ...]]:
    for finding in result.findings:
        frames = finding.frames or (None, None)
        yield finding.severity, finding.code, finding.object, finding.bone, *frames, finding.message, finding.fix


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 9) + 0.0 if math.isfinite(value) else None
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return value
