"""Gives the surface that a material has on a mesh, and reads each material once however many meshes use it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

import bpy
import numpy as np

from ....asset import Layer
from ....asset.materials import Surface
from ....settings import Settings
from ....unity.batch.arrays import Floats
from ...data.context import SceneContext
from .bakes import Bake, Encoding
from .coordinates import Tile, dependences, is_clipped, repeating_tile, textures_on_uv, turns_with_surface, uv_maps_read
from .cycles import Canvas, computed_constant
from .graph import Node, Value, rewriter, walk
from .images import Images
from .mesh_uses import MeshUse
from .shaders import Shading, shading_of
from .stand_ins import (
    IGNORED_COLORS,
    Fact,
    fact_for,
    is_vertex_color,
    nodes_that_read_object,
    with_constants,
    with_facts,
    without_view,
)
from .surfaces import Layout, surface_of
from .tangents import BAKED_TANGENTS, IGNORED_TANGENTS, OTHER_TANGENTS, tangent_facts

_PLAIN_INPUTS: dict[str, Value] = {"alpha": 1.0, "normal": None, "emission": 0.0, "occlusion": 1.0}


class Look:
    """A material as it is on the objects that give its nodes the same facts."""

    def __init__(self, material: Any, shading: Shading, facts: tuple[Fact, ...]) -> None:
        self.material, self.shading, self.facts = material, shading, facts
        self.values = list(shading.inputs.values())
        self.dependences = dependences(self.values)
        # A bent normal in another input, and any other vector in the Normal input, is a direction in the world.
        others = walk(shading._replace(normal=None).inputs.values())
        if any(node.kind in ("NormalMap", "Bump") for node in others) or not turns_with_surface(shading.normal):
            self.dependences |= {"mesh", "rotation"}
        if BAKED_TANGENTS in facts:
            self.dependences.add("mesh")
        self.uv_maps = uv_maps_read(self.values)

    @cached_property
    def needs_mesh(self) -> bool:
        """Whether no image in the space of one UV map can hold it for all meshes."""
        return "mesh" in self.dependences or len(self.uv_maps) > 1

    def felt_transform(self, matrix: Floats) -> Floats:
        """The part of an object's world matrix that changes the bake. Objects that agree in it can share one."""
        felt = np.eye(4)
        if "position" in self.dependences:
            felt[:] = matrix
        elif "rotation" in self.dependences:
            felt[:3, :3] = matrix[:3, :3]
        elif "scale" in self.dependences:
            _, stretches, axes = np.linalg.svd(np.nan_to_num(matrix[:3, :3], posinf=0, neginf=0))
            felt[:3, :3] = axes.T * stretches @ axes
        return felt.round(5) + 0.0


class SurfaceReader:
    def __init__(
        self, scene_context: SceneContext, settings: Settings, may_bake: bool, keyed: Mapping[Any, Shading]
    ) -> None:
        """Without `may_bake`, Cycles is not asked even for constants, which are then only guessed.

        `keyed` has the shadings of those materials whose maps only show once a clip plays.
        """
        self._keyed = keyed
        self._scene_context, self._settings, self._may_bake = scene_context, settings, may_bake
        self._images = Images(settings)
        self._read = cache(self._read_material)
        self.look = cache(self._look)
        self._bakes: dict[tuple[str, str], Bake] = {}
        self._on_meshes: dict[object, Surface] = {}
        self._fit_uvs: dict[tuple[int, int], bool] = {}
        self._tangents: dict[object, tuple[Fact, ...]] = {}

    def facts(self, use: MeshUse) -> tuple[Fact, ...]:
        """What the material's nodes read from this object, and then what becomes of tangents that Unity lacks."""
        shading, nodes = self._read(use.material)
        facts = tuple(fact_for(node, use) for node in nodes)
        # A bake on new UVs would blur a tiling image for the sake of its tint, and spoil the UVs for another shader.
        if any(map(is_vertex_color, facts)) and uv_maps_read(shading.inputs.values()) and not self._has_fit_uvs(use):
            facts = tuple(IGNORED_COLORS if is_vertex_color(fact) else fact for fact in facts)
        if shading.normal is None or len(use.mesh.uvs) < 2 or (look := self.look(use.material, facts)).needs_mesh:
            return facts
        if (key := (look, id(use.mesh), use.slot, use.default_uv_map)) not in self._tangents:
            self._tangents[key] = tangent_facts(look.values, use)
        return facts + self._tangents[key]

    def on_uv_map(self, look: Look, uses: Sequence[MeshUse]) -> Surface:
        """The one surface for all these uses of a material that depends on one UV map at most."""
        shading, name = look.shading, next(iter(look.uv_maps), "")
        textures, reads_only_textures = textures_on_uv(look.values)
        tile = repeating_tile(textures) if reads_only_textures else None
        clipped = []
        fitted_to: list[object] = [fact for fact in look.facts if fact != ""]
        if tile is None or any(texture.settings["extension"] == "CLIP" for texture in textures):
            uvs = np.concatenate([use.uvs(name)[use.faces.corners] for use in uses])
            clipped = [texture for texture in textures if is_clipped(texture, uvs)]
            if tile is None or clipped:
                tile = Tile.around(uvs)
                fitted_to.append((tile.tiling, tile.offset, len(clipped)))
        metres_per_uv = 1.0
        if "scale" in look.dependences:
            metres_per_uv, is_even = _metres_per_uv(uses, name)
            fitted_to.append(metres_per_uv)
            if not is_even:
                shading = shading.noting("its objects differ in size, and share a bump of one depth")

        def bake(name: str, value: Value, encoding: Encoding) -> Bake:
            canvas = Canvas.square(lambda places: (places - tile.offset) / tile.tiling, metres_per_uv)
            return self._bake(f"{look.material.name}_{name}", rewriter(_on_default_uv)(value), encoding, canvas, tile)

        layout = Layout(tile, lambda texture: tile.fits(texture) and texture not in clipped, bake)
        return self._surface(look.material, shading, layout)._replace(fitted_to=" ".join(map(repr, fitted_to)))

    def on_mesh(self, look: Look, use: MeshUse, uvs: Floats, uv_map: str | None) -> Surface:
        """The surface for one mesh, whose first UV set has `uvs` on the faces: those of `uv_map`, or new ones."""
        tile, target = Tile.around(uvs), np.full((len(use.mesh.corner_vertices), 2), -1.0)
        target[use.faces.corners] = uvs * tile.tiling + tile.offset

        def reads_as_it_is(texture: Node) -> bool:
            return tile.fits(texture) and (uv_maps_read([texture])[0] or use.default_uv_map) == uv_map

        def has_tangents_of(name: str) -> bool:
            return uv_map is not None and use.has_same_tangents(uv_map, name)

        def bake(name: str, value: Value, encoding: Encoding) -> Bake:
            nodes = list(walk([value]))
            uv_names = dict.fromkeys(["", *(node.settings.get("uv_map", "") for node in nodes)])
            attributes = dict.fromkeys(node.settings["attribute_name"] for node in nodes if node.kind == "Attribute")
            mesh = use.mesh._replace(
                uvs=tuple(Layer(uv_name or "trueup_default", use.uvs(uv_name)) for uv_name in uv_names),
                colours=use.attributes(attributes, self._settings.linear_colors),
            )
            canvas = Canvas(mesh, target, look.felt_transform(use.matrix))
            owner = "_".join(dict.fromkeys((look.material.name, use.obj.name)))
            return self._bake(f"{owner}_{name}", value, encoding, canvas, tile)

        # On the mesh, the normals are turned to the tangents of these UVs.
        reasons = tuple(reason for reason in look.shading.approximations if reason != OTHER_TANGENTS)
        layout = Layout(tile, reads_as_it_is, bake, has_tangents_of)
        surface = self._surface(look.material, look.shading._replace(approximations=reasons), layout)
        # Duplicates of an object have equal meshes, and share the surface of the first.
        key = look, uv_map, tile, tuple(used.pixels.digest() for used in surface.maps.values())
        surface = surface._replace(baked_for=use.obj.name)
        return surface if surface.unreadable_images else self._on_meshes.setdefault(key, surface)

    def unbaked(self, look: Look) -> Look:
        """The nearest look that needs no mesh. As a rule it has the viewport settings for each input that varies."""
        material = look.material
        if BAKED_TANGENTS in look.facts:
            return self.look(material, (*look.facts[:-1], IGNORED_TANGENTS))
        plain = {"base_color": tuple(material.diffuse_color)[:3], **_PLAIN_INPUTS}
        plain |= {"metallic": material.metallic, "roughness": material.roughness}
        varying: Any = {name: plain[name] for name, value in look.shading.inputs.items() if isinstance(value, Node)}
        return Look(material, look.shading._replace(**varying, keyed_from_zero=frozenset()), ("viewport",))

    def _has_fit_uvs(self, use: MeshUse) -> bool:
        key = id(use.mesh), use.slot
        if key not in self._fit_uvs:
            self._fit_uvs[key] = any(use.can_bake_on(layer.name) for layer in use.mesh.uvs)
        return self._fit_uvs[key]

    def _read_material(self, material: Any) -> tuple[Shading, list[Node]]:
        if material in self._keyed:
            shading = self._keyed[material].with_inputs(rewriter(self._with_shared_image))
        else:
            shading = without_view(shading_of(material, self._images))
        return shading, nodes_that_read_object(shading)

    def _with_shared_image(self, node: Node) -> Node:
        source = node.settings.get("image")
        return replace(node, settings={**node.settings, "image": self._images.of(source.image)}) if source else node

    def _look(self, material: Any, facts: tuple[Fact, ...]) -> Look:
        shading, nodes = self._read(material)
        if nodes:
            shading = with_facts(shading, dict(zip(nodes, facts, strict=False)))
        if IGNORED_TANGENTS in facts:
            shading = shading.noting(OTHER_TANGENTS)
        compute = partial(computed_constant, self._scene_context) if self._may_bake else lambda _: (0.5, 0.5, 0.5)
        return Look(material, with_constants(shading, compute), facts)

    def _bake(self, name: str, value: Value, encoding: Encoding, canvas: Canvas, tile: Tile) -> Bake:
        """Equal bakes are one object, so that their surfaces are equal too."""
        bake = Bake(self._scene_context, name, value, encoding, canvas, tile, self._settings.bake_size)
        return self._bakes.setdefault((name, bake.digest()), bake)

    def _surface(self, material: Any, shading: Shading, layout: Layout) -> Surface:
        surface = surface_of(shading, layout, material.surface_render_method == "BLENDED")
        return surface._replace(source=material.name, blend_file=blend_file_of(material))


def blend_file_of(material: Any) -> str:
    """The `.blend` that holds a material. Only with this does its name identify it."""
    path: str = bpy.path.abspath(material.library.filepath) if material.library else bpy.data.filepath
    return path


def _on_default_uv(node: Node) -> Node:
    return replace(node, settings={**node.settings, "uv_map": ""}) if node.settings.get("uv_map") else node


def _metres_per_uv(uses: Sequence[MeshUse], uv_map: str) -> tuple[float, bool]:
    """How long a unit of UV is on these faces, which sets the slope of a bump, and whether the objects about agree."""
    areas = np.array(
        [
            [
                use.faces.areas(points).sum()
                for points in (use.faces.positions @ use.matrix[:3, :3].T, use.uvs(uv_map)[use.faces.corners])
            ]
            for use in uses
            if len(use.faces.corners)
        ]
    ).reshape(-1, 2)
    areas = areas[(areas > 0).all(axis=1)]
    if not len(areas):
        return 1.0, True
    lengths = np.sqrt(areas[:, 0] / areas[:, 1])
    mean = np.sqrt(areas[:, 0].sum() / areas[:, 1].sum())
    return float(f"{mean:.3g}"), bool(lengths.max() < 1.5 * lengths.min())
