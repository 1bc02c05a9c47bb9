"""Finds what a Unity project relies on in a model's materials and UVs, which baking must then leave as it is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial

from ....blender.extract.materials.assets import InUse
from ....unity_project.file_ids import unity_objects
from ....unity_project.imported_model import ImportedModel
from ....unity_project.references import Projects
from ...plan.export_plan import PlannedModel
from .remap_choice import RemapChoice


def in_use_of(plan: PlannedModel, choice: RemapChoice, projects: Projects) -> InUse:
    materials = choice.taken_over | choice.embedded
    return InUse(materials, cache(partial(_allows_new_uvs, plan, choice, projects)), _materials_of_parts(plan))


def _materials_of_parts(plan: PlannedModel) -> Mapping[str, Sequence[str]]:
    old = plan.existing.fbx(plan.path)
    if plan.settings.old_files is None or old.record is None or not old.record.options.get("join"):
        return {}
    if old.record.parts:
        return old.record.parts
    # Release 2.0 recorded no parts, but it named a baked `.mat` after its material and its object.
    parts = defaultdict(list)
    for link in old.project_record.materials:
        if (stem := link.file_name.removesuffix(".mat")).startswith(f"{link.name}_"):
            parts[stem.removeprefix(f"{link.name}_")].append(link.name)
    return dict(parts)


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
