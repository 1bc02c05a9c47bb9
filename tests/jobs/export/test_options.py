import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.exports import problems, shown
from support.judges import assert_same_nodes, read_with_ufbx
from support.scenes import add, add_mesh, add_rig, add_skin, key, push_down, select, share_action, state
from trueup import api
from trueup.jobs.inspect_fbx import inspect_fbx

pytestmark = pytest.mark.usefixtures("scene")


def exported(path, **options):
    before, result = state(), api.export(path, **options)
    assert state() == before
    assert not problems(result)
    return result


def places(path):
    return {name: np.round(node["world"], 4)[:3, 3].tolist() for name, node in read_with_ufbx(path)["poses"][0].items()}


def new_collection(name):
    bpy.context.scene.collection.children.link(made := bpy.data.collections.new(name))
    return made


def test_a_selection_stays_in_place_without_its_parent(path):
    select(add_mesh("Child", parent=add("Parent", location=(1, 0, 0), degrees=(0, 0, 90)), location=(2, 0, 0)))
    exported(path, selection=True)
    assert places(path) == {"Child": [1, 0, -2]}


def test_a_collection(path):
    add_mesh("Crate", collection=new_collection("Props"))
    add_mesh("Wall")
    exported(path, collection="Props")
    assert list(places(path)) == ["Crate"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"selection": True}, "nothing to export"),
        ({"collection": "Nope"}, "no collection called 'Nope'"),
        ({"route": "gltf"}, "route is clean, fbx or blend"),
        ({"splitt": "object"}, "no setting called 'splitt'"),
    ],
)
def test_a_wrong_call_writes_nothing(path, options, cause):
    add_mesh("Wall")
    with pytest.raises(api.SettingsError, match=cause):
        api.export(path, **options)
    assert not list(path.parent.iterdir())


def test_a_scene_that_fbx_can_hold_nothing_of_is_refused_with_the_cause(path):
    add("Smoke", bpy.data.volumes.new("Smoke"))
    with pytest.raises(api.SettingsError, match="nothing to export: FBX has no such type of object as Smoke"):
        api.export(path)


def test_a_file_for_each_object_at_the_origin(path):
    add_mesh("Knob", parent=add_mesh("Door", location=(5, 0, 0)), location=(1, 0, 0))
    add_skin("Body", add_rig("Rig", location=(0, 7, 0)), parent=None, location=(0, 7, 1))
    result = exported(path, split="object", to_origin=True)
    assert result.outputs == [str(path.with_stem(f"model_{name}")) for name in ("Door", "Rig")]
    assert places(result.outputs[0]) == {"Door": [0, 0, 0], "Knob": [1, 0, 0]}
    assert places(result.outputs[1])["Body"] == [0, 1, 0]


def test_split_files_with_modifiers_do_not_evaluate_the_scene_again_for_each(path):
    def evaluations(count):
        for number in range(count):
            add_mesh(f"Crate {count}.{number}", location=(number, 0, 0)).modifiers.new("Mirror", "MIRROR")
        seen = []
        bpy.app.handlers.depsgraph_update_pre.append(lambda *_: seen.append(1))
        exported(path, split="object")
        bpy.app.handlers.depsgraph_update_pre.pop()
        return len(seen)

    assert evaluations(2) == evaluations(6) > 0


def test_a_file_for_each_collection(path):
    add_mesh("Crate", collection=(props := new_collection("Props")), location=(3, 0, 0))
    props.instance_offset = (2, 0, 0)
    add_mesh("Loose")
    new_collection("Unused")
    outputs = exported(path, split="collection", to_origin=True).outputs
    assert list(map(places, outputs)) == [{"Loose": [0, 0, 0]}, {"Crate": [1, 0, 0]}]


def test_file_names_are_safe_and_never_collide(path):
    names = ["a/b", "a\\b", "A_B", "../../up", "CON", "dot.", "what?", "ドア", "$(touch x)"]
    for name in names:
        add_mesh(name)
    exported(path, split="object")
    written = [file.name for file in path.parent.iterdir()]
    assert len({name.casefold() for name in written}) == len(names)
    assert not set('<>:"/\\|?*') & set("".join(written))


def test_each_action_is_one_clip_under_its_name(scene, path):
    add_skin("Body", rig := add_rig("Rig"))
    add_mesh("Bystander")
    wanted = {}
    for name, bone, start in (("Walk", "Hip", 1), ("Aim", "Arm", 11), ("Wave", "Hand", 5)):
        posed = rig.pose.bones[bone]
        key(posed, "rotation_quaternion", {start: (1, 0.2, 0, 0), start + 12: (0.7, 0, 0.7, 0)})
        scene.frame_set(start + 6)
        wanted[name] = shown()["Body"][0]
        strip = push_down(rig, name, mute=True)
        posed.rotation_quaternion = (1, 0, 0, 0)
    rig.animation_data.nla_tracks.new().strips.new("Again", 50, strip.action).mute = True
    bpy.data.actions.new("Unused").use_fake_user = True
    exported(path, clips="actions")
    read = read_with_ufbx(path, [(name, 6 / 24) for name in wanted])
    assert read["takes"] == [[name, 0, 0.5] for name in sorted(wanted)]
    for pose, points in zip(read["poses"], wanted.values(), strict=True):
        assert_allclose(pose["Body"]["vertices"], points, atol=1e-4)
    assert_same_nodes(inspect_fbx(path, {}).nodes, api.inspect(clips="actions").nodes)


def test_a_shared_action_is_one_clip(path):
    key(door := add_mesh("Door"), "location", {1: (0, 0, 0), 13: (1, 0, 0)})
    share_action(door, add_mesh("Twin"))
    exported(path, clips="actions")
    read = read_with_ufbx(path, [(door.animation_data.action.name, 0.5)])
    assert len(read["takes"]) == 1
    assert [node["translation"][0] for node in read["poses"][0].values()] == [1, 1]


def test_blenders_own_options_pass_through(path, tmp_path):
    bpy.ops.mesh.primitive_cube_add()
    cube, image = bpy.context.view_layer.objects.active, bpy.data.images.new("Rust", 4, 4)
    image.save(filepath=str(tmp_path / "rust.png"))
    cube["hit_points"] = 7
    cube.data.materials.append(material := bpy.data.materials.new("Iron"))
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = True
    texture = material.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.load(str(tmp_path / "rust.png"))
    material.node_tree.links.new(texture.outputs[0], material.node_tree.nodes["Principled BSDF"].inputs[0])
    exported(path)
    assert b"hit_points" not in path.read_bytes()
    assert b"\x89PNG" not in path.read_bytes()
    exported(path, use_custom_props=True, use_triangles=True, path_mode="COPY", embed_textures=True)
    node = read_with_ufbx(path)["poses"][0]["Cube"]
    assert (node["faces"], node["materials"]) == (12, ["Iron"])
    assert b"hit_points" in path.read_bytes()
    assert b"\x89PNG" in path.read_bytes()
    exported(tmp_path / "out" / "copied.fbx", path_mode="COPY")
    assert (tmp_path / "out" / "copied.fbm" / "rust.png").is_file()


def test_the_meta_beside_the_output_sets_the_values_shown(path):
    add_mesh("Door", location=(1, 2, 3))
    path.with_suffix(".fbx.meta").write_text("ModelImporter:\n  meshes:\n    globalScale: 2\n")
    assert exported(path).nodes[0].local_position == (-2, 6, -4)
