"""Gives the materials of an export their surfaces, and its meshes the first UV set that these need."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import bpy

from ....asset import Asset, Material
from ....asset.materials import Surface
from ....settings import Settings
from ....unity.batch.arrays import Floats
from ...animation.keyed_values import with_node_trees
from ...data.context import SceneContext
from ...data.custom_properties import custom_properties
from .first_uv_set import FirstUvSet
from .mesh_uses import MeshUse
from .reader import Look, SurfaceReader
from .shaders import Shading
from .variants import Wearer, variant_names

# With more different looks than this on copies of one mesh, they all get that of the first.
_MOST_LOOKS = 16
_UNFIT_UVS = (
    "it is baked on UVs that overlap or are stretched, because the mesh must keep its first UV map "
    "(over a file in use, --no-match lifts that)"
)


class ShownMesh(NamedTuple):
    """What a mesh node of an asset comes from."""

    obj: Any
    is_bare_geometry: bool
    matrix: Floats
    materials: Sequence[Any]


class InUse(NamedTuple):
    """What a Unity project relies on in the file that an asset replaces."""

    materials: Collection[str] = ()
    """The materials that must stay one material, since the project has replaced them or refers to them."""
    allows_new_uvs: Callable[[], bool] = lambda: True
    """Whether a mesh of that file may get another first UV set. Finding out may take a search of the project."""
    materials_of_parts: Mapping[str, Sequence[str]] = {}
    """The materials that the parts of its joined meshes have, by the names of the nodes that were joined."""


_Place = tuple[int, int]
"""A node of an asset, and one of its material slots."""


def named_material(material: Any, settings: Settings) -> Material:
    """A material without its surface. None is an empty slot, whose faces would otherwise take another's material."""
    if material is None:
        names = (f"No Material{'_' * length}" for length in count())
        return Material(next(name for name in names if name not in bpy.data.materials))
    return Material(material.name, properties=custom_properties(material, settings))


def with_surfaces(
    scene_context: SceneContext,
    settings: Settings,
    files: Sequence[tuple[Asset, Mapping[int, ShownMesh], InUse]],
    may_bake: bool,
    keyed: Mapping[Any, Shading],
) -> list[Asset]:
    """Each asset with a surface on each material. Nothing is baked until the pixels of a surface are read."""
    reader = SurfaceReader(scene_context, settings, may_bake, keyed)
    models = [_Model(scene_context, settings, reader, *file) for file in files]
    shared: dict[Look, list[MeshUse]] = defaultdict(list)
    for model in models:
        for place, look in model.looks.items():
            if place not in model.baked:
                shared[look].append(model.uses[place])
    surfaces = {look: reader.on_uv_map(look, uses) for look, uses in shared.items()}
    return [model.finished(surfaces) for model in models]


class _Model:
    """The materials of one asset."""

    def __init__(
        self,
        scene_context: SceneContext,
        settings: Settings,
        reader: SurfaceReader,
        asset: Asset,
        shown: Mapping[int, ShownMesh],
        in_use: InUse,
    ) -> None:
        self._settings, self._reader, self._asset, self._in_use = settings, reader, asset, in_use
        self._meshes = list(asset.meshes)
        self.uses: dict[_Place, MeshUse] = {}
        self.looks: dict[_Place, Look] = {}
        self.baked: dict[_Place, Surface] = {}
        """The surfaces that are baked on a mesh."""
        self._approximations: dict[_Place, str] = {}
        self._copies: dict[_Place, _Place] = {}
        """For a place that looks just like an earlier one on the same mesh, that earlier one."""
        places_by_mesh: dict[int, list[_Place]] = defaultdict(list)
        # The first node keeps a material's name, so that must not depend on the order in which objects were added.
        for index, source in sorted(shown.items(), key=lambda pair: asset.nodes[pair[0]].name):
            mesh = asset.nodes[index].mesh
            assert mesh is not None
            for slot, material in enumerate(source.materials):
                if material is not None:
                    self.uses[index, slot] = MeshUse(scene_context, material, *source[:3], asset.meshes[mesh], slot)
                    places_by_mesh[mesh].append((index, slot))
        for places in places_by_mesh.values():
            self._find_looks(places)
        self._keep_materials_whole()
        for mesh, places in places_by_mesh.items():
            self._arrange_uvs(mesh, [place for place in places if place in self.looks])

    def finished(self, shared: Mapping[Look, Surface]) -> Asset:
        """The asset, with a material for each surface that one of Blender's materials has in it."""
        asset = self._asset
        materials = [material._replace(surface=Surface()) for material in asset.materials]
        slots = {index: list(node.materials) for index, node in enumerate(asset.nodes) if node.materials}
        firsts = {place: self._copies.get(place, place) for place in self.uses}
        surfaces = {place: self.baked.get(first) or shared[self.looks[first]] for place, first in firsts.items()}
        names = self._names_of(surfaces)
        variants: dict[int, dict[str, int]] = defaultdict(dict)
        for place, surface in surfaces.items():
            (node, slot), name = place, names[place]
            original = slots[node][slot]
            known = variants[original]
            if name not in known:
                known[name] = len(materials) if known else original
                if known[name] == len(materials):
                    materials.append(materials[original])
                materials[known[name]] = materials[known[name]]._replace(name=name, surface=surface)
            slots[node][slot] = known[name]
            if surface.approximations or firsts[place] in self._approximations:
                reasons = (*surface.approximations, self._approximations.get(firsts[place], ""))
                materials[known[name]] = _with_approximations(materials[known[name]], reasons)
        nodes = asset.nodes
        if len(materials) > len(asset.materials):
            nodes = tuple(node._replace(materials=tuple(slots.get(index, ()))) for index, node in enumerate(nodes))
        return replace(asset, nodes=nodes, meshes=tuple(self._meshes), materials=tuple(materials))

    def _names_of(self, surfaces: Mapping[_Place, Surface]) -> dict[_Place, str]:
        """The name of the material at each place. Places that look different get different names."""
        by_name: dict[str, dict[tuple[Surface, str | None], list[_Place]]] = defaultdict(lambda: defaultdict(list))
        # Many places have the very same surface, which takes long to compare.
        alike: dict[tuple[Any, int], list[_Place]] = {}
        for place, surface in surfaces.items():
            if (key := (self.uses[place].material, id(surface))) not in alike:
                # Materials of one name from two files that look alike now may not do so in a clip.
                is_animated = any(each.animation_data for each in with_node_trees(key[0]))
                file = surface.blend_file if is_animated and key[0].name not in self._in_use.materials else None
                compared = surface._replace(approximations=(), fitted_to="", blend_file="")
                alike[key] = by_name[key[0].name][compared, file]
            alike[key].append(place)
        nodes, taken = self._asset.nodes, {material.name for material in self._asset.materials}
        old_nodes, parts = self._settings.old_objects, self._in_use.materials_of_parts
        names: dict[_Place, str] = {}
        for name, variants in by_name.items():
            if len(variants) == 1 and not any(surface.baked_for for surface, _ in variants):
                names |= dict.fromkeys(next(iter(variants.values())), name)
                continue
            wearers = [
                [Wearer(nodes[place[0]].name, self.uses[place].obj.name) for place in places]
                for places in variants.values()
            ]
            chosen = variant_names(name, wearers, old_nodes, parts, taken)
            for places, given in zip(variants.values(), chosen, strict=True):
                names |= dict.fromkeys(places, given)
        return names

    def _find_looks(self, places: Sequence[_Place]) -> None:
        """Find the look of each of these places on one mesh, or else the earlier place that it shares its look with."""
        by_material: dict[tuple[int, Any], list[_Place]] = defaultdict(list)
        for place in places:
            by_material[place[1], self.uses[place].material].append(place)
        for (_, material), alike in by_material.items():
            first_look = self._reader.look(material, self._reader.facts(self.uses[alike[0]]))
            firsts: dict[object, _Place] = {}
            for place in alike:
                use = self.uses[place]
                felt = first_look.felt_transform(use.matrix).tobytes() if len(first_look.dependences) > 1 else None
                self._copies[place] = firsts.setdefault((self._reader.facts(use), felt), place)
            if len(firsts) > _MOST_LOOKS:
                self._copies |= dict.fromkeys(alike, alike[0])
                self._approximations[alike[0]] = f"it differs between {len(alike)} copies, and all get one's look"
            for place in dict.fromkeys(self._copies[place] for place in alike):
                look = self._reader.look(material, self._reader.facts(self.uses[place]))
                is_unused = look.needs_mesh and not len(self.uses[place].faces.corners)
                self.looks[place] = self._reader.unbaked(look) if is_unused else look

    def _keep_materials_whole(self) -> None:
        """Give one look to a material that the project relies on, where it would become several materials."""
        places: dict[str, list[_Place]] = defaultdict(list)
        for place in self.looks if self._in_use.materials else ():
            if self.uses[place].material.name in self._in_use.materials:
                places[self.uses[place].material.name].append(place)
        for alike in places.values():
            look = self.looks[alike[0]]
            if len(alike) > 1 and (look.needs_mesh or any(self.looks[place] is not look for place in alike)):
                self.looks |= dict.fromkeys(alike, self._reader.unbaked(look) if look.needs_mesh else look)
                reason = "it differs between objects, and the project uses it as one material"
                self._approximations |= dict.fromkeys(alike, reason)

    def _arrange_uvs(self, index: int, places: Sequence[_Place]) -> None:
        """Give a mesh the first UV set that its materials need, and plan a bake for each that does not read it."""
        mesh, nodes = self._meshes[index], [self._asset.nodes[node] for node, _ in places]
        places = [place for place in places if self.looks[place].dependences]
        if not places or (len(mesh.uvs) < 2 and not any(self.looks[place].needs_mesh for place in places)):
            return
        names = [self._asset.materials[slot].name for node in nodes for slot in node.materials]
        is_relied_on = any(name in self._in_use.materials for name in names)
        uv_set = FirstUvSet(mesh, nodes, self._settings, lambda: not is_relied_on and self._in_use.allows_new_uvs())
        by_slot: dict[int, list[_Place]] = defaultdict(list)
        for place in places:
            if len(self.uses[place].faces.corners):
                by_slot[place[1]].append(place)
        for alike in by_slot.values():
            wanted = [self._wanted_uv_map(place) for place in alike]
            chosen = uv_set.choose(self.uses[alike[0]], wanted[0] if len(set(wanted)) == 1 else None)
            for place, name in zip(alike, wanted, strict=True):
                if name is None or name != chosen.uv_map:
                    look, use = self.looks[place], self.uses[place]
                    self.baked[place] = self._reader.on_mesh(look, use, chosen.uvs, chosen.uv_map)
                    if not chosen.is_fit:
                        self._approximations[place] = _UNFIT_UVS
        self._meshes[index] = uv_set.mesh()

    def _wanted_uv_map(self, place: _Place) -> str | None:
        """The UV map that a material's images can be read through. None if it must be baked on the mesh."""
        look = self.looks[place]
        return None if look.needs_mesh else next(iter(look.uv_maps), "") or self.uses[place].default_uv_map


def _with_approximations(material: Material, reasons: Sequence[str]) -> Material:
    assert material.surface is not None
    all_reasons = tuple(dict.fromkeys(filter(None, (*material.surface.approximations, *reasons))))
    return material._replace(surface=material.surface._replace(approximations=all_reasons))
