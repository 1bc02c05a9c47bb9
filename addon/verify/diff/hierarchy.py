"""Nodes that are lost, renamed or moved, and changes to the root."""

from collections.abc import Iterator

import numpy as np

from ...asset import Mesh
from ...unity import batch
from ...unity.batch.arrays import Floats
from ...unity.batch.blocks import extent
from ...unity_project.file_ids import AVATAR_ID, PREFAB_ID
from ...unity_project.imported_model import ImportedModel
from .comparison import Comparison, Difference, ids_of, listed

_SAME_DEGREES = 0.5
_SAME_SCALE = 0.01
_SAME_METRES = 1e-3
_LEAST_CHANGE_OF_UNIT = 4.0


def changed_paths(comparison: Comparison) -> Iterator[Difference]:
    """One difference for each cause. What breaks below a node only because of it counts with it."""
    old, new = comparison.old, comparison.new
    below: dict[int, list[int]] = {}
    cause_of: dict[int, int] = {}
    # A top node was the root and no longer is, or the reverse.
    has_other_root = (old.root is None) != (new.root is None)
    for node, parent in enumerate(old.parents):
        if _follows(comparison, node) and parent in cause_of:
            cause_of[node] = cause_of[parent]
        elif _follows(comparison, node) and parent < 0 and has_other_root:
            cause_of[node] = -1
        elif not _is_in_place(comparison, node):
            cause_of[node] = node
        else:
            continue
        below.setdefault(cause_of[node], []).append(node)

    leaves = [cause for cause in below if cause >= 0 and _is_lost_leaf_bone(comparison, cause)]
    if leaves:
        message = f"The leaf bones are gone: {listed([old.names[leaf] for leaf in leaves])}."
        lost = ids_of(made for leaf in leaves for made in comparison.lost_on(leaf))
        yield Difference(old.names[leaves[0]], message, "Turn on Leaf Bones.", lost, by_conventions=True)
    is_animated = bool(old.asset.clips) or any(node.kind == "bone" for node in old.asset.nodes)
    for cause in sorted(below.keys() - set(leaves)):
        lost = ids_of(made for node in below[cause] for made in comparison.lost_on(node))
        moved = [node for node in below[cause] if not _keeps_path(comparison, node)]
        paths = frozenset(old.paths[node] for node in moved)
        users = lost
        if any(old.asset.nodes[node].kind == "bone" for node in moved):
            # The avatar and the skins hold the skeleton, also in a prefab that has its own copy of the bones.
            skinned = (node for node, before, _ in comparison.mesh_pairs if before.skin)
            users = lost | {AVATAR_ID} | comparison.ids_on(skinned, ["Mesh"])
        if cause < 0:
            yield Difference(old.names[0], *_root_wording(old, new), users, paths=paths)
        elif lost or is_animated:
            wording = _wording(comparison, cause, below[cause][1:])
            by_conventions = old.names[cause] in new.node_named
            yield Difference(old.names[cause], *wording, users, by_conventions=by_conventions, paths=paths)


def _keeps_path(comparison: Comparison, node: int) -> bool:
    successor = comparison.successors.get(node)
    return successor is not None and comparison.old.paths[node] == comparison.new.paths[successor]


def _follows(comparison: Comparison, node: int) -> bool:
    """Whether nothing happened to the node itself: it has its name and its parent, or it went with its parent."""
    old, new, successors = comparison.old, comparison.new, comparison.successors
    parent = old.parents[node]
    if node not in successors:
        return parent >= 0 and parent not in successors
    successor = successors[node]
    same_parent = -1 if parent < 0 else successors.get(parent)
    return old.names[node] == new.names[successor] and new.parents[successor] == same_parent


def _is_in_place(comparison: Comparison, node: int) -> bool:
    if not _keeps_path(comparison, node):
        return False
    keeps_name = comparison.old.asset.nodes[node].name == comparison.new.asset.nodes[comparison.successors[node]].name
    # Unity names the root after the file, so the root's name in the file matters only for its mesh.
    return keeps_name or not any(made.unity_class == "Mesh" for made in comparison.lost_on(node))


def _is_lost_leaf_bone(comparison: Comparison, node: int) -> bool:
    old = comparison.old
    is_leaf = old.asset.nodes[node].kind == "bone" and old.names[node] == f"{old.names[old.parents[node]]}_end"
    return is_leaf and node not in comparison.successors


def _root_wording(old: ImportedModel, new: ImportedModel) -> tuple[str, str]:
    effect = "so every part has another path, and what refers to the parts is cut off"
    if old.root is None:
        message = f"{new.names[0]} is now the only top node and becomes the model's root, {effect}."
        return message, "Turn on Preserve Hierarchy in Unity before you replace the file."
    others = [name for name, parent in zip(new.names, new.parents, strict=True) if parent < 0 and name != old.names[0]]
    message = f"{old.names[0]} was the model's root and now hangs below a new one, {effect}."
    if others:
        return message, f"Parent {listed(others)} to {old.names[0]}, or export {old.names[0]} alone."
    return message, "Leave Preserve Hierarchy and the rig type as they were in Unity."


def _wording(comparison: Comparison, node: int, descendants: list[int]) -> tuple[str, str]:
    old, new, successor = comparison.old, comparison.new, comparison.successors.get(node)
    name, with_them = old.names[node], listed([old.names[child] for child in descendants]) if descendants else ""
    if successor is None:
        message = f"{name} is gone" + (f", and with it {with_them}." if descendants else ".")
        return message, "If it was renamed, give it its old name. If it was left out, export it too."
    is_cut_off = any(comparison.lost_on(child) for child in descendants)
    effect = "Unity takes it for a new object" + (f", and so too {with_them} below it." if is_cut_off else ".")
    if (new_name := new.asset.nodes[successor].name) != old.asset.nodes[node].name:
        return f"{name} seems to be renamed to {new_name}. {effect}", f"Name it {name} again."
    if new.names[successor] != name:
        message = f"{name} becomes {new.names[successor]} in Unity, which numbers repeated names. {effect}"
        return message, f"Rename the other {new_name}."
    if not comparison.lost_on(node):
        effect = "Clips in other files no longer find it."
    places = (
        f"under {model.names[model.parents[index]]}" if model.parents[index] >= 0 else "at the top"
        for model, index in ((old, node), (new, successor))
    )
    message = "{} was {} and is now {}. {}".format(name, *places, effect)
    return message, "Give it its old parent."


def changed_root_values(comparison: Comparison) -> Iterator[Difference]:
    """A change of the root's rotation or scale. Copies that are placed in scenes store theirs, and do not follow."""
    old, new = comparison.old, comparison.new
    if old.root is None or new.root is None:
        return
    changes = []
    rotations = [model.hierarchy.rotations[0] for model in (old, new)]
    scales = [model.hierarchy.scales[0] for model in (old, new)]
    if batch.quaternion_angle(*rotations) > _SAME_DEGREES and not _is_keyed(comparison, "rotation"):
        angles = map(batch.inspector_angles, rotations)
        changes.append("rotation changes from {} to {}".format(*map(_triple, angles)))
    if not np.allclose(scales[0], scales[1], rtol=_SAME_SCALE) and not _is_keyed(comparison, "scale"):
        changes.append("scale changes from {} to {}".format(*map(_triple, scales)))
    if changes:
        message = f"{old.names[0]} is the model's root, and its {' and its '.join(changes)}."
        message += " Copies that are already placed keep the values that they store."
        users = comparison.ids_on([0], ["Transform"])
        yield Difference(old.names[0], message, f"Undo that on {new.names[0]}.", users, by_conventions=True)


def changed_unit(comparison: Comparison) -> Iterator[Difference]:
    """A model with several top nodes whose scales all change by one large factor that nothing makes up for."""
    old, new = comparison.old, comparison.new
    ratios = []
    old_scales, new_scales = (
        np.linalg.norm(model.hierarchy.world[0][:, :3, :3], axis=(1, 2)).tolist() for model in (old, new)
    )
    for node, old_mesh, new_mesh in comparison.mesh_pairs:
        old_size, new_size = _size(old_mesh, old), _size(new_mesh, new)
        before, after = old_scales[node], new_scales[comparison.successors[node]]
        if before and old_size:
            ratios.append(after / before if 0.5 < new_size / old_size < 2 else 1.0)
            if 1 / _LEAST_CHANGE_OF_UNIT < ratios[0] < _LEAST_CHANGE_OF_UNIT:
                return
    is_even = bool(ratios) and 0 < max(ratios) <= min(ratios) * (1 + _SAME_SCALE)
    if old.root is None and is_even and max(ratios[0], 1 / ratios[0]) >= _LEAST_CHANGE_OF_UNIT:
        message = f"The whole model is {ratios[0]:.3g} times its old size, and so is every placed copy."
        yield Difference(None, message, "Check the scene's Unit Scale.", frozenset({PREFAB_ID}), by_conventions=True)


def _size(mesh: Mesh, model: ImportedModel) -> float:
    return float(np.linalg.norm(extent(mesh.positions) @ model.mesh_axes.T)) if len(mesh.positions) else 0.0


def _is_keyed(comparison: Comparison, channel: str) -> bool:
    """Whether clips set this channel of the root in both models, which makes its static value a mere pose."""
    for model in (comparison.old, comparison.new):
        curves = (curve for clip in model.asset.clips for curve in clip.curves)
        if not any(curve.channel == channel and curve.target == 0 and np.ptp(curve.values) for curve in curves):
            return False
    return True


def _triple(values: Floats) -> str:
    return "(" + ", ".join(f"{round(value, 2) + 0.0:g}" for value in values.tolist()) + ")"


def changed_components(comparison: Comparison) -> Iterator[Difference]:
    old = comparison.old
    with_losses = filter(comparison.lost_on, comparison.successors)
    for node in (None, *(node for node in with_losses if _is_in_place(comparison, node))):
        lost = [made for made in comparison.lost_on(node) if made.unity_class not in ("Material", "AnimationClip")]
        if not lost:
            continue
        name = "The model's root" if node is None else old.names[node]
        classes = [made.unity_class for made in lost]
        successor = None if node is None else comparison.new.asset.nodes[comparison.successors[node]]
        if successor and successor.mesh is not None and "MeshRenderer" in classes:
            message = f"{name} gains a skin or shape keys, so a Skinned Mesh Renderer replaces its Mesh Renderer."
            fix = "Remove them, or set up its renderer anew in Unity."
        elif successor and successor.mesh is not None and "SkinnedMeshRenderer" in classes:
            message = f"{name} loses its skin and shape keys, so a Mesh Renderer replaces its Skinned Mesh Renderer."
            fix = "Export it with its rig or its shape keys, or set up its renderer anew in Unity."
        else:
            message, fix = f"{name} loses its {listed(classes)}.", "Restore that, or mend what uses it in Unity."
        yield Difference(None if node is None else name, message, fix, ids_of(lost))


def turned_parents(comparison: Comparison) -> Iterator[Difference]:
    """Empties and armatures whose own axes or scale change while all below them stays where it was."""
    old, new, successors = comparison.old, comparison.new, comparison.successors
    before, after = old.hierarchy.world[0], new.hierarchy.world[0]
    stays: dict[int, bool] = {}
    reaches: dict[int, bool] = {}
    nodes = np.array(list(reversed(successors)), dtype=np.intp)
    points, parents = before[nodes, :3, 3], old.asset.parents[nodes]
    are_still = np.abs(points - after[list(reversed(successors.values())), :3, 3]).max(axis=1) < _SAME_METRES
    # Points on one of its axes would also stay if it were merely spun about that axis.
    are_off_axis = (np.abs(points - before[parents, :3, 3]) > _SAME_METRES).sum(axis=1) > 1
    for node, parent, is_still, is_off_axis in zip(
        nodes.tolist(), parents.tolist(), are_still.tolist(), are_off_axis.tolist(), strict=True
    ):
        stays[parent] = stays.get(parent, True) and stays.get(node, True) and is_still
        reaches[parent] = reaches.get(parent, False) or reaches.get(node, False) or is_off_axis
    turned = [
        node
        for node, successor in successors.items()
        if old.asset.nodes[node].kind in ("empty", "armature") and node != old.root
        if stays.get(node) and reaches[node]
        if np.abs(before[node, :3, :3] - after[successor, :3, :3]).max()
        > _SAME_SCALE * np.abs(before[node, :3, :3]).max()
    ]
    if turned:
        message = f"The own axes or scale of {listed([old.names[node] for node in turned])} change."
        message += " Clips in other files, and whatever a prefab has attached or moved there, end up turned or resized."
        fix, users = "Undo Apply Rotation or Apply Scale.", comparison.ids_on(turned, ["Transform"]) | {AVATAR_ID}
        paths = frozenset(old.paths[node] for node in turned)
        yield Difference(old.names[turned[0]], message, fix, users, by_conventions=True, paths=paths)
