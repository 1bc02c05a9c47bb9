"""Reads from a material's nodes how it has to be measured."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ....verify.proof.expected import ExpectedMaterial
from ....verify.proof.materials.samples import ShownInputs

_OCCLUSION_GROUPS = ("gltf material output", "gltf settings")
_PRINCIPLED_INPUTS = ("Base Color", "Alpha", "Metallic", "Roughness", "Normal", "Emission Color", "Emission Strength")
# The result of these nodes differs with the object's place, size or texture space.
_OBJECT_NODES = frozenset({"NEW_GEOMETRY", "OBJECT_INFO", "VECT_TRANSFORM", "BUMP", "TANGENT"})


def find_material(expected: ExpectedMaterial) -> Any:
    materials: Any = bpy.data.materials
    return materials[expected.name, expected.library]


def has_animated_materials() -> bool:
    """Whether a material may change with the frame, by itself or by what it reads from an object."""
    trees = [material.node_tree for material in bpy.data.materials if material.node_tree] + list(bpy.data.node_groups)
    if any(data_block.animation_data for data_block in (*bpy.data.materials, *trees)):
        return True
    reads_object = (node.type in ("OBJECT_INFO", "ATTRIBUTE") for tree in trees for node in tree.nodes)
    return any(obj.animation_data for obj in bpy.data.objects) and any(reads_object)


def output_of(material: Any) -> Any:
    """The output node that a render uses. None if the material has no nodes, or no such node."""
    tree = material.node_tree
    if tree is None or (bpy.app.version < (5, 0, 0) and not material.use_nodes):
        return None
    return tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE")


def source_of(socket: Any) -> Any:
    """The output socket that feeds an input, if any does."""
    links = socket.links if socket.is_linked else ()
    return next((link.from_socket for link in links if link.is_valid and not link.is_muted), None)


def occlusion_socket(tree: Any) -> Any:
    """Blender's shaders have no input for occlusion. Its glTF add-on has made a node group the place for it."""
    for node in tree.nodes:
        if node.type == "GROUP" and node.node_tree and node.node_tree.name.lower().startswith(_OCCLUSION_GROUPS):
            socket = node.inputs.get("Occlusion")
            if socket and source_of(socket):
                return socket
    return None


def plain_inputs(material: Any) -> ShownInputs | None:
    """The inputs of a material in which no link feeds them, so that Cycles is not needed. Otherwise None."""
    if material.node_tree is None or (bpy.app.version < (5, 0, 0) and not material.use_nodes):
        return _constant_inputs(material.diffuse_color[:3], 1.0, material.metallic, material.roughness, np.zeros(3))
    output = output_of(material)
    source = output and source_of(output.inputs["Surface"])
    if not source or source.node.type != "BSDF_PRINCIPLED" or source.node.mute:
        return None
    sockets = [source.node.inputs[name] for name in (*_PRINCIPLED_INPUTS, "Transmission Weight")]
    if any(socket.is_linked for socket in (*sockets, output.inputs["Displacement"])):
        return None
    colour, alpha, metallic, roughness, _, emission, strength, transmission = (s.default_value for s in sockets)
    if transmission or occlusion_socket(material.node_tree):
        return None
    return _constant_inputs(colour[:3], alpha, metallic, roughness, np.multiply(emission[:3], strength))


def _constant_inputs(colour: Any, alpha: float, metallic: float, roughness: float, emission: Any) -> ShownInputs:
    return {
        "base colour": np.array([colour]),
        "alpha": np.array([[alpha]]),
        "metallic": np.array([[metallic]]),
        "roughness": np.array([[roughness]]),
        "normal": np.array([[0.0, 0.0, 1.0]]),
        "occlusion": np.ones((1, 1)),
        "emission": np.array([emission]),
    }


class NodesInUse:
    """The nodes that lead to a material's output. Of a node group, all linked nodes count."""

    def __init__(self, material: Any) -> None:
        output = output_of(material)
        ends = [output.inputs["Surface"], occlusion_socket(material.node_tree)] if output else []
        self.outputs = list(_outputs_that_feed([socket for socket in ends if socket]))
        """The output sockets that are linked."""
        self.nodes = {socket.node for socket in self.outputs}
        self.image_nodes = [node for node in self.nodes if node.type in ("TEX_IMAGE", "TEX_ENVIRONMENT")]

    @property
    def depend_on_object(self) -> bool:
        """Whether the same point of the same mesh may look otherwise on another object."""
        return self.read_generated_coordinates or any(map(_depends_on_object, self.outputs))

    @property
    def read_generated_coordinates(self) -> bool:
        return any(map(_reads_generated_coordinates, self.outputs))

    def count(self, *node_types: str) -> int:
        return sum(node.type in node_types for node in self.nodes)

    def resample_images(self, for_number: bool) -> bool:
        """Whether a written image cannot be filtered as Cycles filters the images that it is made of.

        That is so for cubic filters, for images of several sizes, and where a number is computed from sRGB colours.
        """
        images = [node.image for node in self.image_nodes if node.image]
        if for_number and not all(image.colorspace_settings.is_data for image in images):
            return True
        is_cubic = any(node.interpolation in ("Cubic", "Smart") for node in self.image_nodes)
        return is_cubic or len({tuple(image.size) for image in images}) > 1


def _outputs_that_feed(inputs: list[Any]) -> Iterator[Any]:
    pending, seen = list(inputs), set()
    for socket in pending:
        if (source := source_of(socket)) is None:
            continue
        yield source
        node = source.node
        if node in seen:
            continue
        seen.add(node)
        pending += (other for other in node.inputs if other.enabled)
        if node.type == "GROUP" and node.node_tree:
            pending += (end for inner in node.node_tree.nodes if inner.type == "GROUP_OUTPUT" for end in inner.inputs)


def _depends_on_object(output: Any) -> bool:
    node = output.node
    if node.type == "TEX_COORD":
        return bool(output.name != "UV")
    if node.type == "NORMAL_MAP":
        return bool(node.space != "TANGENT")
    return node.type in _OBJECT_NODES


def _reads_generated_coordinates(output: Any) -> bool:
    node = output.node
    if node.type == "TEX_COORD":
        return bool(output.name == "Generated")
    # A procedural texture reads them unless it is given a vector. An image reads the UVs instead.
    is_procedural = node.type.startswith("TEX_") and node.type != "TEX_IMAGE"
    return is_procedural and "Vector" in node.inputs and source_of(node.inputs["Vector"]) is None
