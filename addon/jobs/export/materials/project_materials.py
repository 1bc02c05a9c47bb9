"""Turns the surfaces of a model into its FBX's materials, its images and, in a project, its `.mat` files."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from .... import rules
from ....asset import Asset, Image
from ....asset.materials import Pixels, Surface
from ....errors import SettingsError
from ....findings import Finding, names_text
from ....prepare.materials.unity_shaders import needs_mat
from ....steps import Steps
from ....unity_project.asset_index import AssetIndex, meta_of
from ....unity_project.materials.pipeline import Pipeline, Rendering, read_rendering
from ....unity_project.materials.remaps import remaps_of
from ....unity_project.meta_update.project_record import ImageCopy, MaterialLink
from ....unity_project.project import EditorVersion
from ....unity_project.references import Projects
from ...plan.export_plan import PlannedModel
from .fbx_materials import FbxMaterials
from .image_folder import ImageFolder
from .image_metas import ImageMetas
from .mat_files import MatFiles
from .material_folder import MaterialFolder, PlacedMaterial
from .model_images import ModelImages
from .remap_choice import RemapChoice, choose_remaps
from .shared_files import ModelExport, changed_meanwhile

T = TypeVar("T")

_MOST_NAMES = 4
# Older Editors have another form of an image's `.meta`.
_FIRST_WITH_IMAGE_METAS = (2018, 3, 0)


class WrittenMaterials(NamedTuple):
    """What an export has done for the materials of one model, which go by their names in its FBX."""

    pipeline: Pipeline | None = None
    is_linear: bool = True
    files: frozenset[Path] = frozenset()
    """Each `.mat`, image and `.meta` that the model uses, by the path that it is going to have."""
    remaps: Mapping[str, PlacedMaterial] = {}
    """The `.mat` of each material that has one of True Up's."""
    taken_over: frozenset[str] = frozenset()
    """The materials for which Unity uses a `.mat` that this export has no say in."""
    changed_in_unity: Mapping[str, frozenset[str]] = {}
    """The inputs of each material's surface whose value, image or import settings someone has changed in Unity."""
    unreadable: frozenset[str] = frozenset()
    """The materials of which an image could not be read or baked."""
    findings: Sequence[Finding] = ()
    links: tuple[MaterialLink, ...] = ()
    copies: tuple[ImageCopy, ...] = ()
    image_guids: Mapping[str, str] = {}
    unedited_and_gone: frozenset[str] = frozenset()
    """The materials that the model no longer has, and whose `.mat` holds nobody's work."""


class ProjectMaterials:
    """Serves all models of one export, so that they share their materials and images."""

    def __init__(self, projects: Projects) -> None:
        self.projects = projects
        self._failures: dict[Pixels, str] = {}
        """Why an image could not be decoded or baked."""
        self._assets_of, self._rendering_of = cache(AssetIndex), cache(_rendering_or_problem)
        self._image_folder, self._image_metas = cache(ImageFolder), cache(ImageMetas)
        self._material_folder = cache(MaterialFolder)
        self._choices: dict[Path, RemapChoice] = {}
        self._remaps_when_chosen: dict[Path, dict[str, str]] = {}

    def choice_for(self, plan: PlannedModel) -> RemapChoice:
        """Which of the model's materials get a `.mat`. This is known before the scene is read."""
        if plan.path not in self._choices:
            assets, remaps = self._assets_for(plan), remaps_of(plan.existing.meta(plan.path).parsed)
            if assets and isinstance(self.rendering(plan), Rendering):
                choice = choose_remaps(plan, self._material_folder(plan.path.parent, assets), self.projects)
            else:
                choice = RemapChoice({}, frozenset(filter(remaps.get, remaps)), adds_remaps=False)
            self._choices[plan.path], self._remaps_when_chosen[plan.path] = choice, remaps
        return self._choices[plan.path]

    def set_up(
        self, plan: PlannedModel, asset: Asset, export: ModelExport
    ) -> Generator[str, None, tuple[Asset, WrittenMaterials]]:
        """Stage the files that the model's materials need, and return the asset as its FBX is to have it."""
        choice, assets, images = self.choice_for(plan), self._assets_for(plan), self._images_for(plan, export)
        surfaces = {material.name: material.surface for material in asset.materials if material.surface}
        shown = {name for node in range(len(asset.nodes)) for name in asset.material_order(node)}
        images.protect(file for surface in surfaces.values() for file in _source_files(surface))
        written = WrittenMaterials(taken_over=choice.taken_over)
        links = {link.name: link for link in plan.existing.fbx(plan.path).project_record.materials}
        findings: list[Finding] = []

        rendering = self.rendering(plan)
        if assets and isinstance(rendering, Rendering):
            mats = MatFiles(export, rendering, self._material_folder(plan.path.parent, assets), choice, images)
            # Unity is only known to make curves of a material's keys while that material is inside the model.
            shown -= {material.name for material in asset.materials if material.keyed} - choice.links.keys()
            for name in (name for name in surfaces if name in shown and choice.gets_mat(name)):
                yield from _doing(f"Making the material {name}", mats.write(name, surfaces[name]))
            written = written._replace(
                pipeline=rendering.pipeline,
                is_linear=rendering.is_linear,
                remaps=mats.remaps,
                taken_over=choice.taken_over | mats.taken_over,
                unedited_and_gone=mats.unedited_and_gone(surfaces),
            )
            links = {name: link for name, link in choice.links.items() if name not in choice.guessed} | mats.links
            embedded = () if choice.is_legacy else shown - mats.remaps.keys() - written.taken_over
            findings += [
                *mats.findings,
                *_embedded_findings(plan, [name for name in embedded if needs_mat(surfaces[name])]),
            ]
        elif isinstance(rendering, Finding) and shown:
            findings.append(rendering)

        remapped = {*written.remaps, *(() if choice.is_legacy else written.taken_over)}
        fbx, materials = FbxMaterials(plan, export, images), list(asset.materials)
        # An image whose file is missing must not take the name of one that is there, so it comes last.
        for index, material in sorted(enumerate(materials), key=lambda pair: self._has_lost_an_image(pair[1].surface)):
            if material.surface:
                steps = fbx.finished(material, material.surface, material.name in remapped)
                materials[index] = yield from _doing(f"Making the material {material.name}", steps)

        # Baking leaves time enough for someone to remap a material in Unity.
        if written.remaps and remaps_of(plan.existing.meta(plan.path).parsed) != self._remaps_when_chosen[plan.path]:
            raise changed_meanwhile(meta_of(plan.path))
        written = written._replace(
            unreadable=frozenset(name for name, surface in surfaces.items() if self._has_lost_an_image(surface)),
            findings=[*findings, *self._failure_findings(surfaces)],
            links=tuple(sorted(link for name, link in links.items() if name in surfaces)),
        )
        return replace(asset, materials=tuple(materials)), _with_images(written, images, plan)

    def may_follow_uses(self, plan: PlannedModel, asset: Asset) -> bool:
        """Whether the model might get other materials if the project's assets used it in another way."""
        choice = self._choices[plan.path]
        is_baked = any(material.surface and material.surface.baked_for for material in asset.materials)
        is_restricted = bool(choice.embedded) or not choice.adds_remaps
        return isinstance(self.rendering(plan), Rendering) and (is_restricted or is_baked)

    def _assets_for(self, plan: PlannedModel) -> AssetIndex | None:
        return self._assets_of(plan.project.folder) if plan.project else None

    def _images_for(self, plan: PlannedModel, export: ModelExport) -> ModelImages:
        assets, metas = self._assets_for(plan), None
        editor = plan.project.editor if plan.project else None
        if assets and _wants_mat_files(plan) and (editor is None or editor >= _FIRST_WITH_IMAGE_METAS):
            metas = self._image_metas(editor)
        return ModelImages(export, self._image_folder(plan.path.parent, assets), metas, self._failures)

    def rendering(self, plan: PlannedModel) -> Rendering | Finding | None:
        """How the model's `.mat` files are to be written. Where it gets none, a finding if the artist expects them."""
        assets = self._assets_for(plan)
        if plan.project and assets and _wants_mat_files(plan):
            return self._rendering_of(assets, plan.project.editor)
        if plan.settings.materials != "unity":
            return None
        cause = "its .meta is not written" if assets else "it is not in a Unity project"
        rule = rules.UNITY_MATERIAL.advising("Export it into a project's Assets, with its .meta.")
        return rule.finding(f"{plan.path.name} gets no .mat files, because {cause}.")

    def _has_lost_an_image(self, surface: Surface | None) -> bool:
        sources = [used.pixels for used in surface.maps.values()] if surface else []
        return any(source in self._failures or not source.digest() for source in sources)

    def _failure_findings(self, surfaces: Mapping[str, Surface]) -> Iterator[Finding]:
        for name, surface in surfaces.items():
            for used in surface.maps.values():
                if cause := self._failures.get(used.pixels):
                    rule = rules.MISSING_TEXTURE.advising("Mend that, and export again.")
                    yield rule.finding(f"A map of the material {name} could not be made. {cause.rstrip('.')}.")


def _with_images(written: WrittenMaterials, images: ModelImages, plan: PlannedModel) -> WrittenMaterials:
    record, copies = plan.existing.fbx(plan.path).project_record, set(images.copies)
    if any(link.name not in written.remaps for link in written.links):
        # A `.mat` that this export leaves alone is still the model's, and so are that file's images.
        placed = {copy.file_name for copy in copies}
        copies.update(copy for copy in record.images if copy.file_name not in placed)
    guids = {**record.image_guids, **images.guids}
    files = {*images.paths, *(placed.path for placed in written.remaps.values())}
    return written._replace(
        files=frozenset({*files, *map(meta_of, files)}),
        changed_in_unity={name: frozenset(inputs) for name, inputs in images.changed_in_unity.items()},
        copies=tuple(sorted(copies)),
        image_guids={copy.file_name: guids[copy.file_name] for copy in copies if copy.file_name in guids},
    )


def _embedded_findings(plan: PlannedModel, names: list[str]) -> Iterator[Finding]:
    """For the materials that stay inside the model, and that a `.mat` would show better."""
    if not names:
        return
    message = (
        f"The project uses the materials inside {plan.path.name}, so no .mat takes their place. "
        f"With .mat files, {names_text(sorted(names), _MOST_NAMES)} would look more as in Blender."
    )
    if plan.settings.materials == "unity":
        rule = rules.UNITY_MATERIAL.advising("In Unity, assign other materials where these are used directly.")
    else:
        advice = "To give it .mat files, which may change how it looks, export with --materials unity."
        rule = rules.UNITY_MATERIAL.advising_options(advice, materials="unity")
    yield rule.finding(message)


def _wants_mat_files(plan: PlannedModel) -> bool:
    """A `.mat` is of no use without a remap, which lies in the model's `.meta`."""
    return plan.settings.materials != "fbx" and plan.settings.meta is True


def _rendering_or_problem(assets: AssetIndex, editor: EditorVersion | None) -> Rendering | Finding:
    try:
        return read_rendering(assets, editor)
    except SettingsError as error:
        message = f"The project's render pipeline is unknown, so no .mat files are written or updated: {error}."
        return rules.PROJECT_SETTINGS.finding(message)


def _source_files(surface: Surface) -> Iterator[Image]:
    return (used.pixels.file for used in surface.maps.values() if used.pixels.file)


def _doing(description: str, steps: Steps[T]) -> Generator[str, None, T]:
    """Run the steps, and yield the description between them."""
    with closing(steps):
        while True:
            try:
                next(steps)
            except StopIteration as end:
                return end.value
            yield description
