"""The wording that the text and HTML reports share: an export's contents, its nodes and its proof."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from .. import rules
from ..convert.nodes import Node, Note
from ..findings import MISMATCH, Finding, names_text
from ..results import ExportedClip, LeftOut, Proof, Result
from .materials import proven_materials_sentence
from .wording import counted, frames_text, numbers, printable

HEADINGS = ("Name", "Position", "Rotation", "Scale", "Notes")
NO_CLIPS = "It has a skeleton but no clips, so it brings no animation to Unity."

_DEEPEST_INDENT = 24
_MOST_PREFABS = 3


def clip_frames(clip: ExportedClip) -> str:
    return frames_text((clip.first_frame, clip.last_frame)) + ", loops" * clip.loop


def left_out_by_reason(left_out: Iterable[LeftOut]) -> dict[tuple[str, str], list[str]]:
    """Group the names of what was left out by their kind and the reason."""
    names: dict[tuple[str, str], list[str]] = {}
    for item in left_out:
        names.setdefault((item.kind, item.reason), []).append(item.name)
    return names


def advice_for(finding: Finding) -> str:
    """The advice of a finding for a report, which also says where its fix is, since the reader sees no button."""
    if finding._remedy == "safe":
        return f"{finding.fix} Run trueup fix, or press Fix All in Blender."
    if finding._remedy == "setting" and finding._settings:
        keys = " and ".join(f"{name} = {json.dumps(value, default=list)}" for name, value in finding._settings)
        return f"{finding.fix} In trueup.toml that is {keys}."
    if finding._remedy is not None:
        return f"{finding.fix} It has a {rules.FIX_BUTTONS[finding._remedy]} button in Blender's True Up tab."
    return finding.fix


def node_table(nodes: Sequence[Node]) -> tuple[list[tuple[str, ...]], list[str]]:
    """The rows and the footnotes of the table of nodes. A `?` marks a row that is not certain."""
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


def limits_clause(findings: Iterable[Finding]) -> str:
    """The words that name the findings, about what FBX cannot hold, which the figures of a proof leave out."""
    codes = sorted({finding.code for finding in findings} & {rules.SHEAR.code, rules.DEFORM_DIFFERS.code})
    return f", apart from {' and '.join(codes)}" if codes else ""


def proof_sentences(result: Result) -> list[str]:
    """A sentence on the proof of each file. The last also tells what the export left out."""
    sentences = [_proof_sentence(proof, result.findings) for proof in result.proofs]
    if sentences and result.left_out:
        sentences[-1] += f" Left out: {left_out_text(result)}."
    return sentences


def left_out_text(result: Result) -> str:
    counts = Counter(item.kind for item in result.left_out)
    return names_text([counted(count, kind) for kind, count in counts.items()])


def _proof_sentence(proof: Proof, findings: list[Finding]) -> str:
    extent = f"{counted(proof.nodes, 'node')}, {proof.vertices:,} vertices and {counted(proof.frames, 'frame')}"
    extent += f", with {names_text(proof.compared)}" if proof.compared else ""
    if not proof.matches:
        is_reported = any(finding.code == MISMATCH for finding in findings)
        cause = f"; see {MISMATCH}" if is_reported else ", in a way that was dismissed"
        return f"{proof.path} does not match Blender{cause}. It was compared over {extent}."
    sentence = (
        f"{proof.path} read back: at worst {proof.millimetres:.4f} mm and {proof.degrees:.4f}° from Blender"
        f"{limits_clause(findings)}, over {extent}."
    )
    return f"{sentence} {proven_materials_sentence(proof.materials)}".rstrip()


def prefab_sentence(result: Result) -> str:
    """Tells the artist which prefabs hold the colliders. Empty if the export has written none."""
    names = [Path(path).name for path in dict.fromkeys(result.prefabs)]
    if not names:
        return ""
    models = "the model" if len(names) == 1 else "the models"
    return f"To get the colliders, place {names_text(names, _MOST_PREFABS)} in Unity, not {models}."
