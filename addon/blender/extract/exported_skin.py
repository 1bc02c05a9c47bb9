"""Reads a mesh as an export would write it, in a form that can be posed on any frame without Blender's modifiers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...asset import Cluster, Mesh
from ...convert.snapshot import Source
from ...settings import Settings
from ...unity import batch
from ..animation.clips import rigs_in_bind_pose, takes_of
from ..animation.player import TakePlayer
from ..animation.viewed_action import viewing_suspended
from ..data.context import SceneContext, source_of
from ..state.restore import pose_restored
from .mesh.meshes import MeshExtractor, SourceMesh
from .scene import ready_to_read

# What these make of a mesh does not depend on the pose or on the frame.
_STEADY_MODIFIERS = frozenset({"BEVEL", "EDGE_SPLIT", "MASK", "SOLIDIFY", "SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL"})


class ExportedSkin(NamedTuple):
    """A mesh as the export writes it, with what moves it. It holds no Blender data."""

    mesh: Mesh
    """The mesh in its object's space. The nodes of its clusters are indices into `movers`."""
    movers: tuple[Source, ...]
    """The bones that move the mesh, and their rig. For a mesh without a skin, its object."""


def depends_on_base_pose(obj: Any, rig: Any) -> bool:
    """Whether what is exported of a mesh depends on the pose in which the export reads it, as under a hook."""
    if obj.animation_data or obj.constraints or obj.parent_type in ("ARMATURE", "LATTICE") or obj.type != "MESH":
        return True
    if rig is not None and (obj.parent != rig or obj.parent_type != "OBJECT"):
        return True
    return not all(_is_steady(modifier, is_skinned=rig is not None) for modifier in obj.modifiers)


def read_exported_skins(
    scene_context: SceneContext, settings: Settings, rig_of: Mapping[Any, Any], exported: list[Any]
) -> dict[Source, ExportedSkin]:
    """Read the meshes in `rig_of`, which gives the rig or None for some of the `exported` objects.

    The scene is as it was afterward.
    """
    with pose_restored(scene_context) as undo:
        undo.enter_context(ready_to_read(scene_context, list(rig_of)))
        if any(depends_on_base_pose(obj, rig) for obj, rig in rig_of.items()):
            undo.enter_context(viewing_suspended())
            player = TakePlayer(scene_context, undo, takes_of(scene_context, settings, exported), exported)
            player.show_base(rigs_in_bind_pose(settings, exported))
        meshes = MeshExtractor(scene_context, settings).of_objects(rig_of)
        return {source_of(obj): _bound(obj, rig, meshes[obj]) for obj, rig in rig_of.items()}


def _is_steady(modifier: Any, is_skinned: bool) -> bool:
    if modifier.type == "MIRROR":
        return modifier.mirror_object is None
    return modifier.type in _STEADY_MODIFIERS or (is_skinned and modifier.type == "ARMATURE")


def _bound(obj: Any, rig: Any, source: SourceMesh) -> ExportedSkin:
    if rig is None:
        return ExportedSkin(source.mesh, (source_of(obj),))
    rig_world, mesh_world = (np.array(each.matrix_world, np.float64) for each in (rig, obj))
    clusters = []
    for index, (bone, (vertices, weights)) in enumerate(source.weights.items()):
        bind = rig_world @ np.array(rig.data.bones[bone].matrix_local, np.float64) if bone else rig_world
        clusters.append(Cluster(index, vertices, weights, batch.inverse(bind) @ mesh_world, bind))
    return ExportedSkin(
        source.mesh._replace(skin=tuple(clusters)), tuple(source_of(rig, bone) for bone in source.weights)
    )
