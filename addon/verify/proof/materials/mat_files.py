"""Follows a model's remap to its `.mat`, and that to its images, and reads them as each pipeline's shader does."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from ....files.meta_text import MetaText
from .samples import InputName
from .shading import ALWAYS_LINEAR, ShaderInput, UnityMaterial, UnityTexture, WrapMode, from_srgb

_STANDARD = "46", "0000000000000000f000000000000000"
_URP_LIT = "4800000", "933532a4fcc9baf4fa0491de14d08ed7"
_HDRP_LIT = "4800000", "6e4ae4064600d784cac1e41a9e6f2e59"
_WRAP_MODES: dict[str, WrapMode] = {"1": "clamp", "2": "mirror"}
_NORMAL_MAP_TYPE = "1"
_REMAPS = re.compile(r"^  externalObjects:.*\n(?:  [- ].*\n)*", re.MULTILINE)
# An item of a list in a `.mat`: a keyword, or a property with all lines up to the next item or list.
_ITEM = re.compile(r"^ +- (\w+)(:.*(?:\n {6}.*)*)?$", re.MULTILINE)


class UnusableMaterialError(Exception):
    """Unity would not show a written material at all as it is meant. The message says why, as a clause."""


class ProjectFiles:
    """The files that a model's materials use, found by their GUIDs as Unity finds them."""

    def __init__(self, model: Path, files: Mapping[Path, Path], is_linear: bool) -> None:
        """`files` gives, by the path that each will have, where its bytes lie now. It lists each `.meta` too."""
        self._model, self._files, self.is_linear = model, files, is_linear

    def remapped_material(self, name: str) -> UnityMaterial:
        """The material that Unity puts in place of the model's own material of this name."""
        if (path := self._paths.get(self._remaps.get(name, ""))) is None:
            raise UnusableMaterialError("the model's .meta does not lead to its .mat")
        material = _MatFile(self._text(path), self)
        if material.shader == _HDRP_LIT:
            return _hdrp_lit(material)
        if material.shader == _URP_LIT:
            return _urp_lit(material)
        if material.shader == _STANDARD:
            return _standard(material)
        raise UnusableMaterialError("its .mat has an unknown shader")

    def texture(self, guid: str, is_colour: bool, is_normal_map: bool) -> UnityTexture:
        if (path := self._paths.get(guid)) is None:
            raise UnusableMaterialError("its .mat refers to an image that is not there")
        meta = self._text(_meta_of(path))
        if (_value(meta, "textureType") == _NORMAL_MAP_TYPE) != is_normal_map:
            raise UnusableMaterialError(f"{path.name} is {'not ' * is_normal_map}marked as a normal map")
        # A Gamma project decodes nothing. Its colours go to the screen as they are, which takes them for sRGB.
        is_srgb = _value(meta, "sRGBTexture") != "0" if self.is_linear else is_colour
        wrap_u, wrap_v = (_WRAP_MODES.get(_value(meta, key), "repeat") for key in ("wrapU", "wrapV"))
        return UnityTexture(
            path,
            is_srgb and not is_normal_map and path.suffix.lower() not in ALWAYS_LINEAR,
            wrap_modes=(wrap_u, wrap_v),
            has_alpha=_value(meta, "alphaUsage") != "0",
        )

    @cached_property
    def _remaps(self) -> dict[str, str]:
        """By the name of each of the model's materials, the GUID of the `.mat` that takes its place."""
        section = _REMAPS.search(self._text(_meta_of(self._model)))
        remaps = MetaText(section[0]).root.items("externalObjects") if section else ()
        return {remap.text("first/name"): _value(remap.text("second"), "guid") for remap in remaps}

    @cached_property
    def _paths(self) -> dict[str, Path]:
        """The path of each asset by its GUID."""
        metas = (path for path in self._files if path.suffix == ".meta")
        return {guid: meta.with_suffix("") for meta in metas if (guid := _value(self._text(meta), "guid"))}

    def _text(self, path: Path) -> str:
        """Empty for a file that cannot be read."""
        try:
            return self._files.get(path, path).read_text(encoding="utf-8", errors="replace")
        except OSError:
            return ""


class _MatFile:
    """The properties and keywords of a `.mat`."""

    def __init__(self, text: str, project: ProjectFiles) -> None:
        self._project, self.is_linear = project, project.is_linear
        shader = _value(text, "m_Shader")
        self.shader = _value(shader, "fileID"), _value(shader, "guid")
        items = _ITEM.findall(text)
        self._properties = {name: name + value for name, value in items if value}
        # Before Unity 2021.2, the keywords are words of one value and not items of a list.
        older = re.search(r"m_ShaderKeywords:(.*(?:\n {4}.*)*)", text)
        self.keywords = {name for name, value in items if not value}.union(older[1].split() if older else ())

    def number(self, name: str, default: float) -> float:
        return _number(self._properties.get(name, ""), name, default)

    def colour(self, name: str, default: float, is_encoded: bool = True) -> tuple[float, ...]:
        """Linear red, green and blue, and then alpha. Unity stores most colours encoded."""
        stored = [_number(self._properties.get(name, ""), channel, default) for channel in "rgba"]
        return (*(map(_decoded, stored[:3]) if is_encoded or not self.is_linear else stored[:3]), stored[3])

    def texture(self, name: str, placed_by: str, keyword: str | None = None) -> UnityTexture | None:
        """The texture of a property, with the tiling of another. Some are read only if a keyword is set."""
        guid = _value(self._properties.get(name, ""), "guid")
        if not guid or (keyword and keyword not in self.keywords):
            return None
        is_colour = name in ("_MainTex", "_BaseMap", "_BaseColorMap", "_EmissionMap", "_EmissiveColorMap")
        scale, offset = (_value(self._properties.get(placed_by, ""), key) for key in ("m_Scale", "m_Offset"))
        return self._project.texture(guid, is_colour, keyword == "_NORMALMAP")._replace(
            tiling=tuple(_number(scale, axis, 1.0) for axis in "xy"),
            offset=tuple(_number(offset, axis, 0.0) for axis in "xy"),
        )


def _standard(material: _MatFile) -> UnityMaterial:
    packed = material.texture("_MetallicGlossMap", "_MainTex", "_METALLICGLOSSMAP")
    metallic = material.number("_Metallic", 0.0)
    smoothness = material.number("_GlossMapScale", 1.0) if packed else material.number("_Glossiness", 0.5)
    is_blended = not material.keywords.isdisjoint({"_ALPHABLEND_ON", "_ALPHAPREMULTIPLY_ON"})
    inputs = {
        **_colour_and_alpha(material, "_Color", "_MainTex", is_blended),
        **_metallic_and_roughness(packed, _decoded(metallic) if material.is_linear else metallic, smoothness),
        "normal": _normal(material, "_BumpMap", "_BumpScale", "_MainTex"),
        "occlusion": _occlusion(material, "_MainTex", None),
        "emission": _emission(material, "_MainTex", is_encoded=True),
    }
    return UnityMaterial(inputs, _cutoff(material, "_Cutoff"))


def _urp_lit(material: _MatFile) -> UnityMaterial:
    packed = material.texture("_MetallicGlossMap", "_BaseMap", "_METALLICSPECGLOSSMAP")
    inputs = {
        **_colour_and_alpha(material, "_BaseColor", "_BaseMap", material.number("_Surface", 0) == 1),
        **_metallic_and_roughness(packed, material.number("_Metallic", 0.0), material.number("_Smoothness", 0.5)),
        "normal": _normal(material, "_BumpMap", "_BumpScale", "_BaseMap"),
        "occlusion": _occlusion(material, "_BaseMap", "_OCCLUSIONMAP"),
        "emission": _emission(material, "_BaseMap", is_encoded=False),
    }
    return UnityMaterial(inputs, _cutoff(material, "_Cutoff"))


def _hdrp_lit(material: _MatFile) -> UnityMaterial:
    glow = material.texture("_EmissiveColorMap", "_EmissiveColorMap", "_EMISSIVE_COLOR_MAP")
    inputs = {
        **_colour_and_alpha(material, "_BaseColor", "_BaseColorMap", material.number("_SurfaceType", 0) == 1),
        **_metallic_and_roughness(None, material.number("_Metallic", 0.0), material.number("_Smoothness", 0.5)),
        "normal": _normal(material, "_NormalMap", "_NormalScale", "_BaseColorMap"),
        "occlusion": ShaderInput((1.0,)),
        "emission": ShaderInput(material.colour("_EmissiveColor", 0.0, is_encoded=False)[:3], glow),
    }
    if mask := material.texture("_MaskMap", "_BaseColorMap", "_MASKMAP"):

        def remapped(prefix: str, channel: str) -> ShaderInput:
            least, most = material.number(f"_{prefix}RemapMin", 0.0), material.number(f"_{prefix}RemapMax", 1.0)
            return ShaderInput((most - least,), mask, channel, least)

        smoothness = remapped("Smoothness", "a")
        inputs["roughness"] = smoothness._replace(factor=(-smoothness.factor[0],), base=1 - smoothness.base)
        inputs["metallic"], inputs["occlusion"] = remapped("Metallic", "r"), remapped("AO", "g")
    return UnityMaterial(inputs, _cutoff(material, "_AlphaCutoff"))


def _colour_and_alpha(material: _MatFile, tint: str, image: str, is_blended: bool) -> dict[InputName, ShaderInput]:
    colour, texture = material.colour(tint, 1.0), material.texture(image, image)
    uses_alpha = is_blended or "_ALPHATEST_ON" in material.keywords
    alpha = ShaderInput(colour[3:], texture, "a") if uses_alpha else ShaderInput((1.0,))
    return {"base colour": ShaderInput(colour[:3], texture), "alpha": alpha}


def _metallic_and_roughness(
    packed: UnityTexture | None, metallic: float, smoothness: float
) -> dict[InputName, ShaderInput]:
    """A packed map replaces the metallic value, but is multiplied with the smoothness."""
    return {
        "metallic": ShaderInput((1.0 if packed else metallic,), packed, "r"),
        "roughness": ShaderInput((-smoothness,), packed, "a", base=1.0),
    }


def _normal(material: _MatFile, image: str, strength: str, placed_by: str) -> ShaderInput:
    return ShaderInput((material.number(strength, 1.0),), material.texture(image, placed_by, "_NORMALMAP"))


def _occlusion(material: _MatFile, placed_by: str, keyword: str | None) -> ShaderInput:
    strength = material.number("_OcclusionStrength", 1.0)
    return ShaderInput((strength,), material.texture("_OcclusionMap", placed_by, keyword), "g", 1 - strength)


def _emission(material: _MatFile, placed_by: str, is_encoded: bool) -> ShaderInput:
    if "_EMISSION" not in material.keywords:
        return ShaderInput((0.0, 0.0, 0.0))
    colour = material.colour("_EmissionColor", 0.0, is_encoded)
    return ShaderInput(colour[:3], material.texture("_EmissionMap", placed_by))


def _cutoff(material: _MatFile, name: str) -> float | None:
    return material.number(name, 0.5) if "_ALPHATEST_ON" in material.keywords else None


def _decoded(value: float) -> float:
    """Unity's `Mathf.GammaToLinearSpace`, which leaves the sRGB curve above 1."""
    return float(value**2.2 if value > 1 else from_srgb(np.array(value)))


def _value(text: str, key: str) -> str:
    """The value of the first key of this name, such as `1` or `{x: 1, y: 2}`. Empty if there is none."""
    found = re.search(rf"{key}:(?<!\w{key}:)\s*(\{{[^}}]*\}}|[^,}}\s]*)", text)
    return found[1] if found else ""


def _number(text: str, key: str, default: float) -> float:
    try:
        return float(_value(text, key) or default)
    except ValueError as error:
        raise UnusableMaterialError("its .mat is damaged") from error


def _meta_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.meta")
