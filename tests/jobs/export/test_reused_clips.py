"""A second export reuses the clips that are known to be unchanged, and gives just what a fresh export gives."""

import shutil
from collections import Counter
from dataclasses import fields, replace
from types import SimpleNamespace

import bpy
import numpy as np
import pytest

from support.clips import shelved
from support.exports import problems
from support.scenes import add, add_rig, add_skin, drive, key, pose_mode, push_down
from trueup import api
from trueup.blender.data.actions import HAS_SLOTS, all_curves, assign, slots_in
from trueup.blender.digest import READERS
from trueup.blender.state.clip_entries import store_clip_entries
from trueup.blender.state.remembered import forget_all
from trueup.blender.state.storage import store_dismissals, store_text, stored_text
from trueup.jobs import live_check
from trueup.jobs.check import run_checks
from trueup.jobs.export import kept_verdicts
from trueup.jobs.plan import in_memory
from trueup.jobs.plan.kept_keys import with_thinned_clips
from trueup.settings.clip_list import ClipEntry
from trueup.settings.targets import Target, with_saved_targets
from trueup.ui.checking.rows import scene_findings

BONES = {
    "Hip": ((0, 0, 1), (0, 0.1, 1.5), None),
    "Arm": ((0, 0.1, 1.5), (0.6, 0.2, 1.6), "Hip"),
    "Hand": ((0.6, 0.2, 1.6), (0.9, 0, 1.4), "Arm"),
    "Tail": ((0, 0, 1), (0, 0.5, 0.9), "Hip"),
    "Ear": ((0, 0.1, 1.5), (0, 0.1, 1.7), "Hip"),
}
TURN = 'pose.bones["Hip"].rotation_euler'


@pytest.fixture
def hero(scene):
    """A skinned rig with three clips. Its hand reaches for an empty, and a driver turns its ear."""
    scene.frame_end = 5
    stand, goal, dial = add("Stand"), add("Goal", location=(0.6, -0.2, 1.3)), add("Dial")
    rig = add_rig("Hero", BONES, parent=stand)
    bones, skin = rig.pose.bones, add_skin("Skin", rig)
    skin.shape_key_add(name="Basis")
    skin.shape_key_add(name="Smile").data[0].co.x += 0.2
    solver = bones["Hand"].constraints.new("IK")
    solver.target, solver.chain_count, solver.use_stretch = goal, 2, False
    dial["gain"] = bones["Ear"]["gain"] = 0.5
    dial.update_tag()
    for bone in bones:
        bone.rotation_mode = "XYZ"
    variables = {"turn": (rig, f"{TURN}[0]"), "a": (dial, '["gain"]'), "b": (rig, 'pose.bones["Ear"]["gain"]')}
    driver = drive(bones["Ear"], "rotation_euler", 0, "turn * (a + b)", **variables)
    for name, degrees in (("Walk", 12), ("Run", 20), ("Jump", 28)):
        key(bones["Hip"], "rotation_euler", {1: (0, 0, 0), 3: (degrees, 4, 0), 5: (5, 0, 3)})
        shelved(rig, name)
    bones["Hip"].rotation_euler = 0, 0, 0
    run = bpy.data.actions["Run"]
    return SimpleNamespace(**locals(), curve=all_curves(run)[0], options={"selection": False})


def outcome(path, **options):
    """All that an export gives: its files, and its result with the private fields of the findings."""
    result = api.export(path, **options)
    return {
        "files": {file.name: file.read_bytes() for file in path.parent.glob("*.fbx")},
        "findings": [[getattr(each, field.name) for field in fields(each)] for each in result.findings],
        **{name: getattr(result, name) for name in ("proofs", "clips", "left_out", "kept")},
    }


def again_and_afresh(path, **options):
    """Export with what is remembered, and once more over the same old files with nothing remembered."""
    old = shutil.copytree(path.parent, path.parent.with_name("old"))
    again = outcome(path, **options)
    shutil.rmtree(path.parent)
    old.rename(path.parent)
    forget_all()
    return again, outcome(path, **options)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "hero.fbx"


@pytest.fixture
def frames_set():
    """For each frame that is set from now on, the name of the action that the rig plays."""
    played = []

    def note(*_):
        played.append(getattr(bpy.data.objects["Hero"].animation_data.action, "name", None))

    # Any other handler of frames could move things, and so would prevent reuse.
    note.__module__ = "trueup"
    bpy.app.handlers.frame_change_post.append(note)
    yield played
    bpy.app.handlers.frame_change_post.remove(note)


def setting(find, **values):
    """An edit that sets properties of what `find` picks from the scene."""

    def edit(hero):
        for name, value in values.items():
            setattr(find(hero), name, value)

    return edit


def middle_key(hero):
    return hero.curve.keyframe_points[1]


def keys_in_bulk(hero):
    hero.curve.keyframe_points.foreach_set("co", [1, 0, 3, 0.1, 5, 0.2])


def grouped(hero):
    """Blender 4.2 puts the keys that a script inserts in no group."""
    if hero.curve.group is None:
        hero.curve.group = hero.run.groups.new("Turn")


def eased(hero):
    hero.curve.keyframe_points[0].interpolation = "BACK"


def noisy(hero):
    hero.curve.modifiers.new("NOISE").strength = 0.1


def longer(hero):
    hero.run.use_frame_range, hero.run.frame_start, hero.run.frame_end = True, 0, 8


def marked(hero):
    hero.run.pose_markers.new("Step").frame = 2


def second_slot(hero):
    bag = hero.run.layers[0].strips[0].channelbags.new(hero.run.slots.new("OBJECT", "Other"))
    points = bag.fcurves.new(TURN, index=1).keyframe_points
    points.insert(1, 0), points.insert(5, 0.3)


def tail_keyed_in_one_clip(hero):
    """The other clips then have the tail at rest, and no longer as it is posed."""
    assign(hero.rig.animation_data, hero.run, next(iter(slots_in(hero.run))))
    key(hero.bones["Tail"], "rotation_euler", {1: (0, 0, 0), 5: (9, 0, 0)})
    hero.rig.animation_data.action = None


def in_strips(hero):
    for name in ("Walk", "Run"):
        action = bpy.data.actions[name]
        assign(hero.rig.animation_data, action, next(iter(slots_in(action))))
        hero.strip = push_down(hero.rig, name)
    hero.options["clips"] = "nla"


def on_timeline(hero):
    in_strips(hero)
    hero.options["clips"] = "scene"


def goal_keyed(hero):
    key(hero.goal, "location", {1: (0.6, -0.2, 1.3), 5: (0.5, -0.3, 1.4)})


def only_the_hero(hero):
    goal_keyed(hero)
    for obj in hero.scene.objects:
        obj.select_set(obj in (hero.rig, hero.skin))
    hero.options["selection"] = True


def goal_key_moved(hero):
    all_curves(hero.goal.animation_data.action)[2].keyframe_points[0].co.y -= 0.1


def by_action_constraint(hero):
    key(hero.bones["Tail"], "rotation_euler", {1: (0, 0, 0), 5: (30, 0, 0)})
    hero.wag = shelved(hero.rig, "Wag")
    constraint = hero.bones["Tail"].constraints.new("ACTION")
    constraint.action, constraint.target, constraint.subtarget = hero.wag, hero.rig, "Hip"
    constraint.transform_channel, constraint.target_space = "ROTATION_X", "LOCAL"
    constraint.max, constraint.frame_start, constraint.frame_end = 30, 1, 5
    if HAS_SLOTS:
        constraint.action_slot = hero.wag.slots[0]


def gain_keyed(hero):
    assign(hero.rig.animation_data, hero.run, next(iter(slots_in(hero.run))))
    for frame, gain in ((2, 3.0), (3, 0.5)):
        hero.bones["Ear"]["gain"] = gain
        hero.bones["Ear"].keyframe_insert('["gain"]', frame=frame)
    hero.rig.animation_data.action = None


def gain_limited(hero):
    hero.bones["Ear"].id_properties_ui("gain").update(max=1.0)
    hero.rig.update_tag()


def gains_driven(hero):
    hero.dial["gains"] = [0.5, 0.5]
    drive(hero.dial, '["gains"]', 1, "frame / 4")
    hero.driver.variables["a"].targets[0].data_path = '["gains"][1]'


def gains_limited(hero):
    hero.dial.id_properties_ui("gains").update(max=0.6)


def reading_the_scene(hero):
    hero.scene["gain"], target = 0.5, hero.driver.variables["a"].targets[0]
    target.id_type, target.id = "SCENE", hero.scene


def calling_a_function(hero):
    hero.gain = 1.0
    bpy.app.driver_namespace["gain"] = lambda: hero.gain
    hero.driver.expression = "turn * gain()"


def with_frame_handler(hero):
    def turn_tail(scene, _):
        hero.bones["Tail"].rotation_euler.x = hero.gain * (scene.frame_current - 1)

    hero.gain = 0.01
    bpy.app.handlers.frame_change_pre.append(turn_tail)


def rest_pose(hero):
    bpy.context.view_layer.objects.active = hero.rig
    bpy.ops.object.mode_set(mode="EDIT")
    hero.rig.data.edit_bones["Hand"].tail.z += 0.1
    bpy.ops.object.mode_set(mode="OBJECT")


def smiling(hero):
    drive(hero.skin.data.shape_keys.key_blocks["Smile"], "value", -1, "turn", turn=(hero.rig, f"{TURN}[0]"))


def on_a_vertex(hero):
    add("Badge", parent=hero.skin, parent_type="VERTEX", parent_vertices=(1, 0, 0))


def undone(hero):
    bpy.ops.ed.undo()


def edited_after_an_undo_step(hero):
    bpy.ops.ed.undo_push(message="Before")
    middle_key(hero).co.y += 0.1
    hero.run.update_tag()
    bpy.ops.ed.undo_push(message="After")


def flipping(hero):
    hero.curve.keyframe_points[2].co.y += 2 * np.pi
    hero.curve.update()


def with_one_channel(hero):
    hero.curve.data_path = 'pose.bones["Tail"].rotation_euler'
    flipping(hero)


def dismissed(hero):
    store_dismissals(hero.scene, api.check().findings)


def nothing(_):
    pass


# Each row has what is set up before the first export, and what is edited after it.
EDITS = {
    "key": (nothing, setting(lambda hero: middle_key(hero).co, y=0.5)),
    "keys in bulk": (nothing, keys_in_bulk),
    "handle": (nothing, setting(lambda hero: middle_key(hero).handle_left, y=0.2)),
    "interpolation": (nothing, setting(middle_key, interpolation="LINEAR")),
    "easing": (eased, setting(lambda hero: hero.curve.keyframe_points[0], back=4)),
    "extrapolation": (
        lambda hero: (longer(hero), setattr(hero.curve.keyframe_points[0].handle_left, "y", 0.1)),
        setting(lambda hero: hero.curve, extrapolation="LINEAR"),
    ),
    "new curve modifier": (nothing, noisy),
    "curve modifier": (noisy, setting(lambda hero: hero.curve.modifiers[0], phase=3)),
    "muted curve": (nothing, setting(lambda hero: hero.curve, mute=True)),
    "muted group": (grouped, setting(lambda hero: hero.curve.group, mute=True)),
    "curve's path": (nothing, setting(lambda hero: hero.curve, data_path='pose.bones["Hip"].location')),
    "action's range": (nothing, longer),
    "action's name": (nothing, setting(lambda hero: hero.run, name="Sprint")),
    "cyclic": (longer, setting(lambda hero: hero.run, use_cyclic=True)),
    "deleted action": (nothing, lambda hero: bpy.data.actions.remove(hero.run)),
    "marker": (nothing, marked),
    "keys in another clip": (
        setting(lambda hero: hero.bones["Tail"], rotation_euler=(1, 0, 0)),
        tail_keyed_in_one_clip,
    ),
    "strip": (in_strips, setting(lambda hero: hero.strip, use_reverse=True)),
    "key in a strip": (in_strips, keys_in_bulk),
    "strip on the timeline": (on_timeline, setting(lambda hero: hero.strip, blend_type="ADD")),
    "track on the timeline": (on_timeline, setting(lambda hero: hero.rig.animation_data.nla_tracks[1], mute=True)),
    "key on the timeline": (on_timeline, keys_in_bulk),
    "constraint": (nothing, setting(lambda hero: hero.solver, influence=0.5)),
    "constraint's target": (nothing, lambda hero: setattr(hero.solver, "target", hero.dial)),
    "target's place": (nothing, setting(lambda hero: hero.goal.location, z=1.5)),
    "target's action": (goal_keyed, goal_key_moved),
    "action of a target that is left out": (only_the_hero, goal_key_moved),
    "constraint's action": (
        by_action_constraint,
        lambda hero: all_curves(hero.wag)[0].keyframe_points.foreach_set("co", [1, 0, 5, 0.2]),
    ),
    "driver": (nothing, setting(lambda hero: hero.driver, expression="turn * a")),
    "driver's variable": (nothing, setting(lambda hero: hero.driver.variables[0].targets[0], data_path=f"{TURN}[1]")),
    "object's property": (nothing, lambda hero: hero.dial.__setitem__("gain", 0.1)),
    "bone's property": (nothing, lambda hero: hero.bones["Ear"].__setitem__("gain", 0.1)),
    "limit of a keyed property": (gain_keyed, gain_limited),
    "limit of a driven array": (gains_driven, gains_limited),
    "scene's property": (reading_the_scene, lambda hero: hero.scene.__setitem__("gain", 0.1)),
    "driver's function": (calling_a_function, setting(lambda hero: hero, gain=0.3)),
    "frame handler": (with_frame_handler, setting(lambda hero: hero, gain=0.03)),
    "unkeyed pose": (nothing, setting(lambda hero: hero.bones["Tail"].rotation_euler, x=0.4)),
    "rotation mode": (nothing, setting(lambda hero: hero.bones["Hip"], rotation_mode="ZYX")),
    "rest pose": (nothing, rest_pose),
    "bone flag": (nothing, setting(lambda hero: hero.rig.data.bones["Tail"], use_inherit_rotation=False)),
    "bone flags in bulk": (nothing, lambda hero: hero.rig.data.bones.foreach_set("use_inherit_rotation", [False] * 5)),
    "IK limit": (nothing, setting(lambda hero: hero.bones["Arm"], use_ik_limit_x=True, ik_min_x=0, ik_max_x=0.01)),
    "parent": (nothing, lambda hero: setattr(hero.rig, "parent", hero.dial)),
    "parent's transform": (nothing, setting(lambda hero: hero.stand.location, x=0.1)),
    "transform": (nothing, setting(lambda hero: hero.rig.rotation_euler, z=0.2)),
    "shape key's driver": (nothing, smiling),
    "shape key's range": (smiling, setting(lambda hero: hero.skin.data.shape_keys.key_blocks[1], slider_max=0.1)),
    "shape": (on_a_vertex, setting(lambda hero: hero.skin.data.shape_keys.key_blocks[0].data[1].co, z=0.3)),
    "weights": (on_a_vertex, lambda hero: hero.skin.vertex_groups["Tail"].add([1], 1.0, "REPLACE")),
    "modifier": (
        lambda hero: hero.skin.vertex_groups["Arm"].add([0], 1.0, "REPLACE"),
        setting(lambda hero: hero.skin.modifiers[0], use_deform_preserve_volume=True),
    ),
    "frame rate": (nothing, setting(lambda hero: hero.scene.render, fps=30)),
    "frame range": (on_timeline, setting(lambda hero: hero.scene, frame_start=2)),
    "units": (nothing, setting(lambda hero: hero.scene.unit_settings, scale_length=0.5)),
    "time stretching": (nothing, setting(lambda hero: hero.scene.render, frame_map_new=200)),
    "axes": (nothing, lambda hero: hero.options.update(forward="+Y", bone_axis="X")),
    "threshold": (nothing, lambda hero: hero.options.update(drift_angle=0.05)),
    "clip list": (nothing, lambda hero: store_clip_entries(hero.scene, [ClipEntry("Run", frames=(2, 4), loop=True)])),
    "dismissal": (flipping, dismissed),
    "unkeyed channel of a track": (with_one_channel, setting(lambda hero: hero.bones["Tail"].rotation_euler, y=1.57)),
    "locked curve": (flipping, setting(lambda hero: hero.curve, lock=True)),
    "undo": (edited_after_an_undo_step, undone),
    "key, with clip files": (lambda hero: hero.options.update(clip_files=True), keys_in_bulk),
}
if HAS_SLOTS:
    EDITS["slot"] = nothing, second_slot


@pytest.mark.parametrize("name", EDITS)
def test_an_export_after_an_edit_is_that_of_a_fresh_process(hero, path, name, monkeypatch):
    # The digests have to see each edit by themselves.
    monkeypatch.setattr(kept_verdicts, "_is_within", lambda *_: True)
    set_up, edit = EDITS[name]
    set_up(hero)
    first = outcome(path, **hero.options)
    edit(hero)
    again, afresh = again_and_afresh(path, **hero.options)
    assert again == afresh
    assert again != first


def select_and_pose(hero):
    """What an artist does on the way to editing a clip."""
    assign(hero.rig.animation_data, hero.run, next(iter(slots_in(hero.run))))
    pose_mode(hero.bones["Hip"])
    hero.scene.frame_set(4)
    middle_key(hero).select_control_point = False


@pytest.mark.parametrize("options", [{}, {"clip_files": True}, {"rig": "game"}], ids=str)
@pytest.mark.parametrize("edited", ["Jump", "Run"])
def test_a_clip_that_was_not_edited_is_shown_on_one_frame_only(hero, path, frames_set, options, edited):
    api.export(path, **options)
    first = Counter(frames_set)
    select_and_pose(hero)
    all_curves(bpy.data.actions[edited])[0].keyframe_points[0].co.y += 0.1
    hero.rig.animation_data.action = None
    frames_set.clear()
    api.export(path, **options)
    del first[None]
    assert min(first.values()) > 15
    assert Counter(filter(None, frames_set)) == dict.fromkeys(first, 1) | {edited: first[edited]}


def test_it_does_not_count_which_action_is_active(hero, path, frames_set):
    api.export(path)
    select_and_pose(hero)
    frames_set.clear()
    api.export(path)
    assert (frames_set.count("Walk"), frames_set.count("Jump")) == (1, 1)


@pytest.mark.parametrize("command", ["export_again", "export_all"])
def test_the_operators_reuse_clips(addon, hero, path, frames_set, command):
    bpy.ops.trueup.export_fbx(filepath=str(path), remember=True)
    store_text(hero.scene, with_saved_targets(stored_text(hero.scene), [Target(str(path))]))
    before = path.read_bytes()
    keys_in_bulk(hero)
    frames_set.clear()
    assert getattr(bpy.ops.trueup, command)() == {"FINISHED"}
    assert frames_set.count("Walk") == 1
    assert path.read_bytes() != before


def test_the_live_check_after_an_export_looks_only_at_the_edited_strip(addon, hero, path, monkeypatch):
    def flipped_clips():
        return {finding.clip for finding in scene_findings(bpy.context).live.findings() if finding.code == "euler-flip"}

    def noting(context, focus, scopes):
        checked.update(layer.action.name for layer in focus.played_layers(hero.rig))
        return run_checks(context, focus, scopes)

    in_strips(hero)
    for name in ("Walk", "Run"):
        all_curves(bpy.data.actions[name])[0].keyframe_points[2].co_ui.y += 2 * np.pi
    bpy.ops.trueup.export_fbx(filepath=str(path), remember=True)
    assert flipped_clips() == {"Walk", "Run"}
    checked = set()
    monkeypatch.setattr(live_check, "run_checks", noting)
    keys_in_bulk(hero)
    bpy.ops.trueup.export_again()
    assert (flipped_clips(), checked) == ({"Walk"}, {"Run"})


@pytest.mark.parametrize("clip_files", [False, True])
@pytest.mark.parametrize("fate", ["deleted", "damaged", "replaced"])
def test_a_file_that_has_changed_on_disk_is_written_as_by_a_fresh_process(hero, path, clip_files, fate):
    first = outcome(path, clip_files=clip_files)
    file = path.with_name("hero@Run.fbx") if clip_files else path
    if fate == "deleted":
        file.unlink()
    elif fate == "damaged":
        file.write_bytes(file.read_bytes()[:-900])
    else:
        file.write_bytes(file.read_bytes().replace(b"Tail", b"Tale"))
    again, afresh = again_and_afresh(path, clip_files=clip_files, keep_safe=False)
    assert again == afresh
    assert again["files"] == first["files"]


def test_a_change_that_the_digest_misses_is_caught_on_the_live_frame(hero, path, monkeypatch):
    monkeypatch.setitem(READERS, "Action", lambda walk, action: walk.add(action.name))
    first = outcome(path)
    keys_in_bulk(hero)
    again, afresh = again_and_afresh(path)
    assert again == afresh
    assert again["files"] != first["files"]


def test_a_kept_verdict_does_not_excuse_a_file_with_other_curves(hero, path, monkeypatch):
    api.export(path)

    def with_a_wrong_key(asset):
        asset = with_thinned_clips(asset)
        *others, last = asset.clips
        curves = [curve._replace(values=curve.values + (curve.seconds == curve.seconds[0])) for curve in last.curves]
        return replace(asset, clips=(*others, last._replace(curves=tuple(curves))))

    monkeypatch.setattr(in_memory, "with_thinned_clips", with_a_wrong_key)
    assert problems(api.export(path))


def test_a_flip_follows_the_poses_of_other_clips(hero, path):
    """A bone may swing the long way if its other clips have poses on that way."""
    hero.bones["Tail"].rotation_mode = "QUATERNION"

    def about_x(degrees):
        return np.cos(np.radians(degrees) / 2), np.sin(np.radians(degrees) / 2), 0, 0

    key(hero.bones["Tail"], "rotation_quaternion", {1: about_x(70), 5: about_x(270)})
    shelved(hero.rig, "Swing")
    key(hero.bones["Tail"], "rotation_quaternion", {frame: about_x(0) for frame in range(1, 13)})
    other = shelved(hero.rig, "Wag")
    first = outcome(path)
    for curve in all_curves(other):
        for number, point in enumerate(curve.keyframe_points):
            point.co.y = about_x(150 + number)[curve.array_index]
        curve.update()
    again, afresh = again_and_afresh(path)
    assert again == afresh
    assert again["findings"] != first["findings"]
