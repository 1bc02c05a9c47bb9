"""Works out what a file of an export asks of Unity's importer."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...asset import Asset, Clip
from ...prepare.added_root import travelling_rig
from ...prepare.rest_pose import bind_pose_take
from ...unity_project.editor_version import editor_version
from ...unity_project.meta_update import Choices, ImporterSetup
from ...unity_project.meta_update.importer_setup import Rig
from ...unity_project.meta_update.project_record import read_project_record
from ...unity_project.project import project_of
from ..plan.file_record import is_written_by_true_up
from ..plan.files import ExportFile

_RIGS: dict[str, Rig] = {"as-is": "none", "game": "generic", "humanoid": "humanoid"}


def choices_of(file: ExportFile) -> Choices:
    has_bones = any(node.kind == "bone" for node in file.asset.nodes)
    return Choices(
        _RIGS[file.settings.rig] if has_bones else "none",
        {clip.name: clip.chosen_loop for clip in file.asset.clips if clip.chosen_loop is not None},
        frozenset(clip.name for clip in file.with_clips.clips if clip.root_motion),
    )


def importer_setup(file: ExportFile, human: Mapping[str, str]) -> ImporterSetup:
    project, rig = project_of(file.path), travelling_rig(file.with_clips)
    return ImporterSetup(
        file.path.name,
        choices_of(file),
        human,
        root_motion_node=_marked_node(file.with_clips) or rig,
        travelling=frozenset(clip.name for clip in file.asset.clips if _travels(file.asset, clip, rig)),
        unlisted_take=bind_pose_take(file.asset),
        editor=editor_version(project) if project else None,
    )


def over_old_file(setup: ImporterSetup, file: ExportFile, old: Asset | None) -> ImporterSetup:
    settings, old_choices = file.settings, read_project_record(file.path).choices
    # The option `meta`, given by name, also mends the settings of a model that was exported without it or is gone.
    mends = "meta" in settings.chosen and (old is None or (is_written_by_true_up(file.path) and not old_choices))
    has_own_conventions = not settings.match and settings.stock is None
    return replace(
        setup,
        resets_axes_and_scale=has_own_conventions and (mends or old is not None),
        turns_on_contents=mends,
        old_asset=old,
        old_choices=old_choices,
    )


def _marked_node(asset: Asset) -> str | None:
    """The topmost node that travels in a clip which is marked for root motion."""
    nodes = [node for clip in asset.clips if clip.root_motion for node in _travelling_nodes(clip)]
    return asset.nodes[min(nodes)].name if nodes else None


def _travels(asset: Asset, clip: Clip, rig: str | None) -> bool:
    return any(
        asset.nodes[node].name == rig and asset.nodes[node].kind == "armature" for node in _travelling_nodes(clip)
    )


def _travelling_nodes(clip: Clip) -> list[int]:
    return [curve.target for curve in clip.curves if curve.channel == "position" and np.ptp(curve.values) > 1e-4]
