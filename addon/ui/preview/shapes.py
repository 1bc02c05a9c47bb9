"""The ghosts' shapes. Each is read again only after a change, and not during playback or a drag."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from ...blender.data.context import SceneContext, find_object
from ...blender.extract.ghost_shapes import GhostShape
from ...convert.snapshot import Source
from ...jobs.view import View
from ...preview.meshes import Mesh
from ..checking.watcher import is_transforming
from ..common import revision
from ..common.state import unsaved


@dataclass
class _Shape:
    reader: GhostShape = field(default_factory=GhostShape)
    mesh: Mesh | None = None
    edit: Hashable = None
    change: int = -1


@dataclass
class _Shapes:
    by_source: dict[Source, _Shape] = field(default_factory=lambda: defaultdict(_Shape))
    asked_for: set[Source] = field(default_factory=set)


def shape_of(context: Any, view: View, source: Source, with_limb: bool = True) -> Mesh:
    """The mesh for the ghosts of an object or a bone. Without `with_limb`, a bone lacks the skin that it moves."""
    shapes = unsaved[_Shapes]
    shapes.asked_for.add(source)
    shape, edit = shapes.by_source[source], (revision.edits(), context.view_layer.as_pointer(), with_limb)
    is_playing = context.screen is not None and context.screen.is_animation_playing
    is_stale = shape.edit != edit or (shape.change != revision.current() and not is_playing)
    if shape.mesh is None or (is_stale and not (context.window and is_transforming(context.window))):
        node_ref = find_object(source), source.bone
        shape.mesh = shape.reader.read(SceneContext.of(context), node_ref, view.forward(source), with_limb)
        shape.edit, shape.change = edit, revision.current()
    return shape.mesh


def drop_unused() -> None:
    """Free the shapes that nothing has asked for since the last call."""
    shapes = unsaved[_Shapes]
    for source in shapes.by_source.keys() - shapes.asked_for:
        del shapes.by_source[source]
    shapes.asked_for = set()


def forget() -> None:
    unsaved[_Shapes].by_source.clear()
