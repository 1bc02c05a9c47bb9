"""The scenes that are measured."""

import bpy
import numpy as np

from trueup.blender.data.actions import curves_of
from trueup.blender.data.transforms import rotation_property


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


def kit(pieces):
    """Pieces that stand apart, each with UVs and a mesh of its own of about 500 vertices."""
    scene, random = empty_scene(), np.random.default_rng(0)
    bpy.ops.mesh.primitive_uv_sphere_add()
    sphere = bpy.context.view_layer.objects.active.data
    bpy.data.objects.remove(bpy.context.view_layer.objects.active)
    for number in range(pieces):
        piece = bpy.data.objects.new(f"Piece {number}", sphere.copy())
        piece.location = 3 * (number % 20), 3 * (number // 20), 0
        _roughen(piece.data, 0.01, random)
        scene.collection.objects.link(piece)
    bpy.context.view_layer.update()


def terrain(vertices):
    """One rough, smooth-shaded grid with UVs."""
    empty_scene()
    grid = _grid(vertices).data
    _roughen(grid, 0.2 / vertices**0.5, np.random.default_rng(0))
    grid.shade_smooth()
    bpy.context.view_layer.update()


def scattered(instances):
    """A cube on every vertex of a grid. Blender's exporter would write no instances of geometry nodes."""
    (rock,) = crates(1)
    rock.parent = ground = _grid(instances)
    ground.instance_type, ground.use_instance_vertices_rotation = "VERTS", True
    _roughen(ground.data, 0.2 / instances**0.5, np.random.default_rng(0))
    bpy.context.view_layer.update()


def skinned_rig(bones, frames, vertices):
    """Chains of ten bones, Euler and quaternion in turn, keyed on every tenth frame. Returns the rig."""
    empty_scene().frame_end = frames
    rig = _chains(bones)
    _key_randomly(rig, frames, 0.3, np.random.default_rng(0))
    _add_skin(rig, vertices)
    return rig


def ik_character(clips, frames=60, vertices=10_000, swing=0.15):
    """The rig of 60 bones with five IK chains, and a flip at the tip of each chain in every clip.

    Keys stray by up to `swing` from the rest pose. From about 0.5, moves are so quick that the file's frame rate rises.
    """
    empty_scene().frame_end = frames
    rig, random = _chains(60), np.random.default_rng(0)
    add_ik(rig)
    for number in range(clips):
        _start_clip(rig, f"Clip {number}")
        _key_randomly(rig, frames, swing, random)
        for curve in curves_of(rig.animation_data):
            if curve.data_path.endswith('9"].rotation_euler') and curve.array_index == 1:
                curve.keyframe_points[-1].co_ui.y += 2 * np.pi
                curve.update()
    _add_skin(rig, vertices)


def add_ik(rig):
    """The last three bones of each chain reach for the middle of the chain before it."""
    for last in range(19, len(rig.pose.bones), 10):
        solver = rig.pose.bones[f"Bone {last}"].constraints.new("IK")
        solver.target, solver.subtarget, solver.chain_count = rig, f"Bone {last - 15}", 3


def rigify_human():
    """Rigify's whole human, with its face. Returns the rig."""
    empty_scene()
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_human_metarig_add()
    metarig = bpy.context.view_layer.objects.active
    bpy.ops.pose.rigify_generate()
    bpy.data.objects.remove(metarig)
    bpy.ops.preferences.addon_disable(module="rigify")
    return bpy.data.objects["rig"]


def key_steps(rig, frames, stride=0.2):
    """Rigify's human crouches and steps, with every control keyed on each of these frames."""
    bones = rig.pose.bones
    controls = [bone for bone in bones if not bone.name.startswith(("DEF", "MCH", "ORG", "VIS"))]
    for step, frame in enumerate(frames):
        bones["torso"].location.z, bones["foot_ik.L"].location.y = -0.1 - 0.05 * (step % 2), stride * (step % 2)
        for bone in controls:
            for path in ("location", rotation_property(bone), "scale"):
                bone.keyframe_insert(path, frame=frame)


def rigify_character(clips, frames=60, vertices=10_000):
    """Rigify's human with a skin, and clips in which it takes ever longer steps."""
    rig = rigify_human()
    bpy.context.scene.frame_end = frames
    for number in range(clips):
        _start_clip(rig, f"Clip {number}")
        key_steps(rig, np.linspace(1, frames, 5).round(), 0.1 + 0.2 * number / clips)
    _add_skin(rig, vertices)


def _grid(vertices):
    side = round(vertices**0.5)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=side - 1, y_subdivisions=side - 1)
    return bpy.context.view_layer.objects.active


def _roughen(mesh, depth, random):
    points = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", points)
    mesh.vertices.foreach_set("co", points + random.uniform(-depth, depth, len(points)).astype(np.float32))
    mesh.update()


def _chains(bones):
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
    return rig


def _start_clip(rig, name):
    action = rig.animation_data_create().action = bpy.data.actions.new(name)
    action.use_fake_user = True


def _key_randomly(rig, frames, swing, random):
    for bone in rig.pose.bones:
        bone.keyframe_insert(rotation_property(bone), frame=1)
    times = np.array([*range(1, frames, 10), frames])
    for curve in curves_of(rig.animation_data):
        values = curve.keyframe_points[0].co.y + random.uniform(-swing, swing, len(times))
        curve.keyframe_points.add(len(times) - 1)
        curve.keyframe_points.foreach_set("co", np.column_stack([times, values]).ravel())
        curve.update()


def _add_skin(rig, vertices):
    """A grid in which two bones share each vertex."""
    skin, bones = _grid(vertices), [bone for bone in rig.data.bones if bone.use_deform]
    skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = rig
    for number, bone in enumerate(bones):
        group = skin.vertex_groups.new(name=bone.name)
        for shift in (0, 1):
            group.add(range((number + shift) % len(bones), len(skin.data.vertices), len(bones)), 0.5, "REPLACE")
    bpy.context.view_layer.update()
