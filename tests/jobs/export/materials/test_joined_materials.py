"""The parts of a joined mesh have no nodes in the old file, and still keep their `.mat` files."""

import bpy
import pytest

from support.new_projects import new_project
from support.shader_nodes import add_box, new_material
from support.unity_materials import remapped
from trueup import api
from trueup.fbx.read.asset import read_fbx

PLACES = {"Base": 0, "Low": 2, "Middle": 4, "Top": 6}


@pytest.fixture
def model(scene, tmp_path):
    return new_project(tmp_path / "Game") / "Tower.fbx"


def stone(colour):
    return new_material("Stone", lambda tree: tree.principled(base_color=colour(tree)))


def noise(tree):
    return tree.node("TexNoise", {"Vector": tree.coordinates("Object"), "Scale": 1, "Detail": 0}).outputs["Color"]


def object_colour(tree):
    return tree.node("ObjectInfo").outputs["Color"]


def add_part(name, material):
    """A box with a shape and a colour of its own, so that its material differs from the others'."""
    place = PLACES[name]
    box = add_box(name, material, color=(place / 8, 0, 0, 1))
    for vertex in box.data.vertices:
        vertex.co.x += place
    return box


def mats_by_part(model):
    assert not api.export(model, join=True, bake_size=16).kept
    asset, mats = read_fbx(model), remapped(model)
    (node,) = (node for node in asset.nodes if node.mesh is not None)
    mesh, names = asset.meshes[node.mesh], {place: name for name, place in PLACES.items()}
    places = abs(mesh.positions[mesh.corner_vertices[mesh.face_ends - 1], 0])
    pairs = zip(places.tolist(), mesh.face_materials.tolist(), strict=True)
    return {names[2 * round(x / 2)]: mats[asset.materials[node.materials[slot]].name] for x, slot in pairs}


@pytest.mark.parametrize("colour", [noise, object_colour])
def test_each_part_keeps_its_mat_as_others_come_and_go(model, colour):
    material = stone(colour)
    middle, _ = (add_part(name, material) for name in ("Middle", "Top"))
    before = mats_by_part(model)
    add_part("Low", material)
    after = mats_by_part(model)
    assert after.items() >= before.items()
    assert len(set(after.values())) == 3
    bpy.data.objects.remove(middle)
    del after["Middle"]
    assert mats_by_part(model) == after


def test_a_file_that_does_not_list_its_parts_is_matched_by_the_names_of_its_mats(model):
    material = stone(noise)
    for name in ("Middle", "Top"):
        add_part(name, material)
    before = mats_by_part(model)
    model.write_bytes(model.read_bytes().replace(b'"parts"', b'"other"'))
    add_part("Base", material)
    assert mats_by_part(model).items() >= before.items()
