"""The 55 bones of Unity's Humanoid."""

from collections.abc import Container

SIDES = ("Left", "Right")
FINGERS = ("Thumb", "Index", "Middle", "Ring", "Little")
PHALANGES = ("Proximal", "Intermediate", "Distal")


def _parents() -> dict[str, str | None]:
    parents: dict[str, str | None] = {"Hips": None}
    chains = [["Hips", "Spine", "Chest", "UpperChest", "Neck", "Head", "Jaw"]]
    for side in SIDES:
        chains += [
            ["Head", f"{side}Eye"],
            ["Hips", *(side + part for part in ("UpperLeg", "LowerLeg", "Foot", "Toes"))],
            ["UpperChest", *(side + part for part in ("Shoulder", "UpperArm", "LowerArm", "Hand"))],
            *([f"{side}Hand", *(f"{side} {finger} {part}" for part in PHALANGES)] for finger in FINGERS),
        ]
    for chain in chains:
        parents |= zip(chain[1:], chain, strict=False)
    return parents


PARENTS = _parents()
"""Each of Unity's Humanoid names with that of its parent. Parents come first."""

REQUIRED = (
    "Hips",
    "Spine",
    "Head",
    *(side + part for side in SIDES for part in ("UpperLeg", "LowerLeg", "Foot", "UpperArm", "LowerArm", "Hand")),
)


def mapped_parent(human: str, mapped: Container[str]) -> str | None:
    """The nearest name above `human` that is in `mapped`."""
    parent = PARENTS[human]
    while parent is not None and parent not in mapped:
        parent = PARENTS[parent]
    return parent
