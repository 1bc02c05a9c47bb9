"""What an export tells the proof about its materials, and which faces of a file have each of them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....asset import Mesh
from ....asset.materials import Fidelity
from ..binding import Binding
from ..expected import ExpectedMaterial
from .samples import InputName, MaterialUse


class MaterialClaim(NamedTuple):
    """What the export says of one material of a model. The proof takes no value of the material from it."""

    source: str
    """The name of the material in Blender. Several of a file's may come from one, if that is baked on their meshes."""
    fidelity: Fidelity
    approximations: tuple[str, ...] = ()
    is_baked_on_mesh: bool = False
    mat_file: Path | None = None
    """The `.mat` of ours that Unity uses for it, if there is one."""
    changed_in_unity: frozenset[InputName] = frozenset()
    is_replaced: bool = False
    """Whether the project puts a material of its own in its place."""
    lacks_an_image: bool = False
    """Whether one of its images could not be read or baked, which has a finding of its own."""


class ModelClaims(NamedTuple):
    materials: Mapping[str, MaterialClaim]
    """By the material's name in the file."""
    files: Mapping[Path, Path]
    """By the path that it will have, where each `.mat`, image and `.meta` that the model uses lies now."""
    is_linear: bool = True
    """Whether the project's colour space is Linear."""


def material_uses(binding: Binding, claims: ModelClaims) -> dict[tuple[str, ExpectedMaterial], list[MaterialUse]]:
    """For each of Blender's materials that a face has, with its name in the file, the meshes that use it."""
    asset = binding.asset
    uses: dict[tuple[str, ExpectedMaterial], list[MaterialUse]] = {}
    # Copies of a mesh have the same materials in the same slots.
    slots_of: dict[object, list[tuple[list[MaterialUse], tuple[int, ...]]]] = {}
    worlds, turns = binding.expected.base.worlds[0], binding.local_axes.swapaxes(1, 2)
    for expected_index, index in binding.node_of.items():
        node, shown = asset.nodes[index], binding.expected.nodes[expected_index]
        if node.mesh is None or shown.mesh is None or not node.materials:
            continue
        mesh = asset.meshes[node.mesh]
        if (key := (node.mesh, node.materials, shown.mesh.materials)) not in slots_of:
            names = [asset.materials[material].name for material in node.materials]
            found = _slots_by_material(mesh, names, shown.mesh.materials, claims)
            slots_of[key] = [(uses.setdefault(material, []), slots) for material, slots in found]
        for of_material, slots in slots_of[key]:
            of_material.append(MaterialUse(shown, shown.mesh, mesh, slots, turns[index], worlds[expected_index]))
    return uses


def _slots_by_material(
    mesh: Mesh, names: Sequence[str], shown: Sequence[ExpectedMaterial | None], claims: ModelClaims
) -> Iterator[tuple[tuple[str, ExpectedMaterial], tuple[int, ...]]]:
    """Each material that a face of the mesh has, with its slots. `names` has the file's name for each slot."""
    if not len(mesh.face_ends):
        return
    slots_by_name: dict[str, list[int]] = {}
    used_slots = [0] if mesh.face_materials is None or len(names) < 2 else np.unique(mesh.face_materials).tolist()
    for slot, name in enumerate(names):
        if slot in used_slots:
            slots_by_name.setdefault(name, []).append(slot)
    for name, slots in slots_by_name.items():
        source = claims.materials[name].source
        # Materials from different libraries may have one name, so the one in the same slot comes first.
        candidates = (*shown[slots[0] : slots[0] + 1], *shown)
        if in_blender := next((one for one in candidates if one and one.name == source), None):
            yield (name, in_blender), tuple(slots)
