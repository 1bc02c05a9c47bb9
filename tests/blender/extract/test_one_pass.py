"""The checks and the writer share one pass over the frames, and Blender is spared what cannot change."""

from collections import Counter

import bpy
import pytest

from support.clips import shelved, swing
from support.exports import problems
from support.rigs import hinge_arm, walking_leg
from support.scenes import add, add_mesh, add_rig, add_skin, drive, key, push_down, share_action, state
from trueup import api
from trueup.blender.animation.keys import tracks
from trueup.blender.animation.player import TakePlayer
from trueup.blender.data.actions import all_curves
from trueup.jobs.check import playing

pytestmark = pytest.mark.usefixtures("scene")


@pytest.fixture
def shown(monkeypatch):
    """How often each moment of each take is shown to the checks and the writer. The proof has its own player."""
    counts, show = Counter(), TakePlayer.show_together

    def counted(player, takes, frame):
        counts.update((take.name, round(frame, 4)) for take in takes)
        show(player, takes, frame)

    monkeypatch.setattr(TakePlayer, "show_together", counted)
    return counts


def written(path):
    result = api.export(path, match=False)
    assert problems(result) == []
    return path.read_bytes()


def stretchy_leg():
    """With two clips, a skin, a sword that is carried, and a knee that may stretch."""
    rig = walking_leg()
    rig.pose.bones["Thigh"].ik_stretch = 0.2
    add_skin("Body", rig)
    add_mesh("Sword", parent=rig, parent_type="BONE", parent_bone="Shin")
    shelved(rig, "Walk")
    key(rig.pose.bones["Foot IK"], "location", {1: (0, 0, 0.1), 10: (0, 0.3, -0.3)})
    rig.animation_data.action.name = "Reach"
    return rig


def test_each_frame_and_each_probe_is_shown_once(path, shown):
    stretchy_leg()
    written(path)
    assert {("Walk", 1), ("Walk", 1.382), ("Walk", 25), ("Reach", 10)} <= shown.keys()
    assert set(shown.values()) == {1}


def test_a_raised_rate_shows_no_moment_again(path, shown):
    key(add_mesh("Wheel"), "rotation_euler", {1: (0, 0, 0), 6: (0, 0, 1500)}, "LINEAR")
    written(path)
    assert any(frame % 1 == 0.25 for _, frame in shown)
    assert set(shown.values()) == {1}


def test_the_samples_of_the_checks_give_the_file_that_the_writers_own_would(path, monkeypatch):
    stretchy_leg()
    key(add_mesh("Late"), "location", {20: (0, 0, 0), 24: (1, 0, 0)})
    shared = written(path)
    monkeypatch.setattr(playing, "_plays_as_the_export", lambda context: False)
    assert written(path) == shared


def test_a_check_and_an_export_find_the_same_jump_without_showing_its_frames_again(path, shown):
    hinge_arm()
    checked = [finding for finding in api.check().findings if finding.code == "rotation-jump"]
    assert checked
    assert set(shown.values()) == {1}
    assert [finding for finding in api.export(path).findings if finding.code == "rotation-jump"] == checked


def test_a_jump_is_found_among_clips_that_play_at_once():
    hinge_arm()
    alone = api.check(clips="all").findings
    for name in "AB":
        key(add_mesh(name), "location", {1: (0, 0, 0), 100: (1, 0, 0)})
    assert alone
    assert api.check(clips="all").findings == alone


def held_rig():
    """One bone swings, and another is keyed to hold a place that is not its rest."""
    rig = add_rig("Rig")
    first, second, _ = rig.pose.bones
    key(second, "scale", dict.fromkeys((1, 13), (2, 2, 2)))
    swing(rig, first.name, "Swing")
    return rig, next(curve for curve in all_curves(rig.animation_data.action) if curve.data_path.endswith("scale"))


def with_noise(_rig, curve):
    curve.modifiers.new("NOISE")


def with_a_bent_handle(_rig, curve):
    point = curve.keyframe_points[0]
    point.handle_right_type = "FREE"
    point.handle_right.y += 1


def with_an_elastic_key(_rig, curve):
    curve.keyframe_points[0].interpolation = "ELASTIC"


def with_a_driver(rig, _curve):
    dial = add("Dial")
    drive(rig.pose.bones[1], "scale", 0, "2 + frame / 20 + 0 * x", x=(dial, "location.x"))


def in_a_strip_of_another_rig(rig, _curve):
    other = add_rig("Other")
    share_action(rig, other)
    push_down(other, "Swing", blend_type="COMBINE")


def unchanged(_rig, _curve):
    pass


@pytest.mark.parametrize(
    "change", [unchanged, with_noise, with_a_bent_handle, with_an_elastic_key, with_a_driver, in_a_strip_of_another_rig]
)
def test_skipping_flat_curves_changes_neither_the_file_nor_the_scene(path, change):
    change(*held_rig())
    before = state()
    skipping = written(path)
    assert state() == before
    assert not any(curve.mute for curve in all_curves(bpy.data.actions["Swing"]))

    def script(*_):
        """With a script on each frame, every curve plays."""

    bpy.app.handlers.frame_change_pre.append(script)
    try:
        assert written(path) == skipping
    finally:
        bpy.app.handlers.frame_change_pre.remove(script)


def test_only_flat_curves_are_skipped_and_only_while_their_take_plays(path, monkeypatch):
    held_rig()
    action, muted, show = bpy.data.actions["Swing"], set(), TakePlayer.show_together

    def muted_now():
        evaluated = action.evaluated_get(bpy.context.view_layer.depsgraph)
        return {
            (curve.data_path.rpartition(".")[2], curve.array_index) for curve in all_curves(evaluated) if curve.mute
        }

    def watched(player, takes, frame):
        show(player, takes, frame)
        muted.update(muted_now())

    monkeypatch.setattr(TakePlayer, "show_together", watched)
    written(path)
    assert muted == {("scale", 0), ("scale", 1), ("scale", 2), ("rotation_quaternion", 2), ("rotation_quaternion", 3)}
    assert muted_now() == set()


def test_wide_swings_in_many_actions_read_each_action_once(monkeypatch):
    rig, reads, read = add_rig("Rig"), [], tracks._keyed_poses
    for number in range(6):
        key(rig.pose.bones[1], "rotation_quaternion", {1: (0.5, 0.866, 0, 0), 11: (0.5, -0.866, 0, 0)})
        shelved(rig, f"Swing {number}")
    monkeypatch.setattr(tracks, "_keyed_poses", lambda *given: reads.append(given) or read(*given))
    api.check()
    assert len(reads) == 6
