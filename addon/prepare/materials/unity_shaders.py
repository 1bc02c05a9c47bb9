"""Gives a surface the property values and the images of its pipeline's standard shader.

A property that all three shaders have is named here as in URP, and `for_pipeline` gives its name in the others.
"""

from collections.abc import Mapping

import numpy as np

from ...asset.materials import Surface, linear_to_srgb
from ...unity_project.materials.mat_text import SHADER, Values
from ...unity_project.materials.pipeline import Pipeline, Rendering
from ...unity_project.materials.shaders import LIT_SHADERS, NO_EMISSION, for_pipeline
from .images import SlotImage, base_image, emission_image, grey_image, mask_image, normal_image

_BAKED_EMISSION = 2
_STANDARD_MODES = {"opaque": 0, "cutout": 1, "blend": 2, "glass": 3}
# From this version of URP's materials, glass has a switch of its own. Before it, glass is a blend mode.
_URP_PRESERVES_SPECULAR = 6
# A property that is in neither of these, such as the shader or the tiling, has a say in every input.
_PROPERTIES_OF_INPUT = {
    "base_color": ("_BaseColor", "_BaseMap"),
    "alpha": (
        *(
            "_BaseColor.a",
            "_BaseMap",
            "_Cutoff",
            "_Mode",
            "_Surface",
            "_AlphaClip",
            "_Blend",
            "_BlendModePreserveSpecular",
        ),
        *("_SurfaceType", "_AlphaCutoffEnable", "_BlendMode", "_EnableBlendModePreserveSpecularLighting"),
    ),
    "metallic": ("_Metallic", "_MetallicGlossMap", "_MetallicRemapMin", "_MetallicRemapMax"),
    "roughness": ("_Smoothness", "_MetallicGlossMap", "_GlossMapScale", "_SmoothnessRemapMin", "_SmoothnessRemapMax"),
    "normal": ("_BumpMap", "_BumpScale"),
    "occlusion": ("_OcclusionMap", "_OcclusionStrength", "_MetallicGlossMap", "_AORemapMin", "_AORemapMax"),
    "emission": (
        "_EmissionColor",
        "_EmissionMap",
        "_EmissionMap.scale",
        "_EmissionMap.offset",
        "m_LightmapFlags",
        "_UseEmissiveIntensity",
    ),
}
_NO_INPUT = ("_Cull", "_DoubleSidedEnable", "_SpecularHighlights", "_EnvironmentReflections", "_EmissiveExposureWeight")


def shader_images(surface: Surface, rendering: Rendering) -> dict[str, SlotImage]:
    """The image of each texture property that has one."""
    is_hdrp, occlusion = rendering.pipeline == "hdrp", surface.occlusion
    has_mask = bool(surface.metallic.map or surface.roughness.map)
    images = {
        "_BaseMap": base_image(surface),
        "_MetallicGlossMap": mask_image(surface) if has_mask or is_hdrp else None,
        "_BumpMap": normal_image(surface),
        "_EmissionMap": emission_image(surface),
    }
    if occlusion.map and not is_hdrp:
        # The factor is the map's strength, which has a property of its own.
        alone = grey_image(surface, "Occlusion", occlusion._replace(factor=1.0), "g")
        images["_OcclusionMap"] = images["_MetallicGlossMap"] or alone
    return {for_pipeline(name, rendering.pipeline): image for name, image in images.items() if image}


def shader_values(surface: Surface, rendering: Rendering, guids: Mapping[str, str]) -> Values:
    """The properties that follow Blender. `guids` are those of the images that `shader_images` chose.

    A pipeline always gets the same properties, so that an update can tell each one's earlier value.
    """
    pipeline = rendering.pipeline
    has_mask = for_pipeline("_MetallicGlossMap", pipeline) in guids
    # Standard does not mark its emission as HDR, so Unity takes it for a gamma value, as it takes any other colour.
    stores_linear_emission = rendering.is_linear and pipeline != "built-in"
    emission = tuple(max(value, 0.0) for value in surface.emission.factor)
    shared: Values = {
        "_BaseColor": tuple(map(_as_gamma, surface.base_color.factor)),
        "_BaseColor.a": 1.0 if surface.alpha_mode == "opaque" else _clamped(surface.alpha.factor),
        "_BaseMap.scale": surface.tiling,
        "_BaseMap.offset": surface.offset,
        "_Metallic": _clamped(surface.metallic.factor),
        "_Smoothness": 1.0 if has_mask else 1 - _clamped(surface.roughness.factor),
        "_BumpScale": surface.normal.factor,
        "_EmissionColor": emission if stores_linear_emission else tuple(map(_as_gamma, emission)),
        "_Cutoff": surface.cutoff,
    }
    for slot in ("_BaseMap", "_MetallicGlossMap", "_BumpMap", "_EmissionMap"):
        shared[slot] = guids.get(for_pipeline(slot, pipeline), "")
    values = {for_pipeline(name, pipeline): value for name, value in shared.items()}
    values[SHADER] = LIT_SHADERS[pipeline]
    if pipeline == "hdrp":
        return values | _hdrp_values(surface)
    values |= {
        "_OcclusionMap": guids.get("_OcclusionMap", ""),
        "_OcclusionStrength": _clamped(surface.occlusion.factor),
        "m_LightmapFlags": _BAKED_EMISSION if any(emission) else NO_EMISSION,
        "_SpecularHighlights": _reflects(surface),
        for_pipeline("_EnvironmentReflections", pipeline): _reflects(surface),
    }
    return values | (_urp_values(surface, rendering) if pipeline == "urp" else _standard_values(surface, rendering))


def inputs_of(key: str, pipeline: Pipeline) -> tuple[str, ...]:
    """The inputs of a surface that one of `shader_values` has a say in."""
    name = for_pipeline(key, "urp", named_as_in=pipeline)
    inputs = tuple(input_name for input_name, keys in _PROPERTIES_OF_INPUT.items() if name in keys)
    return inputs or (() if name in _NO_INPUT else tuple(_PROPERTIES_OF_INPUT))


def needs_mat(surface: Surface) -> bool:
    """Whether Unity shows less of the surface from an FBX than from a `.mat`."""
    has_other_maps = not surface.maps.keys().isdisjoint(("metallic", "roughness", "occlusion"))
    has_bright_map = surface.emission.map is not None and max(surface.emission.factor) > 1
    return has_other_maps or has_bright_map or surface.metallic.factor > 0 or surface.alpha_mode == "cutout"


def _standard_values(surface: Surface, rendering: Rendering) -> Values:
    values: Values = {"_Mode": _STANDARD_MODES[surface.alpha_mode], "_GlossMapScale": 1.0}
    if rendering.is_linear:
        # Standard marks this number as a gamma value, so a Linear project decodes it.
        values["_Metallic"] = _as_gamma(_clamped(surface.metallic.factor))
    return values


def _urp_values(surface: Surface, rendering: Rendering) -> Values:
    return {
        "_WorkflowMode": 1,
        "_Surface": surface.alpha_mode in ("blend", "glass"),
        "_AlphaClip": surface.alpha_mode == "cutout",
        "_Blend": surface.alpha_mode == "glass" and rendering.material_version < _URP_PRESERVES_SPECULAR,
        "_BlendModePreserveSpecular": surface.alpha_mode != "blend",
        "_Cull": 0 if surface.is_two_sided else 2,
    }


def _hdrp_values(surface: Surface) -> Values:
    return {
        "_SurfaceType": surface.alpha_mode in ("blend", "glass"),
        "_AlphaCutoffEnable": surface.alpha_mode == "cutout",
        "_BlendMode": 0,
        "_EnableBlendModePreserveSpecularLighting": surface.alpha_mode != "blend",
        "_DoubleSidedEnable": surface.is_two_sided,
        "_MetallicRemapMin": 0.0,
        "_MetallicRemapMax": 1.0,
        "_SmoothnessRemapMin": 0.0,
        "_SmoothnessRemapMax": 1.0,
        "_AORemapMin": 1 - _clamped(surface.occlusion.factor) if surface.occlusion.map else 1.0,
        "_AORemapMax": 1.0,
        "_EmissiveColorMap.scale": surface.tiling,
        "_EmissiveColorMap.offset": surface.offset,
        "_UseEmissiveIntensity": 0,
        # HDRP exposes for daylight, in which Blender's strengths would look black.
        "_EmissiveExposureWeight": 0.0 if any(surface.emission.factor) else 1.0,
    }


def _reflects(surface: Surface) -> bool:
    return surface.specular > 0 or surface.metallic.factor > 0


def _clamped(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _as_gamma(value: float) -> float:
    """Unity decodes a stored colour as sRGB up to 1, and by a power of 2.2 above that."""
    return value ** (1 / 2.2) if value >= 1 else float(linear_to_srgb(np.asarray(max(value, 0.0))))
