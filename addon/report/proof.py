"""What a proof compared and found, in words."""

from collections import Counter
from collections.abc import Iterable

from ..findings import MISMATCH, Finding, names_text
from ..results import Proof, Result
from .wording import counted


def limits_clause(findings: Iterable[Finding]) -> str:
    """A proof's figures leave out what the format cannot hold, which has its own findings."""
    codes = sorted({finding.code for finding in findings} & {"shear", "deform-differs"})
    return f", apart from {' and '.join(codes)}" if codes else ""


def proof_sentences(result: Result) -> list[str]:
    """One for each file. The last also tells what the export left out."""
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
    return (
        f"{proof.path} read back: at worst {proof.millimetres:.4f} mm and {proof.degrees:.4f}° from Blender"
        f"{limits_clause(findings)}, over {extent}."
    )
