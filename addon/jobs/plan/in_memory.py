"""Turns what was read from Blender into the model that a file will hold, without writing anything."""

import numpy as np

from ...asset import Asset
from ...blender.animation.clips import rigs_in_bind_pose, takes_of
from ...blender.animation.dependencies.may_move import disabled_objects
from ...blender.data.context import SceneContext
from ...blender.extract.materials.assets import InUse
from ...blender.extract.scene import Extracted, extract_assets, ready_to_read
from ...blender.scope.export_filter import improves_on_stock
from ...blender.scope.split import Part
from ...blender.state.restore import outside_modes
from ...convert.importer import top_node_is_root
from ...convert.routes.clean import world_to_file
from ...prepare.added_nodes import asset_with_root, needs_root, top_node_moves, with_parents_shown, with_steady_skews
from ...prepare.axes import moved, with_meshes_in_node_axes
from ...prepare.hierarchy import piece_tops, with_colliders_below_piece
from ...prepare.joining import with_meshes_joined
from ...prepare.keys import without_unneeded_curves
from ...prepare.levels import with_levels_grouped
from ...prepare.old_order import in_old_order
from ...prepare.rest_pose import resting_as_first_clip_starts, with_bind_pose_take, would_rest_otherwise
from ...prepare.single_poses import with_poses_held
from ...prepare.weights import with_most_weights
from ...settings import Settings
from ...steps import run_to_end
from ...unity.batch.arrays import Floats
from ...unity.batch.matrices import affine
from .kept_keys import with_thinned_clips


def part_asset(scene_context: SceneContext, settings: Settings, part: Part, with_surfaces: bool = False) -> Asset:
    """Read one part of the scene, and return it as its file would hold it. This never bakes."""
    hidden = disabled_objects()
    with outside_modes(scene_context, with_meshes=True), ready_to_read(scene_context, part.objects):
        takes = takes_of(scene_context, settings, part.objects)
        in_use = [InUse()] if with_surfaces else []
        (extracted,) = run_to_end(extract_assets(scene_context, settings, [part.objects], takes, hidden, in_use))
    return prepared_asset(scene_context, part, extracted, settings)[0]


def prepared_asset(
    scene_context: SceneContext, part: Part, extracted: Extracted, settings: Settings
) -> tuple[Asset, Floats]:
    """The part as one model with all its clips, and the 4×4 matrix by which it was moved to its origin."""
    assert extracted.model.node_frames is not None
    asset = with_meshes_in_node_axes(extracted.asset, extracted.model.node_frames)
    if improves_on_stock(settings):
        asset = with_levels_grouped(asset, settings.old_objects)
    asset = with_steady_skews(with_parents_shown(asset))
    if settings.old_files is not None:
        asset = in_old_order(asset, settings.old_files, with_layers=not settings.active_first)
    if settings.max_weights:
        asset = with_most_weights(asset, settings.max_weights)
    if not settings.clip_files:
        asset = _with_rest_pose(asset, part, settings)
    move, to_file = np.eye(4), world_to_file(settings, scene_context.unit_scale)
    if part.pivot is not None:
        move = affine(to_file) @ np.linalg.inv(affine(to_file) @ part.pivot)
        asset = moved(asset, move)
    elif settings.to_origin:
        move[:3, 3] = -to_file @ part.origin(asset.positions[piece_tops(asset)] @ np.linalg.inv(to_file).T)
        asset = moved(asset, move)
    if needs_root(extracted.model, settings, lambda: top_node_moves(extracted.asset)):
        asset = asset_with_root(asset)
    if asset.clips:
        asset = with_thinned_clips(without_unneeded_curves(asset, top_node_is_root(extracted.model, settings)))
        asset = with_poses_held(asset, 1 / scene_context.frame_rate, settings.takes_without_length)
    if settings.join:
        asset = with_meshes_joined(asset, settings.old_objects)
        if settings.old_files is not None:
            asset = in_old_order(asset, settings.old_files, with_layers=False)
    return with_colliders_below_piece(asset, settings.old_objects), move


def _with_rest_pose(asset: Asset, part: Part, settings: Settings) -> Asset:
    """Unity rests a model as its first take starts. One that must rest in its bind pose gets a take of that first."""
    old = settings.old_files if settings.clips == "auto" else None
    if rigs_in_bind_pose(settings, part.objects) or (old and would_rest_otherwise(asset, old.takes)):
        return with_bind_pose_take(asset)
    return resting_as_first_clip_starts(asset)
