"""The scenes that are measured."""

import bpy
import numpy as np

from trueup.blender.data.actions import curves_of


def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


def crates(count):
    """Cubes with a mesh each, in chains of five."""
    scene, random, made = empty_scene(), np.random.default_rng(0), []
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.view_layer.objects.active.data
    bpy.data.objects.remove(bpy.context.view_layer.objects.active)
    for number in range(count):
        crate = bpy.data.objects.new(f"Crate {number}", cube.copy())
        crate.location, crate.rotation_euler = random.uniform(-9, 9, 3), random.uniform(-1, 1, 3)
        crate.parent = made[-1] if number % 5 else None
        scene.collection.objects.link(crate)
        made.append(crate)
    bpy.context.view_layer.update()
    return made


def keyed_crates(count):
    """Cubes that each play an action of their own for 24 frames."""
    for crate in crates(count):
        crate.parent = None
        for frame in (1, 24):
            crate.location.z += 1
            crate.keyframe_insert("location", frame=frame)


def skinned_rig(bones, frames, vertices):
    """Chains of ten bones, Euler and quaternion in turn, keyed on every tenth frame."""
    scene, random = empty_scene(), np.random.default_rng(0)
    scene.frame_end = frames
    bpy.ops.object.armature_add(enter_editmode=True)
    rig, parent = bpy.context.view_layer.objects.active, None
    rig.data.edit_bones.remove(rig.data.edit_bones[0])
    for number in range(bones):
        bone = rig.data.edit_bones.new(f"Bone {number}")
        bone.head, bone.tail = ((number // 10, 0, (number % 10 + end) / 10) for end in (0, 1))
        bone.parent, parent = parent if number % 10 else None, bone
    bpy.ops.object.mode_set(mode="OBJECT")
    for number, bone in enumerate(rig.pose.bones):
        bone.rotation_mode = "XYZ" if number % 2 else "QUATERNION"
        bone.keyframe_insert("rotation_euler" if number % 2 else "rotation_quaternion", frame=1)
    times = np.arange(1, frames + 1, 10)
    for curve in curves_of(rig.animation_data):
        values = curve.keyframe_points[0].co.y + random.uniform(-0.3, 0.3, len(times))
        curve.keyframe_points.add(len(times) - 1)
        curve.keyframe_points.foreach_set("co", np.column_stack([times, values]).ravel())
        curve.update()
    side = round(vertices**0.5)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=side - 1, y_subdivisions=side - 1)
    skin = bpy.context.view_layer.objects.active
    skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = rig
    for number, bone in enumerate(rig.data.bones):
        group = skin.vertex_groups.new(name=bone.name)
        for shift in (0, 1):
            group.add(range((number + shift) % bones, side * side, bones), 0.5, "REPLACE")
    bpy.context.view_layer.update()
