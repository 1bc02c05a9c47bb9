"""Gives the materials of one model their `.mat` files."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from .... import rules
from ....asset.materials import Surface
from ....findings import Finding, names_text
from ....prepare.materials.images import without_maps_of
from ....prepare.materials.unity_shaders import inputs_of, shader_images, shader_values
from ....steps import Steps
from ....unity_project.materials.asset_meta import MaterialNote
from ....unity_project.materials.mat_text import as_stored
from ....unity_project.materials.pipeline import Rendering
from ....unity_project.meta_update.project_record import MaterialLink
from .image_folder import source_digest
from .image_metas import ImageNeed
from .material_folder import MaterialFolder, OurMaterial, PlacedMaterial
from .model_images import ModelImages, PlacedImage
from .remap_choice import RemapChoice
from .shared_files import ModelExport, file_stem

_MOST_NAMES = 4


class MatFiles:
    """Writes the `.mat` files of one model, and collects the results by the materials' names in the FBX."""

    def __init__(
        self,
        export: ModelExport,
        rendering: Rendering,
        folder: MaterialFolder,
        choice: RemapChoice,
        images: ModelImages,
    ) -> None:
        self._export, self._rendering, self._folder = export, rendering, folder
        self._choice, self._images = choice, images
        self.remaps: dict[str, PlacedMaterial] = {}
        self.links: dict[str, MaterialLink] = {}
        self.taken_over: set[str] = set()
        """The materials that someone has remapped by hand to the `.mat` of another scene's material."""
        self.findings: list[Finding] = []

    def unedited_and_gone(self, names: Collection[str]) -> frozenset[str]:
        """The materials that the model had besides these, and whose `.mat` holds nobody's work."""
        gone = {name: self._folder.linked(link) for name, link in self._choice.links.items() if name not in names}
        return frozenset(name for name, old in gone.items() if old is None or not old.is_edited())

    def write(self, name: str, surface: Surface) -> Steps[None]:
        """Stage the `.mat` of one material, with its images."""
        folder, link = self._folder, self._choice.links.get(name)
        old = folder.linked(link) if link else None
        # An unsaved scene has no name, so its materials count as their model's.
        blend_file = Path(surface.blend_file or self._export.path)
        identity = f"{surface.source or name}|{surface.baked_for}|{surface.fitted_to}"
        source = source_digest(blend_file, folder.assets.project, identity)
        wanted = yield from self._note_for(name, surface, source, old)
        is_unchanged = old is not None and old.note.has_values_of(wanted)
        if link and name in self._choice.guessed and link.source != source and not is_unchanged:
            self.taken_over.add(name)
            return
        words = dict.fromkeys(filter(None, (surface.source or name, surface.baked_for)))
        stem = file_stem("_".join(words), "Material")
        placed = self.remaps[name] = folder.place(wanted, stem, link, self._rendering, self._export)
        if link and is_unchanged and name not in self._choice.guessed:
            # The FBX then stays the same when the .blend is saved under another name.
            source = link.source
        file_name = link.file_name if link and link.guid == placed.guid else placed.path.name
        self.links[name] = MaterialLink(name, file_name, placed.guid, source)
        for key in placed.changed_in_unity:
            self._images.changed_in_unity.setdefault(name, set()).update(inputs_of(key, self._rendering.pipeline))
        self.findings += _mat_findings(name, placed, old)

    def _note_for(self, name: str, surface: Surface, source: str, old: OurMaterial | None) -> Steps[MaterialNote]:
        """Place the material's images, and return its properties. A lost image leaves the earlier one in use."""
        guids, uses = {}, {}
        for slot, (image, use, sources) in shader_images(surface, self._rendering).items():
            earlier = str(old.note.values.get(slot, "")) if old else ""
            was_used_alike = old is not None and old.note.image_uses.get(slot) == list(use)
            may_change = partial(self._folder.is_only_user_of_image, old, source, self._export)
            placed = PlacedImage(Path(), exists=False)
            if self._images.can_place(image):
                need = ImageNeed(use, earlier if was_used_alike else "", may_change)
                placed = yield from self._images.place(image, need, for_mat=True)
            if not placed.guid and not earlier:
                reduced = without_maps_of(surface, self._images.lost(sources))
                return (yield from self._note_for(name, reduced, source, old))
            if not (placed.guid and placed.is_as_in_blender):
                self._images.note_changed(name, surface, sources)
            guids[slot], uses[slot] = placed.guid or earlier, list(use)
        values = {key: as_stored(value) for key, value in shader_values(surface, self._rendering, guids).items()}
        return MaterialNote(surface.source or name, source, values, uses)


def _mat_findings(name: str, placed: PlacedMaterial, old: OurMaterial | None) -> Iterator[Finding]:
    file_name = placed.path.name
    if placed.damage:
        rule = rules.UNITY_MATERIAL.advising("Restore it from version control, or delete it to have it written anew.")
        message = f"{file_name} cannot be read, so it does not follow the material {name}: {placed.damage}."
        yield rule.graded("warning").finding(message)
    if placed.overruled:
        changed = names_text(sorted({key.partition(".")[0] for key in placed.overruled}), _MOST_NAMES)
        rule = rules.UNITY_MATERIAL.advising(f"To take Blender's, delete {file_name} and export again.")
        yield rule.finding(f"{name} has changed in Blender, but {file_name} keeps what was set in Unity for {changed}.")
    if old is not None and old.guid != placed.guid:
        rule = rules.UNITY_MATERIAL.advising("If they are meant to be one material, export the other models too.")
        message = f"{name} now differs from {old.path.name}, which other models use, so this one uses {file_name}."
        yield rule.finding(message)
