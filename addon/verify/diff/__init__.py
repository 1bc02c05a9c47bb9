"""What Unity would notice if one model took the place of another. Ordinary edits and additions give nothing."""

from ...unity_project.imported_model import ImportedModel
from .comparison import Comparison, Difference
from .contents import avatar_changes, lost_clips, lost_materials, lost_shapes, reordered_materials
from .hierarchy import changed_components, changed_paths, changed_root_values, changed_unit, turned_parents
from .mesh_space import changed_mesh_spaces

__all__ = ["Difference", "differences"]

_CHECKS = (
    changed_paths,
    changed_root_values,
    changed_unit,
    changed_components,
    turned_parents,
    changed_mesh_spaces,
    lost_shapes,
    lost_materials,
    reordered_materials,
    lost_clips,
    avatar_changes,
)


def differences(old: ImportedModel, new: ImportedModel) -> list[Difference]:
    comparison = Comparison(old, new)
    return [difference for check in _CHECKS for difference in check(comparison)]
