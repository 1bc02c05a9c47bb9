"""A material's Principled BSDF, as Blender's own helper for exporters reads it."""

from typing import Any, get_args

from bpy_extras import node_shader_utils

from ...asset.materials import TextureUse


def principled_of(material: Any) -> Any:
    """A material without one gives its viewport settings."""
    return node_shader_utils.PrincipledBSDFWrapper(material, is_readonly=True)  # type: ignore[call-arg]


def texture_nodes(shader: Any) -> dict[TextureUse, Any]:
    """The image nodes that are linked straight to its inputs."""
    nodes = {use: getattr(shader, f"{use}_texture") for use in get_args(TextureUse)}
    return {use: node for use, node in nodes.items() if node and node.image}
