"""Which actions and strips play, judged by what Blender evaluates."""

import bpy
import pytest

from support.clips import export_auto, lengths, position, slide
from support.scenes import add_mesh, push_down
from trueup.blender.animation.keys.timeline import playing_layers
from trueup.blender.animation.keys.tracks import layers_of
from trueup.blender.animation.viewed_action import is_silent
from trueup.blender.data.nla import blends, mixes_layers, playing_users

ACTIONS = ("Lower", "Upper", "Active")


@pytest.fixture
def box(scene):
    """Two strips and the active action each move it by 4 m along an axis of their own."""
    box = add_mesh("Box")
    for axis, name in enumerate(ACTIONS):
        box.location[axis] = 4
        for frame in (1, 10):
            box.keyframe_insert("location", index=axis, frame=frame)
        box.animation_data.action.name = name
        if name != "Active":
            push_down(box, name)
    return box


def in_nla_editor(operator, strips):
    window = bpy.context.window_manager.windows[0]
    area = window.screen.areas[0]
    area.type = "NLA_EDITOR"
    area.spaces[0].dopesheet.show_only_selected = False
    for track in strips[0].id_data.animation_data.nla_tracks:
        for strip in track.strips:
            strip.select = strip in strips
    with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
        assert operator() == {"FINISHED"}


def change(box, settings):
    animation = box.animation_data
    lower, upper = animation.nla_tracks
    holders = {"animation": animation, "lower": lower, "upper": upper, "strip": upper.strips[0]}
    for setting in settings.split():
        if setting == "meta":
            in_nla_editor(bpy.ops.nla.meta_add, [upper.strips[0]])
            holders |= {"meta": upper.strips[0], "strip": upper.strips[0].strips[0]}
        elif setting == "tweak":
            lower.strips[0].select, animation.nla_tracks.active = False, upper
            animation.use_tweak_mode = True
        else:
            holder, name, value = setting.replace("=", ".").split(".", 2)
            setattr(holders[holder], name, float(value) if name == "action_influence" else value == "on")


@pytest.mark.parametrize(
    "settings",
    [
        "",
        "lower.mute=on",
        "strip.mute=on",
        "lower.is_solo=on",
        "lower.is_solo=on lower.mute=on",
        "lower.is_solo=on animation.action_influence=0.5",
        "upper.is_solo=on strip.mute=on",
        "lower.is_solo=on animation.use_nla=off",
        "animation.action_influence=0",
        "animation.action_influence=0.5",
        "animation.action_influence=0 animation.use_nla=off",
        "animation.action_influence=0 lower.mute=on upper.mute=on",
        "animation.action_influence=0.5 lower.mute=on upper.mute=on",
        "animation.action_influence=0 lower.mute=on strip.mute=on",
        "meta",
        "meta meta.mute=on",
        "meta strip.mute=on",
        "tweak",
        "tweak strip.mute=on",
        "tweak lower.is_solo=on",
    ],
)
def test_what_is_said_to_play_is_what_moves_the_object(scene, box, settings):
    change(box, settings)
    box.location = (0, 0, 0)
    scene.frame_set(5)
    moving = {name for name, metres in zip(ACTIONS, box.location, strict=True) if metres}
    users = [user for user in playing_users(box.animation_data) if user.action]
    assert {user.action.name for user in users} == moving
    assert {layer.action.name for layer in playing_layers(layers_of(box, scene), 1, 10)} == moving
    assert {name for name in ACTIONS if not is_silent(box, name)} == moving
    assert any(map(blends, users)) == (2 in box.location[:])


def test_a_blend_on_a_track_that_solo_silences_mixes_nothing(box):
    lower, upper = box.animation_data.nla_tracks
    upper.strips[0].blend_type = "ADD"
    assert mixes_layers(box.animation_data)
    lower.is_solo = True
    assert not mixes_layers(box.animation_data)


def test_an_influence_that_blender_ignores_changes_no_export(scene, tmp_path):
    scene.frame_end = 13
    door = slide(add_mesh("Door"), "Open")
    export_auto(tmp_path / "plain.fbx")
    door.animation_data.action_influence = 0.5
    export_auto(path := tmp_path / "door.fbx")
    assert lengths(path) == lengths(tmp_path / "plain.fbx") == {"Scene": 12}
    assert position(path, "Scene", 13, "Door") == 2


def test_a_transition_on_a_muted_track_adds_no_take(scene, tmp_path):
    scene.frame_end = 13
    door = add_mesh("Door")
    first = push_down(slide(door), "Open")
    track = door.animation_data.nla_tracks[0]
    in_nla_editor(bpy.ops.nla.transition_add, [first, track.strips.new("Again", 30, first.action)])
    track.mute = True
    slide(door, "Walk", last=20)
    export_auto(path := tmp_path / "door.fbx")
    assert set(lengths(path)) == {"Open", "Walk"}
