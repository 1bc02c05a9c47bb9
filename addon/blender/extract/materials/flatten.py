"""Turns a material's node tree into a graph, by following reroutes, muted nodes and node groups."""

from functools import cache
from math import isfinite
from typing import Any

from . import graph
from .graph import Node, Value
from .images import Images
from .node_settings import read_settings

_MOST_NODES, _DEEPEST = 5000, 120
# What these give comes from hair, particles, volumes, scripts or the rest of the scene, or Cycles lacks them.
_UNREADABLE = {
    *("HairInfo", "ParticleInfo", "PointInfo", "VolumeInfo", "UVAlongStroke", "Script", "Squeeze", "Raycast"),
    *("TexPointDensity", "TexIES", "TexSky", "LightIterInternalInput"),
}
# The glTF importer links occlusion to a node group with one of these names, which has no effect in Blender.
_GLTF_GROUPS = ("gltf material output", "gltf settings")

_Groups = tuple[Any, ...]
"""The group nodes through which a tree was entered, outermost first."""


class TooComplexError(Exception):
    """A node tree is too large or too deep to follow."""


class Flattener:
    """Reads one material, as the camera sees the front or the back of its faces."""

    def __init__(self, images: Images, is_back: bool = False) -> None:
        self._images, self._is_back = images, is_back
        self._links = cache(_links_by_input)
        self._outputs: dict[tuple[Any, _Groups], Value] = {}
        self._depth = 0
        self.reads_backfacing = False
        self.approximations: list[str] = []

    def value_of(self, socket: Any, groups: _Groups = ()) -> Value:
        """What arrives at an input."""
        link = self._links(socket.id_data).get(socket)
        if link is None or (value := self._output(link.from_socket, groups)) is None:
            return _unlinked_value(socket)
        return _converted(value, link.from_socket.type, socket.type)

    def gltf_occlusion(self, tree: Any) -> Value:
        for node in tree.nodes:
            is_gltf = node.type == "GROUP" and node.node_tree and node.node_tree.name.lower().startswith(_GLTF_GROUPS)
            if is_gltf and (socket := node.inputs.get("Occlusion")) and socket.is_linked:
                return _converted(self.value_of(socket), socket.type, "VALUE")
        return 1.0

    def _output(self, socket: Any, groups: _Groups) -> Value:
        if (socket, groups) not in self._outputs:
            if len(self._outputs) > _MOST_NODES or self._depth > _DEEPEST:
                raise TooComplexError
            self._depth += 1
            value = self._outputs[socket, groups] = self._read_output(socket, groups)
            self._depth -= 1
            if isinstance(value, Node) and value.depth > _DEEPEST:
                raise TooComplexError
        return self._outputs[socket, groups]

    def _read_output(self, socket: Any, groups: _Groups) -> Value:
        node = socket.node
        if node.type == "REROUTE":
            return self._passed_on(node.inputs[0], socket, groups)
        if node.mute:
            sources = (link.from_socket for link in node.internal_links if link.to_socket == socket)
            return self._passed_on(next(sources, None), socket, groups)
        if node.type == "GROUP_INPUT":
            outer = _socket_like(groups[-1].inputs, socket) if groups else None
            return outer and self.value_of(outer, groups[:-1])
        if hasattr(node, "node_tree"):
            return self._group_output(node, socket, groups)
        kind = node.bl_idname.removeprefix("ShaderNode")
        if kind == node.bl_idname or kind in _UNREADABLE:
            self.approximations.append(f"its node {node.label or node.name} cannot be baked")
            return None
        return self._shader_node(kind, node, socket, groups)

    def _passed_on(self, source: Any, output: Any, groups: _Groups) -> Value:
        link = source and self._links(source.id_data).get(source)
        return link and _converted(self._output(link.from_socket, groups), link.from_socket.type, output.type)

    def _group_output(self, group: Any, socket: Any, groups: _Groups) -> Value:
        if group.node_tree is None or group.node_tree.is_missing:
            self.approximations.append(f"the node group of its node {group.label or group.name} is missing")
            return None
        ends = (node for node in group.node_tree.nodes if node.type == "GROUP_OUTPUT" and node.is_active_output)
        inner = next((_socket_like(end.inputs, socket) for end in ends), None)
        return inner and self.value_of(inner, (*groups, group))

    def _shader_node(self, kind: str, node: Any, socket: Any, groups: _Groups) -> Value:
        output = socket.identifier
        if kind in ("RGB", "Value"):
            return _unlinked_value(socket)
        if kind == "LightPath" and output != "Ray Length":
            return float(output == "Is Camera Ray")
        if output == "Backfacing":
            self.reads_backfacing = True
            return float(self._is_back)
        if kind == "TexCoord" and output == "UV":
            return graph.uv_map()
        if kind == "MixShader" and (factor := self.value_of(node.inputs[0], groups)) in (0.0, 1.0):
            return self.value_of(node.inputs[2 if factor else 1], groups)
        inputs = {source.identifier: self.value_of(source, groups) for source in node.inputs if source.enabled}
        settings = read_settings(node)
        if kind == "MixRGB":
            factor, a, b = inputs.values()
            return graph.mix(factor, a, b, node.blend_type, node.use_clamp)
        if "image" in settings:
            if node.image is None:
                self.approximations.append(f"its node {node.label or node.name} has no image")
                return None
            settings["image"] = self._images.of(node.image)
        if inputs.get("Vector", 0.0) is None:
            inputs["Vector"] = _default_coordinates(kind)
        if kind == "TexImage":
            settings["is_alpha_used"] = any(
                link.from_socket == node.outputs["Alpha"] for link in self._links(node.id_data).values()
            )
        return graph.simplified(Node(kind, output, inputs, settings))


def _default_coordinates(kind: str) -> Value:
    """What a node reads when nothing is linked to its Vector."""
    if kind == "TexImage":
        return graph.uv_map()
    if kind == "TexEnvironment":
        return Node("NewGeometry", "Position")
    return Node("TexCoord", "Generated") if kind.startswith("Tex") and kind != "TexWhiteNoise" else None


def _links_by_input(tree: Any) -> dict[Any, Any]:
    """Blender marks a link that closes a loop as not valid."""
    return {
        link.to_socket: link for link in tree.links if link.is_valid and not link.is_muted and link.from_socket.enabled
    }


def _socket_like(sockets: Any, other: Any) -> Any:
    return next((socket for socket in sockets if socket.identifier == other.identifier), None)


def _unlinked_value(socket: Any) -> Value:
    if socket.type in ("VALUE", "INT", "BOOLEAN"):
        return _finite(socket.default_value)
    if socket.type == "RGBA" or (socket.type == "VECTOR" and not socket.hide_value):
        return (*map(_finite, socket.default_value), 0.0)[:3]
    return None


def _finite(number: float) -> float:
    return float(number) if isfinite(number) else 0.0


def _converted(value: Value, from_type: str, to_type: str) -> Value:
    """A value as it is after a link between sockets of these types."""
    if value is None or from_type == to_type:
        return value
    if to_type == "SHADER":
        return Node("Emission", "Emission", {"Color": value, "Strength": 1.0})
    if from_type == "SHADER":
        return None
    if to_type in ("RGBA", "VECTOR"):
        return graph.as_color(value) if isinstance(value, float) else value
    if from_type == "VECTOR":
        return graph.vector_math("DOT_PRODUCT", value, (1 / 3,) * 3)
    return graph.luminance(value) if from_type == "RGBA" else value
