"""Unity bends a normal along the UV set that it reads the images through, and Blender along that of the node."""

import numpy as np
import pytest

from support.material_setups import Images
from support.new_projects import new_project
from support.shader_nodes import add_box, new_material
from support.surfaces import cycles_bakes, read_asset, shown, values_at
from trueup import api
from trueup.blender.extract.materials.assets import InUse


@pytest.fixture
def images(scene, tmp_path):
    return Images(tmp_path / "art")


def tiles(images, read="UVMap", bent_along="Detail", repeats=1, pattern=False):
    def build(tree):
        uvs = tree.node("Mapping", {"Vector": tree.node("UVMap", uv_map=read), "Scale": (repeats, repeats, 1)})
        normal = tree.node("NormalMap", {"Color": tree.texture(images.normal, uvs)}, uv_map=bent_along)
        roughness = tree.node("TexGradient").outputs[1] if pattern else 0.5
        return tree.principled(base_color=tree.texture(images.colour, uvs), normal=normal, roughness=roughness)

    return new_material("Tiles", build)


def exported(tmp_path):
    result = api.export(new_project(tmp_path / "Game") / "Box.fbx", bake_size=64)
    (material,) = result.proofs[0].materials
    return material, [finding.message for finding in result.findings]


@pytest.mark.parametrize(
    "setup", [{}, {"read": "Detail", "bent_along": ""}, {"pattern": True}, {"repeats": 2}], ids=str
)
def test_a_normal_map_along_another_uv_map_points_as_cycles_has_it(images, tmp_path, setup):
    box = add_box("Box", tiles(images, **setup), "two maps")
    material, messages = exported(tmp_path)
    assert (material.fidelity, messages) == ("baked", [])
    assert material.difference is not None
    mesh, surface = shown(read_asset(), "Box")
    assert surface.base_color.map.pixels.file or "repeats" in setup
    uvs, expected = cycles_bakes(box, mesh, "NORMAL")
    assert np.quantile(np.abs(values_at(surface, "normal", uvs) - expected), 0.98) < 0.03


def test_uv_maps_that_run_the_same_way_need_no_bake(images, tmp_path):
    first, second = add_box("Box", tiles(images), "two maps").data.uv_layers
    for corner, other in zip(first.uv, second.uv, strict=True):
        other.vector = corner.vector * 3
    material, messages = exported(tmp_path)
    assert (material.fidelity, messages) == ("exact", [])
    assert material.difference is not None


@pytest.mark.parametrize("reason", ["repeats", "overlaps"])
def test_images_that_a_bake_would_blur_stay_and_are_not_called_exact(images, tmp_path, reason):
    box = add_box("Box", tiles(images, repeats=500 if reason == "repeats" else 1), "two maps")
    for corner in box.data.uv_layers[0].uv if reason == "overlaps" else ():
        corner.vector *= 6
    material, (message,) = exported(tmp_path)
    assert material.fidelity == "approximate"
    assert "Normal Map node" in message
    assert all(used.pixels.file for used in shown(read_asset(), "Box")[1].maps.values())


def test_a_material_that_must_stay_one_keeps_its_images(images):
    material = tiles(images)
    for name in ("Box", "Other"):
        add_box(name, material, "two maps")
    (whole,) = read_asset(in_use=InUse({"Tiles"})).materials
    assert whole.surface.maps.keys() == {"base_color", "normal"}
    assert whole.surface.fidelity == "approximate"
