"""Stretched bones hand their scale to leaves. ufbx skins the file, and Blender says where the vertices belong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.exports import Y_UP, export_and_judge, shown
from support.judges import read_with_ufbx
from support.rigs import rigify_rig, skin_every_bone
from support.scenes import add, add_mesh, add_rig, key
from trueup import api
from trueup.blender.data.context import SceneContext, source_of
from trueup.convert.routes import stretch
from trueup.jobs.view import View, stretch_remark
from trueup.settings import Settings
from trueup.unity_project.model_meta import ModelMeta

FRAMES = (3, 5)
ARM = {
    "Upper": ((0, 0, 1), (1, 0.1, 1), None),
    "Lower": ((1, 0.1, 1), (2, 0, 1), "Upper"),
    "Hand": ((2, 0, 1), (2.3, 0, 1.2), "Lower"),
}


@pytest.fixture(autouse=True)
def short_timeline(scene):
    scene.frame_end = 5


def arm(**options):
    rig = add_rig("Rig", ARM, **options)
    skin_every_bone(rig)
    return rig


def stretch_to(pull=0.8):
    """Two chained Stretch To bones, whose elbow is pulled out."""
    rig = arm()
    key(elbow := add("Elbow"), "location", {1: (1, 0.1, 1), 5: (1, 0.1 + pull, 1)})
    for name, target in (("Upper", elbow), ("Lower", add("Wrist", location=(2, 0, 1)))):
        constraint = rig.pose.bones[name].constraints.new("STRETCH_TO")
        constraint.target, constraint.rest_length = target, rig.data.bones[name].length
    return rig


def ik_stretch():
    rig = arm()
    solver = rig.pose.bones["Lower"].constraints.new("IK")
    solver.target, solver.chain_count = add("Target"), 2
    key(solver.target, "location", {1: (2, 0, 1), 3: (1.2, 0, 1.5), 5: (3, 0.5, 1)})
    key(rig.pose.bones["Upper"], "scale", {1: (1, 1, 1), 5: (1, 1.3, 1)})
    rig.pose.bones["Upper"].ik_stretch, rig.pose.bones["Lower"].ik_stretch = 0.3, 0.1
    rig.data.bones["Hand"].inherit_scale = "NONE"
    return rig


def keyed_scale(last=(0.7, 2, 1.2), **options):
    rig = arm(**options)
    rig.data.bones["Lower"].inherit_scale = "NONE"
    key(rig.pose.bones["Upper"], "scale", {1: (1, 1, 1), 5: last})
    key(rig.pose.bones["Lower"], "rotation_quaternion", {1: (1, 0, 0, 0), 5: (0.9, 0.4, 0.1, 0.2)})
    return rig


def mirrored_scale():
    return keyed_scale((-0.7, 2, 1.2))


def squashed():
    return keyed_scale((1, 0.05, 1.5))


def in_a_turned_and_scaled_rig():
    return keyed_scale(degrees=(90, 0, 20), scale=(0.5, 0.5, 0.5), location=(1, 2, 3))


def below_a_stretched_grandparent():
    rig = keyed_scale()
    rig.data.bones["Lower"].inherit_scale, rig.data.bones["Hand"].inherit_scale = "FULL", "AVERAGE"
    return rig


def codes(result):
    return {finding.code for finding in result.findings}


def paths(path):
    return set(read_with_ufbx(path)["nodes"])


def added(path):
    return {each.rpartition("/")[2] for each in paths(path) if each.endswith(("_Stretch", "_Skew"))}


@pytest.mark.parametrize("rig", ["as-is", "game"])
@pytest.mark.parametrize(
    "build",
    [
        stretch_to,
        ik_stretch,
        keyed_scale,
        mirrored_scale,
        squashed,
        in_a_turned_and_scaled_rig,
        below_a_stretched_grandparent,
    ],
)
def test_the_skin_and_a_prop_are_where_blender_shows_them(build, rig, path):
    add_mesh("Watch", parent=build(), parent_type="BONE", parent_bone="Upper", degrees=(10, 20, 30))
    read = export_and_judge(path, FRAMES, rig=rig)
    assert read["poses"][0]["Hand"]["path"].endswith("Rig/Upper/Lower/Hand")
    assert read["poses"][0]["Watch"]["parent"] == "Upper_Stretch"
    assert_allclose([pose["Upper"]["scale"] for pose in read["poses"]], 1, atol=1e-5)
    assert "shear" not in codes(api.export(path, clips="scene", rig=rig))


@pytest.mark.parametrize(
    "options", [{"leaf_bones": True}, {"armature_node": False}, {"bone_axis": "X", "rig": "game"}, {"max_weights": 1}]
)
def test_other_options(options, path):
    stretch_to()
    export_and_judge(path, FRAMES, **options)


def test_with_no_options_the_bone_points_at_its_tail_and_its_leaf_has_the_weights(scene, path):
    rig = stretch_to()
    result = api.export(path)
    assert not codes(result) & {"shear", "deform-differs", "export-mismatch"}
    assert "shear" not in codes(api.check())
    assert added(path) == {"Upper_Stretch"}
    (pose,) = read_with_ufbx(path, [(result.clips[0].name, 4 / 24)])["poses"]
    scene.frame_set(5)
    upper = rig.pose.bones["Upper"]
    assert_allclose(np.array(pose["Upper"]["world"])[:3, 1], Y_UP["-Y"] @ upper.vector.normalized(), atol=1e-5)
    assert_allclose(pose["Body"]["vertices"], shown()["Body"][0], atol=1e-4)
    assert "Upper" not in pose["Body"]["binds"]


def test_bones_that_never_skew_gain_no_node(path):
    rig = stretch_to(pull=0)
    key(rig.pose.bones["Hand"], "scale", {1: (1, 1, 1), 5: (1, 2, 1)})
    export_and_judge(path, FRAMES)
    assert added(path) == set()


def test_a_skew_that_nobody_can_see_adds_no_node(path):
    keyed_scale((1, 1.0005, 1))
    assert [found.message for found in api.export(path).findings if found.severity != "note"] == []
    assert added(path) == set()


@pytest.mark.parametrize("seed", [0, 2, 3])
def test_any_way_of_inheriting_any_scale(seed, path):
    random, bones = np.random.default_rng(seed), {}
    for index in range(7):
        head = random.normal(size=3)
        bones[f"Bone{index}"] = head, head + random.normal(size=3), f"Bone{random.integers(index)}" if index else None
    skin_every_bone(rig := add_rig("Rig", bones))
    for bone in rig.pose.bones:
        bone.bone.inherit_scale = random.choice(["FULL", "FULL", "FIX_SHEAR", "ALIGNED", "AVERAGE", "NONE"])
        bone.bone.use_inherit_rotation = random.random() < 0.8
        key(bone, "rotation_quaternion", {1: (1, 0, 0, 0), 5: (1, *random.normal(size=3) / 2)})
        if random.random() < 0.5:
            key(bone, "scale", {1: (1, 1, 1), 5: random.uniform(0.6, 1.6, 3)})
    export_and_judge(path, FRAMES, rig=("as-is", "game")[seed % 2])
    assert added(path)


def test_a_clip_that_is_not_playing_counts_and_clip_files_have_the_same_nodes(path):
    rig = keyed_scale()
    action = rig.animation_data.action
    action.name, action.use_fake_user, rig.animation_data.action = "Reach", True, None
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    assert not codes(api.export(path, clip_files=True)) & {"shear", "export-mismatch"}
    assert added(path) == {"Upper_Stretch"}
    assert paths(path.with_name(f"{path.stem}@Reach.fbx")) == paths(path)


def test_a_leaf_does_not_take_the_name_of_a_bone(path):
    keyed_scale().data.bones["Hand"].name = "Upper_Stretch"
    first = export_and_judge(path, FRAMES)["nodes"].keys()
    assert any(each.endswith("Upper/Upper_Stretch_") for each in first)
    assert export_and_judge(path, FRAMES)["nodes"].keys() == first


def test_a_file_gains_leaves_for_a_new_stretch_and_keeps_every_path(path):
    rig = keyed_scale((1, 1, 1))
    add_mesh("Watch", parent=rig, parent_type="BONE", parent_bone="Upper")
    before = export_and_judge(path, FRAMES)["nodes"]
    key(rig.pose.bones["Upper"], "scale", {5: (1, 2, 1)})
    assert not codes(api.export(path, clips="scene")) & {"shear", "export-mismatch"}
    after = read_with_ufbx(path)["nodes"]
    assert [each.rpartition("/")[2] for each in after.keys() - before.keys()] == ["Upper_Stretch"]
    assert before.keys() <= after.keys()
    key(rig.pose.bones["Upper"], "scale", {5: (1, 1, 1)})
    api.export(path, clips="scene")
    assert paths(path) == after.keys()


def test_a_file_whose_bones_hold_their_stretch_stays_as_it_is(path):
    rig = keyed_scale()
    rig.data.bones["Lower"].inherit_scale = "FULL"
    api.export(path)
    rig.data.bones["Lower"].inherit_scale = "NONE"
    (finding,) = [found for found in api.export(path).findings if found.code == "shear"]
    assert ("--no-match" in finding.fix, added(path)) == (True, set())
    assert "shear" not in codes(api.export(path, match=False))
    assert added(path) == {"Upper_Stretch"}


def test_the_proof_sees_a_leaf_that_is_wrong(path, monkeypatch):
    keyed_scale()
    true_stretch = stretch.with_stretch_in_leaves

    def with_longer_leaves(snapshot):
        snapshot = true_stretch(snapshot)
        snapshot.world[..., [item.holds_stretch for item in snapshot.items], :3, 1] *= 1.01
        return snapshot

    monkeypatch.setattr("trueup.convert.routes.clean.with_stretch_in_leaves", with_longer_leaves)
    assert "export-mismatch" in codes(api.export(path))


def test_the_panel_shows_the_values_that_the_file_has(scene, path):
    rig = keyed_scale()
    (pose,) = read_with_ufbx(api.export(path, clips="scene").outputs[0], [("Scene", 4 / 24)])["poses"]
    scene.frame_set(5)
    upper, lower = (source_of(rig, name) for name in ("Upper", "Lower"))
    view = View(SceneContext.of(), Settings(), [upper, lower])
    for source in (upper, lower):
        assert_allclose(view.nodes[source].local_scale, pose[source.bone]["scale"], atol=1e-5)
        assert_allclose(
            view.nodes[source].local_position, np.multiply(pose[source.bone]["translation"], (-1, 1, 1)), atol=1e-5
        )
    assert "Upper_Stretch" in stretch_remark(view, upper)
    assert_allclose(view.worlds_in_blender([upper])[0], rig.pose.bones["Upper"].matrix, atol=1e-5)


def test_rigifys_stretched_limbs(scene, path):
    rig = rigify_rig()
    skin_every_bone(rig)
    for bone in rig.data.bones:
        bone.bbone_segments = 1
    key(rig.pose.bones["foot_ik.L"], "location", {1: (0, 0, 0), 5: (0, -0.8, 0.1)})
    key(rig.pose.bones["forearm_tweak.R"], "location", {1: (0, 0, 0), 5: (0.2, 0, 0.2)})
    for kind in ("as-is", "game"):
        export_and_judge(path.with_stem(kind), FRAMES, rig=kind)
    result = api.export(path, preset="humanoid")
    assert "shear" not in codes(result)
    assert result.humanoid["LeftLowerLeg"] == "DEF-shin.L"
    meta = ModelMeta.beside(path)
    assert meta.importer.text("humanDescription/hasTranslationDoF") == "1"
    masked = {row.text("path").rpartition("/")[2] for row in meta.clip_entries[0].items("transformMask")}
    assert masked >= added(path) > {"DEF-thigh.L_Stretch"}
