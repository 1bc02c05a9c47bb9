"""Lists the materials of the last export in its summary, each with a small picture."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy.utils.previews

from ...report.material_picture import SIZE, ball_pixels
from ...report.materials import material_remark, materials_title
from ...results import ExportedMaterial
from ..common.state import unsaved
from ..common.widgets import wrapped_label

_MOST_ROWS = 6


@dataclass
class _Pictures:
    """Blender's previews, by a digest of the swatch that each is drawn from."""

    previews: Any = None


def draw_materials(layout: Any, context: Any, materials: Sequence[ExportedMaterial]) -> None:
    wrapped_label(layout, context, f"{materials_title(materials)}.", "MATERIAL")
    for material in materials[:_MOST_ROWS]:
        row = layout.row()
        row.template_icon(icon_value=_icon_of(material), scale=1.6)
        texts = row.column(align=True)
        texts.scale_y = 0.8
        texts.label(text=material.name, translate=False)
        faint = texts.row()
        faint.active = False
        faint.label(text=_state_of(material), translate=False)


def draw_material_menu(layout: Any, materials: Sequence[ExportedMaterial]) -> None:
    for material in materials:
        text = f"{material.name}: {material.fidelity}; {material_remark(material)}"
        layout.label(text=text, icon_value=_icon_of(material), translate=False)


def forget_pictures() -> None:
    """Blender keeps a preview until it is told to let go."""
    pictures = unsaved[_Pictures]
    if pictures.previews is not None:
        bpy.utils.previews.remove(pictures.previews)
    pictures.previews = None


def _state_of(material: ExportedMaterial) -> str:
    is_unproven = material.difference is None and material.fidelity != "approximate"
    return material.fidelity.capitalize() + ", not proven" * is_unproven


def _icon_of(material: ExportedMaterial) -> int:
    """0, which shows nothing, for a material that has no picture."""
    if not material._swatch:
        return 0
    pictures = unsaved[_Pictures]
    if pictures.previews is None:
        pictures.previews = bpy.utils.previews.new()
    key = hashlib.sha256(material._swatch.encode()).hexdigest()
    if key not in pictures.previews:
        pixels = ball_pixels(material._swatch)[::-1] / 255
        # Blender draws previews as premultiplied.
        pixels[..., :3] *= pixels[..., 3:]
        preview = pictures.previews.new(key)
        preview.image_size, preview.icon_size = (SIZE, SIZE), (SIZE // 2, SIZE // 2)
        preview.image_pixels_float, preview.icon_pixels_float = pixels.ravel(), pixels[::2, ::2].ravel()
    return int(pictures.previews[key].icon_id)
