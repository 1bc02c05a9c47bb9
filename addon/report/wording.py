"""Numbers, names and places as every report and panel writes them."""

import re
from collections.abc import Iterable

from ..findings import Finding
from ..results import Proof, Result

# Control codes, line and direction overrides, and what UTF-8 or XML cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """`text` on one line, with whatever a terminal would act on spelled out."""
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def number(value: float, digits: int = 3) -> str:
    """Without trailing zeros or a negative zero. What is too small for `digits` but not noise keeps three."""
    if 5e-6 < abs(value) < 10.0 ** (1 - digits) and digits > 3:
        return f"{value:.3g}"
    text = f"{value:z.{digits}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def numbers(values: Iterable[float], digits: int = 4) -> str:
    return f"({', '.join(number(value, digits) for value in values)})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def place_of(finding: Finding) -> str:
    """The object, the bone and the frames, as far as it has them."""
    parts = [" > ".join(name for name in (finding.object, finding.bone) if name)]
    if finding.frames is not None:
        first, last = (number(frame, 2) for frame in finding.frames)
        parts.append(f"frame {first}" if first == last else f"frames {first} to {last}")
    return ", ".join(filter(None, parts))


def limits_clause(findings: Iterable[Finding]) -> str:
    """A proof's figures leave out what the format cannot hold, which has its own findings."""
    codes = sorted({finding.code for finding in findings} & {"shear", "deform-differs"})
    return f", apart from {' and '.join(codes)}" if codes else ""


def proof_sentences(result: Result) -> list[str]:
    return [_proof_sentence(proof, limits_clause(result.findings)) for proof in result.proofs]


def _proof_sentence(proof: Proof, clause: str) -> str:
    return (
        f"{proof.path} read back: at worst {proof.millimetres:.4f} mm and {proof.degrees:.4f}° from Blender"
        f"{clause}, over {counted(proof.nodes, 'node')}, {proof.vertices:,} vertices "
        f"and {counted(proof.frames, 'frame')}."
    )
