"""Prepares what was extracted of one part of a scene as the files to write."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...asset import Asset, Kind
from ...blender.animation.clips import Take, rigs_in_bind_pose
from ...blender.data.context import SceneContext
from ...blender.extract.scene import Extracted
from ...blender.scope.split import Part
from ...convert.file_nodes import FileNodes
from ...convert.importer import imported, top_node_is_root
from ...convert.nodes import Node, nodes_of
from ...convert.routes.clean import world_to_file
from ...convert.routes.shared import FBX_TURNS
from ...convert.routes.stock_fbx import object_frame_of
from ...prepare.added_nodes import (
    asset_with_root,
    has_added_root,
    model_with_root,
    needs_root,
    top_node_moves,
    with_steady_skews,
)
from ...prepare.axes import moved, with_meshes_in_node_axes
from ...prepare.clip_files import clip_file
from ...prepare.keys import with_fewer_keys, without_unneeded_curves
from ...prepare.old_order import in_old_order
from ...prepare.rest_pose import resting_as_first_clip_starts, with_bind_pose_take, would_rest_otherwise
from ...prepare.visibility import with_parents_shown
from ...prepare.weights import with_most_weights
from ...results import ExportedClip
from ...settings import Settings
from ...unity.batch.arrays import Floats
from ...unity.batch.matrices import affine
from ...verify.proof.expected import ExpectedForm
from .output_names import OutputNames
from .steady_uvs import with_steady_uvs
from .textures import TextureFiles


@dataclass(frozen=True, eq=False)
class ExportFile:
    path: Path
    asset: Asset
    settings: Settings
    """With the importer's settings from the `.meta` beside `path`."""
    conventions: ExpectedForm
    model: FileNodes
    """The nodes as they were extracted, below their root if one is added."""
    with_clips: Asset
    """The model with all its clips, even where each of those has a file of its own."""
    clip: str | None = None
    """The one clip of a clip file."""

    def unity_nodes(self) -> list[Node]:
        asset = self.asset
        model = replace(self.model, positions=asset.positions, rotations=asset.rotations, scales=asset.scales)
        return nodes_of(imported(model, self.settings))

    @property
    def top_is_root(self) -> bool:
        return top_node_is_root(self.model, self.settings)

    def clips(self, takes: Sequence[Take]) -> Iterator[ExportedClip]:
        written = {clip.name for clip in self.asset.clips}
        for take in (take for take in takes if take.name in written):
            yield ExportedClip(take.name, str(self.path), take.first, take.last, take.loop)


def prepared_asset(scene_context: SceneContext, part: Part, raw: Extracted, settings: Settings) -> tuple[Asset, Floats]:
    """The part as one model with all its clips, and the 4×4 matrix by which it was moved."""
    assert raw.model.node_frames is not None
    asset = with_meshes_in_node_axes(raw.asset, raw.model.node_frames)
    asset = with_steady_skews(with_parents_shown(asset))
    if settings.old_files is not None:
        asset = in_old_order(asset, settings.old_files, with_layers=not settings.active_first)
    if settings.max_weights:
        asset = with_most_weights(asset, settings.max_weights)
    old = settings.old_files if settings.clips == "auto" else None
    rests_unposed = rigs_in_bind_pose(settings, part.objects) or (old and would_rest_otherwise(asset, old.takes))
    if rests_unposed and not settings.clip_files:
        asset = with_bind_pose_take(asset)
    elif not settings.clip_files:
        asset = resting_as_first_clip_starts(asset)
    move, to_file = np.eye(4), world_to_file(settings, scene_context.unit_scale)
    if part.pivot is not None:
        move = affine(to_file) @ np.linalg.inv(affine(to_file) @ part.pivot)
        asset = moved(asset, move)
    elif settings.to_origin:
        move[:3, 3] = -to_file @ part.origin(asset.positions[asset.parents < 0] @ np.linalg.inv(to_file).T)
        asset = moved(asset, move)
    if needs_root(raw.model, settings, lambda: top_node_moves(raw.asset)):
        asset = asset_with_root(asset)
    if asset.clips:
        asset = with_fewer_keys(without_unneeded_curves(asset, top_node_is_root(raw.model, settings)))
    return asset, move


def planned_files(
    scene_context: SceneContext,
    part: Part,
    raw: Extracted,
    path: Path,
    settings: Settings,
    names: OutputNames,
    textures: TextureFiles,
) -> Iterator[ExportFile]:
    """The model's file, and those of its clips if they are to have their own."""
    asset, move = prepared_asset(scene_context, part, raw, settings)
    asset = with_steady_uvs(textures.referred_to(asset), part, path)
    conventions = _conventions(raw, settings, scene_context.unit_scale, move)
    model = model_with_root(raw.model) if has_added_root(asset) else raw.model
    if not settings.clip_files:
        yield ExportFile(path, asset, settings, conventions, model, asset)
        return
    yield ExportFile(path, replace(asset, clips=()), settings, conventions, model, asset)
    for clip in asset.clips:
        yield ExportFile(
            names.for_clip(path, clip.name), clip_file(asset, clip), settings, conventions, model, asset, clip.name
        )


def _conventions(raw: Extracted, settings: Settings, unit_scale: float, move: Floats) -> ExpectedForm:
    """The axes of each kind of node follow from the route alone. Only those that an option changes are the writer's."""
    to_file, is_clean = world_to_file(settings, unit_scale), settings.stock is None
    unit = 1 / unit_scale if is_clean else 1.0
    of_objects = np.linalg.inv(to_file) if settings.stock is None else object_frame_of(settings.stock)
    own_axes: dict[Kind, Floats] = {
        "mesh": of_objects,
        "empty": of_objects,
        "armature": of_objects if is_clean else np.eye(3),
        "bone": unit * np.eye(3),
        **{kind: unit * turn for kind, turn in FBX_TURNS.items()},
    }
    assert raw.model.node_frames is not None
    other_axes = {
        node.id: frame
        for node, frame in zip(raw.asset.nodes, raw.model.node_frames, strict=True)
        if (settings.rig != "as-is" and node.kind in ("armature", "bone", "mesh"))
        or (settings.bone_axis != "Y" and node.kind == "bone")
    }
    header = np.eye(3) if (stock := settings.stock) is None else np.reshape(stock.axes, (3, 3)) * stock.metres_per_unit
    return ExpectedForm(
        move @ affine(to_file), header, own_axes, other_axes, settings.use_triangles, settings.max_weights
    )
