"""The overlay As in Unity, judged by the skin that ufbx computes from the exported file."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.judges import read_with_ufbx
from support.panels import said
from support.previews import switches
from support.scenes import add_mesh, add_rig, add_skin, key, push_down, select, state
from trueup import api
from trueup.findings import length_text
from trueup.ui.as_in_unity.reading import reading
from trueup.ui.as_in_unity.skins import read_stale_skins
from trueup.ui.character.clip_rows import list_holder, rows_of
from trueup.ui.checking.rows import is_out_of_date, last_check

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture
def body(scene):
    """Two bones share each vertex under Preserve Volume. Twist is stashed, and Nod is active."""
    rig = add_rig("Rig", location=(1, 2, 0), degrees=(0, 0, 30), scale=(2, 2, 2))
    body = add_skin("Body", rig, location=(0.2, 0, 1))
    body.vertex_groups["Arm"].add(range(4), 0.5, "REPLACE")
    body.modifiers[0].use_deform_preserve_volume = True
    arm = rig.pose.bones["Arm"]
    arm.rotation_mode = "XYZ"
    key(arm, "rotation_euler", {1: (0, 0, 0), 7: (0, 120, 0), 10: (0, 40, 0)})
    push_down(rig, "Twist", mute=True)
    key(arm, "rotation_euler", {1: (0, 0, 0), 10: (30, 0, 0)})
    rig.animation_data.action.name, scene.frame_end = "Nod", 10
    scene.frame_set(8)
    switches().show_unity = True
    return body


def at_once():
    bpy.context.view_layer.update()
    return reading(bpy.context)


def settled():
    if not at_once().skins:
        read_stale_skins(bpy.context)
    return at_once()


def view_clip(name):
    list_holder(bpy.context).index = [row.name for row in rows_of(bpy.context)].index(name)


def in_blender(points):
    """From the file's axes."""
    return np.array(points)[:, [0, 2, 1]] * (1, -1, 1)


def with_subdivision(body):
    body.modifiers.new("Subdivision", "SUBSURF")


def with_hook(body):
    hook = body.modifiers.new("Hook", "HOOK")
    hook.object, hook.subtarget = body.parent, "Hand"
    hook.vertex_indices_set([0, 1])


def with_shape(body):
    body.shape_key_add(name="Basis")
    (bulge := body.shape_key_add(name="Bulge")).data[3].co.z += 0.4
    bulge.value = 0.6


def with_skewed_bone(body):
    body.parent.pose.bones["Hip"].scale, body.parent.data.bones["Arm"].inherit_scale = (1, 2, 1), "ALIGNED"


def with_loose_vertex(body):
    for group in body.vertex_groups:
        group.remove([2])


def with_game_rig(body):
    bpy.context.scene.trueup.rig = "game"


def with_one_weight(body):
    bpy.context.scene.trueup.max_weights = 1


@pytest.mark.parametrize(
    "change",
    [with_subdivision, with_hook, with_shape, with_skewed_bone, with_loose_vertex, with_game_rig, with_one_weight],
)
def test_it_draws_the_skin_of_the_exported_file(scene, body, tmp_path, change):
    change(body)
    api.export(path := tmp_path / "hero.fbx")
    poses = read_with_ufbx(path, [("Twist", (frame - 1) / 24) for frame in (4, 7)])["poses"]
    view_clip("Twist")
    for frame, pose in zip((4, 7), poses, strict=True):
        scene.frame_set(frame)
        (skin,) = settled().skins
        exported = in_blender(pose["Body"]["vertices"])
        assert_allclose(skin.in_unity, exported, atol=2e-4)
        shown = body.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
        distances = np.linalg.norm(exported - [body.matrix_world @ vertex.co for vertex in shown], axis=1)
        assert f"Body is up to {length_text(distances.max())} off" in said("as_in_unity")


def test_a_plain_skin_is_the_same_also_over_a_file_of_blenders_exporter(body, tmp_path):
    body.modifiers[0].use_deform_preserve_volume = False
    assert settled().headline == "Within 0.10 mm of Blender"
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "hero.fbx"))
    bpy.ops.trueup.export_fbx(filepath=str(tmp_path / "hero.fbx"), remember=True)
    assert settled().headline == "Within 0.10 mm of Blender"


def test_scrubbing_and_posing_need_no_new_reading(scene, body):
    headlines = {settled().headline}
    scene.frame_set(3)
    headlines.add(at_once().headline)
    body.parent.pose.bones["Arm"].rotation_euler.y = 2
    headlines.add(at_once().headline)
    assert len(headlines) == 3
    assert all("Body is up to" in headline for headline in headlines)


def paint(body):
    body.vertex_groups["Arm"].add([0], 0.9, "REPLACE")


def sculpt(body):
    body.data.vertices[0].co.x += 1
    body.data.update()


def move_bone(body):
    select(body.parent)
    bpy.ops.object.mode_set(mode="EDIT")
    assert at_once().headline == "Paused while you edit"
    body.parent.data.edit_bones["Arm"].head.x += 0.3
    bpy.ops.object.mode_set(mode="OBJECT")


def rename_bone(body):
    body.parent.data.bones["Arm"].name = "Wing"


def rename_mesh(body):
    body.name = "Suit"


def subdivide_while_playing(body):
    with_subdivision(body)
    body.modifiers.move(1, 0)
    bpy.context.scene.frame_set(9)


def sculpt_while_playing(body):
    sculpt(body)
    bpy.context.scene.frame_set(9)


@pytest.mark.parametrize(
    "edit", [paint, sculpt, move_bone, rename_bone, rename_mesh, subdivide_while_playing, sculpt_while_playing]
)
def test_after_an_edit_it_gives_no_number_until_it_has_read_the_mesh_again(body, edit):
    body.modifiers[0].use_deform_preserve_volume = False
    settled()
    edit(body)
    assert (at_once().headline, at_once().skins) == ("Reading the meshes…", [])
    assert settled().headline == "Within 0.10 mm of Blender"


def under_animated_shape(body):
    with_shape(body)
    key(body.data.shape_keys.key_blocks["Bulge"], "value", {1: 0, 10: 1})


def under_hook(body):
    hook = body.modifiers.new("Hook", "HOOK")
    hook.object = add_mesh("Handle")
    hook.vertex_indices_set([0, 1])


def under_lattice(body):
    cage = bpy.data.objects.new("Cage", bpy.data.lattices.new("Cage"))
    bpy.context.scene.collection.objects.link(cage)
    cage.scale = (9, 9, 9)
    body.modifiers.new("Lattice", "LATTICE").object = cage


def under_keyed_modifier(body):
    body.modifiers.new("Displace", "DISPLACE")
    key(body.modifiers["Displace"], "mid_level", {1: 0, 10: 0.2})


def sculpt_shape(body):
    body.data.shape_keys.key_blocks["Bulge"].data[0].co.x += 1


def move_handle(body):
    bpy.data.objects["Handle"].location.x += 1


def bend_cage(body):
    bpy.data.lattices["Cage"].points[0].co_deform.x += 1


def displace_more(body):
    body.modifiers["Displace"].strength = 2


@pytest.mark.parametrize(
    ("set_up", "edit"),
    [
        (under_animated_shape, sculpt_shape),
        (under_animated_shape, paint),
        (under_hook, move_handle),
        (under_lattice, bend_cage),
        (under_keyed_modifier, displace_more),
    ],
)
def test_an_edit_during_playback_has_the_mesh_read_again_and_playback_alone_does_not(scene, body, set_up, edit):
    set_up(body)
    settled()
    for frame in (2, 3):
        scene.frame_set(frame)
        assert at_once().skins
    edit(body)
    scene.frame_set(4)
    assert at_once().headline == "Reading the meshes…"
    assert settled().skins


def test_during_playback_an_edit_outdates_the_check_and_a_selection_does_not(scene, body):
    scene.view_layers.new("Other")
    bpy.ops.trueup.check()
    body.select_set(not body.select_get())
    scene.frame_set(2)
    assert not is_out_of_date(bpy.context)
    body.location.x += 1
    scene.frame_set(3)
    assert is_out_of_date(bpy.context)


def test_reading_changes_nothing_and_is_no_edit(scene, body):
    with_hook(body)
    body.parent.pose.bones["Arm"].rotation_euler.z = 0.5
    bpy.ops.trueup.check()
    before = state()
    assert settled().skins
    assert (state(), is_out_of_date(bpy.context)) == (before, False)


def test_what_cannot_be_measured_is_said(scene, body):
    add_skin("Cape", body.parent).modifiers[0].show_viewport = False
    assert settled().headline.startswith("Not certain: Body is up to")
    assert "Cape is left out, since its Armature modifier is off" in said("as_in_unity")
    bpy.data.objects.remove(bpy.data.objects["Cape"])
    assert not settled().doubts
    scene.frame_set(3, subframe=0.5)
    assert "Between frames" in said("as_in_unity")


def test_unitys_limit_on_weights_counts_where_no_meta_raises_it(scene, tmp_path):
    rig = add_rig("Rig", {f"Bone {index}": ((index, 0, 0), (index, 0, 1), None) for index in range(6)})
    body = add_skin("Body", rig)
    for index, group in enumerate(body.vertex_groups):
        group.add(range(4), (index + 1) / 21, "REPLACE")
    key(rig.pose.bones[0], "location", {1: (0, 0, 0), 10: (0, 4.2, 0)})
    scene.frame_set(10)
    assert settled().headline == "Not certain: Within 0.10 mm of Blender"
    bpy.ops.trueup.export_fbx(filepath=str(tmp_path / "hero.fbx"), remember=True)
    assert settled().headline == "Body is up to 0.20 m off"


def click_deform_differs(path):
    switches().show_unity = False
    bpy.ops.trueup.export_fbx(filepath=str(path))
    findings = last_check(bpy.context).findings
    bpy.context.window_manager.trueup_findings.index = index = [finding.code for finding in findings].index(
        "deform-differs"
    )
    return findings[index]


def test_a_click_on_the_finding_opens_it_on_the_worst_frame(scene, body, tmp_path):
    finding = click_deform_differs(tmp_path / "hero.fbx")
    assert (switches().show_unity, body.parent.animation_data.action.name, scene.frame_current) == (True, "Twist", 7)
    distance = length_text(settled().skins[0].worst_metres)
    assert distance in finding.message
    assert f"Body is up to {distance} off" in said("findings")
    bpy.ops.trueup.stop_viewing()
    assert (body.parent.animation_data.action.name, scene.frame_current) == ("Nod", 8)


def test_a_click_opens_it_for_a_mesh_without_a_skin(scene, tmp_path):
    scene.frame_end = 10
    (face := add_mesh("Face")).shape_key_add(name="Basis")
    (smile := face.shape_key_add(name="Smile")).data[3].co.z += 0.4
    face.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.2
    key(smile, "value", {1: 0, 10: 1})
    finding = click_deform_differs(tmp_path / "face.fbx")
    assert 1 < scene.frame_current == finding.frames[0] < 10
    assert length_text(settled().skins[0].worst_metres) in finding.message
