"""Inspect, check, fix and export the open scene. It works without `register()`.

Options are the settings' names as keywords. One that is left out comes from the `.meta`, `trueup.toml`, the
scene or the defaults, in that order.
"""

from os import PathLike
from os import fspath as _fspath

from . import steps as _steps
from .blender.animation import viewed_action as _viewed_action
from .blender.data import context as _context
from .blender.state import storage as _storage
from .cli import worker as _remote
from .convert.nodes import Node, Note
from .errors import EditError, FileError, SettingsError, TrueUpError
from .findings import Finding
from .jobs import diff as _diffing
from .jobs import fix as _fixing
from .jobs import inspect as _inspecting
from .jobs.check import scene as _checking
from .jobs.export import saved as _saved
from .jobs.export import targets as _exporting
from .results import ExportedMaterial, Proof, Result
from .settings import options as _options
from .settings import targets as _targets

__all__ = [
    "EditError",
    "ExportedMaterial",
    "FileError",
    "Finding",
    "Node",
    "Note",
    "Proof",
    "Result",
    "SettingsError",
    "TrueUpError",
    "check",
    "diff",
    "export",
    "fix",
    "inspect",
]


def inspect(*, frame: float | None = None, **options: object) -> Result:
    """What Unity shows for each object and bone: at `frame`, or in the pose that the model rests in."""
    scene_context = _open_scene()
    at = None if frame is None else _options.checked_frame(frame)
    return _inspecting.inspect_scene(scene_context, _storage.settings_of(scene_context.scene, options), at)


def check(**options: object) -> Result:
    """Findings for the whole scene and all its clips. Nothing changes."""
    scene_context = _open_scene()
    return _checking.check_scene(scene_context, _storage.settings_of(scene_context.scene, options))


def fix(**options: object) -> Result:
    """Apply every safe fix. The result has what changed, and the findings that remain."""
    scene_context = _open_scene()
    return _fixing.fix_scene(scene_context, _storage.settings_of(scene_context.scene, options))


def export(
    path: str | PathLike[str] | None = None,
    *,
    selection: bool = False,
    collection: str | None = None,
    **options: object,
) -> Result:
    """Write the scene, the selection or a named collection as FBX, and prove it. The scene stays as it is.

    With `saved`, write the scene's saved assets: each to its own place, or into the folder `path`.
    """
    scene_context, target = _open_scene(), _targets.Target(_fspath(path or ""), collection or "", selection=selection)
    if _saved.means_export_all(scene_context, target, options):
        return _steps.run_to_end(_saved.export_all_steps(scene_context, _saved.output_folder(target.path), options))
    if path is None:
        raise SettingsError("export needs a path, or saved=True")
    return _steps.run_to_end(_exporting.export_steps(scene_context, target, options))


def diff(old: str | PathLike[str], new: str | PathLike[str], **options: object) -> Result:
    """What would break in Unity if `new` took the place of `old`. Each is an FBX or a `.blend`, as saved on disk."""
    paths = _context.file_path(old), _context.file_path(new)
    if any(map(_diffing.is_blend, paths)):
        return _remote.diff_in_worker(*paths, options)
    return _diffing.diff_files(*paths, options)


def _open_scene() -> _context.SceneContext:
    """The open scene. If the panel is playing a clip for viewing, the artist's actions are put back first."""
    scene_context = _context.SceneContext.of()
    _viewed_action.stop_viewing(scene_context)
    return scene_context
