"""The text report."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence

from ..convert.nodes import Node
from ..results import FileResult
from .hierarchy import HEADINGS, node_table
from .run import Run
from .wording import place_of, printable, proof_sentences

_STYLES = {"error": "1;31", "warning": "1;33", "note": "36", "file": "1", "faint": "2", "good": "32"}

Paint = Callable[[str, str], str]


def as_text(run: Run) -> str:
    def paint(style: str, text: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if run.colour else text

    lines = [line for file in run.files for line in _file_lines(run, file, paint)]
    return "\n".join([*lines, paint(("good", "warning", "error")[run.exit_status], run.summary), ""])


def _file_lines(run: Run, file: FileResult, paint: Paint) -> Iterator[str]:
    result, title = file.result, paint("file", printable(file.path))
    if file.error is not None:
        yield f"{title}: {paint('error', 'failed')}: {printable(file.error)}"
        return
    if run.command != "inspect" and not (result.findings or result.outputs or result.changes):
        yield f"{title}: {paint('good', 'ok')}"
        return
    yield title + (paint("faint", f"  route {result.route}") if result.route else "")
    if run.command == "inspect":
        yield from _node_lines(result.nodes, paint)
    for change in result.changes:
        yield f"  {paint('good', 'fixed')}  {printable(change)}"
    for finding in result.findings:
        yield f"  {paint(finding.severity, finding.severity)}  {finding.code}  {printable(place_of(finding))}"
        yield f"    {printable(finding.message)}"
        if finding.fix:
            yield paint("faint", f"    Fix: {printable(finding.fix)}")
    for output in result.outputs:
        yield f"  {paint('good', 'wrote')}  {printable(output)}"
    for sentence in proof_sentences(result):
        yield paint("faint", f"  {printable(sentence)}")
    yield ""


def _node_lines(nodes: Sequence[Node], paint: Paint) -> Iterator[str]:
    if not nodes:
        yield "  Nothing in it reaches Unity."
        return
    rows, footnotes = node_table(nodes)
    widths = [max(map(_width, column)) for column in zip(HEADINGS, *rows, strict=True)]

    def line(row: Sequence[str]) -> str:
        cells = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        return "  " + "  ".join(cells).rstrip()

    yield paint("faint", line(HEADINGS))
    yield from map(line, rows)
    yield from (paint("faint", f"  {footnote}") for footnote in footnotes)


def _width(text: str) -> int:
    """Columns in a terminal."""
    return len(text) + (0 if text.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in text))
