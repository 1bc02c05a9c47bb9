"""Inspect, check, fix and export the open scene. It works without `register()`.

Options are the settings' names as keywords. One that is left out comes from the `.meta`, `trueup.toml`, the
scene or the defaults, in that order.
"""

from os import PathLike

from .convert.nodes import Node, Note
from .errors import EditError, FileError, SettingsError, TrueUpError
from .findings import Finding
from .jobs import checking as _checking
from .jobs import exporting as _exporting
from .jobs import fixing as _fixing
from .jobs import inspecting as _inspecting
from .results import Proof, Result
from .scene import stage as _stage
from .scene import storage as _storage
from .settings import options as _options

__all__ = [
    "EditError",
    "FileError",
    "Finding",
    "Node",
    "Note",
    "Proof",
    "Result",
    "SettingsError",
    "TrueUpError",
    "check",
    "export",
    "fix",
    "inspect",
]


def inspect(*, frame: float | None = None, **options: object) -> Result:
    """What Unity shows for each object and bone: at `frame`, or in the pose that the model rests in."""
    stage = _stage.Stage.of()
    at = None if frame is None else _options.checked_frame(frame)
    return _inspecting.inspect_scene(stage, _storage.settings_of(stage.scene, options), at)


def check(**options: object) -> Result:
    """Findings for the whole scene and all its clips. Nothing changes."""
    stage = _stage.Stage.of()
    return _checking.check_scene(stage, _storage.settings_of(stage.scene, options))


def fix(**options: object) -> Result:
    """Apply every safe fix. The result has what changed, and the findings that remain."""
    stage = _stage.Stage.of()
    return _fixing.fix_scene(stage, _storage.settings_of(stage.scene, options))


def export(
    path: str | PathLike[str], *, selection: bool = False, collection: str | None = None, **options: object
) -> Result:
    """Write the scene, the selection or a named collection as FBX, and prove it. The scene stays as it is."""
    scope = _exporting.Scope(selection, collection)
    return _exporting.export_scene(_stage.Stage.of(), _stage.file_path(path), options, scope)
