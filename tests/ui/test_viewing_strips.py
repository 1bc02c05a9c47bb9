"""Viewing a strip's clip mutes the rest of the NLA. Back must undo that, whatever the artist has edited meanwhile."""

import json

import bpy
import pytest

from support.clips import slide
from support.scenes import add_mesh, push_down
from trueup.blender.animation.clips import TakeSources
from trueup.ui.common.viewing import start_viewing_take

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture
def tracks(scene):
    """Open is viewed. It is muted, and shares its muted track with Shut. All three tracks have one name."""
    door = add_mesh("Door")
    shut = push_down(slide(door), "Shut", start=30).action
    push_down(slide(door), "Open", mute=True)
    push_down(slide(door), "Rattle")
    tracks = door.animation_data.nla_tracks
    tracks[1].strips.new("Shut again", 50, shut)
    for track in tracks:
        track.name = "Track"
    tracks[1].mute = tracks[2].is_solo = True
    start_viewing_take(bpy.context, TakeSources(scene, [door]).strips["Open"], [door])
    assert [track.mute for track in tracks] == [True, False, True]
    return tracks


def rename_tracks(tracks):
    for number, track in enumerate(tracks):
        track.name = f"Layer {number}"


def rename_strips(tracks):
    for strip in tracks[1].strips:
        strip.name += " slowly"


def rename_and_retime_all(tracks):
    rename_tracks(tracks)
    rename_strips(tracks)
    tracks[1].strips[1].frame_start_ui += 10


def insert_track(tracks):
    tracks.new(prev=tracks[0]).name = "Track"


def remove_first_track(tracks):
    tracks.remove(tracks[0])


def replace_viewed_track(tracks):
    tracks.remove(tracks[1])
    tracks.new(prev=tracks[0]).name = "Track"


def move_first_track_up(tracks):
    area = bpy.context.window_manager.windows[0].screen.areas[0]
    area.type = "NLA_EDITOR"
    area.spaces[0].dopesheet.show_only_selected = False
    for number, track in enumerate(tracks):
        track.select = number == 0
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0], area=area, region=area.regions[-1]):
        bpy.ops.anim.channels_move(direction="TOP")
    assert tracks[2].strips[0].name == "Shut"


def switches(tracks):
    """For each track, by the actions that it holds: mute, solo, and the mute of each strip."""
    return {
        " ".join(strip.action.name for strip in track.strips): (
            track.mute,
            track.is_solo,
            [strip.mute for strip in track.strips],
        )
        for track in tracks
    }


BEFORE = {
    "Shut": (False, False, [False]),
    "Open Shut": (True, False, [True, False]),
    "Rattle": (False, True, [False]),
    "": (False, False, []),
}


@pytest.mark.parametrize(
    "edit",
    [
        rename_tracks,
        rename_strips,
        rename_and_retime_all,
        insert_track,
        remove_first_track,
        replace_viewed_track,
        move_first_track_up,
    ],
)
def test_each_track_and_strip_gets_its_switches_back(tracks, edit):
    edit(tracks)
    bpy.ops.trueup.stop_viewing()
    assert switches(tracks) == {actions: BEFORE[actions] for actions in switches(tracks)}


def test_a_file_recovered_from_version_2_0_gets_them_back_by_name(tracks):
    record = tracks.id_data["_trueup_viewing"]
    before = json.loads(record["before"])
    before.pop("nla_tracks", None)
    before["nla"] = {
        "mute track 1 Track": False,
        "mute track 2 Track": True,
        "mute strip Open": True,
        "mute strip Shut again": False,
        "mute track 3 Track": False,
        "is_solo track 3 Track": True,
    }
    record["before"] = json.dumps(before)
    bpy.ops.trueup.stop_viewing()
    assert switches(tracks) == {actions: state for actions, state in BEFORE.items() if actions}
