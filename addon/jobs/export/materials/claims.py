"""Tells the proof what an export has made of a model's materials, and where their files lie."""

from ....files.staging import StagedFiles
from ....unity_project.asset_index import meta_of
from ....verify.proof.materials.samples import InputName
from ....verify.proof.materials.written import MaterialClaim, ModelClaims
from ...plan.files import ExportFile
from .project_materials import WrittenMaterials

_INPUT_NAMES: dict[str, InputName] = {
    "base_color": "base colour",
    "alpha": "alpha",
    "metallic": "metallic",
    "roughness": "roughness",
    "normal": "normal",
    "occlusion": "occlusion",
    "emission": "emission",
}


def claims_of(model: ExportFile, written: WrittenMaterials, staged: StagedFiles) -> ModelClaims:
    claims = {}
    for material in model.asset.materials:
        name, surface = material.name, material.surface
        assert surface is not None
        changed = written.changed_in_unity.get(name, frozenset())
        claims[name] = MaterialClaim(
            surface.source,
            surface.fidelity,
            surface.approximations,
            is_baked_on_mesh=bool(surface.baked_for),
            mat_file=written.remaps[name].path if name in written.remaps else None,
            changed_in_unity=frozenset(_INPUT_NAMES[field] for field in changed & _INPUT_NAMES.keys()),
            is_replaced=name in written.taken_over,
            lacks_an_image=name in written.unreadable,
        )
    files = {path: staged.current(path) for path in (*written.files, meta_of(model.path))}
    return ModelClaims(claims, files, written.is_linear)
