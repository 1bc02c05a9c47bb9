"""How an export is to resemble another file, so that it can take that file's place. These are no options."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple


class StockStyle(NamedTuple):
    """The axes and the unit of Blender's own exporter: objects keep Z up, and top-level nodes carry the turn."""

    route: Literal["fbx", "blend"]
    metres_per_unit: float
    axes: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)
    """The file's signed Coord, Up and Front axes, as a flat 3×3."""
    scale: float = 1.0
    keeps_bone_shapes: bool = True
    applied_scale: float = 0.0
    """Above 0, meshes and empties have the file's axes, as after Apply Transform, and are this much larger in them."""


class NamedTake(NamedTuple):
    """A take that the file is to have under just this name."""

    name: str
    kind: Literal["timeline", "strip", "action"]
    source: str = ""
    """The name of the strip or the action."""
    player: str | None = None
    """The one object that plays the action. None for all that it is for."""
    slot: str | None = None
    """The identifier of the slot that this one object plays."""
    with_shapes: bool = False
    """Whether shape keys and focal lengths play their own animation in it, as in the takes of Blender's exporter."""
    nodes: frozenset[str] = frozenset()
    """For the timeline: the names of the nodes of the old files that have this take."""
    frames: tuple[int, int] | None = None
    """For a take that Blender's importer has read: the scene frames that it spans. Frame 1 is its time zero."""


class OldNode(NamedTuple):
    """A node of a file that is being replaced."""

    kind: str
    parent: str | None
    materials: tuple[str, ...] = ()
    """In Unity's order, which is that of the first face that uses each."""
    uv_maps: tuple[str, ...] = ()
    colours: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class OldFiles:
    """What the files that an export replaces hold. Nodes are by their names there."""

    objects: Mapping[str, OldNode]
    bones: Mapping[str, OldNode]
    takes: tuple[str, ...]
