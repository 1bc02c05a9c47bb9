"""Reads the meshes that Blender shows."""

from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ...asset import EMPTY_MESH, Layer, Mesh, node_id
from ...settings import Settings
from ...unity.batch.arrays import Floats, Indices
from ...unity.batch.blocks import MESH_INDEX, ROWS_IN_BLOCK, rows_at
from ...verify.proof.expected import ExpectedMaterial, ExpectedMesh
from ..data.arrays import numbers, positions
from ..data.context import SceneContext
from ..data.uv_attributes import uv_attributes
from ..state.restore import set_temporarily


def shown_positions(obj: Any, depsgraph: Any) -> Floats:
    evaluated = obj.evaluated_get(depsgraph)
    if obj.type == "MESH":
        return positions(evaluated.data)
    try:
        mesh = evaluated.to_mesh()
        return positions(mesh) if mesh else np.empty((0, 3))
    finally:
        evaluated.to_mesh_clear()


def key_blocks(obj: Any) -> list[Any]:
    """A mesh's shape keys, with the basis first."""
    keys = obj.type == "MESH" and obj.data.shape_keys
    return list(keys.key_blocks) if keys else []


def active_modifiers(obj: Any) -> list[Any]:
    return [modifier for modifier in obj.modifiers.values() if modifier.show_viewport]


def is_linear(obj: Any, is_skinned: bool) -> bool:
    """Whether an object's vertices follow from transforms and shape key values alone, as they do in an FBX."""
    modifiers = active_modifiers(obj)
    if obj.type != "MESH" or obj.parent_type in ("ARMATURE", "LATTICE") or len(modifiers) > is_skinned:
        return False
    return all(map(_stands_alone, key_blocks(obj)[1:])) and (not modifiers or has_plain_skin(obj))


def has_plain_skin(obj: Any) -> bool:
    """Whether its last modifier, and no other, is an Armature that does what an FBX does."""
    modifiers = active_modifiers(obj)
    skins = [modifier for modifier in modifiers if modifier.type == "ARMATURE"]
    if not skins or skins != modifiers[-1:] or skins[0].use_bone_envelopes or skins[0].vertex_group:
        return False
    return _skin_limit(obj) is None


class MeshReference:
    """Reads meshes as the proof expects to find them in the file."""

    def __init__(self, scene_context: SceneContext, settings: Settings) -> None:
        self._scene_context, self._settings = scene_context, settings

    def of_objects(self, objects: Sequence[Any], skinned: Collection[Any]) -> dict[Any, ExpectedMesh]:
        """The mesh of each object before shape keys deform it. For `skinned` ones, also before the armature does."""
        layer = self._scene_context.view_layer
        notes = {
            obj: _notes(obj, obj in skinned)
            for obj in objects
            if obj.modifiers or obj.type != "MESH" or obj.parent_type != "OBJECT" or obj.data.shape_keys
        }
        with ExitStack() as undo:
            undo.callback(layer.update)
            for modifier in (modifier for obj in skinned for modifier in obj.modifiers if modifier.type == "ARMATURE"):
                set_temporarily(undo, modifier, "show_viewport", False)
            pinned = self._pinned_positions([obj for obj in notes if len(key_blocks(obj)) > 1])
            lost = {
                obj: [name for name, points in shown[1:] if len(points) != len(shown[0][1])]
                for obj, shown in pinned.items()
            }
            for obj in (obj for obj, shown in pinned.items() if len(lost[obj]) < len(shown) - 1):
                set_temporarily(undo, obj, "show_only_shape_key", True)
                set_temporarily(undo, obj, "active_shape_key_index", 0)
            layer.update()
            meshes: dict[Any, ExpectedMesh] = {}
            shared: dict[object, ExpectedMesh] = {}
            for obj in objects:
                key = obj if obj in notes else (obj.data, *[slot.material for slot in obj.material_slots.values()])
                if key not in shared:
                    found = self._of_object(obj, obj in skinned)
                    shared[key] = found._replace(**notes[obj]) if obj in notes else found
                meshes[obj] = shared[key]
        for obj, shown in pinned.items():
            shape_keys = obj.data.shape_keys.key_blocks
            shapes = {name: points if _stands_alone(shape_keys[name]) else None for name, points in shown[1:]}
            meshes[obj] = meshes[obj]._replace(shapes=shapes, lost_shapes=tuple(lost[obj]))
            if lost[obj]:
                meshes[obj] = meshes[obj]._replace(
                    limit=None, hint="Keep its shape keys from changing how many vertices its modifiers make."
                )
        return meshes

    def of_data(self, mesh: Any, slots: Sequence[Any]) -> ExpectedMesh:
        ends: Indices = numbers(mesh.polygons, "loop_total", np.int32).cumsum(dtype=MESH_INDEX)
        vertices = _whole_numbers(mesh, ".corner_vert", len(mesh.loops))
        colour = "color" if self._settings.linear_colors else "color_srgb"
        colours = ((layer, numbers(layer.data, colour, np.float32, 4)) for layer in mesh.color_attributes.values())
        uv_maps = mesh.uv_layers.values()
        uvs = [Layer(layer.name, numbers(layer.uv, "vector", np.float32, 2)) for layer in uv_maps]
        for stored in uv_attributes(mesh):
            vectors = numbers(stored.data, "vector", np.float32, 3 if stored.data_type == "FLOAT_VECTOR" else 2)
            uvs.append(
                Layer(stored.name, (vectors if stored.domain == "CORNER" else rows_at(vectors, vertices))[:, :2])
            )
        # Asking for `corner_normals` makes Blender keep a copy, even where each corner has its vertex's normal.
        by_vertex = len(vertices) > ROWS_IN_BLOCK and mesh.normals_domain == "POINT" and not mesh.has_custom_normals
        normals = numbers(mesh.vertex_normals if by_vertex else mesh.corner_normals, "vector", np.float32, 3)
        read = Mesh(
            mesh.name,
            positions(mesh),
            vertices,
            ends,
            rows_at(normals, vertices) if by_vertex else normals,
            face_materials=_whole_numbers(mesh, "material_index", len(ends)) if slots else None,
            uvs=tuple(uvs),
            colours=tuple(
                Layer(layer.name, values if layer.domain == "CORNER" else rows_at(values, vertices))
                for layer, values in colours
            ),
        )
        return ExpectedMesh(
            read,
            tuple(slot and _expected_material(slot.original) for slot in slots),
            rendered_uv_map=next((layer.name for layer in uv_maps if layer.active_render), None),
            texture_space=(mesh.texspace_location[:], mesh.texspace_size[:]),
            hint=_OTHER_MOTION,
        )

    def _of_object(self, obj: Any, is_skinned: bool) -> ExpectedMesh:
        depsgraph = self._scene_context.view_layer.depsgraph
        evaluated = obj.evaluated_get(depsgraph)
        if obj.type == "MESH" and not is_skinned:
            return self.of_data(evaluated.data, [slot.material for slot in evaluated.material_slots.values()])
        try:
            if (mesh := evaluated.to_mesh(preserve_all_data_layers=is_skinned, depsgraph=depsgraph)) is None:
                return ExpectedMesh(EMPTY_MESH, ())
            linked = {index: slot.material for index, slot in enumerate(obj.material_slots) if slot.link == "OBJECT"}
            found = self.of_data(mesh, [linked.get(index, material) for index, material in enumerate(mesh.materials)])
            return found._replace(weights=dict(_weights(evaluated, mesh, _rig(obj)))) if is_skinned else found
        finally:
            evaluated.to_mesh_clear()

    def _pinned_positions(self, objects: Sequence[Any]) -> dict[Any, list[tuple[str, Floats]]]:
        """The vertices of each object with each of its keys shown alone."""
        shown: dict[Any, list[tuple[str, Floats]]] = {obj: [] for obj in objects}
        waiting = {obj: key_blocks(obj)[::-1] for obj in objects}
        while pinned := {obj: left.pop() for obj, left in waiting.items() if left}:
            with ExitStack() as undo:
                for obj, shape_key in pinned.items():
                    set_temporarily(undo, shape_key, "mute", False)
                    set_temporarily(undo, obj, "active_shape_key_index", len(shown[obj]))
                    set_temporarily(undo, obj, "show_only_shape_key", True)
                depsgraph = self._scene_context.depsgraph
                for obj, shape_key in pinned.items():
                    shown[obj].append((shape_key.name, shown_positions(obj, depsgraph)))
        return shown


_OTHER_MOTION = "FBX moves vertices by bones and shape keys only. Bake other motion into those."


def _whole_numbers(mesh: Any, name: str, count: int) -> Indices:
    """The values of one of Blender's attributes, which it leaves out where all are zero."""
    found = mesh.attributes.get(name)
    return np.zeros(count, np.int32) if found is None else numbers(found.data, "value", np.int32)


def _stands_alone(shape_key: Any) -> bool:
    """Whether a shape key adds to the basis just what it shows when it is pinned."""
    return shape_key.id_data.use_relative and shape_key.relative_key == shape_key.id_data.reference_key


def _rig(obj: Any) -> Any:
    skins = (modifier for modifier in obj.modifiers if modifier.type == "ARMATURE" and modifier.use_vertex_groups)
    rigs = (skin.object for skin in skins if obj.type == "MESH" and skin.object and skin.object.pose)
    return next((rig for rig in rigs if rig.data.bones), None)


def _notes(obj: Any, is_skinned: bool) -> Mapping[str, Any]:
    """The fields of an ExpectedMesh that tell what deforms it, and what to do if an FBX does that otherwise."""
    rig, others = _rig(obj), [modifier.name for modifier in active_modifiers(obj) if modifier.type != "ARMATURE"]
    bone = rig and next((bone for bone in rig.data.bones if bone.use_deform), None)
    notes = {"rig": bone and node_id(rig.name_full, bone.name)}
    if is_skinned and (limit := _skin_limit(obj)):
        return notes | {"limit": limit[0], "hint": limit[1]}
    if key_blocks(obj)[1:] and not obj.data.shape_keys.use_relative:
        hint = "Set the keys' interpolation to Linear, or use relative shape keys."
        return notes | {"limit": "absolute shape keys", "hint": hint}
    if key_blocks(obj)[1:] and others:
        hint = "Each shape is exact at full weight. If the way there matters, apply the modifiers to a copy of each."
        return notes | {"limit": f"modifiers on its shape keys ({', '.join(others)})", "hint": hint}
    if rig and not is_skinned:
        return notes | {"hint": "Export its armature with it, as a real object that is bound by vertex groups."}
    if rig and not others:
        return notes | {"hint": "Parent it to its armature, and use one Armature modifier with vertex groups alone."}
    return notes


def _skin_limit(obj: Any) -> tuple[str, str] | None:
    """What an object's Armature modifier does that Unity's skinning cannot, and advice on how to stop that."""
    stack = active_modifiers(obj)
    skins = (modifier for modifier in stack if modifier.type == "ARMATURE" and modifier.object and modifier.object.pose)
    if (skin := next(skins, None)) is None:
        return None
    later = [other.name for other in stack[stack.index(skin) + 1 :] if other.type != "ARMATURE"]
    bones = skin.object.data.bones
    causes = {
        ("bendy bones", "set the deforming bones' Segments to 1"): any(
            bone.use_deform and bone.bbone_segments > 1 and bone.name in obj.vertex_groups for bone in bones
        ),
        ("Preserve Volume", "turn Preserve Volume off"): skin.use_deform_preserve_volume,
        (f"modifiers after Armature ({', '.join(later)})", "move Armature to the end of the stack"): later,
    }
    if not (found := [cause for cause, holds in causes.items() if holds]):
        return None
    limits, cures = zip(*found, strict=True)
    return " and ".join(limits), f"To see in Blender what Unity will show, {' and '.join(cures)}."


def _weights(obj: Any, mesh: Any, rig: Any) -> Iterator[tuple[int | None, tuple[Indices, Floats]]]:
    bones = {
        group.index: bone for group in obj.vertex_groups if (bone := rig.data.bones.get(group.name)) and bone.use_deform
    }
    rows = {group: (array("i"), array("d")) for group in bones}
    totals = np.zeros(len(mesh.vertices))
    for index, vertex in enumerate(mesh.vertices):
        # `values` is twice as quick as iterating over the groups.
        for member in vertex.groups.values():
            if row := rows.get(member.group):
                row[0].append(index)
                row[1].append(member.weight)
    arrays = {group: (np.asarray(vertices), np.asarray(weights)) for group, (vertices, weights) in rows.items()}
    for vertices, weights in arrays.values():
        totals[vertices] += weights
    # Blender does not move a vertex whose weights add up to less.
    is_moved = totals > 1e-4
    for group, (vertices, weights) in arrays.items():
        kept = is_moved[vertices]
        yield node_id(rig.name_full, bones[group].name), (vertices[kept], weights[kept] / totals[vertices[kept]])
    yield None, (np.flatnonzero(~is_moved), np.ones(len(totals) - is_moved.sum()))


def _expected_material(material: Any) -> ExpectedMaterial:
    return ExpectedMaterial(material.name, material.library and material.library.filepath)
