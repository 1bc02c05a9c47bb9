"""Turns the file that Blender's exporter wrote into one whose nodes are those of a Model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..convert.model import Model
from ..unity.batch.arrays import Floats
from ..unity.batch.euler import signed_euler
from .document import ROOT, Document, Element, number_property, put_properties
from .nodes import CHANNELS

# The name of a camera's focal length among the shape keys' names, which cannot be empty.
LENS = ""


class Donor(NamedTuple):
    """The node of Blender's file that lends a row its mesh, camera, light or bone."""

    number: int
    is_own: bool
    """False for an instance or a leaf bone, which is a copy."""
    visible: bool
    bind: Floats
    """Its world matrix in Blender, with bones at rest."""
    rig: int | None = None
    """The armature of a bone, or the one that skins a mesh."""
    deforms: bool = False
    masks: frozenset[str] = frozenset()
    """Shape keys that a vertex group limits."""
    data: int | None = None
    """Equal for objects that share a mesh."""


def rewrite_nodes(document: Document, model: Model, donors: Sequence[Donor]) -> list[Element]:
    """Returns the element of each row."""
    stock = document.all(b"Model")
    for parent in (ROOT, *(element.id for element in stock)):
        for child in document.below(parent, b"Model"):
            document.disconnect(child.id, parent)
    nodes = []
    for label, donor in zip(model.labels, donors, strict=True):
        node = document.elements[donor.number]
        node = node if donor.is_own else _copy(document, node)
        nodes.append(document.put(node._replace(name=label.file_name), b"Model"))
    values = np.stack([model.positions, signed_euler(model.rotations, "XYZ"), model.scales], axis=1) + 0.0
    for node, donor, parent, vectors in zip(nodes, donors, model.parents.tolist(), values.tolist(), strict=True):
        document.connect(node.id, ROOT if parent < 0 else nodes[parent].id)
        rows = [number_property(name, name, *vector) for name, vector in zip(CHANNELS, vectors, strict=True)]
        put_properties(node.record, *rows, number_property(b"Visibility", b"Visibility", donor.visible))
    # Lengths are in metres, and FBX counts in centimetres.
    units = (
        number_property(name, b"double", 100.0, flags=b"") for name in (b"UnitScaleFactor", b"OriginalUnitScaleFactor")
    )
    put_properties(document.root.child(b"GlobalSettings"), *units)
    return nodes


def _copy(document: Document, donor: Element) -> Element:
    node = document.add_copy(donor)
    for held, _ in document.linked(donor.id):
        document.connect(document.add_copy(held).id if held.record.name == b"NodeAttribute" else held.id, node.id)
    return node
