"""Keys on visibility, lights and materials, as ufbx reads them from the file."""

import json
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.clips import export_auto, shelved, slide, swing
from support.exports import problems
from support.judges import read_with_ufbx
from support.new_projects import new_project
from support.scenes import add, add_light, add_mesh, add_rig, add_skin, drive, key, push_down
from trueup import api
from trueup.blender.data.actions import curves_of
from trueup.fbx.read.asset import read_fbx

FLASH = {1: True, 4: False, 7: True}
SHOWN = [0, 0, 0, 1, 1, 1, 0, 0, 0]


@pytest.fixture(autouse=True)
def nine_frames(scene):
    scene.frame_end = 9


def curves(path):
    """By take and `element.property`, an array with three numbers for each frame."""
    judge = Path(__file__).parents[2] / "support" / "ufbx_curves.py"
    takes = json.loads(subprocess.run([sys.executable, "-P", judge, path], capture_output=True, check=True).stdout)
    return {take: {name: np.array(rows) for name, rows in keyed.items()} for take, keyed in takes.items()}


def principled(obj, name="Glow"):
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    obj.data.materials.append(material)
    return material.node_tree.nodes["Principled BSDF"].inputs


def texture_into(socket):
    node = socket.id_data.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.new("Runes", 4, 4)
    node.image.generated_color = 0.5, 0.5, 0.5, 1
    socket.id_data.links.new(node.outputs["Color"], socket)


def notes(result):
    return [finding.message for finding in result.findings if finding.code == "not-exported"]


@pytest.mark.parametrize("switch", ["hide_render", "hide_viewport"])
def test_a_flash_shows_for_its_three_frames_and_its_child_throughout(scene, path, switch):
    key(flash := add_mesh("Flash", parent=add_mesh("Gun")), switch, FLASH)
    add_mesh("Smoke", parent=flash)
    scene.frame_set(5)
    result = export_auto(path)
    assert not result.findings
    assert "keyed visibility" in result.proofs[0].compared
    assert curves(path)["Scene"]["Flash.Visibility"][:, 0].tolist() == SHOWN
    (curve,) = read_fbx(path).clips[0].appearance
    assert curve.at(np.array([3.9, 6.9]) / 24).tolist() == [0, 1]
    nodes = read_with_ufbx(path)["poses"][0]
    assert (nodes["Flash"]["visible"], nodes["Smoke"]["inherits_visibility"]) == (False, False)
    first = path.read_bytes()
    scene.frame_set(1)
    export_auto(path)
    assert path.read_bytes() == first


@pytest.mark.parametrize(("switch", "skip"), [("hide_render", "unrendered"), ("hide_viewport", "hidden")])
def test_an_object_that_keys_hide_on_this_frame_is_not_skipped(scene, path, switch, skip):
    key(add_mesh("Flash"), switch, FLASH)
    key(add_mesh("Guide"), switch, {1: True})
    scene.frame_set(1)
    assert [item.name for item in export_auto(path, skip=skip).left_out if item.kind == "object"] == ["Guide"]
    assert curves(path)["Scene"]["Flash.Visibility"][:, 0].tolist() == SHOWN


def test_every_clip_keys_a_visibility_that_a_rig_drives_and_its_clip_file_has_the_mesh(path):
    add_skin("Body", rig := add_rig("Rig"))
    drive(add_mesh("Sword", parent=rig), "hide_viewport", -1, "not drawn", drawn=(rig, '["drawn"]'))
    rig["drawn"] = 0
    shelved(swing(rig, "Arm", last=9), "Idle")
    for frame, value in FLASH.items():
        rig["drawn"] = int(not value)
        rig.keyframe_insert('["drawn"]', frame=frame)
    for point in curves_of(rig.animation_data)[0].keyframe_points:
        point.interpolation = "CONSTANT"
    shelved(swing(rig, "Arm", last=9), "Draw")
    export_auto(path, clip_files=True)
    assert curves(path.with_name("model@Draw.fbx"))["Draw"]["Sword.Visibility"][:, 0].tolist() == SHOWN
    assert not curves(path.with_name("model@Idle.fbx"))["Idle"]["Sword.Visibility"].any()
    assert "vertices" in read_with_ufbx(path.with_name("model@Draw.fbx"))["poses"][0]["Sword"]


def test_a_disabled_object_shows_only_in_the_clip_that_enables_it(path):
    key(flash := slide(add_mesh("Flash"), last=9), "hide_viewport", FLASH)
    shelved(flash, "Flash_Fire")
    shelved(slide(flash, last=9), "Flash_Carry")
    flash.hide_viewport = True
    export_auto(path)
    read = curves(path)
    assert read["Flash_Fire"]["Flash.Visibility"][:, 0].tolist() == SHOWN
    assert not read["Flash_Carry"]["Flash.Visibility"].any()


def test_instances_follow_the_visibility_of_their_instancer(path):
    add_mesh("Spark", collection=(sparks := bpy.data.collections.new("Sparks")))
    key(add("Burst", instance_type="COLLECTION", instance_collection=sparks), "hide_render", FLASH)
    export_auto(path)
    (values,) = curves(path)["Scene"].values()
    assert values[:, 0].tolist() == SHOWN


def test_a_lamps_keys_are_in_the_unit_of_its_still_value_and_its_range_suits_the_brightest(path):
    lamp = add_light("Lamp").data
    lamp.energy = 800
    export_auto(still := path.with_name("still.fbx"))
    (bright,) = [node.light for node in read_fbx(still).nodes if node.light]
    key(lamp, "energy", {1: 0, 9: 800}, "LINEAR")
    key(lamp, "color", {1: (1, 0, 0), 5: (0, 0, 1)}, "CONSTANT")
    assert not export_auto(path).findings
    read = curves(path)["Scene"]
    assert_allclose(read["Lamp.Intensity"][:, 0], np.linspace(0, 100 * bright.power, 9), rtol=1e-5)
    assert read["Lamp.Color"][[3, 4]].tolist() == [[1, 0, 0], [0, 0, 1]]
    assert [node.light.range for node in read_fbx(path).nodes if node.light] == [bright.range]


def test_a_light_is_dark_while_it_is_hidden(path):
    key(add_light("Lamp"), "hide_render", FLASH)
    export_auto(path)
    assert (curves(path)["Scene"]["Lamp.Intensity"][:, 0] > 0).tolist() == SHOWN
    assert [node.light.power for node in read_fbx(path).nodes if node.light] == [0]


def test_a_light_plays_on_the_timeline_and_stands_still_in_a_rigs_clip(path):
    swing(add_rig("Rig"), "Arm", "Wave", last=9)
    key(add_light("Lamp").data, "energy", {1: 10, 9: 90}, "LINEAR")
    export_auto(path)
    read = curves(path)
    assert_allclose(read["Scene"]["Lamp.Intensity"][:, 0] / read["Wave"]["Lamp.Intensity"][:, 0], range(1, 10), 1e-5)


def test_a_light_follows_a_driver_from_an_object_that_is_left_out(path):
    swing(add_rig("Rig"), "Arm", "Wave", last=9)
    (dimmer := slide(add("Dimmer"), last=9))["trueup_leave_out"] = True
    drive(add_light("Lamp").data, "energy", -1, "1 + x", x=(dimmer, "location.x"))
    export_auto(path)
    assert np.ptp(curves(path)["Scene"]["Lamp.Intensity"][:, 0]) > 0


def test_the_proof_finds_curves_that_the_writer_gets_wrong(path, monkeypatch):
    key(add_mesh("Flash"), "hide_render", FLASH)
    key(add_light("Lamp").data, "energy", {1: 10, 9: 90})
    monkeypatch.setattr("trueup.fbx.write.clips._in_fbx_units", lambda curve: curve._replace(values=curve.values * 0))
    found = " ".join(problems(api.export(path)))
    assert "Flash has its visibility off" in found
    assert "Lamp has its power off" in found


def test_a_materials_colour_emission_and_alpha_arrive_and_it_stays_inside_the_model(tmp_path):
    path = new_project(tmp_path) / "orb.fbx"
    inputs = principled(add_mesh("Orb"))
    principled(add_mesh("Stand"), "Stone")
    inputs["Emission Color"].default_value = 1, 0.5, 0, 1
    key(inputs["Emission Strength"], "default_value", {1: 0, 9: 8}, "LINEAR")
    key(inputs["Alpha"], "default_value", {1: 1, 9: 0.2}, "LINEAR")
    key(inputs["Base Color"], "default_value", {1: (1, 0, 0, 1), 9: (0, 1, 0, 1)}, "LINEAR")
    assert not export_auto(path).findings
    read = curves(path)["Scene"]
    assert_allclose(read["Glow.EmissiveColor"][[0, 4, 8]], [[0, 0, 0], [4, 2, 0], [8, 4, 0]], atol=1e-5)
    assert_allclose(read["Glow.TransparencyFactor"][:, 0], np.linspace(0, 0.8, 9), atol=1e-5)
    assert_allclose(read["Glow.DiffuseColor"][4], [0.5, 0.5, 0], atol=1e-5)
    assert read_fbx(path).materials[0].emission_strength > 0
    assert [mat.name for mat in tmp_path.rglob("*.mat")] == ["Stone.mat"]


@pytest.mark.parametrize("at_first", [0, 0.5, 2])
def test_the_strength_of_an_emission_map_arrives(path, at_first):
    inputs = principled(add_mesh("Orb"))
    texture_into(inputs["Emission Color"])
    key(inputs["Emission Strength"], "default_value", {1: at_first, 9: 4}, "LINEAR")
    assert [found.code for found in export_auto(path).findings] == ["approximate-material"] * (at_first == 0)
    assert read_fbx(path).materials[0].emission_strength > 0
    (texture,) = read_fbx(path).materials[0].textures
    # The image in Blender is a grey of 0.5 in sRGB, and the export may have darkened its copy.
    copy = bpy.data.images.load(str(path.parent / texture.image.path))
    brightness = ((copy.pixels[0] + 0.055) / (0.5 + 0.055)) ** 2.4
    assert_allclose(curves(path)["Scene"]["Glow.EmissiveColor"][[0, 8], 0] * brightness, [at_first, 4], rtol=0.03)


@pytest.mark.parametrize("way", ["math", "mix shader"])
def test_a_textured_material_fades_in_from_nothing(path, way):
    inputs = principled(add_mesh("Orb"))
    texture_into(inputs["Base Color"])
    tree, inputs["Roughness"].default_value = inputs["Alpha"].id_data, 0.3
    image = inputs["Base Color"].links[0].from_node
    image.image.generated_color = 0.5, 0.5, 0.5, 0.5
    if way == "math":
        (fade := tree.nodes.new("ShaderNodeMath")).operation = "MULTIPLY"
        tree.links.new(image.outputs["Alpha"], fade.inputs[1])
        tree.links.new(fade.outputs[0], inputs["Alpha"])
    else:
        fade = tree.nodes.new("ShaderNodeMixShader")
        tree.links.new(tree.nodes.new("ShaderNodeBsdfTransparent").outputs[0], fade.inputs[1])
        tree.links.new(inputs["Alpha"].node.outputs[0], fade.inputs[2])
        tree.links.new(fade.outputs[0], tree.nodes["Material Output"].inputs[0])
    key(fade.inputs[0], "default_value", {1: 0, 9: 1}, "LINEAR")
    assert not notes(export_auto(path))
    read, (material,) = curves(path)["Scene"], read_fbx(path).materials
    assert_allclose(read["Glow.TransparencyFactor"][:, 0], np.linspace(1, 0, 9), atol=1e-5)
    assert_allclose(read["Glow.DiffuseColor"][1:], 1, atol=1e-5)
    assert material.roughness == pytest.approx(0.3)
    assert "base_color" in [texture.use for texture in material.textures]


def test_a_baked_glow_is_keyed_up_from_zero(path):
    bpy.ops.mesh.primitive_plane_add()
    inputs = principled(bpy.context.object)
    tree = inputs["Alpha"].id_data
    tree.links.new((checker := tree.nodes.new("ShaderNodeTexChecker")).outputs[0], inputs["Emission Color"])
    checker.inputs["Color1"].default_value = 2, 2, 2, 1
    key(inputs["Emission Strength"], "default_value", {1: 0, 9: 4}, "LINEAR")
    assert not notes(export_auto(path, bake_size=64))
    (texture,) = read_fbx(path).materials[0].textures
    assert max(bpy.data.images.load(str(path.parent / texture.image.path)).pixels[:][::4]) == 1
    assert_allclose(curves(path)["Scene"]["Glow.EmissiveColor"][:, 0], np.linspace(0, 8, 9), atol=1e-5)


@pytest.mark.parametrize("scale", [0.5, 3])
def test_a_baked_glow_with_a_constant_factor_is_keyed_from_a_strength_of_one(path, scale):
    bpy.ops.mesh.primitive_plane_add()
    inputs = principled(bpy.context.object)
    tree = inputs["Alpha"].id_data
    (scaled := tree.nodes.new("ShaderNodeMath")).operation = "MULTIPLY"
    scaled.inputs[1].default_value = scale
    tree.links.new(tree.nodes.new("ShaderNodeTexChecker").outputs[1], scaled.inputs[0])
    tree.links.new(scaled.outputs[0], inputs["Emission Color"])
    key(inputs["Emission Strength"], "default_value", {1: 1, 9: 9}, "LINEAR")
    assert not notes(export_auto(path, bake_size=64))
    assert_allclose(curves(path)["Scene"]["Glow.EmissiveColor"][:, 0], np.arange(1, 10) * max(scale, 1), rtol=1e-5)


def test_a_mat_stays_dark_when_its_map_is_keyed_up_from_zero(tmp_path):
    path = new_project(tmp_path) / "orb.fbx"
    inputs = principled(add_mesh("Orb"))
    texture_into(inputs["Emission Color"])
    export_auto(path)
    dark = (mat := next(tmp_path.rglob("Glow.mat"))).read_text()
    key(inputs["Emission Strength"], "default_value", {1: 0, 9: 1})
    export_auto(path)
    assert mat.read_text() == dark


def test_a_materials_stashed_action_is_a_clip_whose_file_has_the_material(path):
    slide(orb := add_mesh("Orb"), last=9)
    key(alpha := principled(orb)["Alpha"], "default_value", {1: 1, 5: 0}, "LINEAR")
    push_down(alpha.id_data, "Fade", mute=True)
    alpha.default_value = 1
    export_auto(path, clip_files=True)
    read = curves(path.with_name("model@Fade.fbx"))["Fade"]
    assert_allclose(read["Glow.TransparencyFactor"][:, 0], np.linspace(0, 1, 5), atol=1e-5)
    assert_allclose(read["Glow.DiffuseColor"], 0.8, atol=1e-5)


def test_only_what_no_curve_can_hold_is_named(path):
    inputs = principled(add_mesh("Orb"))
    tree = inputs["Alpha"].id_data
    tree.links.new((mix := tree.nodes.new("ShaderNodeMixRGB")).outputs[0], inputs["Base Color"])
    texture_into(mix.inputs[2])
    key(mix.inputs[0], "default_value", {1: 0, 9: 1})
    key(inputs["Roughness"], "default_value", {1: 0, 9: 1})
    key(inputs["Emission Strength"], "default_value", {1: 0, 9: 1})
    roughness, colour = notes(export_auto(path))
    assert roughness == "Clips cannot hold the keys on Roughness of the material Glow of Orb."
    assert "keys on the colour of Glow" in colour
    assert list(curves(path)["Scene"]) == ["Glow.EmissiveColor"]


def test_keys_that_a_material_reads_from_its_object_are_named_and_are_no_mismatch(scene, path):
    inputs = principled(orb := add_mesh("Orb"))
    tree = inputs["Alpha"].id_data
    tree.links.new(tree.nodes.new("ShaderNodeObjectInfo").outputs["Color"], inputs["Base Color"])
    key(orb, "color", {1: (1, 1, 1, 1), 9: (1, 0, 0, 1)})
    attribute = tree.nodes.new("ShaderNodeAttribute")
    attribute.attribute_type, attribute.attribute_name = "OBJECT", "glow"
    tree.links.new(attribute.outputs[2], inputs["Emission Strength"])
    for frame in (1, 9):
        orb["glow"] = frame / 9
        orb.keyframe_insert('["glow"]', frame=frame)
    scene.frame_set(7)
    assert "color of Orb and the attribute glow of the material Glow of Orb" in notes(export_auto(path))[0]


def test_keys_on_a_lights_nodes_and_on_ray_visibility_are_named(path):
    lamp = add_light("Lamp").data
    if lamp.node_tree is None:
        lamp.use_nodes = True
    key(lamp.node_tree.nodes["Emission"].inputs["Strength"], "default_value", {1: 0, 9: 5})
    key(add_mesh("Ghost"), "visible_camera", FLASH)
    (note,) = notes(export_auto(path))
    assert "the shader nodes of Lamp" in note
    assert "visible_camera of Ghost" in note


def test_keys_inside_a_node_group_are_followed_to_the_inputs_that_they_feed(path):
    inputs = principled(add_mesh("Orb"))
    tree, group = inputs["Alpha"].id_data, bpy.data.node_groups.new("Pulse", "ShaderNodeTree")
    (node := tree.nodes.new("ShaderNodeGroup")).node_tree, end = group, group.nodes.new("NodeGroupOutput")
    for name in ("Alpha", "Roughness"):
        group.interface.new_socket(name, in_out="OUTPUT", socket_type="NodeSocketFloat")
        (value := group.nodes.new("ShaderNodeValue").outputs[0]).name = name
        group.links.new(value, end.inputs[name])
        tree.links.new(node.outputs[name], inputs[name])
        key(value, "default_value", {1: 1, 9: 0}, "LINEAR")
    assert notes(export_auto(path)) == ["Clips cannot hold the keys on Roughness of the material Glow of Orb."]
    assert_allclose(curves(path)["Scene"]["Glow.TransparencyFactor"][:, 0], np.linspace(0, 1, 9), atol=1e-5)


def test_a_material_that_has_a_mat_already_keeps_it_and_is_named(tmp_path):
    path = new_project(tmp_path) / "orb.fbx"
    inputs = principled(add_mesh("Orb"))
    export_auto(path)
    key(inputs["Emission Strength"], "default_value", {1: 0, 9: 1})
    assert notes(export_auto(path)) == ["Unity may ignore the keys on a material that has a .mat: Glow."]
    assert "name: Glow" in Path(f"{path}.meta").read_text()
