"""Copies a material so that it emits its own inputs, which lets Cycles measure them without any light.

Each shader node is replaced by a probe: a node group that takes the same inputs and emits one of five readings,
chosen by an attribute of the face. Mix Shader and Add Shader nodes stay, so Cycles itself weighs the readings.
"""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ....unity.batch.arrays import Floats
from ....verify.proof.materials.samples import ShownInputs, unit_rows
from .node_trees import occlusion_socket, output_of, source_of

READINGS = 5
READING_ATTRIBUTE = "trueup_reading"
"""The mesh attribute that says which reading a face emits."""

_BLACK = (0.0, 0.0, 0.0, 1.0)
# A probe's inputs, with their socket types and defaults. `Reflects` is 1 for a shader that reflects light.
# `Marker` sums to exactly 1 where Cycles ran the material and met only shaders that are listed below.
_PROBE_INPUTS: dict[str, tuple[str, Any]] = {
    "Color": ("Color", _BLACK),
    "Alpha": ("Float", 1.0),
    "Metallic": ("Float", 0.0),
    "Roughness": ("Float", 0.0),
    "Normal": ("Vector", (0.0, 0.0, 0.0)),
    "Emission": ("Color", _BLACK),
    "Strength": ("Float", 1.0),
    "Reflects": ("Float", 0.0),
    "Clearness": ("Float", 1.0),
    "Occlusion": ("Float", 0.0),
    "Marker": ("Float", 0.0),
}
# For each type of shader node, what the probe's inputs get: the node's input of that name, or a number.
_REFLECTING: dict[str, str | float] = {"Color": "Color", "Roughness": "Roughness", "Normal": "Normal", "Reflects": 1}
_SHADERS: dict[str, Mapping[str, str | float]] = {
    "BSDF_PRINCIPLED": {
        **_REFLECTING,
        "Color": "Base Color",
        "Alpha": "Alpha",
        "Metallic": "Metallic",
        "Emission": "Emission Color",
        "Strength": "Emission Strength",
        "Marker": "Transmission Weight",
    },
    "BSDF_DIFFUSE": {**_REFLECTING, "Roughness": 1},
    "BSDF_GLOSSY": {**_REFLECTING, "Metallic": 1},
    "BSDF_METALLIC": {**_REFLECTING, "Color": "Base Color", "Metallic": 1},
    "EMISSION": {"Emission": "Color", "Strength": "Strength"},
    "BACKGROUND": {"Emission": "Color", "Strength": "Strength"},
    "BSDF_TRANSPARENT": {"Alpha": 0, "Clearness": "Color"},
}
_UNKNOWN_SHADER = {"Marker": 1.0}
_PASSING_NODES = ("MIX_SHADER", "ADD_SHADER", "REROUTE", "GROUP", "GROUP_INPUT")
# Below this share of the surface, a shader's inputs cannot be told from rounding.
_LEAST_WEIGHT = 0.01


class Probes:
    """Makes the copies. Every data-block that it makes is added to `made`, for the caller to remove."""

    def __init__(self, made: list[Any]) -> None:
        self._made = made
        self._group_copies: dict[Any, Any] = {}
        self._probe = bpy.data.node_groups.new(".True Up probe", "ShaderNodeTree")
        made.append(self._probe)
        _build_probe(self._probe)

    def copy_of(self, material: Any) -> Any:
        """The material must have an output node."""
        copy = material.copy()
        self._made.append(copy)
        copy.cycles.emission_sampling = "NONE"
        tree, shown = copy.node_tree, output_of(copy)
        occlusion = occlusion_socket(tree)
        self._replace_shaders(tree)
        surface = source_of(shown.inputs["Surface"])
        for node in [node for node in tree.nodes if node.type == "OUTPUT_MATERIAL"]:
            tree.nodes.remove(node)
        extras = self._add_probe(tree, {"Marker": 1.0, "Occlusion": source_of(occlusion) if occlusion else 1.0})
        total = _add_node(tree, "AddShader", extras, surface)
        _add_node(tree, "OutputMaterial", total.outputs[0])
        return copy

    def _replace_shaders(self, tree: Any) -> None:
        tree.animation_data_clear()
        for node in list(tree.nodes):
            if node.mute or not any(socket.type == "SHADER" for socket in node.outputs):
                continue
            if node.type == "GROUP":
                node.node_tree = self._copy_of_group(node.node_tree)
            elif node.type not in _PASSING_NODES and node.outputs[0].is_linked:
                plan = _SHADERS.get(node.type, _UNKNOWN_SHADER)
                probe = self._add_probe(tree, {name: _fed_value(node, taken) for name, taken in plan.items()})
                for target in [link.to_socket for link in node.outputs[0].links if not link.is_muted]:
                    tree.links.new(probe, target)
        # Blender shows a colour that is linked to a shader input as emission.
        links = [(link.from_socket, link.to_socket) for link in tree.links if link.is_valid and not link.is_muted]
        for source, target in links:
            if target.type == "SHADER" and source.type != "SHADER":
                tree.links.new(self._add_probe(tree, {"Emission": source}), target)

    def _copy_of_group(self, group: Any) -> Any:
        if group not in self._group_copies:
            self._group_copies[group] = copy = group.copy()
            self._made.append(copy)
            self._replace_shaders(copy)
        return self._group_copies[group]

    def _add_probe(self, tree: Any, inputs: Mapping[str, Any]) -> Any:
        """Returns the probe's output socket."""
        node = tree.nodes.new("ShaderNodeGroup")
        node.node_tree = self._probe
        for name, value in inputs.items():
            _feed(tree, node.inputs[name], value)
        return node.outputs[0]


def inputs_from(readings: Floats) -> ShownInputs | None:
    """Turn (READINGS, N, 3) emitted values into inputs, with normals in world space. None if they cannot be used."""
    colour, shares, normal, emission, extras = readings.astype(np.float64)
    if not (np.abs(extras[:, 2] - 1) < 1e-3).all():
        return None
    alpha = np.clip(1 - extras[:, :1], 0, 1)
    visible, reflecting = (np.where(weight < _LEAST_WEIGHT, np.nan, weight) for weight in (alpha, shares[:, 2:]))
    return {
        "base colour": colour / visible,
        "alpha": alpha,
        "metallic": shares[:, :1] / reflecting,
        "roughness": shares[:, 1:2] / reflecting,
        "normal": unit_rows(2 * normal / reflecting - 1),
        "occlusion": extras[:, 1:2],
        "emission": emission / visible,
    }


def _build_probe(tree: Any) -> None:
    for name, (socket_type, default) in _PROBE_INPUTS.items():
        tree.interface.new_socket(name, socket_type=f"NodeSocket{socket_type}").default_value = default
    tree.interface.new_socket("Reading", in_out="OUTPUT", socket_type="NodeSocketShader")
    given = tree.nodes.new("NodeGroupInput").outputs

    def math(operation: str, *values: Any, clamp: bool = False) -> Any:
        return _add_node(tree, "Math", *values, operation=operation, use_clamp=clamp).outputs[0]

    def vector_math(operation: str, *values: Any) -> Any:
        node = _add_node(tree, "VectorMath", *values, operation=operation)
        return node.outputs["Value" if operation == "LENGTH" else "Vector"]

    def clamped(name: str) -> Any:
        return math("ADD", given[name], 0.0, clamp=True)

    def vector(*values: Any) -> Any:
        return _add_node(tree, "CombineXYZ", *values).outputs[0]

    alpha, half = clamped("Alpha"), (0.5, 0.5, 0.5)
    reflecting = math("MULTIPLY", alpha, given["Reflects"])
    lacks_normal = math("LESS_THAN", vector_math("LENGTH", given["Normal"]), 1e-6)
    mesh_normal = _add_node(tree, "NewGeometry").outputs["Normal"]
    normal = vector_math("NORMALIZE", vector_math("MULTIPLY_ADD", mesh_normal, lacks_normal, given["Normal"]))
    clearness = math("MULTIPLY", math("SUBTRACT", 1.0, alpha), given["Clearness"])
    weighted_readings = [
        (given["Color"], alpha),
        (vector(clamped("Metallic"), clamped("Roughness"), 1.0), reflecting),
        (vector_math("MULTIPLY_ADD", normal, half, half), reflecting),
        (given["Emission"], math("MULTIPLY", alpha, given["Strength"])),
        (vector(clearness, given["Occlusion"], given["Marker"]), 1.0),
    ]
    chosen = _add_node(tree, "Attribute", attribute_name=READING_ATTRIBUTE).outputs[2]
    total: Any = (0.0, 0.0, 0.0)
    for index, (reading, weight) in enumerate(weighted_readings):
        weight_if_chosen = math("MULTIPLY", weight, math("COMPARE", chosen, index, 0.5))
        total = vector_math("MULTIPLY_ADD", reading, weight_if_chosen, total)
    emission = _add_node(tree, "Emission", total, 1.0)
    tree.links.new(emission.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])


def _fed_value(node: Any, taken: str | float) -> Any:
    """The socket that feeds the node's input of this name, or else that input's value. A number stays as it is."""
    if not isinstance(taken, str):
        return taken
    socket = node.inputs[taken]
    if source := source_of(socket):
        return source
    if taken == "Normal":
        return None
    if node.type == "BSDF_TRANSPARENT":
        return sum(socket.default_value[:3]) / 3
    return socket.default_value


def _add_node(tree: Any, kind: str, *inputs: Any, **properties: Any) -> Any:
    node = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in properties.items():
        setattr(node, name, value)
    for index, value in enumerate(inputs):
        _feed(tree, node.inputs[index], value)
    return node


def _feed(tree: Any, socket: Any, value: Any) -> None:
    if isinstance(value, bpy.types.NodeSocket):
        tree.links.new(value, socket)
    elif value is not None:
        socket.default_value = value
