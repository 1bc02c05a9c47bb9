"""A Blender scene as plain data: the input of every route."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..unity.batch.arrays import Floats

Kind = Literal["mesh", "empty", "armature", "bone", "camera", "light"]


class Source(NamedTuple):
    """Names an object, or one of its bones, without holding on to Blender's data."""

    object: str
    bone: str | None = None
    library: str | None = None

    def __str__(self) -> str:
        return self.object if self.bone is None else self.bone


@dataclass(slots=True)
class Item:
    """An object, a bone or an instance. Never change one: it is not frozen only since that is slow to construct."""

    name: str
    file_name: str
    """What the exporter calls it, which is its name in Unity."""
    kind: Kind
    source: Source | None
    """None for what cannot be selected in the scene, such as an instance."""
    parent: int = -1
    exported: bool = True
    """False for an ancestor that is not exported itself."""
    evaluated: bool = True
    """False where Blender does not keep its matrices up to date."""
    parenting: Literal["plain", "deform", "vertex"] = "plain"
    """`plain` is an object or a bone as parent. `deform` is an armature, a lattice or a curve that deforms it."""
    skinned: bool = False
    skinned_to_parent: bool = False
    leaf_length: float | None = None
    """The length of a bone without child bones."""
    instance_offset: tuple[float, float, float] | None = None
    """The origin of the collection that it instances."""
    instances_nested: bool = False
    """Whether the collection that it instances has child collections."""
    in_instance: bool = False
    """Whether it is a top object of the collection that its parent instances."""
    placed_as_instance: bool = False
    """Whether the glTF exporter places it as if it were `in_instance`, though it is an ordinary child."""
    copies_children: bool = False
    """Whether it instances on vertices, faces or particles, so that the glTF exporter may replace its children."""
    is_added_leaf: bool = False
    """Whether the export adds it below a last bone, or to hold a camera or a light. It has no curves."""
    holds_skew: bool = False
    """Whether the export adds it above its one child, to hold the stretch that would skew that child."""
    holds_position: bool = False
    """Whether that node holds the child's position too, since a changing stretch would bend the child's path."""
    has_stretch_leaf: bool = False
    """Whether it is a bone whose node stays unscaled, because a leaf below it holds its scale."""
    holds_stretch: bool = False
    """Whether it is that leaf. It lies just as the bone does in Blender, and has the bone's weights."""
    applied_transform: tuple[float, ...] | None = None
    """For a game rig: the rotation and even scale, as a flat 3×3, that move from this node into its mesh or bones.

    The effect is that of Blender's Apply Rotation and Apply Scale, but only in the file.
    """


@dataclass(frozen=True)
class Snapshot:
    """N items in one pose, or in one for each index of the arrays' leading axes. All in Blender's axes."""

    items: tuple[Item, ...]
    world: Floats
    """(..., N, 4, 4), with constraints."""
    local: Floats
    """(..., N, 4, 4): Blender's own `matrix_local`, but from a parent bone's head."""
    parent_offset: Floats
    """(..., N, 4, 4): what lies between the parent and the channels: a parent inverse, or a bone's rest."""
    placement: Floats
    """(..., N, 4, 4): the location and rotation channels."""
    scale: Floats
    """(..., N, 3): the scale channels, with their signs."""
    unit_scale: float
    """Metres per Blender unit."""
