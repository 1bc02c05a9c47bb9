"""Tells what would break in Unity if one model replaced another, and names the project's files that use it."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .. import rules
from ..asset import Asset
from ..blender.data.context import SceneContext
from ..blender.scope.export_filter import exported_objects
from ..blender.scope.split import Part
from ..blender.state.files import open_blend
from ..blender.state.storage import stored_text
from ..errors import FileError, SettingsError
from ..fbx.read.asset import read_fbx
from ..findings import Finding, names_text
from ..results import Result
from ..settings import Settings, resolve
from ..settings.meta import find_meta
from ..settings.options import IMPORTER_FIELDS
from ..unity_project.file_ids import takes_in_meta
from ..unity_project.imported_model import ImportedModel
from ..unity_project.meta_update.frames import takes_edited_in_unity
from ..unity_project.model_meta import ModelMeta
from ..unity_project.references import Projects
from ..verify.diff import Difference, differences
from .plan.existing import ExistingFiles, OldFbx
from .plan.export_plan import in_style_of_route
from .plan.in_memory import part_asset
from .plan.matching import matched, would_match_better
from .plan.old_takes import with_route_takes

MATCH_ADVICE = "To keep the old file's conventions, export over it with Match Existing File (--match)."
_MOST_USERS_NAMED = 50


class ExportedPrefab(NamedTuple):
    """The prefab variant that an export updates along with its model."""

    path: Path
    needed_ids: Callable[[], set[int]]
    """The model's objects on which work in Unity rests, in the variant or by way of it. Its other references follow."""


def diff_files(old: Path, new: Path, options: Mapping[str, object], run_scripts: bool = False) -> Result:
    """What breaks if `new` takes the place of `old`. A `.blend` gets opened, so pass one only in a worker."""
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
            asset = _read_blend(path, given, imported, replaced, run_scripts) if is_blend(path) else read_fbx(path)
        except FileError as error:
            raise FileError(f"{path}: {error}") from error
        models.append(ImportedModel(asset, meta, replace(settings, importer_facts=meta.facts)))
    if is_blend(old) and not is_blend(new) and home is old:
        # Which takes Unity got from a `.blend` depends on the Blender that it ran, and only the `.meta` tells.
        models[0].takes = list(dict.fromkeys([*models[0].takes, *takes_in_meta(old_meta)]))
    found = []
    if changes := differences(*models):
        listed = [change.clip for change in changes if change.clip and old_meta.clips]
        users = _Users(home, old_meta.guid, Projects(), listed)
        found = [*(users.finding(change, may_match=True) for change in changes), *users.search_notes()]
    return Result(findings=settings.judged([*found, *dict.fromkeys(notes)]))


def replacement_findings(
    old: OldFbx,
    meta: ModelMeta,
    new: Asset,
    new_meta: ModelMeta | None,
    settings: Settings,
    projects: Projects,
    prefab: ExportedPrefab | None = None,
) -> list[Finding]:
    """What breaks if an export writes `new` over the `old` FBX, which has `meta`. What nothing uses is only a note.

    `new_meta` is the `.meta` that the export will write, if it writes one.
    """
    if not old.exists:
        return []
    if old.asset is None:
        return [_unreadable(old, meta, projects)]
    settings = replace(settings, importer_facts=meta.facts)
    after = ImportedModel(new, new_meta) if new_meta else ImportedModel(new, meta, settings)
    if new_meta and meta.guid is None:
        # The model gets its first .meta now, so Unity's settings do not change.
        before = ImportedModel(old.asset, new_meta)
    else:
        before = ImportedModel(old.asset, meta, settings)
    if not (changes := differences(before, after)):
        return []
    # A clip that is just as an export wrote it into the .meta holds nobody's work.
    edited = takes_edited_in_unity(meta, old.path, old.asset, old.project_record)
    users = _Users(old.path, before.meta.guid, projects, edited, prefab)
    minds_unused = settings.keep_safe and "keep_safe" in settings.chosen
    found = []
    for change in changes:
        finding = users.finding(change, would_match_better(settings))
        found.append(finding if minds_unused or users.is_used(change) else replace(finding, severity="note"))
    return [*found, *users.search_notes()]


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
    return rules.BREAKS_REFERENCES.graded("note").advising(fix).finding(message)


def _unreadable(old: OldFbx, meta: ModelMeta, projects: Projects) -> Finding:
    """The finding for an old file that cannot be read. What breaks is unknown then, so any user of it counts."""
    message = f"The old {old.path.name} could not be matched or compared with the new one: {old.problem}."
    project = projects.holding(old.path)
    users = project.users(meta.guid) if project and meta.guid else []
    if users:
        message += f" It is used by {names_text(users, _MOST_USERS_NAMED)}."
    rule = rules.BREAKS_REFERENCES.advising("Check the model in Unity.")
    return rule.graded("warning" if users else "note").finding(message)


class _Users:
    """Finds what uses the parts of the model at `home` that change: files of its project, or its own `.meta`."""

    def __init__(
        self,
        home: Path,
        guid: str | None,
        projects: Projects,
        takes_in_use: Collection[str],
        prefab: ExportedPrefab | None = None,
    ) -> None:
        """`takes_in_use` are the takes for which the `.meta` has a clip that would be missed."""
        self._home, self._guid, self._takes_in_use = home, guid or "", takes_in_use
        self._project, self._prefab = projects.holding(home) if guid else None, prefab

    def finding(self, difference: Difference, may_match: bool) -> Finding:
        """`may_match` says that Match Existing File is worth advising."""
        message = f"{self._home.name}: {difference.message}"
        if users := self._users(difference):
            message += f" It is used by {names_text(users, _MOST_USERS_NAMED)}."
        elif difference.clip in self._takes_in_use:
            message += " The .meta lists it among the model's clips."
        elif self._project:
            message += " No prefab, scene or controller refers to it directly, but scripts may."
        rule, fix = rules.BREAKS_REFERENCES, difference.fix
        if may_match and difference.by_conventions:
            fix = f"{fix} {MATCH_ADVICE}".strip()
        return rule.advising(fix or rule.advice).finding(message, difference.subject, clip=difference.clip)

    def is_used(self, difference: Difference) -> bool:
        """Whether anything uses what changes. A file that could not be searched is taken to use it."""
        if difference.clip in self._takes_in_use:
            return True
        return bool(self._project and (self._project.skipped or self._users(difference)))

    def search_notes(self) -> Iterator[Finding]:
        for path, fault in self._project.skipped.items() if self._project else ():
            fix = "Check it in Unity. Binary files become searchable with Asset Serialization set to Force Text."
            yield _note(f"{path} was not searched for references: {fault}.", fix)

    def _users(self, difference: Difference) -> list[str]:
        if self._project is None:
            return []
        users = self._project.users(self._guid, difference.file_ids)
        if self._prefab:
            name = Path(os.path.relpath(self._prefab.path, self._project.folder)).as_posix()
            users = [user for user in users if user != name]
            if not self._prefab.needed_ids().isdisjoint(difference.file_ids):
                users.append(name)
        if difference.paths and self._project.users(self._guid):
            users += self._project.clips_that_move(difference.paths)
        return users


def _read_blend(
    path: Path, options: Mapping[str, object], imported: Path | None, replaced: Path | None, run_scripts: bool
) -> Asset:
    """Open the `.blend` in place of the open file, and read its whole scene.

    `imported` is the `.blend` whose `.meta` counts, and `replaced` the FBX that an export of this one would match.
    """
    open_blend(path, run_scripts)
    scene_context = SceneContext.of()
    settings = resolve(options, imported, stored_text(scene_context.scene), source=path)
    if settings.traits.written_by_gltf_exporter:
        raise SettingsError("diff compares what Unity's FBX importer makes, so the route cannot be gltf")

    def whole_scene(settings: Settings) -> Part:
        return Part(None, exported_objects(scene_context, settings))

    if replaced is None or not settings.traits.written_by_true_up:
        settings = in_style_of_route(settings, scene_context.unit_scale)
        settings = with_route_takes(scene_context, settings, whole_scene(settings).objects)
    else:
        if not options.get("route"):
            settings = replace(settings, chosen=settings.chosen - {"route"})
        settings = matched(
            scene_context, settings, lambda tried: {replaced: whole_scene(tried)}, ExistingFiles()
        ).settings
    return part_asset(scene_context, settings, whole_scene(settings), with_surfaces=True)
