"""Working through the findings of an export: looking, fixing, and what the panels say meanwhile."""

import bpy
import pytest

from support.clips import swing
from support.new_projects import new_project
from support.panels import said
from support.scenes import add_mesh, add_rig, add_skin, key, push_down, select
from trueup.ui.checking.rows import chosen_finding, last_check
from trueup.ui.export.on_save_panel import look_at_files_again
from trueup.unity_project.model_meta import ModelMeta

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture
def rig(scene):
    """It plays Walk, with a marker on the timeline. In Attack, one key with the wrong sign makes two flips."""
    add_skin("Body", rig := add_rig("Rig"))
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 0, 0, 0), 10: (-0.8, -0.6, 0, 0), 20: (1, 0, 0, 0)})
    push_down(rig, "Attack", mute=True)
    swing(rig, "Hip", "Walk", last=21)
    scene.timeline_markers.new("Footstep", frame=6)
    select(rig)
    return rig


@pytest.fixture
def path(rig, tmp_path):
    path = new_project(tmp_path) / "hero.fbx"
    bpy.ops.trueup.export_fbx(filepath=str(path), remember=True)
    return path


def codes():
    return [finding.code for finding in last_check(bpy.context).findings]


def is_older():
    bpy.context.view_layer.update()
    look_at_files_again()
    return "hero.fbx is older than your work" in said("export")


def test_looking_at_a_finding_or_a_clip_is_no_work_but_fixing_it_is(path):
    bpy.ops.trueup.show_finding(index=codes().index("quaternion-flip"))
    assert "Back to Walk" in said("findings")
    assert not is_older()
    bpy.ops.trueup.play_clip()
    bpy.ops.trueup.stop_viewing()
    assert not is_older()
    bpy.ops.trueup.fix(index=codes().index("quaternion-flip"))
    assert is_older()
    bpy.ops.trueup.play_clip()
    assert is_older()


def test_a_new_marker_is_work(rig, path):
    assert not is_older()
    rig.animation_data.action.pose_markers.new("Land").frame = 9
    assert is_older()


def test_a_fix_chooses_the_next_flip_and_keeps_what_only_the_export_found(path):
    bpy.ops.trueup.fix(index=codes().index("quaternion-flip"))
    assert chosen_finding(bpy.context).frames == (10, 20)
    bpy.ops.trueup.fix(index=bpy.context.window_manager.trueup_findings.index)
    assert (codes(), chosen_finding(bpy.context)) == (["not-exported"], None)


def test_the_timelines_markers_move_into_the_playing_action(scene, path):
    scene.timeline_markers.new("Later", frame=90)
    scene.timeline_markers.new("F_08", frame=8)
    bpy.ops.trueup.fix(index=codes().index("not-exported"))
    assert ("not-exported" in codes(), scene.timeline_markers.keys(), is_older()) == (False, ["Later", "F_08"], True)
    bpy.ops.trueup.export_again()
    events = {
        entry.text("name"): [(event.text("functionName"), event.text("time")) for event in entry.items("events")]
        for entry in ModelMeta.beside(path).clip_entries
    }
    assert events == {"Attack": [], "Walk": [("Footstep", "0.25")]}
    assert "1 event: Footstep." in said("export")


def test_markers_stay_where_it_is_not_clear_whose_they_are(scene, path):
    key(add_mesh("Door"), "location", {1: (0, 0, 0), 9: (0, 0, 1)})
    select(bpy.data.objects["Body"])
    with pytest.raises(RuntimeError, match="Select the object"):
        bpy.ops.trueup.fix(index=codes().index("not-exported"))
    assert scene.timeline_markers.keys() == ["Footstep"]
