"""Tests that share a process must not write to a scene that an earlier one freed."""

import bpy


def test_the_window_of_the_context_belongs_to_the_open_file(scene):
    _ = bpy.context.layer_collection
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    assert bpy.context.window.id_data in (bpy.context.scene, bpy.context.window_manager)
