"""Finds the UV map and the colours that a mesh's materials render with. Unity's shaders read the first of each."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from ....asset import Layer, Mesh

# A node that names no layer reads the one that the mesh has set for rendering.
_DEFAULT = ""


class _LayerUse(NamedTuple):
    """The names of the layers that some shader nodes read."""

    uv_maps: set[str]
    colours: set[str]


class RenderedLayers:
    """Looks at each material once, however many meshes use it."""

    def __init__(self) -> None:
        self._uses = cache(_layer_uses)

    def put_first(self, mesh: Mesh, materials: Iterable[Any]) -> Mesh:
        """For a mesh whose default layers come first. What gives the base colour counts before the rest."""
        if len(mesh.uvs) < 2 and len(mesh.colours) < 2:
            return mesh
        uses = [self._uses(material) for material in materials if material and material.node_tree]
        ranked = [of_material[rank] for rank in (0, 1) for of_material in uses]
        return mesh.with_layers_first(
            _used(mesh.uvs, [use.uv_maps for use in ranked])[:1],
            _used(mesh.colours, [use.colours for use in ranked])[:1],
        )


def _used(layers: Sequence[Layer], uses: Iterable[set[str]]) -> list[str]:
    return [
        layer.name
        for names in uses
        for index, layer in enumerate(layers)
        if layer.name in names or (index == 0 and _DEFAULT in names)
    ]


def _layer_uses(material: Any) -> tuple[_LayerUse, _LayerUse]:
    """What its base colour reads, and what all of it reads."""
    output = material.node_tree.get_output_node("EEVEE") or material.node_tree.get_output_node("CYCLES")
    everything = list(_links_into(output.inputs if output else ()))
    base_colours = [link.to_socket for link in everything if link.to_socket.name == "Base Color"]
    return _read_by(_links_into(base_colours)), _read_by(everything)


def _links_into(sockets: Iterable[Any]) -> Iterator[Any]:
    """Every link that leads to these inputs, those inside node groups too."""
    pending, seen = list(sockets), set()
    for socket in pending:
        for link in socket.links if socket.is_linked and socket.enabled else ():
            if link.is_muted:
                continue
            yield link
            if (node := link.from_node) in seen:
                continue
            seen.add(node)
            pending += node.inputs
            inner = node.node_tree.nodes if node.type == "GROUP" and node.node_tree else ()
            pending += (socket for end in inner if end.type == "GROUP_OUTPUT" for socket in end.inputs)


def _read_by(links: Iterable[Any]) -> _LayerUse:
    use = _LayerUse(set(), set())
    for link in links:
        match (node := link.from_node).type:
            case "UVMAP":
                use.uv_maps.add(node.uv_map)
            case "TEX_COORD" if link.from_socket.name == "UV":
                use.uv_maps.add(_DEFAULT)
            case "TEX_IMAGE" if not node.inputs["Vector"].is_linked:
                use.uv_maps.add(_DEFAULT)
            case "VERTEX_COLOR":
                use.colours.add(node.layer_name)
            case "ATTRIBUTE" if node.attribute_name:
                use.uv_maps.add(node.attribute_name)
                use.colours.add(node.attribute_name)
    return use
