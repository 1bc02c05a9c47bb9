"""Random scenes with rigs, shapes, clips and options, some over an old file. A wrong file must come with a finding."""

import os
from pathlib import Path

import bpy
import numpy as np
import pytest

from support.exports import Y_UP, shown
from support.judges import assert_same_nodes, read_with_ufbx
from support.scenes import key, random_scene, state
from trueup import api
from trueup.blender.data.actions import curves_of
from trueup.jobs.inspect_fbx import inspect_fbx
from trueup.jobs.plan.existing import ExistingFiles

SEEDS = range(*map(int, os.environ.get("TRUEUP_SEEDS", "10").split("-")))
LAST_FRAME = 8
CHOICES = {
    "forward": ["-Y", "+Y"],
    "clips": ["auto", "scene", "actions", "all", "list"],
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
    """Returns its random numbers. Only one scene in four has uneven scale, since a skewed bone excuses any error."""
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
    return random


def random_options(random):
    """One export in four has none, and the others have about half of them."""
    share = random.choice([0, 0.5, 0.5, 0.5])
    return {name: values[random.integers(len(values))] for name, values in CHOICES.items() if random.random() < share}


def write_old_file(path, random):
    """For half of the exports: from Blender's exporter, or from True Up with other options."""
    if (kind := random.integers(6)) < 2:
        bpy.ops.export_scene.fbx(filepath=str(path), bake_space_transform=bool(kind))
    elif kind == 2:
        api.export(path, **random_options(random))


def play_alone(name):
    """As the manual says that a clip plays: what other actions key is at rest, or as the timeline starts."""
    bpy.context.scene.frame_set(1)
    for block in (*bpy.data.objects, *bpy.data.shape_keys):
        if block.animation_data and block.animation_data.action and block.animation_data.action.name != name:
            paths, block.animation_data.action = {curve.data_path for curve in curves_of(block.animation_data)}, None
            for path in paths:
                owner, _, channel = path.rpartition(".")
                if owner:
                    about = (target := block.path_resolve(owner)).bl_rna.properties[channel]
                    setattr(target, channel, 0 if channel == "value" else about.default_array)


def joints(forward):
    """The head of each bone by name, in the file's axes and in metres."""
    to_file = Y_UP[forward] * bpy.context.scene.unit_settings.scale_length
    rigs = (obj for obj in bpy.context.scene.objects if obj.pose)
    return {bone.name: to_file @ (rig.matrix_world @ bone.head) for rig in rigs for bone in rig.pose.bones}


def worst_distance(clip, forward, left_out):
    """Between Blender and a clip as ufbx plays it. A clip's own file has the bones, but hardly any mesh."""
    read = read_with_ufbx(clip.path, [(clip.name, step / 24) for step in range(LAST_FRAME)])
    worst = 0
    for frame, pose in enumerate(read["poses"], 1):
        bpy.context.scene.frame_set(frame)
        pairs = [(np.array(pose[name]["world"])[:3, 3], at) for name, at in joints(forward).items() if name in pose]
        if "@" not in Path(clip.path).name:
            meshes = {name: points for name, (points, _) in shown(forward).items() if name not in left_out}
            pairs += [(np.array(pose[name]["vertices"]), points) for name, points in meshes.items()]
        worst = max([worst, *(np.linalg.norm(read["metres"] * ours - true, axis=-1).max() for ours, true in pairs)])
    return worst


@pytest.mark.parametrize("seed", SEEDS)
def test_a_wrong_file_has_a_finding(seed, tmp_path, scene):
    random = build(seed)
    (tmp_path / "ProjectSettings").mkdir()
    (path := tmp_path / random.choice(["Assets", "Elsewhere"]) / "model.fbx").parent.mkdir()
    write_old_file(path, random)
    options, before = random_options(random), state()
    result = api.export(path, **options)
    assert state() == before
    codes = {found.code for found in result.findings}
    assert "export-mismatch" not in codes or "shear" in codes, options
    if result.kept:
        assert any("--no-keep-safe" in found.fix for found in result.findings)
        result = api.export(path, keep_safe=False, **options)
    assert_same_nodes([node for node in inspect_fbx(path, {}).nodes if node.name != "Model_Root"], result.nodes)

    names, left_out = {clip.name for clip in result.clips}, {item.name for item in result.left_out}
    if options.get("clips", "auto") == "auto" and scene.name not in names:
        for action in bpy.data.actions:
            is_listed = not left_out.isdisjoint([action.name, action.name.removesuffix("Action")])
            assert is_listed or any(name.endswith(action.name) for name in names), action.name
    # How a take of Blender's exporter plays is tested beside that exporter.
    if clips := [clip for clip in result.clips if "|" not in clip.name]:
        if (clip := clips[seed % len(clips)]).name != scene.name:
            play_alone(clip.name)
        worst = worst_distance(clip, ExistingFiles().fbx(path).record.options.get("forward", "-Y"), left_out)
        assert worst < 3e-4 or codes & {"shear", "deform-differs"}, options
