"""Rigify's rigs, and one that goes wrong in a known way."""

import math
from contextlib import contextmanager

import addon_utils
import bpy
from mathutils import Vector

from .scenes import add, add_rig, key


def hinge_arm(start=(0.8, 0, 1.5), end=(-0.8, 0, 1.5)):
    """Two straight bones with IK and no pole, whose elbow bends about one axis, and a target that crosses them."""
    bpy.context.scene.frame_end = 100
    rig = add_rig("Rig", {"Upper": ((0, 0, 0), (0, 0, 1), None), "Lower": ((0, 0, 1), (0, 0, 2), "Upper")})
    for bone in rig.pose.bones:
        bone.lock_ik_x = bone.lock_ik_y = True
    solver = rig.pose.bones["Lower"].constraints.new("IK")
    solver.target, solver.chain_count = add("Target"), 2
    key(solver.target, "location", {1: start, 100: end}, "LINEAR")
    return rig, solver


@contextmanager
def rigify_enabled():
    addon_utils.enable("rigify", default_set=True)
    try:
        yield
    finally:
        addon_utils.disable("rigify", default_set=True)


def rigify_rig(kind="basic_human", keep_metarig=False):
    """The rig that Rigify generates from one of its metarigs."""
    with rigify_enabled():
        getattr(bpy.ops.object, f"armature_{kind}_metarig_add")()
        metarig = bpy.context.view_layer.objects.active
        bpy.ops.pose.rigify_generate()
        if not keep_metarig:
            bpy.data.objects.remove(metarig)
    return bpy.data.objects["rig"]


def skin_every_bone(rig):
    bones = [bone for bone in rig.data.bones if bone.use_deform]
    mesh, aside = bpy.data.meshes.new("Body"), Vector((0.3, 0.2, 0.1))
    corners = [
        point for bone in bones for point in (bone.head_local, bone.tail_local, bone.head_local + aside * bone.length)
    ]
    mesh.from_pydata(corners, [], [range(first, first + 3) for first in range(0, len(corners), 3)])
    body = add("Body", mesh, rig)
    for place, bone in enumerate(bones):
        body.vertex_groups.new(name=bone.name).add(range(3 * place, 3 * place + 3), 1.0, "REPLACE")
    body.modifiers.new("Armature", "ARMATURE").object = rig
    return body


def walking_leg():
    """A hand-made leg with IK, whose foot steps and whose pole stays in front of the knee, for 25 frames of Walk."""
    bones = {
        "Root": ((0, 0, 0), (0, 0.3, 0), None),
        "Thigh": ((0, 0, 0.85), (0, -0.02, 0.45), "Root"),
        "Shin": ((0, -0.02, 0.45), (0, 0, 0.05), "Thigh"),
        "Foot IK": ((0, 0, 0.05), (0, 0.2, 0.05), "Root"),
        "Pole": ((0, -0.5, 0.45), (0, -0.3, 0.45), "Root"),
    }
    rig = add_rig("Rig", bones)
    for control in ("Root", "Foot IK", "Pole"):
        rig.data.bones[control].use_deform = False
    posed = rig.pose.bones
    solver = posed["Shin"].constraints.new("IK")
    solver.target, solver.subtarget, solver.pole_target, solver.pole_subtarget = rig, "Foot IK", rig, "Pole"
    solver.chain_count, solver.pole_angle = 2, -math.pi / 2
    key(posed["Foot IK"], "location", {1: (0, -0.2, 0.1), 13: (0, 0.2, 0.1), 19: (0, 0, 0.25), 25: (0, -0.2, 0.1)})
    key(posed["Pole"], "location", dict.fromkeys((1, 13, 19, 25), (0, 0, 0)))
    rig.animation_data.action.name = "Walk"
    return rig
