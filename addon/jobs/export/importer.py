"""Works out what an exported file asks of Unity's importer, and what the settings made in Unity would drop or spoil."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ... import rules
from ...asset import Asset, Clip
from ...asset.curves import changing
from ...findings import Finding, names_text
from ...prepare.added_nodes import travelling_rig
from ...prepare.rest_pose import bind_pose_take
from ...settings.meta import AnimationType
from ...unity_project.imported_model import ImportedModel
from ...unity_project.meta_update import Choices, Contents, ImporterSetup
from ...unity_project.meta_update.contents import extra_moving_bones, has_no_mask
from ...unity_project.meta_update.events import WrittenToClips
from ...unity_project.meta_update.frames import Span, is_trimmed
from ...unity_project.meta_update.importer_setup import Rig
from ...unity_project.model_meta import ModelMeta
from ..plan.existing import OldFbx, UnityProject
from ..plan.files import ExportFile

_MOST_NAMES = 4

_RIGS: dict[str, Rig] = {"as-is": "none", "game": "generic", "humanoid": "humanoid"}


def has_bones(asset: Asset) -> bool:
    return any(node.kind == "bone" for node in asset.nodes)


def choices_of(file: ExportFile) -> Choices:
    return Choices(
        _RIGS[file.settings.rig] if has_bones(file.asset) else "none",
        {clip.name: clip.chosen_loop for clip in file.asset.clips if clip.chosen_loop is not None},
        frozenset(clip.name for clip in file.with_clips.clips if clip.root_motion),
    )


def importer_setup(file: ExportFile, human: Mapping[str, str], project: UnityProject | None) -> ImporterSetup:
    """What the file needs in its `.meta`. `human` has the bone for each of Unity's Humanoid names."""
    rig = travelling_rig(file.with_clips)
    return ImporterSetup(
        file.path.name,
        choices_of(file),
        human,
        root_motion_node=_marked_node(file.with_clips) or rig,
        travelling=frozenset(clip.name for clip in file.asset.clips if _travels(file.asset, clip, rig)),
        unlisted_take=bind_pose_take(file.asset),
        editor=project.editor if project else None,
    )


def over_old_file(setup: ImporterSetup, file: ExportFile, old: Asset | None, old_fbx: OldFbx) -> ImporterSetup:
    """The setup with what the old file adds to it. `old` is that file's content, if Unity has imported it."""
    settings, old_choices = file.settings, old_fbx.project_record.choices
    # The option `meta`, given by name, also mends the settings of a model that was exported without it or is gone.
    mends = "meta" in settings.chosen and (old is None or (old_fbx.is_written_by_true_up and not old_choices))
    has_new_conventions = not settings.match and settings.stock is None
    return replace(
        setup,
        resets_axes_and_scale=has_new_conventions and (mends or old is not None),
        turns_on_contents=mends,
        old_asset=old,
        old_choices=old_choices,
        old_additions=old_fbx.project_record.additions,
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
    return [curve.target for curve in changing(clip.curves, 1e-4) if curve.channel == "position"]


def importer_findings(file: ExportFile, meta: ModelMeta, old: Asset | None) -> Iterator[Finding]:
    """What the import settings drop or spoil. `meta` is as it will be after the export.

    A loss is a warning, or only a note if the `old` file had it too.
    """
    asset, facts = file.asset, meta.facts
    now, was = Contents.of(asset), Contents.of(old) if old else Contents()
    old_takes = {clip.name for clip in old.clips} if old else set()
    takes = [clip.name for clip in asset.clips if clip.name != bind_pose_take(asset)]
    has_new_takes = not old_takes.issuperset(takes)

    def lost(setting: str, effect: str, cure: str, is_new: bool) -> Finding:
        rule = rules.IMPORTER_SETTING.filled(change=cure)
        if not is_new:
            rule = rule.graded("note")
        elif not file.settings.meta:
            rule = rule.advising_options(f"{rule.advice} Or let the export update the .meta.", meta=True)
        return rule.finding(f"{file.path.name}.meta has {setting}, which {effect}.")

    settings = file.settings
    if settings.stock is None and not settings.match:
        if settings.bake_axis_conversion:
            yield lost("Bake Axis Conversion on", "turns the model backward", "turn off Bake Axis Conversion", True)
        if (factor := settings.scale_factor) != 1:
            yield lost(f"a Scale Factor of {factor:g}", "changes the model's size", "set Scale Factor to 1", True)
    if now.shapes and not facts.import_blend_shapes:
        yield lost("Import BlendShapes off", "drops its shape keys", "turn on Import BlendShapes", not was.shapes)
    if now.posed_shapes and meta.importer.text("importBlendShapeDeformPercent") == "0":
        effect = "sets the weights of its shape keys to 0"
        yield lost("Import Deform Percent off", effect, "turn on Import Deform Percent", not was.posed_shapes)
    if now.hidden_meshes and not facts.import_visibility:
        is_new = not was.hidden_meshes
        yield lost("Import Visibility off", "shows its hidden objects", "turn on Import Visibility", is_new)
    if facts.animation_type is AnimationType.NONE:
        if takes or now.skins:
            is_new = has_new_takes or (now.skins and not was.skins)
            yield lost("Animation Type None", "drops its skins and clips", "set Animation Type to Generic", is_new)
    elif not facts.import_animation:
        if takes:
            yield lost("Import Animation off", "drops its clips", "turn on Import Animation", has_new_takes)
    else:
        listed = {entry.take for entry in meta.clips}
        if unlisted := [take for take in takes if listed and take not in listed]:
            setting, is_new = f"no clip for {names_text(unlisted, _MOST_NAMES)}", not old_takes.issuperset(unlisted)
            yield lost(setting, "Unity then leaves out", "add a clip on the Animation tab", is_new)
        # With the old file, a clip's frames follow its take. Without it, a take that grew looks like a trimmed clip.
        if old is None and (cut := _cut_takes(asset, meta)):
            setting = f"only some of the frames of {names_text(cut, _MOST_NAMES)}"
            yield lost(setting, "Unity then cuts short", "set Start and End on the Animation tab", False)
        if bones := _bones_without_mask(ImportedModel(asset, meta)):
            effect = f"drops the motion of {names_text(bones, _MOST_NAMES)}"
            yield lost("Humanoid clips with no mask", effect, "set each clip's Mask to Create From This Model", False)


def namesake_findings(file: ExportFile, meta: ModelMeta, additions: Mapping[str, WrittenToClips]) -> Iterator[Finding]:
    """Name the keyed custom properties that get no curve, since a curve of their name was made in Unity."""
    listed = {entry.take for entry in meta.clips} if additions else set()
    for clip in (clip for clip in file.asset.clips if clip.name in listed):
        if names := [name for name, _ in clip.parameters if name not in additions[clip.name].curves]:
            rule = rules.IMPORTER_SETTING.filled(change="remove that curve from the clip").graded("note")
            yield rule.finding(
                f"{file.path.name}.meta has a curve from Unity for {names_text(names, _MOST_NAMES)} in {clip.name}, "
                "which stays in place of the keys from Blender."
            )


def _cut_takes(asset: Asset, meta: ModelMeta) -> list[str]:
    """The takes that have just one clip in the `.meta`, which does not hold all their frames."""
    cut = []
    for clip in asset.clips:
        entries = [entry for entry in meta.clip_entries if entry.text("takeName") == clip.name]
        if len(entries) == 1 and is_trimmed(entries[0], Span.of(clip, asset)):
            cut.append(clip.name)
    return cut


def _bones_without_mask(model: ImportedModel) -> list[str]:
    """The bones that deform a mesh and whose motion a Humanoid's clips lose."""
    asset, entries = model.asset, model.meta.clip_entries
    if not model.meta.human:
        return []
    unmasked = {entry.text("takeName") for entry in entries if has_no_mask(entry)}
    clips = (clip for clip in asset.clips if clip.name in unmasked or not entries)
    deforming = {model.names[cluster.node] for mesh in asset.meshes for cluster in mesh.skin if len(cluster.vertices)}
    return sorted({bone for clip in clips for bone in extra_moving_bones(model, clip)} & deforming)
