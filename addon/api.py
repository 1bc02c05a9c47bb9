"""Inspect, check, fix and export the open scene. It works without `register()`.

Options are the settings' names as keywords. One that is left out comes from the `.meta`, `trueup.toml`, the
scene or the defaults, in that order.
"""

from .convert.nodes import Node, Note
from .errors import EditError, FileError, SettingsError, TrueUpError
from .findings import Finding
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
    "inspect",
]


def inspect(*, frame: float | None = None, **options: object) -> Result:
    """What Unity shows for each object and bone: at `frame`, or in the pose that the model rests in."""
    stage = _stage.Stage.of()
    at = None if frame is None else _options.checked_frame(frame)
    return _inspecting.inspect_scene(stage, _storage.settings_of(stage.scene, options), at)
