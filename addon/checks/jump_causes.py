"""Says what makes a constraint or a driver flip, from how things lie just before and just after the jump.

Each array holds those two moments along its first axis, in the world's space. `name` is how a message calls the
constraint, such as "the constraint IK of Shin".
"""

from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.vectors import unit
from .rotation_jump import JumpCause

# A swing of the first many degrees can explain a jump. One of the second many, within a few frames, is a flip.
_EXPLAINS, _FLIPS = 20.0, 100.0
# The share of its length over which a chain counts as straight.
_STRAIGHT = 0.995
_BEND_AND_POLE = "Give the chain a slight bend in Edit Mode, and the IK a pole target."


class Point(NamedTuple):
    """An object or a bone, and where it is."""

    name: str
    positions: Floats


def ik_cause(name: str, root: Point, joints: Floats, target: Point, pole: Point | None) -> JumpCause:
    """The cause of a jump in an IK chain.

    `joints` is (2, N, 3): the heads of the chain's bones from the root on, and then the last tail.
    """
    lines = target.positions - root.positions
    swing = _angle(lines)
    roll = _roll(lines, pole.positions - root.positions) if pole else 0.0
    if pole and roll >= max(_EXPLAINS, swing):
        return JumpCause(
            f"The pole target {pole.name} crosses the chain, so {name} swings the joint around to follow it",
            f"Keep {pole.name} in front of the joint, well clear of the line from {root.name} to {target.name}.",
            is_flip=roll >= _FLIPS,
        )
    lengths = batch.magnitude(np.diff(joints, axis=1)).sum(axis=1)
    if joints.shape[1] > 2 and (batch.magnitude(joints[:, -1] - joints[:, 0]) >= _STRAIGHT * lengths).any():
        text = f"The chain goes straight, so {name} loses its bend"
        cure = "Give the chain a slight bend in Edit Mode."
        if not pole:
            text = f"The chain goes straight, so {name}, which has no pole target, loses its bend"
            cure = _BEND_AND_POLE
        return JumpCause(text, f"Keep {target.name} within reach. {cure}")
    if swing >= _FLIPS or (pole and swing >= _EXPLAINS):
        return JumpCause(
            f"{target.name}, the target of {name}, passes close by the start of the chain",
            f"Keep {target.name} farther from {root.name}.",
        )
    if not pole:
        return JumpCause(f"With no pole target, {name} finds another way to bend the chain", _BEND_AND_POLE)
    return JumpCause(
        f"There {name} finds another way to reach {target.name}",
        "Loosen the IK limits of the chain's bones, or give the chain a clearer bend in Edit Mode.",
    )


def track_to_cause(name: str, owner: Point, target: Point, up: Floats) -> JumpCause:
    lines = target.positions - owner.positions
    if (roll := _roll(lines, up)) < max(_EXPLAINS, _angle(lines)):
        return aim_cause(name, owner, target)
    where = "overhead" if batch.dot(lines, up).sum() > 0 else "underneath"
    return JumpCause(
        f"{target.name} passes {where}, so {name} spins it around to keep it upright",
        f"Keep {target.name} clear of that line, or use a Damped Track, which has no up axis.",
        is_flip=roll >= _FLIPS,
    )


def locked_track_cause(name: str, owner: Point, target: Point) -> JumpCause:
    return JumpCause(
        f"{target.name} crosses the locked axis of {name}",
        f"Keep {target.name} clear of that axis of {owner.name}, or lock another one.",
        is_flip=_angle(target.positions - owner.positions) < _FLIPS / 2,
    )


def aim_cause(name: str, owner: Point, target: Point) -> JumpCause:
    """The cause of a jump in a constraint that takes the shortest turn toward its target."""
    if _angle(target.positions - owner.positions) >= _FLIPS / 2:
        return JumpCause(
            f"{target.name}, the target of {name}, passes close by it", f"Keep {target.name} farther from {owner.name}."
        )
    return JumpCause(
        f"{target.name} passes directly behind it, where {name} changes the side that it turns to",
        f"Keep {target.name} in front, or turn {owner.name} toward it with keys.",
        is_flip=True,
    )


def wrap_cause(name: str, source: str, is_instant: bool) -> JumpCause:
    """The cause of a jump in a constraint or a driver that takes a share of a rotation, or some of its axes."""
    return JumpCause(
        f"The rotation of {source} wraps around at 180°, and {name} follows that number and not the turn",
        f"Keep {source} within half a turn, or give it an Euler mode and drive the rotation from that channel with a "
        "Single Property variable.",
        is_flip=is_instant,
    )


def limit_cause(name: str, is_instant: bool) -> JumpCause:
    return JumpCause(
        f"The rotation wraps around at 180°, so {name} snaps from one limit to the other",
        "Keep the rotation that it limits within half a turn, and nearer to the limits.",
        is_flip=is_instant,
    )


def switch_cause(name: str) -> JumpCause:
    return JumpCause(
        f"There the influence of {name} switches at once",
        "Ease the influence over several frames, or match the poses on both sides of the switch.",
    )


def unknown_cause(name: str) -> JumpCause:
    return JumpCause(f"The jump comes from {name}", "Look at its settings, and at what it follows, on those frames.")


def _angle(directions: Floats) -> float:
    before, after = unit(directions)
    return float(batch.vector_angle(before, after))


def _roll(lines: Floats, sides: Floats) -> float:
    """The degrees by which `sides` goes around `lines`, beyond what the swing of the lines carries it."""
    lines = unit(lines)
    before, after = unit(batch.project_on_plane(unit(sides), lines))
    return float(batch.vector_angle(batch.rotate(batch.from_to_rotation(*lines), before), after))
