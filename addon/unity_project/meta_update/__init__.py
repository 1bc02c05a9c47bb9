"""Writes the importer's settings into a model's `.meta`, and changes no other line of one that exists."""

import uuid

import numpy as np

from ...asset import Asset, Curve
from ...errors import SettingsError
from ...settings.exporting import MOST_WEIGHTS
from ..model_meta import UNITY_2019_3, ModelMeta
from .clips import write_clips
from .importer_setup import ImporterSetup
from .new_meta import NEW_IMPORTER
from .rig import write_rig

__all__ = ["ImporterSetup", "updated_meta"]


def updated_meta(existing: bytes | None, asset: Asset, wanted: ImporterSetup) -> bytes:
    """The `.meta` for `asset`, whose static values are its bind pose. Raises SettingsError if `existing` is mangled."""
    try:
        meta = ModelMeta.of_bytes(existing)
        is_new = not meta.importer.children
        meta = _with_importer(meta) if is_new else meta
    except SettingsError as error:
        raise SettingsError(f"{wanted.file_name}.meta: {error}") from error
    _write_model_settings(meta, asset, wanted)
    _write_shape_settings(meta, asset)
    _write_weight_limit(meta, asset)
    _write_curve_settings(meta, asset, wanted)
    # The rig's settings and the clips each depend on what was written before them.
    write_rig(meta := ModelMeta(str(meta.document)), asset, wanted, is_new)
    write_clips(meta := ModelMeta(str(meta.document)), asset, wanted)
    return str(meta.document).encode()


def _with_importer(meta: ModelMeta) -> ModelMeta:
    """A new file, or one that has a GUID alone, with Unity's defaults."""
    if other := next((entry.key for entry in meta.document.root.children if entry.key.endswith("Importer")), None):
        raise SettingsError(f"it is set up for Unity's {other}, not for a model")
    if meta.guid is None:
        meta = ModelMeta(f"fileFormatVersion: 2\nguid: {uuid.uuid4().hex}\n")
    meta.document.add_section(NEW_IMPORTER)
    return ModelMeta(str(meta.document))


def _write_model_settings(meta: ModelMeta, asset: Asset, wanted: ImporterSetup) -> None:
    """Turn off what would spoil this file."""
    settings, facts = meta.settings, meta.facts
    resets = not wanted.keep_axes_and_scale
    for key, value, is_needed in (
        ("globalScale", 1, resets and settings.scale_factor != 1),
        ("useFileScale", 1, resets and not settings.convert_units),
        ("bakeAxisConversion", 0, resets and settings.bake_axis_conversion),
        ("importVisibility", 1, not facts.import_visibility and not all(node.visible for node in asset.nodes)),
        ("importBlendShapes", 1, not facts.import_blend_shapes and any(mesh.shapes for mesh in asset.meshes)),
    ):
        if is_needed:
            meta.write(f"meshes/{key}", value)
    if wanted.preserve_hierarchy not in (None, settings.preserve_hierarchy):
        meta.write("meshes/preserveHierarchy", int(not settings.preserve_hierarchy))


def _write_shape_settings(meta: ModelMeta, asset: Asset) -> None:
    if any(shape.normal_offsets.any() for mesh in asset.meshes for shape in mesh.shapes):
        meta.write("tangentSpace/normalImportMode", 0, since=UNITY_2019_3)
        meta.write(
            "tangentSpace/legacyComputeAllNormalsFromSmoothingGroupsWhenMeshHasBlendShapes", 0, since=UNITY_2019_3
        )
        meta.write("tangentSpace/blendShapeNormalImportMode", 0, since=UNITY_2019_3)


def _write_weight_limit(meta: ModelMeta, asset: Asset) -> None:
    skins = ([cluster.vertices[cluster.weights > 0] for cluster in mesh.skin] for mesh in asset.meshes if mesh.skin)
    in_file = max((int(np.bincount(np.concatenate(skin)).max(initial=0)) for skin in skins), default=0)
    limit = min(in_file, MOST_WEIGHTS)
    if limit > meta.facts.max_weights:
        meta.write("meshes/skinWeightsMode", 1, since=UNITY_2019_3)
        meta.write("meshes/maxBonesPerVertex", limit, since=UNITY_2019_3)


def _write_curve_settings(meta: ModelMeta, asset: Asset, wanted: ImporterSetup) -> None:
    clips = wanted.clips_of(asset)
    if clips:
        meta.write("importAnimation", 1)
    elif asset.clips and not meta.clips:
        # With an empty list, Unity would make a clip of the take that is to be left out.
        meta.write("importAnimation", 0)
    if any(_has_step(curve) for clip in clips for curve in clip.curves):
        meta.write("animations/resampleCurves", 0, since=UNITY_2019_3)
        meta.write("animations/animationCompression", 0)


def _has_step(curve: Curve) -> bool:
    return curve.holds is not None and bool(np.diff(curve.values)[curve.holds[:-1]].any())
