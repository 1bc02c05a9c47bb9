"""A collection's True Up exporter in the Properties editor, while the tab has options that it follows."""

import bpy

from support.scenes import add_mesh


def play(window):
    bpy.context.scene.collection.children.link(props := bpy.data.collections.new("Props"))
    add_mesh("Crate", collection=props)
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children["Props"]
    with window.context():
        bpy.ops.collection.exporter_add(name="TRUEUP_FH_fbx")
    bpy.context.scene.trueup.clips, bpy.context.scene.trueup.meta = "all", True
    yield from window.with_editor("PROPERTIES", 0.49)
    window.editor.spaces.active.context = "COLLECTION"
    yield from window.xdotool("mousemove", 300, 800, "click", "--repeat", 12, 5)
    yield from window.picture_of_screen("collection_exporter")
    (exporter,) = props.exporters
    assert not exporter.export_properties.is_property_set("clips"), "Drawing it changed it"
