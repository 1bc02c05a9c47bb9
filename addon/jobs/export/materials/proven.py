"""The verdict on one material, which a later export can take over while the material and its files stay the same."""

from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ....results import ExportedMaterial

# A material is compared on at most so many of the meshes on which it may look different.
MOST_MESHES = 4


class SampledMesh(NamedTuple):
    """A mesh on which a material is compared."""

    model: Path
    kind: Hashable
    """Equal for the meshes that this one stands for."""


class ProvenMaterial(NamedTuple):
    result: ExportedMaterial
    meshes: tuple[SampledMesh, ...]
    """Empty if the verdict needed none."""


class EarlierMaterials(NamedTuple):
    """The verdicts whose material, files and sampled meshes are all unchanged."""

    proven: Mapping[Hashable, ProvenMaterial] = {}
    """By all that the proof tells written materials apart by."""
    model_numbers: Mapping[Path, int] = {}
    """The order of the export's models, the unchanged ones too."""

    def verdict_on(self, key: Hashable, meshes: Iterable[SampledMesh]) -> ProvenMaterial | None:
        """The earlier verdict, unless a proof of all models would choose one of these `meshes` in place of its own."""
        proven = self.proven.get(key)
        return proven if proven and self.chosen_among([*proven.meshes, *meshes]) == proven.meshes else None

    def chosen_among(self, meshes: Iterable[SampledMesh]) -> tuple[SampledMesh, ...]:
        """The first mesh of each kind."""
        firsts: dict[Hashable, SampledMesh] = {}
        for mesh in sorted(meshes, key=lambda mesh: self.model_numbers[mesh.model]):
            firsts.setdefault(mesh.kind, mesh)
        return tuple(firsts.values())[:MOST_MESHES]
