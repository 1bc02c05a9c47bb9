"""Fits Unity's collider components to the meshes that are named as colliders."""

from typing import NamedTuple

import numpy as np

from ...asset.names import ColliderShape
from ...unity.batch.arrays import Floats
from ..imported_model import ImportedModel

# Two sizes count as equal if the smaller is at least this share of the larger.
_EVEN = 0.85
# How far a box's corner may be from the nearest vertex, as a share of each side. A bevel stays within this.
_CORNER_GAP = 0.2
# A mesh whose coordinates correlate by more than this lies at an angle to its node's axes.
_TILTED = 0.2
_CORNERS = np.indices((2, 2, 2)).reshape(3, 8).T


class Component(NamedTuple):
    unity_class: str
    values: dict[str, str]
    """The fields that describe its shape, as a prefab has them."""


def component_for(model: ImportedModel, node: int, shape: ColliderShape, mesh_reference: str) -> Component:
    """The component for a collider. Where Unity's box, sphere or capsule would not fit the mesh, it is convex."""
    points = model.asset.meshes[model.asset.nodes[node].mesh or 0].positions @ model.mesh_axes.T
    scale = np.linalg.norm(model.hierarchy.world[0][node, :3, :3], axis=0)
    fit = {"box": _box, "sphere": _sphere, "capsule": _capsule}.get(shape)
    if fit and scale.all() and (component := fit(points, scale)):
        return component
    return Component("MeshCollider", {"m_Convex": str(int(shape != "mesh")), "m_Mesh": mesh_reference})


def number_text(value: float) -> str:
    return np.format_float_positional(np.float32(round(value, 7) + 0.0), trim="-")


def _vector_text(vector: Floats) -> str:
    return "{{x: {}, y: {}, z: {}}}".format(*map(number_text, vector.tolist()))


def _centre(points: Floats) -> Floats:
    return (points.min(axis=0) + points.max(axis=0)) / 2


def _box(points: Floats, _scale: Floats) -> Component | None:
    size = np.ptp(points, axis=0)
    corners = points.min(axis=0) + _CORNERS * size
    if not (np.abs(points - corners[:, None]) <= _CORNER_GAP * size + 1e-6).all(axis=2).any(axis=1).all():
        return None
    return Component("BoxCollider", {"m_Size": _vector_text(size), "m_Center": _vector_text(_centre(points))})


def _sphere(points: Floats, scale: Floats) -> Component | None:
    """Unity multiplies the radius by the largest of the node's scales."""
    size = np.ptp(points, axis=0) * scale
    if size.min() < _EVEN * size.max():
        return None
    radius = number_text(size.max() / 2 / scale.max())
    return Component("SphereCollider", {"m_Radius": radius, "m_Center": _vector_text(_centre(points))})


def _capsule(points: Floats, scale: Floats) -> Component | None:
    """Unity multiplies the height by the scale along the capsule, and the radius by the larger of the other two."""
    size = np.ptp(points, axis=0) * scale
    along = int(size.argmax())
    across = np.arange(3) != along
    if not size.all() or size[across].min() < _EVEN * size[across].max():
        return None
    if np.abs(np.corrcoef(points.T) - np.eye(3)).max() > _TILTED:
        return None
    values = {
        "m_Radius": number_text(size[across].max() / 2 / scale[across].max()),
        "m_Height": number_text(size[along] / scale[along]),
        "m_Direction": str(along),
        "m_Center": _vector_text(_centre(points)),
    }
    return Component("CapsuleCollider", values)
