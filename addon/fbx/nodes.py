"""Reads the nodes of any binary FBX into a Model, at rest or at a time of one of its takes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..convert.evidence import Remark
from ..convert.model import Label, Model
from ..convert.snapshot import Kind
from ..errors import FileError
from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, Indices
from .curves import TakeCurves
from .document import ROOT, Document, Element, properties

MAX_DEPTH = 2000

CHANNELS = (b"Lcl Translation", b"Lcl Rotation", b"Lcl Scaling")
_PIVOTS = (b"RotationOffset", b"RotationPivot", b"ScalingOffset", b"ScalingPivot")
_VECTORS = (*CHANNELS, b"PreRotation", b"PostRotation", *_PIVOTS)
_NUMBERS = (b"RotationActive", b"RotationOrder", b"InheritType")
_FORMAT_DEFAULTS = (
    dict.fromkeys(_VECTORS, (0.0, 0.0, 0.0)) | dict.fromkeys(_NUMBERS, (0,)) | {b"Lcl Scaling": (1.0, 1.0, 1.0)}
)
_ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX")
_SCALE_AFTER_TURN, _SCALE_IGNORED = 0, 2
_KINDS: dict[bytes, Kind] = {
    b"Mesh": "mesh",
    b"Camera": "camera",
    b"Light": "light",
    **dict.fromkeys((b"LimbNode", b"Limb", b"Root"), "bone"),
}
_CUSTOM_RATE = 14
# By TimeMode.
_RATES = (30, 120, 100, 60, 50, 48, 30, 30, 30 / 1.001, 30 / 1.001, 25, 24, 1000, 24 / 1.001, 0, 96, 72, 60 / 1.001)


class Nodes:
    """The Models that hang from the file's root, parents first."""

    def __init__(self, document: Document) -> None:
        found = list(_walk(document))
        self.elements = [element for element, _ in found]
        self.parents: Indices = np.array([parent for _, parent in found], dtype=np.intp)
        self.row_of = {element.id: row for row, element in enumerate(self.elements)}
        self._header = properties(document.root.find(b"GlobalSettings"))
        defaults = _FORMAT_DEFAULTS | document.defaults(b"Model")
        own = [defaults | properties(element.record, _FORMAT_DEFAULTS) for element in self.elements]
        self._values = {
            name: np.array([values[name] for values in own], dtype=np.float64).reshape(len(own), len(default))
            for name, default in _FORMAT_DEFAULTS.items()
        }
        kinds = [_KINDS.get(element.kind, "empty") for element in self.elements]
        for kind, (_, parent) in zip(list(kinds), found, strict=True):
            if kind == "bone" and parent >= 0 and kinds[parent] == "empty":
                kinds[parent] = "armature"
        self._labels = [Label(node.name, node.name, kind) for node, kind in zip(self.elements, kinds, strict=True)]

    @property
    def frame_rate(self) -> float:
        mode = self._setting(b"TimeMode", 0)
        rate = (
            _RATES[mode] if mode != _CUSTOM_RATE and 0 <= mode < len(_RATES) else self._setting(b"CustomFrameRate", 0)
        )
        if not rate > 0:
            raise FileError("it states no frame rate")
        return float(rate)

    @np.errstate(all="ignore")
    def model(self, take: TakeCurves | None, seconds: float | None = None) -> Model:
        """Without `seconds`, each curve stands at its first key, as in the pose that Unity rests a model in."""
        values = self._values | {name: self._values[name].copy() for name in CHANNELS}
        between = np.zeros(len(self.elements), dtype=np.bool_)
        for (target, name, axis), curve in take.curves.items() if take else ():
            if name in CHANNELS and target in self.row_of:
                values[name][self.row_of[target], axis] = curve.at(seconds)
                between[self.row_of[target]] |= seconds is not None and not curve.is_exact_at(seconds)
        positions, rotations, scales, remarks = _local_values(values)
        remarks[Remark.BETWEEN_KEYS] = between
        remarks[Remark.INHERIT_TYPE] = self._inherits_otherwise(scales)
        metres = self._setting(b"UnitScaleFactor", 1.0) / 100
        return Model(self._labels, self.parents, positions, rotations, scales, remarks, self._axes(), metres)

    def _setting(self, name: bytes, default: float) -> Any:
        return self._header.get(name, [default])[0]

    def _axes(self) -> Floats:
        axes = np.zeros((3, 3))
        for row, name in enumerate((b"CoordAxis", b"UpAxis", b"FrontAxis")):
            axes[row, self._setting(name, row)] = np.sign(self._setting(name + b"Sign", 1))
        if not np.linalg.det(axes):
            raise FileError("it is damaged: its up, front and side axes are not three different ones")
        return axes

    def _inherits_otherwise(self, scales: Floats) -> Flags:
        """Where FBX passes the parent's scale on in a way that a Transform does not."""
        kind, above = self._values[b"InheritType"][:, 0], scales[self.parents]
        uneven = np.ptp(above, axis=1) > 1e-4 * np.abs(above).max(axis=1, initial=0.0)
        scaled = (np.abs(above - 1) > 1e-4).any(axis=1)
        return (self.parents >= 0) & (((kind == _SCALE_AFTER_TURN) & uneven) | ((kind == _SCALE_IGNORED) & scaled))


def _walk(document: Document) -> Iterator[tuple[Element, int]]:
    level, seen = [(ROOT, -1)], {ROOT}
    for _ in range(MAX_DEPTH + 1):
        parents, level = level, []
        for key, row in parents:
            for element in document.below(key, b"Model"):
                if element.id not in seen:
                    level.append((element.id, len(seen) - 1))
                    seen.add(element.id)
                    yield element, row
        if not level:
            break
    else:
        raise FileError(f"its nodes are nested more than {MAX_DEPTH:,} deep")
    if any(element.id not in seen for element in document.all(b"Model")):
        raise FileError("it is damaged: some nodes hang from nothing, or from each other in a loop")


def _local_values(values: dict[bytes, Floats]) -> tuple[Floats, Floats, Floats, dict[Remark, Flags]]:
    """FBX's chain of offsets, pivots and rotations, as one position, rotation and scale."""
    translations, angles, scales = (values[name] for name in CHANNELS)
    active = values[b"RotationActive"] != 0
    orders = (values[b"RotationOrder"] * active)[:, 0]
    rotations = batch.euler_to_quaternion(angles, "XYZ")
    for number, order in enumerate(_ORDERS[1:], start=1):
        rotations[orders == number] = batch.euler_to_quaternion(angles[orders == number], order)
    before, after = values[b"PreRotation"] * active, values[b"PostRotation"] * active
    rotations = batch.multiply(
        batch.multiply(batch.euler_to_quaternion(before, "XYZ"), rotations),
        batch.conjugate(batch.euler_to_quaternion(after, "XYZ")),
    )
    turn_offset, turn_pivot, scale_offset, scale_pivot = pivots = np.array([values[name] for name in _PIVOTS])
    arm = scale_offset + scale_pivot * (1 - scales) - turn_pivot
    positions = translations + turn_offset + turn_pivot + batch.rotate(rotations, arm)
    remarks = {
        Remark.PIVOT: (np.abs(pivots) > 1e-6).any(axis=(0, 2)),
        Remark.PRE_ROTATION: (np.abs(np.hstack([before, after])) > 1e-6).any(axis=1),
        Remark.ROTATION_ORDER: orders != 0,
    }
    return positions, rotations, scales, remarks
