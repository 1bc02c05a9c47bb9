"""Finds the head: the joint in the middle, a little above the arms, that carries the most."""

from .skeleton import Figure

# As shares of the figure's height: how far above the arms a head starts at least, usually and at most.
_LEAST_RISE = 0.07
_USUAL_RISE = 0.11
_MOST_RISE = 0.17
_USUAL_ARM_HEIGHT = 0.87
_LONGEST_NECK_BONE = 0.09
_LEAST_SCORE = -1.0


def find_head(figure: Figure, arms: list[int], legs: list[int]) -> int | None:
    search = _Search(figure, arms, legs)
    candidates = (node for node in sorted(search.candidates) if not _starts_the_neck(figure, node))
    best = max(candidates, key=search.score, default=None)
    return best if best is not None and search.score(best) > _LEAST_SCORE else None


def _starts_the_neck(figure: Figure, node: int) -> bool:
    """Whether it is the first bone called neck. A later one may be a head that was extruded and never renamed."""
    skeleton = figure.skeleton
    return skeleton.is_named(node, "Neck") and not skeleton.is_named(skeleton.parents[node], "Neck")


class _Search:
    def __init__(self, figure: Figure, arms: list[int], legs: list[int]) -> None:
        self.figure, self.skeleton = figure, figure.skeleton
        skeleton = figure.skeleton
        ruled_out = {
            node for limb in arms + legs for node in (limb, *skeleton.ancestors(limb), *skeleton.joints_below(limb))
        }
        if not arms:
            # No arms show where the trunk ends, so its height must.
            low = (node for node in figure.joints if figure.points[node][1] < _USUAL_ARM_HEIGHT)
            ruled_out.update(node for node in low if not skeleton.is_named(node, "Head"))
        self.candidates = {node for node in figure.joints if node not in ruled_out and not skeleton.hints[node].side}
        chest = skeleton.common_ancestor(arms)
        self.on_chest = set(() if chest is None else skeleton.joints_below(chest))
        self.arm_height = max((figure.points[arm][1] for arm in arms), default=_USUAL_ARM_HEIGHT)
        self.heaviest = max((skeleton.weights[node] for node in self.candidates), default=0.0) or 1.0

    def score(self, node: int) -> float:
        skeleton, rise = self.skeleton, self._rise(node)
        children = skeleton.children.get(node, ())
        above = [ancestor for ancestor in skeleton.ancestors(node) if ancestor in self.candidates]
        return (
            skeleton.suitability(node, "Head")
            # Rigify numbers its neck and head on from the spine.
            + 3.0 * (skeleton.hints[node].parts == {"Spine"})
            + 2.0 * (node in self.on_chest)
            + 3.0 * skeleton.weights[node] / self.heaviest
            + 1.5 * (len(children) >= 2)
            + 1.5 * any(skeleton.hints[child].is_tip and child not in skeleton.children for child in children)
            + (1.0 + skeleton.is_named(above[0], "Neck") if above else 0.0)
            - 3.0 * self._is_neck(node)
            - 4.0 * self._is_part_of_a_head(node, above)
            - min(12.0 * abs(rise - _USUAL_RISE), 3.0)
            - 4.0 * (rise < -0.03)
            - min(40.0 * abs(self.figure.points[node][0]), 4.0)
        )

    def _rise(self, node: int) -> float:
        return self.figure.points[node][1] - self.arm_height

    def _is_neck(self, node: int) -> bool:
        """Whether a short bone leads straight up to a joint that moves something, where a head may start."""
        skeleton = self.skeleton
        children = skeleton.children.get(node, ())
        if len(children) != 1 or skeleton.is_named(node, "Head"):
            return False
        child = children[0]
        length = self.figure.distance(node, child)
        is_upright = self._rise(child) - self._rise(node) > 0.7 * length
        moves_something = skeleton.weights[child] > 0 or child in skeleton.children
        return is_upright and moves_something and self._rise(child) < _MOST_RISE and length < _LONGEST_NECK_BONE

    def _is_part_of_a_head(self, node: int, above: list[int]) -> bool:
        """Whether it lies past a fork of face bones, or past a bone that is too long for a neck, or on its parent."""
        if not above:
            return False
        steps = zip([node, *above], above, strict=False)
        return (
            not self.figure.are_apart(node, above[0])
            or any(len(self.skeleton.children[ancestor]) > 2 for ancestor in above)
            or any(
                self.figure.distance(child, parent) > _LONGEST_NECK_BONE
                and (parent != above[-1] or self._rise(parent) > _LEAST_RISE)
                for child, parent in steps
            )
        )
