"""Shader nodes as plain data, without groups, reroutes or muted nodes, and with simple constants worked out."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

Color = tuple[float, ...]
BLACK, WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
CHANNEL_OF_OUTPUT = {"Red": 0, "Green": 1, "Blue": 2, "X": 0, "Y": 1, "Z": 2}
_LUMINANCE = (0.2126, 0.7152, 0.0722)
_ARITHMETIC: dict[str, Callable[..., float]] = {
    "ADD": operator.add,
    "SUBTRACT": operator.sub,
    "MULTIPLY": operator.mul,
    "DIVIDE": lambda a, b: a / b if b else 0.0,
    "MINIMUM": min,
    "MAXIMUM": max,
    "LESS_THAN": lambda a, b: float(a < b),
    "GREATER_THAN": lambda a, b: float(a > b),
}


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """One output of a shader node, with all that feeds it."""

    kind: str
    """The name of Blender's class without `ShaderNode`, such as `TexImage`."""
    output: str
    """The socket's identifier."""
    inputs: Mapping[str, "Value"] = field(default_factory=dict)
    """By identifier, in the node's order. Sockets that the node's settings hide are left out."""
    settings: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def depth(self) -> int:
        """How many nodes the longest way to it passes."""
        return 1 + max((operand.depth for operand in self.operands if isinstance(operand, Node)), default=0)

    @property
    def operands(self) -> tuple["Value", ...]:
        return tuple(self.inputs.values())


Value = float | Color | Node | None
"""None stands for a socket that has no value unless it is linked, such as a shader or a Normal."""


def is_kind(value: Value, *kinds: str) -> bool:
    return isinstance(value, Node) and value.kind in kinds


def as_color(constant: float | Color) -> Color:
    return constant if isinstance(constant, tuple) else (constant,) * 3


def as_number(constant: float | Color) -> float:
    if not isinstance(constant, tuple):
        return constant
    if len(set(constant)) == 1:
        return constant[0]
    return sum(map(operator.mul, constant, _LUMINANCE))


def equals(value: Value, number: float) -> bool:
    """Whether a value is this constant, in every channel."""
    return isinstance(value, float | tuple) and as_color(value) == (number,) * 3


def math(operation: str, a: Value, b: Value, clamp: bool = False) -> Value:
    return simplified(Node("Math", "Value", {"Value": a, "Value_001": b}, {"operation": operation, "use_clamp": clamp}))


def vector_math(operation: str, a: Value, b: Value) -> Value:
    output = "Value" if operation == "DOT_PRODUCT" else "Vector"
    return simplified(Node("VectorMath", output, {"Vector": a, "Vector_001": b}, {"operation": operation}))


def mix(factor: Value, a: Value, b: Value, blend_type: str = "MIX", clamp: bool = False) -> Value:
    """A Mix node for colours, which serves for numbers and vectors too."""
    settings = {"data_type": "RGBA", "blend_type": blend_type, "clamp_factor": True, "clamp_result": clamp}
    return simplified(Node("Mix", "Result_Color", {"Factor_Float": factor, "A_Color": a, "B_Color": b}, settings))


def multiply(a: Value, b: Value) -> Value:
    return mix(1.0, a, b, "MULTIPLY")


def luminance(color: Value) -> Value:
    return simplified(Node("RGBToBW", "Val", {"Color": color}))


def uv_map(name: str = "") -> Node:
    """Without a name, the UV map that the mesh has set for rendering."""
    return Node("UVMap", "UV", {}, {"uv_map": name})


def attribute(name: str, output: str = "Vector") -> Node:
    return Node("Attribute", output, {}, {"attribute_type": "GEOMETRY", "attribute_name": name})


def normal_map(color: Color = (0.5, 0.5, 1.0), uv_name: str = "") -> Node:
    """With the default colour, the surface's own normal."""
    return Node("NormalMap", "Normal", {"Strength": 1.0, "Color": color}, {"space": "TANGENT", "uv_map": uv_name})


def blend_type_of(node: Node) -> str:
    """A Mix node keeps a blend type for numbers and vectors too, where it has no effect."""
    return node.settings["blend_type"] if node.settings["data_type"] == "RGBA" else "MIX"


def clamps(node: Node) -> bool:
    is_color_mix = node.kind == "Mix" and node.settings["data_type"] == "RGBA"
    return bool(node.settings.get("clamp_result" if is_color_mix else "use_clamp"))


def walk(values: Iterable[Value], stop_at: Callable[[Node], bool] = lambda _: False) -> Iterator[Node]:
    """Each node that feeds these values, once. What feeds a node that is a `stop_at` is not visited through it."""
    pending, seen = list(values), set()
    for node in pending:
        if isinstance(node, Node) and node not in seen:
            seen.add(node)
            yield node
            if not stop_at(node):
                pending += node.operands


def rewriter(change: Callable[[Node], Value]) -> Callable[[Value], Value]:
    """A function that applies `change` to each node of a graph, inputs first, and simplifies the result."""
    done: dict[Node, Value] = {}

    def rewritten(value: Value) -> Value:
        if not isinstance(value, Node):
            return value
        if value not in done:
            inputs = {name: rewritten(operand) for name, operand in value.inputs.items()}
            node = value if inputs == value.inputs else simplified(replace(value, inputs=inputs))
            is_new = isinstance(node, Node) and node not in inputs.values()
            done[value] = change(node) if isinstance(node, Node) and is_new else node
        return done[value]

    return rewritten


def simplified(node: Node) -> Value:
    """The constant that a node gives, the input that it merely passes on, or else the node itself."""
    operands: Any = node.operands
    is_constant = all(isinstance(operand, float | tuple) for operand in operands)
    match node.kind:
        case "Mix":
            return _simplified_mix(node, is_constant)
        case "Math" if is_constant and node.settings["operation"] in _ARITHMETIC:
            result = _ARITHMETIC[node.settings["operation"]](*map(as_number, operands[:2]))
            return saturated(result) if clamps(node) else result
        case "Math" if node.settings["operation"] == "MULTIPLY" and any(equals(operand, 0) for operand in operands):
            return 0.0
        case "Math" if node.settings["operation"] == "MULTIPLY" and 1.0 in operands and not clamps(node):
            return operands[1 - operands.index(1.0)]
        case "SeparateXYZ" | "SeparateColor" if is_constant and _is_rgb(node):
            return as_color(operands[0])[CHANNEL_OF_OUTPUT[node.output]]
        case "CombineXYZ" | "CombineColor" if _is_rgb(node):
            return tuple(map(as_number, operands)) if is_constant else _rejoined(node)
        case "VectorMath" if node.settings["operation"] == "NORMALIZE" and is_kind(operands[0], "NormalMap", "Bump"):
            return operands[0]
        case "VectorMath" if is_constant and node.settings["operation"] in ("ADD", "SUBTRACT", "MULTIPLY"):
            return tuple(map(_ARITHMETIC[node.settings["operation"]], *map(as_color, operands[:2])))
        case "RGBToBW" if is_constant:
            return as_number(operands[0])
        case "Invert" if is_constant:
            return tuple(value + as_number(operands[0]) * (1 - 2 * value) for value in as_color(operands[1]))
        case "Bump" if not isinstance(node.inputs["Height"], Node) or equals(node.inputs["Strength"], 0):
            return node.inputs["Normal"] or normal_map()
        case "HueSaturation" if operands[:3] == (0.5, 1.0, 1.0):
            return node.inputs["Color"]
        case "HueSaturation" | "Invert" | "RGBCurve" if equals(node.inputs["Fac"], 0):
            return node.inputs["Color"]
        case "Gamma" | "BrightContrast" if operands[1:] in ((1.0,), (0.0, 0.0)):
            return operands[0]
    return node


def _is_rgb(node: Node) -> bool:
    return node.settings.get("mode", "RGB") == "RGB"


def _rejoined(node: Node) -> Value:
    """What a Combine node gives that has one value in all channels, or that only undoes a Separate node."""
    parts: Any = node.operands
    if len(set(parts)) == 1:
        return parts[0]
    if not all(is_kind(part, "SeparateXYZ", "SeparateColor") and _is_rgb(part) for part in parts):
        return node
    is_in_order = [CHANNEL_OF_OUTPUT[part.output] for part in parts] == [0, 1, 2]
    return parts[0].operands[0] if is_in_order and len({part.operands for part in parts}) == 1 else node


def saturated(number: float) -> float:
    return min(max(number, 0.0), 1.0)


def _simplified_mix(node: Node, is_constant: bool) -> Value:
    factor: Any
    a: Any
    b: Any
    (factor, a, b), blend_type = node.operands, blend_type_of(node)
    if isinstance(factor, tuple) and "Factor_Vector" in node.inputs:
        return node
    if isinstance(factor, float | tuple):
        factor = saturated(as_number(factor)) if node.settings["clamp_factor"] else as_number(factor)
    if is_constant and blend_type in ("MIX", "ADD", "SUBTRACT", "MULTIPLY"):
        blend = _ARITHMETIC.get(blend_type)
        result = [
            x * (1 - factor) + (blend(x, y) if blend else y) * factor
            for x, y in zip(as_color(a), as_color(b), strict=True)
        ]
        color = tuple(map(saturated, result) if clamps(node) else result)
        return color if isinstance(a, tuple) or isinstance(b, tuple) else color[0]
    if clamps(node):
        return node
    neutral = {"MULTIPLY": 1, "ADD": 0}.get(blend_type)
    if factor == 0 or (blend_type == "MIX" and a == b) or (neutral is not None and equals(b, neutral)):
        return a
    if factor == 1 and (blend_type == "MIX" or (neutral is not None and equals(a, neutral))):
        return b
    if blend_type == "MULTIPLY" and (equals(a, 0) or (factor == 1 and equals(b, 0))):
        return 0.0
    return node
