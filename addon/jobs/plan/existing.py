"""Reads what exists where an export is going: the old FBX files, their `.meta` files and the Unity project."""

import glob
import io
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from ...asset import Asset, AssetNode
from ...asset.stretch import has_stretched_bones
from ...blender.state.remembered import recall, remember
from ...convert.file_nodes import FileNodes, NodeLabel
from ...errors import FileError, SettingsError
from ...fbx.read.asset import read_asset
from ...fbx.read.document import Document, fbx_bytes
from ...fbx.read.nodes import Nodes
from ...fbx.read.records import damage_named
from ...files import version_of
from ...files.digests import FileDigests
from ...settings import Settings
from ...settings.meta import MAX_BYTES, find_meta, unreadable
from ...settings.resolved import OldFiles, OldNode
from ...steps import garbage_collection_paused
from ...unity_project.meta_update.project_record import ProjectRecord, project_record_in
from ...unity_project.model_meta import ModelMeta
from ...unity_project.project import EditorVersion, editor_version, has_default_model_preset, project_of
from .file_record import FileRecord, names_true_up_as_creator, record_in
from .outlines import FbxOutline, KnownModel, MetaOutline
from .read_back import read_before

# How many bytes of old FBX files may stay parsed in memory between planning and writing.
_MOST_BYTES_KEPT = 64 << 20
_BYTES_PER_OLD_NODE = 500

_Version = tuple[int, int, int] | None


class OldFbx(NamedTuple):
    """All that an export needs to know about the FBX that it would replace."""

    path: Path
    exists: bool = False
    """False for an empty file too, because replacing that loses nothing."""
    asset: Asset | None = None
    """Its meshes have no normals, and only the names of their UV maps and colours."""
    problem: str | None = None
    """Why a file that exists has no `asset`."""
    content: bytes | None = None
    document: Document | None = None
    is_written_by_true_up: bool = False
    record: FileRecord | None = None
    project_record: ProjectRecord = ProjectRecord()

    def would_change(self, content: bytes) -> bool:
        """Whether writing `content` would replace a file that holds something else."""
        return self.exists and content != self.content

    def asset_with_shading(self) -> Asset | None:
        """The `asset` with the values of its normals, UV maps and colours, if those can be read."""
        with suppress(FileError), damage_named():
            return read_asset(self.document) if self.document else None
        return None


class OldMeta(NamedTuple):
    """The `.meta` beside a model before the export. Without one, `content` is None and `parsed` is empty."""

    content: bytes | None
    parsed: ModelMeta


class UnityProject(NamedTuple):
    """The settings of a Unity project that matter to an export."""

    folder: Path
    editor: EditorVersion | None
    has_default_model_preset: bool


class ExistingFiles:
    """Reads and parses each file once for an export, and a second time only if it changes on disk meanwhile."""

    def __init__(self) -> None:
        self._fbx: dict[Path, tuple[_Version, OldFbx]] = {}
        self._metas: dict[Path, tuple[_Version, OldMeta]] = {}
        self._projects: dict[Path, UnityProject] = {}
        self._project_folders: dict[Path, Path | None] = {}
        self.digests = FileDigests()
        self.settings: dict[object, Settings] = {}
        """What the options, `trueup.toml` and a `.meta` have been resolved to. See `settings_for`."""
        self.known = cache(self._find_known)
        """What an earlier export has noted of a model, if the FBX and the `.meta` are still as it left them."""

    def fbx_outline(self, path: Path) -> FbxOutline | None:
        """None if there is no file that can be read."""
        if known := self.known(path):
            return known.fbx
        old = self.fbx(path)
        return None if old.asset is None else FbxOutline.of(old.asset, old.record, old.is_written_by_true_up)

    def meta_outline(self, model: Path) -> MetaOutline:
        known = self.known(model)
        return known.meta if known else MetaOutline.of(*self.meta(model))

    def fbx(self, path: Path) -> OldFbx:
        version = _version(path)
        if path not in self._fbx or self._fbx[path][0] != version:
            self._fbx[path] = version, _read_fbx(path)
        return self._fbx[path][1]

    def meta(self, model: Path) -> OldMeta:
        """Raises SettingsError for a `.meta` that is mangled."""
        version = _version(find_meta(model))
        if model not in self._metas or self._metas[model][0] != version:
            self._metas[model] = version, _read_meta(model)
        return self._metas[model][1]

    def project(self, model: Path) -> UnityProject | None:
        # A link may lead into a project. Any other file is in the project of its folder.
        place = model if os.path.islink(model) else model.parent  # noqa: PTH114 (the name may be too long)
        if place not in self._project_folders:
            self._project_folders[place] = project_of(model)
        if (folder := self._project_folders[place]) is None:
            return None
        if folder not in self._projects:
            self._projects[folder] = UnityProject(folder, editor_version(folder), has_default_model_preset(folder))
        return self._projects[folder]

    def limit_memory(self) -> None:
        """Let go of the FBX files that exceed the limit, except the first. Those are read again when they are needed.

        Export All plans every target before it writes one, and must not hold all their old meshes for that long.
        """
        total = 0
        for index, (path, (version, _)) in enumerate(list(self._fbx.items())):
            total += version[-1] if version else 0
            if index and total > _MOST_BYTES_KEPT:
                del self._fbx[path]

    def release(self, model: Path) -> None:
        """Free the memory of a model's old FBX and `.meta`, once the new ones have been compared with them."""
        self._fbx.pop(model, None)
        self._metas.pop(model, None)

    def _find_known(self, model: Path) -> KnownModel | None:
        known: KnownModel | None = recall((KnownModel, model))
        if known is None or self.digests.of(model) != known.fbx_digest:
            return None
        meta = find_meta(model)
        # A `.meta` that cannot be read has no digest, and yet is there.
        return known if (meta and (self.digests.of(meta) or b"")) == known.meta.digest else None


def remember_model(path: Path, known: KnownModel) -> None:
    remember((KnownModel, path), known, _BYTES_PER_OLD_NODE * (4 + len(known.fbx.objects)))


def _version(path: Path | None) -> _Version:
    # Unlike Path.is_file, this does not raise for a name that is too long.
    return version_of(path) if path and os.path.isfile(path) else None  # noqa: PTH113


def _read_fbx(path: Path) -> OldFbx:
    version = _version(path)
    if version is None or version[-1] == 0:
        return OldFbx(path)
    old = OldFbx(path, exists=True)
    # What could be read before a damaged part still counts.
    try:
        content = fbx_bytes(path)
        old = old._replace(
            content=content,
            is_written_by_true_up=names_true_up_as_creator(content),
            project_record=project_record_in(io.BytesIO(content)),
        )
        with damage_named():
            document = Document.of_bytes(content)
            old = old._replace(record=record_in(document))
            return old._replace(
                asset=read_before(path, content) or read_asset(document, with_shading=False), document=document
            )
    except FileError as error:
        return old._replace(problem=str(error))


def _read_meta(model: Path) -> OldMeta:
    content = meta_bytes(model)
    try:
        return OldMeta(content, ModelMeta.of_bytes(content))
    except SettingsError as error:
        raise unreadable(f"{model.name}.meta", error) from error


def meta_bytes(model: Path) -> bytes | None:
    """The content of the `.meta` beside a model, if there is one. Raises SettingsError if it cannot be read."""
    if (path := find_meta(model)) is None:
        return None
    try:
        if path.stat().st_size > MAX_BYTES:
            raise unreadable(path.name, SettingsError(f"it is larger than {MAX_BYTES >> 20} MB"))
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path.name, SettingsError(str(error.strerror))) from error


def clip_files_of(model: Path) -> list[Path]:
    """The files beside a model that Unity takes for its clips, such as `hero@Run.fbx`."""
    return sorted(model.parent.glob(f"{glob.escape(model.stem)}@*.fbx"))


def outline_of(path: Path) -> tuple[OldFiles | None, FileRecord | None]:
    """The objects and the record of an FBX, each None if it cannot be read. This is quick enough for the panels.

    It skips meshes and curves, and remembers the answer until the file changes.
    """
    version = _version(path)
    return _read_outline(path, version) if version else (None, None)


@lru_cache(maxsize=8)
@garbage_collection_paused()
def _read_outline(path: Path, _version: object) -> tuple[OldFiles | None, FileRecord | None]:
    try:
        with damage_named():
            document = Document.of_bytes(content := fbx_bytes(path))
            model: Asset | FileNodes
            if asset := read_before(path, content):
                model, hidden = asset, {row for row, node in enumerate(asset.nodes) if not node.visible}
            else:
                nodes = Nodes(document)
                model, hidden = nodes.model(None), nodes.hidden
    except FileError:
        return None, None
    labels: Sequence[AssetNode | NodeLabel] = model.nodes if isinstance(model, Asset) else model.labels
    parents = [labels[parent].name if parent >= 0 else None for parent in model.parents.tolist()]
    pairs = list(zip(labels, parents, strict=True))
    objects = {
        label.name: OldNode(parent, is_visible=row not in hidden, has_mesh=label.kind == "mesh")
        for row, (label, parent) in enumerate(pairs)
        if label.kind != "bone"
    }
    bones = {label.name: parent for label, parent in pairs if label.kind == "bone"}
    return OldFiles(objects, (), bones, cache(lambda: any_stretches_bones([path]))), record_in(document)


def any_stretches_bones(models: Iterable[Path]) -> bool:
    """Whether any of these models, or of their clip files, scales a bone unevenly."""
    assets = (_read_fbx(path).asset for model in models for path in (model, *clip_files_of(model)))
    return any(asset is not None and has_stretched_bones(asset) for asset in assets)
