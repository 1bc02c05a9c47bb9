"""Drops the curves and the keys that add nothing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import compress

import numpy as np

from ..asset import TRANSFORM_CHANNELS, Asset, Channel, Clip, ClipCurve
from ..asset.curves import extremes
from ..asset.posing import moved_points, with_ancestors, with_descendants, world_matrices
from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.matrices import entries_by_column
from .thinning import thinned

# Dropping keys moves no point of the model further, and turns no node more. The proof allows twice as much.
MOST_METRES, MOST_DEGREES = 5e-5, 0.005

# What lies below these is the rounding of Blender's 32-bit matrices.
STILL: dict[Channel, float] = {"position": 1e-6, "rotation": 5e-5, "scale": 1e-6, "shape": 1e-6, "focal_length": 1e-4}
# A curve that moves nothing keeps within this share of its largest value.
_VALUE_SHARE = 1e-5
_TRIES = (16.0, 4.0, 1.0, 0.1)
# A clip is measured in runs of about this many node poses, which bounds the memory.
_RUN_POSES = 50_000
_EARLY_SECONDS = 1e-6


def without_unneeded_curves(asset: Asset, top_is_root: bool) -> Asset:
    """Drop the curves that hold still, where Unity does not need them.

    Unity leaves what a clip does not key where the clip before put it, so a still curve is often needed.
    A bone keeps its curves, and anything else does if some clip moves it. The curves of a top node that becomes the
    model's root would overrule where each copy is placed, so it keeps only those that move it in that very clip.
    """
    moving = [_moving_channels(asset, clip) for clip in asset.clips]
    anywhere = set().union(*moving)
    moved_nodes = {target for channel, target, _ in anywhere if channel in TRANSFORM_CHANNELS}

    def is_needed(curve: ClipCurve, moves: set[tuple[Channel, int, int]]) -> bool:
        if curve.channel not in TRANSFORM_CHANNELS:
            return curve[:3] in anywhere
        if top_is_root and curve.target == 0:
            return (curve.channel, 0, 0) in moves
        return curve.target in moved_nodes or asset.nodes[curve.target].kind == "bone"

    clips = []
    for clip, moves in zip(asset.clips, moving, strict=True):
        needed = tuple(curve for curve in clip.curves if is_needed(curve, moves))
        # Unity makes no clip of a take without curves. Of the root's, keep the scale, which copies seldom change.
        spare = (
            curve for curve in clip.curves if curve.channel in ("scale", "shape") or not top_is_root or curve.target
        )
        clips.append(clip._replace(curves=needed or tuple(spare)))
    return replace(asset, clips=tuple(clips))


def _moving_channels(asset: Asset, clip: Clip) -> set[tuple[Channel, int, int]]:
    """The channel, target and component of what leaves its static value. A node's three axes count as component 0."""
    by_node = {"position": asset.positions, "scale": asset.scales}
    first_angles: dict[int, list[float]] = {}
    statics = []
    for channel, target, component, _, values, _ in clip.curves:
        if channel in by_node:
            static = by_node[channel][target, component]
        elif channel == "rotation":
            first_angles.setdefault(target, [0.0] * 3)[component] = static = values[0]
        elif channel == "shape":
            static = asset.meshes[target].shapes[component].weight
        else:
            camera = asset.nodes[target].camera
            static = camera.focal_length if camera else 0.0
        statics.append(static)
    is_still = np.abs(np.subtract(extremes(clip.curves), statics)).max(axis=0) <= _still_sizes(clip.curves)
    moving = {
        (curve.channel, curve.target, 0 if curve.channel in TRANSFORM_CHANNELS else curve.component)
        for curve in compress(clip.curves, (~is_still).tolist())
    }
    nodes = np.array(list(first_angles), dtype=np.intp)
    starts = batch.euler_to_quaternion(np.reshape(list(first_angles.values()), (-1, 3)), "XYZ")
    turned = nodes[batch.angle_between(starts, asset.rotations[nodes]) > STILL["rotation"]]
    return moving | {("rotation", node, 0) for node in turned.tolist()}


def _still_sizes(curves: Sequence[ClipCurve]) -> Floats:
    return np.array([STILL[curve.channel] for curve in curves])


def with_fewer_keys(asset: Asset) -> Asset:
    """Without the keys that a straight line between their neighbours replaces, within MOST_METRES and MOST_DEGREES."""
    radii = _radii(asset) if asset.clips else np.empty(0)
    parents, children = asset.parents.tolist(), asset.children()
    clips = (_thinned_clip(asset, clip, radii, parents, children) for clip in asset.clips)
    return replace(asset, clips=tuple(map(_finished, clips)))


def _finished(clip: Clip) -> Clip:
    """The clip with its steps in place, and with the curves that move nothing thinned too."""
    parameters = _thinned_by_share([curve for _, curve in clip.parameters])
    return clip._replace(
        curves=tuple(map(_with_early_steps, clip.curves)),
        appearance=tuple(map(_with_early_steps, _thinned_by_share(clip.appearance))),
        parameters=tuple((name, curve) for (name, _), curve in zip(clip.parameters, parameters, strict=True)),
    )


def _thinned_by_share(curves: Sequence[ClipCurve]) -> tuple[ClipCurve, ...]:
    return thinned(curves, _VALUE_SHARE * np.abs(extremes(curves)).max(axis=0))


def _with_early_steps(curve: ClipCurve) -> ClipCurve:
    """Put each step just before its frame, or an importer that samples a rounding too early sees it a frame late."""
    if curve.holds is None:
        return curve
    return curve._replace(seconds=curve.seconds - _EARLY_SECONDS * np.append(False, curve.holds[:-1]))


@np.errstate(all="ignore")
def _thinned_clip(
    asset: Asset, clip: Clip, radii: Floats, parents: Sequence[int], children: dict[int, list[int]]
) -> Clip:
    """Errors add up along a chain of nodes, so each try is measured, and the next allows each curve less."""
    keyed = [curve.target for curve in clip.curves if curve.channel in TRANSFORM_CHANNELS]
    nodes = with_ancestors(parents, with_descendants(children, keyed))
    seconds = max((curve.seconds for curve in clip.curves), key=len, default=np.zeros(1))
    runs = [run for run in np.array_split(seconds, 1 + len(seconds) * len(nodes) // _RUN_POSES) if len(run)]

    # Most clips are one run, and a try that fails mostly does so on the first.
    @lru_cache(maxsize=1)
    def with_all_keys(run: int) -> Floats:
        return world_matrices(asset, clip, runs[run], nodes)

    sizes, adds_up = _still_sizes(clip.curves), [curve.channel in TRANSFORM_CHANNELS for curve in clip.curves]
    for factor in _TRIES:
        tried = clip._replace(curves=thinned(clip.curves, np.where(adds_up, sizes * factor, sizes)))
        pairs = ((with_all_keys(run), world_matrices(asset, tried, times, nodes)) for run, times in enumerate(runs))
        if all(_is_close(*pair, radii[nodes], asset.metres_per_unit) for pair in pairs):
            return tried
    return clip._replace(curves=thinned(clip.curves, np.zeros(len(sizes))))


def _is_close(wanted: Floats, actual: Floats, radii: Floats, metres_per_unit: float) -> bool:
    """Whether these world matrices, by time and node, agree within MOST_METRES and MOST_DEGREES."""
    errors = _column_lengths(actual - wanted)
    metres = (errors[3] + errors[:3].max(axis=0) * radii) * metres_per_unit
    turns = errors[:3] - np.radians(MOST_DEGREES) * _column_lengths(wanted)[:3]
    return not ((metres > MOST_METRES).any() or (turns > 1e-12).any())


def _column_lengths(matrices: Floats) -> Floats:
    """The lengths of the three axes and of the translation, along a new first axis."""
    return np.sqrt(np.square(entries_by_column(matrices)).sum(axis=1))


def _radii(asset: Asset) -> Floats:
    """For each node, how far from it the vertices lie that it moves, in its own space."""
    reach = [float(np.sqrt(3) * np.abs(mesh.positions).max(initial=0.0)) for mesh in asset.meshes]
    radii = np.array([0.0 if node.mesh is None else reach[node.mesh] for node in asset.nodes])
    for mesh in asset.meshes:
        for cluster in (cluster for cluster in mesh.skin if len(cluster.vertices)):
            points = moved_points(cluster.mesh_to_bone, mesh.positions[cluster.vertices])
            radii[cluster.node] = max(radii[cluster.node], np.sqrt(3) * np.abs(points).max())
    return radii
