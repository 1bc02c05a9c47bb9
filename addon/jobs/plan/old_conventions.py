"""Works out the conventions of a file that records none, by comparing it with the scene."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast, get_args, get_type_hints

import numpy as np

from ... import rules
from ...asset import Asset
from ...blender.data.context import SceneContext
from ...blender.extract.objects import SnapshotReader
from ...blender.extract.scene import ready_to_read
from ...blender.scope.split import Part
from ...blender.state.restore import outside_modes
from ...convert.file_nodes import FileNodes
from ...convert.routes import exported_model
from ...errors import FileError
from ...findings import Finding
from ...settings import TRAITS, Options, Settings
from ...settings.resolved import StockRoute, StockStyle
from ...unity_project.conventions import Conventions, conventions_of
from .existing import ExistingFiles, clip_files_of
from .file_record import CONVENTIONS, FileRecord
from .in_memory import part_asset
from .outlines import FbxOutline

_SAME_POSITION = 1e-4


class Guesses:
    """Guesses for the files of one export. A guess reads the part's meshes, so similar pieces of a kit share one."""

    def __init__(self, scene_context: SceneContext, settings: Settings, existing: ExistingFiles) -> None:
        self._scene_context, self._settings, self._existing = scene_context, settings, existing
        self._records: dict[object, FileRecord] = {}

    def record_for(self, part: Part, path: Path, outline: FbxOutline) -> FileRecord:
        likeness = path if outline.bones else outline.likeness
        if likeness not in self._records:
            self._records[likeness] = self._guess(part, path)
        return self._records[likeness]

    def _guess(self, part: Part, path: Path) -> FileRecord:
        """The conventions in which `part` comes nearest to the file at `path`."""
        scene_context, settings, existing = self._scene_context, self._settings, self._existing
        if (old := existing.fbx(path).asset) is None:
            raise FileError(f"{path} was changed during the export, so nothing was written; export again")
        defaults = {name: getattr(Options, name) for name in CONVENTIONS}
        plain = replace(settings, **defaults, stock=None, clips="scene")
        is_ours = existing.fbx(path).is_written_by_true_up
        # Only the pose that the model rests in is compared, and for a still one that takes no playing of the timeline.
        is_still = not old.clips and not any(obj.pose for obj in part.objects)
        new = part_asset(scene_context, replace(plain, clips="none") if is_still else plain, part)
        found = conventions_of(old, new, is_ours)
        style = _stock_style(found, old, scene_context.unit_scale)
        guess = replace(
            plain, stock=style, forward=found.forward, leaf_bones=found.leaf_bones, armature_node=found.armature_node
        )
        with outside_modes(scene_context), ready_to_read(scene_context, part.objects):
            for alternatives in _alternatives(old, part, may_be_reshaped=is_ours and style is None):
                candidates = [guess, *(replace(guess, **options) for options in alternatives)]
                guess = min(candidates, key=lambda tried: _distance(old, _nodes(scene_context, tried, part)))
        clip_files = clip_files_of(path) if is_ours and not old.clips else ()
        has_clip_files = any(existing.fbx(file).is_written_by_true_up for file in clip_files)
        return FileRecord.of(replace(guess, clip_files=has_clip_files))


def may_be_imported(part: Part) -> bool:
    """Whether the part looks imported: Blender's importer turns the top objects of a Y-up file by 90° about X."""
    tops = [obj for obj in part.objects if obj.parent is None and obj.type not in ("CAMERA", "LIGHT")]
    return bool(tops) and 2 * sum(obj.matrix_basis.to_3x3().normalized()[2][1] > 0.5 for obj in tops) > len(tops)


def guess_findings(path: Path, settings: Settings) -> Iterator[Finding]:
    """Notes on a size or a facing taken from the old file, which cannot show if the artist has changed it since."""
    if settings.stock and settings.stock.scale != 1:
        message = f"The old {path.name} is {settings.stock.scale:g} times as large as the scene, and so is the new one."
        yield rules.OLD_CONVENTION.finding(message)
    if settings.forward == "+Y" and "forward" not in settings.chosen:
        message = f"The old {path.name} faces the other way than the scene, and so does the new one."
        fix = "If you turned the model on purpose, set Faces to −Y (--forward -Y)."
        yield rules.OLD_CONVENTION.advising(fix).finding(message)


def _stock_style(found: Conventions, old: Asset, unit_scale: float) -> StockStyle | None:
    """The style of Blender's exporter that the old file has, or None if True Up's own style can stand in for it.

    A model that faces the other way gets None too, because only True Up's own style can turn it around.
    """
    if TRAITS[found.route].written_by_true_up or found.forward != "-Y":
        return None
    has_bone_shapes = any(node.name.startswith("WGT-") for node in old.nodes)
    axes = tuple(found.axes.ravel().tolist())
    style = StockStyle(cast(StockRoute, found.route), found.metres_per_unit, axes, found.scale, has_bone_shapes)
    if not found.apply_transform:
        return style
    # Apply Transform also gives meshes the file's unit. A model that was imported into Blender has that already.
    in_file_units = found.scale * unit_scale / found.metres_per_unit
    measured = found.mesh_scale * unit_scale if found.mesh_scale else in_file_units
    return style._replace(applied_scale=min((in_file_units, 1.0), key=lambda scale: abs(np.log(scale / measured))))


def _alternatives(old: Asset, part: Part, may_be_reshaped: bool) -> Iterator[list[dict[str, Any]]]:
    """Groups of options, of which at most one in each group made the old file. Only True Up reshapes a hierarchy."""
    kinds, types = {node.kind for node in old.nodes}, {obj.type for obj in part.objects}
    if types & {"CAMERA", "LIGHT"} and not kinds & {"camera", "light"}:
        yield [{"skip": "cameras,lights"}]
    if may_be_reshaped and kinds & {"camera", "light"}:
        yield [{"camera_leaves": True}]
    if "bone" not in kinds:
        return
    old_bones = {node.name for node in old.nodes if node.kind == "bone"}
    bones = (bone for obj in part.objects if obj.pose for bone in obj.data.bones)
    sockets = ", ".join(sorted({bone.name for bone in bones if not bone.use_deform} & old_bones))
    game_rigs = [{"rig": "game"}, {"rig": "game", "sockets": sockets}] if may_be_reshaped else []
    yield [{"deform_only": True}, *game_rigs]
    if may_be_reshaped:
        yield [{"bone_axis": axis} for axis in get_args(get_type_hints(Options)["bone_axis"])[1:]]


def _nodes(scene_context: SceneContext, settings: Settings, part: Part) -> FileNodes:
    skipped = ("CAMERA", "LIGHT") if settings.skip else ()
    objects = [obj for obj in part.objects if obj.type not in skipped]
    return exported_model(SnapshotReader.of_scene(scene_context, settings, objects).snapshot(), settings)


def _distance(old: Asset, new: FileNodes) -> tuple[bool, int, int, int]:
    """How far the new nodes are from the old ones, for sorting.

    The worst comes first: a lone top node gains siblings, then the numbers of lost nodes, added bones and moved bones.
    """
    before = _places([node.name for node in old.nodes], old.parents.tolist())
    after = _places([label.file_name for label in new.labels], new.parents.tolist())
    bones = {place for place, index in after.items() if new.labels[index].kind == "bone"}
    offsets = (old.positions[before[place]] - new.positions[after[place]] for place in bones & before.keys())
    return (
        int((old.parents < 0).sum()) == 1 and int((new.parents < 0).sum()) != 1,
        len(before.keys() - after.keys()),
        len(bones - before.keys()),
        sum(bool(np.abs(offset).max() > _SAME_POSITION) for offset in offsets),
    )


def _places(names: Sequence[str], parents: Sequence[int]) -> dict[tuple[str, str | None], int]:
    """The index of each node, by its name and its parent's."""
    pairs = zip(names, parents, strict=True)
    return {(name, names[parent] if parent >= 0 else None): index for index, (name, parent) in enumerate(pairs)}
