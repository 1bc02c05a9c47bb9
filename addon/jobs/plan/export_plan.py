"""Resolves the artist's options, the Unity project and the old files into the plan that an export's steps read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast

from ...blender.data.context import SceneContext, open_file
from ...blender.scope.split import Part
from ...blender.state.storage import stored_text
from ...errors import SettingsError
from ...findings import Finding
from ...settings import IMPORTER_FIELDS, Settings, resolve
from ...settings.resolved import StockRoute, StockStyle
from ...steps import garbage_collection_paused
from .existing import ExistingFiles, UnityProject
from .matching import matched
from .outlines import MetaOutline
from .output_names import OutputNames
from .textures import TextureFiles


class Layout(NamedTuple):
    """Which objects go to which file."""

    parts: dict[Path, Part]
    names: OutputNames
    """It has named these files, and goes on to name their clip files."""


@dataclass(frozen=True, eq=False)
class PlannedModel:
    """One model to write. It becomes one FBX, and one more for each clip if clips have files of their own."""

    path: Path
    part: Part
    scene_settings: Settings
    """How to read the scene. Models that agree on these share one pass over it."""
    settings: Settings
    """The same, but with the importer's settings from this model's `.meta`."""
    project: UnityProject | None
    existing: ExistingFiles
    names: OutputNames
    textures: TextureFiles


@dataclass(frozen=True, eq=False)
class ExportPlan:
    """All that is decided about an export to one path, before any mesh or clip is read for it."""

    path: Path
    settings: Settings
    """Those of every model, except for a part of a split whose old file has other conventions than the first."""
    models: tuple[PlannedModel, ...]
    names: OutputNames
    findings: tuple[Finding, ...]
    """Notes on what had to be guessed about the old files."""


@garbage_collection_paused()
def plan_export(
    scene_context: SceneContext,
    path: Path,
    options: Mapping[str, object],
    layout_for: Callable[[Settings], Layout],
    textures_for: Callable[[Settings], TextureFiles],
    existing: ExistingFiles,
) -> ExportPlan:
    """Plan an export to `path`. This writes nothing.

    The old files decide which objects are left out, and that decides which files there are. So `layout_for` is asked
    first with the artist's settings, and again with those that match the old files.
    """
    given = settings_for(scene_context, path, options, existing)
    layout_for = cache(layout_for)
    settings, guesses, differing = matched(scene_context, given, lambda tried: layout_for(tried).parts, existing)
    existing.limit_memory()
    parts, names = layout_for(settings)
    textures, models = textures_for(settings), []
    for model, part in parts.items():
        scene_settings = differing.get(model, settings)
        at_model = settings_for(scene_context, model, options, existing)
        from_meta = {name: getattr(at_model, name) for name in (*IMPORTER_FIELDS, "importer_facts", "meta")}
        is_same = all(getattr(scene_settings, name) == value for name, value in from_meta.items())
        file_settings = scene_settings if is_same else replace(scene_settings, **from_meta)
        project = existing.project(model)
        models.append(PlannedModel(model, part, scene_settings, file_settings, project, existing, names, textures))
    return ExportPlan(path, settings, tuple(models), names, tuple(guesses))


def settings_for(
    scene_context: SceneContext, path: Path, options: Mapping[str, object], existing: ExistingFiles
) -> Settings:
    """The settings for a file at `path`, before they are matched to an old file there."""
    meta, project = existing.meta_outline(path), existing.project(path)
    # The files of one folder mostly have the same options and import settings.
    key = path.parent, project, repr(options), meta.exists, *meta.values.items()
    if key not in existing.settings:
        existing.settings[key] = _resolved(scene_context, path, options, meta, project)
    return existing.settings[key]


def _resolved(
    scene_context: SceneContext,
    path: Path,
    options: Mapping[str, object],
    meta: MetaOutline,
    project: UnityProject | None,
) -> Settings:
    settings = resolve(options, path, stored_text(scene_context.scene), open_file(), meta.values)
    # A stored route says how the model reaches Unity without True Up's export. Only a route in the call counts here.
    if not options.get("route"):
        settings = replace(settings, route="clean", chosen=settings.chosen - {"route"})
    if settings.meta == "auto":
        # Unity applies the project's default Preset only to a model that has no .meta yet.
        writes_meta = project is not None and (meta.exists or not project.has_default_model_preset)
        settings = replace(settings, meta=writes_meta)
    return in_style_of_route(settings, scene_context.unit_scale)


def in_style_of_route(settings: Settings, unit_scale: float) -> Settings:
    """The settings with which True Up's writer imitates the route. They are on route `clean`, with `stock` set."""
    if settings.traits.written_by_true_up:
        return settings
    if settings.traits.written_by_gltf_exporter:
        raise SettingsError("export writes FBX, so its route is clean, fbx or blend")
    style = StockStyle(cast(StockRoute, settings.route), unit_scale if settings.traits.has_unit_in_header else 0.01)
    leaf_bones = settings.leaf_bones or "leaf_bones" not in settings.chosen
    return replace(settings, route="clean", stock=style, leaf_bones=leaf_bones, forward="-Y")
