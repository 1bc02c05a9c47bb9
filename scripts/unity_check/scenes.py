"""Builds each test model in the open scene, which is empty."""

import math

import bpy
import numpy as np

from trueup.blender.data.actions import curves_of

# A figure in a T-pose: each bone's parent, head and tail.
_TRUNK = {
    "Hips": (None, (0, 0, 1), (0, 0, 1.1)),
    "Spine": ("Hips", (0, 0, 1.1), (0, 0, 1.3)),
    "Chest": ("Spine", (0, 0, 1.3), (0, 0, 1.5)),
    "Neck": ("Chest", (0, 0, 1.5), (0, 0, 1.6)),
    "Head": ("Neck", (0, 0, 1.6), (0, 0, 1.8)),
    "Tail": ("Hips", (0, 0.1, 1), (0, 0.4, 1.3)),
}
_LEFT_LIMBS = {
    "UpperArm": ("Chest", (0.2, 0, 1.45), (0.45, 0.01, 1.45)),
    "LowerArm": ("UpperArm", (0.45, 0.01, 1.45), (0.7, 0, 1.45)),
    "Hand": ("LowerArm", (0.7, 0, 1.45), (0.8, 0, 1.45)),
    "UpperLeg": ("Hips", (0.1, 0, 1), (0.1, -0.02, 0.55)),
    "LowerLeg": ("UpperLeg", (0.1, -0.02, 0.55), (0.1, 0, 0.1)),
    "Foot": ("LowerLeg", (0.1, 0, 0.1), (0.1, -0.15, 0.02)),
}


def _add(name, data=None, parent=None, location=(0, 0, 0), degrees=(0, 0, 0)):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    obj.parent, obj.location, obj.rotation_euler = parent, location, np.radians(degrees)
    return obj


def _box_mesh(size=(1, 1, 1), centre=(0, 0, 0)):
    bpy.ops.mesh.primitive_cube_add(size=1)
    cube = bpy.context.view_layer.objects.active
    mesh = cube.data
    bpy.data.objects.remove(cube)
    for vertex in mesh.vertices:
        vertex.co = np.multiply(vertex.co, size) + centre
    return mesh


def _material(mesh, name, **inputs):
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    for key, value in inputs.items():
        shader.inputs[key.replace("_", " ").title()].default_value = value
    mesh.materials.append(material)
    return shader


def _key(holder, path, values_by_frame, interpolation="LINEAR"):
    for frame, value in values_by_frame.items():
        setattr(holder, path, value)
        holder.keyframe_insert(path, frame=frame)
    for curve in curves_of(holder.id_data.animation_data):
        for point in curve.keyframe_points:
            point.interpolation = interpolation


def mirror():
    mirrored = _add("Mirrored", _box_mesh(), _add("Mirror"), (1, 2, 3), (10, 20, 30))
    mirrored.scale = (1, -2, 3)


def shot():
    root = _add("Shot")
    _add("Target", _box_mesh(), root)
    lens = bpy.data.cameras.new("Lens")
    lens.lens = 35
    _add("View", lens, root, (3, -5, 2), (71, 0, 31))
    bulb = bpy.data.lights.new("Bulb", "POINT")
    bulb.energy = 400
    _add("Lamp", bulb, root, (0, -2, 3))


def hidden():
    parent = _add("Cover", _box_mesh(), _add("Hidden"))
    _add("Shown", _box_mesh(), parent, (2, 0, 0))
    parent.hide_viewport = True


def crate():
    mesh = _box_mesh()
    for name, colour in (("Red", (1, 0, 0, 1)), ("Green", (0, 1, 0, 1)), ("Blue", (0, 0, 1, 1))):
        _material(mesh, name, base_color=colour)
    mesh.polygons.foreach_set("material_index", [2, 0, 1, 2, 0, 1])
    _add("UBX_Crate", _box_mesh((1.2, 1.4, 1.6), (0.1, 0.2, 0.3)), _add("Crate", mesh))


def rock():
    root = _add("Rock")
    for level in range(3):
        _add(f"Rock_LOD{level}", _box_mesh((1, 1, 1 - level / 4)), root)


def fence():
    mesh = _box_mesh()
    shader = _material(mesh, "Fence")
    tree, image = shader.id_data, bpy.data.images.new("Slats", 64, 64, alpha=True)
    pixels = np.ones((64, 64, 4), dtype=np.float32)
    pixels[:, np.arange(64) % 8 < 4, 3] = 0
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    texture, threshold = tree.nodes.new("ShaderNodeTexImage"), tree.nodes.new("ShaderNodeMath")
    texture.image, threshold.operation, threshold.inputs[1].default_value = image, "GREATER_THAN", 0.3
    tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
    tree.links.new(texture.outputs["Alpha"], threshold.inputs[0])
    tree.links.new(threshold.outputs[0], shader.inputs["Alpha"])
    _add("Fence", mesh)


def metal():
    mesh = _box_mesh()
    _material(mesh, "Steel", metallic=0.8)
    _add("Metal", mesh)


def signal():
    scene, root = bpy.context.scene, _add("Signal")
    scene.name, scene.render.fps, scene.frame_start, scene.frame_end = "Blink", 48, 0, 36
    scene.timeline_markers.new("Click", frame=9)
    _key(_add("Step", _box_mesh(), root), "location", {0: (0, 0, 0), 18: (0, 0, 2), 36: (0, 0, 2)}, "CONSTANT")
    _key(_add("Flash", _box_mesh(), root, (2, 0, 0)), "hide_render", {0: False, 18: True}, "CONSTANT")
    lamp = _add("Glow", bpy.data.lights.new("Glow", "POINT"), root, (0, -2, 1))
    _key(lamp.data, "energy", {0: 500, 36: 2500})
    lamp["grip"] = 0.0
    _key(lamp, '["grip"]', {0: 0.0, 36: 3.0})


def figure():
    bones = dict(_TRUNK)
    for side, sign in (("Left", 1), ("Right", -1)):
        for name, (parent, *ends) in _LEFT_LIMBS.items():
            head, tail = np.multiply(ends, (sign, 1, 1))
            bones[side + name] = (parent if parent in _TRUNK else side + parent), head, tail
    rig = _add("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (parent, head, tail) in bones.items():
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = head, tail, rig.data.edit_bones.get(parent or "")
    bpy.ops.object.mode_set(mode="OBJECT")
    _skin(rig, bones)
    tail = rig.pose.bones["Tail"]
    tail.rotation_mode = "XYZ"
    _key(tail, "rotation_euler", {0: (0, 0, 0), 24: (0, 0, math.radians(40))})
    rig.animation_data.action.name = "Wag"


def _skin(rig, bones):
    """Give the rig one mesh, with a box around each bone."""
    points, faces = [], []
    for _, head, tail in bones.values():
        box = _box_mesh(np.abs(np.subtract(tail, head)) + 0.06, np.add(head, tail) / 2)
        faces += [[len(points) + index for index in face.vertices] for face in box.polygons]
        points += [tuple(vertex.co) for vertex in box.vertices]
    body = _add("Body", bpy.data.meshes.new("Body"), rig)
    body.data.from_pydata(points, [], faces)
    for number, name in enumerate(bones):
        body.vertex_groups.new(name=name).add(range(8 * number, 8 * number + 8), 1.0, "REPLACE")
    body.modifiers.new("Armature", "ARMATURE").object = rig
