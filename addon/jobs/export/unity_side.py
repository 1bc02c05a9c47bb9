"""What an export does for the Unity project: materials, the Humanoid map, the `.meta`, and what replacing breaks."""

from collections.abc import Collection, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from ...errors import FileError
from ...files.staging import StagedFiles
from ...findings import Finding
from ...prepare.humanoid import map_humanoid
from ...settings.meta import find_meta
from ...unity_project.asset_index import meta_of
from ...unity_project.materials.remaps import with_remaps, without_remaps
from ...unity_project.meta_update import ImporterSetup, updated_meta
from ...unity_project.meta_update.clips import additions_in
from ...unity_project.meta_update.events import WrittenToClips
from ...unity_project.meta_update.project_record import LightmapUvs, ProjectRecord
from ...unity_project.model_meta import ModelMeta
from ...unity_project.references import Projects
from ..diff import ExportedPrefab, replacement_findings
from ..plan.existing import OldFbx, meta_bytes
from ..plan.export_plan import PlannedModel
from ..plan.files import ExportFile
from ..plan.outlines import MetaOutline
from .importer import choices_of, has_bones, importer_findings, importer_setup, namesake_findings, over_old_file
from .materials.project_materials import ProjectMaterials, WrittenMaterials
from .materials.shared_files import ModelExport
from .prefabs import ColliderPrefabs, prefab_paths_beside
from .props import generate_switch, lightmap_findings, lightmap_uvs_for


class _Meta(NamedTuple):
    """The `.meta` of one file before and after the export, and the findings about its import."""

    old: bytes | None
    new: MetaOutline
    findings: list[Finding]
    additions: Mapping[str, WrittenToClips]
    """The events and curves that exports have given each take, this one included."""


@dataclass
class UnitySide:
    """Serves all files of one export, so that a project is searched only once.

    For each model, the export calls `set_up` before writing its FBX files, `breaks` after that, and
    `confirm` once it is sure that they will replace the old ones.
    """

    corrections: Mapping[str, str]
    """The rows of the Humanoid map that the artist has set."""
    humanoid: dict[str, str] | None = None
    humanoid_findings: list[Finding] = field(default_factory=list)
    _metas: dict[Path, _Meta] = field(default_factory=dict)
    """By the path of the FBX."""
    _parsed: dict[Path, tuple[ModelMeta, ModelMeta]] = field(default_factory=dict)
    """The old and the new `.meta` of the files that are between `set_up` and `breaks`."""
    materials: ProjectMaterials = field(default_factory=lambda: ProjectMaterials(Projects()))
    written_materials: dict[Path, WrittenMaterials] = field(default_factory=dict)
    """By the path of the model."""
    _exported_prefabs: dict[Path, ExportedPrefab | None] = field(default_factory=dict)
    _lightmap_uvs: dict[Path, LightmapUvs | None] = field(default_factory=dict)

    @cached_property
    def _prefabs(self) -> ColliderPrefabs:
        return ColliderPrefabs(self.materials.projects)

    def set_up(
        self, plan: PlannedModel, files: Sequence[ExportFile], models: Collection[Path], staged: StagedFiles
    ) -> Generator[str, None, list[ExportFile]]:
        """Stage what belongs beside a model and its clip files. Return them with their materials and import settings.

        `models` are the paths of all models that are exported along with this one.
        """
        model, *clip_files = files
        export = ModelExport(model.path, models, staged)
        asset, self.written_materials[model.path] = yield from self.materials.set_up(plan, model.asset, export)
        model = replace(model, asset=asset)
        human = self._humanoid_map(plan, model)
        gains_clip_files = bool(clip_files) and not any(file.path.is_file() for file in clip_files)
        setup = replace(importer_setup(model, human, plan.project), gains_clip_files=gains_clip_files)
        old_fbx, has_meta = plan.existing.fbx(model.path), plan.existing.meta(model.path).content is not None
        lightmap_uvs = self._lightmap_uvs[model.path] = lightmap_uvs_for(model, old_fbx, has_meta)
        setup = replace(setup, generates_lightmap_uvs=generate_switch(model, lightmap_uvs, old_fbx, has_meta))
        ready = [self._with_meta(plan, model, setup, staged)]
        _, model_meta = self._parsed[model.path]
        self._exported_prefabs[model.path], found = self._prefabs.set_up(plan, model.asset, model_meta, export)
        self._metas[model.path].findings.extend([*found, *lightmap_findings(model, lightmap_uvs)])
        for file in clip_files:
            setup = replace(importer_setup(file, human, plan.project), avatar_source=model_meta)
            ready.append(self._with_meta(plan, file, setup, staged))
        return ready

    def record(self, file: ExportFile) -> ProjectRecord:
        """What the file's header notes of this work, for the next export."""
        is_animated = file.asset.clips or has_bones(file.asset)
        choices = choices_of(file) if file.settings.meta and is_animated else None
        looping = frozenset(clip.name for clip in file.asset.clips if clip.loop)
        additions = self._metas[file.path].additions
        if (written := self.written_materials.get(file.path)) is None:
            return ProjectRecord(choices, looping=looping, additions=additions)
        return ProjectRecord(
            choices,
            written.copies,
            looping,
            written.links,
            written.image_guids,
            self._lightmap_uvs[file.path],
            additions,
        )

    def breaks(self, file: ExportFile, old: OldFbx, is_changed: bool) -> list[Finding]:
        """What Unity would lose if the file replaced the `old` one. `is_changed` says that their bytes differ."""
        before, after = self._parsed.pop(file.path)
        if not is_changed and after is before:
            return []
        if (written := self.written_materials.get(file.path)) and written.unedited_and_gone:
            before = without_remaps(before, written.unedited_and_gone)
        updated = after if file.settings.meta else None
        prefab = self._exported_prefabs.get(file.path)
        return replacement_findings(old, before, file.asset, updated, file.settings, self.materials.projects, prefab)

    def confirm(self, file: ExportFile, staged: StagedFiles) -> None:
        """Guard the `.meta` of a file that is not held back against changes made meanwhile."""
        if file.settings.meta:
            staged.guard(meta_path(file.path), partial(_refuse_if_changed, file.path, self._metas[file.path].old))

    def findings_of(self, file: ExportFile) -> list[Finding]:
        return self._metas[file.path].findings

    def new_meta(self, file: ExportFile) -> MetaOutline:
        return self._metas[file.path].new

    def collider_prefab_of(self, model: ExportFile) -> Path | None:
        """The prefab variant that holds the model's colliders, if it has any."""
        prefab = self._exported_prefabs[model.path]
        return prefab.path if prefab and any(node.collider for node in model.asset.nodes) else None

    def files_beside(self, model: ExportFile) -> set[Path]:
        """The `.mat` files, images and prefabs that the export of a model depends on, with their `.meta` files."""
        prefab = self._exported_prefabs[model.path]
        prefabs = {prefab.path} if prefab else set()
        if prefab or (model.settings.meta and any(node.collider for node in model.asset.nodes)):
            prefabs.update(prefab_paths_beside(model.path))
        return {*self.written_materials[model.path].files, *prefabs, *map(meta_of, prefabs)}

    def uses_in_project(self, model: Path, guid: str | None) -> tuple[set[int], bool]:
        """The IDs of the model's objects that the project's assets refer to, and whether any could not be searched."""
        project = self.materials.projects.holding(model) if guid else None
        return (project.used_ids(guid), bool(project.skipped)) if project and guid else (set(), False)

    def _humanoid_map(self, plan: PlannedModel, model: ExportFile) -> dict[str, str]:
        if model.settings.rig != "humanoid" or not has_bones(model.asset):
            return {}
        human, problems = map_humanoid(model.asset, self.corrections, plan.existing.meta(model.path).parsed.human)
        self.humanoid = self.humanoid or human
        self.humanoid_findings += problems
        return human

    def _with_meta(self, plan: PlannedModel, file: ExportFile, setup: ImporterSetup, staged: StagedFiles) -> ExportFile:
        """Stage the file's new `.meta`, and return the file with the importer's settings from that."""
        old, before = plan.existing.meta(file.path)
        new, after = old, before
        old_fbx = plan.existing.fbx(file.path)
        # Without a .meta, Unity has never imported the old file, so no setting was made for its contents.
        old_asset = old_fbx.asset if old else None
        written = self.written_materials.get(file.path)
        additions = old_fbx.project_record.additions
        if file.settings.meta:
            setup = over_old_file(setup, file, old_asset, old_fbx)
            new = updated_meta(before, file.asset, setup)
            if written and written.remaps:
                new = with_remaps(new, {name: placed.guid for name, placed in written.remaps.items()})
            if new != old:
                staged.stage(meta_path(file.path), for_model=file.path).write_bytes(new)
            after = before if new == old else ModelMeta.of_bytes(new)
            file = replace(file, settings=replace(file.settings, **after.values))
            additions = additions_in(after, file.asset, setup)
        found = list(importer_findings(file, after, old_asset)) if new else []
        found += namesake_findings(file, after, additions) if file.settings.meta else ()
        found += written.findings if written else ()
        self._metas[file.path] = _Meta(old, MetaOutline.of(new, after), found, additions)
        self._parsed[file.path] = before, after
        return file


def meta_path(model: Path) -> Path:
    return find_meta(model) or meta_of(model)


def _refuse_if_changed(model: Path, meta: bytes | None) -> None:
    if meta_bytes(model) != meta:
        raise FileError(
            f"{model.name}.meta changed during the export, as when Apply is pressed in Unity. "
            "It and the model were left as they are; export again"
        )
