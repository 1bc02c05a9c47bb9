"""Checks that each key and form of value in True Up's materials, image settings and remaps is one that Unity writes.

It writes samples for every pipeline and kind of surface, and looks for each of their lines in the files that Unity
wrote below the given folders. A material's lines count only in a material of the same shader. Switches, modes, keywords
and references to shaders and scripts must occur with the very value; names, amounts and other GUIDs only in their form.
The exit status is 1 if one is not found.
"""

import argparse
import re
import sys
from collections import Counter
from itertools import product
from pathlib import Path

from trueup.asset.materials import ColorInput, ImageUse, Surface, ValueInput
from trueup.errors import SettingsError
from trueup.files.meta_text import MetaText
from trueup.prepare.materials.unity_shaders import shader_values
from trueup.unity_project.materials.asset_meta import AssetMeta, MaterialNote
from trueup.unity_project.materials.mat_update import new_material
from trueup.unity_project.materials.pipeline import Rendering
from trueup.unity_project.materials.remaps import with_remaps
from trueup.unity_project.materials.shaders import LIT_SHADERS, for_pipeline
from trueup.unity_project.materials.texture_meta import new_texture_meta

GUID = "ab" * 16
RENDERINGS = (
    Rendering("built-in", False, 0, (2019, 4, 1)),
    Rendering("built-in", True, 0, (2022, 3, 0)),
    Rendering("urp", True, 10, (6000, 0, 55)),
    Rendering("hdrp", True, 11, (2020, 3, 0)),
    Rendering("hdrp", True, 13, (6000, 3, 0)),
)
PATTERNS = ("*.mat", "*.mat.meta", "*.png.meta", "*.fbx.meta", "*.asset.meta", "*.shader.meta")
SLOTS = ("_BaseMap", "_MetallicGlossMap", "_BumpMap", "_EmissionMap", "_OcclusionMap")
AMOUNT = re.compile(
    r"_(Metallic|Glossiness|Smoothness|\w*Scale|\w*Cutoff|\w+Remap(Min|Max)|\w+Strength|\w+Weight)|maxTextureSize"
)
NUMBER = re.compile(r"(?<=: )-?\d*\.?\d+(e-?\d+)?(?=[,}])")


def samples():
    """The text of each kind of file that an export writes."""
    modes = ("opaque", "cutout", "blend", "glass")
    for rendering, mode, is_two_sided, is_full in product(RENDERINGS, modes, (False, True), (False, True)):
        surface = Surface(alpha=ValueInput(0.5), alpha_mode=mode, is_two_sided=is_two_sided, specular=0.5 * is_full)
        surface = surface._replace(emission=ColorInput((2.0 * is_full, 0.0, 0.0)))
        guids = {for_pipeline(slot, rendering.pipeline): GUID for slot in SLOTS if is_full}
        yield new_material("Wood", shader_values(surface, rendering, guids), rendering).text
    MaterialNote("Wood", "", {}, {}).write_to(meta := AssetMeta.new(GUID))
    yield bytes(meta).decode()
    uses = product(
        ("color", "data", "normal"), ("repeat", "clamp", "mirror"), (False, True), ("unused", "transparency")
    )
    for use, editor in product(uses, ((2018, 4, 0), (2022, 3, 0))):
        yield bytes(new_texture_meta(GUID, ImageUse(*use), editor)).decode()
    model_meta = f"guid: {GUID}\nModelImporter:\n  externalObjects: {{}}\n  meshes:\n    globalScale: 1\n"
    yield with_remaps(model_meta.encode(), {"Wood": GUID}).decode()


def forms_in(text):
    """Each line of a file as its shader's pipeline, if it has one, the path of its key and the form of its value."""
    flat = " ".join(text.split())
    pipeline = next((name for name, shader in LIT_SHADERS.items() if shader in flat), "")
    for part in re.split(r"(?m)^--- .*$", text):
        pending = [("", entry) for entry in MetaText(part).root.children]
        while pending:
            above, entry = pending.pop()
            path = f"{above}/{entry.key}"
            pending += ((path, child) for child in entry.children)
            if not entry.children:
                yield pipeline, path, form_of(entry.key, entry.text())


def form_of(key, value):
    if key in ("m_Shader", "m_Script") or not value:
        return value
    if key in ("m_Name", "name", "userData", "guid"):
        return "JSON" if value.startswith("{") else "text"
    if AMOUNT.fullmatch(key):
        return "number"
    if "guid" in value:
        return re.sub(r"guid: \w{32}", "guid: GUID", value)
    return value if "fileID" in value else NUMBER.sub("number", value)


def separate_forms(text):
    """The same, with each keyword of an older material on its own, as a newer one lists it."""
    for pipeline, path, form in forms_in(text):
        if path.endswith("m_ShaderKeywords") and form:
            yield pipeline, path, "keywords"
            yield from ((pipeline, "/Material/m_ValidKeywords/-", keyword) for keyword in form.split())
        elif path.endswith("userData"):
            yield "", "userData of any importer", form
        else:
            yield pipeline, path, form


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", help="Unity projects that True Up has not written to")
    written = {form for text in samples() for form in separate_forms(text)}
    seen, files = set(), Counter()
    for folder, pattern in product(parser.parse_args().folders, PATTERNS):
        for path in filter(Path.is_file, folder.rglob(pattern)):
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            if '"trueup"' not in text and '"trueup"' not in _note_beside(path):
                try:
                    seen.update(separate_forms(text))
                    files[pattern] += 1
                except SettingsError:
                    files["unreadable"] += 1
    print(", ".join(f"{count} {pattern}" for pattern, count in files.items()) or "no files")
    print(f"{len(written & seen)} of {len(written)} forms occur in them")
    for pipeline, path, form in sorted(written - seen):
        print(f"  not found: {pipeline} {path}: {form}")
    return int(bool(written - seen))


def _note_beside(path):
    meta = path.with_name(f"{path.name}.meta")
    return meta.read_text(encoding="utf-8", errors="replace") if meta.is_file() else ""


if __name__ == "__main__":
    sys.exit(main())
