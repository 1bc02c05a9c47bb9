"""Drops the curves and the keys that add nothing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..asset import TRANSFORM_CHANNELS, Asset, Channel, Clip, ClipCurve
from ..asset.posing import moved_points, with_ancestors, with_descendants, world_matrices
from ..unity import batch
from ..unity.batch.arrays import Floats

# Dropping keys moves no point of the model further, and turns no node more. The proof allows twice as much.
MOST_METRES, MOST_DEGREES = 5e-5, 0.005

# What lies below these is the rounding of Blender's 32-bit matrices.
STILL: dict[Channel, float] = {"position": 1e-6, "rotation": 5e-5, "scale": 1e-6, "shape": 1e-6, "focal_length": 1e-4}
# A curve that moves nothing keeps within this share of its largest value.
_VALUE_SHARE = 1e-5
_TRIES = (16.0, 4.0, 1.0, 0.1)
_MOST_REFINEMENTS = 12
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
    moving: set[tuple[Channel, int, int]] = set()
    first_angles: dict[int, list[float]] = {}
    for curve in clip.curves:
        channel, target, component = curve[:3]
        if channel == "rotation":
            first_angles.setdefault(target, [0.0] * 3)[component] = static = curve.values[0]
        elif channel == "shape":
            static = asset.meshes[target].shapes[component].weight
        elif camera := channel == "focal_length" and asset.nodes[target].camera:
            static = camera.focal_length
        else:
            static = (asset.positions if channel == "position" else asset.scales)[target, component]
        if not np.abs(curve.values - static).max() <= STILL[channel]:
            moving.add((channel, target, 0 if channel in TRANSFORM_CHANNELS else component))
    nodes = np.array(list(first_angles), dtype=np.intp)
    starts = batch.euler_to_quaternion(np.reshape(list(first_angles.values()), (-1, 3)), "XYZ")
    turned = nodes[batch.angle_between(starts, asset.rotations[nodes]) > STILL["rotation"]]
    return moving | {("rotation", node, 0) for node in turned.tolist()}


def with_fewer_keys(asset: Asset) -> Asset:
    """Without the keys that a straight line between their neighbours replaces, within MOST_METRES and MOST_DEGREES."""
    radii = _radii(asset) if asset.clips else np.empty(0)
    parents, children = asset.parents.tolist(), asset.children()
    clips = (_thinned_clip(asset, clip, radii, parents, children) for clip in asset.clips)
    return replace(asset, clips=tuple(map(_finished, clips)))


def _finished(clip: Clip) -> Clip:
    """The clip with its steps in place, and with the curves that move nothing thinned too."""

    def thinned(curve: ClipCurve) -> ClipCurve:
        return _thinned(curve, _VALUE_SHARE * float(np.abs(curve.values).max()))

    return clip._replace(
        curves=tuple(map(_with_early_steps, clip.curves)),
        appearance=tuple(_with_early_steps(thinned(curve)) for curve in clip.appearance),
        parameters=tuple((name, thinned(curve)) for name, curve in clip.parameters),
    )


def _with_early_steps(curve: ClipCurve) -> ClipCurve:
    """Put each step just before its frame, or an importer that samples a rounding too early sees it a frame late."""
    if curve.holds is None:
        return curve
    return curve._replace(seconds=curve.seconds - _EARLY_SECONDS * np.append(False, curve.holds[:-1]))


def _thinned_clip(
    asset: Asset, clip: Clip, radii: Floats, parents: Sequence[int], children: dict[int, list[int]]
) -> Clip:
    """Errors add up along a chain of nodes, so each try is measured, and the next allows each curve less."""
    keyed = [curve.target for curve in clip.curves if curve.channel in TRANSFORM_CHANNELS]
    nodes = with_ancestors(parents, with_descendants(children, keyed))
    seconds = max((curve.seconds for curve in clip.curves), key=len, default=np.zeros(1))
    runs = np.array_split(seconds, 1 + len(seconds) * len(nodes) // 100_000)
    for factor in _TRIES:
        tolerances = {
            channel: size * (factor if channel in TRANSFORM_CHANNELS else 1) for channel, size in STILL.items()
        }
        thinned = clip._replace(curves=tuple(_thinned(curve, tolerances[curve.channel]) for curve in clip.curves))
        if all(_is_close(asset, (clip, thinned), run, nodes, radii[nodes]) for run in runs if len(run)):
            return thinned
    return clip._replace(curves=tuple(_thinned(curve, 0.0) for curve in clip.curves))


@np.errstate(all="ignore")
def _is_close(asset: Asset, clips: tuple[Clip, Clip], seconds: Floats, nodes: np.ndarray, radii: Floats) -> bool:
    full, thinned = (world_matrices(asset, clip, seconds, nodes)[..., :3, :] for clip in clips)
    errors = np.linalg.norm(thinned - full, axis=-2)
    metres = (errors[..., 3] + errors[..., :3].max(axis=-1) * radii) * asset.metres_per_unit
    turns = errors[..., :3] - np.radians(MOST_DEGREES) * np.linalg.norm(full[..., :3], axis=-2)
    return not ((metres > MOST_METRES).any() or (turns > 1e-12).any())


def _radii(asset: Asset) -> Floats:
    """For each node, how far from it the vertices lie that it moves, in its own space."""
    reach = [float(np.sqrt(3) * np.abs(mesh.positions).max(initial=0.0)) for mesh in asset.meshes]
    radii = np.array([0.0 if node.mesh is None else reach[node.mesh] for node in asset.nodes])
    for mesh in asset.meshes:
        for cluster in (cluster for cluster in mesh.skin if len(cluster.vertices)):
            points = moved_points(cluster.mesh_to_bone, mesh.positions[cluster.vertices])
            radii[cluster.node] = max(radii[cluster.node], np.sqrt(3) * np.abs(points).max())
    return radii


def _thinned(curve: ClipCurve, tolerance: float) -> ClipCurve:
    """The curve with only the keys that it needs to stay within `tolerance`. Its keys must be evenly spaced."""
    values, count = curve.values, len(curve.values)
    if count < 3:
        return curve
    if values.max() - values.min() <= tolerance:
        return curve._replace(seconds=curve.seconds[:: count - 1], values=values[:1].repeat(2), holds=None)
    kept = np.ones(count, dtype=np.bool_)
    kept[1:-1] = ~(np.abs(values[:-2] + values[2:] - 2 * values[1:-1]) <= 2 * tolerance)
    if curve.channel == "rotation":
        # Importers join rotation keys in ways of their own, so a turn keeps all its keys, however even it is.
        kept[1:-1] |= np.abs(values[2:] - values[:-2]) > tolerance
    if curve.holds is not None:
        kept |= curve.holds | np.roll(curve.holds, 1)
    for refinement in range(_MOST_REFINEMENTS + 1):
        if kept.all():
            return curve
        misses = np.abs(np.interp(curve.seconds, curve.seconds[kept], values[kept]) - values)
        if not (off := misses > tolerance).any():
            break
        peaks = (misses >= np.roll(misses, 1)) & (misses >= np.roll(misses, -1))
        kept |= (off & peaks) | (refinement == _MOST_REFINEMENTS - 1)
    holds = curve.holds
    if holds is not None:
        # The still stretch before a step holds too. Its last key stays for Blender's importer, which knows no steps.
        indices = np.flatnonzero(kept)
        is_still = holds[indices[1:]] & (np.abs(np.diff(values[indices])) <= tolerance)
        holds = holds.copy()
        holds[indices[:-1][is_still]] = True
    return curve._replace(
        seconds=curve.seconds[kept], values=values[kept], holds=None if holds is None else holds[kept]
    )
