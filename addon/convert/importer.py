"""Unity's import rule: from the nodes of a file to the Transforms of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..settings import Settings
from ..settings.meta import AnimationType
from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, Indices
from ..unity.batch.quaternions import IDENTITY
from .axes import FLIP_X, FLIP_Z, rotation_in_axes
from .evidence import Evidence, Remark
from .file_nodes import FileNodes, NodeLabel
from .snapshot import Source

# The direction in which an FBX camera or light looks, and its up direction.
_AIMS = {"camera": ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0)), "light": ((0.0, -1.0, 0.0), (0.0, 0.0, 1.0))}
_Y_UP = np.eye(3)
_Z_UP_FRONT_Y = _Y_UP[[0, 2, 1]]


@dataclass(frozen=True)
class UnityHierarchy:
    """N Transforms with their local values in Unity's axes. Leading axes are poses."""

    labels: Sequence[NodeLabel]
    parents: Indices
    positions: Floats
    rotations: Floats
    scales: Floats
    remarks: dict[Remark, Flags]
    lone_root: bool
    """Whether the one top-level node is the model's root."""
    evidence: Evidence
    """How well the values of a node without remarks are backed."""
    turns: Floats
    """(N, 4): the part of each rotation that the importer added to aim a camera or light."""
    node_frames: Floats | None
    """(N, 3, 3): takes a vector in a node's own space, before its turn, to its Blender object's or bone's."""

    @cached_property
    def world(self) -> tuple[Floats, Floats]:
        """World matrices and rotations."""
        with np.errstate(all="ignore"):
            return batch.local_to_world(self.parents, self.positions, self.rotations, self.scales)

    @cached_property
    def row_of(self) -> dict[Source, int]:
        return {label.source: row for row, label in enumerate(self.labels) if label.source is not None}

    @cached_property
    def order(self) -> list[int]:
        """The rows depth first with siblings by name, as Unity's Hierarchy lists them."""
        children: dict[int, list[int]] = {}
        parents = self.parents.tolist()
        for row in sorted(range(len(parents)), key=lambda row: self.labels[row].file_name.casefold()):
            children.setdefault(parents[row], []).append(row)
        order, pending = [], children.get(-1, [])[::-1]
        while pending:
            order.append(pending.pop())
            pending += children.get(order[-1], [])[::-1]
        return order


@np.errstate(all="ignore")
def imported(model: FileNodes, settings: Settings) -> UnityHierarchy:
    """What Unity makes of `model` with the importer set as in `settings`."""
    if model.is_gltf:
        settings = Settings(import_cameras=False, import_lights=False, preserve_hierarchy=model.animated)
    top = model.parents < 0
    positions, rotations, scales = model.positions, model.rotations, model.scales
    remarks = dict(model.remarks)
    flip = FLIP_Z @ model.axes if settings.bake_axis_conversion else FLIP_X
    if (model.axes != _Y_UP).any():
        if not settings.bake_axis_conversion:
            # Left-handed axes mirror a top node's position, while its rotation takes a half turn and its scale nothing.
            handedness = np.sign(np.linalg.det(model.axes))
            turn = batch.matrix_to_quaternion(model.axes * handedness)
            positions, rotations = _turned(positions * np.where(top[:, None], handedness, 1.0), rotations, top, turn)
        elif model.axes[1, 1] != 1 and (model.axes != _Z_UP_FRONT_Y).any():
            remarks[Remark.AXES_BAKED] = np.ones_like(top)
    factor = settings.scale_factor * (model.metres_per_unit if settings.convert_units else 1.0)
    positions, rotations = positions @ (factor * flip.T), rotation_in_axes(rotations, flip)

    aimed = {"camera": settings.import_cameras, "light": settings.import_lights}
    turned = np.array([aimed.get(label.kind, False) for label in model.labels], dtype=np.bool_)
    turns = np.full((len(top), 4), IDENTITY)
    if turned.any():
        turns[turned] = [_aim(model.labels[row].kind, flip.tobytes()) for row in np.flatnonzero(turned).tolist()]
        # Nothing recorded shows a camera's children. We assume that they keep their place in the file.
        below = ~top & turned[model.parents]
        positions, rotations = _turned(positions, rotations, below, batch.conjugate(turns[model.parents]))
        rotations = batch.multiply(rotations, turns)
        remarks[Remark.CAMERA_CHILD] = below
        if settings.bake_axis_conversion:
            remarks[Remark.CAMERA_BAKED] = turned
        else:
            remarks[Remark.CAMERA_TURN] = turned & [label.kind == "camera" for label in model.labels]

    lone_root = top_node_is_root(model, settings)
    if lone_root and settings.importer_facts and settings.importer_facts.extra_root_ignored:
        remarks[Remark.EXTRA_ROOT] = np.ones_like(top)
    return UnityHierarchy(
        model.labels,
        model.parents,
        positions,
        rotations,
        scales[..., np.abs(flip).argmax(axis=1)],
        remarks,
        lone_root=lone_root,
        evidence="documented" if model.is_gltf else "recorded",
        turns=turns,
        node_frames=None if model.node_frames is None else model.node_frames @ (flip.T / factor),
    )


def rest_model(static: FileNodes, at_first_keys: FileNodes, settings: Settings) -> FileNodes:
    """The pose in which Unity rests a model: the first keys of its first take, unless it imports no animation."""
    facts = settings.importer_facts
    if facts and not facts.import_animation:
        return static
    if facts and facts.animation_type is AnimationType.NONE:
        return at_first_keys.with_remark(Remark.NO_RIG, at_first_keys.differs_from(static))
    return at_first_keys


def top_node_is_root(model: FileNodes, settings: Settings) -> bool:
    """Whether the file has one top node and Unity makes it the model's root, rather than putting a root above it."""
    tops, facts = np.flatnonzero(model.parents < 0), settings.importer_facts
    if len(tops) != 1 or settings.preserve_hierarchy or (facts and facts.adds_root):
        return False
    return model.labels[int(tops[0])].kind != "bone" or (model.top_bone_folds and not (facts and facts.is_humanoid))


def _turned(positions: Floats, rotations: Floats, chosen: Flags, turn: Floats) -> tuple[Floats, Floats]:
    """The `chosen` rows multiplied by `turn` from the left."""
    positions = np.where(chosen[:, None], batch.rotate(turn, positions), positions)
    return positions, np.where(chosen[:, None], batch.multiply(turn, rotations), rotations)


@cache
def _aim(kind: str, flip: bytes) -> Floats:
    """The turn that Unity adds so that it looks along +Z: by default Y −90 for a camera and X +90 for a light."""
    forward, up = np.array(_AIMS[kind]) @ np.frombuffer(flip).reshape(3, 3).T
    return batch.look_rotation(forward, up)
