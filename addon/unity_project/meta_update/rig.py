"""Writes the settings of the Rig tab of Unity's model importer."""

from collections.abc import Mapping, Sequence

from ...asset import Asset
from ...asset.stretch import stretched_bones
from ...files.meta_text import quoted
from ...settings.meta import AnimationType
from ..avatar import misfits, t_posed_skeleton
from ..file_ids import AVATAR_ID
from ..human_bones import REQUIRED
from ..imported_model import ImportedModel
from ..model_meta import UNITY_2019_3, ModelMeta, StoredBone
from .importer_setup import Choices, ImporterSetup

_HUMAN = "humanDescription/human"
_SKELETON = "humanDescription/skeleton"
_ROOT_NODE = "humanDescription/rootMotionBoneName"
_EXTRA_ROOT = "humanDescription/hasExtraRoot"
_SOURCE = "lastHumanDescriptionAvatarSource"
_HUMAN_ROW = """\
- boneName: {bone}
  humanName: {human}
  limit:
    min: {{x: 0, y: 0, z: 0}}
    max: {{x: 0, y: 0, z: 0}}
    value: {{x: 0, y: 0, z: 0}}
    length: 0
    modified: 0"""


def write_rig(meta: ModelMeta, asset: Asset, wanted: ImporterSetup, is_new: bool, gains_animation: bool) -> None:
    """Write the rig type, the avatar and the root node. `gains_animation` means a first skin or first clips."""
    model, source = ImportedModel(asset, meta), wanted.avatar_source
    if source and not (is_new or wanted.rig_is_newly_chosen or (source.guid or "?") in meta.importer.text(_SOURCE)):
        # This clip file was given a rig of its own in Unity.
        return
    rig_type = source.facts.animation_type if source else _rig_type(meta, wanted, gains_animation)
    if rig_type is not meta.facts.animation_type:
        meta.write("animationType", int(rig_type))
    if rig_type < AnimationType.GENERIC:
        return
    if source and source.facts.avatar_setup != 0:
        _copy_avatar(meta, source)
    elif not source:
        _create_avatar(model, wanted, rig_type, gains_animation)
    if rig_type is AnimationType.HUMANOID and stretched_bones(asset):
        # A Humanoid's joints keep their distances unless Translation DoF is on, while the leaves stretch the skin.
        had_leaves = wanted.old_asset is None or stretched_bones(wanted.old_asset)
        if is_new or wanted.rig_is_newly_chosen or not had_leaves:
            meta.write("humanDescription/hasTranslationDoF", 1)
    _keep_root(model, rig_type)


def _rig_type(meta: ModelMeta, wanted: ImporterSetup, gains_animation: bool) -> AnimationType:
    """The rig type to write. A model that was made a Humanoid or Legacy in Unity does not become Generic."""
    present = meta.facts.animation_type
    was_our_humanoid = wanted.old_choices is not None and wanted.old_choices.rig == "humanoid"
    if wanted.rig_is_newly_chosen and (wanted.choices.rig == "humanoid" or was_our_humanoid):
        return AnimationType[wanted.choices.rig.upper()]
    needs_rig = gains_animation or wanted.rig_is_newly_chosen
    return AnimationType.GENERIC if present is AnimationType.NONE and needs_rig else present


def _write_avatar_source(meta: ModelMeta, guid: str | None) -> None:
    if meta.version >= UNITY_2019_3:
        meta.write("avatarSetup", 2 if guid else 1)
    else:
        meta.write("copyAvatar", int(bool(guid)))
    reference = f"{{fileID: {AVATAR_ID}, guid: {guid}, type: 3}}" if guid else "{instanceID: 0}"
    meta.write(_SOURCE, reference)


def _copy_avatar(meta: ModelMeta, source: ModelMeta) -> None:
    _write_avatar_source(meta, source.guid)
    meta.write(_ROOT_NODE, quoted(source.importer.text(_ROOT_NODE)))
    if source.facts.is_humanoid:
        for path in (_HUMAN, _SKELETON):
            rows = [row.as_text() for row in source.importer.items(path)]
            if rows != [row.as_text() for row in meta.importer.items(path)]:
                meta.document.set_items(meta.importer, path, rows)


def _create_avatar(model: ImportedModel, wanted: ImporterSetup, rig_type: AnimationType, gains_animation: bool) -> None:
    """Have Unity create the avatar from this model. Without an avatar, it gives the model no Animator."""
    meta = model.meta
    # An avatar that someone chose to copy from another model stays so.
    if meta.copies_avatar and meta.facts.animation_type is rig_type:
        return
    newly_marked = wanted.choices.root_motion - (wanted.old_choices or Choices()).root_motion
    needs_root_node = wanted.root_motion_node is not None and (gains_animation or bool(newly_marked))
    if gains_animation or wanted.rig_is_newly_chosen or needs_root_node:
        _write_avatar_source(meta, None)
    nodes = {node.name: index for index, node in enumerate(model.asset.nodes)}
    nodes |= {node.name: index for index, node in enumerate(model.asset.nodes) if node.kind == "bone"}
    if rig_type is AnimationType.HUMANOID:
        if wanted.choices.rig == "humanoid":
            _write_humanoid(model, {human: nodes[bone] for human, bone in wanted.human.items()}, wanted.model_name)
    elif wanted.root_motion_node is not None:
        chosen = meta.importer.text(_ROOT_NODE)
        if (needs_root_node and not meta.has_root_node) or (chosen and chosen not in model.node_named):
            _write_root_node(model, nodes[wanted.root_motion_node])


def _write_root_node(model: ImportedModel, node: int) -> None:
    if node == model.root:
        model.meta.write("animations/motionNodeName", "<Root Transform>")
    else:
        model.meta.write(_ROOT_NODE, quoted(model.names[node]))


def _write_humanoid(model: ImportedModel, nodes: Mapping[str, int], model_name: str) -> None:
    """Write the bone map and the T-posed skeleton, unless those in the `.meta` still fit the model."""
    meta, human = model.meta, {name: model.names[node] for name, node in nodes.items()}
    is_complete = human.keys() >= set(REQUIRED)
    if meta.human and meta.skeleton and (human == meta.human or not is_complete) and not misfits(model, meta):
        return
    meta.write("autoGenerateAvatarMappingIfUnspecified", 1, since=UNITY_2019_3)
    # A row that is there already may have muscle limits that someone set.
    rows = {row.text("humanName"): row for row in meta.importer.items(_HUMAN) if row.text("humanName") in human}
    for name, row in rows.items():
        meta.document.set(row, "boneName", quoted(human[name]))
    added = [_HUMAN_ROW.format(bone=quoted(bone), human=name) for name, bone in human.items() if name not in rows]
    meta.document.set_items(meta.importer, _HUMAN, [*rows.values(), *added] if is_complete else [])

    has_parents = meta.version >= UNITY_2019_3 or bool(meta.importer.find("humanDescription/skeletonHasParents"))
    bones = t_posed_skeleton(model, nodes, model_name) if is_complete else []
    meta.document.set_items(meta.importer, _SKELETON, [_skeleton_row(bone, has_parents) for bone in bones])
    if has_parents:
        meta.write("humanDescription/skeletonHasParents", 1)


def _skeleton_row(bone: StoredBone, has_parents: bool) -> str:
    lines = [f"- name: {quoted(bone.name)}", *[f"  parentName: {quoted(bone.parent)}"] * has_parents]
    lines += [f"  {key}: {_vector(getattr(bone, key))}" for key in ("position", "rotation", "scale")]
    return "\n".join(lines if has_parents else [*lines, "  transformModified: 1"])


def _vector(values: Sequence[float]) -> str:
    numbers = (f"{round(value, 9) + 0.0:.9f}".rstrip("0").rstrip(".") for value in values)
    return "{" + ", ".join(f"{axis}: {number}" for axis, number in zip("xyzw", numbers, strict=False)) + "}"


def _keep_root(before: ImportedModel, rig_type: AnimationType) -> None:
    """Keep the same node as the model's root once it has an avatar, or every path and file ID would change."""
    meta = before.meta
    after = ImportedModel(before.asset, meta.as_edited())
    is_new_humanoid = rig_type is AnimationType.HUMANOID and not meta.facts.is_humanoid
    if after.root != before.root or is_new_humanoid:
        meta.write(_EXTRA_ROOT, int(before.root is None), since=UNITY_2019_3)
