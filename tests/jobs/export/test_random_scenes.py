"""Random scenes with rigs, shapes, clips and options. A wrong file must come with a finding."""

import os

import bpy
import numpy as np
import pytest

from support.exports import shown
from support.judges import assert_same_nodes, read_with_ufbx
from support.scenes import key, random_scene, state
from trueup import api
from trueup.blender.animation.actions import curves_of
from trueup.jobs.inspect_fbx import inspect_fbx

SEEDS = range(*map(int, os.environ.get("TRUEUP_SEEDS", "10").split("-")))
LAST_FRAME = 8
CHOICES = {
    "forward": ["-Y", "+Y"],
    "clips": ["scene", "actions", "all", "list"],
    "rig": ["as-is", "game"],
    "bone_axis": ["Y", "Y", "X", "-Z"],
    "armature_node": [True, True, False],
    "deform_only": [False, True],
    "leaf_bones": [False, False, True],
    "camera_leaves": [False, True],
    "clip_files": [False, False, True],
    "skip": ["", "", "cameras,lights", "empties"],
    "use_triangles": [False, True],
    "max_weights": [0, 4],
    "meta": [False, True],
}


def animate(target, random, is_even):
    """Key one channel on two or three frames from the first to the last."""
    frames = sorted({1, int(random.integers(2, LAST_FRAME + 1)), LAST_FRAME})
    rotation = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(target.rotation_mode)
    values = {
        "location": lambda: random.uniform(-1, 1, 3),
        "scale": lambda: [random.uniform(0.6, 1.5)] * 3 if is_even else random.uniform(0.6, 1.5, 3),
        rotation or "rotation_euler": lambda: random.uniform(0.1, 1, 4) if rotation else random.uniform(-170, 170, 3),
    }
    path = str(random.choice(list(values)))
    key(target, path, {frame: values[path]() for frame in frames}, random.choice(["BEZIER", "LINEAR", "CONSTANT"]))


def build(seed):
    """Returns the options for its export. Only one scene in four has uneven scale, since skew excuses any error."""
    random, is_even = np.random.default_rng(seed), seed % 4 > 0
    bpy.context.scene.frame_end = LAST_FRAME
    bpy.context.scene.unit_settings.scale_length = random.choice([1, 1, 0.1])
    random_scene(seed, count=9, skew=not is_even)
    for obj in list(bpy.context.scene.objects):
        for bone in obj.data.bones if obj.pose else ():
            bone.name = f"{bone.name} of {obj.name}"
        for target in (obj, *(obj.pose.bones if obj.pose else ())):
            target.scale = np.sign(target.scale) * abs(target.scale[0]) if is_even else target.scale
            if random.random() < 0.4 and not obj.find_armature():
                animate(target, random, is_even)
        if obj.pose and random.random() < 0.5:
            obj.data.bones[int(random.integers(3))].use_deform = False
        if obj.type == "MESH" and random.random() < 0.5:
            obj.shape_key_add(name="Basis")
            shape = obj.shape_key_add(name="Bulge")
            shape.data[int(random.integers(4))].co += type(obj.location)(random.uniform(0.1, 0.4, 3))
            key(shape, "value", {1: random.random(), LAST_FRAME: random.random()})
            obj.modifiers.new("Smooth", "SUBSURF").render_levels = 1
            obj.modifiers.move(len(obj.modifiers) - 1, 0)
    return {name: values[random.integers(len(values))] for name, values in CHOICES.items()}


def play_alone(name, skipped):
    """As the manual says that a clip plays: what other actions key is at rest, or as the timeline starts."""
    bpy.context.scene.frame_set(1)
    for block in (*(obj for obj in bpy.data.objects if obj.name not in skipped), *bpy.data.shape_keys):
        if block.animation_data and block.animation_data.action and block.animation_data.action.name != name:
            paths, block.animation_data.action = {curve.data_path for curve in curves_of(block.animation_data)}, None
            for path in paths:
                owner, _, channel = path.rpartition(".")
                if owner:
                    about = (target := block.path_resolve(owner)).bl_rna.properties[channel]
                    setattr(target, channel, 0 if channel == "value" else about.default_array)


# The last has a light on a leaf of its own, below a game rig whose skew changes.
@pytest.mark.parametrize("seed", dict.fromkeys([*SEEDS, 416]))
def test_a_wrong_file_has_a_finding(seed, path, scene):
    options, before = build(seed), state()
    result = api.export(path, **options)
    assert state() == before
    codes = {found.code for found in result.findings}
    assert "export-mismatch" not in codes or ("shear" in codes and not options["armature_node"]), options
    assert_same_nodes(inspect_fbx(path, {}).nodes, result.nodes)
    if options["clip_files"] or not result.clips:
        return
    clip = result.clips[seed % len(result.clips)].name
    if options["clips"] != "scene":
        play_alone(clip, {own.name for own in result.left_out if own.kind == "object"})
    worst = 0
    for frame, pose in enumerate(read_with_ufbx(path, [(clip, step / 24) for step in range(LAST_FRAME)])["poses"], 1):
        scene.frame_set(frame)
        for name, (points, _) in shown(options["forward"]).items():
            worst = max(worst, np.linalg.norm(pose[name]["vertices"] - points, axis=1).max())
    assert worst < 3e-4 or codes & {"shear", "deform-differs"}, options
