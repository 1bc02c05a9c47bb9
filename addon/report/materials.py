"""What the reports and the export's summary say about materials."""

from collections import Counter
from collections.abc import Sequence

from ..findings import names_text
from ..results import ExportedMaterial, Result
from .wording import counted

_FURTHEST_FIRST = ("approximate", "baked", "exact")


def materials_of(result: Result) -> list[ExportedMaterial]:
    """Each material once, however many files share it. Those that are furthest from Blender's come first."""
    materials = dict.fromkeys(material for proof in result.proofs for material in proof.materials)
    return sorted(materials, key=lambda one: (_FURTHEST_FIRST.index(one.fidelity), not one.note, one.name.casefold()))


def materials_title(materials: Sequence[ExportedMaterial]) -> str:
    """Such as "3 materials: 2 exact and 1 baked"."""
    counts: Counter[str] = Counter(material.fidelity for material in materials)
    parts = [f"{counts[fidelity]:,} {fidelity}" for fidelity in reversed(_FURTHEST_FIRST) if fidelity in counts]
    return f"{counted(len(materials), 'material')}: {names_text(parts)}"


def material_remark(material: ExportedMaterial) -> str:
    """How near to Blender's the proof found a material, or why it cannot tell."""
    if material.difference is not None:
        return f"at worst {material.difference:.1f} of 255 from Blender"
    if material.fidelity == "approximate":
        return material.note
    return f"not proven: {material.note}"


def proven_materials_sentence(materials: Sequence[ExportedMaterial]) -> str:
    """The worst difference among the materials of one file that were proven. Empty if none was."""
    proven = [(material.fidelity, material.difference) for material in materials if material.difference is not None]
    if not proven:
        return ""
    extent = counted(len(materials), "material")
    if len(proven) < len(materials):
        extent = f"{len(proven):,} of {extent}"
    # Sorting puts the greatest difference of each kind last, which is the one that a dictionary keeps.
    worst = dict(sorted(proven))
    if len(worst) == 1:
        return f"{extent} proven: at worst {max(worst.values()):.1f} of 255 from Blender."
    return f"{extent} proven: at worst {worst['exact']:.1f} of 255 from Blender, and {worst['baked']:.1f} where baked."
