"""The part of a scene that a run of the checks looks at: all of it, or only what the artist has just edited."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...blender.animation.keys.curves import key_points
from ...blender.animation.keys.tracks import TRANSFORMS, ActionLayer, NodeRef, target_of
from ...blender.data.transforms import rotation_property
from ...checks.fault import Span
from ...checks.values import INFINITE, is_finite
from .context import CheckContext


@dataclass(frozen=True)
class Focus:
    """The objects, bones and actions to check."""

    context: CheckContext
    node_refs: Collection[NodeRef]
    """The objects and bones, of those that are exported or that move what is."""
    data_blocks: Mapping[Any, Any]
    """The objects and the sets of shape keys whose actions to check, each with its object."""
    assigned_layers: Callable[[Any], Sequence[ActionLayer]]
    """Gives the active action and the NLA strips of a data-block."""
    played_layers: Callable[[Any], Sequence[ActionLayer]]
    """Gives the actions and the strips of a data-block that a clip of the export plays."""
    is_whole_scene: bool = False

    @classmethod
    def on_scene(cls, context: CheckContext) -> "Focus":
        layers = context.assigned_layers, context.played_layers
        return cls(context, context.rotation_sources, context.data_blocks, *layers, is_whole_scene=True)

    @classmethod
    def on_one(cls, context: CheckContext, node_ref: NodeRef, layers: Sequence[ActionLayer]) -> "Focus":
        """Look at one object or bone, in these layers of its object."""
        obj = node_ref[0]
        node_refs = [node_ref] if node_ref in context.rotation_sources else []
        assigned = [layer for layer in layers if layer.is_assigned]
        return cls(
            context, node_refs, {obj: obj}, lambda _: assigned, lambda _: list(filter(context.written.plays, layers))
        )

    @cached_property
    def non_finite(self) -> dict[NodeRef, Span | None]:
        """The objects and bones in which a NaN or an infinity starts, with the frames if it is in their keys.

        No other check can judge these. Their children are not listed, since they are not at fault.
        """
        found: dict[NodeRef, Span | None] = {
            node_ref: None
            for node_ref in _non_finite_poses(self.context)
            if self.is_whole_scene or node_ref in self.node_refs
        }
        for node_ref in self.node_refs:
            target = target_of(*node_ref)
            if not all(abs(value) < INFINITE for value in getattr(target, rotation_property(target))):
                found[node_ref] = None
            for layer in self.assigned_layers(node_ref[0]):
                names = layer.fcurves.get(node_ref[1], {})
                for fcurve in (fcurve for name in TRANSFORMS & names.keys() for fcurve in names[name].values()):
                    keys = key_points(fcurve)
                    if not (finite := is_finite(keys)).all():
                        frames = layer.offset + layer.stretch * keys[~finite[:, 1] & finite[:, 0], 0]
                        found[node_ref] = (frames.min(), frames.max()) if frames.size else None
        return found


def _non_finite_poses(context: CheckContext) -> list[NodeRef]:
    """The objects and bones whose present transform below their parent holds a NaN or an infinity."""
    snapshot = context.snapshot
    finite = is_finite(snapshot.parent_offset).all(axis=(1, 2))
    finite &= is_finite(snapshot.placement).all(axis=(1, 2))
    finite &= is_finite(snapshot.scale).all(axis=1)
    return [context.reader.targets[snapshot_index] for snapshot_index in np.flatnonzero(~finite).tolist()]
