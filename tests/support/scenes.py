"""Builds small scenes."""

import math

import bpy
import numpy as np
from mathutils import Euler, Matrix

from trueup.blender.data.actions import assign, curves_of, slot_of
from trueup.blender.state.select import select_bone

MODES = ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "QUATERNION", "AXIS_ANGLE")


def radians(degrees):
    return [math.radians(angle) for angle in degrees]


def add(name, data=None, parent=None, degrees=None, collection=None, **properties):
    """An object; an empty without `data`."""
    made = bpy.data.objects.new(name, data)
    (collection or bpy.context.scene.collection).objects.link(made)
    made.parent = parent
    for key, value in properties.items():
        setattr(made, key, value)
    if degrees is not None:
        turn(made, degrees)
    bpy.context.view_layer.update()
    return made


def turn(target, degrees):
    """Set the rotation of an object or a pose bone from Euler angles, in whatever mode it has."""
    if target.rotation_mode == "QUATERNION":
        target.rotation_quaternion = Euler(radians(degrees)).to_quaternion()
    elif target.rotation_mode == "AXIS_ANGLE":
        axis, angle = Euler(radians(degrees)).to_quaternion().to_axis_angle()
        target.rotation_axis_angle = (angle, *axis)
    else:
        target.rotation_euler = radians(degrees)


def wedge(name="Wedge"):
    """A mesh without any symmetry."""
    mesh = bpy.data.meshes.new(name)
    corners = [(0, 0, 0), (1, 0, 0), (0, 0.6, 0), (0.1, 0.2, 0.3)]
    mesh.from_pydata(corners, [], [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)])
    return mesh


def add_mesh(name, **options):
    return add(name, wedge(name), **options)


def add_camera(name, **options):
    return add(name, bpy.data.cameras.new(name), **options)


def add_light(name, **options):
    return add(name, bpy.data.lights.new(name, "SPOT"), **options)


def add_rig(name, bones=None, **options):
    """`bones` maps each name to (head, tail, parent's name). By default a bent chain of three."""
    bones = bones or {
        "Hip": ((0, 0, 1), (0, 0.1, 1.5), None),
        "Arm": ((0, 0.1, 1.5), (0.6, 0.1, 1.6), "Hip"),
        "Hand": ((0.6, 0.1, 1.6), (0.9, 0, 1.4), "Arm"),
    }
    rig = add(name, bpy.data.armatures.new(name), **options)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, (head, tail, parent) in bones.items():
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail = head, tail
        bone.parent = rig.data.edit_bones[parent] if parent else None
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def add_skin(name, rig, **options):
    """A mesh whose vertices follow the bones of `rig` in turn."""
    skin = add_mesh(name, **{"parent": rig} | options)
    for place, bone in enumerate(rig.data.bones):
        skin.vertex_groups.new(name=bone.name).add(range(place, 4, len(rig.data.bones)), 1.0, "REPLACE")
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    return skin


def key(target, path, values, interpolation=None):
    """Key a property of an object or a pose bone. `values` is by frame; Euler angles are in degrees."""
    for frame, value in values.items():
        setattr(target, path, radians(value) if path.endswith("rotation_euler") else value)
        target.keyframe_insert(path, frame=frame)
    for curve in curves_of(target.id_data.animation_data):
        if interpolation and curve.data_path == target.path_from_id(path):
            for point in curve.keyframe_points:
                point.interpolation = interpolation
            curve.update()


def push_down(obj, name, start=None, **properties):
    """Move the active action, renamed, into a new NLA strip."""
    animation = obj.animation_data
    animation.action.name = name
    first = int(animation.action.frame_range[0])
    strip = animation.nla_tracks.new().strips.new(name, first if start is None else start, animation.action)
    animation.action = None
    for key, value in properties.items():
        setattr(strip, key, value)
    return strip


def share_action(obj, other):
    assign(other.animation_data_create(), obj.animation_data.action, slot_of(obj.animation_data))


def drive(target, path, index, expression, **variables):
    """Each variable is (data-block, path)."""
    driver = target.driver_add(path, index).driver
    for name, (data_block, data_path) in variables.items():
        variable = driver.variables.new()
        variable.name, variable.targets[0].id, variable.targets[0].data_path = name, data_block, data_path
    driver.expression = expression
    return driver


def select(*objects):
    """Select only these. The last becomes the active object."""
    for other in bpy.context.view_layer.objects:
        other.select_set(other in objects)
    bpy.context.view_layer.objects.active = objects[-1] if objects else None


def pose_mode(*bones):
    """Select only these pose bones. The last becomes the active one."""
    rig = bones[0].id_data
    select(rig)
    bpy.ops.object.mode_set(mode="POSE")
    for posed in rig.pose.bones:
        select_bone(posed, posed in bones)
    rig.data.bones.active = bones[-1].bone


def activate(target):
    (select if target == target.id_data else pose_mode)(target)


def save(path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), **options)
    return path


def random_scene(seed, count=14, skew=True):
    """Every rotation mode, deltas, parent inverses, a constraint, rigs, cameras and lights."""
    random = np.random.default_rng(seed)

    def scatter(target):
        target.rotation_mode = MODES[random.integers(len(MODES))]
        target.location = random.uniform(-2, 2, 3)
        turn(target, random.uniform(-180, 180, 3))
        uneven = random.random() < 0.4
        target.scale = random.uniform(0.5, 1.6, 3) if uneven else [random.uniform(0.5, 1.6)] * 3

    made = []
    makers = [add, add_mesh, add_rig, add_camera, add_light, add_mesh]
    for number in range(count):
        new = makers[number % len(makers)](f"Thing {number}")
        scatter(new)
        if random.random() < 0.2:
            new.scale[random.integers(3)] *= -1
        if random.random() < 0.3:
            new.delta_location = random.uniform(-1, 1, 3)
            new.delta_rotation_euler = random.uniform(-1, 1, 3)
        if made and random.random() < 0.75:
            new.parent = made[random.integers(len(made))]
            if new.parent.pose and random.random() < 0.7:
                new.parent_type, new.parent_bone = "BONE", ("Hip", "Arm", "Hand")[random.integers(3)]
            if random.random() < 0.4:
                turned = Euler(random.uniform(-3, 3, 3))
                stretch = random.uniform(0.5, 1.6, 3) if skew else None
                new.matrix_parent_inverse = Matrix.LocRotScale(random.uniform(-1, 1, 3), turned, stretch)
        if new.pose:
            for bone in new.pose.bones:
                scatter(bone)
            add_skin(f"Skin {number}", new, location=random.uniform(-1, 1, 3))
        made.append(new)
    made[-1].constraints.new("COPY_LOCATION").target = made[0]
    bpy.context.view_layer.update()
    return made


def state():
    """All that a job that only reads must leave as it is."""
    scene = bpy.context.scene
    bpy.context.view_layer.update()

    def channels(target):
        names = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
        return [target.rotation_mode, *(tuple(getattr(target, name)) for name in names)]

    def animation(obj):
        if (data := obj.animation_data) is None:
            return None
        keys = [[tuple(point.co) for point in curve.keyframe_points] for curve in curves_of(data)]
        mutes = [(track.mute, [strip.mute for strip in track.strips]) for track in data.nla_tracks]
        return data.action and data.action.name, keys, mutes

    return {
        "frame": (scene.frame_current, scene.frame_subframe, scene.frame_start, scene.frame_end),
        "active": (bpy.context.mode, getattr(bpy.context.view_layer.objects.active, "name", None)),
        "counts": [len(getattr(bpy.data, kind)) for kind in ("objects", "meshes", "actions", "collections")],
        "objects": {
            obj.name: (
                channels(obj),
                [channels(bone) for bone in obj.pose.bones] if obj.pose else None,
                obj.parent and obj.parent.name,
                obj.select_get(),
                obj.hide_viewport,
                animation(obj),
            )
            for obj in scene.objects
        },
    }


def instance_on_a_line(obj, source):
    """Geometry nodes that put three copies of an object's geometry, or of a cube, along Z."""
    tree = bpy.data.node_groups.new("Line", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    line, copies = tree.nodes.new("GeometryNodeMeshLine"), tree.nodes.new("GeometryNodeInstanceOnPoints")
    line.inputs[0].default_value = 3
    shape = tree.nodes.new("GeometryNodeObjectInfo" if source else "GeometryNodeMeshCube")
    if source:
        shape.inputs[0].default_value = source
    tree.links.new(line.outputs[0], copies.inputs[0])
    tree.links.new(shape.outputs["Geometry" if source else "Mesh"], copies.inputs["Instance"])
    tree.links.new(copies.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    obj.modifiers.new("Line", "NODES").node_group = tree
