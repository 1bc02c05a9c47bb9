"""Exports into a Unity project, with changes in Unity and in Blender between them."""

import re
from pathlib import Path

import bpy
import pytest

from support.commands import contents
from support.new_projects import new_project, stamps
from support.scenes import add_mesh, add_rig, add_skin, key, push_down
from trueup import api
from trueup.blender.data.actions import all_curves
from trueup.blender.data.context import SceneContext
from trueup.errors import FileError, SettingsError
from trueup.fbx.read.asset import read_fbx
from trueup.jobs.export.targets import export_steps
from trueup.settings.targets import Target
from trueup.steps import run_to_end
from trueup.unity_project.meta_update.frames import takes_edited_in_unity
from trueup.unity_project.meta_update.project_record import read_project_record
from trueup.unity_project.model_meta import ModelMeta


@pytest.fixture
def path(scene, tmp_path):
    """Where to export a rig with the actions Bow and Wave."""
    add_skin("Body", add_rig("Rig"))
    for name in ("Bow", "Wave"):
        add_action(name)
    return new_project(tmp_path / "Game", "2021.3.2f1") / "hero.fbx"


def add_action(name):
    rig = bpy.data.objects["Rig"]
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 0, 0, 0), 9: (0.8, 0.6, 0, 0)})
    rig.animation_data.action.name = name
    push_down(rig, name, mute=True)


def meta_of(path):
    return path.with_name(f"{path.name}.meta")


def set_in_unity(path, **values):
    text = meta_of(path).read_text()
    for name, value in values.items():
        text, count = re.subn(f" {name}: .*", f" {name}: {value}", text)
        assert count
    meta_of(path).write_text(text)


def loops(path):
    entries = ModelMeta.beside(path).clip_entries
    return {entry.text("name"): int(entry.text("loopTime")) for entry in entries}


def set_cyclic(name, is_cyclic):
    action = bpy.data.actions[name]
    action.use_frame_range, action.frame_start, action.frame_end, action.use_cyclic = True, 1, 9, is_cyclic


def test_a_new_meta_suits_the_projects_editor_and_gives_an_animator(path):
    api.export(path)
    meta = ModelMeta.beside(path)
    assert (meta.version, meta.facts.name_collision_strategy, meta.facts.avatar_setup) == (21202, 1, 1)


def test_a_loop_follows_the_side_that_changed_it_last(path):
    set_cyclic("Bow", True)
    api.export(path)
    assert loops(path) == {"Bow": 1, "Wave": 0}
    for in_unity in (0, 1):
        set_in_unity(path, loopTime=in_unity)
        api.export(path)
        assert loops(path) == {"Bow": in_unity, "Wave": in_unity}
    set_cyclic("Bow", False)
    add_action("Jump")
    api.export(path)
    assert loops(path) == {"Bow": 0, "Wave": 1, "Jump": 0}
    set_cyclic("Jump", True)
    api.export(path)
    assert loops(path) == {"Bow": 0, "Wave": 1, "Jump": 1}


def test_a_loop_that_is_only_guessed_never_overrules_unity(path):
    bpy.data.actions["Bow"].name = "Walk"
    for curve in all_curves(bpy.data.actions["Walk"]):
        curve.keyframe_points.insert(17, curve.evaluate(1))
    api.export(path)
    assert loops(path)["Walk"] == 1
    for curve in all_curves(bpy.data.actions["Walk"]):
        curve.keyframe_points.insert(25, curve.evaluate(9))
    api.export(path)
    assert (loops(path)["Walk"], ModelMeta.beside(path).clip_entries[0].text("lastFrame")) == (1, "24")


def test_the_travel_of_a_whole_rig_is_root_motion(path):
    key(rig := bpy.data.objects["Rig"], "location", {1: (0, 0, 0), 9: (0, -2, 0)})
    rig.animation_data.action.name = "Dash"
    api.export(path)
    meta = ModelMeta.beside(path)
    assert meta.importer.text("humanDescription/rootMotionBoneName") == "Rig"
    baked = {entry.text("name"): entry.text("loopBlendPositionXZ") for entry in meta.clip_entries}
    assert (baked["Dash"], baked["Bow"], baked["Wave"]) == ("0", "1", "1")


@pytest.mark.parametrize("clip_files", [False, True])
def test_a_prop_gets_an_animator_with_its_first_clip(scene, tmp_path, clip_files):
    door, path = add_mesh("Door"), new_project(tmp_path / "Game") / "door.fbx"
    api.export(path, clip_files=clip_files)
    assert ModelMeta.beside(path).facts.avatar_setup == 0
    set_in_unity(path, animationType=0)
    key(door, "rotation_euler", {1: (0, 0, 0), 9: (0, 0, 90)})
    for output in api.export(path, clip_files=clip_files).outputs:
        facts = ModelMeta.beside(Path(output)).facts
        assert (facts.animation_type, facts.avatar_setup > 0) == (2, True)


def test_a_meta_that_needs_no_change_is_not_touched_and_may_be_read_only(path):
    api.export(path)
    set_in_unity(path, loopTime=1, globalScale=2, avatarSetup=0, lastFrame=5, addColliders=1)
    meta_of(path).chmod(0o444)
    before = stamps(path.parent)
    bpy.data.meshes[0].vertices[0].co.z += 0.01
    assert [found.code for found in api.export(path).findings if found.severity != "note"] == []
    assert [file for file, stamp in stamps(path.parent).items() if stamp != before[file]] == [path]


@pytest.mark.parametrize(
    ("in_unity", "edited"),
    [
        ({}, set()),
        ({"loopTime": 1}, {"Wave"}),
        ({"lastFrame": 3}, {"Bow", "Wave"}),
        ({"events": "\n      - time: 0.5"}, {"Bow", "Wave"}),
    ],
)
def test_entries_that_were_edited_in_unity_are_told_from_our_own(path, in_unity, edited):
    set_cyclic("Bow", True)
    api.export(path)
    set_in_unity(path, **in_unity)
    assert takes_edited_in_unity(ModelMeta.beside(path), path, read_fbx(path), read_project_record(path)) == edited


def test_without_the_old_file_a_trimmed_clip_stays_and_is_named(path):
    api.export(path)
    set_in_unity(path, lastFrame=3)
    path.unlink()
    assert "only some of the frames of Bow and Wave" in " ".join(found.message for found in api.export(path).findings)
    assert [entry.text("lastFrame") for entry in ModelMeta.beside(path).clip_entries] == ["3", "3"]


def test_what_a_setting_in_unity_drops_is_a_note_until_more_is_lost(path):
    def severities():
        return [found.severity for found in api.export(path).findings if found.code == "importer-setting"]

    api.export(path)
    set_in_unity(path, importAnimation=0)
    assert severities() == ["note"]
    add_action("Jump")
    assert (severities(), ModelMeta.beside(path).facts.import_animation) == (["warning"], False)


@pytest.mark.parametrize("is_first_import", [False, True])
def test_an_apply_in_unity_during_the_export_is_noticed(path, is_first_import):
    api.export(path)
    applied = meta_of(path).read_text().replace("addColliders: 0", "addColliders: 1")
    if is_first_import:
        meta_of(path).unlink()
    add_action("Jump")
    before, steps = contents(path.parent), export_steps(SceneContext.of(), Target(str(path)), {})
    while contents(path.parent) == before:
        next(steps)
    meta_of(path).write_text(applied)
    with pytest.raises(FileError, match=r"hero\.fbx\.meta changed during the export"):
        run_to_end(steps)
    assert contents(path.parent) == before | {"hero.fbx.meta": meta_of(path).read_bytes()}
    api.export(path)
    assert (ModelMeta.beside(path).adds_colliders, "Jump" in loops(path)) == (True, True)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"\0\1\2", "binary"), (b"\xff\xfe\0", "UTF-8"), (b"<<<<<<< HEAD\n", "merge conflict")]
)
def test_a_meta_that_cannot_be_read_is_left_as_it_is(path, content, cause):
    meta_of(path).write_bytes(content)
    with pytest.raises(SettingsError, match=rf"hero\.fbx\.meta: .*{cause}.*left as it is"):
        api.export(path)
    assert contents(path.parent) == {"hero.fbx.meta": content}


@pytest.mark.parametrize("options", [{}, {"clip_files": True}, {"split": "object"}])
def test_a_name_of_247_bytes(path, options):
    add_mesh("Crate")
    outputs = api.export(path.with_stem("é" * 121 + "x"), **options).outputs
    assert contents(path.parent).keys() == {Path(output).name + end for output in outputs for end in ("", ".meta")}
    assert len(outputs) == {"clip_files": 3, "split": 2}.get(next(iter(options), None), 1)


def test_a_name_that_leaves_no_room_for_a_meta_is_refused(path):
    longest = path.with_stem("x" * 251)
    with pytest.raises(FileError, match=r"x\.fbx\.meta cannot be written"):
        api.export(longest)
    assert contents(path.parent) == {}
    assert api.export(longest, meta=False).outputs == [str(longest)]


@pytest.mark.parametrize("meta", [False, True])
def test_the_unreadable_meta_of_a_clip_file_is_named(path, meta):
    meta_of(path.with_stem("hero@Bow")).write_text("<<<<<<< HEAD\n")
    with pytest.raises(SettingsError, match=r"hero@Bow\.fbx\.meta: .*merge conflict"):
        api.export(path, clip_files=True, meta=meta)
    assert list(contents(path.parent)) == ["hero@Bow.fbx.meta"]


def test_a_clip_that_is_sampled_more_finely_keeps_its_length_and_its_trim(path):
    def seconds():
        rate = read_fbx(path).frame_rate
        return rate, {
            entry.text("name"): float(entry.text("lastFrame")) / rate for entry in ModelMeta.beside(path).clip_entries
        }

    api.export(path)
    meta_of(path).write_text(meta_of(path).read_text().replace("lastFrame: 8", "lastFrame: 6", 1))
    rig = bpy.data.objects["Rig"]
    rig.pose.bones["Hip"].rotation_mode = "XYZ"
    key(rig.pose.bones["Hip"], "rotation_euler", {1: (0, 0, 0), 5: (0, 0, 1200)}, "LINEAR")
    rig.animation_data.action.name = "Spin"
    api.export(path)
    rate, ends = seconds()
    assert rate > 24
    assert ends == pytest.approx({"Bow": 6 / 24, "Wave": 8 / 24, "Spin": 4 / 24})
