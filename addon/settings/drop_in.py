"""Describes the file that an export replaces or imitates: its style, its takes and its nodes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

StockRoute = Literal["fbx", "blend"]


class StockStyle(NamedTuple):
    """The style of Blender's own FBX exporter, where objects keep Z up and top-level nodes turn them to Y up."""

    route: StockRoute
    metres_per_unit: float
    axes: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)
    """The file's signed Coord, Up and Front axes, as a flat 3×3."""
    scale: float = 1.0
    """The exporter's Scale option."""
    keeps_bone_shapes: bool = True
    """Whether the meshes that serve as bones' custom shapes are in the file."""
    applied_scale: float = 0.0
    """0 without the exporter's Apply Transform. With it, meshes and empties have the file's axes and this scale."""


class NamedTake(NamedTuple):
    """A take that the file is to have under just this name."""

    name: str
    kind: Literal["timeline", "strip", "action"]
    source: str = ""
    """The name of the strip or the action."""
    player: str | None = None
    """The name of the one object that plays the action. None if every object that it fits does."""
    slot: str | None = None
    """The identifier of the slot that this one object plays."""
    with_shapes: bool = False
    """Whether shape keys and focal lengths play their own animation in it, as in the takes of Blender's exporter."""
    nodes: frozenset[str] = frozenset()
    """For the timeline: the names of the nodes of the old files that have this take."""
    frames: tuple[int, int] | None = None
    """For a take that Blender's importer has read: the scene frames that it spans. Frame 1 is its time zero."""


class OldNode(NamedTuple):
    """A node of a file that is being replaced, other than a bone."""

    parent: str | None
    materials: tuple[str, ...] = ()
    """In Unity's order, which is that of the first face that uses each."""
    uv_maps: tuple[str, ...] = ()
    colours: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class OldFiles:
    """What the files that an export replaces hold. Nodes are by their names there."""

    objects: Mapping[str, OldNode]
    takes: tuple[str, ...]
