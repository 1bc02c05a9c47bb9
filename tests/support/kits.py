"""Builds props and kits, and reads what their files hold."""

import bpy
import numpy as np

from trueup.blender.state.storage import store_text, stored_text
from trueup.settings.targets import with_saved_targets

from .judges import read_with_ufbx
from .scenes import add, add_mesh


def add_collection(name, parent=None):
    collection = bpy.data.collections.new(name)
    (parent or bpy.context.scene.collection).children.link(collection)
    return collection


def add_instance(name, source, **options):
    return add(name, instance_type="COLLECTION", instance_collection=source, **options)


def add_cutter(name, target, **options):
    """It takes the tip off a wedge."""
    cutter = add_mesh(
        name, **{"display_type": "WIRE", "location": np.add(target.location, (0.7, -0.1, -0.1))} | options
    )
    target.modifiers.new(name, "BOOLEAN").object = cutter
    return cutter


def nodes_in(path):
    """By name, as ufbx reads them."""
    return read_with_ufbx(path, [(None, 0.0)])["poses"][0]


def with_code(result, code):
    return [finding for finding in result.findings if finding.code == code]


def save_assets(*assets):
    scene = bpy.context.scene
    store_text(scene, with_saved_targets(stored_text(scene), assets))


def add_exporter(collection, path, handler="TRUEUP_FH_fbx", **options):
    with bpy.context.temp_override(collection=collection):
        bpy.ops.collection.exporter_add(name=handler)
    for name, value in {"filepath": str(path), **options}.items():
        setattr(collection.exporters[-1].export_properties, name, value)
