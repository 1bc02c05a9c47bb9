"""Writes the prefab variant that holds a model's colliders, beside the model in a Unity project."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ... import rules
from ...asset import Asset
from ...asset.names import collider_named
from ...errors import SettingsError
from ...findings import Finding, names_text
from ...settings.decoding import decoded
from ...unity_project.asset_index import AssetIndex, meta_of
from ...unity_project.file_ids import PREFAB_ID, unity_objects
from ...unity_project.imported_model import ImportedModel
from ...unity_project.materials.asset_meta import AssetMeta
from ...unity_project.materials.mat_text import unity_text
from ...unity_project.model_meta import ModelMeta
from ...unity_project.prefabs.variant_text import VariantText
from ...unity_project.prefabs.variant_update import VariantNote, fill_new, ids_needed_in_unity, note_for, update
from ...unity_project.references import Projects
from ..diff import ExportedPrefab
from ..plan.existing import UnityProject
from ..plan.export_plan import PlannedModel
from .materials.shared_files import ModelExport, content_of

_IMPORTER = "PrefabImporter:\n  externalObjects: {}\n"
# Older Editors have no variants, or number a model's objects in a way that cannot be foreseen.
_FIRST_EDITOR, _ASSUMED_EDITOR = (2019, 1, 0), (2022, 3, 0)
_MOST_NAMES = 4


class _Found(NamedTuple):
    """The place of a model's variant. It has no note if nothing is there yet."""

    path: Path
    note: VariantNote | None = None


class ColliderPrefabs:
    """Serves all models of one export."""

    def __init__(self, projects: Projects) -> None:
        self._projects, self._assets_of = projects, cache(AssetIndex)
        self._taken: set[Path] = set()

    def set_up(
        self, plan: PlannedModel, asset: Asset, meta: ModelMeta, export: ModelExport
    ) -> tuple[ExportedPrefab | None, list[Finding]]:
        """Stage the model's variant, if it has or had colliders. `meta` is as it will be after the export."""
        names = [node.name for node in asset.nodes if node.collider]
        old = plan.existing.fbx(plan.path).asset
        if not names and not (old and any(collider_named(node.name) for node in old.nodes)):
            return None, []
        project, listed = plan.project, f"the colliders of {plan.path.name} ({names_text(names, _MOST_NAMES)})"
        if (
            project is None
            or not plan.settings.meta
            or not meta.guid
            or (project.editor or _FIRST_EDITOR) < _FIRST_EDITOR
        ):
            message = f"No prefab was written for {listed}, so they do not collide yet."
            return None, [rules.COLLIDER_PREFAB.graded("note").finding(message)] if names else []
        found = self._find(plan.path, meta.guid, project, may_have_moved=old is not None)
        if not names and not (found and found.note):
            return None, []
        if found is None:
            message = f"No prefab was written for {listed}, since both names for it are taken by other prefabs."
            advice = f"Rename {prefab_paths_beside(plan.path)[-1].name} in Unity, and export again."
            return None, [rules.COLLIDER_PREFAB.advising(advice).finding(message)]
        try:
            return self._write(found, ImportedModel(asset, meta), old, project, export), []
        except SettingsError as error:
            message = f"{found.path.name} was left as it is, and may lack changes to its colliders: {error}."
            advice = "Restore it from version control, or delete it, and export again."
            return None, [rules.COLLIDER_PREFAB.advising(advice).finding(message)]

    def _find(self, model: Path, guid: str, project: UnityProject, may_have_moved: bool) -> _Found | None:
        """The variant that an export has written for this model, wherever it is now, or else a free place for one."""
        beside = [path for path in prefab_paths_beside(model) if path not in self._taken]
        for path in beside:
            note = _note_of(path)
            # A model whose .meta was deleted has a new GUID.
            if note and (note.model == guid or not self._assets_of(project.folder).path_of(note.model, ".fbx")):
                return _Found(path, note)
        if may_have_moved and (references := self._projects.holding(model)):
            for path in (references.folder / user for user in references.users(guid) if user.endswith(".prefab")):
                if (note := _note_of(path)) and note.model == guid:
                    return _Found(path, note)
        free = (path for path in beside if content_of(path) is None and content_of(meta_of(path)) is None)
        return next(map(_Found, free), None)

    def _write(
        self, found: _Found, model: ImportedModel, old: Asset | None, project: UnityProject, export: ModelExport
    ) -> ExportedPrefab:
        (path, last), guid, editor = found, model.meta.guid or "", project.editor or _ASSUMED_EDITOR
        self._taken.add(path)
        content, meta_content = content_of(path), content_of(meta_of(path))
        wanted = note_for(model, guid)
        if content is None or last is None:
            variant = VariantText.new(guid, editor)
            last = note = fill_new(variant, path.stem, wanted)
        else:
            variant = VariantText(unity_text(content).replace(last.model, guid), guid, editor)
            note = update(variant, last, wanted)
        if meta_content is None:
            meta = AssetMeta.new(self._assets_of(project.folder).new_guid(path, guid), _IMPORTER)
        else:
            meta = AssetMeta(meta_content)
        meta.set_note(note._asdict() | {"colliders": [collider._asdict() for collider in note.colliders]})
        new_content = str(variant).encode(errors="surrogateescape")
        export.write(meta_of(path), bytes(meta), meta_content)
        export.write(path, new_content, content)

        def needed_ids() -> set[int]:
            stripped = VariantText(unity_text(new_content), guid, editor)
            needed = set(ids_needed_in_unity(stripped, last, note))
            if old and (references := self._projects.holding(export.path)):
                used = references.used_ids(meta.guid)
                needed.update(_ids_used_through(variant, used, ImportedModel(old, model.meta), last, note))
            return needed

        return ExportedPrefab(path, cache(needed_ids))


def _ids_used_through(
    variant: VariantText, used: set[int], old: ImportedModel, last: VariantNote, note: VariantNote
) -> Iterator[int]:
    """The model's objects that scenes and other prefabs use by way of the variant, of which they use these IDs."""
    yield from used & {PREFAB_ID}
    for made in unity_objects(old):
        yield from (file_id for file_id in made.ids if variant.id_in_variant(file_id) in used)
    gone = used - {collider.file_id for collider in note.colliders}
    yield from (collider.sources["GameObject"] for collider in last.colliders if collider.file_id in gone)


def prefab_paths_beside(model: Path) -> list[Path]:
    return [model.with_name(f"{model.stem}{ending}.prefab") for ending in ("", "_Colliders")]


def _note_of(prefab: Path) -> VariantNote | None:
    """None if True Up did not write this prefab."""
    with suppress(SettingsError):
        note = decoded(VariantNote, AssetMeta(content_of(meta_of(prefab)) or b"").note, "the note")
        if all("GameObject" in collider.sources for collider in note.colliders):
            return note
    return None
