"""What Blender shows, as the proof takes it in. All is in Blender's axes and unit."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from ...asset import Kind, Material, Mesh
from ...unity.batch.arrays import Flags, Floats, Indices


class ExpectedMesh(NamedTuple):
    mesh: Mesh
    """Before shapes and skin. Its faces' materials are indices into `materials`."""
    materials: tuple[Material | None, ...]
    shapes: Mapping[str, Floats | None] = {}
    """For each shape key: its vertices at full weight, or None where only the frames can tell."""
    lost_shapes: tuple[str, ...] = ()
    """Those that change how many vertices the modifiers make."""
    rig: int | None = None
    """The id of a bone of the armature that deforms it."""
    weights: Mapping[int | None, tuple[Indices, Floats]] = {}
    """By a bone's id, with the vertices that have none under None."""
    limit: str | None = None
    """Why an FBX cannot deform it just as Blender does."""
    hint: str = ""
    """What to do, should its vertices be off."""


class ExpectedCamera(NamedTuple):
    view: tuple[float, float] | None
    """The tangents of half its horizontal and vertical field of view. None if it is orthographic."""
    near: float
    far: float


class ExpectedNode(NamedTuple):
    id: int
    kind: Kind
    object: str
    """What a finding about it names. For an instance, that is its instancer."""
    bone: str | None = None
    name: str | None = None
    """Its name in the file, where that is its own."""
    required: bool = True
    mesh: ExpectedMesh | None = None
    camera: ExpectedCamera | None = None
    light: tuple[str, float] | None = None
    """Its type and its power."""
    data_holder: int | None = None
    """The id of a leaf node that may hold its camera or light."""


class ExpectedParent(NamedTuple):
    """What a node hangs from in Blender, and how a file may differ."""

    id: int | None
    may_be_detached: bool = False
    """Whether the node may be at the top of the file, as Blender's exporter would put it."""
    may_be_rehung: bool = False
    """Whether the bone may hang from any other of its rig, as in a game skeleton."""


class ExpectedClip(NamedTuple):
    name: str
    first: int
    last: int
    zero: int
    """The frame at the file's time zero."""
    players: frozenset[int]
    """A file with any of these nodes must have the clip. The timeline has none."""


class VertexSample(NamedTuple):
    frame_index: int
    positions: Floats
    """In the object's own space."""
    before_skin: bool


class Poses(NamedTuple):
    """F frames. Nodes are indices into the expected ones, and a node that is not listed is as in the base pose."""

    frames: Floats
    nodes: Indices
    worlds: Floats
    """(F, len(nodes), 4, 4)."""
    present: Flags
    """(F, len(nodes)). False while an instance is gone."""
    values: Mapping[int, Floats]
    """By node: (F, S) weights of all its shape keys, or (F, 1) focal lengths."""
    vertices: Mapping[int, list[VertexSample]]

    def split(self, owned: Sequence[Set[int]]) -> Iterator["Poses"]:
        """For each set of nodes, the poses of those and of all that are in none."""
        column_of = {node: column for column, node in enumerate(self.nodes.tolist())}
        common = {*column_of, *self.values, *self.vertices}.difference(*owned)
        for own in owned:
            nodes = sorted(own | common)
            columns = [column_of[node] for node in nodes if node in column_of]
            yield Poses(
                self.frames,
                self.nodes[columns],
                self.worlds[:, columns],
                self.present[:, columns],
                {node: self.values[node] for node in nodes if node in self.values},
                {node: self.vertices[node] for node in nodes if node in self.vertices},
            )


class Expected(NamedTuple):
    nodes: list[ExpectedNode]
    base: Poses
    """One frame that lists every node."""
    binds: Floats
    """Each node's world matrix in the base pose, but with all bones at rest."""
    frame_rate: float
    parents: Mapping[int, ExpectedParent]
    """By id, for each node and all above it, exported or not."""
    orphans_go_to_top: bool
    """Whether a node whose parent is not in the file may be at the top, rather than below the next one up."""


class ExpectedForm(NamedTuple):
    """How a file is meant to write what Blender shows."""

    world_to_file: Floats
    """4×4."""
    file_to_metres: Floats
    """3×3, as its header is to say: to metres, with Y up."""
    own_axes: Mapping[Kind, Floats]
    """For each kind of node, the 3×3 from its space to that of its object or bone."""
    other_axes: Mapping[int, Floats] = {}
    """By id, for nodes whose axes an option changes."""
    triangulated: bool = False
    max_weights: int = 0
