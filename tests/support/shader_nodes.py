"""Builds node trees, and the small images and meshes that materials are tried on."""

import bpy
import numpy as np

from .scenes import add

IMAGE_SIZE = 32


class Tree:
    """Adds nodes to a node tree. An input is given by name or by index, and takes a value, a socket or a node."""

    def __init__(self, node_tree):
        self.node_tree = node_tree

    def node(self, kind, inputs=None, **properties):
        """`kind` is the node's type without `ShaderNode`, or in full for the nodes that all trees have."""
        node = self.node_tree.nodes.new(kind if kind.startswith("Node") else f"ShaderNode{kind}")
        for name, value in properties.items():
            setattr(node, name, value)
        for key, value in (inputs or {}).items():
            self.feed(node.inputs[key], value)
        return node

    def feed(self, socket, value):
        if isinstance(value, bpy.types.Node):
            value = next(output for output in value.outputs if output.enabled)
        if isinstance(value, bpy.types.NodeSocket):
            self.node_tree.links.new(value, socket)
        else:
            socket.default_value = value

    def constant(self, value):
        """A Value node for a number, and an RGB node for a colour."""
        node = self.node("RGB" if isinstance(value, tuple) else "Value")
        node.outputs[0].default_value = value
        return node

    def texture(self, image, vector=None, **properties):
        return self.node("TexImage", {"Vector": vector} if vector else {}, image=image, **properties)

    def coordinates(self, kind):
        return self.node("TexCoord").outputs[kind]

    def mapping(self, vector_type="POINT", **inputs):
        return self.node("Mapping", {"Vector": self.coordinates("UV"), **inputs}, vector_type=vector_type)

    def math(self, operation, *values):
        return self.node("Math", dict(enumerate(values)), operation=operation)

    def mix_colours(self, blend_type, factor, first, second):
        return self.node("Mix", {0: factor, 6: first, 7: second}, data_type="RGBA", blend_type=blend_type).outputs[2]

    def mix_shaders(self, factor, first, second):
        return self.node("MixShader", {0: factor, 1: first, 2: second})

    def ramp(self, factor, first, last):
        node = self.node("ValToRGB", {0: factor})
        node.color_ramp.elements[0].color, node.color_ramp.elements[1].color = first, last
        return node

    def principled(self, **inputs):
        """Its inputs are named in lower case, such as `base_color`."""
        return self.node("BsdfPrincipled", {name.replace("_", " ").title(): value for name, value in inputs.items()})

    def group(self, output_type, build, **inputs):
        """A node group with colour inputs. `build` takes its Tree and its input sockets, and returns its result."""
        inner = Tree(bpy.data.node_groups.new("Group", "ShaderNodeTree"))
        for name in inputs:
            inner.node_tree.interface.new_socket(name, in_out="INPUT", socket_type="NodeSocketColor")
        inner.node_tree.interface.new_socket("Result", in_out="OUTPUT", socket_type=f"NodeSocket{output_type}")
        inner.node("NodeGroupOutput", {0: build(inner, *inner.node("NodeGroupInput").outputs[: len(inputs)])})
        return self.node("Group", inputs, node_tree=inner.node_tree)


def new_material(name, build):
    """A material whose output shows the shader that `build` makes in the Tree that it is given."""
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = True
    material.node_tree.nodes.clear()
    tree = Tree(material.node_tree)
    output = tree.node("OutputMaterial")
    tree.feed(output.inputs["Surface"], build(tree))
    return material


def saved_image(path, pixels, colour_space="sRGB"):
    """Write rows of RGBA values, bottom row first, as an 8-bit PNG, and load that."""
    height, width = pixels.shape[:2]
    made = bpy.data.images.new("Made", width, height, alpha=True)
    made.pixels.foreach_set(pixels.astype(np.float32).ravel())
    path.parent.mkdir(parents=True, exist_ok=True)
    made.save(filepath=str(path))
    bpy.data.images.remove(made)
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.name = colour_space
    return image


def waves(seed):
    """RGBA pixels that tile, with no symmetry and no two channels alike, so that any mix-up shows."""
    v, u = (np.mgrid[:IMAGE_SIZE, :IMAGE_SIZE] + 0.5) * 2 * np.pi / IMAGE_SIZE
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, (4, 3))
    channels = [0.5 + 0.2 * np.sin(u + a) + 0.15 * np.sin(v + b) + 0.1 * np.sin(2 * u + v + c) for a, b, c in phases]
    return np.stack(channels, axis=-1)


def add_box(name, material, uv_layout="unwrapped", **options):
    """A box with sides of three lengths. Its UVs are `unwrapped`, `overlapping` (each face is a tile) or `missing`.

    With `two maps` it is unwrapped, and has a second map, Detail, which is turned and smaller.
    """
    mesh = bpy.data.meshes.new(name)
    corners = [(x, y, z) for x in (-0.5, 0.5) for y in (-0.4, 0.4) for z in (-0.3, 0.3)]
    mesh.from_pydata(corners, [], [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    mesh.materials.append(material)
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    cells = np.array([(column, row) for row in range(2) for column in range(3)])
    unwrapped = ((cells[:, None] + 0.06 + 0.88 * square) / (3, 2)).reshape(-1, 2)
    layers = {
        "missing": {},
        "unwrapped": {"UVMap": unwrapped},
        "overlapping": {"UVMap": np.tile(square, (6, 1))},
        "two maps": {"UVMap": unwrapped, "Detail": 0.1 + 0.7 * unwrapped[:, ::-1]},
    }
    for layer, uvs in layers[uv_layout].items():
        mesh.uv_layers.new(name=layer).uv.foreach_set("vector", uvs.astype(np.float32).ravel())
    return add(name, mesh, **options)
