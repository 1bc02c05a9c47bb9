"""The file IDs by which prefabs, scenes and controllers refer to the objects inside a model."""

import struct
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ..settings.meta import AnimationType
from .imported_model import ImportedModel
from .model_meta import UNITY_2019_3, MetaClip, ModelMeta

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
# The primes of xxHash64.
_P1 = 0x9E3779B185EBCA87
_P2 = 0xC2B2AE3D27D4EB4F
_P3 = 0x165667B19E3779F9
_P4 = 0x85EBCA77C2B2AE63
_P5 = 0x27D4EB2F165667C5
_MASK = (1 << 64) - 1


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
    digest = xxhash64(f"Type:{unity_class}->{identifier}{repeat}".encode(errors="replace"))
    return digest - (digest >> 63 << 64)


def unity_objects(model: ImportedModel) -> list[UnityObject]:
    """Every object that Unity makes of the model, with the ID from the `.meta`'s table or else the hashed one."""
    table, repeats = model.meta.id_table, Counter[tuple[str, str]]()
    objects = []
    for unity_class, name, node, identifier in _identified(model):
        listed = table.get((CLASS_NUMBERS[unity_class], name))
        ids = tuple(listed or [hashed_id(unity_class, identifier, repeats[unity_class, identifier])])
        repeats[unity_class, identifier] += 1
        objects.append(UnityObject(unity_class, name, node, ids))
    objects += [UnityObject("AnimationClip", clip.name, None, clip_ids(model.meta, clip)) for clip in clips_of(model)]
    if _has_avatar(model) and not model.meta.copies_avatar:
        objects.append(UnityObject("Avatar", _ROOT, None, (AVATAR_ID,)))
    return objects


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
    by_path = model.meta.facts.file_ids_generation >= 2
    for node in [*([None] if model.root is None else []), *range(len(model.names))]:
        name, path = (_ROOT, "") if node is None or node == model.root else (model.names[node], model.paths[node])
        path = f"{_ROOT}/root/{path}" if path else f"{_ROOT}/root"
        yield "GameObject", name, node, path if by_path else name
        for component in ("Transform", *_components(model, node)):
            yield component, name, node, f"{path}/{component}" if by_path else name
    for index, asset_node in enumerate(model.asset.nodes):
        if asset_node.mesh is not None:
            yield "Mesh", asset_node.name, index, asset_node.name
    for name in material_names(model):
        yield "Material", name, None, name


def _components(model: ImportedModel, index: int | None) -> Iterator[str]:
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
            if model.meta.adds_colliders:
                yield "MeshCollider"
    elif (node.kind == "camera" and settings.import_cameras) or (node.kind == "light" and settings.import_lights):
        yield node.kind.title()


def _has_avatar(model: ImportedModel) -> bool:
    facts = model.meta.facts
    return facts.animation_type >= AnimationType.GENERIC and facts.avatar_setup != 0


def xxhash64(data: bytes) -> int:
    """xxHash64 with seed 0, after its published specification."""
    striped = len(data) - len(data) % 32
    if striped:
        lanes = [_P1 + _P2, _P2, 0, -_P1]
        for stripe in struct.iter_unpack("<4Q", data[:striped]):
            lanes = list(map(_round, lanes, stripe))
        state = sum(map(_rotated, lanes, (1, 7, 12, 18)))
        for lane in lanes:
            state = ((state ^ _round(0, lane)) * _P1 + _P4) & _MASK
    else:
        state = _P5
    state += len(data)

    rest = data[striped:]
    while len(rest) >= 8:
        state, rest = _rotated(state ^ _round(0, int.from_bytes(rest[:8], "little")), 27) * _P1 + _P4, rest[8:]
    if len(rest) >= 4:
        state, rest = _rotated(state ^ int.from_bytes(rest[:4], "little") * _P1, 23) * _P2 + _P3, rest[4:]
    for byte in rest:
        state = _rotated(state ^ byte * _P5, 11) * _P1

    state &= _MASK
    state = (state ^ state >> 33) * _P2 & _MASK
    state = (state ^ state >> 29) * _P3 & _MASK
    return state ^ state >> 32


def _round(lane: int, word: int) -> int:
    return _rotated(lane + word * _P2, 31) * _P1 & _MASK


def _rotated(value: int, bits: int) -> int:
    value &= _MASK
    return (value << bits | value >> 64 - bits) & _MASK
