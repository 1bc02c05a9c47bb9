"""The folder `Materials` beside a model, which other models and other people share.

Models share a `.mat` for as long as their materials are equal. It follows a change in Blender only if every model that
uses it has that same material. Otherwise the changed material gets a file of its own.
"""

import hashlib
from collections.abc import Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from ....errors import SettingsError
from ....files import folded
from ....unity_project.asset_index import AssetIndex, guid_of, meta_of
from ....unity_project.materials.asset_meta import AssetMeta, MaterialNote
from ....unity_project.materials.mat_text import SHADER, unity_text
from ....unity_project.materials.mat_update import UpdatedMaterial, has_edits, new_material, updated_material
from ....unity_project.materials.pipeline import Rendering
from ....unity_project.materials.remaps import uses_legacy_materials
from ....unity_project.meta_update.project_record import MaterialLink
from ....unity_project.model_meta import ModelMeta
from .shared_files import ModelExport, SharedFolder, changed_meanwhile, content_of, numbered_names


class OurMaterial(NamedTuple):
    """A `.mat` that True Up wrote, as it was before the export."""

    path: Path
    meta: bytes
    guid: str
    note: MaterialNote

    @classmethod
    def at(cls, path: Path) -> "OurMaterial | None":
        content = content_of(meta_of(path)) or b""
        meta = AssetMeta(content)
        note = MaterialNote.of(meta)
        return None if note is None else cls(path, content, meta.guid, note)

    def is_edited(self) -> bool:
        content = content_of(self.path)
        return content is not None and has_edits(unity_text(content), self.note.values)


class PlacedMaterial(NamedTuple):
    path: Path
    guid: str
    note: MaterialNote
    changed_in_unity: frozenset[str] = frozenset()
    overruled: frozenset[str] = frozenset()
    """The properties that have changed in Blender, and keep a value from Unity all the same."""
    damage: str = ""
    """Why the file could not be read, and so was left as it is."""


class _Files(NamedTuple):
    """A `.mat` and its `.meta`: the content that each is to have, and the one that it had."""

    placed: PlacedMaterial
    contents: dict[Path, tuple[bytes, bytes | None]]
    is_new: bool = False


class MaterialFolder(SharedFolder):
    """One export's view of the folder, and of the materials that were moved out of it in Unity."""

    assets: AssetIndex

    def __init__(self, models_folder: Path, assets: AssetIndex) -> None:
        super().__init__(models_folder, "Materials", assets)
        self.ours_at = cache(OurMaterial.at)
        self._given: dict[str, _Files] = {}
        """By GUID."""
        self._new_names: dict[str, str] = {}
        """The GUID for the name of each file that this export adds."""

    def find(self, guid: str, file_name: str = "") -> Path | None:
        """Where the material with this GUID lies. `file_name` is where it is likely to be."""
        if file_name and guid_of(likely := self.path / self.spelled(file_name)) == guid:
            return likely
        return self.assets.path_of(guid, ".mat")

    def linked(self, link: MaterialLink) -> OurMaterial | None:
        path = self.find(link.guid, link.file_name)
        return self.ours_at(path) if path else None

    def is_only_user_of_image(self, material: OurMaterial | None, source: str, export: ModelExport, guid: str) -> bool:
        """Whether no other `.mat` has the image with this GUID, and `material` is going to follow `source`."""
        if material is None or not self._sources_using(material.guid, export) <= {source}:
            return False
        others = (path for path in self.assets.with_suffix(".mat") if guid_of(path) != material.guid)
        return not any(guid.encode() in (content_of(path) or b"") for path in others)

    def _sources_using(self, guid: str, export: ModelExport) -> set[str]:
        """Where the models that use a `.mat` got their material from, but for those that this export replaces."""
        return {
            link.source
            for model, record in self.all_records.items()
            if model not in export.all_models
            for link in record.materials
            if link.guid == guid
        }

    def place(
        self, wanted: MaterialNote, stem: str, link: MaterialLink | None, rendering: Rendering, export: ModelExport
    ) -> PlacedMaterial:
        """Find, update or add the `.mat` for a material. `link` is the one that the model has been using."""
        files = self._existing_files(wanted, stem, link, rendering, export)
        files = files or self._new_files(wanted, stem, link, rendering, export)
        self._given[files.placed.guid] = files
        for path, (content, old_content) in files.contents.items():
            export.write(path, content, old_content)
        if files.is_new:
            # Another export may add the same material at the same moment, with a note that names another source.
            export.staged.guard(meta_of(files.placed.path), partial(_refuse_if_taken, files.placed))
        return files.placed

    def _existing_files(
        self, wanted: MaterialNote, stem: str, link: MaterialLink | None, rendering: Rendering, export: ModelExport
    ) -> _Files | None:
        for guid, file_name in self._candidates(wanted.material, stem, link):
            is_linked = link is not None and link.guid == guid
            files = self._files_if_fit(guid, file_name, is_linked, wanted, rendering, export)
            if files is None:
                continue
            # A material that leaves its file must not lose what was set on that in Unity.
            left = self.linked(link) if link and not is_linked else None
            copy = _copy_with_changes(left.path, stem, wanted, rendering) if left else None
            if copy is None or copy.changed_in_unity <= files.placed.changed_in_unity:
                return files
        return None

    def _files_if_fit(
        self,
        guid: str,
        file_name: str,
        is_linked: bool,
        wanted: MaterialNote,
        rendering: Rendering,
        export: ModelExport,
    ) -> _Files | None:
        """The `.mat` with this GUID, if it has the wanted values or may be given them."""
        if (given := self._given.get(guid)) is not None:
            return given if given.placed.note.has_values_of(wanted) or (is_linked and given.placed.damage) else None
        path = self.find(guid, file_name)
        if path is None or (old := self.ours_at(path)) is None:
            return None
        if old.note.has_values_of(wanted):
            return _updated(old, wanted._replace(source=old.note.source), rendering)
        is_same_material = is_linked or old.note.source == wanted.source
        if is_same_material and self._sources_using(guid, export) <= {wanted.source}:
            return _updated(old, wanted, rendering)
        return None

    def _candidates(self, material: str, stem: str, link: MaterialLink | None) -> Iterator[tuple[str, str]]:
        """The GUID and the likely file name of each `.mat` that may be this material's, the likeliest first."""
        if link is not None:
            yield link.guid, link.file_name
        for name in numbered_names(stem, ".mat"):
            if (guid := self._guid_at(name)) is None and not self._would_mislead_legacy_model(name):
                break
            if guid:
                yield guid, name
        used_beside = (other for record in self.records.values() for other in record.materials)
        yield from dict.fromkeys((other.guid, other.file_name) for other in used_beside if other.name == material)

    def _guid_at(self, name: str) -> str | None:
        """None if the name is free. Empty if a file has it, but no GUID."""
        path = self.path / self.spelled(name)
        if folded(name) in self._new_names:
            return self._new_names[folded(name)]
        is_taken = any(file.exists() or file.is_symlink() for file in (path, meta_of(path)))
        return guid_of(path) if is_taken else None

    def _would_mislead_legacy_model(self, name: str) -> bool:
        """A model with legacy materials takes the nearest `.mat` of a name, so a new one could replace its own."""
        if folded(name) not in self._names_in_project:
            return False
        here = self.models_folder.resolve()
        models = (*self.assets.with_suffix(".fbx"), *self.assets.with_suffix(".blend"))
        return any(_has_legacy_materials(model) for model in models if model.resolve().is_relative_to(here))

    @cached_property
    def _names_in_project(self) -> set[str]:
        return {folded(path.name) for path in self.assets.with_suffix(".mat")}

    def _new_files(
        self, wanted: MaterialNote, stem: str, link: MaterialLink | None, rendering: Rendering, export: ModelExport
    ) -> _Files:
        digest = hashlib.sha256(repr((wanted.material, sorted(wanted.values.items()))).encode()).hexdigest()[:20]
        free_names = (name for name in numbered_names(stem, ".mat") if self._guid_at(name) is None)
        free_paths = (self.path / name for name in free_names if not self._would_mislead_legacy_model(name))
        # Another export may be adding a file of that name at this moment.
        path = next(path for path in free_paths if export.staged.reserve(path, digest) and not path.exists())
        old_path = self.find(link.guid, link.file_name) if link else None
        if link and old_path is None and link.guid not in self._given:
            # A file that was deleted comes back under its old GUID, so that what referred to it works again.
            guid = link.guid
        else:
            guid = self.assets.new_guid(path, digest)
        self._new_names[folded(path.name)] = guid
        material = _copy_with_changes(old_path, path.stem, wanted, rendering) if old_path else None
        material = material or new_material(path.stem, wanted.values, rendering)
        placed = PlacedMaterial(path, guid, wanted, material.changed_in_unity, material.overruled)
        contents = {meta_of(path): _with_note(AssetMeta.new(guid), wanted), path: material.content}
        return _Files(placed, {file: (content, None) for file, content in contents.items()}, is_new=True)


def _has_legacy_materials(model: Path) -> bool:
    try:
        return uses_legacy_materials(ModelMeta.of_bytes(content_of(meta_of(model))))
    except SettingsError:
        return False


def _refuse_if_taken(placed: PlacedMaterial) -> None:
    if meta_of(placed.path).exists() and guid_of(placed.path) != placed.guid:
        raise changed_meanwhile(meta_of(placed.path))


def _updated(old: OurMaterial, wanted: MaterialNote, rendering: Rendering) -> _Files:
    if (content := content_of(old.path)) is None:
        material = new_material(old.path.stem, wanted.values, rendering)
    else:
        try:
            material = updated_material(unity_text(content), old.note.values, wanted.values, rendering)
        except SettingsError as error:
            return _Files(PlacedMaterial(old.path, old.guid, old.note, frozenset({SHADER}), damage=str(error)), {})
    meta = old.meta if wanted == old.note else _with_note(AssetMeta(old.meta), wanted)
    placed = PlacedMaterial(old.path, old.guid, wanted, material.changed_in_unity, material.overruled)
    return _Files(placed, {meta_of(old.path): (meta, old.meta), old.path: (material.content, content)})


def _copy_with_changes(old_path: Path, name: str, wanted: MaterialNote, rendering: Rendering) -> UpdatedMaterial | None:
    """A material that leaves a shared file takes along what was set on that file in Unity."""
    if (old := OurMaterial.at(old_path)) is None:
        return None
    try:
        return updated_material(
            unity_text(content_of(old_path) or b""), old.note.values, wanted.values, rendering, name
        )
    except SettingsError:
        return None


def _with_note(meta: AssetMeta, note: MaterialNote) -> bytes:
    note.write_to(meta)
    return bytes(meta)
