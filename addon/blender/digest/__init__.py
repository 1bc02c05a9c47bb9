"""Digests of Blender's data, which tell that something is just as it was at an earlier export.

They go by content. Blender's update events would miss `foreach_set`, undo and files that change on disk.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import bpy

from ...files.digests import FileDigests
from . import animation, geometry, images
from .walk import NotDigestibleError, Reader, Walk, skipping

__all__ = ["Digests"]

# The kinds of data-block that their properties, or a reader below, describe in full.
_KNOWN_TYPES = frozenset(
    {"OBJECT", "COLLECTION", "MESH", "CURVE", "META", "LATTICE", "KEY", "FONT", "CAMERA", "LIGHT"}
    | {"MATERIAL", "NODETREE", "IMAGE", "TEXTURE", "TEXT", "ACTION", "ARMATURE"}
)
# No pose changes these, unless they are animated themselves.
_UNPOSED_TYPES = frozenset({"ACTION", "MESH", "MATERIAL", "NODETREE", "IMAGE"})
_PAINT_SLOTS = "texture_paint_images", "texture_paint_slots", "paint_active_slot", "paint_clone_slot"
# Since Blender 5.0 every material and light uses nodes, and asking prints a warning.
_DEPRECATED = ("use_nodes",) if bpy.app.version >= (5, 0) else ()


def _refuse(_walk: Walk, struct: Any) -> None:
    raise NotDigestibleError(struct.bl_rna.identifier)


# By the name of a struct's type, or of one of its bases. Of any other struct, every property counts.
READERS: Mapping[str, Reader] = {
    "Object": geometry.read_object,
    "Mesh": geometry.read_mesh,
    "ShapeKey": geometry.read_shape_key,
    "VectorFont": images.read_font,
    "Image": images.read_image,
    "Material": skipping(*_PAINT_SLOTS, *_DEPRECATED),
    "Light": skipping(*_DEPRECATED),
    "Collection": skipping("all_objects", "exporters", "active_exporter_index"),
    "NodeTree": skipping("view_center", "grease_pencil", "annotation"),
    "Node": skipping("location", "location_absolute", "width", "height", "dimensions", "internal_links"),
    "NodeSocket": skipping("node", "is_inactive", "is_icon_visible", "inferred_structure_type"),
    "Modifier": skipping("is_active", "execution_time", "node_warnings", "panels"),
    **animation.READERS,
    # These depend on earlier frames, on other files or on the scene's camera.
    **dict.fromkeys(("PointCache", "ParticleSystem", "RigidBodyObject", "NodesModifierBake"), _refuse),
    **dict.fromkeys(("FluidModifier", "OceanModifier", "MeshCacheModifier", "GeometryNodeInputActiveCamera"), _refuse),
    **{f"GeometryNodeImport{kind}": _refuse for kind in ("CSV", "OBJ", "PLY", "STL", "Text", "VDB")},
}


class _Content(NamedTuple):
    """What one data-block or struct holds itself. Of the data-blocks that it refers to, only the names count."""

    digest: bytes
    references: list[Any]


class Digests:
    """Digests of the data as it is now. Each data-block is read once, so make a new one after any change."""

    def __init__(self, files: FileDigests | None = None) -> None:
        self._walk = Walk(READERS, files or FileDigests())
        self._contents: dict[Any, _Content | None] = {}

    def anew(self) -> "Digests":
        """Digests for the same data in another pose. What no pose can change is read only once for them all."""
        posed = Digests(self._walk.files)
        posed._walk.lasting = self._walk.lasting
        return posed

    def of(self, structs: Iterable[Any]) -> bytes | None:
        """The digest of data-blocks or other structs, with all that they refer to. None if that cannot be known."""
        if (reached := self._reach(structs)) is None:
            return None
        return hashlib.sha256(b"".join(content.digest for content in reached.values())).digest()

    def reached_from(self, structs: Iterable[Any]) -> list[Any]:
        """These structs and every data-block that their digest covers. It is empty if they have none."""
        return list(self._reach(structs) or ())

    def _reach(self, structs: Iterable[Any]) -> dict[Any, _Content] | None:
        reached, pending = {}, list(structs)
        for struct in pending:
            if struct not in reached:
                if struct not in self._contents:
                    self._contents[struct] = self._read(struct)
                if (content := self._contents[struct]) is None:
                    return None
                reached[struct] = content
                pending += content.references
        return reached

    def _read(self, struct: Any) -> _Content | None:
        if getattr(struct, "id_type", "OBJECT") not in _KNOWN_TYPES:
            return None
        walk = self._walk
        try:
            if getattr(struct, "id_type", None) in _UNPOSED_TYPES and not getattr(struct, "animation_data", None):
                return _Content(*walk.once(struct, lambda: walk.over(struct)))
            return _Content(*walk.over(struct))
        # Blender refuses some reads, as of arrays that differ in length, or of a text that is not UTF-8.
        except (NotDigestibleError, RuntimeError, TypeError, ValueError):
            return None
