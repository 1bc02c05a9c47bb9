"""Replaces the nodes that cannot be baked as they are: those that depend on the view, the object or a layer's name."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from ....asset.materials import UnreadableImageError
from .coordinates import dependences_of
from .graph import Color, Node, Value, as_number, attribute, rewriter, uv_map, vector_math, walk
from .mesh_uses import GENERATED, MeshUse
from .shaders import Shading

# About what these outputs are over the visible side of a ball.
_AVERAGE_OVER_VIEWS = {"Fac": 0.09, "Fresnel": 0.2, "Facing": 0.33}
_VIEW_DISTANCE = 5.0
_DEPENDS_ON_VIEW = "it depends on the view, and gets one look for all views"
_NUMBER_OUTPUTS = ("Value", "Val", "Fac", "Alpha", "Result_Float")

Fact = float | Color | str | tuple[str, str] | None
"""What an object or its mesh gives to one node: a constant, the name of a layer, or None if it lacks that."""
IGNORED_COLORS = "ignored", "colors"


def without_view(shading: Shading) -> Shading:
    """The shading as it is on average, from any side and on any object."""
    found = []

    def stand_in(node: Node) -> Value:
        value = _for_any_view(node)
        if value is not node:
            found.append(_DEPENDS_ON_VIEW)
        elif (node.kind, node.output) == ("ObjectInfo", "Random"):
            found.append("it varies at random between objects, and gets one look for all")
            return 0.5
        elif node.kind == "TexCoord" and node.output == "Object" and node.settings["object"]:
            return _position_in(node.settings["object"].matrix_world.inverted_safe())
        elif node.kind == "TexCoord" and node.output == "Generated":
            return attribute(GENERATED)
        elif node.kind == "AmbientOcclusion" and not node.settings["only_local"]:
            found.append("its ambient occlusion is baked without the objects around it")
        elif "image" in node.settings and (source := node.settings["image"].image).source == "TILED":
            found.append(f"the UDIM tiles of {source.name} are joined into one image")
        elif "image" in node.settings and source.source in ("MOVIE", "SEQUENCE"):
            found.append(f"{source.name} is a movie, and only one frame is kept")
        return value

    def without_view_angle(node: Node) -> Value:
        is_angle = node.settings.get("operation") == "DOT_PRODUCT" and any(map(_is_view_direction, node.operands))
        if is_angle:
            found.append(_DEPENDS_ON_VIEW)
        return 1 - _AVERAGE_OVER_VIEWS["Facing"] if is_angle else node

    return shading.with_inputs(rewriter(without_view_angle)).with_inputs(rewriter(stand_in)).noting(*found)


def _is_view_direction(value: Value) -> bool:
    return isinstance(value, Node) and value.output == "Incoming"


def _for_any_view(node: Node) -> Value:
    match node.kind, node.output:
        case "Fresnel" | "LayerWeight", _:
            return _AVERAGE_OVER_VIEWS[node.output]
        case "CameraData", "View Vector":
            return 0.0, 0.0, 1.0
        case "CameraData" | "LightPath", _:
            return _VIEW_DISTANCE
        case "LightFalloff", _:
            return node.inputs["Strength"]
        case ("NewGeometry", "Incoming") | ("TexCoord", "Reflection"):
            return Node("NewGeometry", "Normal")
        case "TexCoord", "Camera" | "Window":
            return attribute(GENERATED)
        case "VectorTransform", _ if "CAMERA" in (node.settings["convert_from"], node.settings["convert_to"]):
            return node.operands[0]
    return node


def _position_in(world_to_local: list[list[float]]) -> Value:
    position = Node("NewGeometry", "Position")
    rows = [tuple(row) for row in world_to_local][:3]
    turned = {axis: vector_math("DOT_PRODUCT", position, row[:3]) for axis, row in zip("XYZ", rows, strict=True)}
    return vector_math("ADD", Node("CombineXYZ", "Vector", turned), tuple(row[3] for row in rows))


def nodes_that_read_object(shading: Shading) -> list[Node]:
    """The nodes whose meaning depends on the object or on the layers of its mesh."""
    kinds = ("ObjectInfo", "Attribute", "VertexColor")
    return [node for node in walk(shading.inputs.values()) if node.kind in kinds or node.settings.get("uv_map")]


def fact_for(node: Node, use: MeshUse) -> Fact:
    """Uses that give the same facts get the same graph."""
    if node.kind == "ObjectInfo":
        return _object_info(node.output, use)
    if "uv_map" in node.settings:
        return use.uv_map_called(node.settings["uv_map"])
    name = node.settings["layer_name"] or use.default_colors if node.kind == "VertexColor" else _attribute_name(node)
    if node.settings.get("attribute_type", "GEOMETRY") != "GEOMETRY":
        return use.custom_property(name)
    if name and (uv_name := use.uv_map_called(name)) is not None:
        return "uv", uv_name
    if any(layer.name == name for layer in use.mesh.colours):
        return "colors", name
    return ("attribute", name) if use.has_attribute(name) else None


def is_vertex_color(fact: Fact) -> bool:
    return isinstance(fact, tuple) and fact[0] == "colors"


def _attribute_name(node: Node) -> str:
    return GENERATED if node.settings["attribute_name"] == "generated" else node.settings["attribute_name"]


def _object_info(output: str, use: MeshUse) -> Fact:
    if output == "Location":
        return tuple(use.matrix[:3, 3].tolist())
    if output == "Color":
        return tuple(use.obj.color)[:3]
    if output == "Alpha":
        return use.obj.color[3]
    return float(use.obj.pass_index if output == "Object Index" else use.material.pass_index)


def with_facts(shading: Shading, facts: dict[Node, Fact]) -> Shading:
    """The shading for the objects that give these facts. Its default UV map has no name."""
    found = []
    uv_names = {node.settings["uv_map"]: fact for node, fact in facts.items() if "uv_map" in node.settings}

    def stand_in(node: Node) -> Value:
        if name := node.settings.get("uv_map"):
            if uv_names[name] is None:
                found.append(f"it reads the UV map {name}, and takes the default one where a mesh lacks that")
            return replace(node, settings={**node.settings, "uv_map": uv_names[name] or ""})
        if node not in facts:
            return node
        match facts[node]:
            case None:
                name = node.settings.get("layer_name") or node.settings.get("attribute_name")
                lacking = f"the attribute {name}" if name else "vertex colours"
                found.append(f"it reads {lacking}, and takes black where an object has none")
                return float(node.output == "Alpha")
            case ("ignored", _):
                found.append("Unity's standard shaders ignore vertex colours, so its images show without them")
                return 1.0
            case ("uv", str(name)):
                return _attribute_output(uv_map(name), node.output)
            case (str(kind), str(name)):
                if kind == "colors":
                    found.append("Unity's standard shaders ignore vertex colours, so they are baked into an image")
                return attribute(name, node.output)
            case constant:
                assert isinstance(constant, float | tuple)
                numbers = tuple(map(float, constant)) if isinstance(constant, tuple) else constant
                return numbers if node.kind == "ObjectInfo" else _attribute_output(numbers, node.output)

    return shading.with_inputs(rewriter(stand_in)).noting(*found)


def _attribute_output(vector: Value, output: str) -> Value:
    if output == "Alpha":
        return 1.0
    return vector_math("DOT_PRODUCT", vector, (1 / 3,) * 3) if output == "Fac" else vector


def with_constants(shading: Shading, compute: Callable[[Node], Color]) -> Shading:
    """The shading with the value of each graph that is the same everywhere, such as that of a Blackbody node."""
    found = []

    @cache
    def varies(value: Value) -> bool:
        return isinstance(value, Node) and bool(dependences_of(value) or any(map(varies, value.operands)))

    @cache
    def as_constant(value: Value) -> Value:
        if not isinstance(value, Node) or varies(value):
            return value
        try:
            color = compute(value)
        except UnreadableImageError:
            found.append(f"Cycles is not available to compute its {value.kind} node")
            return 0.5
        return as_number(color) if value.output in _NUMBER_OUTPUTS else color

    def with_constant_tint(node: Node) -> Value:
        if node.kind not in ("Mix", "Math", "Mapping") or not varies(node):
            return node
        return replace(node, inputs={name: as_constant(operand) for name, operand in node.inputs.items()})

    with_tints = rewriter(with_constant_tint)
    return shading.with_inputs(lambda value: as_constant(with_tints(value))).noting(*found)
