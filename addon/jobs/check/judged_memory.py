"""Keeps what the checks have found by playing each take, for an export in which that take is the same."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from ...blender.animation.clips import Take
from ...blender.animation.keys.tracks import NodeRef
from ...blender.extract.take_memory import TakeMemory, options_digest
from ...findings import Finding
from ...unity.batch.arrays import Floats
from .context import CheckContext
from .key_memory import layer_digest
from .keys import KeyFault
from .sampled_motion import layers_in_take
from .samples import SampledNode
from .shear import Skewed

_BYTES_PER_FINDING = 30_000


class Judged(NamedTuple):
    findings: list[Finding]
    skewed: dict[int, Skewed]
    largest_scales: Floats


class JudgedMemory:
    """Collects the result of each take, from an earlier export or from playing it. Make it before any take plays."""

    def __init__(
        self,
        context: CheckContext,
        sampled: Sequence[SampledNode],
        skewing: Sequence[int],
        watched: Collection[Any],
        key_faults: Mapping[Take, Mapping[NodeRef, Sequence[KeyFault]]],
    ) -> None:
        """`key_faults` has an entry for each take that is to be judged."""
        self.judged: dict[Take, Judged] = {}
        self._takes, self._memory = list(key_faults), TakeMemory({})
        self._keys: dict[Take, object] = {}
        """For each take that can be remembered, the keys and their faults, which explain faults of its motion."""
        self._premises: object = None
        if len(self._takes) < 2 or not (digests := context.sampled and context.sampled.digests):
            return
        self._premises = _nodes(context, sampled), skewing, options_digest(context.thresholds)
        for take, by_node in key_faults.items():
            layers = [layer for obj in watched for layer in layers_in_take(context, take, obj)]
            if all(keys := [layer_digest(layer, digests) for layer in layers]):
                faults = [(_name(node_ref), [each.fault for each in found]) for node_ref, found in by_node.items()]
                self._keys[take] = sorted(filter(None, keys)), sorted(faults, key=lambda pair: pair[0])

    def unknown(self, memory: TakeMemory) -> list[Take]:
        """Take over the results that `memory` has, and return the other takes."""
        self._memory = memory.given("judged", self._premises)
        self.judged = {take: found for take, keys in self._keys.items() if (found := self._memory.recall(take, keys))}
        return [take for take in self._takes if take not in self.judged]

    def add(self, take: Take, judged: Judged) -> None:
        self.judged[take] = judged
        if take in self._keys:
            arrays = judged.largest_scales, *(skewed.lost for skewed in judged.skewed.values())
            size = _BYTES_PER_FINDING * len(judged.findings) + sum(array.nbytes for array in arrays)
            self._memory.remember(take, judged, size, self._keys[take])


def _nodes(context: CheckContext, sampled: Sequence[SampledNode]) -> object:
    """What the checks have read of the nodes in the artist's own pose, in which keys may have switched constraints."""
    constraints = context.influences.constraints_on
    return (
        [(_name(node.node_ref), node.parent and _name(node.parent), node.with_channels) for node in sampled],
        [(_name(node_ref), index) for node_ref, index in context.seen.items()],
        [(_name(node_ref), [each.name for each in constraints(node_ref)]) for node_ref in context.rotation_sources],
    )


def _name(node_ref: NodeRef) -> tuple[str, str]:
    return node_ref[0].name_full, node_ref[1] or ""
