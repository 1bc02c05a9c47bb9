import json
from dataclasses import fields

import bpy
import pytest

from support.judges import read_with_ufbx
from support.panels import said
from support.scenes import add_camera, add_light, add_mesh, add_rig, save
from trueup.settings.exporting import ExportOptions
from trueup.ui.common.effective import effective_settings
from trueup.ui.settings.export_options import changed_options, show_in_dialog

pytestmark = pytest.mark.usefixtures("addon")


def stored(scene):
    return json.loads(scene["trueup_settings"])["settings"]


def test_every_option_is_an_operator_property_and_a_saved_setting(scene):
    operator = bpy.ops.trueup.export_fbx.get_rna_type().properties
    # `saved` has a button of its own, Export All.
    for option in (option for option in fields(ExportOptions) if option.name != "saved"):
        default = True if option.name == "meta" else option.default
        assert operator[option.name].default == getattr(scene.trueup, option.name) == default
    scene.trueup.max_weights, scene.trueup.sockets, scene.trueup.name = 2, "b,a", "SM_{part}"
    assert stored(scene) == {"max_weights": 2, "sockets": "a, b", "name": "SM_{part}"}


def test_a_bad_name_is_refused_in_the_panel(scene):
    scene.trueup.name = "Rock"
    assert scene.trueup.name == "{file}_{part}"
    assert "holds {part}" in said("export_options")


def test_the_toggles_write_skip(scene, tmp_path):
    scene.trueup.skip_lights = scene.trueup.skip_cameras = scene.trueup.skip_hidden = True
    scene.trueup.skip_hidden = False
    assert stored(scene) == {"skip": "cameras,lights"}
    add_mesh("Door"), add_camera("Camera"), add_light("Lamp")
    bpy.ops.trueup.export_fbx(filepath=str(tmp_path / "door.fbx"), skip="Lights")
    assert sorted(read_with_ufbx(tmp_path / "door.fbx")["poses"][0]) == ["Camera", "Door"]


def test_rig_options_show_only_with_a_rig():
    add_mesh("Door")
    assert not any(word in said() for word in ("Leaf Bones", "Humanoid", "Each Clip"))
    add_rig("Rig")
    assert all(word in said() for word in ("Leaf Bones", "Humanoid", "Each Clip"))


def test_a_preset_leaves_nothing_of_the_one_before(scene):
    scene.trueup.forward = "+Y"
    for preset in ("Humanoid", "Kit", "Prop"):
        bpy.ops.trueup.use_preset(preset=preset)
    assert stored(scene) == {"preset": "prop", "forward": "+Y"}
    assert (scene.trueup.rig, scene.trueup.split, scene.trueup.meta_choice) == ("as-is", "none", "auto")
    assert scene.trueup.to_origin
    bpy.ops.trueup.use_preset(preset="None")
    assert not scene.trueup.to_origin


def test_ticking_a_safeguard_again_stores_no_choice(scene):
    scene.trueup.match = scene.trueup.keep_safe = False
    scene.trueup.meta_choice = "never"
    assert stored(scene) == {"match": False, "keep_safe": False, "meta": False}
    scene.trueup.match = scene.trueup.keep_safe = True
    scene.trueup.meta_choice = "auto"
    assert stored(scene) == {}


def dialog_for(scene):
    """The properties of the file dialog as it opens."""
    properties = bpy.context.window_manager.operator_properties_last("trueup.export_fbx")
    show_in_dialog(effective_settings(scene).given, properties)
    return properties


def test_the_file_dialog_gives_only_what_was_changed_in_it(scene):
    scene.trueup.forward, scene.trueup.keep_safe, scene.trueup.meta = "+Y", False, False
    dialog = dialog_for(scene)
    assert (dialog.forward, dialog.meta_choice, changed_options(bpy.context, dialog)) == ("+Y", "never", {})
    dialog.leaf_bones, dialog.keep_safe, dialog.meta_choice = True, True, "auto"
    assert changed_options(bpy.context, dialog) == {"leaf_bones": True, "keep_safe": "auto", "meta": "auto"}


def test_a_preset_in_the_file_dialog_shows_its_options_and_yields_to_changes(scene):
    bpy.ops.trueup.use_preset(preset="Character")
    dialog = dialog_for(scene)
    assert (dialog.preset, changed_options(bpy.context, dialog)) == ("character", {})
    dialog.preset = "kit"
    assert (dialog.split, dialog.to_origin, dialog.rig) == ("object", True, "as-is")
    dialog.to_origin = False
    assert changed_options(bpy.context, dialog) == {"preset": "kit", "to_origin": False}


def test_the_operator_takes_a_preset_and_options_beside_it(tmp_path):
    add_mesh("Door", location=(3, 0, 0)), add_camera("Camera")
    bpy.ops.trueup.export_fbx(filepath=str(tmp_path / "kit.fbx"), to_origin=False, preset="kit")
    assert [path.name for path in tmp_path.iterdir()] == ["kit_Door.fbx"]
    assert read_with_ufbx(tmp_path / "kit_Door.fbx")["nodes"]["Door"]["translation"][0] == 3


def test_a_preset_tells_what_the_team_overrules(tmp_path, capfd):
    (tmp_path / "trueup.toml").write_text('clips = "nla"')
    save(tmp_path / "hero.blend")
    bpy.ops.trueup.use_preset(preset="Character")
    assert "trueup.toml decides Clips" in capfd.readouterr().out


def test_the_operator_takes_a_name_pattern(tmp_path):
    add_mesh("Door")
    bpy.ops.trueup.export_fbx(filepath=str(tmp_path / "kit.fbx"), split="object", name="SM_{part}")
    assert [path.name for path in tmp_path.iterdir()] == ["SM_Door.fbx"]
