"""Counts changes to the scene, so that panels and overlays compute once for each."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar
from weakref import WeakSet

import bpy

from .events import DISABLED, ENABLED, on
from .running import current_task
from .state import unsaved

T = TypeVar("T")

# The types of data-block that can move or deform an object.
_EDITABLE_TYPES = (
    "OBJECT",
    "MESH",
    "KEY",
    "CURVE",
    "LATTICE",
    "ARMATURE",
    "ACTION",
    "COLLECTION",
    "NODETREE",
    "TEXTURE",
)
# The types that an export writes, though they move nothing.
_LOOK_TYPES = ("MATERIAL", "IMAGE", "LIGHT", "CAMERA")


@dataclass
class _Counts:
    changes: int = 0
    updates: int = 0
    edits: int = 0
    work: int = 0
    reloads: int = 0
    files: int = 0
    of_action: Counter[int] = field(default_factory=Counter)
    of_mesh: Counter[int] = field(default_factory=Counter)
    graphs_with_edits: set[int] = field(default_factory=set)


def current() -> int:
    """A count that rises on each edit, selection, change of frame, undo and load."""
    return unsaved[_Counts].changes


def updates() -> int:
    """A count like `current`, which stands still while the timeline plays."""
    return unsaved[_Counts].updates


def reloads() -> int:
    """A count that rises on each undo, redo and load."""
    return unsaved[_Counts].reloads


def edits() -> int:
    """A count like `current`, which stands still while the artist selects things or plays the timeline."""
    return unsaved[_Counts].edits


def work() -> int:
    """A count like `edits`, of what may change an exported file: it takes in materials, and leaves out viewing."""
    return unsaved[_Counts].work


def files() -> int:
    """A count that rises when another file is loaded."""
    return unsaved[_Counts].files


def scene_key(context: Any) -> Hashable:
    """A value that differs for another scene, and for another file."""
    return files(), context.scene.session_uid


def action_version(action: bpy.types.Action) -> Hashable:
    """A value that changes when the action may have been edited."""
    return reloads(), unsaved[_Counts].of_action[action.session_uid]


def mesh_version(obj: Any) -> Hashable:
    """A value that changes when an object's mesh, weights or modifiers may have been edited, but not with posing."""
    counts = unsaved[_Counts].of_mesh
    return obj.session_uid, obj.data.session_uid, counts[obj.session_uid], counts[obj.data.session_uid]


def count_update() -> None:
    """Count a change. Call this for one that Blender does not report, such as a new name."""
    unsaved[_Counts].changes += 1
    unsaved[_Counts].updates += 1


@contextmanager
def not_an_edit() -> Iterator[None]:
    """Do not count changes as edits. For reading that changes the scene, and ends with it put back and evaluated."""
    counts = unsaved[_Counts]
    before = counts.edits, counts.work, counts.of_mesh.copy()
    try:
        yield
    finally:
        counts.edits, counts.work, counts.of_mesh = before


@contextmanager
def only_viewing(context: Any) -> Iterator[None]:
    """Do not count changes as work. For showing a finding or a clip, and for putting it away."""
    counts = unsaved[_Counts]
    context.view_layer.update()
    before = counts.work
    yield
    context.view_layer.update()
    counts.work = before


@on("frame_change_pre")
def _note_pending_edits(scene: Any, *_: object) -> None:
    """Before a change of frame, note the dependency graphs in which an edit is waiting to be evaluated.

    During playback the next frame can be the first to evaluate an edit. Blender then reports no update, and afterward
    the edit cannot be told from animation. `Depsgraph.updates` is not safe to read yet: it may list deleted data.
    """
    graphs = (layer.depsgraph for layer in scene.view_layers)
    unsaved[_Counts].graphs_with_edits = {
        graph.as_pointer() for graph in graphs if graph and any(map(graph.id_type_updated, _EDITABLE_TYPES))
    }


@on("frame_change_post")
def _count_frame(scene: object, depsgraph: Any) -> None:
    counts = unsaved[_Counts]
    counts.changes += 1
    if depsgraph and depsgraph.as_pointer() in counts.graphs_with_edits:
        _count_update(scene, depsgraph)


@on("undo_post", "redo_post")
def _count_reload(*_: object) -> None:
    count_update()
    counts = unsaved[_Counts]
    counts.edits += 1
    counts.work += 1
    counts.reloads += 1


@on(ENABLED, "load_post")
def _count_file(*_: object) -> None:
    _count_reload()
    unsaved[_Counts].files += 1


@on("depsgraph_update_post")
def _count_update(_scene: object, depsgraph: Any) -> None:
    count_update()
    counts = unsaved[_Counts]
    if current_task() is None:
        is_an_edit = any(map(_is_an_edit, depsgraph.updates))
        counts.edits += is_an_edit
        counts.work += is_an_edit or any(map(depsgraph.id_type_updated, _LOOK_TYPES))
    counts.of_mesh.update(data_block.session_uid for data_block in _edited_geometry(depsgraph))
    if depsgraph.id_type_updated("ACTION"):
        data_blocks = (update.id.original for update in depsgraph.updates)
        actions = (data_block for data_block in data_blocks if isinstance(data_block, bpy.types.Action))
        counts.of_action.update(action.session_uid for action in actions)


def _edited_geometry(depsgraph: Any) -> list[Any]:
    """The data-blocks whose geometry may have been edited.

    Posing a rig updates the geometry of its skinned objects too, so while a rig is posed only meshes count.
    """
    data_blocks = [update.id.original for update in depsgraph.updates if update.is_updated_geometry]
    is_posed = any(isinstance(data_block, bpy.types.Object) and data_block.pose for data_block in data_blocks)
    return [data_block for data_block in data_blocks if isinstance(data_block, bpy.types.Mesh) or not is_posed]


def _is_an_edit(update: Any) -> bool:
    if isinstance(update.id, bpy.types.Object | bpy.types.Armature):
        return update.is_updated_transform or update.is_updated_geometry
    return isinstance(update.id, bpy.types.Action | bpy.types.Collection | bpy.types.Key)


class Latest(Generic[T]):
    """A cache of one value, for the last key. The value must hold no Blender data, which undo and loading free."""

    def __init__(self) -> None:
        self._kept: tuple[Hashable, T] | None = None
        _caches.add(self)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        if self._kept is None or self._kept[0] != key:
            self._kept = key, compute()
        return self._kept[1]

    def clear(self) -> None:
        self._kept = None


_caches: WeakSet[Latest[Any]] = WeakSet()


@on(ENABLED, DISABLED)
def _clear_caches() -> None:
    """Their keys hold the counts, which start again each time the add-on is enabled."""
    for cache in list(_caches):
        cache.clear()
