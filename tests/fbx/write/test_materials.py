"""The FBX's own materials have their values and maps where Unity reads them, and other readers still see Phong."""

import json
import subprocess
import sys

import bpy
import pytest

from support.autodesk import AutodeskScene
from support.material_setups import add_setups
from support.shader_nodes import add_box, new_material, saved_image, waves
from trueup import api

UFBX = """
import json, os, sys, ufbx
scene = ufbx.load_file(sys.argv[1])
held = [scene, scene.materials]
held.append(material := held[-1][0])
held.append(links := material.textures)
held.append(links := [links[index] for index in range(len(links))])
held.append(textures := {link.material_prop: link.texture for link in links})
held.append(transforms := [texture.uv_transform for texture in textures.values()])
print(json.dumps({
    "is_phong": material.shader_type == ufbx.ShaderType.FBX_PHONG,
    "files": {name: texture.relative_filename for name, texture in textures.items()},
    "placements": [[*transform.scale][:2] + [*transform.translation][:2] for transform in transforms],
}), flush=True)
os._exit(0)
"""


@pytest.fixture
def path(scene, tmp_path):
    return tmp_path / "out" / "crate.fbx"


def with_ufbx(path):
    """In a process of its own, since the binding crashes when it frees a scene."""
    return json.loads(subprocess.run([sys.executable, "-c", UFBX, path], capture_output=True, check=True).stdout)


def add_metal(tmp_path):
    pixels = waves(1)
    pixels[..., 3] = 1

    def build(tree):
        mapping = tree.mapping(Scale=(4, 2, 1), Location=(0.25, 0.5, 0))
        texture = tree.texture(saved_image(tmp_path / "steel.png", pixels), mapping)
        return tree.principled(base_color=texture, metallic=0.75, roughness=0.3)

    add_box("Crate", new_material("Steel", build))


def test_the_tiling_is_blenders_and_metallic_spoils_the_material_for_no_reader(path, tmp_path):
    add_metal(tmp_path)
    api.export(path)
    found = with_ufbx(path)
    assert found["files"] == dict.fromkeys(("DiffuseColor", "base_color_map"), "Textures/steel.png")
    assert (found["is_phong"], found["placements"][0]) == (True, [4, 2, 0.25, 0.5])
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(path))
    inputs = (material := bpy.data.materials["Steel"]).node_tree.nodes["Principled BSDF"].inputs
    assert [inputs[name].default_value for name in ("Metallic", "Roughness")] == pytest.approx([0.75, 0.3])
    assert (inputs["Base Color"].links[0].from_node.image.size[0], list(material.keys())) == (32, [])


def test_autodesks_sdk_reads_a_marked_metal_as_phong(path, tmp_path):
    add_metal(tmp_path)
    api.export(path)
    (material,) = AutodeskScene(path).gltf["materials"]
    assert material["extras"]["fromFBX"] == {"shadingModel": "Phong", "isTruePBR": False}
    assert "baseColorTexture" in material["pbrMetallicRoughness"]


def test_a_metal_that_was_not_marked_stays_so_unless_the_file_is_not_matched(path, tmp_path):
    add_metal(tmp_path)
    api.export(path)
    path.write_bytes(path.read_bytes().replace(b"ClassIDa", b"Classics"))
    api.export(path)
    assert b"metalness" not in path.read_bytes()
    api.export(path, match=False)
    assert b"metalness" in path.read_bytes()


def test_an_alpha_map_is_packed_into_the_colour_map_and_switches_transparency_on(path, tmp_path):
    add_setups(tmp_path / "art", ["separate_alpha_map"])
    api.export(path)
    slots = ("DiffuseColor", "TransparencyFactor", "TransparentColor")
    assert with_ufbx(path)["files"] == dict.fromkeys(slots, "Textures/colour_BaseColor.png")
