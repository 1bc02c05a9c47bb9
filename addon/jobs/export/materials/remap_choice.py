"""Decides which of a model's materials get a `.mat`, so that nothing that the project relies on changes."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ....unity_project.file_ids import material_names, unity_objects
from ....unity_project.imported_model import ImportedModel
from ....unity_project.materials.remaps import remaps_of, uses_legacy_materials
from ....unity_project.meta_update.new_meta import new_importer
from ....unity_project.meta_update.project_record import MaterialLink
from ....unity_project.model_meta import ModelMeta
from ....unity_project.project import EditorVersion
from ....unity_project.references import Projects
from ...plan.export_plan import PlannedModel
from .material_folder import MaterialFolder

# A reference to one of these uses the model without its materials.
_WITHOUT_MATERIALS = ("Mesh", "AnimationClip", "Avatar")


class RemapChoice(NamedTuple):
    """What becomes of each of a model's materials, which go by their names in the FBX."""

    links: Mapping[str, MaterialLink]
    """The `.mat` of True Up's that each material has had."""
    taken_over: frozenset[str] = frozenset()
    """The materials for which Unity uses one of the project's own."""
    embedded: frozenset[str] = frozenset()
    """The materials that stay inside the model, because the project uses them there."""
    adds_remaps: bool = True
    """Whether any other material gets a `.mat`."""
    guessed: frozenset[str] = frozenset()
    """The links that the FBX does not record, as when it was deleted. Someone may have made their remaps by hand."""
    is_legacy: bool = False
    """Whether Unity finds the model's materials by their names, or imports none."""

    def gets_mat(self, name: str) -> bool:
        if name in self.taken_over or name in self.embedded:
            return False
        return name in self.links or self.adds_remaps


def choose_remaps(plan: PlannedModel, folder: MaterialFolder, projects: Projects) -> RemapChoice:
    meta, old = plan.existing.meta(plan.path).parsed, plan.existing.fbx(plan.path)
    is_imported = bool(meta.importer.children)
    importer = meta if is_imported else _new_meta(plan.project.editor if plan.project else None)
    remaps = {name: guid for name, guid in remaps_of(meta).items() if guid}
    if not importer.imports_materials or uses_legacy_materials(importer):
        names = [material.name for material in old.asset.materials] if old.asset and is_imported else []
        return RemapChoice({}, frozenset([*names, *remaps]), adds_remaps=False, is_legacy=True)
    recorded = {link.name: link for link in old.project_record.materials}
    if not is_imported:
        return RemapChoice(recorded)
    found = (_link_of(name, guid, recorded.get(name), folder) for name, guid in remaps.items())
    links = {link.name: link for link in found if link}
    # Someone has taken these remaps away in Unity.
    removed = {name: link for name, link in recorded.items() if name not in remaps}
    choice = RemapChoice(
        links | removed,
        taken_over=frozenset(remaps.keys() - links.keys()),
        embedded=frozenset(() if plan.settings.materials == "unity" else removed),
        guessed=frozenset(links.keys() - recorded.keys()),
    )
    before = ImportedModel(old.asset, meta) if old.asset else None
    embedded = frozenset(material_names(before) if before else ()).difference(remaps)
    # Without the old file, nothing tells which materials it had inside.
    if (embedded or before is None) and _uses_embedded_materials(plan, meta, before, projects):
        return choice._replace(embedded=embedded | choice.embedded, adds_remaps=bool(links))
    return choice


@cache
def _new_meta(editor: EditorVersion | None) -> ModelMeta:
    return ModelMeta(f"fileFormatVersion: 2\nguid: {'0' * 32}\n{new_importer(editor)}")


def _link_of(name: str, guid: str, recorded: MaterialLink | None, folder: MaterialFolder) -> MaterialLink | None:
    """The link that a remap stands for. None if it leads to a `.mat` that is not True Up's for this material."""
    if recorded is not None:
        if recorded.guid != guid:
            return None
        path = folder.find(guid, recorded.file_name)
        return recorded if path is None or folder.ours_at(path) else None
    path = folder.find(guid)
    ours = folder.ours_at(path) if path else None
    return MaterialLink(name, ours.path.name, guid, ours.note.source) if ours else None


def _uses_embedded_materials(
    plan: PlannedModel, meta: ModelMeta, old: ImportedModel | None, projects: Projects
) -> bool:
    """Whether an asset refers to a material inside the model, or may show the model with those materials.

    An artist who asks for Unity's materials by name accepts a new look, but not a reference that leads nowhere.
    """
    if (project := projects.holding(plan.path)) is None or meta.guid is None:
        return False
    used, objects = project.used_ids(meta.guid), unity_objects(old) if old else []
    if plan.settings.materials == "unity":
        return any(made.unity_class == "Material" and not used.isdisjoint(made.ids) for made in objects)
    harmless = {file_id for made in objects if made.unity_class in _WITHOUT_MATERIALS for file_id in made.ids}
    below_project = Path(os.path.relpath(plan.path, project.folder)).parts
    is_loaded_by_name = "resources" in map(str.lower, below_project) or meta.importer.text("assetBundleName")
    return bool(is_loaded_by_name or project.skipped or used - harmless)
