"""The HTML report: one page that needs nothing else."""

import html
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..findings import MILDEST_FIRST, Finding
from ..results import FileResult, Result
from .hierarchy import HEADINGS, node_table
from .plot import plot_svg
from .run import Run
from .wording import counted, place_of, printable, proof_sentences

# With more files than this, all start folded, so that the browser lays out only their titles.
_MOST_UNFOLDED = 12

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>True Up {command}: {summary}</title>
<style>{style}</style>
<header><h1>True Up <small>{command}</small></h1><p id="summary">{summary}</p><ul class="tiles">{tiles}</ul></header>
<form id="filters">
<span>{severities}</span>
<select id="code" aria-label="Finding code"><option value="">All codes</option>{codes}</select>
<input id="search" type="search" placeholder="Filter by file name" aria-label="File name">
<output id="shown"></output>
</form>
<main>
{files}
</main>
<script>{script}</script>
</html>
"""


def as_html(run: Run) -> str:
    severities = Counter(finding.severity for finding in run.findings)
    codes = Counter(finding.code for finding in run.findings)
    tiles = [("files", "Files", len(run.files)), ("error", "Failed", run.failed)]
    tiles += [(level, f"{level.title()}s", severities[level]) for level in reversed(MILDEST_FIRST)]
    unfolded = len(run.files) <= _MOST_UNFOLDED
    return _PAGE.format(
        command=run.command,
        summary=_text(run.summary),
        style=_asset("page.css"),
        script=_asset("page.js"),
        tiles="".join(f'<li class="{style if n else ""}"><b>{n:,}</b>{name}</li>' for style, name, n in tiles),
        severities="".join(
            f'<label><input type="checkbox" name="severity" value="{level}" checked> {level.title()}s</label>'
            for level in reversed(MILDEST_FIRST)
        ),
        codes="".join(f'<option value="{code}">{code} ({n:,})</option>' for code, n in sorted(codes.items())),
        files="\n".join(_file(file, unfolded, run.command == "inspect") for file in run.files),
    )


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _text(text: str) -> str:
    return html.escape(printable(text))


def _file(file: FileResult, unfolded: bool, show_nodes: bool) -> str:
    result = file.result
    counts = Counter(finding.severity for finding in result.findings)
    badges: list[tuple[str, str]] = [
        (level, counted(counts[level], level)) for level in reversed(MILDEST_FIRST) if counts[level]
    ]
    if file.error is not None:
        badges.insert(0, ("error", "failed"))
    title = f'<span class="path">{_text(file.path)}</span>' + "".join(
        f'<span class="badge {style}">{text}</span>' for style, text in badges or [("good", "ok")]
    )
    body = [
        *_paragraphs("failure", [file.error] if file.error else []),
        *_paragraphs("done", (f"Fixed: {change}" for change in result.changes)),
        *_paragraphs("done", (f"Wrote {output}" for output in result.outputs)),
        *_paragraphs("faint", proof_sentences(result)),
        *map(_finding, result.findings),
        _hierarchy(result, unfolded and show_nodes),
    ]
    opened = " open" if unfolded or file.error else ""
    return f'<details class="file"{opened}><summary>{title}</summary>{"".join(body)}</details>'


def _paragraphs(style: str, texts: Iterable[str]) -> Iterator[str]:
    return (f'<p class="{style}">{_text(text)}</p>' for text in texts)


def _finding(finding: Finding) -> str:
    plot = plot_svg(finding._plot, finding.frames) if finding._plot else ""
    return (
        f'<article class="finding" data-severity="{finding.severity}" data-code="{finding.code}"><div>'
        f'<h3><span class="badge {finding.severity}">{finding.severity}</span><code>{finding.code}</code>'
        f"{_text(place_of(finding))}</h3><p>{_text(finding.message)}</p>"
        f'<p class="faint">Fix: {_text(finding.fix)}</p></div>{plot}</article>'
    )


def _hierarchy(result: Result, unfolded: bool) -> str:
    """The rows stay one piece of text until they are unfolded: a table for each would slow a large page."""
    if not result.nodes:
        return ""
    rows, footnotes = node_table(result.nodes)
    table = html.escape("\n".join("\t".join(row) for row in (HEADINGS, *rows)))
    route = f", route {result.route}" if result.route else ""
    return (
        f'<details class="nodes"{" open" if unfolded else ""}>'
        f"<summary>Hierarchy in Unity: {counted(len(rows), 'node')}{route}</summary>"
        f"<pre>{table}</pre>{''.join(_paragraphs('faint', footnotes))}</details>"
    )
