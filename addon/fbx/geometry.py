"""Carries the change of each node's own axes into its mesh."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ..unity.batch.arrays import Floats
from .binary import Record
from .document import Document, Element
from .rewrite import Donor

_DIRECTIONS = {
    b"LayerElementNormal": b"Normals",
    b"LayerElementTangent": b"Tangents",
    b"LayerElementBinormal": b"Binormals",
}


def rewrite_geometry(
    document: Document, nodes: Sequence[Element], donors: Sequence[Donor], axes: Floats, metres: float
) -> None:
    """`axes` turns Blender's into the file's. Afterward no skinned node shares its mesh."""
    for geometry, rows in _users(document, nodes, donors):
        _turn(geometry.record, b"Vertices", axes * metres)
        for layer in geometry.record.children:
            if layer.name in _DIRECTIONS:
                _turn(layer, _DIRECTIONS[layer.name], axes)
        for channel in shape_channels(document, geometry):
            _rewrite_shape(document, channel, axes, metres, channel.name in donors[rows[0]].masks)
        # FBX hangs the skin on the mesh, but it depends on where the node is.
        for row in rows[1:] if document.below(geometry.id, b"Deformer", b"Skin") else ():
            _swap(document, nodes[row], geometry, _deep_copy(document, geometry))


def shape_channels(document: Document, geometry: Element) -> list[Element]:
    deformers = document.below(geometry.id, b"Deformer", b"BlendShape")
    return [channel for deformer in deformers for channel in document.below(deformer.id, b"Deformer")]


def _users(
    document: Document, nodes: Sequence[Element], donors: Sequence[Donor]
) -> Iterator[tuple[Element, list[int]]]:
    """Blender's exporter copies a shared mesh to triangulate or modify it. Equal copies become one again."""
    by_data: dict[int | None, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, node in enumerate(nodes):
        for geometry in document.below(node.id, b"Geometry"):
            by_data[donors[row].data][geometry.id].append(row)
    for copies in by_data.values():
        kept: dict[object, tuple[Element, list[int]]] = {}
        for number, rows in copies.items():
            geometry = document.elements[number]
            comparable = len(copies) > 1 and not document.below(number, b"Deformer")
            first, users = kept.setdefault(geometry.record.content() if comparable else number, (geometry, []))
            users += rows
            for row in rows if first is not geometry else ():
                _swap(document, nodes[row], geometry, first)
        yield from kept.values()


def _swap(document: Document, node: Element, old: Element, new: Element) -> None:
    document.disconnect(old.id, node.id)
    document.connect(new.id, node.id)


def _turn(record: Record, name: bytes, matrix: Floats, weights: Floats | float = 1.0) -> None:
    if (vectors := record.array(name)).size:
        record.put_array(name, "d", vectors.reshape(-1, 3) @ matrix.T * weights)


def _rewrite_shape(document: Document, channel: Element, axes: Floats, metres: float, masked: bool) -> None:
    """Blender's exporter writes a vertex group where other readers expect the weights of in-between shapes."""
    weights: Floats | float = 1.0
    if masked:
        percents = channel.record.array(b"FullWeights")
        weights = percents[:, None] / 100
        channel.record.put_array(b"FullWeights", "d", np.full(len(percents), 100.0))
    for shape in document.below(channel.id, b"Geometry"):
        _turn(shape.record, b"Vertices", axes * metres, weights)
        _turn(shape.record, b"Normals", axes, weights)


def _deep_copy(document: Document, element: Element) -> Element:
    copy = document.add_copy(element)
    for held, _ in document.linked(element.id):
        document.connect(held.id if held.record.name == b"Model" else _deep_copy(document, held).id, copy.id)
    return copy
