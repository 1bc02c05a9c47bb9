"""Small Assets, made without Blender."""

from dataclasses import replace

import numpy as np

from trueup.asset import Asset, AssetNode, Clip, ClipCurve, Material, Mesh, Shape


def blob(vertices=60, seed=0, shapes=()):
    """A lopsided cloud of triangles that stands on its origin."""
    points = np.random.default_rng(seed).random((vertices, 3)) * (1, 3, 0.5) - (0.5, 0, 0.25)
    one = np.zeros(1, dtype=int)
    keys = tuple(Shape(name, one, np.ones((1, 3)), np.ones((1, 3))) for name in shapes)
    return Mesh(
        "data", points, np.arange(vertices), np.arange(3, vertices + 1, 3), np.zeros((vertices, 3)), shapes=keys
    )


def take(name, frames=(0, 24), holds=None, **flags):
    seconds = np.array(frames) / 24
    curve = ClipCurve("position", 0, 0, seconds, np.array([0.0, 1.0]), holds and np.array(holds))
    return Clip(name, *seconds.tolist(), (curve,), **flags)


def model(*paths, clips=(), shapes=(), material="Wood"):
    """A node for each path, parents first. A name that starts in lower case is an empty, and any other a mesh."""
    nodes, meshes = [], []
    for number, path in enumerate(paths):
        name = path.rpartition("/")[2]
        if name[0].islower():
            nodes.append(AssetNode(number, name, "empty"))
        else:
            nodes.append(AssetNode(number, name, "mesh", mesh=len(meshes), materials=(0,)))
            meshes.append(blob(shapes=shapes))
    parents = np.array([paths.index(path.rpartition("/")[0]) if "/" in path else -1 for path in paths], dtype=int)
    rotations, scales = np.tile([0.0, 0, 0, 1], (len(paths), 1)), np.ones((len(paths), 3))
    positions = np.where(parents[:, None] < 0, 0.0, (1.0, 2.0, 3.0))
    return Asset(
        tuple(nodes), parents, positions, rotations, scales, tuple(meshes), (Material(material),), tuple(clips)
    )


def with_points(asset, change, index=0):
    meshes = list(asset.meshes)
    meshes[index] = meshes[index]._replace(positions=change(meshes[index].positions.copy()))
    return replace(asset, meshes=tuple(meshes))


def meta_text(guid="ab" * 16, generation=2, more=""):
    return (
        f"fileFormatVersion: 2\nguid: {guid}\nModelImporter:\n  serializedVersion: 20200\n"
        f"  meshes:\n    globalScale: 1\n    fileIdsGeneration: {generation}\n{more}"
    )
