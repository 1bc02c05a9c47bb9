"""The file IDs by which prefabs, scenes and controllers refer to the objects inside a model."""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from ..settings.meta import AnimationType
from .imported_model import ImportedModel
from .model_meta import UNITY_2019_3, MetaClip, ModelMeta
from .xxhash import xxhash64, xxhash64_of_each

PREFAB_ID = 100100000
AVATAR_ID = 9000000
CLASS_NUMBERS = {
    "GameObject": 1,
    "Transform": 4,
    "Camera": 20,
    "Material": 21,
    "MeshRenderer": 23,
    "MeshFilter": 33,
    "Mesh": 43,
    "MeshCollider": 64,
    "AnimationClip": 74,
    "Animator": 95,
    "Light": 108,
    "Animation": 111,
    "SkinnedMeshRenderer": 137,
    "LODGroup": 205,
}
_ROOT = "//RootNode"


class UnityObject(NamedTuple):
    """An object that Unity makes of a model."""

    unity_class: str
    name: str
    node: int | None
    """The node that it belongs to. None for a material, a clip, the avatar and a root that Unity adds."""
    ids: tuple[int, ...]
    """Its file IDs. There are several if the table in the `.meta` lists its name more than once."""


def hashed_id(unity_class: str, identifier: str, repeat: int = 0) -> int:
    """The file ID that Unity derives from a name or a path. `repeat` counts earlier objects with the same one."""
    return _signed(xxhash64(_hashed_text(unity_class, identifier, repeat)))


def unity_objects(model: ImportedModel) -> list[UnityObject]:
    """Every object that Unity makes of the model, with the ID from the `.meta`'s table or else the hashed one."""
    table, identified = model.meta.id_table, list(_identified(model))
    repeats: dict[tuple[str, str], int] = {}
    texts = []
    for unity_class, _, _, identifier in identified:
        repeat = repeats[unity_class, identifier] = repeats.get((unity_class, identifier), -1) + 1
        texts.append(_hashed_text(unity_class, identifier, repeat))
    objects = [
        UnityObject(unity_class, name, node, tuple(table.get((CLASS_NUMBERS[unity_class], name)) or [_signed(digest)]))
        for (unity_class, name, node, _), digest in zip(identified, xxhash64_of_each(texts), strict=True)
    ]
    return objects + _clips_and_avatar(model)


def surely_keeps_ids(old: ImportedModel, new: ImportedModel) -> bool:
    """Whether each object of `old` gets its IDs just as one of `new` does. This is quicker than working them out."""
    if old.meta.id_table != new.meta.id_table or not set(_clips_and_avatar(old)) <= set(_clips_and_avatar(new)):
        return False
    before, after = (Counter(map(itemgetter(0, 1, 3), _identified(model))) for model in (old, new))
    return before.items() <= after.items()


def _clips_and_avatar(model: ImportedModel) -> list[UnityObject]:
    objects = [UnityObject("AnimationClip", clip.name, None, clip_ids(model.meta, clip)) for clip in clips_of(model)]
    if _has_avatar(model) and not model.meta.copies_avatar:
        objects.append(UnityObject("Avatar", _ROOT, None, (AVATAR_ID,)))
    return objects


def _hashed_text(unity_class: str, identifier: str, repeat: int) -> bytes:
    return f"Type:{unity_class}->{identifier}{repeat}".encode("utf-8", "replace")


def _signed(digest: int) -> int:
    return digest - (digest >> 63 << 64)


def clips_of(model: ImportedModel) -> list[MetaClip]:
    """The clips that Unity makes: those of the `.meta`'s list whose take exists, or else one for each take."""
    meta, takes = model.meta, model.takes
    if not meta.facts.import_animation or meta.facts.animation_type is AnimationType.NONE:
        return []
    if not (listed := meta.clips):
        return [MetaClip(take, take, 0) for take in takes]
    return [clip for clip in listed if clip.take in takes]


def takes_in_meta(meta: ModelMeta) -> list[str]:
    """The takes in the `.meta`'s list of clips or, if it has no list, those that Unity has given IDs to."""
    numbered = [name for number, name in meta.id_table if number == CLASS_NUMBERS["AnimationClip"]]
    return [clip.take for clip in meta.clips] or numbered


def clip_ids(meta: ModelMeta, clip: MetaClip) -> tuple[int, ...]:
    if clip.internal_id:
        return (clip.internal_id,)
    rows = {name: ids for (number, name), ids in meta.id_table.items() if number == CLASS_NUMBERS["AnimationClip"]}
    if clip.name not in rows and not meta.clips and meta.version < UNITY_2019_3 and len(rows) == 1:
        # An old table lists the only take of `model@name.fbx` under `name`, whatever the take is called.
        return tuple(*rows.values())
    return tuple(rows.get(clip.name) or [hashed_id("AnimationClip", clip.name)])


def material_names(model: ImportedModel) -> list[str]:
    """The names of the materials that some face uses. Unity imports no others."""
    asset = model.asset
    if not model.meta.imports_materials:
        return []
    names: list[str] = []
    for mesh, materials in dict.fromkeys((node.mesh, node.materials) for node in asset.nodes):
        if mesh is not None and materials:
            faces = asset.meshes[mesh].face_materials
            slots = {0} if faces is None else set(faces.tolist())
            names += [asset.materials[index].name for slot, index in enumerate(materials) if slot in slots]
    return list(dict.fromkeys(names))


def _identified(model: ImportedModel) -> Iterator[tuple[str, str, int | None, str]]:
    """For each object but clips and the avatar: its class, its name in the ID table, its node and the text to hash."""
    by_path, adds_colliders = model.meta.facts.file_ids_generation >= 2, model.meta.adds_colliders
    for node in [*([None] if model.root is None else []), *range(len(model.names))]:
        name, path = (_ROOT, "") if node is None or node == model.root else (model.names[node], model.paths[node])
        path = f"{_ROOT}/root/{path}" if path else f"{_ROOT}/root"
        yield "GameObject", name, node, path if by_path else name
        for component in ("Transform", *_components(model, node, adds_colliders)):
            yield component, name, node, f"{path}/{component}" if by_path else name
    for index, asset_node in enumerate(model.asset.nodes):
        if asset_node.mesh is not None:
            yield "Mesh", asset_node.name, index, asset_node.name
    for name in material_names(model):
        yield "Material", name, None, name


def _components(model: ImportedModel, index: int | None, adds_colliders: bool) -> Iterator[str]:
    facts, settings = model.meta.facts, model.settings
    if index is None or index == model.root:
        if _has_avatar(model):
            yield "Animator"
        if facts.animation_type is AnimationType.LEGACY:
            yield "Animation"
        if any(name.endswith("_LOD1") for name in model.names):
            yield "LODGroup"
    if index is None:
        return
    node = model.asset.nodes[index]
    if node.mesh is not None:
        mesh = model.asset.meshes[node.mesh]
        is_skinned = mesh.skin and facts.animation_type is not AnimationType.NONE
        if is_skinned or (mesh.shapes and facts.import_blend_shapes):
            yield "SkinnedMeshRenderer"
        else:
            yield from ("MeshFilter", "MeshRenderer")
            if adds_colliders:
                yield "MeshCollider"
    elif (node.kind == "camera" and settings.import_cameras) or (node.kind == "light" and settings.import_lights):
        yield node.kind.title()


def _has_avatar(model: ImportedModel) -> bool:
    facts = model.meta.facts
    return facts.animation_type >= AnimationType.GENERIC and facts.avatar_setup != 0
