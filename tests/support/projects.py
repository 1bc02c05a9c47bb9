"""Whole scenes, as artists bring them."""

import bpy
from mathutils import Matrix

from .rigs import rigify_rig
from .scenes import add, key, push_down, select


def primitive(kind, name, parent=None, shape=None, **properties):
    """`shape` is a matrix for its vertices."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**({"vertices": 12} if kind == "cylinder" else {}))
    made = bpy.context.view_layer.objects.active
    made.name, made.parent = name, parent
    made.data.transform(shape or Matrix())
    for setting, value in properties.items():
        setattr(made, setting, value)
    return made


def stretch(x, y, z):
    return Matrix.Diagonal((x, y, z, 1))


def vehicle():
    """It faces +Y. Its wheels share a mesh, two are mirrored, and its turret has a scaled parent and a flip."""
    bpy.context.scene.frame_end = 48
    hull = primitive("cube", "Hull", None, stretch(0.9, 1.8, 0.35), location=(0, 0, 0.7))
    on_its_side = Matrix.Rotation(1.5707963, 4, "Y") @ stretch(0.45, 0.45, 0.15)
    spare = primitive("cylinder", "Wheel", None, on_its_side)
    for name, x, y in (("FL", -1, 1), ("FR", 1, 1), ("BL", -1, -1), ("BR", 1, -1)):
        wheel = add(f"Wheel.{name}", spare.data, hull, location=(1.05 * x, 1.1 * y, -0.25), scale=(x, 1, 1))
        key(wheel, "rotation_euler", {1: (0, 0, 0), 48: (-720, 0, 0)}, "LINEAR")
    bpy.data.objects.remove(spare)
    parent_offset = add("Mount", parent=hull, location=(0, -0.2, 0.35), scale=(0.5, 0.5, 0.5), empty_display_size=0.1)
    turret = primitive("cube", "Turret", parent_offset, stretch(1, 1.2, 0.5), location=(0, 0, 0.5))
    primitive("cube", "Barrel", turret, stretch(0.15, 1.3, 0.15), location=(0, 2.4, 0.1))
    key(turret, "rotation_euler", {1: (0, 0, 30), 24: (0, 0, 170), 36: (0, 0, -170), 48: (0, 0, -120)})
    bpy.context.scene.frame_set(1)
    select(turret)
    return turret


def character():
    """Rigify's human, skinned, with a sword in its hand and three actions. Wave has a quaternion flip."""
    rig = rigify_rig("human")
    bones = [bone for bone in rig.data.bones if bone.use_deform]
    mesh = bpy.data.meshes.new("Body")
    ends = [point for bone in bones for point in (bone.head_local, bone.tail_local, bone.head_local * 1.01)]
    mesh.from_pydata(ends, [], [range(first, first + 3) for first in range(0, len(ends), 3)])
    body = add("Body", mesh, rig)
    for place, bone in enumerate(bones):
        body.vertex_groups.new(name=bone.name).add(range(3 * place, 3 * place + 3), 1.0, "REPLACE")
    body.modifiers.new("Armature", "ARMATURE").object = rig
    sword = primitive("cube", "Sword", rig, stretch(0.02, 0.02, 0.4))
    sword.parent_type, sword.parent_bone = "BONE", "DEF-hand.R"
    posed = rig.pose.bones
    posed["upper_arm_parent.R"]["IK_FK"] = 1.0
    key(posed["torso"], "location", {1: (0, 0, 0), 12: (0, 0, -0.05), 24: (0, 0, 0)})
    push_down(rig, "Idle", mute=True)
    key(posed["foot_ik.L"], "location", {1: (0, 0, 0), 12: (0, -0.3, 0.15), 24: (0, 0, 0)})
    push_down(rig, "Step", mute=True)
    swing = {1: (1, 0, 0, 0), 12: (0.866, 0.5, 0, 0), 24: (-0.866, 0, 0, -0.5)}
    key(posed["upper_arm_fk.R"], "rotation_quaternion", swing)
    rig.animation_data.action.name = "Wave"
    bpy.context.scene.frame_end = 24
    bpy.context.scene.frame_set(1)
    select(rig)
    return rig


def level(count):
    """Ten collections of crates and instanced lamps, and one keyed door."""
    lamp = bpy.data.collections.new("Lamp")
    crate = primitive("cube", "Crate", None, stretch(0.3, 0.3, 0.3))
    add("Post", crate.data, collection=lamp, scale=(0.2, 0.2, 4))
    for zone in range(10):
        bpy.context.scene.collection.children.link(holder := bpy.data.collections.new(f"Zone {zone}"))
        for number in range(count // 10):
            made = bpy.data.objects.new(f"Prop {zone}.{number}", crate.data if number % 5 else None)
            made.location, made.rotation_euler.z = (number % 50, zone * 10 + number // 50, 0), number
            if made.data is None:
                made.instance_type, made.instance_collection = "COLLECTION", lamp
            holder.objects.link(made)
    key(door := add("Door", crate.data, collection=holder), "rotation_euler", {1: (0, 0, 0), 24: (0, 0, 90)})
    bpy.data.objects.remove(crate)
    bpy.context.scene.frame_end = 24
    select(door)
    return door
