"""Reads the meshes of all that an export holds, with their modifiers applied and before their skins deform them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....asset import EMPTY_MESH, Mesh
from ....settings import Settings
from ....unity.batch.arrays import Floats, Indices
from ....unity.batch.blocks import MESH_INDEX
from ...data.context import SceneContext
from ...data.custom_properties import custom_properties
from ...scope.export_filter import armature_modifiers
from ...scope.instances import Instances
from ...state.restore import set_temporarily
from .geometry import changes_mesh, read_geometry, set_positions
from .rendered_layers import RenderedLayers
from .shape_keys import basis_positions, keys_pinned, modified_offsets, plain_offsets, shape_keys_of, shapes_from
from .skins import bone_weights


class SourceMesh(NamedTuple):
    """A mesh as one object shows it. Objects that show the same share one Mesh."""

    mesh: Mesh
    materials: tuple[Any, ...]
    """In the order of the indices in `face_materials`. None stands for an empty slot."""
    weights: Mapping[str | None, tuple[Indices, Floats]] = {}
    """For each bone's name, its vertices and their weights. Under None are the vertices that no bone moves."""


class MeshExtractor:
    """Reads the meshes of one export. A mesh that several objects show alike is kept only once."""

    def __init__(self, scene_context: SceneContext, settings: Settings) -> None:
        self._scene_context, self._settings = scene_context, settings
        self._shared: dict[object, list[Mesh]] = {}
        self._plain: dict[Any, Mesh] = {}
        self._plain_sources: dict[tuple[Any, tuple[Any, ...]], SourceMesh] = {}
        self._rendered_layers = RenderedLayers()

    def of_objects(self, rig_of: Mapping[Any, Any]) -> dict[Any, SourceMesh]:
        """Read the mesh of each key of `rig_of`, whose value is the rig that skins the object in its file, or None."""
        skinned = [obj for obj, rig in rig_of.items() if rig]
        modified = {obj for obj, rig in rig_of.items() if is_modified(obj, rig is not None)}
        with skins_muted(self._scene_context, [obj for obj in skinned if obj in modified]):
            shaped = [obj for obj in rig_of if obj in modified and shape_keys_of(obj)]
            offsets = {
                obj: kept
                for obj, found in modified_offsets(self._scene_context, shaped).items()
                if (kept := {name: offset for name, offset in found.items() if offset is not None})
            }
            with keys_pinned(self._scene_context, dict.fromkeys(offsets, (0, ""))):
                meshes = {}
                for obj, rig in rig_of.items():
                    if obj in modified:
                        meshes[obj] = self._of_modified(obj, rig, offsets.get(obj, {}))
                    else:
                        meshes[obj] = self._of_plain(obj, rig)
                return meshes

    def of_bare_geometry(self, instances: Instances, instancers: Collection[Any]) -> dict[tuple[Any, str], SourceMesh]:
        """The meshes that geometry nodes instance, by instancer and the instance's name."""
        by_address: dict[int, SourceMesh] = {}
        found = {}
        for instance, shown in instances.walk():
            if instance.is_bare_geometry and instance.instancer in instancers:
                if (address := shown.data.as_pointer()) not in by_address:
                    with _editable_copy(shown) as mesh:
                        read = read_geometry(mesh, shown.data.name, self._settings)
                    by_address[address] = self._source(read, shown.data.materials)
                found[instance.instancer, instance.name] = by_address[address]
        return found

    def _of_plain(self, obj: Any, rig: Any) -> SourceMesh:
        data, slots = obj.data, tuple([slot.material for slot in obj.material_slots.values()])
        if (source := self._plain_sources.get((data, slots))) is None:
            if data not in self._plain:
                self._plain[data] = self._read_plain(obj)
            source = self._plain_sources[data, slots] = self._source(self._plain[data], slots, data)
        return source._replace(weights=bone_weights(obj, data, rig)) if rig else source

    def _read_plain(self, obj: Any) -> Mesh:
        data = obj.data
        if not (data.shape_keys or changes_mesh(self._settings)):
            return self._read(obj, data, None)
        with _editable_copy(obj) as mesh:
            if data.shape_keys:
                set_positions(mesh, basis_positions(obj))
            return self._read(obj, mesh, plain_offsets(obj) if shape_keys_of(obj) else None)

    def _of_modified(self, obj: Any, rig: Any, offsets: Mapping[str, Floats]) -> SourceMesh:
        depsgraph = self._scene_context.view_layer.depsgraph
        evaluated = obj.evaluated_get(depsgraph)
        with _editable_copy(evaluated, preserve_all_data_layers=rig is not None, depsgraph=depsgraph) as mesh:
            if mesh is None:
                return SourceMesh(EMPTY_MESH._replace(name=obj.data.name), ())
            slots = list(mesh.materials)
            for index, slot in zip(range(len(slots)), obj.material_slots, strict=False):
                slots[index] = slot.material if slot.link == "OBJECT" else slots[index]
            weights = bone_weights(evaluated, mesh, rig) if rig else {}
            return self._source(self._read(obj, mesh, offsets.items() or None), slots, obj.data)._replace(
                weights=weights
            )

    def _read(self, obj: Any, mesh: Any, offsets: Iterable[tuple[str, Floats]] | None) -> Mesh:
        shapes = shapes_from(mesh, offsets, obj.data.shape_keys) if offsets else ()
        read = read_geometry(mesh, obj.data.name, self._settings)
        properties = custom_properties(obj.data, self._settings)
        return read._replace(shapes=shapes, properties=properties) if shapes or properties else read

    def _source(self, mesh: Mesh, slots: Collection[Any], data: Any = None) -> SourceMesh:
        materials, face_materials = _materials_of_faces([slot and slot.original for slot in slots], mesh)
        mesh = mesh._replace(face_materials=face_materials)
        if not self._settings.active_first:
            mesh = self._rendered_layers.put_first(mesh, materials)
        if data is not None and data.users > 1:
            others = self._shared.setdefault((data, len(mesh.positions), mesh.positions[-4:].tobytes()), [])
            if (equal := next((other for other in others if _are_equal(other, mesh)), None)) is not None:
                return SourceMesh(equal, materials)
            others.append(mesh)
        return SourceMesh(mesh, materials)


def is_modified(obj: Any, is_skinned: bool) -> bool:
    """Whether an object shows other geometry than its mesh, apart from shape keys and the skin that the file holds."""
    if obj.type != "MESH" or (obj.parent and obj.parent_type in ("ARMATURE", "LATTICE")):
        return True
    modifiers = obj.modifiers.values()
    return bool(modifiers) and any(
        modifier.show_viewport and not (is_skinned and modifier.type == "ARMATURE") for modifier in modifiers
    )


@contextmanager
def skins_muted(scene_context: SceneContext, objects: Collection[Any]) -> Iterator[None]:
    """Switch these objects' Armature modifiers off for a while."""
    with ExitStack() as undo:
        undo.callback(scene_context.view_layer.update)
        for modifier in (modifier for obj in objects for modifier in armature_modifiers(obj)):
            set_temporarily(undo, modifier, "show_viewport", False)
        scene_context.view_layer.update()
        yield


@contextmanager
def _editable_copy(obj: Any, **options: Any) -> Iterator[Any]:
    """A copy of an object's mesh that may be changed."""
    with ExitStack() as undo:
        undo.callback(obj.to_mesh_clear)
        mesh = obj.to_mesh(**options)
        # Blender ignores writes to the temporary copy of a linked mesh, without a word.
        if mesh is not None and (mesh.library or mesh.override_library):
            mesh = bpy.data.meshes.new_from_object(obj, **options)
            undo.callback(bpy.data.meshes.remove, mesh)
        yield mesh


def _materials_of_faces(slots: list[Any], mesh: Mesh) -> tuple[tuple[Any, ...], Indices | None]:
    """Each material once, and each face's index among them. An empty slot counts only if faces use it."""
    materials = dict.fromkeys(filter(None, slots))
    if not materials:
        return (), None
    used = np.zeros(len(mesh.face_ends), MESH_INDEX) if mesh.face_materials is None else mesh.face_materials
    # Blender gives a face whose index is out of range the nearest slot.
    if None in slots and np.array([slot is None for slot in slots]).take(used, mode="clip").any():
        materials[None] = None
    index_of = {material: index for index, material in enumerate(materials)}
    return tuple(materials), np.array([index_of.get(slot, 0) for slot in slots], MESH_INDEX).take(used, mode="clip")


def _are_equal(one: Any, other: Any) -> bool:
    """Compare two meshes, or the tuples and arrays that they are made of."""
    if one is other:
        return True
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_are_equal, one, other))
    return np.array_equal(one, other)
