"""Reads Blender's collection exporters, whether or not the add-on is enabled."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import bpy

from ...settings.options import OPTIONS, checked
from ...settings.targets import Target

_HANDLER = "TRUEUP_FH_fbx"
_OPERATORS = ("TRUEUP_OT_export_fbx", "TRUEUP_OT_read_exporter")


class CollectionExporters(NamedTuple):
    targets: list[Target]
    """One for each of True Up's exporters."""
    others: list[tuple[str, str]]
    """For each exporter of another add-on, the name of its collection and its own."""


def collection_exporters(scene: bpy.types.Scene) -> CollectionExporters:
    found = CollectionExporters([], [])
    collections = [child for child in dict.fromkeys(scene.collection.children_recursive) if child.exporters]
    with _handler_registered() if collections else ExitStack():
        for collection in collections:
            for exporter in collection.exporters:
                properties: Any = exporter.export_properties
                if properties is not None and properties.bl_rna.identifier in _OPERATORS:
                    found.targets.append(_target(collection.name_full, dict(properties.items())))
                else:
                    found.others.append((collection.name, exporter.name))
    return found


def exporter_paths() -> dict[tuple[str, int], str]:
    """The path of each exporter in the file, of any add-on, by its collection's name and its place in the list."""
    with _handler_registered():
        return {key: properties["filepath"] for key, properties in _exporters_with_paths()}


def set_exporter_paths(paths: Mapping[tuple[str, int], str]) -> None:
    with _handler_registered():
        for key, properties in _exporters_with_paths():
            properties["filepath"] = paths[key]


def _exporters_with_paths() -> Iterator[tuple[tuple[str, int], Any]]:
    for collection in bpy.data.collections:
        for index, exporter in enumerate(collection.exporters if collection.library is None else ()):
            properties: Any = exporter.export_properties
            if properties is not None and properties.get("filepath"):
                yield (collection.name, index), properties


def _target(collection: str, stored: dict[str, Any]) -> Target:
    """Blender stores only the properties that were set, and a choice by its number."""
    given = OPTIONS.keys() & stored.keys() - {"saved"} if stored.get("own_options", True) else ()
    options = {name: OPTIONS[name].type.from_blender(stored[name]) for name in sorted(given)}
    return Target(stored.get("filepath", ""), collection, options=checked(options))


@contextmanager
def _handler_registered() -> Iterator[None]:
    """Register a stand-in for our file handler while the add-on is disabled.

    Python can only tell which add-on an exporter belongs to from the operator of its file handler.
    """
    if bpy.types.FileHandler.bl_rna_get_subclass_py(_HANDLER):
        yield
        return

    class StandInOperator(bpy.types.Operator):
        bl_idname, bl_label, bl_options = "trueup.read_exporter", "True Up FBX", {"INTERNAL"}
        filepath: bpy.props.StringProperty()  # type: ignore[valid-type]

    class StandInHandler(bpy.types.FileHandler):
        bl_idname, bl_label, bl_file_extensions = _HANDLER, "True Up FBX", ".fbx"
        bl_export_operator = StandInOperator.bl_idname

    with ExitStack() as undo:
        for kind in (StandInOperator, StandInHandler):
            bpy.utils.register_class(kind)
            undo.callback(bpy.utils.unregister_class, kind)
        yield
