"""The HTML report: one page that needs nothing else."""

import base64
import html
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath

from ..findings import MILDEST_FIRST, Finding
from ..results import ExportedMaterial, FileResult, Result
from ..version import VERSION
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
from .material_picture import ball_png
from .materials import material_remark, materials_of, materials_title
from .plot import plot_figure
from .run import INTERRUPTED, Run, needs_work
from .wording import counted, place_of, printable

# The outputs of a larger split go on inside the file's fold.
_MOST_OUTPUTS_IN_ROW = 24
_FIDELITY_STYLES = {"exact": "good", "baked": "note", "approximate": "warning"}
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
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>True Up {command}: {summary}</title>
<style>{style}</style>
<header>
<h1>True Up <small>{command}</small></h1>{verdict}<p id="summary">{summary}</p>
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
<p id="no-match" class="notice" hidden>No file matches these filters. Change them, or press Clear filters.</p>
</main>
<script>{script}</script>
</html>
"""


def _html_text(text: str) -> str:
    return html.escape(printable(text))


def _file_section(run: Run, file: FileResult, unfolded: bool) -> str:
    """A row that says what the file needs and what was written, and that unfolds to the rest."""
    result, groups = file.result, grouped(file.result.findings)
    outputs = _output_lines(result)
    row = [f'<span class="path">{_html_text(file.path)}</span>', *_badges(run, file, groups)]
    if file.error not in (None, INTERRUPTED):
        row.append(f'<span class="line failure">{_html_text(str(file.error))}</span>')
    row += [f'<span class="line faint">{_html_text(line)}</span>' for line in outputs[:_MOST_OUTPUTS_IN_ROW]]
    if more := outputs[_MOST_OUTPUTS_IN_ROW:]:
        row.append(f'<span class="line faint">and {len(more):,} more</span>')
    body = [
        *_paragraphs("faint", more),
        *_paragraphs("faint", ["The run was interrupted before this file was done."] * (file.error == INTERRUPTED)),
        *map(_group, groups),
        *_paragraphs("no-clips", [NO_CLIPS] * result._lacks_clips),
        *_paragraphs("change", (change if run.command == "move" else f"Fixed: {change}" for change in result.changes)),
        _materials(result),
        *_export_tables(result),
        _hierarchy(result, is_the_point=run.command == "inspect", unfolded=unfolded),
    ]
    return f'<details class="file"{" open" * unfolded}><summary>{" ".join(row)}</summary>{"".join(body)}</details>'


def _badge(style: str, text: str) -> str:
    return f'<span class="badge {style}">{_html_text(text)}</span>'


def _badges(run: Run, file: FileResult, groups: Sequence[FindingGroup]) -> list[str]:
    if file.error is not None:
        return [_badge("faint", "not done") if file.error == INTERRUPTED else _badge("error", "failed")]
    badges = []
    if run.command == "inspect":
        badges.append(_badge("faint", counted(len(file.result.nodes), "node")))
        if doubtful := sum(not node.certain for node in file.result.nodes):
            badges.append(_badge("warning", f"{doubtful:,} not certain"))
    counts = Counter((finding.severity, finding.code) for group in groups for finding in group.findings)
    badges += [_badge(level, f"{level}: {code}" + f" ×{n:,}" * (n > 1)) for (level, code), n in counts.items()]
    if file.result.kept:
        badges.append(_badge("warning", "not replaced"))
    if file.result.changes:
        badges.append(_badge("faint", "moved" if run.command == "move" else f"{len(file.result.changes):,} fixed"))
    badges = badges or [_badge("good", "nothing breaks" if run.command == "diff" else "ok")]
    if file.result.clips or file.result._lacks_clips:
        badges.append(_badge("faint", counted(len(file.result.clips), "clip") if file.result.clips else "no clips"))
    return badges


def _output_lines(result: Result) -> list[str]:
    proven = {proof.path for proof in result.proofs}
    unproven = (f"Wrote {output}" for output in result.outputs if output not in proven)
    kept = (f"Not replaced: {old}" for old in result.kept)
    return [*kept, *proof_sentences(result), *unproven, *filter(None, [prefab_sentence(result)])]


def _paragraphs(style: str, texts: Iterable[str]) -> Iterator[str]:
    return (f'<p class="{style}">{_html_text(text)}</p>' for text in texts)


def _title(finding: Finding, location: str, count: int = 1) -> str:
    times = f"<b>×{count:,}</b> " if count > 1 else ""
    return f"{_badge(finding.severity, finding.severity)} <code>{finding.code}</code> {times}{_html_text(location)}"


def _group(group: FindingGroup) -> str:
    first = group.findings[0]
    if group.count == 1:
        return _finding(first)
    lines = [f"The first of {group.count:,}: {first.message}"] + [f"Fix: {advice_for(first)}"] * bool(first.fix)
    return (
        f'<details class="group" data-severity="{group.severity}" data-code="{group.code}"><summary>'
        f'<span class="title">{_title(first, group.location(), group.count)}</span>'
        + "".join(f'<span class="line example">{_html_text(line)}</span>' for line in lines)
        + f"</summary>{''.join(map(_finding, group.findings))}</details>"
    )


def _finding(finding: Finding) -> str:
    location = ", ".join(filter(None, (place_of(finding), finding.clip and f"action {finding.clip}")))
    advice = f"<p><b>Fix:</b> {_html_text(advice_for(finding))}</p>" if finding.fix else ""
    return (
        f'<article class="finding" data-severity="{finding.severity}" data-code="{finding.code}"><div>'
        f'<h3 class="title">{_title(finding, location)}</h3><p>{_html_text(finding.message)}</p>{advice}</div>'
        f"{plot_figure(finding)}</article>"
    )


def _materials(result: Result) -> str:
    if not (materials := materials_of(result)):
        return ""
    return (
        f'<details class="materials" open><summary>{materials_title(materials)}</summary>'
        f"<ul>{''.join(map(_material, materials))}</ul></details>"
    )


def _material(material: ExportedMaterial) -> str:
    picture = ""
    if material._swatch:
        picture = f'<img alt="" src="data:image/png;base64,{base64.b64encode(ball_png(material._swatch)).decode()}">'
    badge = _badge(_FIDELITY_STYLES[material.fidelity], material.fidelity)
    return (
        f"<li>{picture}<div><b>{_html_text(material.name)}</b> {badge}"
        f'<p class="faint">{_html_text(material_remark(material))}</p></div></li>'
    )


def _export_tables(result: Result) -> Iterator[str]:
    if result.clips:
        rows = [(clip.name, clip_frames(clip), PurePath(clip.path).name) for clip in result.clips]
        yield _folded_table("clips", counted(len(rows), "clip"), [("Clip", "Frames", "File"), *rows])
    if result.left_out:
        by_reason = left_out_by_reason(result.left_out).items()
        rows = [(kind, ", ".join(names), reason) for (kind, reason), names in by_reason]
        yield _folded_table("left-out", f"{len(result.left_out):,} left out", [("Kind", "Names", "Why"), *rows])
    if result.humanoid:
        title = f"Humanoid: {counted(len(result.humanoid), 'bone')} mapped"
        yield _folded_table("humanoid", title, [("Unity's name", "Bone"), *result.humanoid.items()], unfolded=False)


def _hierarchy(result: Result, is_the_point: bool, unfolded: bool) -> str:
    if not result.nodes:
        return ""
    rows, footnotes = node_table(result.nodes)
    title = f"Hierarchy in Unity: {counted(len(rows), 'node')}" + (f", route {result.route}" if result.route else "")
    style = "nodes" if is_the_point else "nodes aside"
    return _folded_table(style, title, [HEADINGS, *rows], unfolded and is_the_point, footnotes)


def _folded_table(
    style: str, title: str, rows: Iterable[Sequence[str]], unfolded: bool = True, footnotes: Iterable[str] = ()
) -> str:
    """A table that folds. Its rows are plain text until it is opened, since many real tables would slow the page."""
    text = "\n".join("\t".join(map(_html_text, row)) for row in rows)
    return (
        f'<details class="table {style}"{" open" * unfolded}><summary>{_html_text(title)}</summary>'
        f"<div><pre>{text}</pre></div>{''.join(_paragraphs('faint', footnotes))}</details>"
    )


def as_html(run: Run) -> str:
    codes = Counter(finding.code for finding in run.findings)
    unfolded = len(run.files) <= _MOST_UNFOLDED
    about = [("Date", f"{run.started:%Y-%m-%d %H:%M %z}"), ("Version", f"True Up {VERSION}"), *run.settings]
    return _PAGE.format(
        command=run.command,
        verdict=f'<p id="verdict">{run.work_left}</p>' if run.work_left else "",
        summary=_html_text(run.summary),
        style=_file_text("page.css"),
        script=_file_text("page.js"),
        about="".join(f"<div><dt>{_html_text(label)}</dt><dd>{_html_text(value)}</dd></div>" for label, value in about),
        notices=_notices(run),
        tiles="".join(f'<li class="{style if n else ""}"><b>{n:,}</b>{name}</li>' for style, name, n in _tiles(run)),
        findings_only="" if codes or run.failed else " hidden",
        severities="".join(
            f'<label><input type="checkbox" name="severity" value="{level}" checked> {level.title()}s</label>'
            for level in reversed(MILDEST_FIRST)
        ),
        codes="".join(f'<option value="{code}">{code} ({n:,})</option>' for code, n in sorted(codes.items())),
        files="\n".join(_file_section(run, file, unfolded) for file in sorted(run.files, key=_urgency, reverse=True)),
    )


def _file_text(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _urgency(file: FileResult) -> tuple[int, ...]:
    counts = Counter(finding.severity for finding in file.result.findings)
    failed, not_done = file.error not in (None, INTERRUPTED), file.error == INTERRUPTED
    return failed, counts["error"], counts["warning"], needs_work(file), not_done, counts["note"]


def _notices(run: Run) -> str:
    interrupted = f'<p class="notice">The run was interrupted, with {run.not_done:,} of its files not done.</p>'
    notices = _NOTHING_CHECKED if run.command == "inspect" else ""
    return notices + interrupted if run.not_done else notices


def _tiles(run: Run) -> list[tuple[str, str, int]]:
    """The style, the label and the count of each tile at the top of the page."""
    tiles = [("", "Files", len(run.files)), ("error", "Failed", run.failed)]
    if run.work_left and len(run.files) > 1:
        tiles.insert(1, ("warning", "Need work", sum(map(needs_work, run.files))))
    if run.not_done:
        tiles.append(("faint", "Not done", run.not_done))
    if run.command == "inspect":
        nodes = [node for file in run.files for node in file.result.nodes]
        tiles += [("", "Nodes", len(nodes)), ("warning", "Not certain", sum(not node.certain for node in nodes))]
    counts = Counter(finding.severity for finding in run.findings)
    levels = (level for level in reversed(MILDEST_FIRST) if counts[level] or run.command != "inspect")
    return tiles + [(level, f"{level.title()}s", counts[level]) for level in levels]
