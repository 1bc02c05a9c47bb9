"""Reads the hierarchy of the file that an export would replace, quickly enough for the panels."""

from functools import lru_cache
from pathlib import Path

from ...errors import FileError, SettingsError
from ...fbx.read.document import Document
from ...fbx.read.nodes import Nodes
from ...fbx.read.records import damage_named
from ...files import version_of
from ...settings.drop_in import OldFiles, OldNode


def old_nodes_at(path: Path) -> OldFiles | None:
    """Its objects and their parents, which decide what an export leaves out and adds. None without a readable file."""
    try:
        return _read(path, version_of(path))
    except (OSError, SettingsError):
        return None


@lru_cache(maxsize=8)
def _read(path: Path, _version: object) -> OldFiles | None:
    try:
        with damage_named():
            model = Nodes(Document.read(path)).model(None)
    except FileError:
        return None
    objects = {
        label.name: OldNode(label.kind, model.labels[parent].name if parent >= 0 else None)
        for label, parent in zip(model.labels, model.parents.tolist(), strict=True)
        if label.kind != "bone"
    }
    return OldFiles(objects, {}, ())
