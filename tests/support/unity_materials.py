"""Projects on each render pipeline, and ways to read and edit their materials that share no code with ours."""

import re

import numpy as np

from trueup.asset.materials import Image, UnreadableImageError

from .new_projects import new_project

PIPELINES = ("built-in", "urp", "hdrp")
SCRIPTS = {"urp": "bf2edee5c58d82540a51f03df9d42094", "hdrp": "0cf1dab834d4ec34195b920ea7bbf9ec"}
PIPELINE_GUID = "cd" * 16
YAML = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n--- !u!1 &1\n"


def pipeline_project(folder, pipeline="urp", is_linear=True, editor="2022.3.10f1"):
    """A new project. Returns its Assets folder."""
    assets = new_project(folder, editor)
    set_pipeline(assets, pipeline)
    write_settings(assets, "ProjectSettings", f"PlayerSettings:\n  m_ActiveColorSpace: {int(is_linear)}\n")
    return assets


def set_pipeline(assets, pipeline):
    reference = "{fileID: 0}"
    if pipeline != "built-in":
        reference = write_pipeline_asset(assets / "Pipeline.asset", SCRIPTS[pipeline])
    write_settings(assets, "GraphicsSettings", f"GraphicsSettings:\n  m_CustomRenderPipeline: {reference}\n")


def write_pipeline_asset(path, script, guid=PIPELINE_GUID):
    """Returns a reference to it, which runs over two lines as Unity's often do."""
    path.write_text(f"{YAML}MonoBehaviour:\n  m_Script: {{fileID: 11500000, guid: {script}, type: 3}}\n")
    meta_of(path).write_text(f"fileFormatVersion: 2\nguid: {guid}\n")
    return f"{{fileID: 11400000, guid: {guid},\n      type: 2}}"


def write_settings(assets, name, text):
    path = assets.parent / "ProjectSettings" / f"{name}.asset"
    path.write_text(YAML + text)
    return path


def meta_of(path):
    return path.with_name(f"{path.name}.meta")


def guid_of(path):
    return re.search(r"^guid: (\w+)", meta_of(path).read_text(), re.MULTILINE)[1]


def asset_with(guid, folder):
    assets = next(above for above in (folder, *folder.parents) if above.name == "Assets")
    (path,) = [meta.with_suffix("") for meta in assets.rglob("*.meta") if guid_of(meta.with_suffix("")) == guid]
    return path


def remapped(model):
    """The path of the `.mat` for each material's name, as the model's `.meta` spells it."""
    rows = re.findall(r"name: (.*)\n +second: \{fileID: 2100000, guid: (\w+)", meta_of(model).read_text())
    return {name: asset_with(guid, model.parent) for name, guid in rows}


def setting(text, key):
    """The value of the first key of that name: a number, a tuple of them, or else its text."""
    value = re.search(rf"^[ -]*{key}: ?(.*)$", text, re.MULTILINE)[1].strip()
    if re.fullmatch(r"\{\w: .*\}", value):
        return tuple(float(number) for number in re.findall(r": ([^,}]+)", value))
    return float(value) if re.fullmatch(r"[-\d.]+", value) else value


def keywords(text):
    return set(re.findall(r"(?<!\w)_[A-Z_]{4,}\b(?!:)", text))


def texture(mat, name):
    """The path of the image in a texture property of the `.mat` at this path, or None."""
    found = re.search(rf"- {name}:\s+m_Texture: \{{fileID: 2800000, guid: (\w+)", mat.read_text())
    return found and asset_with(found[1], mat.parent)


def edited(text, **values):
    for key, value in values.items():
        text, count = re.subn(rf"(?m)^([ -]*{key}:).*$", rf"\g<1> {value}", text, count=1)
        assert count == 1, key
    return text


def edit(path, **values):
    path.write_text(edited(path.read_text(), **values))


def move(path, new_path):
    """As Unity moves or renames an asset: with its `.meta`."""
    new_path.parent.mkdir(parents=True, exist_ok=True)
    meta_of(path).rename(meta_of(new_path))
    return path.rename(new_path)


def as_unity_saves(text):
    """With more properties, other last digits, long lines broken, another opaque queue and Windows' line ends."""
    text = text.replace("    m_Floats:\n", "    m_Ints: []\n    m_Floats:\n    - _ZZZ: 1\n    - _AddedByUnity: .5\n")
    text = re.sub(r"(?<=[rgb]: )0\.\d+", lambda number: f"{float(number[0]) - 4e-8:.7e}", text)
    text = re.sub(r"(guid: \w{32},) ", r"\1\n          ", text).replace("RenderQueue: -1", "RenderQueue: 2000")
    return text.replace("\n", "\r\n")


class ArrayPixels:
    """The `Pixels` of an array of RGBA rows, or of an image that cannot be read if there is none."""

    def __init__(self, rows, path=None, name="wood"):
        self.rows, self.name, self.reads = rows, name, 0
        self.file = path and Image(name, str(path))

    def digest(self):
        return repr(self.rows)

    def read(self):
        self.reads += 1
        yield "long"
        if self.rows is None:
            raise UnreadableImageError("It is damaged")
        return np.array(self.rows, np.float32)
