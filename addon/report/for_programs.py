"""The reports that other programs read: JSON, CSV and JUnit. docs/report.schema.json describes the JSON."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..findings import Finding
from ..results import Result
from .run import INTERRUPTED, Run
from .wording import UNPRINTABLE, place_of, printable

SCHEMA = 1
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


def as_json(run: Run) -> str:
    """Strict JSON, with one file on each line: NaN and infinity are null."""
    files = [
        _line({"path": file.path, "status": file.status, "error": file.error} | _public(file.result))
        for file in run.files
    ]
    return f'{{"schema": {SCHEMA}, "command": {_line(run.command)}, "files": [\n' + ",\n".join(files) + "\n]}\n"


def _line(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _public(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_public(item) for item in value]
    if is_dataclass(value):
        names = (field.name for field in fields(value) if not field.name.startswith("_"))
        return {name: _public(getattr(value, name)) for name in names}
    return value


def as_csv(run: Run) -> str:
    """A row for each node from `inspect`, or for each finding from another command. Each file has at least one."""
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


def as_junit(run: Run) -> str:
    """JUnit XML, with a test case for each file.

    A file that failed is an error, one with findings at or above `fail_on` is a failure, and one that an interrupted
    run did not get to is skipped.
    """
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name=f"trueup {run.command}",
        timestamp=f"{run.started:%Y-%m-%dT%H:%M:%S}",
        skipped=str(run.not_done),
    )
    for file in run.files:
        case = SubElement(suite, "testcase", classname=f"trueup.{run.command}", name=printable(file.path))
        case.set("time", f"{run.seconds.get(file.path, 0):.3f}")
        if file.error is not None:
            SubElement(case, "skipped" if file.error == INTERRUPTED else "error", message=printable(file.error))
        if failing := list(filter(run.fails, file.result.findings)):
            codes = ", ".join(dict.fromkeys(finding.code for finding in failing))
            failure = SubElement(case, "failure", type=codes, message=printable(failing[0].message))
            failure.text = _listed(failing)
        if passing := [finding for finding in file.result.findings if not run.fails(finding)]:
            SubElement(case, "system-out").text = _listed(passing)
    counts = {"tests": len(run.files), "failures": len(suite.findall("*/failure")), "errors": run.failed}
    for element in (root, suite):
        element.attrib |= {name: str(count) for name, count in counts.items()}
    suite.set("time", f"{sum(run.seconds.values()):.3f}")
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _listed(findings: Iterable[Finding]) -> str:
    return "\n".join(
        printable(f"{finding.severity} {finding.code} ({place_of(finding)}): {finding.message} Fix: {finding.fix}")
        for finding in findings
    )
