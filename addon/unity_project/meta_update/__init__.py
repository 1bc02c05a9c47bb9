"""Writes the importer's settings into a model's `.meta`.

In a file that exists, a setting changes only for something that is new in Blender, so what was set in Unity stays.
"""

import uuid
from dataclasses import replace

from ...asset import Asset
from ...errors import SettingsError
from ...settings.meta import unreadable
from ..model_meta import UNITY_2019_3, ModelMeta
from .clips import with_clips
from .contents import Contents
from .importer_setup import Choices, ImporterSetup
from .new_meta import new_importer
from .rig import write_rig

__all__ = ["Choices", "Contents", "ImporterSetup", "updated_meta"]

_SHAPE_WEIGHTS = "importBlendShapeDeformPercent"
_SHAPE_NORMALS = "tangentSpace/blendShapeNormalImportMode"


def updated_meta(before: ModelMeta, asset: Asset, wanted: ImporterSetup) -> bytes:
    """The `.meta` for `asset`, whose static values are its bind pose. It edits a copy of `before`."""
    meta, is_new = before.editable_copy(), not before.importer.children
    if is_new:
        meta, wanted = _with_importer(meta, wanted), replace(wanted, old_choices=None)
    now = Contents.of(asset)
    if is_new or wanted.turns_on_contents:
        was = Contents()
    else:
        # Where the old file is gone, nothing shows that the settings were made for other contents than these.
        was = Contents.of(wanted.old_asset) if wanted.old_asset else now
    _write_model_settings(meta, wanted, was, now)
    _write_shape_settings(meta, was, now)
    _write_weight_limit(meta, wanted, was, now)
    _write_curve_settings(meta, wanted, was, now)
    # The rig's settings and the clips each depend on what was written before them.
    meta = meta.as_edited()
    gains_animation = wanted.gains_clip_files or now.gains_clips_on(was) or (now.skins and not was.skins)
    write_rig(meta, asset, wanted, is_new, gains_animation)
    return with_clips(meta.as_edited(), asset, wanted, None if is_new else before).encode()


def _with_importer(meta: ModelMeta, wanted: ImporterSetup) -> ModelMeta:
    """A new file, or one that has a GUID alone, with the defaults of the project's Editor."""
    if other := next((entry.key for entry in meta.document.root.children if entry.key.endswith("Importer")), None):
        cause = SettingsError(f"it is set up for Unity's {other}, not for a model")
        raise unreadable(f"{wanted.file_name}.meta", cause)
    if meta.guid is None:
        meta = ModelMeta(f"fileFormatVersion: 2\nguid: {uuid.uuid4().hex}\n")
    meta.document.add_section(new_importer(wanted.editor))
    return meta.as_edited()


def _write_model_settings(meta: ModelMeta, wanted: ImporterSetup, was: Contents, now: Contents) -> None:
    settings, resets = meta.settings, wanted.resets_axes_and_scale
    for key, value, is_needed in (
        ("globalScale", 1, resets and settings.scale_factor != 1),
        ("useFileScale", 1, resets and not settings.convert_units),
        ("bakeAxisConversion", 0, resets and settings.bake_axis_conversion),
        ("importVisibility", 1, now.hidden_meshes and not was.hidden_meshes and not meta.facts.import_visibility),
    ):
        if is_needed:
            meta.write(f"meshes/{key}", value)
    if wanted.generates_lightmap_uvs is not None:
        meta.write("meshes/generateSecondaryUV", int(wanted.generates_lightmap_uvs))


def _write_shape_settings(meta: ModelMeta, was: Contents, now: Contents) -> None:
    gains_shapes = now.shapes and not was.shapes
    # Unity turns this off by itself in the `.meta` of an older Editor, so a 0 is not taken for someone's choice.
    if (gains_shapes or now.posed_shapes) and meta.importer.find(_SHAPE_WEIGHTS):
        meta.write(_SHAPE_WEIGHTS, 1)
    if not gains_shapes:
        return
    if meta.importer.find("meshes/importBlendShapes"):
        meta.write("meshes/importBlendShapes", 1)
    imports_normals = meta.importer.text("tangentSpace/normalImportMode") in ("", "0")
    if now.shape_normals and imports_normals and meta.importer.text(_SHAPE_NORMALS) != "2":
        meta.write(_SHAPE_NORMALS, 0, since=UNITY_2019_3)


def _write_weight_limit(meta: ModelMeta, wanted: ImporterSetup, was: Contents, now: Contents) -> None:
    """Raise Skin Weights to fit the model, unless someone chose a limit that already cut the old file's weights."""
    limit = meta.facts.max_weights
    is_untouched = meta.facts.skin_weights_mode == 0 and wanted.old_choices is None
    if now.most_weights > limit and (is_untouched or was.most_weights <= limit):
        meta.write("meshes/skinWeightsMode", 1, since=UNITY_2019_3)
        meta.write("meshes/maxBonesPerVertex", now.most_weights, since=UNITY_2019_3)


def _write_curve_settings(meta: ModelMeta, wanted: ImporterSetup, was: Contents, now: Contents) -> None:
    if now.gains_clips_on(was) and not meta.facts.import_animation:
        meta.write("importAnimation", 1)
    if now.steps and not (was.steps and wanted.old_choices):
        meta.write("animations/resampleCurves", 0, since=UNITY_2019_3)
        if meta.importer.text("animations/animationCompression") in ("", "1"):
            meta.write("animations/animationCompression", 0)
