"""Writes an Asset as a binary FBX. The same asset always gives the same bytes."""

import math
from collections.abc import Iterator

import numpy as np

from ...asset import Asset
from ...asset.model import material_id
from ..binary import CUSTOM_TIME_MODE, FRAME_RATES, TICKS_PER_SECOND
from .clips import write_clips, write_take_list
from .encoder import COLOUR_RGB, CREATION_TIME, DOUBLE, ENUM, FILE_ID, INTEGER, TEXT, TIME, VERSION, Encoder, full_name
from .kept_takes import KeptTakes
from .materials import write_materials
from .meshes import write_bind_pose, write_mesh, write_shapes, write_skin
from .nodes import write_nodes

_STAMP = {"Year": 1970, "Month": 1, "Day": 1, "Hour": 10, "Minute": 0, "Second": 0, "Millisecond": 0}


def encode_asset(
    asset: Asset, blender_series: tuple[int, int], comment: str = "", kept: KeptTakes | None = None
) -> bytes:
    """The bytes of the binary FBX. `comment` goes into its header. `kept` gives and gets encoded takes."""
    # Readers tell by this text that a Phong material stands for Blender's Principled BSDF.
    creator = f"Blender (stable FBX IO) - {blender_series[0]}.{blender_series[1]}.0 - True Up"
    out = Encoder()
    _write_header(out, creator, comment)
    _write_global_settings(out, asset)
    with out.group("Documents"):
        out.record("Count", "I", 1)
        with out.group("Document", "LSS", 1, "Scene", "Scene"):
            with out.group("Properties70"):
                out.property("SourceObject", ("object", "", ""))
                out.property("ActiveAnimStackName", TEXT, "")
            out.record("RootNode", "L", 0)
    with out.group("References"):
        pass
    total, counts = _reserve_definitions(out, asset)
    with out.group("Objects"):
        _write_objects(out, asset, kept)
    out.counts["GlobalSettings"] = 1
    out.fill_count(total, out.counts.total())
    for kind, place in counts.items():
        out.fill_count(place, out.counts[kind])
    with out.group("Connections"):
        out.write_connections()
    write_take_list(out, asset.clips)
    return out.finished()


def _write_objects(out: Encoder, asset: Asset, kept: KeptTakes | None) -> None:
    attributes = write_nodes(out, asset)
    materials = write_materials(out, asset.materials)
    geometries = [write_mesh(out, mesh) for mesh in asset.meshes]
    shapes = [write_shapes(out, mesh, geometry) for mesh, geometry in zip(asset.meshes, geometries, strict=True)]
    for node in asset.nodes:
        if node.mesh is not None:
            out.connect(geometries[node.mesh], node.id)
            write_skin(out, asset, asset.meshes[node.mesh], geometries[node.mesh])
        for material in node.materials:
            out.connect(materials[material], node.id)
    write_bind_pose(out, asset)
    by_material = dict(zip((material_id(material.name) for material in asset.materials), materials, strict=True))
    write_clips(out, asset, shapes, attributes | by_material, kept)


def _write_header(out: Encoder, creator: str, comment: str) -> None:
    """Write the header with a fixed date and no path, so that the same scene always gives the same bytes."""
    with out.group("FBXHeaderExtension"):
        out.record("FBXHeaderVersion", "I", 1003)
        out.record("FBXVersion", "I", VERSION)
        out.record("EncryptionType", "I", 0)
        with out.group("CreationTimeStamp"):
            for name, value in {"Version": 1000, **_STAMP}.items():
                out.record(name, "I", value)
        out.record("Creator", "S", creator)
        with out.group("SceneInfo", "SS", full_name("GlobalInfo", "SceneInfo"), "UserData"):
            out.record("Type", "S", "UserData")
            out.record("Version", "I", 100)
            with out.group("MetaData"):
                out.record("Version", "I", 100)
                for name in ("Title", "Subject", "Author", "Keywords", "Revision"):
                    out.record(name, "S", "")
                out.record("Comment", "S", comment)
            with out.group("Properties70"):
                for when in ("Original", "LastSaved"):
                    out.property(when, ("Compound", "", ""))
                    out.property(f"{when}|ApplicationVendor", TEXT, "Blender Foundation")
                    out.property(f"{when}|ApplicationName", TEXT, "Blender (stable FBX IO)")
    out.record("FileId", "R", FILE_ID)
    out.record("CreationTime", "S", CREATION_TIME)
    out.record("Creator", "S", creator)


def _write_global_settings(out: Encoder, asset: Asset) -> None:
    # Mode 0 stands for no rate in particular.
    modes = (mode for mode, rate in FRAME_RATES.items() if mode and math.isclose(rate, asset.frame_rate, rel_tol=1e-6))
    with out.group("GlobalSettings"):
        out.record("Version", "I", 1000)
        with out.group("Properties70"):
            for name, axis in zip(("UpAxis", "FrontAxis", "CoordAxis"), asset.axes[[1, 2, 0]], strict=True):
                out.property(name, INTEGER, int(np.abs(axis).argmax()))
                out.property(f"{name}Sign", INTEGER, int(axis.sum()))
            out.property("OriginalUpAxis", INTEGER, -1)
            out.property("OriginalUpAxisSign", INTEGER, 1)
            for name in ("UnitScaleFactor", "OriginalUnitScaleFactor"):
                out.property(name, DOUBLE, 100 * asset.metres_per_unit)
            out.property("AmbientColor", COLOUR_RGB, 0, 0, 0)
            out.property("DefaultCamera", TEXT, "Producer Perspective")
            out.property("TimeMode", ENUM, next(modes, CUSTOM_TIME_MODE))
            out.property("TimeSpanStart", TIME, 0)
            out.property("TimeSpanStop", TIME, TICKS_PER_SECOND)
            out.property("CustomFrameRate", DOUBLE, asset.frame_rate)


def _reserve_definitions(out: Encoder, asset: Asset) -> tuple[int, dict[str, int]]:
    """Write the Definitions with empty counts. Returns the offsets of the total count and of each type's count."""
    counts = {}
    with out.group("Definitions"):
        out.record("Version", "I", 100)
        total = out.reserve_count()
        for kind in _object_types(asset):
            with out.group("ObjectType", "S", kind):
                counts[kind] = out.reserve_count()
    return total, counts


def _object_types(asset: Asset) -> Iterator[str]:
    yield from ("GlobalSettings", "NodeAttribute", "Model", "Geometry", "Material")
    if any(material.textures for material in asset.materials):
        yield from ("Texture", "Video")
    if any(mesh.skin or mesh.shapes for mesh in asset.meshes):
        yield from ("Deformer", "Pose")
    if asset.clips:
        yield from ("AnimationStack", "AnimationLayer", "AnimationCurveNode", "AnimationCurve")
