"""Tells what would break in Unity if one model replaced another, and names the project's files that use it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ..asset import Asset
from ..errors import FileError, SettingsError
from ..fbx.read.asset import read_fbx
from ..findings import Finding, names_text
from ..results import Result
from ..settings import Settings, resolve
from ..settings.meta import find_meta
from ..settings.options import IMPORTER_FIELDS
from ..unity_project.imported_model import ImportedModel
from ..unity_project.model_meta import ModelMeta
from ..unity_project.references import Projects
from ..verify.diff import differences

BlendReader = Callable[[Path, Mapping[str, object], Path | None], Asset]

_CODE = "breaks-references"
_MOST_USERS_NAMED = 50


def diff_files(old: Path, new: Path, options: Mapping[str, object], read_blend: BlendReader | None = None) -> Result:
    """What breaks if `new` takes the place of `old`. Each is an FBX or, given a `read_blend`, a `.blend`."""
    given = {name: value for name, value in options.items() if value is not None}
    for path in (old, new):
        if path.suffix.lower() not in (".fbx", ".blend") or path.is_dir():
            raise FileError(f"{path}: diff takes an .fbx or a .blend file")
    notes: list[Finding] = []
    old_meta, new_meta = _meta_beside(old, notes), _meta_beside(new, notes)
    # `old` may be a copy from before an edit, while `new` is the one in the project.
    home = new if old_meta.guid is None and new_meta.guid else old
    if home is new:
        old_meta = new_meta
    elif new_meta.guid != old_meta.guid:
        new_meta = old_meta
    imported = next((path for path in (old, new) if is_blend(path) and find_meta(path)), None)
    if imported and notes:
        # A mangled `.meta` gives no settings, but still shows that Unity imports the file itself.
        imported, given = None, {"route": "blend"} | given

    models = []
    for path, meta in ((old, old_meta), (new, new_meta)):
        settings = resolve(_importer_settings(meta) | given, None, source=home)
        try:
            asset = read_blend(path, given, imported) if read_blend and is_blend(path) else read_fbx(path)
        except FileError as error:
            raise FileError(f"{path}: {error}") from error
        models.append(ImportedModel(asset, meta, replace(settings, importer_facts=meta.facts)))
    return Result(findings=settings.judged([*_findings(models[0], models[1], home, Projects()), *dict.fromkeys(notes)]))


def replacement_findings(
    path: Path, new: Asset, settings: Settings, projects: Projects, updated_meta: bytes | None = None
) -> list[Finding]:
    """What breaks if an export writes `new` over the FBX at `path`. Only the warnings among them are breaks.

    Call it before that file or its `.meta` is replaced. `updated_meta` is the `.meta` that the export will write.
    """
    if not path.is_file():
        return []
    notes: list[Finding] = []
    meta = _meta_beside(path, notes)
    settings = replace(settings, importer_facts=meta.facts)
    try:
        before = ImportedModel(read_fbx(path), meta, settings)
    except FileError as error:
        return [_note(f"The old {path.name} could not be compared with the new one: {error}.", "")]
    after = ImportedModel(new, ModelMeta.of_bytes(updated_meta)) if updated_meta else ImportedModel(new, meta, settings)
    # A `.meta` that is only now made has no past for anything to differ from.
    if updated_meta and meta.guid is None:
        before = ImportedModel(before.asset, after.meta)
    return [*_findings(before, after, path, projects), *notes]


def is_blend(path: Path) -> bool:
    return path.suffix.lower() == ".blend"


def _importer_settings(meta: ModelMeta) -> dict[str, object]:
    return {name: getattr(meta.settings, name) for name in IMPORTER_FIELDS if meta.importer.children}


def _meta_beside(model: Path, notes: list[Finding]) -> ModelMeta:
    try:
        return ModelMeta.beside(model)
    except SettingsError as error:
        message = f"{error}. It was skipped, so Unity's default settings are assumed, and no users can be named."
        notes.append(_note(message, "Restore it from version control."))
        return ModelMeta()


def _note(message: str, fix: str) -> Finding:
    return Finding(_CODE, "note", None, None, None, message, fix)


def _findings(old: ImportedModel, new: ImportedModel, home: Path, projects: Projects) -> Iterator[Finding]:
    """The project is searched only if something breaks."""
    breaks, guid = differences(old, new), old.meta.guid
    project = projects.holding(home) if breaks and guid else None
    for difference in breaks:
        message = f"{home.name}: {difference.message}"
        if project and guid and (users := project.users(guid, difference.file_ids)):
            message += f" It is used by {names_text(users, _MOST_USERS_NAMED)}."
        elif project:
            message += " No prefab, scene or controller refers to it directly, but scripts and clips may."
        yield Finding(_CODE, "warning", difference.subject, None, None, message, difference.fix, difference.clip)
    for path, fault in project.skipped.items() if project else ():
        fix = "Check it in Unity. Binary files become searchable with Asset Serialization set to Force Text."
        yield _note(f"{path} was not searched for references: {fault}.", fix)
