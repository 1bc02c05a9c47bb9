"""Finds what a Unity project relies on in a model's materials and UVs, which baking must then leave as it is."""

from functools import cache, partial

from ....blender.extract.materials.assets import InUse
from ....unity_project.file_ids import unity_objects
from ....unity_project.imported_model import ImportedModel
from ....unity_project.references import Projects
from ...plan.export_plan import PlannedModel
from .remap_choice import RemapChoice


def in_use_of(plan: PlannedModel, choice: RemapChoice, projects: Projects) -> InUse:
    materials = choice.taken_over | choice.embedded
    return InUse(materials, cache(partial(_allows_new_uvs, plan, choice, projects)))


def _allows_new_uvs(plan: PlannedModel, choice: RemapChoice, projects: Projects) -> bool:
    """Whether the old model is only ever shown with True Up's materials. Outside a project, nothing tells."""
    if not choice.adds_remaps or (project := projects.holding(plan.path)) is None:
        return False
    meta, old = plan.existing.meta(plan.path).parsed, plan.existing.fbx(plan.path).asset
    if meta.guid is None or old is None:
        return True
    used = project.used_ids(meta.guid)
    meshes = (made for made in unity_objects(ImportedModel(old, meta)) if made.unity_class == "Mesh")
    return all(used.isdisjoint(mesh.ids) for mesh in meshes)
