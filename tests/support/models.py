"""Models with a real shape, for ghosts to show."""

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from .projects import primitive, stretch
from .rigs import rigify_rig
from .scenes import add, key, select

# For each deforming bone, by the start of its name: the radius at its head and at its tail.
_FLESH = {
    "spine.006": (0.085, 0.095),
    "spine.005": (0.05, 0.05),
    "spine.004": (0.06, 0.05),
    "spine.003": (0.135, 0.1),
    "spine.002": (0.115, 0.135),
    "spine": (0.12, 0.11),
    "shoulder": (0.05, 0.06),
    "upper_arm": (0.056, 0.047),
    "forearm": (0.045, 0.036),
    "hand": (0.034, 0.05),
    "thigh": (0.085, 0.07),
    "shin": (0.06, 0.05),
    "foot": (0.048, 0.042),
    "toe": (0.042, 0.036),
}


def door():
    """Hinged at its origin, with its leaf along +X and a knob as its child."""
    leaf = primitive("cube", "Door", None, Matrix.Translation((0.45, 0, 1)) @ stretch(0.45, 0.025, 1))
    primitive("uv_sphere", "Knob", leaf, stretch(0.04, 0.09, 0.04), location=(0.78, 0, 1)).data.shade_smooth()
    for x in (-0.06, 0.96):
        primitive("cube", "Post", None, stretch(0.05, 0.08, 1.03), location=(x, 0, 1.03))
    primitive("cube", "Lintel", None, stretch(0.56, 0.08, 0.05), location=(0.45, 0, 2.08))
    select(leaf)
    return leaf


def cannon():
    """A ball turret on a plinth, with its barrel along −Y and its muzzle as children."""
    primitive("cone", "Plinth", None, stretch(0.6, 0.6, 0.5), location=(0, 0, 0.5)).data.shade_smooth()
    turret = primitive("uv_sphere", "Turret", None, stretch(0.34, 0.4, 0.3), location=(0, 0, 1))
    lying = Matrix.Rotation(np.pi / 2, 4, "X")
    barrel = primitive("cylinder", "Barrel", turret, lying @ stretch(0.075, 0.075, 0.65), location=(0, -0.95, 0))
    muzzle = primitive("cylinder", "Muzzle", barrel, lying @ stretch(0.12, 0.12, 0.12), location=(0, -0.7, 0))
    fin = primitive("cube", "Sight", turret, stretch(0.025, 0.2, 0.09), location=(0, -0.1, 0.33))
    for part in (turret, barrel, muzzle, fin):
        part.data.shade_smooth()
        part.data.set_sharp_from_angle(angle=1.0)
    select(turret)
    return turret


def mannequin(voxel=0.0072):
    """Rigify's basic human with a smooth skin, of over 100,000 triangles by default, and a sword in its hand."""
    rig = rigify_rig()
    radii = {
        bone: next((ends for name, ends in _FLESH.items() if bone.name.startswith(f"DEF-{name}")), None)
        for bone in rig.data.bones
    }
    radii = {bone: ends for bone, ends in radii.items() if ends}
    body = add("Body", _flesh(radii, voxel), rig)
    _weigh(body, radii)
    body.modifiers.new("Armature", "ARMATURE").object = rig
    sword = primitive("cube", "Sword", rig, Matrix.Translation((0, 0.2, 0)) @ stretch(0.008, 0.22, 0.024))
    sword.parent_type, sword.parent_bone = "BONE", "DEF-hand.R"
    primitive("cube", "Guard", sword, stretch(0.014, 0.012, 0.075), location=(0, 0.06, 0))
    rig.pose.bones["upper_arm_parent.R"]["IK_FK"] = 1.0
    rig.update_tag()
    select(rig)
    return rig


def sword_swing(rig):
    """Keys the right arm by Euler angles, which swing it under where the slerp swings it over."""
    arm = rig.pose.bones["upper_arm_fk.R"]
    arm.rotation_mode = "XYZ"
    key(arm, "rotation_euler", {1: (115, 0, 40), 25: (-55, -50, 15)})
    return arm


def _flesh(radii, voxel):
    balls = bmesh.new()
    for bone, (first, last) in radii.items():
        for share in np.linspace(0, 0.5 if bone.name == "DEF-spine.006" else 1, 9):
            centre = Matrix.Translation(bone.head_local.lerp(bone.tail_local, share))
            bmesh.ops.create_icosphere(balls, subdivisions=2, radius=first + share * (last - first), matrix=centre)
    rough = add("Rough", bpy.data.meshes.new("Rough"))
    balls.to_mesh(rough.data)
    rough.modifiers.new("Remesh", "REMESH").voxel_size = voxel
    smooth = rough.modifiers.new("Smooth", "SMOOTH")
    smooth.factor, smooth.iterations = 1.0, round(0.15 / voxel)
    mesh = bpy.data.meshes.new_from_object(rough.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    bpy.data.objects.remove(rough)
    mesh.shade_smooth()
    return mesh


def _weigh(body, radii):
    points = np.array([vertex.co[:] for vertex in body.data.vertices])
    gaps = []
    for bone, (first, last) in radii.items():
        head, along = np.array(bone.head_local), np.array(bone.tail_local - bone.head_local)
        share = np.clip((points - head) @ along / (along @ along), 0, 1)
        gaps.append(np.linalg.norm(points - head - share[:, None] * along, axis=1) - first - share * (last - first))
    weights = np.exp((np.min(gaps, axis=0) - gaps) / 0.015)
    for bone, column in zip(radii, (weights / weights.sum(axis=0)).round(2), strict=True):
        group = body.vertex_groups.new(name=bone.name)
        for weight in np.unique(column[column > 0]):
            group.add(np.flatnonzero(column == weight).tolist(), weight, "REPLACE")
