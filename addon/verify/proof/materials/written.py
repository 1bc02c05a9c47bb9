"""What an export tells the proof about its materials, and which faces of a file have each of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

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
    for expected_index, index in binding.node_of.items():
        node, shown = asset.nodes[index], binding.expected.nodes[expected_index]
        if node.mesh is None or shown.mesh is None or not len(asset.meshes[node.mesh].face_ends):
            continue
        slots_by_name: dict[str, list[int]] = {}
        face_slots = asset.meshes[node.mesh].face_materials
        used_slots = [0] if face_slots is None or len(node.materials) < 2 else np.unique(face_slots).tolist()
        for slot, material in enumerate(node.materials):
            if slot in used_slots:
                slots_by_name.setdefault(asset.materials[material].name, []).append(slot)
        for name, slots in slots_by_name.items():
            source = claims.materials[name].source
            # Materials from different libraries may have one name, so the one in the same slot comes first.
            candidates = (*shown.mesh.materials[slots[0] : slots[0] + 1], *shown.mesh.materials)
            if in_blender := next((one for one in candidates if one and one.name == source), None):
                world, turn = binding.expected.base.worlds[0, expected_index], binding.local_axes[index].T
                use = MaterialUse(shown, shown.mesh, asset.meshes[node.mesh], tuple(slots), turn, world)
                uses.setdefault((name, in_blender), []).append(use)
    return uses
