"""Draws the exported skins over Blender's, tinted where they stray."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...jobs.as_in_unity import PosedSkin
from ..common.state import unsaved
from .reading import TINT_METRES, TINTS

# Each vertex moves toward the eye, which keeps its place on the screen and lets it show from inside Blender's skin.
_VERTEX = """
void main()
{
  vec3 to_eye = eye.xyz - eye.w * position;
  float room = eye.w > 0.5 ? 0.5 * length(to_eye) : lift;
  place = position;
  toward = normalize(to_eye);
  metres = strays;
  gl_Position = ModelViewProjectionMatrix * vec4(position + min(lift, room) * toward, 1.0);
}
"""
# The faces are shaded flat, so that no normals need computing for each frame. The viewport wants linear light.
_FRAGMENT = """
void main()
{{
  vec3 across = cross(dFdx(place), dFdy(place));
  float light = abs(dot(across / max(length(across), 1e-30), toward));
  float strayed = smoothstep(0.5 * {near}, {near}, metres);
  float far = clamp(log(max(metres, {near}) / {near}) / log({far} / {near}), 0.0, 1.0);
  vec3 colour = mix(vec3{0}, mix(vec3{1}, vec3{2}, far), strayed) * (0.55 + 0.45 * light);
  pixel = vec4(pow(colour, vec3(2.2)), opacity * mix(0.4, 0.85, strayed));
}}
""".format(*TINTS, near=TINT_METRES[0], far=TINT_METRES[1])
# The lift, as a multiple of the worst distance and as a part of the mesh's size.
_LIFT_BY_DISTANCE, _LIFT_BY_SIZE = 3.0, 0.005


@dataclass
class _OnTheGpu:
    shader: Any = None
    batches: WeakKeyDictionary[PosedSkin, tuple[Any, float]] = field(default_factory=WeakKeyDictionary)


def draw_skins(skins: Sequence[PosedSkin], view: Any) -> None:
    """`view` is a RegionView3D. A first pass writes only depth, so that the nearest surface alone shows."""
    if not skins:
        return
    kept, to_world = unsaved[_OnTheGpu], view.view_matrix.inverted()
    kept.shader = kept.shader or _shader()
    for skin in (skin for skin in skins if skin not in kept.batches):
        kept.batches[skin] = _batch(kept.shader, skin), _lift(skin)
    depth_test: Any = gpu.state.depth_test_get()
    depth_mask = gpu.state.depth_mask_get()
    gpu.state.depth_test_set("LESS_EQUAL")
    kept.shader.bind()
    kept.shader.uniform_float("eye", to_world.col[3] if view.is_perspective else to_world.col[2])
    kept.shader.uniform_float("lift", max(kept.batches[skin][1] for skin in skins))
    for opacity in (0.0, 1.0):
        gpu.state.depth_mask_set(opacity == 0.0)
        kept.shader.uniform_float("opacity", opacity)
        for skin in skins:
            kept.batches[skin][0].draw(kept.shader)
    gpu.state.depth_mask_set(depth_mask)
    gpu.state.depth_test_set(depth_test)


def _lift(skin: PosedSkin) -> float:
    size = float(np.ptp(skin.in_unity, axis=0).max())
    return _LIFT_BY_DISTANCE * skin.worst_metres / skin.unit_scale + _LIFT_BY_SIZE * size


def _batch(shader: Any, skin: PosedSkin) -> Any:
    content: Any = {
        "position": np.ascontiguousarray(skin.in_unity, np.float32),
        "strays": skin.metres.astype(np.float32),
    }
    triangles: Any = skin.triangles
    return batch_for_shader(shader, "TRIS", content, indices=triangles)


def _shader() -> Any:
    types: Any = gpu.types
    between = types.GPUStageInterfaceInfo("trueup_skin")
    between.smooth("VEC3", "place")
    between.smooth("VEC3", "toward")
    between.smooth("FLOAT", "metres")
    info = types.GPUShaderCreateInfo()
    info.push_constant("MAT4", "ModelViewProjectionMatrix")
    info.push_constant("VEC4", "eye")
    info.push_constant("FLOAT", "lift")
    info.push_constant("FLOAT", "opacity")
    info.vertex_in(0, "VEC3", "position")
    info.vertex_in(1, "FLOAT", "strays")
    info.vertex_out(between)
    info.fragment_out(0, "VEC4", "pixel")
    info.vertex_source(_VERTEX)
    info.fragment_source(_FRAGMENT)
    return gpu.shader.create_from_info(info)
