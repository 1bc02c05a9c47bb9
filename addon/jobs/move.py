"""Replaces a `.blend` in a Unity project by an FBX with the same GUID, and moves the `.blend` out of Assets.

Files are opened in place of the open one, so this runs only in a worker.
"""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from .. import rules
from ..blender.data.context import SceneContext, file_path, local_scenes
from ..blender.state import files
from ..blender.state.collection_exporters import exporter_paths, set_exporter_paths
from ..blender.state.libraries import files_linking_to, redirect_links
from ..blender.state.storage import settings_of, store_text, stored_text
from ..errors import FileError
from ..files import folded, relative_path
from ..files.staging import change_guard, refuse_read_only
from ..files.temporary_files import TemporaryFiles
from ..findings import MISMATCH, Finding
from ..results import Result
from ..settings.meta import find_meta
from ..settings.options import OPTIONS
from ..settings.precedence import plain_path
from ..settings.targets import (
    Origin,
    Target,
    has_saved_list,
    last_origin,
    last_target,
    stored_targets,
    with_export_on_save,
    with_last_export,
    with_saved_targets,
)
from ..steps import run_to_end
from ..unity_project.asset_index import meta_of
from ..unity_project.model_meta import ModelMeta
from ..unity_project.project import project_of
from .diff import diff_files
from .export.clip_findings import WRITE_THE_META
from .export.on_save import UserRecord, saved_version
from .export.targets import export_steps

_SOURCES_FOLDER = "Blender"
# With a blocked driver or a missing library, this Blender does not see the model that the artist's Unity made.
_FORBIDDING = (rules.BREAKS_REFERENCES.code, rules.DRIVER_BLOCKED.code, rules.MISSING_LIBRARY.code)


class Places(NamedTuple):
    """The paths of one move."""

    project: Path
    source: Path
    meta: Path
    fbx: Path
    moved: Path

    @property
    def fbx_meta(self) -> Path:
        return meta_of(self.fbx)


def places_for(blend: Path, moved: Path | None = None) -> Places:
    """Where everything goes. `Assets/a/b.blend` moves to `Blender/a/b.blend` by default. Raises FileError."""
    source = plain_path(blend)
    project, meta = project_of(source, may_lack_settings=True), find_meta(source)
    if project is None or meta is None or not source.is_relative_to(project):
        raise FileError("it is not a .blend that Unity imports, which lies below Assets and has a .meta beside it")
    moved = plain_path(moved or Path(project, _SOURCES_FOLDER, *source.relative_to(project).parts[1:]))
    if project_of(moved, may_lack_settings=True):
        raise FileError(f"Unity would import {moved} too; choose a folder outside Assets")
    return Places(project, source, meta, source.with_suffix(".fbx"), moved)


@dataclass(frozen=True)
class Move:
    """One move. `run` does all of it or nothing."""

    places: Places
    run_scripts: bool = False
    keep_safe: bool = True
    """Whether to leave everything as it is if the FBX would break something, or is off."""
    upgrade: bool = False
    """Whether files from an older Blender that link to this one may be saved by this Blender."""

    def run(self) -> Result:
        places = self.places
        self._refuse_taken_names()
        guards = [change_guard(places.source)]
        with tempfile.TemporaryDirectory(prefix="trueup-") as folder:
            trial = self._export(Path(folder, places.fbx.name))
            options = {"route": "blend", **self._plain_options()}
            breaks = diff_files(places.source, Path(trial.outputs[0]), options, self.run_scripts).findings
        if self.keep_safe and (reasons := [found for found in (*breaks, *trial.findings) if _forbids(found)]):
            return Result(findings=list(map(_with_way_to_move, reasons)), kept=[str(places.source)])

        with closing(TemporaryFiles()) as temporary:
            saved: dict[Path, Path] = {}
            for path in files_linking_to(places.source, (places.project, places.moved.parent)):
                guards.append(change_guard(path))
                saved[path] = temporary.path_in(path.parent, str(len(saved)))
                self._save_relinked(path, saved[path])
            saved[places.moved] = temporary.path_in(places.moved.parent, "moved")
            notes = self._save_moved(saved[places.moved], temporary.path_in(places.moved.parent, "remapped"))
            result = self._replace(saved, guards)

        record = UserRecord(places.moved, SceneContext.of().scene.name_full)
        # Without the record, the panel asks before the first Export on Save.
        with suppress(FileError):
            record.agree_to([places.fbx.resolve()])
        record.set_exported(saved_version(places.moved))
        return replace(result, findings=[*map(_with_way_to_meta, result.findings), *breaks, *notes])

    def _refuse_taken_names(self) -> None:
        places = self.places
        if ModelMeta.beside(places.source).guid is None:
            raise FileError(f"{places.meta.name} has no GUID; restore it from version control")
        if places.source.is_symlink():
            raise FileError("it is a symbolic link, so its file may be in use elsewhere")
        for path in (places.source, places.meta):
            refuse_read_only(path)
        for path in (places.fbx, places.fbx_meta, places.moved):
            if path.parent.is_dir() and folded(path.name) in {folded(other.name) for other in path.parent.iterdir()}:
                raise FileError(f"{path} exists already, and nothing is overwritten; rename one of the two")

    def _plain_options(self) -> dict[str, object]:
        """Undo the export options of the open scene and of `trueup.toml`, which Unity's own import never followed."""
        chosen = settings_of(SceneContext.of().scene).chosen
        names = [name for name in chosen if name in OPTIONS and OPTIONS[name].group.table == "export"]
        return {name: name == "leaf_bones" or OPTIONS[name].type.default for name in names}

    def _export(self, path: Path) -> Result:
        """Write the FBX that Unity makes of the `.blend`. The `.meta` is to stay as it is, with its materials."""
        files.open_blend(self.places.source, self.run_scripts)
        options = self._plain_options() | {"route": "blend", "meta": False, "materials": "fbx"}
        return run_to_end(export_steps(SceneContext.of(), Target(str(path)), options))

    def _save_relinked(self, path: Path, temporary: Path) -> None:
        refuse_read_only(path)
        unread = files.open_blend(path, run_scripts=False)
        if (loss := files.loss_by_saving(unread)) and not self.upgrade:
            raise FileError(f"{path} links to it, and would have to be saved. {loss} Pass --upgrade to allow that")
        redirect_links(self.places.source, self.places.moved)
        files.save_copy(temporary, path, path)

    def _save_moved(self, temporary: Path, remapped: Path) -> list[Finding]:
        """Save the `.blend` for its new folder, with the FBX as its export. Returns a note on what saving may lose."""
        places = self.places
        loss = files.loss_by_saving(files.open_blend(places.source, self.run_scripts))
        exporters = {key: self._from_new_folder(path) for key, path in exporter_paths().items()}
        for scene in local_scenes():
            self._rebase_targets(scene)
        self._add_target(SceneContext.of().scene)
        # Whether Blender remaps the exporters' paths depends on its version, so they are set after it has done so.
        files.save_remapped(remapped, places.moved)
        set_exporter_paths(exporters)
        files.save_copy(temporary, places.source, places.moved)
        rule = rules.NEWER_BLENDER.graded("note").advising("The file as it was is kept beside it, as .original.")
        return [rule.finding(loss)] if loss else []

    def _from_new_folder(self, path: str) -> str:
        """A stored path that leads to the same file from the `.blend`'s new folder."""
        if not path.startswith("//") or path.endswith(("/", "\\")):
            return path
        rebased = relative_path(file_path(path.replace("\\", "/")), self.places.moved.parent)
        return rebased if Path(rebased).is_absolute() else f"//{rebased}"

    def _rebase_targets(self, scene: Any) -> None:
        text = before = stored_text(scene)
        if has_saved_list(text):
            targets = [target._replace(path=self._from_new_folder(target.path)) for target in stored_targets(text)]
            text = with_saved_targets(text, targets)
        if last := last_target(text):
            # The next save records the file's new place as the origin.
            origin = last_origin(text)._replace(file=None)
            text = with_last_export(text, last._replace(path=self._from_new_folder(last.path)), origin)
        if text != before:
            store_text(scene, str(text))

    def _add_target(self, scene: Any) -> None:
        """Make saving export the FBX, as it made Unity import the `.blend`. What the scene exported so far stays."""
        places, text, plain = self.places, stored_text(scene), self._plain_options()
        target = Target(self._from_new_folder(f"//{places.fbx.name}"))
        if (targets := stored_targets(text)) or has_saved_list(text) or plain:
            text = with_saved_targets(text, [*targets, target._replace(options=plain, one_file=True)])
        else:
            text = with_last_export(text, target, Origin(relative_path(places.moved, places.fbx.parent), scene.name))
        store_text(scene, with_export_on_save(text, True))

    def _replace(self, saved: dict[Path, Path], guards: list[Callable[[], None]]) -> Result:
        """Put the `saved` files and the FBX in place. An error undoes each step. Each original is copied first."""
        places, originals = self.places, {}
        with ExitStack() as undo:
            result = self._export(places.fbx)
            for made in result._replaced:
                undo.callback(_remove_with_empty_folder, Path(made))
            for guard in guards:
                guard()
            if os.path.lexists(places.fbx_meta):
                raise FileError(f"Unity made {places.fbx_meta.name} meanwhile. Close Unity, and try again")
            for path in (places.source, *(path for path in saved if path != places.moved)):
                originals[path] = next(_free_names(places.moved.with_name(f"{path.name}.original")))
                files.copy_file(path, originals[path])
                undo.callback(_remove_if_restored, originals[path], path)
            for path, temporary in saved.items():
                shutil.copymode(path if path in originals else places.source, temporary)
                temporary.replace(path)
                if path in originals:
                    undo.callback(files.copy_file, originals[path], path)
                else:
                    undo.callback(path.unlink)
            places.meta.rename(places.fbx_meta)
            undo.callback(places.fbx_meta.rename, places.meta)
            places.source.unlink()
            undo.pop_all()
        changes = [
            f"{places.fbx.name} has taken the place and the GUID of {places.source.name}.",
            f"{places.source.name} is now {places.moved}, and exports on each save.",
            *(f"{path} links to it there." for path in originals if path != places.source),
            *(f"{path.name} as it was is kept as {copy}." for path, copy in originals.items()),
        ]
        return replace(result, changes=changes, outputs=[*result.outputs, *map(str, saved)])


def _forbids(finding: Finding) -> bool:
    """What no FBX can hold, such as cloth, Unity did not get from the `.blend` either."""
    if finding.code == MISMATCH:
        return not finding.is_unavoidable
    return finding.code in _FORBIDDING and finding.severity != "note"


def _with_way_to_move(finding: Finding) -> Finding:
    return replace(finding, fix=f"{finding.fix} Nothing was moved. To move it all the same, pass --no-keep-safe.")


def _with_way_to_meta(finding: Finding) -> Finding:
    if finding.fix != WRITE_THE_META:
        return finding
    return replace(finding, fix="The move leaves the .meta as it is. Save the moved .blend, and its export adds them.")


def _free_names(path: Path) -> Iterator[Path]:
    names = (path.with_name(f"{path.name}{number if number > 1 else ''}") for number in count(1))
    return (name for name in names if not os.path.lexists(name))


def _remove_if_restored(original: Path, path: Path) -> None:
    if filecmp.cmp(original, path, shallow=False):
        original.unlink()


def _remove_with_empty_folder(path: Path) -> None:
    path.unlink()
    with suppress(OSError):
        path.parent.rmdir()
