"""Reads a whole FBX as an Asset."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ...asset import Asset, AssetNode, Camera, Light
from ...asset.model import material_id
from ..binary import LIGHT_TYPES, LINEAR_DECAY, MILLIMETRES_PER_INCH
from .clips import read_clip
from .curves import TakeCurves
from .document import Document, properties
from .materials import read_material
from .meshes import mesh_placement, placed, read_mesh, shape_channels
from .nodes import Nodes
from .records import damage_named


def read_fbx(path: Path) -> Asset:
    with damage_named():
        return read_asset(Document.read(path))


def read_asset(document: Document, with_shading: bool = True) -> Asset:
    """Read a parsed FBX. Call it within `damage_named`.

    Nodes have their unanimated values, and meshes are placed as Unity places them. Curves are as the file has them,
    without pivots or pre-rotations applied. Custom properties are not read. For `with_shading`, see `read_mesh`.
    """
    nodes = Nodes(document)
    static = nodes.model(None)
    # Nodes share a mesh only if they also have the same geometric transform and pivot.
    geometries: dict[tuple[int, tuple[float, ...] | None], int] = {}
    materials: dict[int, int] = {}
    # By the ID of each object that can be animated: the target and the component of its ClipCurves. The component is
    # None where the curve's axis gives it.
    targets: dict[int, tuple[int, int | None]] = {}
    # By the ID of each node, light and material: the target of the curves on its appearance.
    appearances = {element.id: element.id for element in nodes.elements}
    binds = {
        entry.child(b"Node").values[0]: entry.array(b"Matrix").reshape(4, 4).T
        for pose in document.all(b"Pose")
        for entry in pose.record.children
        if entry.name == b"PoseNode"
    }
    read_nodes = []
    for index, (element, label) in enumerate(zip(nodes.elements, static.labels, strict=True)):
        mesh, camera, light, slots = None, None, None, []
        targets[element.id] = index, None
        for held, _ in document.linked(element.id):
            match held.record.name, held.kind:
                case b"Geometry", b"Mesh":
                    is_moved = index in nodes.moving_their_meshes
                    placement = mesh_placement(element, nodes.origins[index]) if is_moved else None
                    mesh = geometries.setdefault((held.id, placement), len(geometries))
                case b"Material", _:
                    slots.append(materials.setdefault(held.id, len(materials)))
                case b"NodeAttribute", b"Camera":
                    camera, targets[held.id] = _camera(properties(held.record)), (index, 0)
                case b"NodeAttribute", b"Light":
                    light, appearances[held.id] = _light(properties(held.record)), element.id
        visible, bind = index not in nodes.hidden, binds.get(element.id)
        read_nodes.append(
            AssetNode(element.id, element.name, label.kind, visible, mesh, tuple(slots), camera, light, bind)
        )
    appearances |= {number: material_id(document.elements[number].name) for number in materials}
    for (number, _), mesh_index in geometries.items():
        for shape_index, channel in enumerate(shape_channels(document, document.elements[number])):
            targets[channel.id] = mesh_index, shape_index
    takes = [TakeCurves(document, stack) for stack in document.all(b"AnimationStack")]
    return Asset(
        tuple(read_nodes),
        nodes.parents,
        static.positions,
        static.rotations,
        static.scales,
        tuple(
            placed(read_mesh(document, document.elements[number], nodes.row_of, with_shading), placement)
            for number, placement in geometries
        ),
        tuple(read_material(document, document.elements[number]) for number in materials),
        tuple(read_clip(take, targets, appearances) for take in takes),
        nodes.frame_rate,
        static.metres_per_unit,
        static.axes,
    )


def _number(values: Mapping[bytes, list[Any]], name: bytes, default: float = 0.0) -> float:
    return float(values.get(name, [default])[0])


def _camera(values: Mapping[bytes, list[Any]]) -> Camera:
    number = partial(_number, values)

    def millimetres(*names: bytes) -> tuple[float, float]:
        return MILLIMETRES_PER_INCH * number(names[0]), MILLIMETRES_PER_INCH * number(names[1])

    return Camera(
        number(b"FocalLength", 35.0),
        millimetres(b"FilmWidth", b"FilmHeight"),
        millimetres(b"FilmOffsetX", b"FilmOffsetY"),
        (number(b"AspectWidth", 320.0), number(b"AspectHeight", 200.0)),
        number(b"PixelAspectRatio", 1.0),
        number(b"NearPlane", 10.0),
        number(b"FarPlane", 4000.0),
        number(b"OrthoZoom", 1.0) if number(b"CameraProjectionType") else None,
        number(b"FocusDistance") if number(b"UseDepthOfField") else None,
    )


def _light(values: Mapping[bytes, list[Any]]) -> Light:
    number = partial(_number, values)

    kind: Any = dict(enumerate(LIGHT_TYPES)).get(int(number(b"LightType")), "POINT")
    light = Light(
        kind,
        tuple(values.get(b"Color", (1.0, 1.0, 1.0))),
        number(b"Intensity", 100.0) / 100,
        bool(number(b"CastShadows")),
        number(b"DecayStart"),
        (number(b"InnerAngle"), number(b"OuterAngle", 45.0)),
    )
    if not number(b"EnableFarAttenuation"):
        return light
    light = light._replace(range=number(b"FarAttenuationEnd"), units="inverse-square")
    return light._replace(units="built-in") if number(b"DecayType") == LINEAR_DECAY else light
