"""The text report."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from ..convert.nodes import Node
from ..findings import names_text
from ..results import FileResult, Result
from .contents import (
    HEADINGS,
    NO_CLIPS,
    advice_for,
    clip_frames,
    left_out_by_reason,
    node_table,
    prefab_sentence,
    proof_sentences,
)
from .grouping import FindingGroup, grouped
from .materials import material_remark, materials_of
from .run import INTERRUPTED, Run
from .wording import counted, printable

_MOST_NAMES, _MOST_EXAMPLES = 8, 8
_STYLES = {"error": "1;31", "warning": "1;33", "note": "36", "file": "1", "faint": "2", "good": "32"}

Paint = Callable[[str, str], str]


def as_text(run: Run) -> str:
    def paint(style: str, text: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if run.colour else text

    lines = [line for file in run.files for line in _file_lines(run, file, paint)]
    if len(run.files) > 1 and run.work_left:
        lines.append(run.work_left)
    return "\n".join([*lines, paint(("good", "warning", "error")[run.exit_status], run.summary), ""])


def _file_lines(run: Run, file: FileResult, paint: Paint) -> Iterator[str]:
    result, title = file.result, paint("file", printable(file.path))
    if file.error == INTERRUPTED:
        yield f"{title}: {paint('faint', 'not done')}"
        return
    if file.error is not None:
        yield f"{title}: {paint('error', 'failed')}: {printable(file.error)}"
        yield from _output_lines(result, paint)
        return
    if run.command != "inspect" and not (result.findings or result.outputs or result.changes):
        yield f"{title}: {paint('good', 'nothing breaks' if run.command == 'diff' else 'ok')}"
        return
    yield title + (paint("faint", f"  route {result.route}") if result.route else "")
    if run.command == "inspect":
        yield from _node_lines(result.nodes, paint)
    for change in result.changes:
        yield f"  {paint('good', 'moved' if run.command == 'move' else 'fixed')}  {printable(change)}"
    for group in grouped(result.findings):
        yield from _group_lines(group, paint)
    yield from _output_lines(result, paint)
    yield ""


def _group_lines(group: FindingGroup, paint: Paint) -> Iterator[str]:
    """A heading for the group, and an example for each different advice. Errors are all listed, up to a limit."""
    times = f" ×{group.count:,}" if group.count > 1 else ""
    location = printable(group.location(_MOST_NAMES))
    yield f"  {paint(group.severity, group.severity)}  {group.code}{times}  {location}".rstrip()
    examples = (group.findings if group.severity == "error" else group.examples)[:_MOST_EXAMPLES]
    for finding, following in zip_longest(examples, examples[1:]):
        yield f"    {printable(finding.message)}"
        if finding.fix and not (following and following.fix == finding.fix):
            yield paint("faint", f"    Fix: {printable(advice_for(finding))}")


def _output_lines(result: Result, paint: Paint) -> Iterator[str]:
    for output in result.outputs:
        yield f"  {paint('good', 'wrote')}  {printable(output)}"
    if sentence := prefab_sentence(result):
        yield f"  colliders  {printable(sentence)}"
    for old in result.kept:
        yield f"  {paint('warning', 'not replaced')}  {printable(old)}"
    for clip in result.clips:
        yield f"  clip  {printable(clip.name)}, {clip_frames(clip)}"
    if result._lacks_clips:
        yield f"  clips  {NO_CLIPS}"
    yield from _material_lines(result)
    for (kind, reason), names in left_out_by_reason(result.left_out).items():
        yield printable(f"  left out  {kind} {names_text(names, _MOST_NAMES)}: {reason}")
    if result.humanoid:
        yield f"  humanoid  {counted(len(result.humanoid), 'bone')} mapped"
    for sentence in proof_sentences(result):
        yield paint("faint", f"  {printable(sentence)}")


def _material_lines(result: Result) -> Iterator[str]:
    """Materials that are proven share a line for each kind. The others have a line for each reason."""
    names: dict[tuple[str, str], list[str]] = {}
    for material in materials_of(result):
        remark = f" ({material_remark(material)})" if material.note else ""
        names.setdefault((material.fidelity, remark), []).append(material.name)
    for (fidelity, remark), alike in names.items():
        yield printable(f"  material  {fidelity}: {', '.join(alike)}{remark}")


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
    """How many columns the text takes in a terminal."""
    return len(text) + (0 if text.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in text))
