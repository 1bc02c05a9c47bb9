"""Tells what would break in Unity if one model replaced another, and names the project's files that use it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ...asset import Asset
from ...errors import FileError, SettingsError
from ...fbx.read.asset import read_fbx
from ...findings import Finding, names_text
from ...results import Result
from ...settings import Settings, resolve
from ...settings.meta import find_meta
from ...settings.options import IMPORTER_FIELDS
from ...unity_project.file_ids import takes_in_meta
from ...unity_project.imported_model import ImportedModel
from ...unity_project.meta_update.frames import takes_edited_in_unity
from ...unity_project.model_meta import ModelMeta
from ...unity_project.references import Project, Projects
from ...verify.diff import Difference, differences

BlendReader = Callable[[Path, Mapping[str, object], Path | None, Path | None], Asset]

MATCH_ADVICE = "To keep the old file's conventions, export over it with Match Existing File (--match)."
_CODE = "breaks-references"
_MOST_USERS_NAMED = 50
# The options that win over the old file's conventions unless `match` is given too.
_OVERRULING = ("route", "forward", "leaf_bones", "armature_node", "rig", "bone_axis")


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
            replaced = None if is_blend(old) else old
            asset = read_blend(path, given, imported, replaced) if read_blend and is_blend(path) else read_fbx(path)
        except FileError as error:
            raise FileError(f"{path}: {error}") from error
        models.append(ImportedModel(asset, meta, replace(settings, importer_facts=meta.facts)))
    if is_blend(old) and not is_blend(new) and home is old:
        # Which takes Unity got from a `.blend` depends on the Blender that it ran, and only the `.meta` tells.
        models[0].takes = list(dict.fromkeys([*models[0].takes, *takes_in_meta(old_meta)]))
    breaks = _Breaks(differences(*models), models[0], home, Projects())
    found = [breaks.finding(own, may_match=True) for own in breaks.differences]
    return Result(findings=settings.judged([*found, *breaks.search_notes(), *dict.fromkeys(notes)]))


def replacement_findings(
    path: Path, new: Asset, settings: Settings, projects: Projects, updated_meta: bytes | None = None
) -> list[Finding]:
    """What breaks if an export writes `new` over the FBX at `path`. What nothing uses is only a note.

    Call it before that file or its `.meta` is replaced. `updated_meta` is the `.meta` that the export will write.
    """
    if not path.is_file() or not path.stat().st_size:
        return []
    notes: list[Finding] = []
    meta = _meta_beside(path, notes)
    settings = replace(settings, importer_facts=meta.facts)
    try:
        before = ImportedModel(read_fbx(path), meta, settings)
    except FileError as error:
        return list(_unreadable(path, meta, projects, error))
    after = ImportedModel(new, ModelMeta.of_bytes(updated_meta)) if updated_meta else ImportedModel(new, meta, settings)
    # A `.meta` that is only now made has no past for anything to differ from.
    if updated_meta and meta.guid is None:
        before = ImportedModel(before.asset, after.meta)
    breaks = _Breaks(differences(before, after), before, path, projects)
    # With a `.meta` that cannot be read, the model's users cannot be found.
    minds_all = bool(notes) or (settings.keep_safe and "keep_safe" in settings.chosen)
    may_match = not settings.match or ("match" not in settings.chosen and not settings.chosen.isdisjoint(_OVERRULING))
    # An entry that is just as an export wrote it holds nobody's work.
    edited = takes_edited_in_unity(meta, path, before.asset) if breaks.differences else set()
    found = [
        replace(breaks.finding(own, may_match), severity="warning" if minds_all or breaks.is_used(own) else "note")
        for own in (own._replace(is_in_meta=own.clip in edited) for own in breaks.differences)
    ]
    return [*found, *breaks.search_notes(), *notes]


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


def _unreadable(path: Path, meta: ModelMeta, projects: Projects, error: FileError) -> Iterator[Finding]:
    """Nobody can tell what the new file would break, so any user of the old one counts."""
    message = f"The old {path.name} could not be matched or compared with the new one: {error}."
    project = projects.holding(path)
    if users := project.users(meta.guid) if project and meta.guid else []:
        message += f" It is used by {names_text(users, _MOST_USERS_NAMED)}."
    yield Finding(_CODE, "warning" if users else "note", None, None, None, message, "Check the model in Unity.")


class _Breaks:
    """The differences to the model `old` at `home`, with their users. The project is searched only if there are any."""

    def __init__(self, differences: list[Difference], old: ImportedModel, home: Path, projects: Projects) -> None:
        self.differences, self._home, self._guid = differences, home, old.meta.guid or ""
        self._project: Project | None = projects.holding(home) if differences and self._guid else None

    def finding(self, difference: Difference, may_match: bool) -> Finding:
        message = f"{self._home.name}: {difference.message}"
        if users := self._users(difference):
            message += f" It is used by {names_text(users, _MOST_USERS_NAMED)}."
        elif difference.is_in_meta:
            message += " The .meta lists it among the model's clips."
        elif self._project:
            message += " No prefab, scene or controller refers to it directly, but scripts may."
        fix = f"{difference.fix} {MATCH_ADVICE * (may_match and difference.by_conventions)}".strip()
        fix = fix or "Assign it anew in Unity."
        return Finding(_CODE, "warning", difference.subject, None, None, message, fix, difference.clip)

    def is_used(self, difference: Difference) -> bool:
        """A file that could not be searched may be a user."""
        return difference.is_in_meta or bool(self._project and (self._project.skipped or self._users(difference)))

    def search_notes(self) -> Iterator[Finding]:
        for path, fault in self._project.skipped.items() if self._project else ():
            fix = "Check it in Unity. Binary files become searchable with Asset Serialization set to Force Text."
            yield _note(f"{path} was not searched for references: {fault}.", fix)

    def _users(self, difference: Difference) -> list[str]:
        if self._project is None:
            return []
        users = self._project.users(self._guid, difference.file_ids)
        if difference.paths and self._project.users(self._guid):
            users += self._project.clips_that_move(difference.paths)
        return users
