"""The artist's options, together with all that is worked out from the route, the `.meta` and the old file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .meta import ImporterFacts
from .options import Options
from .routes import TRAITS, Route, RouteTraits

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
    object_name: str | None = None
    """The name of the one object that plays the action. None if every object that it fits does."""
    slot: str | None = None
    """The identifier of the slot that this one object plays."""
    with_shapes: bool = False
    """Whether shape keys and focal lengths play their own animation in it, as in the takes of Blender's exporter."""
    nodes: frozenset[str] = frozenset()
    """For the timeline: the names of the nodes of the old files that have this take."""
    frames: tuple[int, int] | None = None
    """For a take that Blender's importer has read: the scene frames that it spans. Frame 1 is its time zero."""
    action: tuple[str, str | None] | None = None
    """The name and the library of the action that the one object plays."""


class OldNode(NamedTuple):
    """A node of a file that is being replaced, other than a bone."""

    parent: str | None
    materials: tuple[str, ...] = ()
    """In Unity's order, which is that of the first face that uses each."""
    uv_maps: tuple[str, ...] = ()
    colours: tuple[str, ...] = ()
    light_units: Literal["watts", "built-in", "inverse-square"] | None = None
    """What the power of its lamp is given in. None if it is no lamp."""
    is_visible: bool = True
    has_mesh: bool = False


@dataclass(frozen=True, eq=False)
class OldFiles:
    """What the files that an export replaces hold. Nodes are by their names there."""

    objects: Mapping[str, OldNode]
    takes: tuple[str, ...]
    bones: Mapping[str, str | None]
    """The name of each bone's parent."""
    has_stretched_bones: Callable[[], bool]
    """Tells whether any bone is ever scaled unevenly. It reads all clips, so it is asked only when that matters."""


@dataclass(frozen=True)
class Settings(Options):
    """Resolved options, which the conversion, the checks and the export read. No field below is an option."""

    chosen: frozenset[str] = field(default=frozenset(), compare=False)
    """The names of the options that the artist gave. These win over the file that an export replaces."""
    importer_facts: ImporterFacts | None = None
    """What else the model's `.meta` says about Unity's importer. None if there is no `.meta`."""
    stock: StockStyle | None = None
    """Set where True Up is to write the file in the style of Blender's own FBX exporter."""
    named_takes: tuple[NamedTake, ...] = ()
    """The takes that must keep a name, because the old file or Blender's exporter calls them that."""
    old_files: OldFiles | None = None
    """The nodes and takes of the files that the export replaces and matches. None for a new file."""
    takes_without_length: frozenset[str] = frozenset()
    """The takes that end as they start in the old files. They stay so, while a new pose is held for a frame."""
    samples_per_frame: tuple[int, ...] = (1, 2, 4, 8, 16)
    """The rates to try. The export uses the first at which Unity plays the clips as Blender does."""

    @property
    def traits(self) -> RouteTraits:
        return TRAITS[self.route]

    @property
    def imitated_route(self) -> Route:
        """The route whose files this one looks like. True Up can write in the style of `fbx` and `blend` too."""
        return self.stock.route if self.stock else self.route

    @property
    def has_true_up_style(self) -> bool:
        """Whether True Up writes the file with its own axes and hierarchy, and imitates no other exporter."""
        return TRAITS[self.imitated_route].written_by_true_up

    @property
    def old_objects(self) -> Mapping[str, OldNode]:
        """The old files' nodes other than bones, by name. It is empty for a new file."""
        return self.old_files.objects if self.old_files else {}

    @property
    def old_bones(self) -> Mapping[str, str | None]:
        """The old files' bones, each with the name of its parent. It is empty for a new file."""
        return self.old_files.bones if self.old_files else {}
