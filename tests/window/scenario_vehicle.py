"""A vehicle that faces +Y: read its values, check it, fix it and export it."""

import bpy

from support.projects import vehicle
from support.scenes import select
from trueup.preview.drawing import AXIS_COLOURS

# As Blender saves one for 1.0. Every later release must load it.
PRESET = """import bpy
op = bpy.context.active_operator

op.forward = '+Y'
op.split = 'object'
op.clips = 'scene'
op.to_origin = False
op.deform_only = False
op.armature_node = True
op.leaf_bones = False
op.path_mode = 'AUTO'
op.embed_textures = False
op.use_custom_props = False
op.use_tspace = False
op.use_triangles = False
op.selection = False
op.own_options = True
"""


def play(window):
    manager = bpy.context.window_manager
    yield from window.open_as_at_first()
    yield from window.picture("empty")
    with window.context():
        vehicle()
    window.look_at((0.8, 0.6, 1), 9, turn=125)
    bpy.context.scene.trueup.forward = "+Y"
    manager.trueup_overlays.show_axes = True
    yield from window.picture("panel", AXIS_COLOURS)

    manager.trueup_overlays.show_axes = False
    select(*bpy.context.scene.objects)
    yield from window.open_only("Transform in Unity", "Quaternion and Matrix", "Also Selected")
    yield from window.picture("details", absent=AXIS_COLOURS)

    yield from window.open_only("Findings", "Warning Thresholds", "Export", "Export Options")
    with window.context():
        bpy.ops.trueup.check()
        manager.trueup_findings.index = 0
    assert (bpy.context.scene.frame_current, bpy.context.view_layer.objects.active.name) == (24, "Turret")
    yield from window.picture("findings")

    path = str(window.pictures.parent / "vehicle.fbx")
    with window.context():
        bpy.ops.trueup.fix_all()
        bpy.ops.trueup.export_fbx(filepath=path, remember=True)
        bpy.ops.trueup.inspect_fbx(filepath=path)
    yield from window.open_only("Route into Unity", "Unity's Import Settings", "Export", "Inspect an FBX")
    yield from window.picture("vehicle_exported")
    with window.context():
        bpy.ops.trueup.export_fbx("INVOKE_DEFAULT")
    yield from window.picture_of_screen("export_dialog")
    with bpy.context.temp_override(window=manager.windows[-1], area=manager.windows[-1].screen.areas[0]):
        (preset := window.pictures.parent / "Parts.py").write_text(PRESET)
        bpy.ops.script.execute_preset(filepath=str(preset), menu_idname="WM_MT_operator_presets")
        bpy.ops.file.execute()
    yield from window.settle()
    assert (window.pictures.parent / "vehicle_Hull.fbx").is_file()
    assert bpy.context.scene.trueup.split == "object"
