"""Models and clips against what Unity 6 made of them."""

import json

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from support.fbx_nodes import write_nodes
from support.rotations import degrees_apart
from support.scenes import add, add_mesh, add_rig, key, save
from support.unity6 import recorded, write_meta
from trueup import api
from trueup.jobs.inspect_fbx import inspect_fbx
from trueup.motion.playback import unity_playback


def assert_as_imported(node, position, basis, scale, world_position):
    assert_allclose([node.local_position, node.local_scale], [position, scale], 1e-4, 1e-6, err_msg=node.name)
    assert degrees_apart(node.local_rotation, Rotation.from_matrix(np.transpose(basis)).as_quat()) < 0.01
    if world_position is not None:
        assert_allclose(node.position, world_position, 1e-4, 1e-6)


def test_pivots_axes_and_importer_settings(corpus, tmp_path):
    cases = recorded(corpus, "import")["cases"]
    assert len(cases) >= 40
    for case in cases:
        curves = case.get("curves", {}).get("keys", ())
        path = write_nodes(tmp_path / f"{case['name']}.fbx", case["nodes"], header=case["file"], curves=curves)
        nodes = inspect_fbx(write_meta(path, case["meta"]), {}, case.get("frame")).nodes
        assert [node.path for node in nodes] == list(case["unity"]), case["name"]
        for node in nodes:
            assert_as_imported(node, *case["unity"][node.path].values())
            assert node.certain or "frame" in case, case["name"]


def test_blenders_exporter(corpus, scene, tmp_path):
    rows, parent = recorded(corpus, "blender"), None
    for name, location, degrees, scale in rows["blender"]:
        parent = (add_mesh if parent else add)(name, parent=parent, location=location, degrees=degrees, scale=scale)
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "applied.fbx"), bake_space_transform=True)
    for name, result in (("tree", api.inspect(route="fbx")), ("apply", inspect_fbx(tmp_path / "applied.fbx", {}))):
        for node, values in zip(result.nodes, rows[name], strict=True):
            assert_as_imported(node, *values)
            assert node.certain


def test_which_lone_top_node_becomes_the_root(corpus, tmp_path):
    for name, kind, attribute, child_kind, _, folded in recorded(corpus, "lone_roots")["rows"]:
        top = {"name": name, "kind": kind} | ({} if attribute is None else {"DefaultAttributeIndex": attribute})
        path = write_nodes(tmp_path / "lone.fbx", [top, {"name": "Child", "kind": child_kind}])
        assert inspect_fbx(path, {}).nodes[1].path == ("Child" if folded else f"{name}/Child")


def test_lone_top_nodes_of_public_projects(corpus, tmp_path):
    for number, row in enumerate(json.loads((corpus / "lone_roots.json").read_text(encoding="utf-8"))["rows"]):
        path = write_nodes(tmp_path / f"{number}.fbx", [{"name": row["top"], "kind": row["top_type"]}])
        meshes, human = {"preserveHierarchy": row["preserveHierarchy"]}, {"hasExtraRoot": row["hasExtraRoot"]}
        (node,) = inspect_fbx(write_meta(path, meshes, human, animationType=row["animationType"]), {}).nodes
        assert node.path == ("" if row["seen"] == "folded" else row["top"]), row["path"]


@pytest.mark.parametrize(
    ("extra_root", "importer", "path", "certain"),
    [
        (1, {}, "Top", True),
        (0, {"animationType": 3}, "", True),
        (None, {"animationType": 3}, "Top", True),
        (1, {"avatarSetup": 1, "addHumanoidExtraRootOnlyWhenUsingAvatar": 1}, "Top", True),
        (1, {"avatarSetup": 0, "addHumanoidExtraRootOnlyWhenUsingAvatar": 1}, "", False),
    ],
)
def test_an_extra_root(tmp_path, extra_root, importer, path, certain):
    model = write_nodes(tmp_path / "top.fbx", [{"name": "Top", "kind": "Null"}])
    (node,) = inspect_fbx(write_meta(model, human={"hasExtraRoot": extra_root}, **importer), {}).nodes
    assert (node.path, node.certain) == (path, certain)


def test_a_lone_bone_of_our_export_stays_below_the_root(scene, tmp_path):
    add_rig("Rig")
    api.export(tmp_path / "rig.fbx", armature_node=False)
    for result in (api.inspect(armature_node=False), inspect_fbx(tmp_path / "rig.fbx", {})):
        assert [node.path for node in result.nodes] == ["Hip", "Hip/Arm", "Hip/Arm/Hand"]


@pytest.fixture
def clips(corpus, scene, tmp_path):
    """The recorded clips, and the file that Unity read them from."""
    rows = recorded(corpus, "clips")
    scene.frame_start, scene.frame_end = 0, rows["frames"][-1]
    for name, channels in rows["blender"].items():
        empty = add(name)
        for channel, values in channels.items():
            keys = dict(zip(rows["frames"], values, strict=True))
            key(empty, channel.replace("rotation", "rotation_euler"), keys, "LINEAR")
    scene.frame_set(rows["rest"]["exported_at_frame"])
    path = tmp_path / "clips.fbx"
    bpy.ops.export_scene.fbx(
        filepath=str(path), bake_anim_simplify_factor=0, bake_anim_use_all_actions=False, bake_anim_use_nla_strips=False
    )
    return rows, path


@pytest.mark.parametrize("import_animation", ["0", "1"])
def test_the_rest_pose_with_and_without_import_animation(clips, import_animation):
    rows, path = clips
    write_meta(save(path.with_suffix(".blend")), importAnimation=import_animation)
    from_file = inspect_fbx(write_meta(path, importAnimation=import_animation), {}).nodes
    for nodes, unit in ((from_file, 1), (api.inspect(route="blend").nodes, 100)):
        for node in nodes:
            position, rotation, scale = rows["rest"]["importAnimation"][import_animation][node.name]
            assert_allclose([node.local_position, np.multiply(node.local_scale, unit)], [position, scale], 1e-5, 1e-5)
            assert degrees_apart(node.local_rotation, rotation) < 0.01
            assert node.certain


def test_the_rest_pose_of_a_model_without_a_rig_is_marked(clips):
    assert not any(node.certain for node in inspect_fbx(write_meta(clips[1], animationType=0), {}).nodes)


def test_a_clip_between_its_frames(clips):
    rows, path = clips
    poses = [{node.name: node for node in inspect_fbx(path, {}, half / 2).nodes} for half in range(97)]
    for curve in rows["unity"]:
        channel, _, axis = curve["curve"].partition(".")
        ours = np.array([getattr(pose[curve["node"]], f"local_{channel}") for pose in poses])
        ours = ours[2 * curve["first_frame"] :][: len(curve["values"])]
        if axis:
            # Unity's own curves are not normalised, and a node's w is never negative.
            assert_allclose(ours[:, "xyzw".index(axis)], np.abs(curve["values"]), 1e-5, 2e-5)
        else:
            assert degrees_apart(ours, curve["values"]) < 1e-3
            assert degrees_apart(unity_playback(ours[::2], np.arange(len(ours)) / 2), curve["values"]) < 1e-3
