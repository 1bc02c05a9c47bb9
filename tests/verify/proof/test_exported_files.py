"""The proof of a real export catches a file that was spoiled, and passes one that is right."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from support.exports import problems, shown
from support.fbx_edits import numbers, spoil_before_proof
from support.judges import read_with_ufbx
from support.projects import primitive
from support.scenes import add, add_camera, add_mesh, add_rig, add_skin, key, push_down
from trueup import api
from trueup.blender.scope.export_filter import ExportFilter
from trueup.report.contents import proof_sentences


@pytest.fixture
def path(scene, tmp_path):
    return tmp_path / "model.fbx"


@pytest.fixture
def body(scene):
    scene.frame_end = 10
    rig = add_rig("Rig")
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 0, 0, 0), 10: (0.7, 0.5, 0.1, 0.5)})
    return add_skin("Body", rig)


def set_property(name, *values, node="Crate"):
    return lambda root: root.named(b"Model", node).put_properties(numbers(name, name, *values))


def change_arrays(name, change):
    def spoil(root):
        for record in root.all(name):
            record.values = [change(np.array(record.values[0]))]

    return spoil


def drop(kind, name):
    return lambda root: root.remove(root.named(kind, name))


def change_units(root):
    root.all(b"GlobalSettings")[0].put_properties(numbers(b"UnitScaleFactor", b"double", 1))


def set_camera(name, value):
    return lambda root: root.named(b"NodeAttribute", "Camera").put_properties(numbers(name, b"double", value))


def move_a_bone_for_one_frame(root):
    """The first curve is the X position of the first bone."""
    curve, ticks = root.all(b"AnimationCurve")[0], np.arange(1, 41) * 46_186_158_000 // 24
    curve.all(b"KeyTime")[0].values = [ticks]
    curve.all(b"KeyValueFloat")[0].values = [curve.all(b"KeyValueFloat")[0].values[0][0] + 5 * (np.arange(1, 41) == 17)]
    curve.all(b"KeyAttrRefCount")[0].values = [[40]]


@pytest.mark.parametrize(
    ("spoil", "culprit", "words"),
    [
        (set_property(b"Lcl Translation", 1.0005, 0, 0), "Crate", "0.50 mm"),
        (set_property(b"Lcl Rotation", 0, 0.05, 0), "Crate", "0.05°"),
        (set_property(b"Lcl Scaling", 1, 1, -1), "Crate", "180.00°"),
        (set_property(b"Lcl Scaling", 1.01, 1.01, 1.01, node="Socket"), "Socket", "in scale"),
        (change_arrays(b"Vertices", lambda values: values * 1.001), "Crate", "off by"),
        (change_arrays(b"PolygonVertexIndex", lambda values: values[:3]), "Body", "1 of its 4 faces"),
        (change_arrays(b"Normals", np.negative), "Crate", "normals"),
        (change_arrays(b"UV", np.zeros_like), "Crate", "UVs"),
        (change_arrays(b"Colors", np.zeros_like), "Crate", "colours"),
        (change_arrays(b"Weights", lambda values: values / 2), "Body", "weights"),
        (change_arrays(b"Transform", lambda values: values * np.tile((1, 1, -1, 1), 4)), "Body", "bind pose"),
        (change_arrays(b"TransformLink", np.zeros_like), "Body", "bind pose"),
        (change_arrays(b"Matrix", lambda values: values.reshape(4, 4).T), "Body", "bind pose"),
        (change_arrays(b"KeyTime", lambda values: values * 2), "Rig", "of Scene"),
        (move_a_bone_for_one_frame, "Rig", "at frame 17"),
        (drop(b"Model", "Crate"), "Crate", "node was not written"),
        (drop(b"Geometry", "Crate"), "Crate", "mesh was not written"),
        (drop(b"Geometry", "Smile"), "Crate", "Smile is missing"),
        (drop(b"Material", "Wood"), "Crate", "materials"),
        (drop(b"AnimationStack", "Scene"), None, "clip Scene is missing"),
        (set_camera(b"FocalLength", 40), "Camera", "focal length"),
        (set_camera(b"FarPlane", 100_000), "Camera", "clipping range"),
        (set_camera(b"FilmHeight", 1), "Camera", "field of view"),
        (change_units, "Crate", "off by"),
    ],
)
def test_a_spoiled_file_is_an_error_that_names_the_fault(scene, body, path, monkeypatch, spoil, culprit, words):
    scene.frame_end = 40
    key(body.parent.pose.bones["Hip"], "location", {1: (0, 0, 0), 10: (0, 1, 0)})
    crate = add_mesh("Crate", location=(1, 0, 0))
    crate.data.uv_layers.new()
    crate.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    crate.data.materials.append(bpy.data.materials.new("Wood"))
    crate.shape_key_add()
    crate.shape_key_add(name="Smile").data[0].co.z = 1
    add("Socket")
    add_camera("Camera")
    assert not problems(api.export(path, clips="scene"))
    spoil_before_proof(monkeypatch, spoil)
    result = api.export(path.with_stem("spoiled"), clips="scene")
    errors = [found for found in result.findings if found.severity == "error" and found.object == culprit]
    assert any(found.code == "export-mismatch" and words in found.message for found in errors), result.findings
    assert "does not match Blender" in proof_sentences(result)[0]


def test_a_missing_action_is_named(body, path, monkeypatch):
    push_down(body.parent, "Walk")
    key(body.parent.pose.bones["Hand"], "location", {1: (0, 0, 0), 5: (0, 0, 0)})
    body.parent.animation_data.action.name = "Idle"
    spoil_before_proof(monkeypatch, drop(b"AnimationStack", "Idle"))
    assert "The clip Idle is missing from the file." in problems(api.export(path, clips="actions"))


def test_an_object_that_the_writer_forgets_is_missed(body, path, monkeypatch):
    add_mesh("Hat")
    allows = ExportFilter._allows
    monkeypatch.setattr(ExportFilter, "_allows", lambda self, obj: obj.name != "Hat" and allows(self, obj))
    assert [found.object for found in api.export(path).findings if found.severity == "error"] == ["Hat"]


def test_the_sentence_says_what_was_compared_and_left_out(body, path):
    add_mesh("WGT-Circle")
    (sentence,) = proof_sentences(api.export(path))
    for words in ("10 frames", "faces", "normals", "weights", "bind poses", "Left out: 1 object"):
        assert words in sentence


def test_a_squash_in_the_middle_of_the_timeline_is_seen(scene, path):
    scene.frame_end = 250
    cage = add("Cage", bpy.data.lattices.new("Cage"), scale=(4, 4, 4))
    cage.shape_key_add()
    squash = cage.shape_key_add()
    for point in squash.data:
        point.co.z *= 0.2
    key(squash, "value", {200: 0, 201: 1, 202: 0})
    add_mesh("Ball").modifiers.new("Lattice", "LATTICE").object = cage
    (finding,) = (found for found in api.export(path).findings if found.severity == "error")
    assert (finding.object, finding.frames) == ("Ball", (201, 201))


def preserve_volume(body):
    body.modifiers[0].use_deform_preserve_volume = True
    body.vertex_groups["Hip"].add(range(4), 1.0, "REPLACE")


def subdivide_after(body):
    body.modifiers.new("Smooth", "SUBSURF")
    body.vertex_groups["Hip"].add([1], 1.0, "REPLACE")


def bend_bones(body):
    for bone in body.parent.data.bones:
        bone.bbone_segments, bone.bbone_handle_type_start = 8, "TANGENT"
    body.parent.pose.bones["Arm"].bbone_curveinx = 0.3
    body.data.vertices[1].co = (0.3, 0.2, 1.5)
    body.data.flip_normals()


def straighten_bones(body):
    for bone in body.parent.data.bones:
        bone.bbone_segments = 1


def skin_linearly(body):
    body.modifiers[0].use_deform_preserve_volume = False


@pytest.mark.parametrize(
    ("change", "cause", "advice", "follow"),
    [
        (preserve_volume, "Preserve Volume", "Preserve Volume off", skin_linearly),
        (subdivide_after, "Smooth", "Armature to the end", lambda body: body.modifiers.move(0, 1)),
        (bend_bones, "endy", "Segments to 1", straighten_bones),
    ],
)
def test_what_linear_skinning_cannot_do_is_a_warning_until_its_advice_is_followed(
    body, path, change, cause, advice, follow
):
    change(body)
    (finding,) = api.export(path).findings
    assert (finding.code, finding.severity, finding.object) == ("deform-differs", "warning", "Body")
    assert cause in finding.message
    assert " m" in finding.message
    assert advice in finding.fix
    follow(body)
    assert api.export(path).findings == []


@pytest.mark.parametrize("change", [preserve_volume, subdivide_after, bend_bones])
def test_a_model_is_judged_together_with_its_clip_files(body, path, change):
    change(body)
    (whole,) = api.export(path, rig="game").findings
    assert api.export(path.with_stem("apart"), rig="game", clip_files=True).findings == [whole]


def test_a_clip_file_that_does_not_fit_its_model_is_a_mismatch(body, path, monkeypatch):
    def rename_a_bone_of_the_clip_file(root):
        if root.all(b"AnimationStack"):
            root.named(b"Model", "Hand").values[1] = b"Paw\0\1Model"

    spoil_before_proof(monkeypatch, rename_a_bone_of_the_clip_file)
    assert "model@RigAction.fbx has other nodes than its model." in problems(api.export(path, clip_files=True))


def test_skew_is_one_warning_and_the_file_is_still_written(scene, path):
    add_mesh("Child", parent=add("Parent"), degrees=(0, 0, 45), matrix_parent_inverse=Matrix.Diagonal((2, 1, 1, 1)))
    assert [(found.code, found.object) for found in api.export(path, route="fbx").findings] == [("shear", "Child")]
    assert path.is_file()


def test_blenders_rounding_far_out_and_deep_down_is_no_mismatch(scene, path):
    add_mesh("Far", location=(50_000, 20_000, 100), degrees=(10, 20, 30))
    parent = None
    for number in range(1200):
        scene.collection.objects.link(link := bpy.data.objects.new(f"Link {number}", None))
        link.parent, link.location.z, parent = parent, 0.01, link
    assert api.export(path).findings == []


def test_instances_that_come_and_go_are_a_mismatch(scene, path):
    scene.frame_end = 10
    add_mesh("Post", collection=(kit := bpy.data.collections.new("Kit")))
    key(add("Lamp", instance_collection=kit), "instance_type", {1: "COLLECTION", 5: "NONE"})
    assert [(found.code, found.object) for found in api.export(path).findings] == [("export-mismatch", "Lamp")]


def test_a_skew_that_changes_over_time_has_its_true_size(scene, path):
    scene.frame_end = 10
    parent = add("Parent", scale=(3, 1, 1))
    cube = primitive("cube", "Cube", parent, matrix_parent_inverse=parent.matrix_world.inverted())
    key(cube, "rotation_euler", {1: (0, 0, 0), 10: (0, 0, 90)})
    (finding,) = [found for found in api.export(path, route="blend").findings if found.code == "shear"]
    worst = 0
    for frame, pose in enumerate(read_with_ufbx(path, [("Scene", step / 24) for step in range(10)])["poses"], 1):
        scene.frame_set(frame)
        worst = max(worst, np.linalg.norm(pose["Cube"]["vertices"] - shown()["Cube"][0], axis=1).max())
    assert f"{worst:.2f} m" in finding.message
