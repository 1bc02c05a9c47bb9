"""What Blender shows, which the proof compares a file with. Everything is in Blender's axes and unit."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from ...asset import Kind, Mesh
from ...asset.model import JoinedMesh
from ...unity.batch.arrays import Flags, Floats, Indices


class ExpectedMaterial(NamedTuple):
    """Identifies a material in Blender, where two may have one name if they come from different files."""

    name: str
    library: str | None


class ExpectedMesh(NamedTuple):
    mesh: Mesh
    """The mesh before shape keys and skinning. Its faces' materials are indices into `materials`."""
    materials: tuple[ExpectedMaterial | None, ...]
    shapes: Mapping[str, Floats | None] = {}
    """For each shape key: its vertices at full weight, or None where only the frames can tell."""
    lost_shapes: tuple[str, ...] = ()
    """The shape keys that change how many vertices the modifiers make."""
    rig: int | None = None
    """The id of a bone of the armature that deforms it."""
    weights: Mapping[int | None, tuple[Indices, Floats]] = {}
    """The vertices and their weights, by the id of the bone. The vertices without any weight are under None."""
    limit: str | None = None
    """Why an FBX cannot deform it just as Blender does."""
    hint: str = ""
    """The advice to give if its vertices are off."""
    rendered_uv_map: str | None = None
    """The UV map that a shader node reads unless it names another."""
    texture_space: tuple[tuple[float, ...], tuple[float, ...]] = ((0.0, 0.0, 0.0), (1.0, 1.0, 1.0))
    """The centre and the half size of the box in which Generated coordinates run from 0 to 1."""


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
    """The name that its node must have. None where the export chooses one, as for an instance."""
    required: bool = True
    """Whether it is an error if no file has it."""
    mesh: ExpectedMesh | None = None
    camera: ExpectedCamera | None = None
    light: tuple[str, float] | None = None
    """Its type and its power."""
    data_holder: int | None = None
    """The id of a leaf node that may hold its camera or light."""
    is_collider: bool = False
    """Whether it only collides, so that it must be hidden, needs no material and may hang from its piece."""
    level: int | None = None
    """Its level of detail. Its node may then have another name, which must end in that level."""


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
    """The vertices of a mesh on one of the frames of a `Poses`."""

    frame_index: int
    positions: Floats
    """In the object's local space."""
    before_skin: bool


class Poses(NamedTuple):
    """The poses on F frames.

    A node is an index into the expected nodes. One that is not listed is as in the base pose.
    """

    frames: Floats
    nodes: Indices
    worlds: Floats
    """(F, len(nodes), 4, 4)."""
    present: Flags
    """(F, len(nodes)). False while an instance is gone."""
    values: Mapping[int, Floats]
    """By node: (F, S) weights of all its shape keys, or (F, 1) focal lengths."""
    vertices: Mapping[int, list[VertexSample]]

    def split(self, node_sets: Sequence[Set[int]]) -> Iterator["Poses"]:
        """Split the poses of clips that played at once: each gets those of its set and of the nodes in no set."""
        if len(node_sets) == 1:
            yield self
            return
        column_of = {node: column for column, node in enumerate(self.nodes.tolist())}
        common = {*column_of, *self.values, *self.vertices}.difference(*node_sets)
        for node_set in node_sets:
            nodes = sorted(node_set | common)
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
    """All that Blender shows, apart from the motion of the clips."""

    nodes: list[ExpectedNode]
    base: Poses
    """The base pose, in which no clip plays: one frame that lists every node."""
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
    """The 4×4 matrix from Blender's world to that of the file."""
    file_to_metres: Floats
    """The 3×3 matrix from the file's axes and unit to metres with Y up, which its header must state."""
    local_axes: Mapping[Kind, Floats]
    """For each kind of node, the 3×3 from its space to that of its object or bone."""
    other_axes: Mapping[int, Floats] = {}
    """The same by id, for the nodes whose axes an option changes."""
    triangulated: bool = False
    max_weights: int = 0
    joined: Mapping[int, Sequence[JoinedMesh]] = {}
    """By the id of a node, the meshes that it holds as one."""
