"""Turns a planned model, once it has been read from Blender, into the files to write."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...asset import Asset, Kind, Layer
from ...asset.model import LightUnits
from ...blender.animation.clips import Take
from ...blender.data.context import SceneContext
from ...blender.extract.scene import Extracted
from ...blender.scope.export_filter import improves_on_stock, with_instanced
from ...convert.file_nodes import FileNodes
from ...convert.importer import imported, top_node_is_root
from ...convert.nodes import Node, nodes_of
from ...convert.routes.clean import world_to_file
from ...convert.routes.shared import FBX_TURNS
from ...convert.routes.stock_fbx import object_frame_of
from ...errors import SettingsError
from ...prepare.added_nodes import has_added_root, model_with_root
from ...prepare.clip_files import clip_file
from ...prepare.lights import has_lamps, with_unity_lamps
from ...results import ExportedClip
from ...settings import Settings
from ...unity.batch.arrays import Floats
from ...unity.batch.matrices import affine
from ...unity_project.asset_index import AssetIndex
from ...unity_project.materials.pipeline import read_rendering
from ...verify.proof.expected import ExpectedForm
from .export_plan import PlannedModel
from .in_memory import prepared_asset

# A few steps of a 32-bit float.
_UV_NOISE = 3e-7


@dataclass(frozen=True, eq=False)
class ExportFile:
    """One FBX to write: a model, or one of its clips."""

    path: Path
    asset: Asset
    settings: Settings
    """These include the importer's settings from the `.meta` beside `path`."""
    conventions: ExpectedForm
    model: FileNodes
    """The same nodes, with the objects that they come from."""
    with_clips: Asset
    """The model with all its clips, even where each of those has a file of its own."""
    clip: str | None = None
    """For a clip file, the name of its one clip."""

    def unity_nodes(self) -> list[Node]:
        return nodes_of(imported(self.model, self.settings))

    @property
    def top_is_root(self) -> bool:
        return top_node_is_root(self.model, self.settings)

    def clips(self, takes: Sequence[Take]) -> Iterator[ExportedClip]:
        """Those of `takes` that this file holds, for the report."""
        written = {clip.name: clip for clip in self.asset.clips}
        for take in takes:
            if take.name in written:
                events = tuple(event.name for event in written[take.name].events if self.settings.meta)
                yield ExportedClip(take.name, str(self.path), take.first, take.last, take.loop, events)


def files_of(scene_context: SceneContext, plan: PlannedModel, extracted: Extracted) -> list[ExportFile]:
    """The model's file, followed by those of its clips if they are to have their own."""
    asset, move = prepared_asset(scene_context, plan.part, extracted, plan.settings)
    asset = _with_steady_uvs(asset, plan)
    if has_lamps(asset):
        length_scale = float(np.linalg.norm(world_to_file(plan.settings, scene_context.unit_scale)[0]))
        asset = with_unity_lamps(asset, _lamp_units(plan), plan.settings.old_objects, length_scale)
    form = _expected_form(extracted, plan.settings, scene_context.unit_scale, move)
    form = form._replace(joined={node.id: node.joined for node in asset.nodes if node.joined})
    whole = ExportFile(plan.path, asset, plan.settings, form, _nodes_as_written(extracted, asset), asset)
    if not plan.settings.clip_files:
        return [whole]
    files = [replace(whole, asset=replace(asset, clips=()))]
    for clip in asset.clips:
        path = plan.names.for_clip(plan.path, clip.name)
        files.append(replace(whole, path=path, asset=clip_file(asset, clip), clip=clip.name))
    return files


def _nodes_as_written(extracted: Extracted, asset: Asset) -> FileNodes:
    """The extracted nodes with the root, the order, the parents and the names that they have in the prepared asset."""
    model, ids = extracted.model, [node.id for node in extracted.asset.nodes]
    if has_added_root(asset):
        model, ids = model_with_root(model), [asset.nodes[0].id, *ids]
    assert model.node_frames is not None
    row_of = {identity: row for row, identity in enumerate(ids)}
    rows = [row_of[node.id] for node in asset.nodes]
    pairs = zip(rows, asset.nodes, strict=True)
    return replace(
        model,
        labels=[model.labels[row]._replace(file_name=node.name, kind=node.kind) for row, node in pairs],
        parents=asset.parents,
        positions=asset.positions,
        rotations=asset.rotations,
        scales=asset.scales,
        remarks={remark: flags[rows] for remark, flags in model.remarks.items()},
        node_frames=model.node_frames[rows],
    )


def _lamp_units(plan: PlannedModel) -> LightUnits:
    """The units for a new lamp. A file that is to be just like one of Blender's exporter has its watts."""
    if not improves_on_stock(plan.settings):
        return "watts"
    with suppress(SettingsError):
        if plan.project and read_rendering(AssetIndex(plan.project.folder), plan.project.editor).pipeline != "built-in":
            return "inverse-square"
    return "built-in"


def _with_steady_uvs(asset: Asset, plan: PlannedModel) -> Asset:
    """Keep the old file's UV maps where the new ones differ only by rounding, so that the file does not change.

    Blender's Bevel modifier adds UVs up in the order of their addresses in memory, so their last bit varies.
    """
    has_bevel = any(modifier.type == "BEVEL" for obj in with_instanced(plan.part.objects) for modifier in obj.modifiers)
    if not has_bevel or (old := plan.existing.fbx(plan.path).asset_with_shading()) is None:
        return asset
    meshes = list(asset.meshes)
    old_mesh_of = {node.id: node.mesh for node in old.nodes if node.mesh is not None}
    pairs = {node.mesh: old_mesh_of[node.id] for node in asset.nodes if node.id in old_mesh_of}
    for new, earlier in pairs.items():
        if new is not None and len(meshes[new].uvs) == len(old_uvs := old.meshes[earlier].uvs):
            meshes[new] = meshes[new]._replace(uvs=tuple(map(_steady_layer, meshes[new].uvs, old_uvs)))
    return replace(asset, meshes=tuple(meshes))


def _steady_layer(new: Layer, old: Layer) -> Layer:
    is_same = new.values.shape == old.values.shape and np.allclose(new.values, old.values, _UV_NOISE, _UV_NOISE)
    return new._replace(values=old.values.astype(new.values.dtype)) if is_same else new


def _expected_form(extracted: Extracted, settings: Settings, unit_scale: float, move: Floats) -> ExpectedForm:
    """The axes and units in which the proof should find the file.

    The axes of each kind of node follow from the route alone. The proof takes the writer's word only for the nodes
    whose axes an option changes.
    """
    to_file = world_to_file(settings, unit_scale)
    if (stock := settings.stock) is None:
        unit, header = 1 / unit_scale, np.eye(3)
        of_objects = of_armatures = np.linalg.inv(to_file)
    else:
        unit, header = 1.0, np.reshape(stock.axes, (3, 3)) * stock.metres_per_unit
        of_objects, of_armatures = object_frame_of(stock), np.eye(3)
    axes_by_kind: dict[Kind, Floats] = {
        "mesh": of_objects,
        "empty": of_objects,
        "armature": of_armatures,
        "bone": unit * np.eye(3),
        **{kind: unit * turn for kind, turn in FBX_TURNS.items()},
    }
    assert extracted.model.node_frames is not None
    axes_by_node = {
        node.id: frame
        for node, frame in zip(extracted.asset.nodes, extracted.model.node_frames, strict=True)
        if (settings.rig != "as-is" and node.kind in ("armature", "bone", "mesh"))
        or (settings.bone_axis != "Y" and node.kind == "bone")
    }
    return ExpectedForm(
        move @ affine(to_file), header, axes_by_kind, axes_by_node, settings.use_triangles, settings.max_weights
    )
