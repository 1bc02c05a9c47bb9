"""What an export does for the Unity project: the Humanoid map, the `.meta`, and what replacing a file breaks."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...asset import Asset
from ...blender.state.staging import StagedFiles
from ...errors import FileError
from ...fbx.read.asset import read_fbx
from ...findings import Finding
from ...prepare.humanoid import map_humanoid
from ...prepare.rest_pose import bind_pose_take
from ...settings.meta import find_meta, parse_meta
from ...unity_project.meta_update import ImporterSetup, updated_meta
from ...unity_project.model_meta import ModelMeta
from ...unity_project.references import Projects
from ..diff import replacement_findings
from .files import ExportFile


@dataclass
class UnitySide:
    """Serves all files of one export, so that a project is searched only once."""

    corrections: Mapping[str, str]
    """The artist's own rows of the Humanoid map."""
    humanoid: dict[str, str] | None = None
    findings: list[Finding] = field(default_factory=list)
    metas: dict[Path, bytes] = field(default_factory=dict)
    """By the path of the model."""
    _projects: Projects = field(default_factory=Projects)

    def set_up(self, files: Sequence[ExportFile]) -> list[ExportFile]:
        """For a model and its clip files. Returns them with the importer's settings as they will be."""
        model = files[0]
        human: dict[str, str] = {}
        if model.settings.rig == "humanoid" and any(node.kind == "bone" for node in model.asset.nodes):
            human, problems = map_humanoid(model.asset, self.corrections, ModelMeta.beside(model.path).human)
            self.humanoid = self.humanoid or human
            self.findings += problems
        if not model.settings.meta:
            return list(files)
        for file in files:
            existing = find_meta(file.path)
            setup = _importer_setup(file, human, self.metas[model.path] if file.clip else None)
            with suppress(FileError):
                setup = replace(setup, replaced_takes=read_fbx(file.path).clips) if existing else setup
            self.metas[file.path] = updated_meta(existing.read_bytes() if existing else None, file.asset, setup)
        return [
            replace(file, settings=replace(file.settings, **parse_meta(self.metas[file.path].decode("utf-8-sig"))))
            for file in files
        ]

    def breaks(self, file: ExportFile, content: bytes) -> list[Finding]:
        """What Unity would lose if `content` replaced the file that is there."""
        meta = self.metas.get(file.path)
        existing = find_meta(file.path)
        keeps_meta = meta is None or (existing is not None and existing.read_bytes() == meta)
        if not file.path.is_file() or (keeps_meta and file.path.read_bytes() == content):
            return []
        return replacement_findings(file.path, file.asset, file.settings, self._projects, meta)

    def stage_meta(self, file: ExportFile, staged: StagedFiles) -> None:
        if file.path in self.metas:
            destination = find_meta(file.path) or file.path.with_name(f"{file.path.name}.meta")
            staged.stage(destination).write_bytes(self.metas[file.path])


def _importer_setup(file: ExportFile, human: Mapping[str, str], model_meta: bytes | None) -> ImporterSetup:
    settings, facts = file.settings, file.settings.importer_facts
    has_bones = any(node.kind == "bone" for node in file.asset.nodes)
    # A model that the team has made a Humanoid in Unity stays one.
    is_generic = has_bones and settings.rig != "as-is" and not (facts and facts.is_humanoid)
    return ImporterSetup(
        file.path.name,
        "humanoid" if has_bones and settings.rig == "humanoid" else "generic" if is_generic else "none",
        human,
        model_meta,
        _root_motion_node(file.with_clips),
        unlisted_take=bind_pose_take(file.asset),
        keep_axes_and_scale=settings.match or settings.stock is not None,
    )


def _root_motion_node(asset: Asset) -> str | None:
    """The topmost node that travels in a clip which is marked for root motion."""
    curves = (curve for clip in asset.clips if clip.root_motion for curve in clip.curves if curve.channel == "position")
    travelling = [curve.target for curve in curves if curve.values.max() - curve.values.min() > 1e-4]
    return asset.nodes[min(travelling)].name if travelling else None
