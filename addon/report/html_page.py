"""The HTML report: one page that needs nothing else."""

from collections import Counter
from pathlib import Path

from ..findings import MILDEST_FIRST
from ..results import FileResult
from ..version import VERSION
from .html_file import file_section, html_text
from .run import INTERRUPTED, Run

# With more files than this, all start folded, so that the browser lays out only their titles.
_MOST_UNFOLDED = 12

_NOTHING_CHECKED = (
    '<p class="notice">Nothing was checked: this page only lists the values that Unity will show. '
    "Run <code>trueup check</code> to look for faults.</p>"
)
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>True Up {command}: {summary}</title>
<style>{style}</style>
<header>
<h1>True Up <small>{command}</small></h1><p id="summary">{summary}</p>
<dl id="run">{about}</dl>{notices}<ul class="tiles">{tiles}</ul>
</header>
<form id="filters">
<span{findings_only}>{severities}</span>
<select id="code" aria-label="Finding code"{findings_only}><option value="">All codes</option>{codes}</select>
<input id="search" type="search" placeholder="Filter by file name" aria-label="File name">
<button id="clear" type="button">Clear filters</button>
<button id="unfold" type="button">Open all</button>
<output id="shown"></output>
</form>
<main>
{files}
</main>
<script>{script}</script>
</html>
"""


def as_html(run: Run) -> str:
    codes = Counter(finding.code for finding in run.findings)
    unfolded = len(run.files) <= _MOST_UNFOLDED
    about = [("Date", f"{run.started:%Y-%m-%d %H:%M %z}"), ("Version", f"True Up {VERSION}"), *run.settings]
    return _PAGE.format(
        command=run.command,
        summary=html_text(run.summary),
        style=_asset("page.css"),
        script=_asset("page.js"),
        about="".join(f"<div><dt>{html_text(label)}</dt><dd>{html_text(value)}</dd></div>" for label, value in about),
        notices=_notices(run),
        tiles="".join(f'<li class="{style if n else ""}"><b>{n:,}</b>{name}</li>' for style, name, n in _tiles(run)),
        findings_only="" if codes or run.failed else " hidden",
        severities="".join(
            f'<label><input type="checkbox" name="severity" value="{level}" checked> {level.title()}s</label>'
            for level in reversed(MILDEST_FIRST)
        ),
        codes="".join(f'<option value="{code}">{code} ({n:,})</option>' for code, n in sorted(codes.items())),
        files="\n".join(file_section(run, file, unfolded) for file in sorted(run.files, key=_urgency, reverse=True)),
    )


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _urgency(file: FileResult) -> tuple[int, ...]:
    counts = Counter(finding.severity for finding in file.result.findings)
    failed, not_done = file.error not in (None, INTERRUPTED), file.error == INTERRUPTED
    return failed, counts["error"], counts["warning"], not_done, counts["note"]


def _notices(run: Run) -> str:
    interrupted = f'<p class="notice">The run was interrupted, with {run.not_done:,} of its files not done.</p>'
    return _NOTHING_CHECKED * (run.command == "inspect") + interrupted * bool(run.not_done)


def _tiles(run: Run) -> list[tuple[str, str, int]]:
    """The style, the label and the count of each."""
    tiles = [("", "Files", len(run.files)), ("error", "Failed", run.failed)]
    if run.not_done:
        tiles.append(("faint", "Not done", run.not_done))
    if run.command == "inspect":
        nodes = [node for file in run.files for node in file.result.nodes]
        tiles += [("", "Nodes", len(nodes)), ("warning", "Not certain", sum(not node.certain for node in nodes))]
    counts = Counter(finding.severity for finding in run.findings)
    levels = (level for level in reversed(MILDEST_FIRST) if counts[level] or run.command != "inspect")
    return tiles + [(level, f"{level.title()}s", counts[level]) for level in levels]
