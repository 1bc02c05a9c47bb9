"""What an export does for the Unity project: the images, the Humanoid map, the `.meta`, and what replacing breaks."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...errors import FileError, SettingsError
from ...fbx.read.asset import read_fbx
from ...files.staging import StagedFiles
from ...findings import Finding
from ...prepare.humanoid import map_humanoid
from ...settings.meta import find_meta, parse_meta, unreadable
from ...unity_project.meta_update import ImporterSetup, updated_meta
from ...unity_project.meta_update.project_record import ProjectRecord
from ...unity_project.model_meta import ModelMeta
from ...unity_project.references import Projects
from ..diff import replacement_findings
from ..plan.files import ExportFile
from ..plan.textures import has_no_path_choice
from .importer import choices_of, importer_findings, importer_setup, over_old_file
from .project_images import ProjectImages


class _Meta(NamedTuple):
    """The `.meta` of one file of the export."""

    old: bytes | None
    new: bytes | None
    """The same as `old` where the export does not keep it."""
    findings: list[Finding]


@dataclass
class UnitySide:
    """Serves all files of one export, so that a project is searched only once."""

    corrections: Mapping[str, str]
    """The artist's own rows of the Humanoid map."""
    humanoid: dict[str, str] | None = None
    findings: list[Finding] = field(default_factory=list)
    _metas: dict[Path, _Meta] = field(default_factory=dict)
    """By the path of the model."""
    _images: ProjectImages = field(default_factory=ProjectImages)
    _projects: Projects = field(default_factory=Projects)

    def set_up(self, files: Sequence[ExportFile], models: Collection[Path], staged: StagedFiles) -> list[ExportFile]:
        """For a model and its clip files. Returns them with the images' paths and the importer's settings to be.

        `models` are the paths of all that are exported along with it.
        """
        model, *clip_files = files
        if has_no_path_choice(model.settings):
            model = replace(model, asset=self._images.referred_to(model.asset, model.path, models, staged))
        human: dict[str, str] = {}
        if model.settings.rig == "humanoid" and any(node.kind == "bone" for node in model.asset.nodes):
            human, problems = map_humanoid(model.asset, self.corrections, ModelMeta.beside(model.path).human)
            self.humanoid = self.humanoid or human
            self.findings += problems
        gains_clip_files = bool(clip_files) and not any(file.path.is_file() for file in clip_files)
        model = self._with_meta(model, replace(importer_setup(model, human), gains_clip_files=gains_clip_files))
        setups = (
            replace(importer_setup(file, human), avatar_source=self._metas[model.path].new) for file in clip_files
        )
        return [model, *map(self._with_meta, clip_files, setups)]

    def record(self, file: ExportFile) -> ProjectRecord:
        is_animated = file.asset.clips or any(node.kind == "bone" for node in file.asset.nodes)
        choices = choices_of(file) if file.settings.meta and is_animated else None
        looping = frozenset(clip.name for clip in file.asset.clips if clip.loop)
        return ProjectRecord(choices, self._images.copies_for(file.path), looping)

    def breaks(self, file: ExportFile, content: bytes) -> list[Finding]:
        """What Unity would lose if `content` replaced the file that is there."""
        meta = self._metas[file.path]
        if not file.path.is_file() or (meta.new == meta.old and file.path.read_bytes() == content):
            return []
        new_meta = meta.new if file.settings.meta else None
        return replacement_findings(file.path, file.asset, file.settings, self._projects, new_meta)

    def stage_companions(self, file: ExportFile, staged: StagedFiles) -> None:
        """Stage the images and the `.meta` of a file that is not held back."""
        meta = self._metas[file.path]
        self.findings += meta.findings
        self._images.stage(file.path, staged)
        if file.settings.meta:
            destination = find_meta(file.path) or file.path.with_name(f"{file.path.name}.meta")
            staged.guard(destination, partial(_refuse_if_changed, file.path, meta.old))
            if meta.new is not None and meta.new != meta.old:
                staged.stage(destination, for_model=file.path).write_bytes(meta.new)

    def _with_meta(self, file: ExportFile, setup: ImporterSetup) -> ExportFile:
        new = old = _meta_bytes(file.path)
        old_asset = None
        with suppress(FileError):
            old_asset = read_fbx(file.path) if old else None
        if file.settings.meta:
            new = updated_meta(old, file.asset, over_old_file(setup, file, old_asset))
            file = replace(file, settings=replace(file.settings, **parse_meta(new.decode("utf-8-sig"))))
        try:
            found = list(importer_findings(file, ModelMeta.of_bytes(new), old_asset)) if new else []
        except SettingsError as error:
            raise unreadable(f"{file.path.name}.meta", error) from error
        self._metas[file.path] = _Meta(old, new, found)
        return file


def _meta_bytes(model: Path) -> bytes | None:
    path = find_meta(model)
    try:
        return path.read_bytes() if path else None
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}") from error


def _refuse_if_changed(model: Path, meta: bytes | None) -> None:
    if _meta_bytes(model) != meta:
        raise FileError(
            f"{model.name}.meta changed during the export, as when Apply is pressed in Unity. "
            "It and the model were left as they are; export again"
        )
