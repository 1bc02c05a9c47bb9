"""`inside-out`, and the meshes that face inward on purpose."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from support.findings import of_code, warned
from support.scenes import add, add_camera, select

pytestmark = pytest.mark.usefixtures("scene")


def boxes(name, *parts, **options):
    """An object of cubes, each given as its size and its place along X. A negative size turns one inside out."""
    built, mesh = bmesh.new(), bpy.data.meshes.new(name)
    for size, x in parts:
        bmesh.ops.create_cube(built, size=1, matrix=Matrix.Translation((x, 0, 0)) @ Matrix.Scale(size, 4))
    built.to_mesh(mesh)
    built.free()
    return add(name, mesh, **options)


@pytest.mark.parametrize("seed", range(4))
def test_it_agrees_with_blenders_signed_volume(seed):
    random, inverted = np.random.default_rng(seed), set()
    shapes = ("cube", "torus", "cone", "ico_sphere", "cylinder", "uv_sphere")
    for place, shape in enumerate(shapes):
        getattr(bpy.ops.mesh, f"primitive_{shape}_add")(location=(100 * place, 0, 0))
        obj, built = bpy.context.object, bmesh.new()
        obj.data.transform(Matrix.Translation(random.uniform(-9, 9, 3)) @ Matrix(random.normal(size=(3, 3))).to_4x4())
        built.from_mesh(obj.data)
        inverted |= {obj.name} if built.calc_volume(signed=True) < 0 else set()
        built.free()
    assert {finding.object for finding in of_code("inside-out")} == inverted


def test_recalculating_the_normals_ends_it_in_edit_mode_too():
    select(boxes("Crate", (-1, 0)))
    bpy.ops.object.mode_set(mode="EDIT")
    (finding,) = of_code("inside-out")
    assert (finding.severity, finding.message.startswith("Crate is inside out")) == ("warning", True)
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.normals_make_consistent()
    assert warned() == []


def test_a_part_that_was_mirrored_and_joined():
    add("Twin", boxes("Car", (4, 0), (1, 3), (-1, -3)).data, location=(0, 9, 0))
    assert ["has a closed part that is inside out" in found.message for found in of_code("inside-out")] == [True]


def test_a_half_that_a_modifier_closes():
    half, built = boxes("Half", (-1, 0.5)), bmesh.new()
    built.from_mesh(half.data)
    built.faces.remove(min(built.faces, key=lambda face: face.calc_center_median().x))
    built.to_mesh(half.data)
    built.free()
    assert warned() == []
    half.modifiers.new("Mirror", "MIRROR")
    assert warned() == ["inside-out"]


def culled():
    boxes("Cave", (-5, 0)).data.materials.append(material := bpy.data.materials.new("Rock"))
    material.use_backface_culling = True


@pytest.mark.parametrize(
    "build",
    [
        lambda: boxes("Mirrored", (1, 0), scale=(-1, 1, 1)),
        lambda: boxes("Hollow", (2, 0), (-1.8, 0)),
        lambda: boxes("Toon", (2, 0), (-2.1, 0)),
        lambda: (boxes("Walls", (-5, 0)), boxes("Table", (1, 1))),
        lambda: (boxes("Walls", (-5, 0)), add_camera("Eye")),
        lambda: boxes("NightSky.001", (-500, 0)),
        lambda: boxes("Nothing"),
        culled,
    ],
)
def test_what_is_meant_is_quiet(build):
    build()
    assert warned() == []


def test_a_name_counts_only_as_a_whole_word():
    boxes("Mushroom", (-1, 0))
    assert warned() == ["inside-out"]
