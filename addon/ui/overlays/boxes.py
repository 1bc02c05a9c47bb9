"""Keeps the texts in the viewport from covering each other."""

from collections.abc import Sequence
from typing import NamedTuple


class Box(NamedTuple):
    """A rectangle on the screen, in pixels from the bottom left."""

    left: float
    bottom: float
    width: float
    height: float

    @property
    def top(self) -> float:
        return self.bottom + self.height

    def overlaps(self, other: "Box") -> bool:
        is_beside = self.left >= other.left + other.width or other.left >= self.left + self.width
        return not is_beside and self.bottom < other.top and other.bottom < self.top


def raised_clear_of(box: Box, others: Sequence[Box]) -> Box:
    """The box, moved up until it overlaps none of the others."""
    for other in sorted(others, key=lambda other: other.bottom):
        if box.overlaps(other):
            box = box._replace(bottom=other.top)
    return box


def moved_apart(boxes: Sequence[Box]) -> list[Box]:
    """The boxes in the same order. One that would overlap an earlier one is moved up."""
    placed: list[Box] = []
    for box in boxes:
        placed.append(raised_clear_of(box, placed))
    return placed
