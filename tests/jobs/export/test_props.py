"""Levels of detail, lightmap UVs and joined meshes."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.exports import problems, shown
from support.kits import add_collection, add_instance, nodes_in, with_code
from support.new_projects import new_project, stamps
from support.scenes import add, add_mesh, add_rig, add_skin, key
from support.unity_materials import meta_of
from trueup import api
from trueup.prepare import joining

pytestmark = pytest.mark.usefixtures("scene")


def exported(path, **options):
    result = api.export(path, **options)
    assert not problems(result)
    return result


def generates_lightmap_uvs(path):
    return "generateSecondaryUV: 1" in meta_of(path).read_text()


def with_uv_maps(obj, *names):
    for place, name in enumerate(names):
        layer = obj.data.uv_layers.new(name=name)
        layer.uv.foreach_set("vector", np.linspace(place, place + 1, 2 * len(obj.data.loops)))
    return obj


def test_levels_get_names_that_unity_groups_and_are_all_shown(tmp_path):
    add_mesh("Rock_lod0")
    add_mesh("Rock_LOD1.001", hide_viewport=True)
    add_mesh("UCX_Rock")
    result = exported(tmp_path / "k.fbx", preset="kit")
    visible = {name: node["visible"] for name, node in nodes_in(tmp_path / "k_Rock.fbx").items()}
    assert visible == {"Rock_LOD0": True, "Rock_LOD1": True, "UCX_Rock": False}
    assert not with_code(result, "lod-group")
    before = stamps(tmp_path)
    exported(tmp_path / "k.fbx", preset="kit")
    assert stamps(tmp_path) == before


def test_several_models_with_levels_in_one_file_get_a_warning(path):
    for name in ("Rock_LOD0", "Rock_LOD1", "Rock_LOD0.001", "Rock_LOD1.001"):
        add_mesh(name)
    (finding,) = with_code(exported(path), "lod-group")
    assert finding.severity == "warning"
    assert set(nodes_in(path)) == {"Rock_LOD0", "Rock_LOD1", "Rock.001_LOD0", "Rock.001_LOD1"}


def test_the_levels_of_an_existing_file_keep_their_names(path):
    add_mesh("Rock_lod0")
    add_mesh("Rock_lod1")
    exported(path, route="fbx")
    assert with_code(exported(path), "old-convention")
    assert set(nodes_in(path)) == {"Rock_lod0", "Rock_lod1"}


def test_unity_generates_lightmap_uvs_unless_they_are_authored(tmp_path):
    assets = new_project(tmp_path)
    wall = with_uv_maps(add_mesh("Wall"), "UVMap")
    add_mesh("UCX_Floor", parent=with_uv_maps(add_mesh("Floor"), "UVMap", "Light"))
    assert not with_code(exported(assets / "k.fbx", preset="kit"), "lightmap-uvs")
    assert (generates_lightmap_uvs(assets / "k_Wall.fbx"), generates_lightmap_uvs(assets / "k_Floor.fbx")) == (
        True,
        False,
    )
    (finding,) = with_code(exported(assets / "both.fbx", lightmap_uvs=True), "lightmap-uvs")
    assert (finding.object, generates_lightmap_uvs(assets / "both.fbx")) == ("Wall", False)
    with_uv_maps(wall, "Light")
    exported(assets / "k.fbx", preset="kit")
    assert not generates_lightmap_uvs(assets / "k_Wall.fbx")


def test_the_lightmap_setting_of_a_model_in_use_changes_only_when_asked(tmp_path):
    add_mesh("Wall")
    path = new_project(tmp_path) / "Wall.fbx"
    exported(path, preset="kit", name="{part}", lightmap_uvs=False)
    before = stamps(tmp_path)
    exported(path, preset="kit", name="{part}")
    assert stamps(tmp_path) == before
    exported(path, lightmap_uvs=True)
    assert generates_lightmap_uvs(path)
    meta_of(path).write_text(meta_of(path).read_text().replace("generateSecondaryUV: 1", "generateSecondaryUV: 0"))
    exported(path, lightmap_uvs=True)
    assert not generates_lightmap_uvs(path)


@pytest.mark.parametrize("options", [{}, {"use_triangles": True, "use_tspace": True}, {"route": "fbx"}])
def test_joined_meshes_keep_their_places_faces_materials_and_uvs(path, options):
    table = with_uv_maps(add_mesh("Table", scale=(2, 1, 1), degrees=(0, 0, 20)), "Top")
    leg = with_uv_maps(add_mesh("Leg", parent=table, scale=(-1, 2, 1), degrees=(30, 0, 40)), "Other", "Top")
    leg.data.color_attributes.new("Dirt", "FLOAT_COLOR", "POINT")
    add("Socket", parent=leg, location=(1, 0, 0))
    add_mesh("Vase", location=(0, 0, 2), scale=(0.5, 0.5, 0.5)).data.shade_smooth()
    for obj, name in ((table, "Oak"), (leg, "Iron")):
        obj.data.materials.append(bpy.data.materials.new(name))
    exported(path, join=True, **options)
    nodes = nodes_in(path)
    ((name, joined),) = ((name, node) for name, node in nodes.items() if "vertices" in node)
    assert "Socket" in nodes
    assert (name, joined["materials"], list(joined["uvs"])) == (
        "Table",
        ["Oak", "Iron", "No Material"],
        ["Top", "Top_"],
    )
    points = np.vstack([shown()[name][0] for name in ("Table", "Leg", "Vase")])
    assert_allclose(np.array(joined["vertices"]) / (100 if "route" in options else 1), points, atol=1e-5)
    before = stamps(path.parent)
    exported(path, **options)
    assert stamps(path.parent) == before


def test_a_mesh_with_keyed_visibility_is_not_joined(path):
    add_mesh("Barrel")
    add_mesh("Grip")
    key(add_mesh("Flash"), "hide_render", {1: True, 3: False, 5: True})
    bpy.context.scene.frame_end = 6
    exported(path, join=True)
    assert set(nodes_in(path)) == {"Barrel", "Flash"}


def test_a_mirrored_part_faces_outward_in_blenders_importer(path):
    add_mesh("Left")
    add_mesh("Right", scale=(-1, 1, 1), location=(-1, 0, 0))
    exported(path, join=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(path))
    (mesh,) = bpy.data.meshes
    for face in mesh.polygons:
        first = face.vertices[0] // 4 * 4
        centre = np.mean([mesh.vertices[first + index].co for index in range(4)], axis=0)
        assert face.normal.dot(np.array(face.center) - centre) > 0
        assert face.normal.dot(mesh.corner_normals[face.loop_start].vector) > 0.99


def test_joining_keeps_apart_what_moves_deforms_collides_or_is_another_level(path):
    for name in ("A", "B", "UCX_A", "Floor-col", "A_LOD0", "B_LOD0", "A_LOD1"):
        add_mesh(name)
    add_mesh("Hidden", hide_viewport=True)
    add_mesh("Handle", parent=(door := add_mesh("Door")))
    key(door, "location", {1: (0, 0, 0), 5: (1, 0, 0)})
    face = add_mesh("Face")
    face.shape_key_add()
    face.shape_key_add(name="Smile").data[0].co.x = 1
    add_skin("Skin", add_rig("Rig"))
    source = bpy.data.collections.new("Source")
    add_mesh("Stone", collection=source)
    add_instance("Pile", source, collection=add_collection("Piles"))
    bpy.context.scene.frame_end = 5
    exported(path, join=True)
    counts = {name: len(node["vertices"]) for name, node in nodes_in(path).items() if "vertices" in node}
    assert set(counts) == {"A", "UCX_A", "Floor-col", "A_LOD0", "A_LOD1", "Hidden", "Door", "Face", "Skin"}
    assert (counts["A"], counts["A_LOD0"], counts["Door"]) == (12, 8, 8)


@pytest.mark.parametrize("fault", ["shifted", "inside out", "moving"])
def test_the_proof_catches_a_wrong_join(path, monkeypatch, fault):
    add_mesh("A")
    other = add_mesh("B", scale=(-1, 1, 1))
    moved = joining._moved
    if fault == "shifted":
        monkeypatch.setattr(joining, "_moved", lambda mesh, matrix: moved(mesh, matrix * 1.01))
    elif fault == "inside out":
        monkeypatch.setattr(
            joining, "_moved", lambda mesh, by: moved(mesh, by)._replace(corner_vertices=mesh.corner_vertices)
        )
    else:
        key(other, "location", {1: (0, 0, 0), 5: (1, 0, 0)})
        monkeypatch.setattr(joining, "_groups", lambda *_: [[0, 1]])
    assert problems(api.export(path, join=True))
