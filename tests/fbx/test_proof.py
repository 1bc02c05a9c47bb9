"""The proof catches a wrong file, and a failed export loses nothing."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from support.scenes import add, add_mesh, add_rig, add_skin, key, pose_mode, select, state
from trueup import api
from trueup.fbx.document import Document, number_property, put_properties


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.fbx"


@pytest.fixture
def body(scene):
    scene.frame_end = 10
    rig = add_rig("Rig")
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 0, 0, 0), 10: (0.7, 0.5, 0.1, 0.5)})
    return add_skin("Body", rig)


def named(document, name, kind=b"Model"):
    return next(element for element in document.all(kind) if element.name == name)


def set_property(name, *values):
    return lambda document: put_properties(named(document, "Crate").record, number_property(name, name, *values))


def scale_arrays(kind, name, code, factor):
    def spoil(document):
        for element in document.all(kind):
            if element.record.find(name):
                element.record.put_array(name, code, element.record.array(name) * factor)

    return spoil


def drop(kind, name):
    return lambda document: document.elements.pop(named(document, name, kind).id)


def change_units(document):
    put_properties(document.root.child(b"GlobalSettings"), number_property(b"UnitScaleFactor", b"double", 1))


@pytest.mark.parametrize(
    ("spoil", "culprit"),
    [
        (set_property(b"Lcl Translation", 1.0005, 0, 0), "Crate"),
        (set_property(b"Lcl Rotation", 0, 0.05, 0), "Crate"),
        (set_property(b"Lcl Scaling", 1, 1, -1), "Crate"),
        (scale_arrays(b"Geometry", b"Vertices", "d", 1.001), "Crate"),
        (scale_arrays(b"Deformer", b"Transform", "d", np.tile((1, 1, -1, 1), 4)), "Body"),
        (scale_arrays(b"AnimationCurve", b"KeyTime", "l", 2), "Rig"),
        (drop(b"Model", "Crate"), "Crate"),
        (drop(b"Geometry", "Crate"), "Crate"),
        (drop(b"AnimationStack", "Scene"), "Rig"),
        (change_units, "Crate"),
    ],
)
def test_a_spoiled_file_is_an_error_that_names_the_object(body, path, monkeypatch, spoil, culprit):
    add_mesh("Crate", location=(1, 0, 0))
    write = Document.write

    def write_and_spoil(document, target):
        write(document, target)
        spoil(again := Document.read(target))
        write(again, target)

    monkeypatch.setattr(Document, "write", write_and_spoil)
    errors = {(found.code, found.object) for found in api.export(path).findings if found.severity == "error"}
    assert ("export-mismatch", culprit) in errors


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


@pytest.mark.parametrize(
    ("change", "cause"), [(preserve_volume, "Preserve Volume"), (subdivide_after, "Smooth"), (bend_bones, "endy")]
)
def test_what_linear_skinning_cannot_do_is_a_warning_with_its_cause(body, path, change, cause):
    change(body)
    (finding,) = api.export(path).findings
    assert (finding.code, finding.severity, finding.object) == ("deform-differs", "warning", "Body")
    assert cause in finding.message
    assert " m" in finding.message


def test_skew_is_one_warning_and_the_file_is_still_written(scene, path):
    add_mesh("Child", parent=add("Parent"), degrees=(0, 0, 45), matrix_parent_inverse=Matrix.Diagonal((2, 1, 1, 1)))
    assert [(found.code, found.object) for found in api.export(path).findings] == [("shear", "Child")]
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


def test_lost_shape_keys_are_never_a_quiet_success(scene, path):
    face = add_mesh("Face")
    face.shape_key_add()
    face.shape_key_add(name="Smile").data[0].co.z = 1
    face.modifiers.new("Mirror", "MIRROR")
    assert "shape-keys-lost" in [found.code for found in api.export(path).findings]


@pytest.mark.parametrize("mode", ["OBJECT", "POSE", "EDIT"])
@pytest.mark.parametrize("fails", [None, "fbx_objects_elements", "fbx_data_from_scene"])
def test_the_scene_and_an_earlier_file_survive(scene, body, path, monkeypatch, mode, fails):
    from io_scene_fbx import export_fbx_bin

    body.modifiers.new("Triangles", "TRIANGULATE")
    arm = body.parent.pose.bones["Arm"]
    pose_mode(arm) if mode == "POSE" else select(body)
    bpy.ops.object.mode_set(mode=mode)
    scene.frame_set(4, subframe=0.25)
    arm.rotation_quaternion = (0.5, 0.5, 0.5, 0.5)
    path.write_bytes(b"earlier")
    before = state()
    if fails:
        working = getattr(export_fbx_bin, fails)
        monkeypatch.setattr(export_fbx_bin, fails, lambda *given: [working(*given)][1])
        with pytest.raises(api.FileError, match="exporter failed"):
            api.export(path)
    else:
        api.export(path)
    assert state() == before
    assert body.parent.data.pose_position == "POSE"
    assert (path.read_bytes() == b"earlier") == bool(fails)
    assert list(path.parent.iterdir()) == [path]
