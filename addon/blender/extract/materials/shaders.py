"""Finds a graph for each input of a standard shader, from the BSDFs that feed a material's output."""

from functools import cache
from typing import Any, NamedTuple

import bpy

from .flatten import Flattener, TooComplexError
from .graph import BLACK, Node, Value, equals, is_kind, luminance, math, mix, multiply, normal_map, rewriter, walk
from .images import Images

# How much of clear glass is drawn, so that its tint shows.
_GLASS_ALPHA = 0.2
# A weight below this does not show.
_FAINT = 0.05
_REFRACTS = "it refracts light, and becomes a clear surface that does not"
_PRINCIPLED_EXTRAS = {
    "Subsurface Weight": "subsurface scattering",
    "Coat Weight": "coat",
    "Sheen Weight": "sheen",
    "Anisotropic": "anisotropy",
    "Thin Film Thickness": "thin film",
}


class Shading(NamedTuple):
    """The inputs of a standard shader. Metallic and roughness are None for a shader that has no say in them."""

    base_color: Value = BLACK
    alpha: Value = 1.0
    metallic: Value = None
    roughness: Value = None
    normal: Value = None
    emission: Value = BLACK
    occlusion: Value = 1.0
    specular: float = 0.0
    is_glass: bool = False
    is_two_sided: bool = True
    approximations: tuple[str, ...] = ()
    keyed_from_zero: frozenset[str] = frozenset()
    """The inputs that are 0 in the base pose, and that have here the map which keys bring in later."""

    @property
    def inputs(self) -> dict[str, Value]:
        return {name: getattr(self, name) for name in self._fields[: self._fields.index("specular")]}

    def with_inputs(self, change: Any) -> "Shading":
        """The shading with `change` applied to each input."""
        return self._replace(**{name: change(value) for name, value in self.inputs.items()})

    def noting(self, *approximations: str) -> "Shading":
        return self._replace(approximations=tuple(dict.fromkeys((*self.approximations, *approximations))))


def shading_of(material: Any, images: Images) -> Shading:
    # From Blender 5 on, every material uses its nodes.
    if material.node_tree is None or (bpy.app.version < (5, 0) and not material.use_nodes):
        shading = _viewport_shading(material)
    else:
        try:
            shading = _node_shading(material, images)
        except TooComplexError:
            shading = _viewport_shading(material).noting("it has too many nodes, and gets its viewport colour")
    return shading._replace(
        metallic=shading.metallic or 0.0,
        roughness=1.0 if shading.roughness is None else shading.roughness,
        is_two_sided=shading.is_two_sided and not material.use_backface_culling,
    )


def _viewport_shading(material: Any) -> Shading:
    *color, alpha = material.diffuse_color
    return Shading(tuple(color), alpha, material.metallic, material.roughness, specular=material.specular_intensity)


def _node_shading(material: Any, images: Images) -> Shading:
    tree = material.node_tree
    output = tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE")
    front, reducer = Flattener(images), _Reducer()
    if output is None or not output.inputs["Surface"].is_linked:
        return _viewport_shading(material).noting("no shader is linked to its Surface, so it gets its viewport colour")
    shader = front.value_of(output.inputs["Surface"])
    shading = _viewport_shading(material) if shader is None and front.approximations else reducer.reduce(shader)
    shading = shading._replace(occlusion=front.gltf_occlusion(tree))
    if output.inputs["Volume"].is_linked:
        shading = shading.noting("its volume is left out")
    shading = _displaced(shading, front.value_of(output.inputs["Displacement"]), material.displacement_method)
    if front.reads_backfacing:
        back = reducer.reduce(Flattener(images, is_back=True).value_of(output.inputs["Surface"]))
        if equals(back.alpha, 0):
            shading = shading._replace(is_two_sided=False)
        elif not material.use_backface_culling:
            shading = shading.noting("the backs of its faces get the look of their fronts")

    def without_lighting(node: Node) -> Value:
        if node.kind != "ShaderToRGB":
            return node
        front.approximations.append("its Shader to RGB node depends on the lighting")
        lit = reducer.reduce(node.operands[0])
        return lit.alpha if node.output == "Alpha" else mix(1.0, lit.base_color, lit.emission, "ADD")

    return shading.with_inputs(rewriter(without_lighting)).noting(*front.approximations)


def _displaced(shading: Shading, displacement: Value, method: str) -> Shading:
    """Displacement becomes a bump, which is what Blender makes of it by default."""
    if not isinstance(displacement, Node):
        return shading
    if displacement.kind != "Displacement":
        return shading.noting("its displacement is left out")
    height, scale = displacement.inputs["Height"], displacement.inputs["Scale"]
    if not isinstance(height, Node):
        return shading
    bump = Node("Bump", "Normal", {"Strength": 1.0, "Distance": scale, "Height": height, "Normal": shading.normal})
    shading = shading._replace(normal=bump)
    return shading if method == "BUMP" else shading.noting("its displacement only shades, and moves no vertex")


class _Reducer:
    """Reduces each shader once, however many mixes it feeds."""

    def __init__(self) -> None:
        self.reduce = cache(self._reduce)

    def _reduce(self, shader: Value) -> Shading:
        if not isinstance(shader, Node):
            return Shading()
        if shader.kind == "AddShader":
            first, second = sorted(shader.operands, key=lambda operand: is_kind(operand, "BsdfSheen"))
            if is_kind(second, "BsdfSheen"):
                return self.reduce(first).noting("its sheen is left out")
            return _added(self.reduce(first), self.reduce(second))
        if shader.kind != "MixShader":
            return _single(shader)
        factor, first, second = shader.operands
        a, b = self.reduce(first), self.reduce(second)
        if is_kind(first, "BsdfDiffuse") and is_kind(second, "BsdfAnisotropic"):
            # This is how a plastic was built before the Principled BSDF, and how Unity shades any non-metal.
            if isinstance(factor, Node) and "Fresnel" in (factor.kind, factor.output):
                return a._replace(roughness=b.roughness, specular=0.5).noting(*b.approximations)
            if any(node.kind in ("Fresnel", "LayerWeight") or node.output == "Incoming" for node in walk([factor])):
                a = a._replace(roughness=b.roughness)
        return _mixed(factor, a, b)


def _single(shader: Node) -> Shading:
    inputs = shader.inputs
    color, roughness = inputs.get("Color", inputs.get("Base Color", BLACK)), inputs.get("Roughness", 0.5)
    normal = _bent_normal(inputs.get("Normal"))
    match shader.kind:
        case "BsdfPrincipled":
            return _principled(shader)
        case "BsdfDiffuse":
            return Shading(color, 1.0, 0.0, 1.0, normal)
        case "BsdfAnisotropic" | "BsdfMetallic":
            metal = Shading(color, 1.0, 1.0, roughness, normal, specular=0.5)
            if shader.settings.get("fresnel_type") == "PHYSICAL_CONDUCTOR":
                return metal._replace(base_color=(0.8, 0.8, 0.8)).noting("its physical conductor becomes a grey metal")
            return metal.noting("its anisotropy is left out") if _shows(inputs["Anisotropy"]) else metal
        case "Emission" | "Background":
            return Shading(emission=multiply(color, inputs["Strength"]))
        case "BsdfTransparent":
            clear = Shading(alpha=math("SUBTRACT", 1.0, luminance(color), clamp=True))
            is_tinted = isinstance(color, tuple) and max(color) - min(color) > _FAINT
            if is_tinted or (isinstance(color, Node) and color.output == "Color"):
                return clear._replace(base_color=color).noting("it tints what is behind it, and becomes a blend")
            return clear
        case "BsdfGlass" | "BsdfRefraction":
            return Shading(color, _GLASS_ALPHA, 0.0, roughness, normal, specular=0.5, is_glass=True).noting(_REFRACTS)
        case "EeveeSpecular":
            alpha = math("SUBTRACT", 1.0, inputs["Transparency"])
            plastic = Shading(color, alpha, 0.0, roughness, normal, inputs["Emissive Color"], specular=0.5)
            return plastic.noting("its specular colour is left out")
        case "Holdout":
            return Shading(alpha=0.0).noting("its Holdout shader becomes clear")
    if shader.kind.startswith("Volume"):
        return Shading().noting("its volume is left out")
    name = shader.kind.removeprefix("Bsdf")
    return Shading(color, 1.0, 0.0, 1.0, normal).noting(f"its {name} shader becomes a diffuse one")


def _principled(shader: Node) -> Shading:
    inputs = shader.inputs
    specular, metallic, transmission = inputs["Specular IOR Level"], inputs["Metallic"], inputs["Transmission Weight"]
    shading = Shading(
        inputs["Base Color"],
        inputs["Alpha"],
        metallic,
        inputs["Roughness"],
        _bent_normal(inputs["Normal"]),
        multiply(inputs["Emission Color"], inputs["Emission Strength"]),
        specular=specular if isinstance(specular, float) else 0.5,
    )
    extras = [label for name, label in _PRINCIPLED_EXTRAS.items() if _shows(inputs.get(name))]
    if isinstance(specular, Node) or isinstance(inputs["Specular Tint"], Node):
        extras.append("specular map")
    if isinstance(inputs["IOR"], Node):
        extras.append("map for the IOR")
    shading = shading.noting(*(f"its {label} is left out" for label in extras))
    if _shows(clearness := mix(metallic, transmission, 0.0)):
        alpha = multiply(shading.alpha, mix(clearness, 1.0, _GLASS_ALPHA))
        return shading._replace(alpha=alpha, is_glass=True).noting(_REFRACTS)
    return shading


def _shows(weight: Value) -> bool:
    return isinstance(weight, Node) or (isinstance(weight, float) and abs(weight) > _FAINT)


def _bent_normal(normal: Value) -> Value:
    """None for what only gives the surface's own normal."""
    if not isinstance(normal, Node) or (normal.kind, normal.output) == ("NewGeometry", "Normal"):
        return None
    if normal.kind == "NormalMap" and normal.settings["space"] == "TANGENT":
        color = normal.inputs["Color"]
        is_flat = isinstance(color, tuple) and max(abs(color[0] - 0.5), abs(color[1] - 0.5)) < 0.003
        if is_flat or equals(normal.inputs["Strength"], 0):
            return None
    return normal


def _mixed(factor: Value, a: Shading, b: Shading) -> Shading:
    alpha = mix(factor, a.alpha, b.alpha)
    if equals(a.alpha, 0) or equals(b.alpha, 0):
        shown = b if equals(a.alpha, 0) else a
        return shown._replace(alpha=alpha).noting(*a.approximations, *b.approximations)
    # Each shader counts for as much as it covers.
    share = factor if a.alpha == b.alpha else math("DIVIDE", multiply(factor, b.alpha), alpha)
    base_color, emission = mix(share, a.base_color, b.base_color), mix(share, a.emission, b.emission)
    return _combined(share, a, b)._replace(base_color=base_color, alpha=alpha, emission=emission)


def _added(a: Shading, b: Shading) -> Shading:
    base_color, emission = mix(1.0, a.base_color, b.base_color, "ADD"), mix(1.0, a.emission, b.emission, "ADD")
    added = _combined(0.5, a, b)._replace(base_color=base_color, emission=emission)
    if equals(a.alpha, 0) or equals(b.alpha, 0):
        brightness = math("ADD", luminance(base_color), luminance(emission), clamp=True)
        alpha = math("MULTIPLY", brightness, 0.5)
        return added._replace(alpha=alpha).noting("it adds its light to what is behind it, and becomes a blend")
    return added._replace(alpha=multiply(a.alpha, b.alpha))


def _combined(share: Value, a: Shading, b: Shading) -> Shading:
    """How two shaders reflect together, where `share` is the part of `b`."""

    def either(first: Value, second: Value) -> Value:
        if first is None or second is None:
            return second if first is None else first
        return mix(share, first, second)

    if a.metallic is None or b.metallic is None or (a.normal is None and b.normal is None):
        normal = a.normal or b.normal
    else:
        normal = mix(share, a.normal or normal_map(), b.normal or normal_map())
    return Shading(
        metallic=either(a.metallic, b.metallic),
        roughness=either(a.roughness, b.roughness),
        normal=normal,
        specular=max(a.specular, b.specular),
        is_glass=a.is_glass or b.is_glass,
    ).noting(*a.approximations, *b.approximations)
