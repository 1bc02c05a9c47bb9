"""Makes saved targets of objects and collections, each with a name and a pivot."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..asset.names import levels_among, split_lod
from ..blender.data.colliders import Pieces
from ..blender.data.context import SceneContext
from ..blender.data.objects import with_ancestors
from ..blender.scope.export_filter import exported_objects, kind_of
from ..blender.scope.split import Part, parts_of
from ..errors import EditError
from ..settings import Settings
from ..settings.targets import Target, Triple
from .plan.output_names import OutputNames


def of_objects(objects: Collection[Any], preferred: Any = None) -> Target:
    """A target of these objects, whose path is only a name until it is `placed`.

    It names only the topmost objects, so that children and colliders may come and go.
    """
    piece_of = Pieces(objects).by_collider
    objects = [obj for obj in objects if obj not in piece_of]
    preferred = piece_of.get(preferred, preferred)
    main = main_object(objects, preferred)
    names = tuple(sorted(obj.name_full for obj in _tops(objects)))
    return Target(split_lod(main.name)[0], objects=names, children=True, pivot_object=main.name_full)


def of_each_object(scene_context: SceneContext, settings: Settings, selected: Collection[Any]) -> list[Target]:
    """A target for each selected top-level object. Modelling helpers, lights and cameras get none.

    Hidden levels of detail, which cannot be selected, go with the others.
    """
    usable = _usable(scene_context, settings)
    carriers = set(with_ancestors(filter(_is_model, usable)))
    chosen = [obj for obj in selected if obj in usable and obj in carriers]
    levels = levels_among(obj.name for obj in usable)
    models = {levels[obj.name].model for obj in chosen if obj.name in levels}
    hidden = (obj for obj in usable if obj.name in levels and not obj.visible_get(view_layer=scene_context.view_layer))
    chosen += (obj for obj in hidden if levels[obj.name].model in models)
    settings = replace(settings, split="object", group_lods=True)
    parts = parts_of(scene_context, chosen, settings, None) if chosen else []
    return [of_objects(part.objects, part.objects[0])._replace(path=part.name or "") for part in parts]


def of_collections(scene_context: SceneContext, settings: Settings, collections: Iterable[Any]) -> list[Target]:
    """A target for each collection that holds a model.

    The pivot is the instance offset if one is set, the world's origin if the model is built around it, or else the main
    object.
    """
    usable, targets = _usable(scene_context, settings), []
    for collection in collections:
        objects = [obj for obj in collection.all_objects if obj in usable]
        if not (models := list(filter(_is_model, objects))):
            continue
        target = Target(collection.name, collection.name_full)
        if any(collection.instance_offset) or _surrounds_origin(models):
            targets.append(target._replace(pivot_point=collection.instance_offset[:]))
        else:
            carriers = usable.intersection(with_ancestors(models), objects)
            targets.append(target._replace(pivot_object=main_object(carriers).name_full))
    return targets


def placed(new: Iterable[Target], listed: Sequence[Target], folder: str, textures: str) -> list[Target]:
    """The new targets that are not listed yet, each with a free file name in `folder`."""
    scopes = {(target.collection, target.objects) for target in listed}
    names = OutputNames(Path("any.fbx"), "{part}")
    names.reserve(Path(target.file_name).stem for target in listed)
    return [
        target._replace(path=folder + names.for_part(target.path).name, one_file=True, textures=textures)
        for target in new
        if (target.collection, target.objects) not in scopes
    ]


def main_object(objects: Collection[Any], preferred: Any = None) -> Any:
    """The top-level object that holds `preferred`, or else the largest. Of its levels of detail, the finest."""
    if not (tops := _tops(objects)):
        raise EditError("it has no objects")
    tops.sort(key=lambda obj: obj.name_full)
    above = with_ancestors([preferred] if preferred else [])
    main = next((obj for obj in above if obj in tops), None) or max(tops, key=lambda obj: obj.dimensions.length)
    return next(obj for obj in tops if split_lod(obj.name)[0] == split_lod(main.name)[0])


def present_origin(scene_context: SceneContext, settings: Settings, target: Target, members: set[Any]) -> Triple:
    """The point that is at present the origin of the file of a target without a pivot."""
    settings = replace(settings, route="clean", **target.options)
    tops = _tops(members.intersection(exported_objects(scene_context, settings)))
    if not settings.to_origin or not tops:
        return 0.0, 0.0, 0.0
    collections = {child.name_full: child for child in scene_context.scene.collection.children_recursive}
    part = Part(None, tops, collections.get(target.collection))
    x, y, z = part.origin(np.array([obj.matrix_world.translation for obj in tops], dtype=np.float64)).tolist()
    return x, y, z


def _usable(scene_context: SceneContext, settings: Settings) -> set[Any]:
    return set(exported_objects(scene_context, replace(settings, route="clean")))


def _is_model(obj: Any) -> bool:
    return kind_of(obj) in ("mesh", "armature") or obj.is_instancer


def _tops(objects: Collection[Any]) -> list[Any]:
    members = set(objects)
    return [obj for obj in objects if members.isdisjoint(with_ancestors([obj])[1:])]


def _surrounds_origin(objects: Iterable[Any]) -> bool:
    """Whether the objects' bounds contain the world's origin in top view, since a lamp or a roof is built above it."""
    corners = np.vstack([np.c_[obj.bound_box, np.ones(8)] @ np.array(obj.matrix_world).T for obj in objects])[:, :2]
    return bool((corners.min(axis=0) <= 1e-4).all() and (corners.max(axis=0) >= -1e-4).all())
