"""The scene of the manual's examples: a tower whose door flips and whose crane passes through gimbal lock.

It needs only `bpy`, so that a Blender without the add-on can save it.
"""

import math

import bpy


def add_box(name, size, location, parent=None):
    bpy.ops.mesh.primitive_cube_add(size=1, scale=size, location=location)
    box = bpy.context.view_layer.objects.active
    box.name, box.parent = name, parent
    return box


def key_rotation(obj, degrees_by_frame):
    for frame, degrees in degrees_by_frame.items():
        obj.rotation_euler = [math.radians(angle) for angle in degrees]
        obj.keyframe_insert("rotation_euler", frame=frame)


def save_tower(path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.preferences.filepaths.save_version = 0
    bpy.context.scene.frame_end = 40
    tower = add_box("Tower", (2, 2, 4), (1, 2, 3))
    key_rotation(add_box("Door", (1, 0.1, 2), (0, -1, -1), tower), {1: (0, 0, 170), 21: (0, 0, -170)})
    key_rotation(add_box("Crane", (0.2, 3, 0.2), (0, 0, 2), tower), {1: (0, 60, 0), 40: (30, 120, 45)})
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
