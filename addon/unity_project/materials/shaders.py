"""The standard shader of each pipeline, and what its Inspector works out from a material's properties.

Unity keeps keywords, blend factors, the queue, tags and passes in the file, and only newer Editors rebuild them on
loading. So they are written too, in agreement with the properties.
"""

from collections.abc import Mapping
from typing import NamedTuple

from .mat_text import QUEUE, Value, Values, shader_reference
from .pipeline import Pipeline

LIT_SHADERS: dict[Pipeline, str] = {
    "built-in": shader_reference(46, "0000000000000000f000000000000000", 0),
    "urp": shader_reference(4800000, "933532a4fcc9baf4fa0491de14d08ed7", 3),
    "hdrp": shader_reference(4800000, "6e4ae4064600d784cac1e41a9e6f2e59", 3),
}
VERSION_SCRIPTS: dict[Pipeline, str] = {
    "urp": "d0353a89b1f911e48b9e16bdc9f2e058",
    "hdrp": "da692e001514ec24dbc4cca1949ff7e8",
}
NO_EMISSION = 4
"""The bit of `m_LightmapFlags` that turns emission off in Standard and URP, whatever its colour."""

_COLUMNS: tuple[Pipeline, ...] = ("built-in", "urp", "hdrp")
_NAMES = (
    ("_Color", "_BaseColor", "_BaseColor"),
    ("_MainTex", "_BaseMap", "_BaseColorMap"),
    ("_Glossiness", "_Smoothness", "_Smoothness"),
    ("_MetallicGlossMap", "_MetallicGlossMap", "_MaskMap"),
    ("_BumpMap", "_BumpMap", "_NormalMap"),
    ("_BumpScale", "_BumpScale", "_NormalScale"),
    ("_EmissionColor", "_EmissionColor", "_EmissiveColor"),
    ("_EmissionMap", "_EmissionMap", "_EmissiveColorMap"),
    ("_Cutoff", "_Cutoff", "_AlphaCutoff"),
    ("_GlossyReflections", "_EnvironmentReflections", "_EnvironmentReflections"),
)
# Blend factors, depth tests and culling, by Unity's numbers.
_ZERO, _ONE, _SOURCE_ALPHA, _ONE_MINUS_SOURCE_ALPHA = 0, 1, 5, 10
_EQUAL, _LESS_OR_EQUAL = 3, 4
_CULL_NONE, _CULL_BACK = 0, 2
_HDRP_UNUSED_PASSES = frozenset(
    ("TransparentDepthPrepass", "TransparentDepthPostpass", "TransparentBackface", "RayTracingPrepass", "MOTIONVECTORS")
)


class RenderState(NamedTuple):
    values: Values
    keywords: frozenset[str] = frozenset()
    render_type: str = ""
    disabled_passes: frozenset[str] = frozenset()


def for_pipeline(key: str, pipeline: Pipeline, named_as_in: Pipeline = "urp") -> str:
    """What a property, or a part of one such as `_BaseMap.scale`, is called in the shader of `pipeline`."""
    name, dot, part = key.partition(".")
    for names in _NAMES:
        if names[_COLUMNS.index(named_as_in)] == name:
            return names[_COLUMNS.index(pipeline)] + dot + part
    return key


def pipeline_of(shader: Value | None) -> Pipeline | None:
    """None for any shader but the three standard ones."""
    return next((pipeline for pipeline, reference in LIT_SHADERS.items() if reference == shader), None)


def render_state(values: Values, pipeline: Pipeline) -> RenderState:
    return {"built-in": _standard_state, "urp": _urp_state, "hdrp": _hdrp_state}[pipeline](values)


def _standard_state(values: Values) -> RenderState:
    mode = values.get("_Mode")
    is_cutout, is_fade, is_glass = mode == 1, mode == 2, mode == 3
    is_transparent = is_fade or is_glass
    keywords = _switched_on(
        _ALPHATEST_ON=is_cutout,
        _ALPHABLEND_ON=is_fade,
        _ALPHAPREMULTIPLY_ON=is_glass,
        _METALLICGLOSSMAP=values.get("_MetallicGlossMap"),
        _NORMALMAP=values.get("_BumpMap") or values.get("_DetailNormalMap"),
        _EMISSION=_emits(values),
        _SPECULARHIGHLIGHTS_OFF=values.get("_SpecularHighlights") == 0,
        _GLOSSYREFLECTIONS_OFF=values.get("_GlossyReflections") == 0,
    )
    state = _blending(is_transparent, is_fade) | {QUEUE: _queue(is_transparent, is_cutout)}
    # The light baker reads the emission map with a tiling of its own.
    state |= _copies(values, {"_MainTex.scale": "_EmissionMap.scale", "_MainTex.offset": "_EmissionMap.offset"})
    return RenderState(state, keywords, _render_type(is_transparent, is_cutout, ""))


def _urp_state(values: Values) -> RenderState:
    is_transparent, is_cutout = bool(values.get("_Surface")), bool(values.get("_AlphaClip"))
    is_glass = is_transparent and bool(values.get("_BlendModePreserveSpecular") or values.get("_Blend") == 1)
    keywords = _switched_on(
        _ALPHATEST_ON=is_cutout,
        _SURFACE_TYPE_TRANSPARENT=is_transparent,
        _ALPHAPREMULTIPLY_ON=is_glass,
        _METALLICSPECGLOSSMAP=values.get("_MetallicGlossMap"),
        _NORMALMAP=values.get("_BumpMap"),
        _OCCLUSIONMAP=values.get("_OcclusionMap"),
        _EMISSION=_emits(values),
        _SPECULARHIGHLIGHTS_OFF=values.get("_SpecularHighlights") == 0,
        _ENVIRONMENTREFLECTIONS_OFF=values.get("_EnvironmentReflections") == 0,
    )
    state = _blending(is_transparent, is_transparent and not is_glass)
    state |= {
        QUEUE: _queue(is_transparent, is_cutout),
        "_SrcBlendAlpha": _ONE,
        "_DstBlendAlpha": state["_DstBlend"],
        "_AlphaToMask": is_cutout and not is_transparent,
        "m_DoubleSidedGI": values.get("_Cull", _CULL_BACK) != _CULL_BACK,
    }
    state |= _for_light_baker(values, "urp")
    passes = _switched_on(DepthOnly=is_transparent, SHADOWCASTER=is_transparent, MOTIONVECTORS=True)
    return RenderState(state, keywords, _render_type(is_transparent, is_cutout, "Opaque"), passes)


def _hdrp_state(values: Values) -> RenderState:
    is_transparent, is_cutout = bool(values.get("_SurfaceType")), bool(values.get("_AlphaCutoffEnable"))
    is_two_sided = bool(values.get("_DoubleSidedEnable"))
    keywords = _switched_on(
        _DISABLE_SSR_TRANSPARENT=True,
        _NORMALMAP_TANGENT_SPACE=True,
        _ALPHATEST_ON=is_cutout,
        _SURFACE_TYPE_TRANSPARENT=is_transparent,
        _ENABLE_FOG_ON_TRANSPARENT=is_transparent,
        _DOUBLESIDED_ON=is_two_sided,
        _MASKMAP=values.get("_MaskMap"),
        _NORMALMAP=values.get("_NormalMap") or values.get("_DetailMap"),
        _EMISSIVE_COLOR_MAP=values.get("_EmissiveColorMap"),
    )
    # HDRP multiplies by alpha in the shader, for a fade as well as for glass.
    state = _blending(is_transparent, multiplies_by_alpha=False)
    state |= {
        QUEUE: _queue(is_transparent, is_cutout, cutout=2475, opaque=2225),
        "_AlphaSrcBlend": _ONE,
        "_AlphaDstBlend": state["_DstBlend"],
        "_CullMode": _CULL_NONE if is_two_sided else _CULL_BACK,
        "_CullModeForward": _CULL_NONE if is_two_sided else _CULL_BACK,
        "_ZTestGBuffer": _EQUAL if is_cutout else _LESS_OR_EQUAL,
        "_ZTestDepthEqualForOpaque": _LESS_OR_EQUAL if is_transparent else _EQUAL,
        "_StencilRefDepth": 0 if is_transparent else 8,
        "_StencilRefGBuffer": 2 if is_transparent else 10,
        "_StencilRefMV": 32 if is_transparent else 40,
        "_StencilWriteMask": 6,
        "_StencilWriteMaskDepth": 9,
        "_StencilWriteMaskGBuffer": 15,
        "_StencilWriteMaskMV": 41,
        "m_DoubleSidedGI": is_two_sided,
        "m_LightmapFlags": NO_EMISSION if values.get("_EmissiveColor") == (0, 0, 0) else 2,
    }
    state |= _for_light_baker(values, "hdrp") | _copies(values, {"_AlphaCutoff": "_Cutoff"})
    return RenderState(state, keywords, _render_type(is_transparent, is_cutout, ""), _HDRP_UNUSED_PASSES)


def _switched_on(**switches: object) -> frozenset[str]:
    return frozenset(name for name, is_on in switches.items() if is_on)


def _emits(values: Values) -> bool:
    return values.get("m_LightmapFlags") in (1, 2, 3)


def _blending(is_transparent: bool, multiplies_by_alpha: bool) -> Values:
    return {
        "_SrcBlend": _SOURCE_ALPHA if multiplies_by_alpha else _ONE,
        "_DstBlend": _ONE_MINUS_SOURCE_ALPHA if is_transparent else _ZERO,
        "_ZWrite": not is_transparent,
    }


def _queue(is_transparent: bool, is_cutout: bool, cutout: int = 2450, opaque: int = -1) -> int:
    if is_transparent:
        return 3000
    return cutout if is_cutout else opaque


def _render_type(is_transparent: bool, is_cutout: bool, opaque: str) -> str:
    if is_transparent:
        return "Transparent"
    return "TransparentCutout" if is_cutout else opaque


def _for_light_baker(values: Values, pipeline: Pipeline) -> Values:
    """The light baker looks for the base colour and its map under the names that they have in Standard."""
    keys = ("_Color", "_Color.a", "_MainTex", "_MainTex.scale", "_MainTex.offset")
    return _copies(values, {for_pipeline(key, pipeline, named_as_in="built-in"): key for key in keys})


def _copies(values: Values, copied_to: Mapping[str, str]) -> Values:
    return {copy: values[original] for original, copy in copied_to.items() if original in values}
