"""Recognises the graphs that Unity's shaders can compute: an image's channel times a constant, and a cut-out."""

from functools import cache
from typing import Any, NamedTuple

from ....asset.materials import Channels
from .graph import CHANNEL_OF_OUTPUT, WHITE, Color, Node, Value, as_color, as_number, blend_type_of, clamps, equals

_RGB: tuple[Channels, ...] = ("r", "g", "b")
# Unity keeps a pixel whose alpha equals the threshold, so a threshold of 0 would cut nothing out.
_LOWEST_CUTOFF = 0.002
# No colour of the Blackbody node has a brighter channel.
_BLACKBODY_PEAK = 5.5


class Sample(NamedTuple):
    """A constant times some channels of an Image Texture node, or times one minus them."""

    texture: Node
    channels: Channels
    factor: Color = WHITE
    is_inverted: bool = False

    @property
    def is_grey(self) -> bool:
        return self.channels != "rgb" and len(set(self.factor)) == 1


def as_sample(value: Value) -> Sample | None:
    if not isinstance(value, Node):
        return None
    if value.kind == "TexImage":
        return _image_sample(value)
    linked = [operand for operand in value.operands if isinstance(operand, Node)]
    if len(linked) != 1 or (sample := as_sample(linked[0])) is None:
        return None
    if value.kind == "RGBToBW":
        return _luminance_of(sample)
    if value.kind in ("SeparateColor", "SeparateXYZ") and value.settings.get("mode", "RGB") == "RGB":
        index = CHANNEL_OF_OUTPUT[value.output]
        channels = _RGB[index] if sample.channels == "rgb" else sample.channels
        return sample._replace(channels=channels, factor=as_color(sample.factor[index]))
    line = _as_line(value, linked[0])
    if line is None or (clamps(value) and max(*line[0], *line[1], 1.0) * max(sample.factor) > 1):
        return None
    at_zero, at_one = line
    if equals(at_zero, 0) and min(at_one) >= 0:
        return sample._replace(factor=tuple(a * b for a, b in zip(sample.factor, at_one, strict=True)))
    if equals(at_one, 0) and min(at_zero) >= 0 and sample.factor == WHITE:
        return sample._replace(factor=at_zero, is_inverted=not sample.is_inverted)
    return None


def _image_sample(texture: Node) -> Sample | None:
    source = texture.settings["image"]
    if not source.is_plain:
        return None
    if texture.output == "Alpha":
        return Sample(texture, "a")
    # Blender multiplies an image's colour by its alpha unless the Alpha output is used.
    mode = source.image.alpha_mode
    is_straight = mode == "CHANNEL_PACKED" or (mode == "STRAIGHT" and texture.settings["is_alpha_used"])
    if is_straight or source.is_data or source.coverage() == "opaque" or not source.size[0]:
        return Sample(texture, "rgb")
    return None


def _luminance_of(sample: Sample) -> Sample | None:
    if sample.channels != "rgb":
        return sample._replace(factor=as_color(as_number(sample.factor)))
    return sample._replace(channels="luminance") if len(set(sample.factor)) == 1 else None


def _as_line(node: Node, linked: Node) -> tuple[Color, Color] | None:
    """What a node gives where its one linked input is 0 and where it is 1, if it is a straight line between."""
    operands: Any = node.operands
    position = operands.index(linked)
    if None in operands:
        return None
    zero, one = ([as_color(end if operand is linked else operand) for operand in operands] for end in (0.0, 1.0))
    operation = node.settings.get("operation")
    match node.kind:
        case "Math" | "VectorMath" if operation in ("MULTIPLY", "SCALE", "SUBTRACT", "ADD"):
            return _apply(operation, *zero[:2]), _apply(operation, *one[:2])
        case "Math" if operation == "DIVIDE" and position == 0 and as_number(operands[1]):
            return as_color(0.0), as_color(1 / as_number(operands[1]))
        case "Invert" if equals(operands[0], 1):
            return WHITE, as_color(0.0)
        case "Mix" if (blend_type := blend_type_of(node)) in ("MIX", "MULTIPLY", "SUBTRACT"):
            if position == 0 or 0 <= min(zero[0]) <= max(zero[0]) <= 1:
                return _blend(blend_type, *zero), _blend(blend_type, *one)
        case "ValToRGB" if node.output == "Color":
            settings, stops = node.settings["color_ramp"]
            is_linear = (settings["color_mode"], settings["interpolation"]) == ("RGB", "LINEAR")
            if is_linear and [stop[0] for stop in stops] == [0, 1]:
                return stops[0][1][:3], stops[1][1][:3]
        case "MapRange" if node.settings["interpolation_type"] == "LINEAR" and operands[1:3] == (0.0, 1.0):
            if position == 0:
                return zero[3], zero[4]
    return None


def _apply(operation: str, a: Color, b: Color) -> Color:
    pairs = zip(a, b, strict=True)
    if operation in ("MULTIPLY", "SCALE"):
        return tuple(x * y for x, y in pairs)
    return tuple(x + y if operation == "ADD" else x - y for x, y in pairs)


def _blend(blend_type: str, factor: Color, a: Color, b: Color) -> Color:
    blended = b if blend_type == "MIX" else _apply(blend_type, a, b)
    return tuple(x * (1 - share) + y * share for share, x, y in zip(factor, a, blended, strict=True))


def without_strength(occlusion: Value) -> tuple[Value, float]:
    """The map and the strength of occlusion that is mixed with white, as the glTF importer does."""
    inner = _without_luminance(occlusion)
    if isinstance(inner, Node) and inner.kind == "Mix" and blend_type_of(inner) == "MIX":
        strength, white, mapped = inner.operands
        if isinstance(strength, float) and 0 <= strength <= 1 and equals(white, 1):
            return mapped, strength
    return occlusion, 1.0


def as_cutout(alpha: Value) -> tuple[Value, float] | None:
    """For alpha that is 0 or 1 by a threshold: the value that is compared, and the threshold."""
    node = _without_luminance(alpha)
    if not isinstance(node, Node):
        return None
    operation, operands = node.settings.get("operation"), node.operands
    found: tuple[Value, Value] = None, None
    if node.kind == "Mix" and blend_type_of(node) == "MIX" and equals(operands[1], 0) and equals(operands[2], 1):
        return as_cutout(operands[0])
    if node.kind == "ValToRGB" and node.output == "Color":
        settings, stops = node.settings["color_ramp"]
        if settings["interpolation"] == "CONSTANT" and [stop[1][:3] for stop in stops] == [(0, 0, 0), WHITE]:
            found = operands[0], stops[1][0]
    elif node.kind == "Math" and operation in ("ROUND", "GREATER_THAN"):
        found = operands[0], 0.5 if operation == "ROUND" else operands[1]
    elif node.kind == "Math" and operation == "LESS_THAN":
        found = operands[1], operands[0]
    elif node.kind == "Math" and operation == "SUBTRACT" and equals(operands[0], 1):
        below = operands[1]
        if isinstance(below, Node) and below.settings.get("operation") == "LESS_THAN":
            found = below.operands[0], below.operands[1]
    compared, threshold = found
    if isinstance(threshold, float) and 0 <= threshold < 1:
        return compared, max(threshold, _LOWEST_CUTOFF)
    return None


def is_hard_edged(alpha: Value) -> bool:
    """Whether alpha that needs baking is either clear or solid, apart from its edges."""

    @cache
    def is_hard(value: Value) -> bool:
        if not isinstance(value, Node):
            return equals(value, 0) or equals(value, 1)
        operation = value.settings.get("operation")
        if value.kind == "TexImage":
            return value.settings["image"].coverage("a" if value.output == "Alpha" else "g") != "blend"
        if value.kind == "ValToRGB":
            settings, stops = value.settings["color_ramp"]
            ends = [color[3] if value.output == "Alpha" else color[:3] for _, color in stops]
            is_steep = settings["interpolation"] == "CONSTANT" or stops[-1][0] - stops[0][0] < 0.05
            return is_steep and all(map(is_hard, ends))
        if value.kind in ("TexChecker", "TexBrick"):
            colors = [color for name, color in value.inputs.items() if name.startswith(("Color", "Mortar"))]
            return value.output == "Fac" or (value.kind == "TexChecker" and all(map(is_hard, colors)))
        if value.kind == "Math" and operation in ("GREATER_THAN", "LESS_THAN", "COMPARE", "ROUND", "FLOOR", "CEIL"):
            return True
        keeps_edges = operation in ("MULTIPLY", "ADD", "SUBTRACT", "MINIMUM", "MAXIMUM")
        is_passed_on = keeps_edges or value.kind in ("Mix", "Invert", "RGBToBW", "SeparateColor")
        return is_passed_on and all(map(is_hard, value.operands))

    return is_hard(alpha)


def peak_of(emission: Value) -> float:
    """About the highest value that a graph gives, by which it is divided to fit an image."""

    @cache
    def peak(value: Value) -> float:
        if not isinstance(value, Node):
            return 0.0 if value is None else max(map(abs, as_color(value)))
        if "image" in value.settings:
            return value.settings["image"].peak
        if value.kind == "ValToRGB":
            return max(max(color) for _, color in value.settings["color_ramp"][1])
        if clamps(value):
            return 1.0
        return _highest_result(value, [peak(operand) for operand in value.operands])

    return min(peak(emission), 1e6) or 1.0


def _highest_result(node: Node, peaks: list[float]) -> float:
    operation = node.settings.get("operation")
    if node.kind == "Mix":
        operation, peaks = blend_type_of(node), peaks[1:]
        if operation == "MULTIPLY" and not equals(node.operands[0], 1):
            return peaks[0] * max(peaks[1], 1.0)
    match operation or node.kind:
        case "MULTIPLY" | "SCALE":
            return peaks[0] * peaks[1]
        case "MULTIPLY_ADD":
            return peaks[0] * peaks[1] + peaks[2]
        case "ADD":
            return peaks[0] + peaks[1]
        case "DIVIDE":
            return peaks[0] / (peaks[1] or 1.0)
        case "MapRange":
            return max(peaks[3:5])
        case "HueSaturation":
            return max(peaks[2], 1.0) * peaks[4]
        case "Blackbody" | "Wavelength":
            return _BLACKBODY_PEAK
        case "POWER" | "Gamma":
            return max(peaks[0], 1.0) ** min(peaks[1], 8.0)
        case "GREATER_THAN" | "LESS_THAN" | "SINE" | "COSINE" | "FRACT":
            return 1.0
        case "TexChecker" | "TexBrick":
            return max(1.0, *peaks[1 : 3 if node.kind == "TexChecker" else 4])
    return 1.0 if node.kind.startswith("Tex") else max([1.0, *peaks])


def _without_luminance(value: Value) -> Value:
    return value.operands[0] if isinstance(value, Node) and value.kind == "RGBToBW" else value
