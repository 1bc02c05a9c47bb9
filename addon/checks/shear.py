"""`shear`: a local matrix that position, rotation and scale cannot describe."""

from ..findings import SHEAR_ADVICE, length_text
from ..unity import batch
from ..unity.batch.arrays import Floats
from .fault import Fault, Span, during


def landing_error(local: Floats, above: Floats, points: Floats) -> float:
    """The farthest that one of the node's own `points` moves in the world when `local` loses its skew."""
    lost = above @ (batch.trs(*batch.decompose(local)) - local)
    return float(batch.magnitude(points @ lost[:3, :3].T).max())


def shear(metres: float, frames: Span | None, is_bone: bool, by_parent_inverse: bool, others: int = 0) -> Fault:
    when = f" {during(frames)}" if frames else ""
    predicate = f"is skewed{when}, which Unity's Transform cannot hold, so it lands about {length_text(metres)} off"
    if others:
        predicate += f". {others} more of its rig's bones are skewed less"
    advice = (
        SHEAR_ADVICE[is_bone]
        if is_bone or by_parent_inverse
        else "Scale it and its parents evenly, or apply their scale."
    )
    return Fault("shear", "warning", frames, predicate, advice, "empties" if by_parent_inverse else None)
