"""Brings a model's prefab variant up to date.

A note in the prefab's `.meta` has what the last export gave it. Only what has changed in Blender since then is written,
so whatever was added, changed or removed in Unity stays.
"""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...files.meta_text import quoted
from ...unity import batch
from ..file_ids import PREFAB_ID, unity_objects
from ..imported_model import ImportedModel
from .components import Component, component_for, number_text
from .variant_text import VariantText, model_reference

_ROOT_NAME = "//RootNode"


class NotedCollider(NamedTuple):
    name: str
    sources: dict[str, int]
    """The file IDs that its node's objects have in the model, by their class."""
    unity_class: str
    values: dict[str, str]
    file_id: int = 0

    @property
    def component(self) -> Component:
        return Component(self.unity_class, self.values)


class VariantNote(NamedTuple):
    """What an export has for a variant."""

    model: str
    """The model's GUID."""
    root: dict[str, int]
    """The file IDs of the objects of the model's root, by their class."""
    placement: dict[str, str]
    """The properties of the root's Transform, which a variant always overrides."""
    colliders: tuple[NotedCollider, ...]


def note_for(model: ImportedModel, guid: str) -> VariantNote:
    """What the variant of this model should hold. Its colliders have no file IDs yet."""
    sources: dict[int | None, dict[str, int]] = {}
    for made in unity_objects(model):
        if made.node is not None or made.name == _ROOT_NAME:
            sources.setdefault(made.node, {})[made.unity_class] = made.ids[0]
    colliders = []
    for index, node in enumerate(model.asset.nodes):
        if node.collider and node.mesh is not None and len(model.asset.meshes[node.mesh].face_ends):
            # Unity names a mesh that several nodes share after the first of them.
            first = next(i for i, other in enumerate(model.asset.nodes) if other.mesh == node.mesh)
            component = component_for(model, index, node.collider.shape, model_reference(sources[first]["Mesh"], guid))
            colliders.append(NotedCollider(node.name, sources[index], *component))
    root = {unity_class: sources[model.root][unity_class] for unity_class in ("GameObject", "Transform")}
    return VariantNote(guid, root, _placement(model), tuple(colliders))


def _placement(model: ImportedModel) -> dict[str, str]:
    position, rotation = [0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0]
    if model.root is not None:
        position, rotation = model.hierarchy.positions[0].tolist(), model.hierarchy.rotations[0].tolist()
    vectors = {
        "m_LocalPosition": zip("xyz", position, strict=True),
        "m_LocalRotation": sorted(zip("xyzw", rotation, strict=True)),
        "m_LocalEulerAnglesHint": zip("xyz", batch.inspector_angles(rotation).round(3).tolist(), strict=True),
    }
    return {f"{name}.{axis}": number_text(value) for name, pairs in vectors.items() for axis, value in pairs}


def fill_new(variant: VariantText, name: str, wanted: VariantNote) -> VariantNote:
    """Fill an empty variant, and return its note."""
    for path, value in wanted.placement.items():
        variant.set_override(wanted.root["Transform"], path, value)
    variant.set_override(wanted.root["GameObject"], "m_Name", quoted(name))
    return update(variant, wanted._replace(colliders=()), wanted)


def update(variant: VariantText, last: VariantNote, wanted: VariantNote) -> VariantNote:
    """Write what differs between the `last` export's note and the `wanted` one, and return the new note."""
    earlier = _earlier_colliders(last.colliders, wanted.colliders)
    for gone in (collider for collider in last.colliders if collider not in earlier.values()):
        variant.remove_collider(gone.file_id, gone.sources["GameObject"])
    renamed = {
        old.sources[unity_class]: file_id
        for index, old in earlier.items()
        for unity_class, file_id in wanted.colliders[index].sources.items()
        if old.sources.get(unity_class, file_id) != file_id
    }
    # What was on the root stays on the root, also when that is no longer the collider's node.
    variant.follow({old: new for old, new in renamed.items() if old not in last.root.values()})
    noted = []
    for index, collider in enumerate(wanted.colliders):
        if (old := earlier.get(index)) is None:
            file_id = variant.add_collider(collider.sources["GameObject"], collider.component)
        elif (file_id := old.file_id) in variant and old.unity_class != collider.unity_class:
            variant.replace_shape(file_id, collider.component)
        elif file_id in variant:
            variant.set_values(file_id, {k: v for k, v in collider.values.items() if old.values.get(k) != v})
        noted.append(collider._replace(file_id=file_id))
    _update_placement(variant, last, wanted)
    return wanted._replace(colliders=tuple(noted))


def _earlier_colliders(last: Collection[NotedCollider], wanted: Collection[NotedCollider]) -> dict[int, NotedCollider]:
    """What each wanted collider was in the last export, by its index.

    It is on the same node, or has the same name, or else has been renamed: it has the same shape, or no other is left.
    """
    found: dict[int, NotedCollider] = {}
    old_left, new_left = list(last), dict(enumerate(wanted))
    for key in (_node_of, _name_of, _shape_of):
        for old in old_left[:]:
            if (index := next((i for i, new in new_left.items() if key(new) == key(old)), None)) is not None:
                found[index] = old
                old_left.remove(old)
                del new_left[index]
    if len(old_left) == len(new_left) == 1:
        found[next(iter(new_left))] = old_left[0]
    return found


def _node_of(collider: NotedCollider) -> object:
    return collider.sources["GameObject"]


def _name_of(collider: NotedCollider) -> object:
    return collider.name


def _shape_of(collider: NotedCollider) -> object:
    return collider.unity_class, collider.values


def _update_placement(variant: VariantText, last: VariantNote, wanted: VariantNote) -> None:
    """The root follows the model's position and rotation, each unless it was set in Unity."""
    transform = wanted.root["Transform"]
    for name in ("m_LocalPosition", "m_LocalRotation", "m_LocalEulerAnglesHint"):
        paths = [path for path in wanted.placement if path.startswith(name)]
        if all(_is_same(variant.override(transform, path), last.placement.get(path)) for path in paths):
            for path in (path for path in paths if wanted.placement[path] != last.placement[path]):
                variant.set_override(transform, path, wanted.placement[path])


def _is_same(one: str | None, other: str | None) -> bool:
    try:
        return math.isclose(float(one or ""), float(other or ""), rel_tol=1e-5, abs_tol=1e-5)
    except ValueError:
        return False


def ids_needed_in_unity(variant: VariantText, last: VariantNote, note: VariantNote) -> Iterator[int]:
    """The model's objects on which work in Unity rests. This takes out of `variant` all that exports have put in."""
    for collider in note.colliders:
        variant.remove_collider(collider.file_id, collider.sources["GameObject"])
    for path, value in note.placement.items():
        if _is_same(variant.override(note.root["Transform"], path), value):
            variant.remove_override(note.root["Transform"], path)
    variant.remove_override(note.root["GameObject"], "m_Name")
    yield from variant.source_ids() - {PREFAB_ID}
    kept = {collider.file_id for collider in note.colliders}
    for gone in (collider for collider in last.colliders if collider.file_id not in kept):
        if variant.refers_to(gone.file_id):
            yield gone.sources["GameObject"]
