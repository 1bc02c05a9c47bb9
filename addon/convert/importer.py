"""Unity's import rule: from the nodes of a file to the Transforms of a model."""

from functools import cache

import numpy as np

from ..settings import Settings
from ..unity import batch
from ..unity.batch.arrays import Flags, Floats
from ..unity.batch.quaternions import IDENTITY
from .axes import FLIP_X, FLIP_Z, rotation_in_axes
from .evidence import Remark
from .model import Model
from .tree import Tree

# Where an FBX camera or light looks, and its up.
_AIMS = {"camera": ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0)), "light": ((0.0, -1.0, 0.0), (0.0, 0.0, 1.0))}


@np.errstate(all="ignore")
def imported(model: Model, settings: Settings) -> Tree:
    """What Unity makes of `model` with the importer set as in `settings`."""
    if model.is_gltf:
        settings = Settings(import_cameras=False, import_lights=False, preserve_hierarchy=model.animated)
    top = model.parents < 0
    positions, rotations, scales = model.positions, model.rotations, model.scales
    remarks = dict(model.remarks)
    flip = FLIP_Z @ model.axes if settings.bake_axis_conversion else FLIP_X
    if (model.axes != np.eye(3)).any():
        handedness = np.sign(np.linalg.det(model.axes))
        remarks[Remark.LEFT_HANDED] = top & (handedness < 0)
        if settings.bake_axis_conversion:
            remarks[Remark.AXES_BAKED] = np.ones_like(top)
        else:
            mirror = np.where(top[:, None], handedness, 1.0)
            turn = batch.matrix_to_quaternion(model.axes * handedness)
            positions, rotations = _turned(positions * mirror, rotations, top, turn)
            scales = scales * mirror
    factor = settings.scale_factor * (model.metres_per_unit if settings.convert_units else 1.0)
    positions, rotations = positions @ (factor * flip.T), rotation_in_axes(rotations, flip)

    aimed = {"camera": settings.import_cameras, "light": settings.import_lights}
    turned = np.array([aimed.get(label.kind, False) for label in model.labels], dtype=np.bool_)
    turns = np.tile(IDENTITY, (len(top), 1))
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

    return Tree(
        model.labels,
        model.parents,
        positions,
        rotations,
        scales[..., np.abs(flip).argmax(axis=1)],
        remarks,
        lone_root=top.sum() == 1 and not settings.preserve_hierarchy,
        evidence="documented" if model.is_gltf else "recorded",
        turns=turns,
        node_frames=None if model.node_frames is None else model.node_frames @ (flip.T / factor),
    )


def _turned(positions: Floats, rotations: Floats, chosen: Flags, turn: Floats) -> tuple[Floats, Floats]:
    """The `chosen` rows multiplied by `turn` from the left."""
    return (
        np.where(chosen[:, None], batch.rotate(turn, positions), positions),
        np.where(chosen[:, None], batch.multiply(turn, rotations), rotations),
    )


@cache
def _aim(kind: str, flip: bytes) -> Floats:
    """The further turn that makes it look along +Z: by default Y −90 for a camera and X +90 for a light."""
    forward, up = np.array(_AIMS[kind]) @ np.frombuffer(flip).reshape(3, 3).T
    return batch.look_rotation(forward, up)
