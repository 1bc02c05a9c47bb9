"""Reads a project's render pipeline and colour space from its settings."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from ...errors import SettingsError
from ...files.meta_text import Entry, MetaText
from ..asset_index import AssetIndex
from ..project import EditorVersion
from .mat_text import unity_text

Pipeline = Literal["built-in", "urp", "hdrp"]

_PIPELINE_OF_SCRIPT: dict[str, Pipeline] = {
    "bf2edee5c58d82540a51f03df9d42094": "urp",
    "0cf1dab834d4ec34195b920ea7bbf9ec": "hdrp",
}
_PIPELINE_OF_PACKAGE: dict[str, Pipeline] = {
    "com.unity.render-pipelines.universal": "urp",
    "com.unity.render-pipelines.high-definition": "hdrp",
}
# The version of a pipeline's materials from each Editor on, for a project that has not recorded its own.
_MATERIAL_VERSIONS: dict[Pipeline, dict[int, int]] = {
    "built-in": {0: 0},
    "urp": {0: 1, 2020: 4, 2021: 5, 2022: 7, 6000: 9},
    "hdrp": {0: 2, 2020: 11, 2021: 12, 2022: 13},
}
_ASSUMED_EDITOR = (2022, 3, 0)
_REFERENCE = re.compile(r"\{\s*fileID:\s*(?:0|-?\d+\s*,\s*guid:\s*(?P<guid>[0-9a-fA-F]{32})\s*,\s*type:\s*\d)\s*\}")


class Rendering(NamedTuple):
    """What decides how a project's materials are written."""

    pipeline: Pipeline
    is_linear: bool
    material_version: int
    """URP and HDRP upgrade a material that states an older one, which would change its values."""
    editor: EditorVersion


def read_rendering(assets: AssetIndex, editor: EditorVersion | None) -> Rendering:
    """Raises SettingsError, which names the file, if the settings cannot be read or the pipeline is not Unity's."""
    project, pipeline = assets.project, _pipeline(assets)
    editor = editor or _ASSUMED_EDITOR
    color_space = _settings(project, "ProjectSettings", "PlayerSettings").text("m_ActiveColorSpace")
    is_linear = color_space == "1" if color_space else pipeline != "built-in"
    version = max(number for year, number in _MATERIAL_VERSIONS[pipeline].items() if year <= editor[0])
    if pipeline != "built-in":
        recorded = _settings(project, f"{pipeline.upper()}ProjectSettings", "MonoBehaviour")
        with suppress(ValueError):
            version = max(int(recorded.text("m_LastMaterialVersion")), 0) or version
    return Rendering(pipeline, is_linear, version, editor)


def _pipeline(assets: AssetIndex) -> Pipeline:
    """The current quality level's pipeline overrides that of the graphics settings."""
    graphics = _settings(assets.project, "GraphicsSettings", "GraphicsSettings")
    quality = _settings(assets.project, "QualitySettings", "QualitySettings")
    levels = {str(number): level for number, level in enumerate(quality.items("m_QualitySettings"))}
    level = levels.get(quality.text("m_CurrentQuality"))
    guids = [
        _guid_in(level.text("customRenderPipeline") if level else "", "QualitySettings"),
        _guid_in(graphics.text("m_CustomRenderPipeline"), "GraphicsSettings"),
    ]
    for guid in filter(None, guids):
        if (asset := assets.path_of(guid, ".asset")) and asset.is_file():
            return _pipeline_of_asset(asset)
    if not any(guids) and graphics.find("m_CustomRenderPipeline"):
        return "built-in"
    # The pipeline's asset may lie in a package, and a partial checkout may lack it or the settings.
    installed = _installed_pipelines(assets.project)
    if len(installed) == 1:
        return installed[0]
    if installed or any(guids):
        raise SettingsError("the Render Pipeline Asset was not found, and the packages do not tell the pipeline")
    return "built-in"


def _pipeline_of_asset(asset: Path) -> Pipeline:
    script = _section(asset, "MonoBehaviour").text("m_Script")
    for guid, pipeline in _PIPELINE_OF_SCRIPT.items():
        if guid in script.lower():
            return pipeline
    raise SettingsError(f"{asset.name} sets a render pipeline that is neither URP nor HDRP")


def _installed_pipelines(project: Path) -> list[Pipeline]:
    try:
        manifest = (project / "Packages" / "manifest.json").read_bytes()
    except OSError:
        manifest = b""
    return [
        pipeline
        for package, pipeline in _PIPELINE_OF_PACKAGE.items()
        if f'"{package}"'.encode() in manifest or (project / "Packages" / package).is_dir()
    ]


def _guid_in(reference: str, settings_name: str) -> str:
    """Empty where the setting is absent or refers to nothing."""
    if not reference:
        return ""
    if (found := _REFERENCE.fullmatch(reference)) is None:
        raise SettingsError(f"{settings_name}.asset cannot be read: its render pipeline is damaged")
    return (found["guid"] or "").lower()


def _settings(project: Path, name: str, section: str) -> Entry:
    """The keys of one file of settings. A file that is not there has none."""
    path = project / "ProjectSettings" / f"{name}.asset"
    return _section(path, section) if path.exists() else Entry(section, 0)


def _section(path: Path, section: str) -> Entry:
    try:
        found = _parsed(path.read_bytes()).find(section)
    except OSError as error:
        raise SettingsError(f"{path.name} cannot be read: {error.strerror}") from error
    except SettingsError as error:
        raise SettingsError(f"{path.name} cannot be read: {error}") from error
    if found is None or not found.children:
        raise SettingsError(f"{path.name} cannot be read: it is damaged")
    return found


@lru_cache(maxsize=8)
def _parsed(content: bytes) -> Entry:
    """The settings rarely change between the exports of one session, and take longer to parse than a prop to write."""
    return MetaText(unity_text(content)).root
