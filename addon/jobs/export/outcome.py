"""What each model adds to the result of an export."""

from collections.abc import Sequence
from typing import NamedTuple

from ...blender.animation.clips import Take
from ...findings import Finding
from ...results import Result
from .findings import file_findings
from .materials.findings import WornMaterial
from .proof import Proven
from .unity_side import UnitySide
from .writing import WrittenModel


class ModelOutcome(NamedTuple):
    """It holds none of Blender's data, and no mesh."""

    result: Result
    """What was written or held back, without findings."""
    in_project: Sequence[Finding]
    """The findings about its import settings, its materials and its prefab."""
    in_files: Sequence[Finding]
    materials: Sequence[WornMaterial]


def outcome_of(
    model: WrittenModel, materials: Sequence[WornMaterial], takes: Sequence[Take], proof: Proven, unity: UnitySide
) -> ModelOutcome:
    files = model.replacing_files
    models = [file for file in files if file.clip is None]
    result = Result(
        nodes=[node for file in models for node in file.unity_nodes()],
        outputs=[str(file.path) for file in files],
        proofs=[proof.proofs[str(file.path)] for file in files],
        clips=[clip for file in files for clip in file.clips(takes)],
        kept=[str(file.path) for file in model.files if model.reasons_to_keep_old and file.path.is_file()],
        prefabs=[str(prefab) for file in models if (prefab := unity.collider_prefab_of(file))],
        _shapes=sum(len(mesh.shapes) for file in models for mesh in file.asset.meshes),
    )
    return ModelOutcome(
        result,
        [finding for file in files for finding in unity.findings_of(file)],
        [finding for file in files for finding in file_findings(file)],
        materials,
    )
