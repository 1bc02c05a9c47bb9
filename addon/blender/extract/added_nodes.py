"""Decides which objects get a second node because they are skewed, or may become so in a clip, and names that node.

This reads keys and constraints and evaluates nothing, so that the panels and the export give the same answer. An
object that is already in the old file keeps the nodes that were added to it there, and gains none.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any

import bpy
from mathutils import Matrix

from ...asset.posing import with_descendants
from ...settings import Settings
from ...unity.batch.matrices import SKEW_TOLERANCE
from ..animation.dependencies.may_move import ActiveActions, changes_value
from ..animation.keys.curves import key_points
from ..data.actions import curve_collection, drivers_and_curves, unassigned_actions_by_owner
from ..data.objects import children_by_parent
from ..data.transforms import channel_rotation, delta_rotation, parent_ref

# An object as (object, None), or a bone as (rig, name of the bone).
NodeRef = tuple[Any, str | None]

_KEEP_AXES = frozenset({"COPY_LOCATION", "LIMIT_LOCATION", "LIMIT_DISTANCE", "FLOOR", "CLAMP_TO"})
_PASS_ON_STRETCH = frozenset({"COPY_TRANSFORMS", "COPY_SCALE", "CHILD_OF", "ARMATURE"})
_STRETCHING = frozenset({"STRETCH_TO", "MAINTAIN_VOLUME", "SPLINE_IK"})


class SkewCauses:
    """Tells whether an object or an instance is skewed, or may become so.

    `above` is always the object's parent in the file, which is (None, None) at the top level.
    """

    def __init__(self, active_actions: ActiveActions) -> None:
        self._active_actions = active_actions
        self._curves = cache(self._curves_of)
        self._may_become_skewed = cache(self._changes_below_stretch)
        self._lineage_turns = cache(lambda obj: any(map(self._turns, _lineage((obj, None)))))

    def skew_object(self, obj: Any, above: NodeRef) -> bool:
        if obj.parent is None and not obj.constraints:
            return False
        if not has_fixed_stretch(obj, above):
            local = _world_of(above).inverted_safe() @ obj.matrix_world
            return _is_skewed(local) or self._may_become_skewed(obj, above)
        if obj.parent is None or not _is_uneven(inverse := obj.matrix_parent_inverse.to_3x3()):
            return False
        return _is_skewed(inverse @ (delta_rotation(obj) @ channel_rotation(obj)).to_matrix()) or self._turns(
            (obj, None)
        )

    def skew_instance(self, original: Any, local: Matrix) -> bool:
        """An instance is a direct child of its instancer in the file, and `local` is its matrix relative to that.

        Geometry that is no object has no `original`.
        """
        if _is_skewed(local):
            return True
        if original is None:
            return False
        if self._may_become_skewed(original, (None, None)):
            return True
        # The stretch of a nested instancer shows only in the instance's own matrix.
        return self._lineage_turns(original) and _is_uneven(local @ original.matrix_world.inverted_safe())

    def _changes_below_stretch(self, obj: Any, above: NodeRef) -> bool:
        """Whether its local matrix depends on something that is unevenly scaled, while it or one of those turns."""
        lineage = list(_lineage((obj, None)))
        involved = lineage[: lineage.index(above)] if above in lineage else lineage
        # A constraint, a simulation or a vertex places it in the world, so its matrix has to undo its parents'.
        if any(map(_is_turned_in_world, involved)):
            targets = (target for link in lineage for target in _copied_targets(link))
            involved = [*lineage, *(link for target in targets for link in _lineage(target))]
        if any(map(self._stretches, involved[1:])):
            return True
        inverses = (child.matrix_parent_inverse for child, bone in involved if bone is None and child.parent)
        scales = (_holder(link).matrix_basis for link in involved[1:])
        return any(map(_is_uneven, (*inverses, *scales))) and any(map(self._turns, involved))

    def _turns(self, node_ref: NodeRef) -> bool:
        obj, bone = node_ref
        if bone is not None or _is_turned_in_world(node_ref):
            return True
        curves = (curve for curve in self._curves(obj) if curve.data_path.startswith(("rotation_", "delta_rotation_")))
        return any(changes_value(obj, curve) for curve in curves)

    def _stretches(self, node_ref: NodeRef) -> bool:
        """Whether its scale changes over time, and not alike on all three axes."""
        obj, holder = node_ref[0], _holder(node_ref)
        if any(constraint.enabled and constraint.type in _STRETCHING for constraint in holder.constraints):
            return True
        paths = (holder.path_from_id("scale"), "delta_scale")
        curves = (curve for curve in self._curves(obj) if curve.data_path in paths and changes_value(obj, curve))
        alike = Counter(
            curve.driver.expression if curve.driver else key_points(curve).round(4).tobytes() for curve in curves
        )
        return any(count % 3 for count in alike.values())

    def _curves_of(self, obj: Any) -> list[Any]:
        """Its drivers, and the curves of every action that it may play."""
        uses = dict.fromkeys([self._active_actions.get(obj, (None, None)), *self._unassigned.get(obj, ())])
        return [*drivers_and_curves(obj), *(curve for use in uses for curve in curve_collection(*use) or ())]

    @cached_property
    def _unassigned(self) -> dict[Any, list[tuple[Any, Any]]]:
        return unassigned_actions_by_owner()


def has_fixed_stretch(obj: Any, above: NodeRef) -> bool:
    """Whether only its parent inverse, which never changes, lies between `above` and its own rotation and scale."""
    return above == parent_ref(obj, None) and not _is_turned_in_world((obj, None))


def _is_turned_in_world(node_ref: NodeRef) -> bool:
    obj, bone = node_ref
    if any(constraint.enabled and constraint.type not in _KEEP_AXES for constraint in _holder(node_ref).constraints):
        return True
    return bone is None and bool(obj.parent and (obj.rigid_body or obj.parent_type in ("VERTEX", "VERTEX_3")))


def _copied_targets(node_ref: NodeRef) -> Iterator[NodeRef]:
    for constraint in _holder(node_ref).constraints:
        if constraint.enabled and constraint.type in _PASS_ON_STRETCH:
            for holder in getattr(constraint, "targets", [constraint]):
                if (target := holder.target) is not None:
                    yield target, holder.subtarget if target.pose and holder.subtarget in target.pose.bones else None


def _lineage(node_ref: NodeRef) -> Iterator[NodeRef]:
    while node_ref[0] is not None:
        yield node_ref
        node_ref = parent_ref(*node_ref)


def _holder(node_ref: NodeRef) -> Any:
    obj, bone = node_ref
    return obj if bone is None else obj.pose.bones[bone]


def _world_of(node_ref: NodeRef) -> Matrix:
    obj, bone = node_ref
    if obj is None:
        return Matrix()
    return obj.matrix_world if bone is None else obj.matrix_world @ obj.pose.bones[bone].matrix


def _is_skewed(matrix: Matrix) -> bool:
    axes = matrix.to_3x3()
    axes.normalize()
    axes.transpose()
    x, y, z = axes[:]
    return max(abs(x.dot(y)), abs(y.dot(z)), abs(z.dot(x))) > SKEW_TOLERANCE


def _is_uneven(matrix: Matrix) -> bool:
    lengths = [axis.length for axis in matrix.to_3x3().transposed()[:]]
    return max(lengths) - min(lengths) > SKEW_TOLERANCE * max(lengths) or _is_skewed(matrix)


class AddedNodes:
    """Names the nodes that an export adds. Each method returns a name, or None if no node is needed."""

    def __init__(self, settings: Settings, chosen: Callable[[Any], bool], active_actions: ActiveActions) -> None:
        self._settings, self._chosen = settings, chosen
        self._applies = settings.has_true_up_style
        self._old = settings.old_objects
        self._causes = SkewCauses(active_actions)

    def above_object(self, obj: Any, above: NodeRef) -> str | None:
        """An added parent for a skewed object. One Transform cannot hold a skew, but two in a row can."""
        return self._skew_node(obj.name, lambda: self._causes.skew_object(obj, above))

    def above_instance(self, name: str, original: Any, local: Any) -> str | None:
        """The same for an instance."""
        return self._skew_node(name, lambda: self._causes.skew_instance(original, local))

    def below_camera_or_light(self, obj: Any) -> str | None:
        """An added child that holds a camera or a light, whose object then becomes an empty.

        It is needed for one that has children, because importers disagree on how to turn those.
        """
        if obj.type not in ("CAMERA", "LIGHT"):
            return None
        settings = self._settings
        is_asked_for = settings.traits.written_by_true_up and settings.camera_leaves
        if not (is_asked_for or (self._applies and "camera_leaves" not in settings.chosen)):
            return None
        name = _unused_name(f"{obj.name}_{obj.type.title()}", bpy.data.objects)
        if name in self._old and self._old[name].parent == obj.name:
            return name
        if obj.name in self._old and not is_asked_for:
            return None
        return name if any(map(self._chosen, with_descendants(self._children, [obj]) - {obj})) else None

    def _skew_node(self, object_name: str, is_needed: Callable[[], bool]) -> str | None:
        if not self._applies:
            return None
        name = f"{object_name}_Skew"
        if (old := self._old.get(object_name)) is None:
            return _unused_name(name, self._names) if is_needed() else None
        is_added = old.parent is not None and old.parent.rstrip("_") == name and old.parent not in self._names
        return old.parent if is_added else None

    @cached_property
    def _children(self) -> dict[Any, list[Any]]:
        return children_by_parent(bpy.data.objects)

    @cached_property
    def _names(self) -> set[str]:
        """Those of all objects. Blender would search the whole file for each name."""
        return set(bpy.data.objects.keys())


def _unused_name(name: str, taken: Any) -> str:
    while name in taken:
        name += "_"
    return name
