from dataclasses import replace

import numpy as np
import pytest

from support.assets import blob, meta_text, model, take, with_points
from support.skeletons import asset_of, human
from trueup.unity import batch
from trueup.unity_project.file_ids import hashed_id
from trueup.unity_project.imported_model import ImportedModel
from trueup.unity_project.meta_update import Choices, ImporterSetup, updated_meta
from trueup.unity_project.model_meta import ModelMeta
from trueup.verify.diff import differences

HOUSE = model("Wall", "Wall/Door", "Wall/Door/Knob", "Roof", clips=[take("rig|Open")], shapes=["Dent"])
QUARTER_TURN = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])


def found(old, new, text=""):
    meta = ModelMeta(text)
    return differences(ImportedModel(old, meta), ImportedModel(new, meta))


def only(old, new, text=""):
    (difference,) = found(old, new, text)
    return difference


def renamed(asset, old, new):
    return replace(asset, nodes=tuple(node._replace(name=new) if node.name == old else node for node in asset.nodes))


def with_mesh(asset, mesh):
    return replace(asset, meshes=(mesh, *asset.meshes[1:]))


def remodelled(points):
    """In another order, with a part cut away and a part added."""
    points = np.concatenate([points[:5:-1], points[:9] + 0.05])
    return blob(len(points))._replace(positions=points)


@pytest.mark.parametrize(
    "edit",
    [
        lambda points: points,
        lambda points: points + (points[:, 1:2] > 2) * (0.4, 1.0, 0.0),
        lambda points: points * (1, 1.6, 1),
        lambda points: (points - points.mean(axis=0)) * 1.1 + points.mean(axis=0),
        lambda points: points + np.random.default_rng(1).normal(0, 0.05, points.shape),
    ],
)
def test_reshaping_a_mesh_is_quiet(edit):
    assert not found(HOUSE, with_points(HOUSE, edit))
    assert not found(model("Tree"), with_mesh(model("Tree"), remodelled(edit(blob().positions))))


def test_each_of_many_renamed_nodes_is_told_by_its_place():
    old = model(*(f"Rock{number}" for number in range(200)))
    old = replace(old, positions=np.mgrid[:5, :5, :8].reshape(3, -1).T.astype(float))
    new = model(*(f"Stone{number}" for number in reversed(range(200))))
    messages = [each.message for each in found(old, replace(new, positions=old.positions[::-1] + 9e-5))]
    assert [message.partition(".")[0] for message in messages] == [
        f"Rock{number} seems to be renamed to Stone{number}" for number in range(200)
    ]


def test_additions_moves_and_new_keys_are_quiet():
    paths = ("Roof", "Wall", "Wall/Lamp", "Wall/Door", "Wall/Door/Knob", "Shed")
    new = model(*paths, clips=[take("Shut"), take("rig|Open", (0, 50))], shapes=["Crack", "Dent"])
    rotations = np.tile(batch.euler_to_quaternion((10, 20, 30)), (len(paths), 1))
    assert not found(HOUSE, replace(new, positions=new.positions + 1, rotations=rotations, scales=new.scales * 2))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda points: points @ QUARTER_TURN.T, "turned by 90°"),
        (lambda points: points * (-1, 1, -1), "turned by 180°"),
        (lambda points: points * 100, "100 times its old size"),
        (lambda points: points - (0, 1.5, 0), "pivot moved by 1.50 m"),
    ],
)
def test_a_mesh_that_moves_in_its_own_space(change, words):
    tree = model("Tree")
    for new in (with_points(tree, change), with_mesh(tree, remodelled(change(blob().positions)))):
        difference = only(tree, new)
        assert words[:12] in difference.message
        assert hashed_id("Mesh", "Tree") in difference.file_ids


def test_applying_a_small_scale_counts_since_the_object_makes_up_for_it():
    scaled = replace(HOUSE, scales=HOUSE.scales * [[1], [1], [1], [1.1]])
    assert "Roof is 1.1 times" in only(scaled, with_points(HOUSE, lambda points: points * 1.1, 3)).message


def test_other_units_for_the_same_model_are_quiet():
    in_centimetres = replace(HOUSE, positions=HOUSE.positions * 100, metres_per_unit=0.01)
    meshes = tuple(mesh._replace(positions=mesh.positions * 100) for mesh in HOUSE.meshes)
    assert not found(HOUSE, replace(in_centimetres, meshes=meshes))


@pytest.mark.parametrize("generation", [1, 2])
def test_a_rename_cuts_off_descendants_only_where_ids_hold_paths(generation):
    difference = only(HOUSE, renamed(HOUSE, "Door", "Gate"), meta_text(generation=generation))
    assert "Door seems to be renamed to Gate" in difference.message
    assert ("Knob" in difference.message) == (generation == 2)
    assert (hashed_id("GameObject", "//RootNode/root/Wall/Door/Knob") in difference.file_ids) == (generation == 2)
    assert hashed_id("Mesh", "Door") in difference.file_ids
    assert hashed_id("Mesh", "Knob") not in difference.file_ids


def test_a_lost_part_and_a_new_parent():
    old = model("Wall", "Wall/Door", "Wall/Door/Knob", "Roof")
    assert only(old, model("Wall", "Roof")).message == "Door is gone, and with it Knob."
    moved = model("Wall", "Roof", "Roof/Door", "Roof/Door/Knob")
    assert "Door was under Wall and is now under Roof" in only(old, moved).message
    assert not found(old, moved, meta_text(generation=1))


def test_the_root():
    alone, two = model("Tree", "Tree/Leaves"), model("Tree", "Tree/Leaves", "Rock")
    assert "Tree was the model's root" in only(alone, two).message
    assert "Parent Rock to Tree" in only(alone, two).fix
    assert any("becomes the model's root" in difference.message for difference in found(two, alone))
    assert not found(alone, two, meta_text(more="    preserveHierarchy: 1\n"))
    assert not found(model("top", "top/Leaves"), model("root", "root/Leaves"))
    assert only(alone, renamed(alone, "Tree", "Oak")).file_ids == {hashed_id("Mesh", "Tree")}
    turned = replace(alone, rotations=np.array([batch.euler_to_quaternion((-90, 0, 0)), (0, 0, 0, 1)]))
    assert "rotation changes from (-90, 0, 0) to (0, 0, 0)" in only(turned, alone).message


def test_an_empty_whose_scale_is_applied():
    old = model("rig", "rig/socket", "Body")
    new = replace(old, scales=old.scales * [[100], [1], [1]], positions=old.positions / 100)
    assert "own axes or scale of rig" in only(old, new).message


def test_a_whole_model_in_another_unit():
    larger = replace(HOUSE, scales=HOUSE.scales * np.where(HOUSE.parents < 0, 100, 1)[:, None])
    assert "whole model is 100 times" in only(HOUSE, larger).message


def test_shapes_and_the_renderer():
    assert (
        "no longer has the shape Smile" in only(model("Face", shapes=["Smile"]), model("Face", shapes=["Grin"])).message
    )
    assert "Skinned Mesh Renderer replaces" in only(model("Face"), model("Face", shapes=["Grin"])).message


def test_a_material():
    remap = (
        "  externalObjects:\n  - first:\n      type: UnityEngine:Material\n      name: Wood\n    second: {fileID: 1}\n"
    )
    assert "remaps it" in only(model("Door"), model("Door", material="Oak"), meta_text(more=remap)).message
    assert not found(
        model("Door"), model("Door", material="Oak"), meta_text(more="  materials:\n    importMaterials: 0\n")
    )


def test_a_take():
    new = replace(HOUSE, clips=(take("Open"),))
    difference = only(HOUSE, new)
    assert "rig|Open is now called Open" in difference.message
    assert difference.file_ids == {hashed_id("AnimationClip", "rig|Open")}
    assert not found(HOUSE, new, meta_text(more="  importAnimation: 0\n"))
    listed = "  animations:\n    clipAnimations:\n    - name: Creak\n      takeName: rig|Open\n      internalID: 5\n"
    assert only(HOUSE, new, meta_text(more=listed)).file_ids == {5}


def test_a_stored_avatar():
    rows, bones = human("unreal")
    old = asset_of(rows)
    text = updated_meta(ModelMeta(), old, ImporterSetup("hero.fbx", Choices("humanoid"), bones)).decode()
    assert not found(old, asset_of([*rows, ("socket", "hand_l", (1, 1, 1))]), text)
    longer = asset_of([(name, parent, np.add(at, (0, 0, 0.05 * (name == "ball_l")))) for name, parent, at in rows])
    assert "ball_l has moved" in only(old, longer, text).message
    assert not found(longer, longer, text)
