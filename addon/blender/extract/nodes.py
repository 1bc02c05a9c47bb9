"""Makes the Asset of one file from the scene as it stands, without its clips."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from ...asset import Asset, AssetNode, Camera, Cluster, Light, Mesh, node_id
from ...asset.model import skew_node_id
from ...asset.names import collider_named
from ...asset.posing import with_ancestors
from ...asset.stretch import stretch_leaf_id
from ...convert.routes import exported_model
from ...convert.routes.clean import world_to_file
from ...settings import Settings
from ...unity import batch
from ...unity.batch.arrays import Floats
from ...unity.batch.matrices import affine
from ..animation.dependencies.may_move import ActiveActions
from ..data.colliders import collider_of
from ..data.context import SceneContext
from ..data.custom_properties import custom_properties
from ..scope.export_filter import skin_rigs
from ..scope.instances import Instances
from .materials.assets import ShownMesh, named_material
from .mesh.meshes import SourceMesh
from .objects import SnapshotReader
from .stretch import RigStretch

# Where a light starts to fade, in Blender's units. Blender's exporter writes this for every light.
_DECAY_START = 25.0


class NodeExtractor:
    """Reads the nodes of one file. Create it while the scene shows the pose in which skins are to be bound."""

    def __init__(
        self,
        scene_context: SceneContext,
        settings: Settings,
        objects: Sequence[Any],
        instances: Instances,
        active_actions: ActiveActions | None = None,
        stretches: Mapping[Any, RigStretch] = {},
    ) -> None:
        self._scene_context, self.settings, self._chosen = scene_context, settings, set(objects)
        self.reader = SnapshotReader.of_scene(scene_context, settings, objects, instances, active_actions, stretches)
        self.snapshot = self.reader.snapshot()
        self.model = exported_model(self.snapshot, settings)
        self.rows = self.reader.exported_rows
        """For each node, its row in the snapshot."""
        self.node_of_row = {row: index for index, row in enumerate(self.rows)}
        self._length_scale = float(np.linalg.norm(world_to_file(settings, self.snapshot.unit_scale)[0]))
        self._properties_of = cache(lambda obj: custom_properties(obj, settings))
        self.ids = [self._id(row) for row in self.rows]
        self.shaped_meshes: dict[Any, dict[int, list[int]]] = {}
        """Filled by `asset`: for each set of shape keys, the meshes that use it and the keys that each has."""
        self.shown_meshes: dict[int, ShownMesh] = {}
        """What each mesh node comes from, once the asset is made."""

    def mesh_objects(self) -> Iterator[tuple[Any, Any]]:
        """Each object whose mesh the file holds, with the rig that skins it there or None."""
        for row in self.rows:
            item, instance = self.reader.items[row], self.reader.instance_of.get(row)
            if item.kind == "mesh" and not (instance and instance.is_bare_geometry):
                yield self.reader.targets[row][0], self._rig_of(row)

    def asset(self, meshes: Mapping[Any, SourceMesh], hidden: Collection[Any]) -> Asset:
        """The file's model without clips. Its meshes are still in the local axes of their Blender objects.

        `meshes` is by object, or by instancer and name for geometry that is no object. `hidden` objects are invisible.
        """
        nodes: list[AssetNode] = []
        mesh_indices: dict[object, int] = {}
        material_indices: dict[Any, int] = {}
        asset_meshes: list[Mesh] = []
        skins, may_collide = _Skins(self), cache(lambda obj: collider_named(obj.name))
        for index, row in enumerate(self.rows):
            if self.reader.items[row].kind != "mesh":
                nodes.append(self._node_without_mesh(index, row, hidden))
                continue
            obj, instance, rig = self.reader.targets[row][0], self.reader.instance_of.get(row), self._rig_of(row)
            is_bare = bool(instance and instance.is_bare_geometry)
            source = meshes[(instance.instancer, instance.name) if instance and is_bare else obj]
            key: object = id(source.mesh)
            name = self.reader.items[row].file_name
            collider = collider_of(obj, self.settings, name) if not is_bare and may_collide(obj) else None
            is_drawn = collider is None or collider.is_drawn
            if not is_drawn and not ((old := self.settings.old_objects.get(name)) and old.materials):
                source = source._replace(mesh=source.mesh._replace(face_materials=None), materials=())
                key = key, "without materials"
            self.shown_meshes[index] = ShownMesh(obj, is_bare, self.snapshot.world[row], source.materials)
            # In FBX a skin belongs to the mesh, yet it depends on the node's place. So skinned meshes are not shared.
            key = (row,) if rig else key
            if key not in mesh_indices:
                mesh_indices[key] = len(asset_meshes)
                asset_meshes.append(source.mesh._replace(skin=skins.bind(index, rig, source)) if rig else source.mesh)
                if source.mesh.shapes:
                    keys = obj.data.shape_keys
                    kept = [keys.key_blocks.find(shape.name) - 1 for shape in source.mesh.shapes]
                    self.shaped_meshes.setdefault(keys, {})[mesh_indices[key]] = kept
            used = tuple([material_indices.setdefault(each, len(material_indices)) for each in source.materials])
            visible, properties = is_drawn and self._is_visible(row, hidden), self._properties_of(obj)
            nodes.append(
                AssetNode(
                    self.ids[index],
                    name,
                    "mesh",
                    visible,
                    mesh_indices[key],
                    used,
                    properties=properties,
                    collider=collider,
                )
            )
        return Asset(
            skins.with_bind_matrices(nodes),
            self.model.parents,
            self.model.positions,
            self.model.rotations,
            self.model.scales,
            tuple(asset_meshes),
            tuple(named_material(material, self.settings) for material in material_indices),
            frame_rate=self._scene_context.frame_rate,
            metres_per_unit=self.model.metres_per_unit,
            axes=self.model.axes,
        )

    def bind_matrices(self) -> Floats:
        """Each node's world matrix in the file, with all bones at rest."""
        worlds = self.snapshot.world[self.rows]
        rigs = {obj: row for row, (obj, bone) in enumerate(self.reader.targets) if bone is None and obj.pose}
        for index, row in enumerate(self.rows):
            obj, bone = self.reader.targets[row]
            if bone is not None and not self.reader.items[row].is_added_leaf:
                worlds[index] = self.snapshot.world[rigs[obj]] @ np.array(obj.data.bones[bone].matrix_local, np.float64)
        model = self.model
        assert model.node_frames is not None
        binds = affine(world_to_file(self.settings, self.snapshot.unit_scale)) @ worlds @ affine(model.node_frames)
        items = [self.reader.items[row] for row in self.rows]
        for index in (index for index, item in enumerate(items) if item.holds_skew and item.kind != "bone"):
            above = binds[parent] if (parent := model.parents[index]) >= 0 else np.eye(4)
            binds[index] = above @ batch.trs(model.positions[index], model.rotations[index], model.scales[index])
        return binds

    def _rig_of(self, row: int) -> Any:
        if not self.reader.items[row].skinned:
            return None
        return next(rig for rig in skin_rigs(self.reader.targets[row][0], "clean") if rig in self._chosen)

    def _id(self, row: int) -> int:
        obj, bone = self.reader.targets[row]
        if self.reader.items[row].holds_skew:
            return skew_node_id(self._id(row + 1))
        if self.reader.items[row].holds_stretch:
            return stretch_leaf_id(node_id(obj.name_full, bone))
        if instance := self.reader.instance_of.get(row):
            return node_id(instance.instancer.name_full, obj.name_full, instance.number)
        return node_id(obj.name_full, bone) if self.reader.items[row].source else node_id(obj.name_full, bone, "leaf")

    def _is_visible(self, row: int, hidden: Collection[Any]) -> bool:
        instance = self.reader.instance_of.get(row)
        return self.reader.targets[row][0] not in hidden and not (instance and instance.instancer in hidden)

    def _node_without_mesh(self, index: int, row: int, hidden: Collection[Any]) -> AssetNode:
        item, (obj, bone), settings = self.reader.items[row], self.reader.targets[row], self.settings
        if item.holds_skew or item.holds_stretch:
            return AssetNode(self.ids[index], item.file_name, item.kind)
        if bone is not None:
            return AssetNode(
                self.ids[index],
                item.file_name,
                "bone",
                properties=custom_properties(obj.pose.bones[bone], settings),
                data_properties=custom_properties(obj.data.bones[bone], settings),
            )
        visible = self._is_visible(row, hidden)
        node = AssetNode(self.ids[index], item.file_name, item.kind, visible, properties=self._properties_of(obj))
        match item.kind:
            case "camera":
                return node._replace(
                    camera=_camera_of(obj.data, self._scene_context.scene.render, self._length_scale, settings)
                )
            case "light":
                return node._replace(light=light_of(obj.data, self._length_scale, settings))
            case "armature":
                return node._replace(data_properties=custom_properties(obj.data, settings))
            case "empty" if isinstance(null_type := obj.get("fbx_type"), str) and null_type:
                return node._replace(null_type=null_type)
        return node


class _Skins:
    """Binds the skinned meshes of one file."""

    def __init__(self, extractor: NodeExtractor) -> None:
        self._extractor = extractor
        self._bound: set[int] = set()

    def bind(self, node: int, rig: Any, source: SourceMesh) -> tuple[Cluster, ...]:
        """A cluster for each of the rig's bones in the file, and one for the vertices that no bone moves."""
        (binds, unbinds), obj = self._matrices, self._extractor.reader.targets[self._extractor.rows[node]][0]
        nodes = self._nodes_by_object[obj] | self._nodes_by_object[rig]
        unused = np.empty(0, np.intp), np.empty(0)
        clusters = tuple(
            Cluster(bone, *source.weights.get(name, unused), unbinds[bone] @ binds[node], binds[bone])
            for name, bone in nodes.items()
            if name is not None or name in source.weights
        )
        self._bound |= {node, *(cluster.node for cluster in clusters)}
        return clusters

    def with_bind_matrices(self, nodes: list[AssetNode]) -> tuple[AssetNode, ...]:
        for index in with_ancestors(self._extractor.model.parents.tolist(), self._bound).tolist():
            nodes[index] = nodes[index]._replace(bind_matrix=self._matrices[0][index])
        return tuple(nodes)

    @cached_property
    def _matrices(self) -> tuple[Floats, Floats]:
        binds = self._extractor.bind_matrices()
        return binds, batch.inverse(binds)

    @cached_property
    def _nodes_by_object(self) -> dict[Any, dict[str | None, int]]:
        """The nodes of each rig's bones by name. A stretch leaf stands in for its bone.

        Under None is the node that holds vertices without weights.
        """
        reader = self._extractor.reader
        found: dict[Any, dict[str | None, int]] = defaultdict(dict)
        for row in self._extractor.rows:
            item, (obj, bone) = reader.items[row], reader.targets[row]
            if (obj.pose and item.source) or (item.kind == "empty" and obj.type == "MESH" and not item.holds_skew):
                found[obj][bone] = self._extractor.node_of_row[reader.stretch_leaf_of.get(row, row)]
        return found


def _camera_of(data: Any, render: Any, length_scale: float, settings: Settings) -> Camera:
    """Read a camera. Its sensor is cut to the render's shape, so that both its sides give the true field of view."""
    pixel_aspect = render.pixel_aspect_x / render.pixel_aspect_y
    aspect = pixel_aspect * render.resolution_x / render.resolution_y
    fitted = data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width
    fits_height = data.sensor_fit == "VERTICAL" or (data.sensor_fit == "AUTO" and aspect < 1)
    return Camera(
        data.lens,
        (fitted * aspect, fitted) if fits_height else (fitted, fitted / aspect),
        (fitted * data.shift_x, fitted * data.shift_y),
        (render.resolution_x, render.resolution_y),
        pixel_aspect,
        data.clip_start * length_scale,
        data.clip_end * length_scale,
        data.ortho_scale * length_scale if data.type == "ORTHO" else None,
        data.dof.focus_distance * length_scale if data.dof.use_dof else None,
        custom_properties(data, settings),
    )


def light_of(data: Any, length_scale: float, settings: Settings) -> Light:
    # Exposure and temperature came with Blender 4.5.
    tint = data.temperature_color if getattr(data, "use_temperature", False) else (1.0, 1.0, 1.0)
    light = Light(
        data.type,
        tuple(channel * factor for channel, factor in zip(data.color, tint, strict=True)),
        data.energy * 2 ** getattr(data, "exposure", 0.0),
        data.use_shadow,
        _DECAY_START * length_scale,
        properties=custom_properties(data, settings),
    )
    if data.type != "SUN" and data.use_custom_distance:
        light = light._replace(range=data.cutoff_distance * length_scale)
    if data.type != "SPOT":
        return light
    outer = math.degrees(data.spot_size)
    return light._replace(cone=(outer * (1 - data.spot_blend), outer))
