import json

import pytest

from trueup.errors import SettingsError
from trueup.findings import Finding
from trueup.settings.clip_list import stored_clips
from trueup.settings.dismissals import Dismissals
from trueup.settings.stored import chosen_settings, stored_corrections, with_settings
from trueup.settings.targets import Target, last_target

# As 1.0 stores it. Every later release must read this text.
VERSION_1 = """{"version": 1, "settings": {"route": "fbx", "forward": "+Y", "lock_angle": 5.0, "clips": "actions"},
"dismissed": [{"code": "euler-flip", "object": "Rig", "bone": "Arm", "clip": "Wave", "frames": [1, 21]}],
"export": {"path": "//../Assets/door.fbx", "selection": true, "collection": ""}}"""


def flip(frames, clip="Wave"):
    return Finding("euler-flip", "warning", "Rig", "Arm", frames, "", "", clip)


def test_version_1_opens_whole():
    assert chosen_settings(VERSION_1) == {"route": "fbx", "forward": "+Y", "lock_angle": 5, "clips": "actions"}
    assert last_target(VERSION_1) == Target("//../Assets/door.fbx", selection=True)
    assert Dismissals(VERSION_1).cover(flip((1, 21)))


def test_the_options_that_an_old_file_dialog_stored_untouched_were_no_choice():
    untouched = {"clips": "scene", "meta": False, "match": False, "keep_safe": False, "path_mode": "AUTO"}
    untouched |= {"embed_textures": False, "use_custom_props": False, "use_tspace": False}
    old = json.dumps({"version": 1, "settings": untouched | {"forward": "+Y", "use_triangles": True}})
    assert chosen_settings(old) == {"forward": "+Y", "use_triangles": True}
    assert chosen_settings(with_settings(old, untouched)).items() >= untouched.items()
    assert chosen_settings(with_settings(None, untouched)) == untouched


def test_an_old_default_that_was_chosen_on_its_own_stays():
    chosen = {"clips": "scene", "meta": False, "match": False, "keep_safe": False}
    assert chosen_settings(json.dumps({"version": 1, "settings": chosen})) == chosen


def test_a_dismissal_survives_a_small_edit_but_hides_nothing_new():
    findings = [flip((3, 24)), flip((21, 40)), flip((1, 21), "Walk")]
    assert Dismissals(VERSION_1).without(findings) == findings[1:]


def test_what_this_release_does_not_know_is_kept():
    text = with_settings('{"version": 1, "settings": {"later": 1}, "more": 2}', {"route": "gltf"})
    assert json.loads(text) == {"version": 1, "settings": {"later": 1, "route": "gltf"}, "more": 2}
    assert chosen_settings(text) == {"route": "gltf"}


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (chosen_settings, 7, "damaged"),
        (chosen_settings, "{", "damaged"),
        (chosen_settings, "[]", "damaged"),
        (chosen_settings, '{"version": 1, "settings": []}', "damaged"),
        (chosen_settings, '{"version": 1, "settings": {"route": "obj"}}', "saved in the scene: route"),
        (chosen_settings, '{"version": 2}', "newer True Up"),
        (Dismissals, '{"version": 2}', "newer True Up"),
        (Dismissals, VERSION_1.replace('"Arm"', "[]"), r"damaged: dismissed\[0\].bone must be text"),
        (stored_clips, '{"version": 1, "clips": [{"source": "Run", "frames": [1]}]}', r"clips\[0\].frames must be"),
        (stored_corrections, '{"version": 1, "humanoid": {"Head": 1}}', "damaged: humanoid.Head must be text"),
        (last_target, VERSION_1.replace("true", "1"), "damaged"),
    ],
)
def test_damage_is_named(read, text, cause):
    with pytest.raises(SettingsError, match=cause):
        read(text)
