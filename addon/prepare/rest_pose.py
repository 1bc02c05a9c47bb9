"""Unity rests a model at the first keys of its first take, so the asset's static values must agree with those."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..asset import TRANSFORM_CHANNELS, Asset, Clip, ClipCurve
from ..asset.posing import local_values, shape_weights
from ..unity.batch.euler import signed_euler
from .keys import STILL

BIND_POSE_TAKE = "Bind Pose"


def resting_as_first_clip_starts(asset: Asset) -> Asset:
    """Give the asset the static values at which its first clip starts.

    The other clips get still curves at the earlier static values, so that they play as before.
    """
    if not asset.clips:
        return asset
    first, start = asset.clips[0], np.array([asset.clips[0].start])
    moved = np.unique([curve.target for curve in first.curves if curve.channel in TRANSFORM_CHANNELS]).astype(np.intp)
    positions, rotations, scales = asset.positions.copy(), asset.rotations.copy(), asset.scales.copy()
    positions[moved], rotations[moved], scales[moved] = (
        values[0] for values in local_values(asset, first, start, moved)
    )
    nodes, meshes = list(asset.nodes), list(asset.meshes)
    for curve in first.curves:
        if curve.channel == "focal_length" and (camera := nodes[curve.target].camera):
            nodes[curve.target] = nodes[curve.target]._replace(camera=camera._replace(focal_length=curve.values[0]))
    for index in {curve.target for curve in first.curves if curve.channel == "shape"}:
        weights = shape_weights(asset, first, start, index)[0].tolist()
        shapes = (shape._replace(weight=weight) for shape, weight in zip(meshes[index].shapes, weights, strict=True))
        meshes[index] = meshes[index]._replace(shapes=tuple(shapes))
    fillers = _off_base(asset, first)
    clips = (first, *(_completed(clip, fillers) for clip in asset.clips[1:]))
    return replace(
        asset,
        nodes=tuple(nodes),
        positions=positions,
        rotations=rotations,
        scales=scales,
        meshes=tuple(meshes),
        clips=clips,
    )


def with_bind_pose_take(asset: Asset) -> Asset:
    """Add a first take of one frame that holds the asset's static values, so that Unity rests the model in those."""
    if not asset.clips or not _off_base(asset, asset.clips[0]):
        return asset
    name, taken = BIND_POSE_TAKE, {clip.name for clip in asset.clips}
    while name in taken:
        name += "_"
    keyed = list({curve[:3]: curve for clip in asset.clips for curve in clip.curves}.values())
    take = _completed(Clip(name, 0.0, 1 / asset.frame_rate, (), is_bind_pose=True), _at_static_values(asset, keyed))
    return replace(asset, clips=(take, *asset.clips))


def would_rest_otherwise(asset: Asset, old_takes: Sequence[str]) -> bool:
    """Whether the first clip would move an object's rest pose, where the old file's `old_takes` left that alone."""
    if not asset.clips or (old_takes and old_takes[0].rstrip("_") != BIND_POSE_TAKE):
        return False
    shifted = _off_base(asset, asset.clips[0])
    return any(curve.channel not in TRANSFORM_CHANNELS or asset.nodes[curve.target].kind != "bone" for curve in shifted)


def bind_pose_take(asset: Asset) -> str | None:
    """The name of the take that `with_bind_pose_take` added, if it did."""
    return asset.clips[0].name if asset.clips and asset.clips[0].is_bind_pose else None


def _off_base(asset: Asset, clip: Clip) -> list[ClipCurve]:
    """Curves at the static values, for each node, set of shapes or lens that the clip starts away from those.

    A node gets all its channels, since ufbx misreads one that has curves for only some.
    """

    def owner(curve: ClipCurve) -> tuple[str, int]:
        return "node" if curve.channel in TRANSFORM_CHANNELS else curve.channel, curve.target

    at_base = _at_static_values(asset, clip.curves)
    pairs = zip(clip.curves, at_base, strict=True)
    moved = {owner(curve) for curve, base in pairs if abs(curve.values[0] - base.values[0]) > STILL[curve.channel]}
    return [curve for curve in at_base if owner(curve) in moved]


def _at_static_values(asset: Asset, curves: Sequence[ClipCurve]) -> list[ClipCurve]:
    """For each curve, one with a single key at the value that its target has without any clip."""
    static = {"position": asset.positions, "rotation": signed_euler(asset.rotations, "XYZ"), "scale": asset.scales}

    def static_value(curve: ClipCurve) -> float:
        if curve.channel in static:
            return float(static[curve.channel][curve.target, curve.component])
        if curve.channel == "shape":
            return asset.meshes[curve.target].shapes[curve.component].weight
        camera = asset.nodes[curve.target].camera
        return camera.focal_length if camera else 0.0

    return [ClipCurve(*curve[:3], np.zeros(1), np.array([static_value(curve)])) for curve in curves]


def _completed(clip: Clip, fillers: list[ClipCurve]) -> Clip:
    """The clip with a still curve for each of these that it lacks."""
    present, ends = {curve[:3] for curve in clip.curves}, np.unique([clip.start, clip.stop])
    added = (
        curve._replace(seconds=ends, values=curve.values.repeat(len(ends)))
        for curve in fillers
        if curve[:3] not in present
    )
    return clip._replace(curves=(*clip.curves, *added))
