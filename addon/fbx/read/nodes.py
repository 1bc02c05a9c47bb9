"""Reads the nodes of any FBX, at rest or at a time of one of its takes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...convert.evidence import Remark
from ...convert.file_nodes import FileNodes, NodeLabel
from ...convert.snapshot import Kind
from ...errors import FileError
from ...unity import batch
from ...unity.batch.arrays import Flags, Floats, Indices
from ..binary import FRAME_RATES, ROOT
from .curves import TakeCurves
from .document import Document, Element, properties

MAX_DEPTH = 2000

CHANNELS = (b"Lcl Translation", b"Lcl Rotation", b"Lcl Scaling")
_PIVOTS = (b"RotationOffset", b"RotationPivot", b"ScalingOffset", b"ScalingPivot")
_VECTORS = (*CHANNELS, b"PreRotation", b"PostRotation", *_PIVOTS)
_NUMBERS = (b"RotationActive", b"RotationOrder")
_FORMAT_DEFAULTS = (
    dict.fromkeys(_VECTORS, (0.0, 0.0, 0.0)) | dict.fromkeys(_NUMBERS, (0,)) | {b"Lcl Scaling": (1.0, 1.0, 1.0)}
)
_GEOMETRIC = (b"GeometricTranslation", b"GeometricRotation", b"GeometricScaling")
_WANTED = frozenset((*_FORMAT_DEFAULTS, *_GEOMETRIC, b"Visibility"))
_ATTRIBUTE_INDEX = b"DefaultAttributeIndex"
_ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX")
_KINDS: dict[bytes, Kind] = {
    b"Mesh": "mesh",
    b"Camera": "camera",
    b"Light": "light",
    **dict.fromkeys((b"LimbNode", b"Limb", b"Root"), "bone"),
}


class Nodes:
    """The Model objects below the file's root, parents first. Unity imports no others."""

    def __init__(self, document: Document) -> None:
        walked = list(_walk(document, [ROOT]))
        self.elements = [element for element, _ in walked]
        self.parents: Indices = np.array([parent for _, parent in walked], dtype=np.intp)
        self.row_of = {element.id: row for row, element in enumerate(self.elements)}
        _refuse_loops(document, [model for model in document.all(b"Model") if model.id not in self.row_of])
        self._header = properties(document.root.find(b"GlobalSettings"))
        defaults = document.defaults(b"Model")
        stated = document.root.properties_in([element.record for element in self.elements], _WANTED)
        self._values = _property_arrays(stated, len(self.elements), _FORMAT_DEFAULTS | defaults)
        self.hidden = {row for row, values in stated[b"Visibility"].items() if not values[0]}
        """The rows of the nodes that are not visible."""
        self._with_geometric = {row for name in _GEOMETRIC for row in stated[name]}
        top = defaults | properties(self.elements[0].record if self.elements else None, [_ATTRIBUTE_INDEX])
        self._top_bone_folds = top.get(_ATTRIBUTE_INDEX, [-1]) == [-1]
        self._skinned_pivots = self._drop_pivots_of_skins(document)
        kinds = [_KINDS.get(element.kind, "empty") for element in self.elements]
        for kind, (_, parent) in zip(list(kinds), walked, strict=True):
            if kind == "bone" and parent >= 0 and kinds[parent] == "empty":
                kinds[parent] = "armature"
        self._labels = [NodeLabel(node.name, node.name, kind) for node, kind in zip(self.elements, kinds, strict=True)]

    @property
    def frame_rate(self) -> float:
        rate = FRAME_RATES.get(self._setting(b"TimeMode", 0)) or self._setting(b"CustomFrameRate", 0)
        if not rate > 0:
            raise FileError("it states no frame rate")
        return float(rate)

    @cached_property
    def origins(self) -> Floats:
        """The point in each node's local space at which Unity puts the origin of its GameObject."""
        return self._values[b"RotationPivot"] - self._values[b"ScalingOffset"]

    @cached_property
    def moving_their_meshes(self) -> set[int]:
        """The rows of the nodes that state a geometric transform, or whose origin a pivot moves."""
        return self._with_geometric.union(np.flatnonzero(self.origins.any(axis=1)).tolist())

    @np.errstate(all="ignore")
    def model(self, take: TakeCurves | None, seconds: float | None = None) -> FileNodes:
        """The nodes at a time of a take. Without a time, each curve has its first key, which is Unity's rest pose."""
        values = self._values | {name: self._values[name].copy() for name in CHANNELS}
        between = np.zeros(len(self.elements), dtype=np.bool_)
        for (target, name, axis), curve in take.curves.items() if take else ():
            if name in CHANNELS and target in self.row_of:
                values[name][self.row_of[target], axis] = curve.at(seconds)
                between[self.row_of[target]] |= seconds is not None and not curve.is_exact_at(seconds)
        rotations = _rotations(values)
        return FileNodes(
            self._labels,
            self.parents,
            _positions(values, rotations, self.parents),
            rotations,
            values[b"Lcl Scaling"],
            {Remark.BETWEEN_KEYS: between, Remark.PIVOT: self._skinned_pivots},
            self._axes,
            metres_per_unit=self._setting(b"UnitScaleFactor", 1.0) / 100,
            top_bone_folds=self._top_bone_folds,
        )

    def _setting(self, name: bytes, default: float) -> Any:
        return self._header.get(name, [default])[0]

    @cached_property
    def _axes(self) -> Floats:
        axes = np.zeros((3, 3))
        for row, name in enumerate((b"CoordAxis", b"UpAxis", b"FrontAxis")):
            axes[row, self._setting(name, row)] = np.sign(self._setting(name + b"Sign", 1))
        if not np.linalg.det(axes):
            raise FileError("it is damaged: its up, front and side axes are not three different ones")
        return axes

    def _drop_pivots_of_skins(self, document: Document) -> Flags:
        """Clear the pivots of skinned meshes, as Unity does. Returns which nodes had one."""
        dropped = np.abs(np.hstack([self._values[name] for name in _PIVOTS])).max(axis=1) > 1e-6
        for row in np.flatnonzero(dropped).tolist():
            meshes = document.below(self.elements[row].id, b"Geometry")
            dropped[row] = any(document.below(mesh.id, b"Deformer", b"Skin") for mesh in meshes)
        for name in _PIVOTS:
            self._values[name][dropped] = 0.0
        return dropped


def _walk(document: Document, tops: Sequence[int]) -> Iterator[tuple[Element, int]]:
    """The Models below `tops`, level by level, each with its parent's index among them, or −1."""
    level, seen = [(top, -1) for top in tops], set(tops)
    for _ in range(MAX_DEPTH + 1):
        parents, level = level, []
        for key, row in parents:
            for element in document.below(key, b"Model"):
                if element.id not in seen:
                    level.append((element.id, len(seen) - len(tops)))
                    seen.add(element.id)
                    yield element, row
        if not level:
            return
    raise FileError(f"its nodes are nested more than {MAX_DEPTH:,} deep")


def _refuse_loops(document: Document, outside: Sequence[Element]) -> None:
    """Refuse Models that are each other's parents. Others outside the scene, like MotionBuilder's cameras, are fine."""
    children = {child.id for model in outside for child in document.below(model.id, b"Model")}
    tops = [model.id for model in outside if model.id not in children]
    reached = {*tops, *(element.id for element, _ in _walk(document, tops))}
    if any(model.id not in reached for model in outside):
        raise FileError("it is damaged: some nodes hang from each other in a loop")


def _property_arrays(
    stated: Mapping[bytes, Mapping[int, list[Any]]], count: int, defaults: Mapping[bytes, Any]
) -> dict[bytes, Floats]:
    """Each property that places a node, with a row for each Model."""
    arrays = {}
    for name, default in _FORMAT_DEFAULTS.items():
        arrays[name] = np.full((count, len(default)), defaults[name], dtype=np.float64)
        if by_row := stated[name]:
            arrays[name][list(by_row)] = np.array(list(by_row.values()), np.float64).reshape(len(by_row), len(default))
    return arrays


def _rotations(values: dict[bytes, Floats]) -> Floats:
    """The pre-rotation, the angles in their order and the inverse of the post-rotation, as one quaternion."""
    angles, active = values[b"Lcl Rotation"], values[b"RotationActive"] != 0
    orders = (values[b"RotationOrder"] * active)[:, 0]
    rotations = batch.euler_to_quaternion(angles, "XYZ")
    for number, order in enumerate(_ORDERS[1:], start=1):
        if (chosen := orders == number).any():
            rotations[chosen] = batch.euler_to_quaternion(angles[chosen], order)
    if (before := values[b"PreRotation"] * active).any():
        rotations = batch.multiply(batch.euler_to_quaternion(before, "XYZ"), rotations)
    if (after := values[b"PostRotation"] * active).any():
        rotations = batch.multiply(rotations, batch.conjugate(batch.euler_to_quaternion(after, "XYZ")))
    return rotations


def _positions(values: dict[bytes, Floats], rotations: Floats, parents: Indices) -> Floats:
    """Unity moves each node's origin to its rotation pivot less its scaling offset. Its children stay in place."""
    translations, scales = values[b"Lcl Translation"], values[b"Lcl Scaling"]
    rotation_offset, rotation_pivot, scaling_offset, scaling_pivot = pivots = [values[name] for name in _PIVOTS]
    if not any(pivot.any() for pivot in pivots):
        return translations
    origins = rotation_pivot - scaling_offset
    arms = (origins - scaling_pivot) * (scales - 1.0)
    positions = translations + rotation_offset + rotation_pivot + batch.rotate(rotations, arms)
    return positions - np.where(parents[:, None] < 0, 0.0, origins[parents])
