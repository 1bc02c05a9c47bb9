"""Decides who makes a model's lightmap UVs, and finds what Unity will not do with its levels and colliders."""

from collections.abc import Iterator

from ... import rules
from ...asset import Asset, AssetNode
from ...asset.materials import ADDED_UV_MAP
from ...asset.names import collider_named
from ...findings import Finding, names_text
from ...prepare.levels import grouped_levels, levels_in
from ...unity_project.meta_update.project_record import LightmapUvs
from ..plan.existing import OldFbx
from ..plan.files import ExportFile

_MOST_NAMES = 4


def lightmap_uvs_for(file: ExportFile, old: OldFbx, has_meta: bool) -> LightmapUvs | None:
    """Where the lightmap UVs come from. None leaves the matter as it is set in Unity.

    Unity generates them for all meshes of a model or for none, and over any second UV map.
    """
    settings = file.settings
    if not (settings.lightmap_uvs and settings.meta) or file.clip:
        return None
    is_from_preset_alone = settings.preset == "kit" and old.project_record.lightmap_uvs is None
    if is_from_preset_alone and has_meta and settings.old_files is not None:
        return None
    return "authored" if any(_has_lightmap_uvs(file.asset, node) for node in _still_meshes(file.asset)) else "generated"


def generate_switch(file: ExportFile, source: LightmapUvs | None, old: OldFbx, has_meta: bool) -> bool | None:
    """What Generate Lightmap UVs becomes. None, which leaves it, unless something has changed in Blender."""
    last = old.project_record.lightmap_uvs if has_meta else None
    if source is None:
        is_turned_off = "lightmap_uvs" in file.settings.chosen and not file.settings.lightmap_uvs
        return False if is_turned_off and last == "generated" else None
    return None if source == last else source == "generated"


def _still_meshes(asset: Asset) -> list[AssetNode]:
    return [node for node in asset.nodes if node.is_drawn_mesh and not asset.meshes[node.mesh or 0].skin]


def _has_lightmap_uvs(asset: Asset, node: AssetNode) -> bool:
    """The second UV maps of joined meshes overlap, and a set that is added for a bake is not the artist's."""
    authored = [layer for layer in asset.meshes[node.mesh or 0].uvs if layer.name != ADDED_UV_MAP]
    return len(authored) > 1 and not node.joined


def lightmap_findings(file: ExportFile, source: LightmapUvs | None) -> Iterator[Finding]:
    settings, asset = file.settings, file.asset
    lacking = [node.name for node in _still_meshes(asset) if not _has_lightmap_uvs(asset, node)]
    if source == "authored" and lacking:
        message = (
            f"Only some meshes of {file.path.name} have a second UV map. Unity would overwrite those if it generated "
            f"lightmap UVs, so there are none for {names_text(lacking, _MOST_NAMES)}."
        )
        yield rules.LIGHTMAP_UVS.finding(message, lacking[0])
    elif lacking and settings.lightmap_uvs and not settings.meta and settings.preset != "kit" and not file.clip:
        message = f"{file.path.name} is written without a .meta, so Unity is not asked to generate its lightmap UVs."
        advice = "Export into the Unity project, or turn on Generate Lightmap UVs there."
        yield rules.LIGHTMAP_UVS.graded("note").advising(advice).finding(message)


def prop_findings(file: ExportFile) -> Iterator[Finding]:
    asset, file_name = file.asset, file.path.name
    grouped = grouped_levels(asset)
    if len(models := sorted({level.model for level in grouped.values()})) > 1:
        message = (
            f"Unity makes one LOD Group for all of {file_name}, so {names_text(models, _MOST_NAMES)} "
            "change their levels together, by the size of the whole."
        )
        is_one_piece = len(asset.children()[-1]) == 1
        yield rules.LOD_GROUP.graded("note" if is_one_piece else "warning").finding(message)
    if file.settings.old_files:
        yield from old_convention_findings(file)


def old_convention_findings(file: ExportFile) -> Iterator[Finding]:
    """Name the colliders and the levels of detail that are none, because the old file had them so."""
    asset, file_name = file.asset, file.path.name
    levels, grouped = levels_in(asset), grouped_levels(asset)
    kept = {index: node for index, node in enumerate(asset.nodes) if node.is_drawn_mesh}
    undrawn = (node.name for node in kept.values() if (named := collider_named(node.name)) and not named.is_drawn)
    drawn = [name for name in undrawn if not name.lower().startswith("usp_")]
    has_levels = len({level.number for level in levels.values()}) > 1
    ungrouped = [kept[index].name for index in levels if has_levels and not (index in grouped and kept[index].visible)]
    for names, state in ((drawn, "drawn, and no collider"), (ungrouped, "hidden or outside the LOD Group")):
        if names:
            message = f"As in the old {file_name}, this is {state}: {names_text(names, _MOST_NAMES)}."
            advice = "To change that, export once without Match Existing File (--no-match)."
            yield rules.OLD_CONVENTION.advising(advice).finding(message, names[0])
