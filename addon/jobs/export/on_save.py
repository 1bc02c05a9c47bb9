"""Export on Save: where a scene may write, and the export that a background Blender makes from the saved file.

What a user has agreed to is kept in Blender's folder of preferences, where a `.blend` from someone else cannot put it.
"""

import hashlib
import json
import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ...blender.data.context import preferences_folder, switch_to_scene
from ...blender.scope.targets import saved_path
from ...blender.state.collection_exporters import collection_exporters
from ...blender.state.files import open_blend
from ...blender.state.scripts import driver_functions
from ...blender.state.storage import stored_text
from ...errors import FileError
from ...files.staging import replacing
from ...findings import names_text
from ...results import Result
from ...settings.targets import stored_targets
from ...steps import run_to_end
from ..plan.output_names import file_identity
from .saved import export_all_steps
from .saved_scene import SavedScene

_SUPERSEDED = "a later export has taken its place"


def destinations(scene: Any) -> list[Path]:
    """The files that Export All would write, with symbolic links followed. For a split it is the path exported to."""
    paths = []
    for target in (*stored_targets(stored_text(scene)), *collection_exporters(scene).targets):
        # The export writes nothing for such a target, and says why.
        with suppress(FileError):
            paths.append(Path(os.path.realpath(saved_path(target))))
    return paths


def reached_by(result: Result, paths: Iterable[Path]) -> list[Path]:
    """Those of the destinations that an export went to. A split writes beside its path, and not to it."""
    outputs = {Path(output).resolve() for output in result.outputs}
    folders = {output.parent for output in outputs}
    return [path for path in paths if path in outputs or (path.parent in folders and not path.exists())]


def is_complete(result: Result, paths: list[Path]) -> bool:
    """Whether an export has left all these destinations as the scene is."""
    return not result.kept and reached_by(result, paths) == paths


class UserRecord:
    """What this user's Blender remembers about one scene of one `.blend`."""

    def __init__(self, blend: Path, scene_name: str) -> None:
        name = hashlib.sha256(f"{file_identity(blend)}\n{scene_name}".encode(errors="replace")).hexdigest()[:24]
        self.blend = blend
        self.folder = preferences_folder() / "trueup" / name

    def agreed(self) -> list[str]:
        paths = self._read("agreed.json")
        return [path for path in paths if isinstance(path, str)] if isinstance(paths, list) else []

    def agree_to(self, paths: Iterable[str | Path]) -> None:
        """Make these the agreed destinations, in place of the earlier ones."""
        self._write("agreed.json", sorted(set(map(str, paths))))

    def is_exported(self) -> bool:
        """Whether the exported files are known to hold the scene as the `.blend` on disk has it."""
        return self._read("exported.json") == saved_version(self.blend)

    def set_exported(self, version: str) -> None:
        # Without the record, the panel goes by the dates of the files.
        with suppress(FileError):
            self._write("exported.json", version)

    def _read(self, name: str) -> object:
        with suppress(OSError, ValueError):
            return json.loads((self.folder / name).read_bytes())
        return None

    def _write(self, name: str, value: object) -> None:
        if self._read(name) != value:
            with replacing(self.folder / name) as temporary:
                temporary.write_text(json.dumps(value), encoding="utf-8")


def not_agreed(paths: Iterable[Path], agreed: Sequence[str]) -> list[Path]:
    """The destinations to ask about. A new file beside an agreed one overwrites nothing, and needs no question."""
    files = set(map(Path, agreed))
    folders = {file.parent for file in files}
    return [path for path in paths if path not in files and (path.parent not in folders or path.exists())]


def saved_version(blend: Path) -> str:
    """A text that changes with each save of the file, and is empty if the file is gone."""
    with suppress(OSError):
        status = blend.stat()
        return f"{status.st_mtime_ns}-{status.st_size}"
    return ""


def export_saved_scene(blend: Path, saved: SavedScene, run_scripts: bool) -> Result:
    """Open the `.blend` in place of the open file, and export the scene's assets. Call it only in a worker."""
    if saved_version(blend) != saved.version:
        raise FileError(f"{blend.name} was changed by another program after it was saved. Save it again")
    open_blend(blend, run_scripts)
    scene_context, permit = switch_to_scene(saved.scene, saved.view_layer), Path(saved.permit)
    # A linked collection's exporter is read from its library, which may have changed since the artist opened it.
    paths = destinations(scene_context.scene)
    if others := sorted(set(map(str, paths)).difference(saved.destinations)):
        raise FileError(f"The saved file would also write {others[0]}. Open it again to see where it exports")
    if run_scripts and (missing := sorted(set(saved.driver_functions).difference(driver_functions()))):
        raise FileError(f"Drivers use {names_text(missing)}, which only the open Blender has, as from an add-on")

    def take_permit(_outputs: object) -> None:
        try:
            permit.unlink()
        except FileNotFoundError:
            raise FileError(_SUPERSEDED) from None

    with closing(export_all_steps(scene_context, None, {}, take_permit, always_protects=True)) as steps:
        result = run_to_end(_while_permitted(steps, permit))
    if is_complete(result, paths):
        UserRecord(blend, saved.scene).set_exported(saved.version)
    return result


def _while_permitted(steps: Generator[str, None, Result], permit: Path) -> Generator[str, None, Result]:
    """The steps, which end early if another Blender has saved the file. That one cannot kill this process."""
    while permit.exists():
        try:
            yield next(steps)
        except StopIteration as end:
            return end.value
    raise FileError(_SUPERSEDED)
