"""Draws ghosts and markers. The ghosts' shader is made from a description, which every GPU backend accepts."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...preview.drawing import Ghost, Marker
from ...preview.meshes import Mesh
from ...unity import batch
from ..common.state import unsaved

# The small step back lets the real object win where a ghost lies exactly on it.
_VERTEX = """
void main()
{
  view_normal = NormalMatrix * normal;
  fade = opacity;
  gl_Position = ModelViewProjectionMatrix * vec4(position, 1.0);
  gl_Position.z += 1e-5;
}
"""
# Lit from the viewer's upper left, and more solid toward the silhouette, as glass is. The viewport wants linear light.
_FRAGMENT = """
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


@dataclass
class _OnTheGpu:
    shader: Any = None
    batches: WeakKeyDictionary[Mesh, Any] = field(default_factory=WeakKeyDictionary)


def draw_ghosts(ghosts: Iterable[Ghost], view: Matrix) -> None:
    """Each ghost shows its nearest surface only, so a dense model stays as clear as a simple one."""
    depth_test: Any = gpu.state.depth_test_get()
    depth_mask = gpu.state.depth_mask_get()
    gpu.state.depth_test_set("LESS_EQUAL")
    toward_viewer = np.array(view)[2, :3]
    for ghost in sorted(
        ghosts, key=lambda ghost: batch.multiply_point_3x4(ghost.matrix, ghost.mesh.centre) @ toward_viewer
    ):
        gpu.state.depth_mask_set(True)
        _draw_ghost(ghost._replace(opacity=0.0))
        gpu.state.depth_mask_set(False)
        _draw_ghost(ghost)
    gpu.state.depth_mask_set(depth_mask)
    gpu.state.depth_test_set(depth_test)


def draw_markers(markers: Iterable[Marker]) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.bind()
    for mesh, colour in markers:
        shader.uniform_float("color", (*colour, 1.0))
        _batch_of(shader, mesh, pos=mesh.positions).draw(shader)


def _batch_of(shader: Any, mesh: Mesh, **attributes: Any) -> Any:
    """A mesh is uploaded when it is first drawn, and freed along with the mesh."""
    batches = unsaved[_OnTheGpu].batches
    if mesh not in batches:
        triangles: Any = mesh.triangles
        batches[mesh] = batch_for_shader(shader, "TRIS", attributes, indices=triangles)
    return batches[mesh]


def _draw_ghost(ghost: Ghost) -> None:
    kept, mesh = unsaved[_OnTheGpu], ghost.mesh
    if not np.isfinite(ghost.matrix).all():
        return
    if kept.shader is None:
        kept.shader = _shader()
    triangles = _batch_of(kept.shader, mesh, position=mesh.positions, normal=mesh.normals, opacity=mesh.opacities)
    stack: Any = gpu.matrix
    with stack.push_pop():
        stack.multiply_matrix(Matrix(ghost.matrix.tolist()))
        kept.shader.bind()
        kept.shader.uniform_float("tint", (*ghost.colour, ghost.opacity))
        triangles.draw(kept.shader)


def _shader() -> Any:
    types: Any = gpu.types
    between = types.GPUStageInterfaceInfo("trueup_ghost")
    between.smooth("VEC3", "view_normal")
    between.smooth("FLOAT", "fade")
    info = types.GPUShaderCreateInfo()
    # Blender sets the two matrices by their names. With the tint they fill the 128 bytes that Vulkan guarantees.
    info.push_constant("MAT4", "ModelViewProjectionMatrix")
    info.push_constant("MAT3", "NormalMatrix")
    info.push_constant("VEC4", "tint")
    info.vertex_in(0, "VEC3", "position")
    info.vertex_in(1, "VEC3", "normal")
    info.vertex_in(2, "FLOAT", "opacity")
    info.vertex_out(between)
    info.fragment_out(0, "VEC4", "pixel")
    info.vertex_source(_VERTEX)
    info.fragment_source(_FRAGMENT)
    return gpu.shader.create_from_info(info)
