"""What Blender's dependency graph shows, read for the proof without going through `convert`."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ..fbx.proof import Expected, Sighting
from ..unity.batch.arrays import Floats, Indices
from ..unity.batch.matrices import multiply_point_3x4
from .channels import matrix_array, positions_of
from .instances import Instances
from .keep import set_for_now
from .reader import Reader
from .stage import Stage

_LINEAR_SAMPLE = 400
_SEEN_BUT_NOT_WRITTEN = frozenset({"CURVES", "GPENCIL", "GREASEPENCIL", "POINTCLOUD", "VOLUME"})


class Witness:
    def __init__(self, stage: Stage, reader: Reader, numbers: Sequence[int], instances: Instances) -> None:
        self._stage, self._instances = stage, instances
        rows = reader.exported_rows
        self._items = [reader.items[row] for row in rows]
        self._targets = [reader.targets[row] for row in rows]
        self._instancers = [
            reader.targets[item.parent][0] if item.source is None and item.kind != "bone" else None
            for item in self._items
        ]
        self._soft = {
            place: owner
            for place, (owner, _) in enumerate(self._targets)
            if self._items[place].kind == "mesh" and not _is_rigid(owner)
        }
        self._rigid: dict[Any, Floats] = {}
        self.expected = [self._expect(place, number) for place, number in enumerate(numbers)]

    @property
    def has_soft_meshes(self) -> bool:
        return bool(self._soft)

    def look(self) -> Sighting:
        depsgraph = self._stage.view_layer.depsgraph
        matrices = [self._world(place, depsgraph) for place in range(len(self._items))]
        present = np.array([matrix is not None for matrix in matrices])
        world = np.tile(np.eye(4), (len(matrices), 1, 1))
        world[present] = matrix_array(matrix for matrix in matrices if matrix is not None)
        shapes = {owner: _vertices(owner, depsgraph) for owner in set(self._soft.values())}
        soft = {place: shapes[owner] for place, owner in self._soft.items()}
        return Sighting(world, present, soft, self._linear_skins(), dict(self._unwritten()))

    def _expect(self, place: int, number: int) -> Expected:
        item, (owner, bone) = self._items[place], self._targets[place]
        named = (self._instancers[place] or owner).name
        expected = Expected(number, item.file_name, item.kind, named, bone)
        if item.kind != "mesh":
            return expected
        if place in self._soft:
            return expected._replace(
                limit=_format_limit(owner) if item.skinned else None, hint=_hint(owner, item.skinned)
            )
        if owner.data not in self._rigid:
            self._rigid[owner.data] = positions_of(owner.evaluated_get(self._stage.view_layer.depsgraph).data)
        return expected._replace(vertices=self._rigid[owner.data])

    def _world(self, place: int, depsgraph: Any) -> Any:
        item, (owner, bone) = self._items[place], self._targets[place]
        if (instancer := self._instancers[place]) is not None:
            instance = self._instances.of(instancer).get(item.name)
            return instance and instance.world
        evaluated = owner.evaluated_get(depsgraph)
        if bone is None:
            return evaluated.matrix_world
        posed = evaluated.pose.bones[bone]
        matrix = posed.matrix.copy()
        if item.source is None:
            matrix.translation = posed.tail
        return evaluated.matrix_world @ matrix

    def _unwritten(self) -> Iterator[tuple[str, str]]:
        names = {item.name for item in self._items}
        for item, (owner, bone) in zip(self._items, self._targets, strict=True):
            if bone is None and self._instances.has_bare_geometry(owner):
                yield (owner.name, "its geometry nodes make instances of geometry; add a Realize Instances node")
            elif bone is None and item.source and not self._instances.of(owner).keys() <= names:
                yield owner.name, "it makes further instances as time goes on, which an FBX cannot hold"

    def _linear_skins(self) -> dict[int, tuple[Indices, Floats]]:
        """Some vertices of each mesh that FBX cannot deform as Blender does, by plain linear skinning."""
        limited = {place: owner for place, owner in self._soft.items() if self.expected[place].limit}
        if not limited:
            return {}
        with ExitStack() as undo:
            undo.callback(self._stage.view_layer.update)
            for owner in limited.values():
                set_for_now(undo, _armature_modifier(owner), "show_viewport", False)
            depsgraph = self._stage.depsgraph
            return {place: _skinned_linearly(owner, depsgraph) for place, owner in limited.items()}


def unwritable(objects: Collection[Any]) -> dict[str, str]:
    """Objects that show in a render but are of a type that FBX lacks, each with the reason."""
    reason = "FBX has no such type of object; convert it to a mesh, or disable it in renders"
    return {owner.name: reason for owner in objects if owner.type in _SEEN_BUT_NOT_WRITTEN and not owner.hide_render}


def _is_rigid(owner: Any) -> bool:
    bent_by_parent = owner.parent is not None and owner.parent_type in ("ARMATURE", "LATTICE")
    return owner.type == "MESH" and not (owner.modifiers or owner.data.shape_keys or bent_by_parent)


def _vertices(owner: Any, depsgraph: Any) -> Floats:
    evaluated = owner.evaluated_get(depsgraph)
    try:
        return positions_of(evaluated.to_mesh())
    finally:
        evaluated.to_mesh_clear()


def _armature_modifier(owner: Any) -> Any:
    return next((modifier for modifier in owner.modifiers if modifier.type == "ARMATURE" and modifier.object), None)


def _format_limit(owner: Any) -> str | None:
    modifier = _armature_modifier(owner)
    stack = list(owner.modifiers)
    later = [
        other.name for other in stack[stack.index(modifier) + 1 :] if other.show_viewport and other.type != "ARMATURE"
    ]
    bendy = (
        bone.use_deform and bone.bbone_segments > 1
        for bone in modifier.object.data.bones
        if bone.name in owner.vertex_groups
    )
    causes = {
        "bendy bones": any(bendy),
        "Preserve Volume": modifier.use_deform_preserve_volume,
        f"modifiers after Armature ({', '.join(later)})": later,
    }
    return " and ".join(cause for cause, holds in causes.items() if holds) or None


def _hint(owner: Any, skinned: bool) -> str:
    """The likely reason, should its vertices be off."""
    modifier = _armature_modifier(owner)
    if modifier is not None and not skinned:
        return "Export its armature with it, as a real object that is bound by vertex groups."
    if getattr(owner.data, "shape_keys", None) and any(other.type != "ARMATURE" for other in owner.modifiers):
        return "Apply or remove its modifiers, which cost it its shape keys."
    if modifier is not None:
        return "Parent it to its armature, and use one Armature modifier with vertex groups alone."
    return "FBX moves vertices by bones and relative shape keys only. Bake other motion into those."


def _skinned_linearly(owner: Any, depsgraph: Any) -> tuple[Indices, Floats]:
    evaluated, rig = owner.evaluated_get(depsgraph), _armature_modifier(owner).object.evaluated_get(depsgraph)
    into_rig = rig.matrix_world.inverted_safe() @ evaluated.matrix_world
    moves = {
        group.index: np.array(
            rig.matrix_world @ bone.matrix @ bone.bone.matrix_local.inverted_safe() @ into_rig, np.float64
        )
        for group in owner.vertex_groups
        if (bone := rig.pose.bones.get(group.name)) and bone.bone.use_deform
    }
    unmoved = np.array(evaluated.matrix_world, np.float64)
    try:
        mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
        sample = np.arange(0, len(mesh.vertices), max(len(mesh.vertices) // _LINEAR_SAMPLE, 1))
        blends: list[Any] = []
        for index in sample.tolist():
            pulls = [(link.weight, moves[link.group]) for link in mesh.vertices[index].groups if link.group in moves]
            total = sum(weight for weight, _ in pulls)
            blends.append(sum(weight * move for weight, move in pulls) / total if total > 1e-4 else unmoved)
        return sample, multiply_point_3x4(np.reshape(blends, (-1, 4, 4)), positions_of(mesh)[sample])
    finally:
        evaluated.to_mesh_clear()
