"""The Asset, which is a whole model, with its nodes, cameras, lights and clips."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ..unity.batch.arrays import Flags, Floats, Indices
from .materials import Material, Properties
from .meshes import Mesh
from .names import Collider

AppearanceChannel = Literal["visibility", "light_color", "light_power", "base_color", "emission", "alpha"]
Channel = Literal["position", "rotation", "scale", "shape", "focal_length", "parameter", AppearanceChannel]
Kind = Literal["mesh", "empty", "armature", "bone", "camera", "light"]
LightUnits = Literal["watts", "built-in", "inverse-square"]
"""What a lamp's power is given in: Blender's watts, or an intensity for the way that a pipeline fades its lamps."""
TRANSFORM_CHANNELS: tuple[Channel, ...] = ("position", "rotation", "scale")

# Times within this many seconds count as the same, since FBX rounds them to its ticks.
_SAME_TIME = 1e-7


class ClipCurve(NamedTuple):
    """One number over time. Rotations are XYZ Euler angles in degrees, and shape weights run from 0 to 1."""

    channel: Channel
    target: int
    """An index into the asset's nodes or, for a shape, into its meshes. See also `Clip.appearance`."""
    component: int
    """The axis, or the index of the shape."""
    seconds: Floats
    values: Floats
    holds: Flags | None = None
    """Which keys are constant until the next one. The others are linear."""

    def at(self, seconds: Floats) -> Floats:
        values = np.interp(seconds, self.seconds, self.values)
        if self.holds is None:
            return values
        before = np.maximum(np.searchsorted(self.seconds, seconds + _SAME_TIME) - 1, 0)
        return np.where(self.holds[before], self.values[before], values)


class ClipEvent(NamedTuple):
    """A marker, which becomes an animation event."""

    seconds: float
    name: str


class Clip(NamedTuple):
    """An animation clip, which FBX calls a take. Its times are in seconds."""

    name: str
    start: float
    stop: float
    curves: tuple[ClipCurve, ...]
    loop: bool = False
    root_motion: bool = False
    is_bind_pose: bool = False
    """This, `loop` and `root_motion` are for Unity's importer settings. An FBX does not hold them."""
    chosen_loop: bool | None = None
    """What the artist said in Blender about looping. None if they said nothing, so that `loop` is a guess."""
    appearance: tuple[ClipCurve, ...] = ()
    """The curves on visibility, lights and materials. Their target is a node's ID or a `material_id`, not an index."""
    events: tuple[ClipEvent, ...] = ()
    parameters: tuple[tuple[str, ClipCurve], ...] = ()
    """The curves for the Animator's parameters, by name. Only a `.meta` holds these and the events."""


def node_id(*names: object) -> int:
    """A node's ID in an FBX, hashed from the names that identify it in Blender. It is the same in every export."""
    return int.from_bytes(hashlib.blake2b(repr(names).encode(), digest_size=8).digest()) >> 1


def material_id(name: str) -> int:
    """The number by which a clip's curves refer to a material."""
    return node_id(name, None, "material")


def skew_node_id(child_id: int) -> int:
    """The ID of the node that an export adds above a skewed one."""
    return node_id(child_id, "skew")


class Camera(NamedTuple):
    """A camera. Its focal length and sensor are in millimetres, and distances are in the Asset's unit."""

    focal_length: float
    sensor: tuple[float, float]
    """The width and the height of the part that makes the picture."""
    shift: tuple[float, float]
    resolution: tuple[float, float]
    pixel_aspect: float
    near: float
    far: float
    orthographic_size: float | None = None
    focus_distance: float | None = None
    properties: Properties = ()


class Light(NamedTuple):
    kind: Literal["POINT", "SUN", "SPOT", "AREA"]
    colour: tuple[float, ...]
    power: float
    casts_shadows: bool
    decay_start: float
    cone: tuple[float, float] = (0.0, 45.0)
    """A spot's inner and outer angle, in degrees."""
    properties: Properties = ()
    units: LightUnits = "watts"
    range: float | None = None
    """The distance at which a lamp ends, in the Asset's unit. None leaves it to Unity."""


class JoinedMesh(NamedTuple):
    """One of the meshes that have been joined into one: its node's ID and name, and what its layers were called."""

    id: int
    uv_maps: tuple[str, ...]
    colours: tuple[str, ...]
    name: str
    materials: tuple[str, ...]
    """The names that its materials have in the file."""


class AssetNode(NamedTuple):
    id: int
    name: str
    kind: Kind
    visible: bool = True
    mesh: int | None = None
    """An index into the asset's meshes."""
    materials: tuple[int, ...] = ()
    """Indices into the asset's materials, in the order that the mesh's faces count them."""
    camera: Camera | None = None
    light: Light | None = None
    bind_matrix: Floats | None = None
    """Its world matrix in the bind pose, if it is a skinned mesh or a skin depends on it."""
    properties: Properties = ()
    data_properties: Properties = ()
    """The custom properties of an armature's data, or of a bone as opposed to its pose bone."""
    null_type: str = "Null"
    """The type of an empty's attribute in the FBX. The custom property `fbx_type` can set another."""
    collider: Collider | None = None
    joined: tuple[JoinedMesh, ...] = ()
    """What its mesh is joined from, in order. An FBX holds neither this nor `collider`."""

    @property
    def is_collision_only(self) -> bool:
        return self.collider is not None and not self.collider.is_drawn

    @property
    def is_drawn_mesh(self) -> bool:
        return self.mesh is not None and not self.is_collision_only


@dataclass(frozen=True)
class Asset:
    """A model. Parents come before their children, and transforms are local, in the file's axes and unit."""

    nodes: tuple[AssetNode, ...]
    parents: Indices
    """The index of each node's parent, or −1 for a top-level node."""
    positions: Floats
    rotations: Floats
    """Quaternions, in the order x, y, z, w."""
    scales: Floats
    meshes: tuple[Mesh, ...] = ()
    materials: tuple[Material, ...] = ()
    clips: tuple[Clip, ...] = ()
    frame_rate: float = 24.0
    metres_per_unit: float = 1.0
    axes: Floats = field(default_factory=lambda: np.eye(3))
    """Rows: the file's signed Coord, Up and Front axes."""

    def children(self) -> dict[int, list[int]]:
        """The children of each node that has any, with the top-level nodes under −1."""
        children: dict[int, list[int]] = {}
        for index, parent in enumerate(self.parents.tolist()):
            children.setdefault(parent, []).append(index)
        return children

    def appearance_targets(self, channel: Channel) -> set[int]:
        """The IDs of the nodes or the materials on which any clip keys this channel."""
        return {curve.target for clip in self.clips for curve in clip.appearance if curve.channel == channel}

    def material_order(self, index: int) -> tuple[str, ...]:
        """The names of a node's materials as Unity lists them: by the first face that uses each."""
        node = self.nodes[index]
        if node.mesh is None or (faces := self.meshes[node.mesh].face_materials) is None:
            return tuple(self.materials[material].name for material in node.materials[:1])
        if (key := (node.mesh, node.materials)) not in self._material_orders:
            used = (slot for slot in _in_order_of_first_use(faces) if 0 <= slot < len(node.materials))
            names = dict.fromkeys(self.materials[node.materials[slot]].name for slot in used)
            self._material_orders[key] = tuple(names)
        return self._material_orders[key]

    @cached_property
    def _material_orders(self) -> dict[tuple[int, tuple[int, ...]], tuple[str, ...]]:
        """The answers of `material_order`, which are the same for all copies of a mesh with the same materials."""
        return {}


def _in_order_of_first_use(slots: Indices) -> list[int]:
    starts_of_runs = slots[1:][slots[1:] != slots[:-1]]
    return list(dict.fromkeys(slots[:1].tolist() + starts_of_runs.tolist()))
