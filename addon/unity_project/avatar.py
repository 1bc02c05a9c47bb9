"""Makes the T-posed skeleton that a Humanoid's `.meta` stores, and tells whether a stored one fits the model."""

from collections.abc import Iterator, Mapping

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from .human_bones import FINGERS, PHALANGES, SIDES
from .imported_model import ImportedModel
from .model_meta import ModelMeta, StoredBone

_UP = np.array([0.0, 1.0, 0.0])
# Unity accepts a bone that points this near, in degrees, to where a T-pose has it.
_T_POSE_TOLERANCE = 5.0
_FACING_TOLERANCE = 15.0
# A stored bone still fits if it is this near to the model's: in metres, in degrees, and as a share of its scale.
_FIT_METRES = 2e-3
_FIT_DEGREES = 1.0
_FIT_SCALE = 0.01


def t_posed_skeleton(model: ImportedModel, human: Mapping[str, int], model_name: str) -> list[StoredBone]:
    """The skeleton's rows, for the root and every node. `human` gives the node for each of Unity's Humanoid names."""
    hierarchy, root_name = model.hierarchy, f"{model_name}(Clone)"
    rotations = _t_pose(model, human)
    names = [root_name if node == model.root else name for node, name in enumerate(model.names)]
    name_of = dict(enumerate(names)) | {-1: root_name}
    bones = [
        StoredBone(
            name,
            "" if node == model.root else name_of[parent],
            *(tuple(values[node].tolist()) for values in (hierarchy.positions, rotations, hierarchy.scales)),
        )
        for node, (name, parent) in enumerate(zip(names, model.parents, strict=True))
    ]
    added_root = StoredBone(root_name, "", (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0), (1.0, 1.0, 1.0))
    return [added_root, *bones] if model.root is None else bones


def _t_pose(model: ImportedModel, human: Mapping[str, int]) -> Floats:
    """Local rotations with which the figure faces +Z, with its arms level and its legs straight down."""
    hierarchy, rotations = model.hierarchy, model.hierarchy.rotations.copy()

    def world() -> tuple[Floats, Floats]:
        matrices, turns = batch.local_to_world(hierarchy.parents, hierarchy.positions, rotations, hierarchy.scales)
        return matrices[:, :3, 3], turns

    def set_world_rotation(node: int, rotation: Floats) -> None:
        change = batch.multiply(batch.conjugate(world()[1][node]), rotation)
        rotations[node] = batch.normalize_quaternion(batch.multiply(rotations[node], change))

    points, turns = world()
    across = points[human["RightUpperLeg"]] - points[human["LeftUpperLeg"]]
    if abs(yaw := np.degrees(np.arctan2(across[2], across[0]))) > _FACING_TOLERANCE:
        hips = human["Hips"]
        set_world_rotation(hips, batch.multiply(batch.angle_axis_to_quaternion(yaw, _UP), turns[hips]))

    standing = world()[1]
    for bone, child, direction in _t_pose_aims():
        if bone in human and child in human:
            points, turns = world()
            aim = points[human[child]] - points[human[bone]]
            if batch.vector_angle(aim, direction) > _T_POSE_TOLERANCE:
                turn = batch.from_to_rotation(batch.normalize(aim), direction)
                set_world_rotation(human[bone], batch.multiply(turn, turns[human[bone]]))
    for foot in (human[f"{side}Foot"] for side in SIDES):
        set_world_rotation(foot, standing[foot])
    return rotations


def _t_pose_aims() -> Iterator[tuple[str, str, Floats]]:
    """For each bone of a T-pose: its name, the bone that it points at, and the direction. Parents come first."""
    for side, x in zip(SIDES, (-1.0, 1.0), strict=True):
        out = np.array([x, 0.0, 0.0])
        yield f"{side}UpperLeg", f"{side}LowerLeg", -_UP
        yield f"{side}LowerLeg", f"{side}Foot", -_UP
        yield f"{side}UpperArm", f"{side}LowerArm", out
        yield f"{side}LowerArm", f"{side}Hand", out
        yield f"{side}Hand", f"{side} Middle Proximal", out
        for finger in FINGERS:
            first, second, third = (f"{side} {finger} {phalanx}" for phalanx in PHALANGES)
            direction = batch.normalize([x, 0.0, 1.0]) if finger == "Thumb" else out
            yield first, second, direction
            yield second, third, direction


def misfits(model: ImportedModel, meta: ModelMeta) -> dict[str, str]:
    """The bones in which the avatar that `meta` stores differs from the model, each with a phrase that says how."""
    stored, mapped = {bone.name: bone for bone in meta.skeleton}, meta.human
    root_name = next(iter(stored), "")
    found = {name: "is gone" for name in mapped.values() if name not in model.node_named}
    nodes: set[int] = set()
    for name in mapped.values():
        node = model.node_named.get(name, -1)
        while node not in (-1, model.root):
            nodes.add(node)
            node = model.parents[node]

    hierarchy, bones = model.hierarchy, set(mapped.values())
    for node in sorted(nodes) if stored else ():
        name, parent = model.names[node], model.parents[node]
        parent_name = root_name if parent in (-1, model.root) else model.names[parent]
        if (bone := stored.get(name)) is None:
            found[name] = "is new"
            continue
        to_metres = np.eye(3) if parent < 0 else hierarchy.world[0][parent, :3, :3]
        moved = np.linalg.norm(to_metres @ (hierarchy.positions[node] - bone.position))
        if bone.parent and bone.parent != parent_name:
            found[name] = "has another parent"
        elif not np.allclose(hierarchy.scales[node], bone.scale, rtol=_FIT_SCALE):
            found[name] = "has another scale"
        # Unity moves the hips and turns the mapped bones when it makes the T-pose.
        elif name != mapped.get("Hips") and moved > _FIT_METRES:
            found[name] = "has moved"
        elif name not in bones and batch.quaternion_angle(hierarchy.rotations[node], bone.rotation) > _FIT_DEGREES:
            found[name] = "has turned"
    return found
