"""Limits how many bones move a vertex."""

from dataclasses import replace

import numpy as np

from ..asset import Asset, Mesh
from ..asset.posing import Skinning, with_ancestors, world_matrices

# Beyond this many vertices times frames, an error is measured on evenly spaced frames only.
_MOST_VERTEX_FRAMES = 2_000_000


def with_most_weights(asset: Asset, most: int) -> Asset:
    """Each vertex keeps its `most` largest weights, which then add up to 1 again."""
    return replace(asset, meshes=tuple(limited(mesh, most) for mesh in asset.meshes))


def weight_counts(mesh: Mesh) -> np.ndarray:
    """How many bones move each vertex."""
    vertices = np.concatenate([np.empty(0, np.intp), *(cluster.vertices for cluster in mesh.skin)])
    return np.bincount(vertices, minlength=len(mesh.positions))


def limit_error(asset: Asset, mesh: Mesh, most: int) -> float:
    """How many metres a vertex moves at the worst, over the asset's clips, if it keeps only `most` weights."""
    over = weight_counts(mesh) > most
    index_among = np.cumsum(over) - 1
    skin = (
        cluster._replace(vertices=index_among[cluster.vertices[is_over]], weights=cluster.weights[is_over])
        for cluster in mesh.skin
        for is_over in [over[cluster.vertices]]
    )
    part = mesh._replace(positions=mesh.positions[over], skin=tuple(skin))
    skinnings = Skinning(part), Skinning(limited(part, most))
    nodes = with_ancestors(asset.parents.tolist(), skinnings[0].nodes.tolist())
    frames = [round((clip.stop - clip.start) * asset.frame_rate) + 1 for clip in asset.clips]
    step = max(sum(frames) * len(part.positions) // _MOST_VERTEX_FRAMES, 1)
    worst = 0.0
    for clip, count in zip(asset.clips, frames, strict=True):
        seconds = np.linspace(clip.start, clip.stop, count // step + 1 - (step == 1))
        for worlds in world_matrices(asset, clip, seconds, nodes):
            full, fewer = (each.posed(part.positions, worlds[np.searchsorted(nodes, each.nodes)]) for each in skinnings)
            worst = max(worst, float(np.linalg.norm(full - fewer, axis=1).max()))
    return worst * asset.metres_per_unit


def limited(mesh: Mesh, most: int) -> Mesh:
    """The mesh with only the `most` largest weights of each vertex."""
    if not mesh.skin or weight_counts(mesh).max(initial=0) <= most:
        return mesh
    vertices = np.concatenate([cluster.vertices for cluster in mesh.skin])
    weights = np.concatenate([cluster.weights for cluster in mesh.skin])
    order = np.lexsort((-weights, vertices))
    ranks = np.empty(len(order), dtype=np.intp)
    ranks[order] = np.arange(len(order)) - np.searchsorted(vertices[order], vertices[order])
    kept = ranks < most
    shares = weights / np.bincount(vertices, weights * kept)[vertices]
    ends = np.cumsum([len(cluster.vertices) for cluster in mesh.skin])[:-1]
    by_cluster = zip(mesh.skin, np.split(kept, ends), np.split(shares, ends), strict=True)
    skin = (
        cluster._replace(vertices=cluster.vertices[keep], weights=share[keep]) for cluster, keep, share in by_cluster
    )
    return mesh._replace(skin=tuple(skin))
