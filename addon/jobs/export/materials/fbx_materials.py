"""Gives a model the materials that its FBX holds, with their images where they are going to be."""

from typing import Any

from ....asset import Image, Material
from ....asset.materials import Surface
from ....prepare.materials.images import WHITE, SlotImage, without_maps_of
from ....prepare.materials.packing import PackingError
from ....prepare.materials.phong import phong_images, with_phong
from ....steps import Steps
from ...plan.export_plan import PlannedModel
from ...plan.textures import has_no_path_choice
from .image_metas import ImageNeed
from .model_images import ModelImages, PlacedImage
from .shared_files import ModelExport


class FbxMaterials:
    def __init__(self, plan: PlannedModel, export: ModelExport, images: ModelImages) -> None:
        self._plan, self._export, self._images = plan, export, images
        self._old = plan.existing.fbx(plan.path)

    def finished(self, material: Material, surface: Surface, is_remapped: bool) -> Steps[Material]:
        """The material with its Phong values and its textures. `is_remapped` if a `.mat` takes its place in Unity."""
        if not is_remapped:
            # The image itself must be bright, since the curves multiply it.
            for name in material.dark_keyed_maps:
                color = getattr(surface, name)
                bright: Any = {name: color._replace(factor=WHITE) if color.map else color}
                surface = surface._replace(**bright)
        referred: dict[Image, Image] = {}
        for slot in phong_images(surface, is_remapped).values():
            if slot.image in referred:
                continue
            if (image := (yield from self._referred(slot))) is None:
                reduced = without_maps_of(surface, self._images.lost(slot.sources))
                return (yield from self.finished(material, reduced, is_remapped))
            referred[slot.image] = image
            if not is_remapped and (placed := self._images.placed.get(slot.image)) and not placed.is_as_in_blender:
                self._images.note_changed(material.name, surface, slot.sources)
        material = with_phong(material, surface, is_remapped)
        return material._replace(
            textures=tuple(texture._replace(image=referred[texture.image]) for texture in material.textures),
            is_marked_pbr=material.is_marked_pbr and not self._was_unmarked_metal(material.name),
        )

    def _referred(self, slot: SlotImage) -> Steps[Image | None]:
        """The image as the FBX refers to it. None for a packed one that cannot be made."""
        image, images = slot.image, self._images
        if image.packing is not None and not images.can_place(image):
            return None
        placed = images.placed.get(image)
        if not has_no_path_choice(self._plan.settings):
            return (yield from self._referred_by_choice(image, placed))
        placed = placed or (yield from images.place(image, ImageNeed(slot.use), for_mat=False))
        if image.packing is not None and not placed.exists:
            return None
        return image._replace(path=images.reference_to(placed), content=None, packing=None)

    def _referred_by_choice(self, image: Image, placed: PlacedImage | None) -> Steps[Image | None]:
        staged = self._export.staged
        if image.packing is not None and placed is not None and placed.exists:
            image = image._replace(content=staged.current(placed.path).read_bytes(), packing=None)
        try:
            image, copy = yield from self._plan.textures.refer_to(image, self._plan.path, self._old.asset, staged)
        except PackingError as error:
            self._images.failures[error.source] = str(error)
            return None
        self._images.paths.update([copy] if copy else ())
        return image

    def _was_unmarked_metal(self, name: str) -> bool:
        """Marking it now would give it another shader and another look, though nothing has changed in Blender."""
        materials = self._old.asset.materials if self._old.asset and self._plan.settings.match else ()
        old = next((material for material in materials if material.name == name), None)
        if old is None or old.is_marked_pbr or any(link.name == name for link in self._old.project_record.materials):
            return False
        return old.metallic > 0 or any(texture.use == "metallic" for texture in old.textures)
