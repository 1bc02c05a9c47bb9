"""Poses exported meshes as Unity will, and measures them against what Blender shows. It evaluates nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..asset.posing import Skinning, moved_points, shaped_positions
from ..blender.data.context import SceneContext, find_object
from ..blender.extract.exported_skin import ExportedSkin
from ..blender.extract.mesh.shape_keys import shape_weights
from ..blender.reference.meshes import shown_positions
from ..blender.scope.export_filter import armature_modifiers
from ..convert.snapshot import Source
from ..prepare.weights import limited, weight_counts
from ..settings import Settings
from ..unity import batch
from ..unity.batch.arrays import Floats
from .view import View


class UnitySkin:
    """An exported mesh of triangles, with no more weights for a vertex than Unity keeps."""

    def __init__(self, exported: ExportedSkin, most_weights: int) -> None:
        self.mesh, self.movers = limited(exported.mesh, most_weights), exported.movers
        self.triangles = self.mesh.corner_vertices.astype(np.int32).reshape(-1, 3)
        self.weights_in_blender = int(weight_counts(exported.mesh).max(initial=0))
        """The most bones that move any one vertex in Blender."""
        self._skinning = Skinning(self.mesh)

    def posed(self, obj: Any, worlds: Floats) -> Floats:
        """The vertices in Blender's world, given the world matrix of each of `movers`."""
        weights = np.zeros(0)
        if self.mesh.shapes:
            keys = obj.data.shape_keys
            by_name = dict(zip(keys.key_blocks.keys()[1:], shape_weights(keys), strict=True))
            weights = np.array([by_name[shape.name] for shape in self.mesh.shapes])
        points = shaped_positions(self.mesh, weights)
        if not self.mesh.skin:
            return moved_points(worlds[0], points)
        return self._skinning.posed(points, worlds[self._skinning.nodes])


@dataclass(frozen=True, eq=False)
class PosedSkin:
    """One mesh at the playhead, as Unity and as Blender pose it. The points are in Blender's world."""

    name: str
    in_unity: Floats
    in_blender: Floats
    triangles: NDArray[np.int32]
    unit_scale: float

    @cached_property
    def metres(self) -> Floats:
        """How far each vertex in Unity is from the same vertex in Blender."""
        return batch.magnitude(self.in_unity - self.in_blender) * self.unit_scale

    @cached_property
    def worst_vertex(self) -> int:
        return int(self.metres.argmax())

    @property
    def worst_metres(self) -> float:
        return float(self.metres[self.worst_vertex])


class SkinComparison(NamedTuple):
    skins: list[PosedSkin]
    unmeasured: list[str]
    """A sentence for each mesh that cannot be compared now."""


@np.errstate(all="ignore")
def compare_skins(scene_context: SceneContext, settings: Settings, skins: Mapping[Source, UnitySkin]) -> SkinComparison:
    """Pose each skin at the playhead. The bones are posed as Unity's Transforms hold them, so a lost skew shows too."""
    movers = dict.fromkeys(mover for skin in skins.values() for mover in skin.movers)
    view, comparison = View(scene_context, settings, [*movers, *skins]), SkinComparison([], [])
    world_of = dict(zip(view.sources, view.worlds_in_blender(view.sources), strict=True))
    for source, skin in skins.items():
        if not len(skin.mesh.positions):
            continue
        obj = find_object(source)
        shown = shown_positions(obj, scene_context.view_layer.depsgraph)
        if reason := _why_not_comparable(obj, skin, len(shown)):
            comparison.unmeasured.append(f"{obj.name} is left out, since {reason}.")
            continue
        # Where the rig has no node of its own, the vertices without weights follow the mesh's.
        worlds = np.array([world_of.get(mover, world_of[source]) for mover in skin.movers])
        in_blender = moved_points(np.array(obj.matrix_world, np.float64), shown)
        posed = PosedSkin(obj.name, skin.posed(obj, worlds), in_blender, skin.triangles, scene_context.unit_scale)
        if np.isfinite(posed.metres).all():
            comparison.skins.append(posed)
        else:
            comparison.unmeasured.append(f"{obj.name} is left out, since it has a NaN or infinity.")
    return comparison


def _why_not_comparable(obj: Any, skin: UnitySkin, vertex_count: int) -> str | None:
    exported = (modifier for modifier in armature_modifiers(obj) if modifier.show_render)
    if skin.mesh.skin and not all(modifier.show_viewport for modifier in exported):
        return "its Armature modifier is off in the viewport"
    if skin.mesh.shapes and obj.show_only_shape_key:
        return "one of its shape keys is pinned"
    if vertex_count != len(skin.mesh.positions):
        return f"it has {vertex_count:,} vertices on this frame and {len(skin.mesh.positions):,} in the file"
    return None
