"""Whole characters, exported with one preset and read by three judges."""

import re

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.autodesk import AutodeskScene, farthest_from
from support.exports import shown
from support.judges import assert_same_nodes, read_with_ufbx
from support.projects import primitive, stretch
from support.rigs import rigify_enabled, rigify_rig, skin_every_bone
from support.scenes import add_mesh, add_rig, key, state
from trueup import api
from trueup.blender.data.actions import assign
from trueup.jobs.inspect_fbx import inspect_fbx
from trueup.unity_project.model_meta import ModelMeta

FRAMES = (1, 4, 7, 12, 13)
MILLIMETRE = 1e-3


def keep(rig, name):
    action = rig.animation_data.action
    action.name, action.use_fake_user = name, True
    play(rig, None)


def play(rig, name):
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    assign(rig.animation_data, name and bpy.data.actions[name], None)
    if name and hasattr(rig.animation_data, "action_slot"):
        rig.animation_data.action_slot = rig.animation_data.action_suitable_slots[0]


@pytest.fixture
def rigify(scene):
    """With its metarig, a mirrored face that smiles as the head turns, a sword, and three clips."""
    rig = rigify_rig(keep_metarig=True)
    skin_every_bone(rig)
    face = add_mesh("Face", parent=rig)
    face.data.transform(stretch(0.1, 0.1, 0.1))
    face.data.vertices.foreach_set(
        "co", np.ravel([np.add(vertex.co, (0.01, -0.1, 1.8)) for vertex in face.data.vertices])
    )
    face.vertex_groups.new(name="DEF-spine.006").add(range(4), 1.0, "REPLACE")
    face.shape_key_add(name="Basis")
    smile = face.shape_key_add(name="Smile")
    smile.data[1].co.z += 0.05
    driver = smile.driver_add("value").driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id, target.data_path = rig, 'pose.bones["head"].rotation_quaternion[1]'
    face.modifiers.new("Mirror", "MIRROR")
    face.modifiers.new("Armature", "ARMATURE").object = rig
    sword = primitive("cube", "Sword", rig, stretch(0.02, 0.02, 0.4))
    sword.parent_type, sword.parent_bone = "BONE", "DEF-hand.R"
    posed = rig.pose.bones
    key(posed["torso"], "location", {1: (0, 0, -0.02), 7: (0, 0, -0.08), 13: (0, 0, -0.02)})
    key(posed["head"], "rotation_quaternion", {1: (1, 0, 0, 0), 13: (0.95, 0.3, 0, 0)})
    keep(rig, "Idle")
    key(posed["foot_ik.L"], "location", {1: (0, 0, 0.05), 7: (0, -0.3, 0.2), 13: (0, 0, 0.05)})
    key(posed["hand_ik.R"], "location", {1: (0, 0, 0), 7: (0.15, 0, 0.1), 13: (0, 0, 0)})
    keep(rig, "Walk")
    key(posed["torso"], "location", {1: (0, 0, 0), 7: (0, 0.1, -0.2), 13: (0, 0, -0.1)}, "CONSTANT")
    keep(rig, "Stepped")
    with rigify_enabled():
        yield rig


@pytest.fixture
def mixamo(scene):
    """In centimetres and Y-up, under an object that turns and shrinks it."""
    bones = {
        "Hips": ((0, 100, 0), (0, 110, 0), None),
        "Spine": ((0, 110, 0), (0, 125, 0), "Hips"),
        "Spine1": ((0, 125, 0), (0, 145, 0), "Spine"),
        "Neck": ((0, 145, 0), (0, 155, 0), "Spine1"),
        "Head": ((0, 155, 0), (0, 175, 0), "Neck"),
    }
    for side, x in (("Left", 1), ("Right", -1)):
        arm = {"Shoulder": (5, 140, 0), "Arm": (18, 140, 0), "ForeArm": (45, 140, -1), "Hand": (70, 140, 0)}
        leg = {"UpLeg": (9, 95, 0), "Leg": (9, 52, 1), "Foot": (9, 9, 0), "ToeBase": (9, 1, 12)}
        for limb, parent, tip in ((arm, "Spine1", (80, 140, 0)), (leg, "Hips", (9, 1, 20))):
            points = np.array([*limb.values(), tip]) * (x, 1, 1)
            for place, name in enumerate(limb):
                bones[side + name], parent = (points[place], points[place + 1], parent), side + name
    prefixed = {f"mixamorig:{name}": (*ends, up and f"mixamorig:{up}") for name, (*ends, up) in bones.items()}
    rig = add_rig("Armature", prefixed, degrees=(90, 0, 0), scale=(0.01, 0.01, 0.01))
    skin_every_bone(rig)
    posed = rig.pose.bones
    key(posed["mixamorig:Hips"], "location", {1: (0, -3, 0), 13: (0, 0, 120)})
    key(posed["mixamorig:LeftUpLeg"], "rotation_quaternion", {1: (0.95, 0.3, 0, 0), 13: (0.95, -0.3, 0, 0)})
    keep(rig, "Walk")
    key(posed["mixamorig:RightArm"], "rotation_quaternion", {1: (0.8, 0.6, 0, 0), 13: (0.8, 0, 0, 0.6)})
    keep(rig, "Wave")
    return rig


def warnings(result):
    return [(found.code, found.message) for found in result.findings if found.severity != "note"]


def assert_three_judges_agree(path, rig, clips, within=MILLIMETRE):
    moments, wanted = [(clip, frame) for clip in clips for frame in FRAMES], []
    for clip, frame in moments:
        play(rig, clip)
        bpy.context.scene.frame_set(frame)
        wanted.append({name: points for name, (points, _) in shown().items() if not name.startswith("WGT")})
    poses = read_with_ufbx(path, [(clip, (frame - 1) / 24) for clip, frame in moments])["poses"]
    for pose, meshes in zip(poses, wanted, strict=True):
        for name, points in meshes.items():
            assert np.linalg.norm(pose[name]["vertices"] - points, axis=1).max() < within, name

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=1)
    owners = [block for block in (*bpy.data.objects, *bpy.data.shape_keys) if block.animation_data]
    for (clip, frame), meshes in zip(moments, wanted, strict=True):
        for block in (block for keys in bpy.data.shape_keys for block in keys.key_blocks):
            block.value = 0
        for owner in owners:
            actions = [action for action in bpy.data.actions if action.name.startswith(f"{owner.name}|{clip}")]
            owner.animation_data.action = actions[0] if actions else None
            if actions and hasattr(owner.animation_data, "action_slot"):
                owner.animation_data.action_slot = owner.animation_data.action_suitable_slots[0]
        bpy.context.scene.frame_set(frame)
        for name, points in meshes.items():
            assert farthest_from(points, shown()[name][0]) < within, (name, clip, frame)

    autodesk = AutodeskScene(path)
    for (clip, frame), meshes in zip(moments, wanted, strict=True):
        for name, points in meshes.items():
            assert farthest_from(points, autodesk.vertices(clip, (frame - 1) / 24)[name]) < within, (name, clip, frame)


def test_a_rigify_human_goes_out_whole(rigify, path):
    before, result = state(), api.export(path, preset="character")
    assert state() == before
    assert warnings(result) == []
    assert [clip.name for clip in result.clips] == ["Idle", "Stepped", "Walk"]
    nodes = read_with_ufbx(path)["poses"][0]
    bones = [name for name in nodes if name in rigify.data.bones]
    assert sorted(bones) == sorted(bone.name for bone in rigify.data.bones if bone.use_deform)
    assert len(bones) == 35
    assert {name for name in nodes.keys() - bones if not name.endswith(("_Stretch", "_Skew"))} == {
        "rig",
        "Body",
        "Face",
        "Sword",
    }
    assert [name for name in bones if nodes[name]["parent"] == "rig"] == ["DEF-spine"]
    assert "DEF-spine.003/DEF-shoulder.R/DEF-upper_arm.R/" in nodes["Sword"]["path"]
    assert nodes["Face"]["shapes"] == ["Smile"]
    assert_same_nodes(inspect_fbx(path, {}).nodes, api.inspect(preset="character").nodes)
    sizes = [float(re.search(r"([\d.]+) mm", found.message)[1]) for found in result.findings]
    # Blender's importer loses another millimetre as it hangs the sword from the stretched hand.
    assert_three_judges_agree(path, rigify, ["Idle", "Walk", "Stepped"], within=(sum(sizes) + 1) * MILLIMETRE)


def test_rigify_is_exact_without_bendy_bones(rigify, path):
    for bone in rigify.data.bones:
        bone.bbone_segments = 1
    assert api.export(path, preset="character").findings == []
    assert_three_judges_agree(path, rigify, ["Idle", "Walk", "Stepped"])


def test_a_mixamo_rig_arrives_upright_at_scale_one(mixamo, path):
    result = api.export(path, preset="character")
    assert warnings(result) == []
    nodes = read_with_ufbx(path)["poses"][0]
    for name in ("Armature", "Body"):
        assert_allclose(nodes[name]["rotation"], (0, 0, 0, 1), atol=1e-6)
    assert_allclose([node["scale"] for node in nodes.values()], 1, atol=1e-5)
    assert_allclose(nodes["mixamorig:Hips"]["translation"], (0, 1, 0), atol=1e-5)
    assert_three_judges_agree(path, mixamo, ["Walk", "Wave"])


@pytest.mark.parametrize(("character", "hand"), [("rigify", "DEF-hand.L"), ("mixamo", "mixamorig:LeftHand")])
def test_the_humanoid_preset_writes_the_map(character, hand, path, request):
    request.getfixturevalue(character)
    result = api.export(path, preset="humanoid")
    assert warnings(result) == []
    assert result.humanoid["LeftHand"] == hand
    meta = ModelMeta.beside(path)
    assert meta.human == result.humanoid
    for entry in meta.clip_entries:
        masked = {row.text("path").rpartition("/")[2] for row in entry.items("transformMask")}
        assert (entry.text("maskType"), hand in masked) == ("0", True)
    assert len(meta.clip_entries) == len(result.clips) > 1


def test_clip_files_take_the_avatar_of_their_model(mixamo, path):
    result = api.export(path, preset="humanoid", clip_files=True)
    guid = path.with_suffix(".fbx.meta").read_text().split("guid: ")[1][:32]
    assert [clip.path for clip in result.clips] == [
        str(path.with_name(f"model@{take}.fbx")) for take in ("Walk", "Wave")
    ]
    for clip in result.clips:
        assert guid in path.with_name(f"model@{clip.name}.fbx.meta").read_text()
    stored = {file: file.read_bytes() for file in path.parent.iterdir()}
    assert warnings(api.export(path, preset="humanoid", clip_files=True)) == []
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == stored


@pytest.mark.parametrize("clip_files", [False, True])
def test_the_model_rests_in_its_bind_pose(mixamo, path, clip_files):
    play(mixamo, "Walk")
    bpy.context.scene.frame_set(9)
    api.export(path, rig="game", clips="all", clip_files=clip_files)
    read = read_with_ufbx(path)
    first_take = read["takes"][0][0] if read["takes"] else None
    mixamo.data.pose_position = "REST"
    for pose in read_with_ufbx(path, [(None, 0), (first_take, 0)])["poses"]:
        assert_allclose(pose["Body"]["vertices"], shown()["Body"][0], atol=1e-5)


@pytest.mark.parametrize("axis", ["X", "Z", "-X", "-Y", "-Z"])
def test_bones_point_along_the_chosen_axis(axis, mixamo, path):
    options = {"rig": "game", "clips": "all", "bone_axis": axis}
    assert warnings(api.export(path, **options)) == []
    along = np.eye(3)["XYZ".index(axis[-1])] * (-1 if axis[0] == "-" else 1)
    in_file = read_with_ufbx(path)["poses"][0]["mixamorig:Spine"]["translation"]
    assert_allclose(np.multiply(in_file, (-1, 1, 1)), 0.1 * along, atol=1e-5)
    assert_same_nodes(inspect_fbx(path, {}).nodes, api.inspect(**options).nodes)


def test_a_socket_stays_though_it_deforms_nothing(scene, path):
    rig = add_rig("Rig")
    rig.data.bones["Hand"].use_deform = False
    for sockets, bones in (("", {"Hip", "Arm"}), ("Hand", {"Hip", "Arm", "Hand"})):
        api.export(path, rig="game", sockets=sockets)
        assert read_with_ufbx(path)["poses"][0].keys() == {"Rig", *bones}
