"""Writes nodes, with the attributes that make them bones, cameras and lights."""

import math

import numpy as np

from ...asset import TRANSFORM_CHANNELS, Asset, AssetNode, Camera, Channel, Light, Properties
from ...asset.posing import with_descendants
from ...unity import batch
from ...unity.batch.arrays import Floats
from ...unity.batch.euler import signed_euler
from ..binary import INVERSE_SQUARE_DECAY, LIGHT_TYPES, LINEAR_DECAY, MILLIMETRES_PER_INCH, PROPERTY_OF_CHANNEL, ROOT
from .encoder import BOOL, COLOUR, DOUBLE, ENUM, INTEGER, NUMBER, VECTOR, Encoder, write_custom_properties

_MODEL_TYPES = {"mesh": "Mesh", "bone": "LimbNode", "camera": "Camera", "light": "Light"}
_FIXED_RESOLUTION, _BY_FOCAL_LENGTH, _FIT_HORIZONTAL = 2, 3, 2


def write_nodes(out: Encoder, asset: Asset) -> dict[int, int]:
    """Write all nodes. Returns the ID of each camera's and each light's attribute object, by the ID of its node."""
    keyed: dict[int, set[Channel]] = {}
    for target, channel in {(curve.target, curve.channel) for clip in asset.clips for curve in clip.curves}:
        keyed.setdefault(target, set()).add(channel)
    switched = asset.appearance_targets("visibility")
    hidden = {index for index, node in enumerate(asset.nodes) if not node.visible or node.id in switched}
    below_hidden = with_descendants(asset.children(), hidden)
    attributes = {}
    for index, (node, parent) in enumerate(zip(asset.nodes, asset.parents.tolist(), strict=True)):
        form = frozenset(keyed.get(index, ())), node.visible, node.id in switched, parent in below_hidden
        out.object("Model", node.name, "Model", _MODEL_TYPES.get(node.kind, "Null"), node.id)
        with out:
            if node.properties:
                _write_model_body(out, *form, node.properties)
            else:
                out.recurring(_write_model_body, *form)
        out.connect(node.id, ROOT if parent < 0 else asset.nodes[parent].id)
        if node.camera:
            pose = asset.positions[index], asset.rotations[index]
            attributes[node.id] = _write_camera(out, node.name, node.camera, *pose)
            out.connect(attributes[node.id], node.id)
        elif node.light:
            attributes[node.id] = _write_light(out, node.name, node.light)
            out.connect(attributes[node.id], node.id)
        elif node.kind != "mesh":
            out.connect(_write_null_or_limb(out, node), node.id)
    # Adding zero turns −0 into 0.
    out.fill_vectors(np.stack([asset.positions, signed_euler(asset.rotations, "XYZ"), asset.scales], axis=1) + 0.0)
    return attributes


def _write_model_body(
    out: Encoder,
    keyed: frozenset[Channel],
    is_visible: bool,
    is_switched: bool,
    is_below_hidden: bool,
    properties: Properties = (),
) -> None:
    """Write the records in a Model, with its position, rotation and scale left blank."""
    out.constant("Version", "I", 232)
    with out.group("Properties70"):
        for channel in TRANSFORM_CHANNELS:
            name = PROPERTY_OF_CHANNEL[channel]
            out.blank_vector(name, (name, "", "DDD"), flags="A+" if channel in keyed else "A")
        if is_switched or not is_visible:
            out.property("Visibility", ("Visibility", "", "D"), float(is_visible), flags="A+" if is_switched else "A")
        # In Blender, a child shows while its parent is hidden.
        if is_below_hidden and (is_visible or is_switched):
            out.property("Visibility Inheritance", ("Visibility Inheritance", "", "I"), 0)
        out.recurring(_write_fixed_properties)
        write_custom_properties(out, properties)
    out.recurring(_write_fixed_records)


def _write_fixed_properties(out: Encoder) -> None:
    out.property("DefaultAttributeIndex", INTEGER, 0)
    out.property("InheritType", ENUM, 1)


def _write_fixed_records(out: Encoder) -> None:
    out.record("MultiLayer", "I", 0)
    out.record("MultiTake", "I", 0)
    out.record("Shading", "C", 1)
    out.record("Culling", "S", "CullingOff")


def _write_null_or_limb(out: Encoder, node: AssetNode) -> int:
    is_bone = node.kind == "bone"
    number = out.object("NodeAttribute", node.name, "NodeAttribute", "LimbNode" if is_bone else node.null_type)
    with out:
        out.constant("TypeFlags", "S", "Skeleton" if is_bone else "Null")
        with out.group("Properties70"):
            if is_bone:
                out.property("Size", DOUBLE, 3.3)
            write_custom_properties(out, node.data_properties)
    return number


def _write_camera(out: Encoder, name: str, camera: Camera, position: Floats, rotation: Floats) -> int:
    forward, up = batch.rotate(rotation, np.eye(3)[:2]) + 0.0
    inches = [size / MILLIMETRES_PER_INCH for size in camera.sensor]
    across, upward = (math.degrees(2 * math.atan2(size / 2, camera.focal_length)) for size in camera.sensor)
    lengths = {
        "AspectWidth": camera.resolution[0],
        "AspectHeight": camera.resolution[1],
        "PixelAspectRatio": camera.pixel_aspect,
        "FilmWidth": inches[0],
        "FilmHeight": inches[1],
        "FilmAspectRatio": inches[0] / inches[1],
        "FilmOffsetX": camera.shift[0] / MILLIMETRES_PER_INCH,
        "FilmOffsetY": camera.shift[1] / MILLIMETRES_PER_INCH,
        "NearPlane": camera.near,
        "FarPlane": camera.far,
        "OrthoZoom": camera.orthographic_size,
        "FocusDistance": camera.focus_distance,
    }
    number = out.object("NodeAttribute", name, "NodeAttribute", "Camera")
    with out:
        with out.group("Properties70"):
            for key, vector in {"Position": position, "UpVector": up, "InterestPosition": position + forward}.items():
                out.property(key, VECTOR, *vector, flags="A")
            out.property("AspectRatioMode", ENUM, _FIXED_RESOLUTION)
            out.property("ApertureMode", ENUM, _BY_FOCAL_LENGTH)
            out.property("GateFit", ENUM, _FIT_HORIZONTAL)
            out.property("CameraProjectionType", ENUM, camera.orthographic_size is not None)
            out.property("UseDepthOfField", BOOL, camera.focus_distance is not None)
            out.property("FocalLength", DOUBLE, camera.focal_length, flags="A")
            for key, degrees in {"FieldOfView": across, "FieldOfViewX": across, "FieldOfViewY": upward}.items():
                out.property(key, (key, "", "D"), degrees, flags="A")
            for key, length in lengths.items():
                if length is not None:
                    out.property(key, DOUBLE, length)
            write_custom_properties(out, camera.properties)
        out.record("TypeFlags", "S", "Camera")
        out.record("GeometryVersion", "I", 124)
        for key, vector in {"Position": position, "Up": up, "LookAt": forward}.items():
            out.record(key, "DDD", *vector)
        out.record("CameraOrthoZoom", "D", 1.0)
    return number


def _write_light(out: Encoder, name: str, light: Light) -> int:
    number = out.object("NodeAttribute", name, "NodeAttribute", "Light")
    with out:
        out.record("GeometryVersion", "I", 124)
        with out.group("Properties70"):
            out.property("LightType", ENUM, LIGHT_TYPES.index(light.kind))
            out.property("CastLight", BOOL, True)
            out.property("Color", COLOUR, *light.colour, flags="A")
            out.property("Intensity", NUMBER, 100 * light.power, flags="A")
            out.property("DecayType", ENUM, LINEAR_DECAY if light.units == "built-in" else INVERSE_SQUARE_DECAY)
            out.property("DecayStart", DOUBLE, light.decay_start)
            if light.range is not None:
                out.property("EnableFarAttenuation", BOOL, True)
                out.property("FarAttenuationEnd", DOUBLE, light.range)
            out.property("CastShadows", BOOL, light.casts_shadows)
            out.property("ShadowColor", COLOUR, 0, 0, 0, flags="A")
            out.property("InnerAngle", DOUBLE, light.cone[0])
            out.property("OuterAngle", DOUBLE, light.cone[1])
            write_custom_properties(out, light.properties)
    return number
