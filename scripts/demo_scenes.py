"""Builds what the demo exports: a textured crate with a collider, and a robot with three clips and its footsteps."""

import math

import bpy
import numpy as np
from mathutils import Matrix, Vector

# For each bone of the robot: its head, its tail, its parent, and the width and depth of its box.
ROBOT_BONES = {
    "Torso": ((0, 0, 0.7), (0, 0, 1.3), None, (0.5, 0.3)),
    "Head": ((0, 0, 1.33), (0, 0, 1.65), "Torso", (0.34, 0.3)),
    "Arm.L": ((0.34, 0, 1.28), (0.34, 0, 0.7), "Torso", (0.14, 0.14)),
    "Arm.R": ((-0.34, 0, 1.28), (-0.34, 0, 0.7), "Torso", (0.14, 0.14)),
    "Leg.L": ((0.14, 0, 0.68), (0.14, 0, 0), "Torso", (0.18, 0.2)),
    "Leg.R": ((-0.14, 0, 0.68), (-0.14, 0, 0), "Torso", (0.18, 0.2)),
}


def add_crate():
    crate = add_box("Crate", (1, 1, 1), (0, 0, 0.5))
    crate.modifiers.new("Bevel", "BEVEL").width = 0.02
    # Each face shows the whole image.
    crate.data.uv_layers[0].data.foreach_set("uv", [0, 0, 1, 0, 1, 1, 0, 1] * 6)
    tree = add_material(crate, "Wood").node_tree
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = planks_image()
    tree.links.new(texture.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    # Its name makes this a Box Collider.
    collider = add_box("UBX_Crate", (1, 1, 1), (0, 0, 0.5))
    collider.parent, collider.display_type = crate, "WIRE"
    return crate


def planks_image(size=256):
    """Planks in a frame with a brace, packed into the `.blend`."""
    x, y = np.meshgrid(*[(np.arange(size) + 0.5) / size] * 2)
    from_edge, from_diagonal = 0.5 - np.maximum(abs(x - 0.5), abs(y - 0.5)), abs(x - y)
    in_frame = from_edge < 0.13
    on_top = in_frame | (from_diagonal < 0.09)
    gaps = (abs(from_edge - 0.13) < 0.006) | (~in_frame & (abs(from_diagonal - 0.09) < 0.008))
    gaps |= ~on_top & (y * 6 % 1 < 0.06)
    grain = 1 + 0.04 * np.sin(260 * y + 3 * np.sin(9 * x + 20 * y))
    shade = np.select([gaps, on_top], [0.35, 1.0], 0.8) * grain
    image = bpy.data.images.new("Planks", size, size)
    image.pixels = np.dstack([shade[..., None] * (0.8, 0.58, 0.34), np.ones_like(shade)]).ravel()
    image.pack()
    return image


def add_robot():
    rig = add_skeleton()
    add_body(rig)
    add_action(rig, "Idle", {"Torso": {1: (0, 0, 0), 25: (3, 0, 0), 49: (0, 0, 0)}})
    # The head's last key is 340° from the one before, though its pose is only 20° away: a flip for True Up to find.
    waving = {1: (0, 0, 0), 10: (0, 0, 150), 18: (0, 0, 115), 26: (0, 0, 150), 36: (0, 0, 0)}
    add_action(rig, "Wave", {"Arm.R": waving, "Head": {1: (0, 10, 0), 36: (0, 350, 0)}})
    strides = {"Leg.L": 25, "Leg.R": -25, "Arm.L": -20, "Arm.R": 20}
    steps = {bone: {1: (0, 0, 0), 7: (x, 0, 0), 19: (-x, 0, 0), 25: (0, 0, 0)} for bone, x in strides.items()}
    walk = add_action(rig, "Walk", steps)
    for frame in (7, 19):
        walk.pose_markers.new("Footstep").frame = frame
    return rig


def add_skeleton():
    bpy.ops.object.armature_add(enter_editmode=True)
    rig = bpy.context.view_layer.objects.active
    rig.name, bones = "Robot", rig.data.edit_bones
    bones.remove(bones[0])
    for name, (head, tail, parent, _) in ROBOT_BONES.items():
        bone = bones.new(name)
        bone.head, bone.tail, bone.parent = head, tail, parent and bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
    return rig


def add_body(rig):
    """One mesh of boxes, each weighted to its bone."""
    boxes = []
    for name, (head, tail, _, (width, depth)) in ROBOT_BONES.items():
        box = add_box("Body", (width, depth, math.dist(head, tail)), Vector(head).lerp(tail, 0.5))
        box.vertex_groups.new(name=name).add(range(8), 1.0, "REPLACE")
        boxes.append(box)
    body = boxes[0]
    with bpy.context.temp_override(active_object=body, selected_editable_objects=boxes):
        bpy.ops.object.join()
    body.parent = body.modifiers.new("Armature", "ARMATURE").object = rig
    paint = add_material(body, "Paint")
    paint.diffuse_color = paint.node_tree.nodes["Principled BSDF"].inputs[0].default_value = (0.1, 0.3, 0.7, 1)


def add_action(rig, name, degrees_by_bone):
    """Key Euler angles, which are given by bone and by frame, into a new action. It stays the active one."""
    rig.animation_data_clear()
    for bone_name, degrees_by_frame in degrees_by_bone.items():
        bone = rig.pose.bones[bone_name]
        for frame, degrees in degrees_by_frame.items():
            bone.rotation_euler = np.radians(degrees)
            bone.keyframe_insert("rotation_euler", frame=frame)
        bone.rotation_euler = (0, 0, 0)
    action = rig.animation_data.action
    action.name, action.use_fake_user = name, True
    return action


def add_box(name, size, centre):
    """A box whose origin is that of the world."""
    bpy.ops.mesh.primitive_cube_add(size=1)
    box = bpy.context.view_layer.objects.active
    box.name = box.data.name = name
    box.data.transform(Matrix.LocRotScale(centre, None, size))
    return box


def add_material(obj, name):
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    obj.data.materials.append(material)
    return material
