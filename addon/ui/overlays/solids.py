"""Draws the overlays that have surfaces: ghosts, markers, and the exported skins of As in Unity."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...jobs.as_in_unity import PosedSkin
from ...preview.drawing import Ghost, Marker
from ...preview.meshes import Mesh
from ...unity import batch
from ..as_in_unity.reading import TINT_METRES, TINTS
from ..common.state import unsaved

# The small step back lets the real object win where a ghost lies exactly on it.
_GHOST_VERTEX = """
void main()
{
  view_normal = NormalMatrix * normal;
  fade = opacity;
  gl_Position = ModelViewProjectionMatrix * vec4(position, 1.0);
  gl_Position.z += 1e-5;
}
"""
# Lit from the viewer's upper left, and more solid toward the silhouette, as glass is. The viewport wants linear light.
_GHOST_FRAGMENT = """
void main()
{
  vec3 n = view_normal / max(length(view_normal), 1e-20);
  n = n.z < 0.0 ? -n : n;
  float light = max(dot(n, vec3(-0.36, 0.58, 0.73)), 0.0);
  float rim = pow(max(1.0 - n.z, 0.0), 2.5);
  vec3 shaded = tint.rgb * (0.58 + 0.5 * light) + vec3(0.22 * pow(light, 24.0));
  float alpha = min(tint.a * (1.0 + 1.5 * rim), 1.0) * fade;
  pixel = vec4(pow(min(shaded, vec3(1.0)), vec3(2.2)), alpha);
}
"""
# Each vertex moves toward the eye, which keeps its place on the screen and lets it show from inside Blender's skin.
_SKIN_VERTEX = """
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
_SKIN_FRAGMENT = """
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
# How far a skin moves toward the eye: a multiple of its worst distance, plus a part of its size.
_LIFT_BY_DISTANCE, _LIFT_BY_SIZE = 3.0, 0.005


@dataclass
class _OnTheGpu:
    ghost_shader: Any = None
    skin_shader: Any = None
    batches: WeakKeyDictionary[Mesh | PosedSkin, Any] = field(default_factory=WeakKeyDictionary)
    lifts: WeakKeyDictionary[PosedSkin, float] = field(default_factory=WeakKeyDictionary)


def draw_ghosts(ghosts: Iterable[Ghost], view: Matrix) -> None:
    """Draw from back to front. Each ghost shows only its nearest surface, so that a dense model stays clear."""
    toward_viewer = np.array(view)[2, :3]

    def nearness(ghost: Ghost) -> float:
        return float(batch.multiply_point_3x4(ghost.matrix, ghost.mesh.centre) @ toward_viewer)

    with _depth_tested():
        for ghost in sorted(ghosts, key=nearness):
            gpu.state.depth_mask_set(True)
            _draw_ghost(ghost._replace(opacity=0.0))
            gpu.state.depth_mask_set(False)
            _draw_ghost(ghost)


def draw_markers(markers: Iterable[Marker]) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.bind()
    for mesh, colour in markers:
        shader.uniform_float("color", (*colour, 1.0))
        _batch_of(shader, mesh, pos=mesh.positions).draw(shader)


def draw_skins(skins: Sequence[PosedSkin], view: Any) -> None:
    """Draw the exported skins in a RegionView3D. A first pass writes only depth, so that the nearest surface shows."""
    if not skins:
        return
    kept, to_world = unsaved[_OnTheGpu], view.view_matrix.inverted()
    shader = kept.skin_shader = kept.skin_shader or _skin_shader()
    for skin in (skin for skin in skins if skin not in kept.lifts):
        size = float(np.ptp(skin.in_unity, axis=0).max())
        kept.lifts[skin] = _LIFT_BY_DISTANCE * skin.worst_metres / skin.unit_scale + _LIFT_BY_SIZE * size
    shader.bind()
    shader.uniform_float("eye", to_world.col[3] if view.is_perspective else to_world.col[2])
    shader.uniform_float("lift", max(kept.lifts[skin] for skin in skins))
    with _depth_tested():
        for opacity in (0.0, 1.0):
            gpu.state.depth_mask_set(opacity == 0.0)
            shader.uniform_float("opacity", opacity)
            for skin in skins:
                _batch_of(shader, skin, position=skin.in_unity, strays=skin.metres).draw(shader)


@contextmanager
def _depth_tested() -> Iterator[None]:
    """Let the scene hide what is drawn, and put the GPU's depth settings back afterward."""
    depth_test: Any = gpu.state.depth_test_get()
    depth_mask = gpu.state.depth_mask_get()
    gpu.state.depth_test_set("LESS_EQUAL")
    yield
    gpu.state.depth_mask_set(depth_mask)
    gpu.state.depth_test_set(depth_test)


def _batch_of(shader: Any, mesh: Mesh | PosedSkin, **attributes: Any) -> Any:
    """A mesh is uploaded when it is first drawn, and freed along with the mesh."""
    batches = unsaved[_OnTheGpu].batches
    if mesh not in batches:
        triangles: Any = mesh.triangles
        content: Any = {name: np.ascontiguousarray(values, np.float32) for name, values in attributes.items()}
        batches[mesh] = batch_for_shader(shader, "TRIS", content, indices=triangles)
    return batches[mesh]


def _draw_ghost(ghost: Ghost) -> None:
    kept, mesh = unsaved[_OnTheGpu], ghost.mesh
    if not np.isfinite(ghost.matrix).all():
        return
    shader = kept.ghost_shader = kept.ghost_shader or _ghost_shader()
    triangles = _batch_of(shader, mesh, position=mesh.positions, normal=mesh.normals, opacity=mesh.opacities)
    stack: Any = gpu.matrix
    with stack.push_pop():
        stack.multiply_matrix(Matrix(ghost.matrix.tolist()))
        shader.bind()
        shader.uniform_float("tint", (*ghost.colour, ghost.opacity))
        triangles.draw(shader)


def _ghost_shader() -> Any:
    # With the model-view-projection matrix, these constants fill the 128 bytes that Vulkan guarantees.
    constants = {"NormalMatrix": "MAT3", "tint": "VEC4"}
    inputs = {"position": "VEC3", "normal": "VEC3", "opacity": "FLOAT"}
    varying = {"view_normal": "VEC3", "fade": "FLOAT"}
    return _new_shader("trueup_ghost", _GHOST_VERTEX, _GHOST_FRAGMENT, constants, inputs, varying)


def _skin_shader() -> Any:
    constants = {"eye": "VEC4", "lift": "FLOAT", "opacity": "FLOAT"}
    inputs = {"position": "VEC3", "strays": "FLOAT"}
    varying = {"place": "VEC3", "toward": "VEC3", "metres": "FLOAT"}
    return _new_shader("trueup_skin", _SKIN_VERTEX, _SKIN_FRAGMENT, constants, inputs, varying)


def _new_shader(
    name: str, vertex: str, fragment: str, constants: dict[str, str], inputs: dict[str, str], varying: dict[str, str]
) -> Any:
    """Build a shader from a description, which every GPU backend accepts. Each dict gives variables their types."""
    types: Any = gpu.types
    info, interface = types.GPUShaderCreateInfo(), types.GPUStageInterfaceInfo(name)
    # Blender fills in its matrices by their names.
    for variable, kind in ({"ModelViewProjectionMatrix": "MAT4"} | constants).items():
        info.push_constant(kind, variable)
    for slot, (variable, kind) in enumerate(inputs.items()):
        info.vertex_in(slot, kind, variable)
    for variable, kind in varying.items():
        interface.smooth(kind, variable)
    info.vertex_out(interface)
    info.fragment_out(0, "VEC4", "pixel")
    info.vertex_source(vertex)
    info.fragment_source(fragment)
    return gpu.shader.create_from_info(info)
