"""Shape keys under modifiers, and the weights of a skin."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.exports import export_and_judge, shown
from support.judges import read_with_ufbx
from support.scenes import add_mesh, add_rig, add_skin, key
from trueup import api


@pytest.fixture
def face(scene):
    scene.frame_end = 10
    made = add_mesh("Face", location=(1, 0, 0))
    for vertex in made.data.vertices:
        vertex.co.x += 0.2
    made.shape_key_add(name="Basis")
    made.shape_key_add(name="Smile").data[3].co.z += 0.4
    return made


def smile(face):
    key(face.data.shape_keys.key_blocks["Smile"], "value", {1: 0, 10: 1})


def found(result, code):
    return [finding for finding in result.findings if finding.code == code]


@pytest.mark.parametrize("kind", ["MIRROR", "SUBSURF", "ARRAY", "TRIANGULATE"])
def test_shape_keys_survive(kind, face, path):
    face.modifiers.new(kind, kind)
    smile(face)
    assert export_and_judge(path, (4, 10))["poses"][0]["Face"]["shapes"] == ["Smile"]


def test_a_solidified_shape_is_exact_at_its_ends_and_measured_between(face, path, scene):
    face.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.2
    smile(face)
    (finding,) = api.export(path).findings
    worst = []
    for frame, pose in enumerate(read_with_ufbx(path, [("Scene", step / 24) for step in range(10)])["poses"], 1):
        scene.frame_set(frame)
        worst.append(np.linalg.norm(pose["Face"]["vertices"] - shown()["Face"][0], axis=1).max())
    assert max(worst[0], worst[-1]) < 1e-5
    assert finding.code == "deform-differs"
    assert f"{max(worst) * 1000:.0f} mm" in finding.message


def test_a_shape_that_changes_the_vertex_count_is_named(face, path):
    face.modifiers.new("Mirror", "MIRROR")
    face.shape_key_add(name="Pinch", from_mix=False).data[0].co.x = 0
    for block in face.data.shape_keys.key_blocks:
        block.value = 0
    (finding,) = found(api.export(path), "shape-keys-lost")
    assert ("Pinch" in finding.message, "Smile" in finding.message) == (True, False)
    assert read_with_ufbx(path)["poses"][0]["Face"]["shapes"] == ["Smile"]


def test_absolute_keys_play_or_are_reported(face, path, scene):
    face.data.shape_keys.use_relative = False
    key(face.data.shape_keys, "eval_time", {1: 0, 10: 10})
    result = api.export(path)
    scene.frame_set(10)
    off = np.abs(read_with_ufbx(path, [("Scene", 9 / 24)])["poses"][0]["Face"]["vertices"] - shown()["Face"][0]).max()
    assert (off > 1e-4) == bool(found(result, "deform-differs"))


@pytest.fixture
def body(scene):
    """Six bones, of which the lightest moves, pull on every vertex."""
    scene.frame_end = 10
    rig = add_rig("Rig", {f"Bone {number}": ((number, 0, 0), (number, 0, 1), None) for number in range(6)})
    made = add_skin("Body", rig)
    for group, weight in zip(made.vertex_groups, (0.3, 0.2, 0.2, 0.2, 0.06, 0.04), strict=True):
        group.add(range(4), weight, "REPLACE")
    key(rig.pose.bones["Bone 5"], "location", {1: (0, 0, 0), 10: (0, 1, 0)})
    return made


def test_too_many_weights_says_how_far_and_a_raised_limit_ends_it(body, path):
    (finding,) = api.export(path).findings
    assert (finding.code, finding.severity) == ("too-many-weights", "warning")
    assert "40.0 mm, at 4 vertices" in finding.message
    assert api.export(path, **dict(finding._settings)).findings == []
    assert api.export(path).findings == []


def test_max_weights_keeps_the_largest(body, path):
    assert not found(api.export(path, max_weights=4), "too-many-weights")
    bpy.context.scene.frame_set(1)
    assert_allclose(read_with_ufbx(path, [("Scene", 9 / 24)])["poses"][0]["Body"]["vertices"], shown()["Body"][0])


@pytest.mark.parametrize("armature_node", [True, False])
def test_an_unweighted_vertex_stays_and_its_mesh_is_no_bone(scene, path, armature_node):
    scene.frame_end = 10
    rig = add_rig("Rig")
    body = add_skin("Body", rig)
    body.vertex_groups["Hand"].remove([2])
    key(rig.pose.bones["Hip"], "location", {1: (0, 0, 0), 10: (0, 1, 0)})
    assert (
        "Body"
        not in export_and_judge(path, (10,), armature_node=armature_node, clips="scene")["poses"][0]["Body"]["binds"]
    )
    assert "1 of 4 vertices" in found(api.export(path), "unweighted-vertices")[0].message
    body.vertex_groups["Hand"].add([2], 1, "REPLACE")
    assert api.export(path.with_stem("weighted")).findings == []


@pytest.mark.parametrize("rig", ["as-is", "game"])
def test_an_unweighted_vertex_of_a_skewed_skin_lands_in_place(scene, path, rig):
    body = add_skin("Body", add_rig("Rig", scale=(1, 2, 1)), degrees=(30, 0, 20))
    body.vertex_groups["Hand"].remove([2])
    api.export(path, rig=rig, armature_node=False)
    assert_allclose(read_with_ufbx(path)["poses"][0]["Body"]["vertices"][2], shown()["Body"][0][2], atol=1e-4)


def test_a_bone_and_a_mesh_of_one_name(scene, path):
    body = add_skin("Hand", add_rig("Rig"))
    assert [(finding.code, finding.object) for finding in api.export(path).findings] == [("duplicate-name", "Hand")]
    body.name = "Glove"
    assert api.export(path.with_stem("renamed")).findings == []
