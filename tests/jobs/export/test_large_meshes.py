"""Meshes with more corners than one block holds, and with arrays that our own code compresses."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.autodesk import AutodeskScene, farthest_from
from support.exports import export_and_judge, shown
from trueup import api
from trueup.blender.data.arrays import numbers, positions
from trueup.fbx.read.asset import read_fbx
from trueup.unity.batch.blocks import ROWS_IN_BLOCK
from trueup.verify.proof.expected import ExpectedMesh
from trueup.verify.proof.mesh_data import farthest_moved, surface_faults


@pytest.fixture
def sculpt(scene):
    """A rough ball of quads with triangles at its poles, a seam in its UVs, some flat faces, and painted colours."""
    bpy.ops.mesh.primitive_uv_sphere_add(segments=144, ring_count=128)
    mesh, random = bpy.context.object.data, np.random.default_rng(0)
    points = positions(mesh) * random.normal(1, 1e-3, (len(mesh.vertices), 1))
    mesh.vertices.foreach_set("co", points.ravel())
    mesh.polygons.foreach_set("use_smooth", random.random(len(mesh.polygons)) < 0.99)
    colours = np.column_stack([np.abs(points) / 2, np.ones(len(points))])
    mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT").data.foreach_set("color", colours.ravel())
    mesh.update()
    assert len(mesh.vertices) > ROWS_IN_BLOCK
    return bpy.context.object


def test_ufbx_and_blenders_importer_read_a_large_mesh(sculpt, path):
    export_and_judge(path)
    bpy.ops.import_scene.fbx(filepath=str(path))
    imported, original = bpy.context.selected_objects[0].data, sculpt.data
    assert imported != original
    for read in (
        lambda mesh: numbers(mesh.loops, "vertex_index", np.int32),
        lambda mesh: numbers(mesh.uv_layers[0].uv, "vector", np.float32, 2),
    ):
        assert (read(imported) == read(original)).all()
    painted = numbers(original.color_attributes[0].data, "color_srgb", np.float32, 4)
    at_corners = painted[numbers(original.loops, "vertex_index", np.int32)]
    assert_allclose(numbers(imported.color_attributes[0].data, "color_srgb", np.float32, 4), at_corners, atol=1 / 255)


def test_autodesks_sdk_reads_a_large_mesh(sculpt, path):
    api.export(path)
    (read,), (wanted, _) = AutodeskScene(path).vertices().values(), shown()[sculpt.name]
    assert max(farthest_from(read, wanted), farthest_from(wanted, read)) < 1e-5


@pytest.mark.parametrize("shading", ["smooth", "flat", "a sharp edge", "custom", "subdivided", "weighted"])
def test_a_large_mesh_has_blenders_corner_normals_to_the_bit(scene, path, shading):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=72, ring_count=64)
    obj = bpy.context.object
    obj.data.shade_smooth()
    if shading == "flat":
        obj.data.shade_flat()
    elif shading == "a sharp edge":
        obj.data.edges[99].use_edge_sharp = True
    elif shading == "custom":
        obj.data.normals_split_custom_set_from_vertices([(0, 0.6, 0.8)] * len(obj.data.vertices))
    elif kind := {"subdivided": "SUBSURF", "weighted": "WEIGHTED_NORMAL"}.get(shading):
        obj.modifiers.new(shading, kind)
    assert api.export(path).proofs[0].matches
    (mesh,), evaluated = read_fbx(path).meshes, obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert len(mesh.normals) > ROWS_IN_BLOCK
    wanted = numbers(evaluated.data.corner_normals, "vector", np.float32, 3)
    assert (mesh.normals == wanted[:, [0, 2, 1]] * (1, 1, -1)).all()


@pytest.mark.parametrize("place", [0, ROWS_IN_BLOCK - 1, ROWS_IN_BLOCK, -1])
def test_the_proof_sees_one_wrong_row_in_any_block(sculpt, path, place):
    api.export(path)
    (mesh,) = read_fbx(path).meshes

    def changed(values, by=0.01):
        values = values.copy()
        values[place, 1] += by
        return values

    def faults(**fields):
        return list(surface_faults(mesh._replace(**fields), (), ExpectedMesh(mesh, ()), np.eye(3), False))

    (uvs,), (colours,) = mesh.uvs, mesh.colours
    assert faults() == []
    assert faults(normals=changed(mesh.normals)) == ["its normals differ"]
    assert faults(uvs=(uvs._replace(values=changed(uvs.values)),)) == ["its UVs differ"]
    assert faults(colours=(colours._replace(values=changed(colours.values)),)) == ["its vertex colours differ"]
    assert farthest_moved(changed(mesh.positions), np.eye(3), mesh.positions) == pytest.approx(0.01)
    assert np.isnan(farthest_moved(changed(mesh.positions, by=np.nan), np.eye(3), mesh.positions))


def test_a_large_mesh_is_inside_out_only_if_it_is_flipped(sculpt):
    def codes():
        return [finding.code for finding in api.check().findings]

    assert codes() == []
    sculpt.data.flip_normals()
    assert codes() == ["inside-out"]
