"""Shapes, materials and clips that are lost, and a Humanoid's avatar that no longer fits."""

from collections.abc import Iterator

from ...unity_project.avatar import misfits
from ...unity_project.conventions import action_of
from ...unity_project.file_ids import AVATAR_ID, PREFAB_ID, UnityObject, clips_of
from .comparison import Comparison, Difference, ids_of, listed


def lost_shapes(comparison: Comparison) -> Iterator[Difference]:
    if not comparison.old.meta.facts.import_blend_shapes:
        return
    for node, before, after in comparison.mesh_pairs:
        kept = {shape.name for shape in after.shapes}
        if lost := [shape.name for shape in before.shapes if shape.name not in kept]:
            name = comparison.old.names[node]
            message = f"{name} no longer has the shape {listed(lost)}. Clips and scripts find a shape by its name."
            users = comparison.ids_on([node], ["Mesh", "SkinnedMeshRenderer"])
            yield Difference(name, message, "Restore the shape key, under its old name.", users)


def lost_materials(comparison: Comparison) -> Iterator[Difference]:
    for made in comparison.lost:
        if made.unity_class == "Material":
            message = f"The material {made.name} is gone or renamed."
            users = ids_of([made])
            if made.name in comparison.old.meta.remapped_materials:
                message += " The .meta remaps it by that name, so its faces lose the project's material."
                users |= {PREFAB_ID}
            yield Difference(None, message, f"If it was renamed, name it {made.name} again.", users)


def reordered_materials(comparison: Comparison) -> Iterator[Difference]:
    """Materials that change their order, which matters because a prefab's renderer assigns them by index."""
    for node, _, _ in comparison.mesh_pairs:
        before = comparison.old.asset.material_order(node)
        after = comparison.new.asset.material_order(comparison.successors[node])
        if any(material in after and after.index(material) != place for place, material in enumerate(before)):
            name = comparison.old.names[node]
            message = f"The materials of {name} change their order in Unity, from {listed(before)} to {listed(after)}."
            message += " A prefab or a scene that assigns materials to it puts them on the wrong faces."
            fix = "Give each old material some faces again, or assign the materials anew in Unity."
            users = comparison.ids_on([node], ["Mesh", "MeshRenderer", "SkinnedMeshRenderer"])
            yield Difference(name, message, fix, users, by_conventions=True)


def lost_clips(comparison: Comparison) -> Iterator[Difference]:
    take_of = {clip.name: clip.take for clip in clips_of(comparison.old)}
    old_takes = {clip.name for clip in comparison.old.asset.clips}
    added = [clip.name for clip in comparison.new.asset.clips if clip.name not in old_takes]
    lost_by_take: dict[str, list[UnityObject]] = {}
    for made in comparison.lost:
        if made.unity_class == "AnimationClip":
            lost_by_take.setdefault(take_of[made.name], []).append(made)
    for take, clips in lost_by_take.items():
        heirs = [name for name in added if action_of(name) == action_of(take)]
        if heirs:
            cause, fix = f"is now called {heirs[0]}", ""
        elif len(added) == len(lost_by_take) == 1:
            cause, fix = f"seems to be renamed to {added[0]}", f"Name the clip {take} again."
        else:
            cause, fix = "is gone", "Export it too. If it was renamed, give it its old name."
        message = f"The take {take} {cause}, so controllers lose the clip {listed([clip.name for clip in clips])}."
        yield Difference(None, message, fix, ids_of(clips), take, by_conventions=bool(heirs))


def avatar_changes(comparison: Comparison) -> Iterator[Difference]:
    old, new = comparison.old, comparison.new
    if not new.meta.facts.is_humanoid:
        return
    # What did not fit the old file either is no news, unless the avatar was made anew.
    known = misfits(old, new.meta) if new.meta.skeleton == old.meta.skeleton else {}
    if faults := {name: how for name, how in misfits(new, new.meta).items() if known.get(name) != how}:
        message = "The Humanoid avatar in the .meta no longer fits the skeleton: "
        message += f"{listed([f'{name} {how}' for name, how in faults.items()])}."
        fix = "Export with the Humanoid preset, or configure the avatar anew on Unity's Rig tab."
        yield Difference(next(iter(faults)), message, fix, ids_of(comparison.old_objects) | {AVATAR_ID, PREFAB_ID})
