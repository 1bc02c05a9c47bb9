"""Reads an FBX's own materials as Unity's importer does, for a model that has no `.mat` of ours."""

import math
from pathlib import Path

from ....fbx.read.document import Document, Element, properties
from .samples import InputName
from .shading import ALWAYS_LINEAR, ShaderInput, UnityMaterial, UnityTexture

_PBR_CLASS = -804315648, -1099438848


def fbx_materials(document: Document, folder: Path) -> dict[str, UnityMaterial]:
    """The materials by name. Their images have the paths that the file names, from the `folder` that it goes to."""
    return {element.name: _material(document, element, folder) for element in document.all(b"Material")}


def _material(document: Document, element: Element, folder: Path) -> UnityMaterial:
    values = properties(element.record)
    textures = {slot: linked for linked, slot in document.linked(element.id) if linked.record.name == b"Texture"}

    def number(name: bytes, default: float) -> float:
        return float(values.get(name, [default])[0])

    def colour(name: bytes, factor: float) -> tuple[float, ...]:
        return tuple(factor * part for part in values.get(name, (0.0, 0.0, 0.0)))

    colour_map, glow = (_texture(textures.get(slot), folder, True) for slot in (b"DiffuseColor", b"EmissiveColor"))
    normal_map = _texture(textures.get(b"Bump") or textures.get(b"NormalMap"), folder, False)
    brightness, strength, opacity = number(b"DiffuseFactor", 1), number(b"EmissiveFactor", 0), number(b"Opacity", 1)
    # A texture in this slot only switches blending on. The alpha that is drawn is the colour map's.
    is_blended = opacity < 1 or b"TransparentColor" in textures
    # Unity reads metallic only from a material that has the class of 3ds Max's PBR material.
    is_marked_pbr = (number(b"ClassIDa", 0), number(b"ClassIDb", 0)) == _PBR_CLASS
    # Under a map, Unity ignores the colour. It also ignores the strength of emission, unless that is 0.
    inputs: dict[InputName, ShaderInput] = {
        "base colour": ShaderInput(
            (brightness,) * 3 if colour_map else colour(b"DiffuseColor", brightness), colour_map
        ),
        "alpha": ShaderInput((opacity,), colour_map if is_blended else None, "a"),
        "metallic": ShaderInput((number(b"metalness", 0) if is_marked_pbr else 0.0,)),
        "roughness": ShaderInput((1 - math.sqrt(max(number(b"Shininess", 0), 0) / 100),)),
        "normal": ShaderInput((number(b"BumpFactor", 1),), normal_map),
        "occlusion": ShaderInput((1.0,)),
        "emission": ShaderInput((float(strength > 0),) * 3 if glow else colour(b"EmissiveColor", strength), glow),
    }
    limits: dict[InputName, str] = {"occlusion": "occlusion"}
    if b"metalness_map" in textures or not is_marked_pbr:
        limits["metallic"] = "metallic map" if is_marked_pbr else "metallic"
    if b"ShininessExponent" in textures:
        limits["roughness"] = "roughness map"
    if is_blended and colour_map:
        limits["alpha"] = "cut-out"
    if glow:
        limits["emission"] = "strength for an emission map"
    # The shaders read every map with the tiling of the colour map.
    placement = (colour_map.tiling, colour_map.offset) if colour_map else ((1.0, 1.0), (0.0, 0.0))
    for name, read in inputs.items():
        if read.texture and (read.texture.tiling, read.texture.offset) != placement:
            inputs[name] = read._replace(texture=read.texture._replace(tiling=placement[0], offset=placement[1]))
            limits[name] = "tiling without a colour map"
    return UnityMaterial({name: read._replace(limit=limits.get(name)) for name, read in inputs.items()})


def _texture(element: Element | None, folder: Path, is_colour: bool) -> UnityTexture | None:
    if element is None:
        return None
    values = properties(element.record)
    path = folder / (element.record.text(b"RelativeFilename") or element.record.text(b"FileName"))
    tiling, offset = values.get(b"Scaling", (1.0, 1.0)), values.get(b"Translation", (0.0, 0.0))
    is_srgb = is_colour and path.suffix.lower() not in ALWAYS_LINEAR
    return UnityTexture(path, is_srgb, tuple(tiling[:2]), tuple(offset[:2]))
