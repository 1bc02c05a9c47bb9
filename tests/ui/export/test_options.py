import json

import bpy
import pytest

from support.judges import read_with_ufbx
from support.kits import add_collection, add_exporter
from support.panels import said
from support.scenes import add_camera, add_light, add_mesh, add_rig, save
from trueup.blender.state.collection_exporters import collection_exporters
from trueup.errors import SettingsError
from trueup.settings.option_types import Group, OneOf
from trueup.ui.common.effective import effective_settings
from trueup.ui.settings.operator_options import changed_options, show_in_dialog
from trueup.ui.settings.panels import export_groups
from trueup.ui.settings.properties import EXPORT_OPTIONS

pytestmark = pytest.mark.usefixtures("addon")


def stored(scene):
    return json.loads(scene["trueup_settings"])["settings"]


def test_every_option_is_an_operator_property_and_a_saved_setting(scene):
    operator = bpy.ops.trueup.export_fbx.get_rna_type().properties
    for name, option in EXPORT_OPTIONS.items():
        default = True if name == "meta" else option.type.default
        assert operator[name].default == getattr(scene.trueup, name) == default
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


# As releases 1.1 and 2.0 saved them in a .blend. Only 2.0 had `preset`, and `auto` among the clips.
SAVED_NUMBERS = {
    "preset": {"none": 0, "prop": 1, "kit": 2, "character": 3, "humanoid": 4},
    "forward": {"-Y": 0, "+Y": 1},
    "split": {"none": 0, "object": 1, "collection": 2},
    "clips": {"scene": 0, "actions": 1, "all": 2, "nla": 3, "list": 4, "none": 5, "auto": 6},
    "rig": {"as-is": 0, "game": 1, "humanoid": 2},
    "bone_axis": {"Y": 0, "X": 1, "Z": 2, "-Y": 3, "-X": 4, "-Z": 5},
    "materials": {"auto": 0, "unity": 1, "fbx": 2},
    "path_mode": {"AUTO": 0, "ABSOLUTE": 1, "RELATIVE": 2, "MATCH": 3, "STRIP": 4, "COPY": 5},
}


def new_exporter(tmp_path):
    add_exporter(props := add_collection("Props"), tmp_path / "props.fbx")
    return props.exporters[0].export_properties


def test_a_collection_exporter_saves_and_reads_the_numbers_that_earlier_releases_saved(scene, tmp_path):
    declared = {
        name: {choice.value: number for number, choice in option.type.choices.items()}
        for name, option in EXPORT_OPTIONS.items()
        if isinstance(option.type, OneOf)
    }
    assert declared == SAVED_NUMBERS
    exporter = new_exporter(tmp_path)
    for name, numbers in SAVED_NUMBERS.items():
        for value, number in numbers.items():
            setattr(exporter, name, value)
            assert dict(exporter.items())[name] == number
            assert collection_exporters(scene).targets[0].options[name] == value


def test_a_choice_of_a_later_release_is_refused_by_name(scene, tmp_path):
    new_exporter(tmp_path)["rig"] = 9
    with pytest.raises(SettingsError, match="rig must be one of"):
        collection_exporters(scene)


@pytest.mark.parametrize("meta", ["auto", "always", "never"])
def test_an_operator_preset_keeps_the_choice_of_import_settings(scene, meta):
    dialog = dialog_for(scene)
    dialog.meta_choice = meta
    # Blender saves these properties in a preset, and sets them in this order.
    properties = dialog.bl_rna.properties[1:]
    preset = {each.identifier: getattr(dialog, each.identifier) for each in properties if not each.is_skip_preset}
    dialog = dialog_for(scene)
    for name, value in preset.items():
        setattr(dialog, name, value)
    assert dialog.meta_choice == meta


@pytest.mark.parametrize(("name", "value"), [("camera_leaves", False), ("camera_leaves", True), ("active_first", True)])
def test_an_older_convention_shows_only_where_it_is_set(scene, name, value):
    assert Group.OLDER not in export_groups(bpy.context, dialog_for(scene))
    assert EXPORT_OPTIONS[name].label not in said()
    scene["trueup_settings"] = json.dumps({"version": 1, "settings": {name: value}})
    assert said("export_older") == EXPORT_OPTIONS[name].label
    assert Group.OLDER in export_groups(bpy.context, dialog_for(scene))


def test_separate_cameras_can_be_ticked_where_a_camera_has_a_child():
    add_mesh("Gun").parent = add_camera("Eye")
    assert said("export_older") == "Separate Cameras and Lights"
