import bpy
import pytest

from support.findings import about_z, warned
from support.panels import said
from support.scenes import add, add_mesh, add_rig, key, save, select
from trueup.findings import Finding
from trueup.ui.checking.rows import last_check, listed_groups, show

pytestmark = pytest.mark.usefixtures("addon")


def listing():
    return bpy.context.window_manager.trueup_findings


def flipping(name):
    key(made := add(name), "rotation_euler", about_z(0, 90, 170, -170))
    return made


def test_a_click_selects_it_and_goes_to_its_frame(scene, target):
    key(target, "rotation_euler", about_z(0, 90, 170, -170))
    select(add("Other"))
    bpy.ops.trueup.check()
    assert "1 warning" in said("findings")
    listing().index = 0
    assert scene.frame_current == 21
    assert bpy.context.selected_objects == [target.id_data]
    assert target in (bpy.context.active_pose_bone, bpy.context.object)
    assert "short way" in said("findings")
    assert "Out of date" not in said("findings")


def test_only_an_edit_puts_the_list_out_of_date(scene):
    door, other = flipping("Door"), add_mesh("Other")
    bpy.ops.trueup.check()
    scene.frame_set(15)
    select(other)
    assert "Out of date" not in said("findings")
    key(door, "rotation_euler", {50: (0, 0, 0)})
    assert "Out of date" in said("findings")
    bpy.ops.trueup.check()
    assert "Out of date" not in said("findings")
    scene.trueup.lock_angle = 20
    assert "Out of date" in said("findings")


def test_fix_all_keeps_to_the_selection_when_asked():
    select(flipping("Door"))
    flipping("Lid")
    listing().scope = "SELECTION"
    bpy.ops.trueup.fix_all()
    assert warned() == ["euler-flip"]
    assert "Nothing found" in said("findings")
    listing().scope = "SCENE"
    bpy.ops.trueup.fix(index=0)
    assert warned() == []


def test_a_dismissal_is_saved_honoured_and_can_be_taken_back(tmp_path):
    flipping("Door")
    bpy.ops.trueup.check()
    bpy.ops.trueup.dismiss(index=0)
    assert "Nothing found" in said("findings")
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "door.blend")))
    assert warned() == []
    bpy.ops.trueup.check()
    listing().show_dismissed = True
    assert "Dismissed: 1 warning" in said("findings")
    bpy.ops.trueup.dismiss(index=0, dismissed=False)
    assert warned() == ["euler-flip"]


def test_a_change_of_mode_on_request():
    key(add("Arm"), "rotation_euler", {1: (0, 60, 0), 21: (30, 120, 45)})
    assert warned() == ["gimbal-lock"]
    bpy.ops.trueup.check()
    bpy.ops.trueup.change_mode(index=0, mode="QUATERNION")
    assert warned() == []


def test_a_finding_whose_object_is_gone_is_refused():
    door = flipping("Door")
    bpy.ops.trueup.check()
    bpy.data.objects.remove(door)
    listing().index = 0
    assert "Door is gone" in said("findings")
    with pytest.raises(RuntimeError, match="Check again"):
        bpy.ops.trueup.fix(index=0)


@pytest.mark.parametrize("scope", ["SCENE", "SELECTION"])
def test_a_click_on_a_hidden_bones_finding_keeps_the_panels_full(scope):
    rig = add_rig("Rig")
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 0, 0, 0), 20: (-0.9, 0.3, 0, 0)})
    hidden = rig.data.collections.new("Tweaks")
    hidden.assign(rig.data.bones["Arm"])
    hidden.is_visible, listing().scope = False, scope
    bpy.ops.trueup.check()
    listing().index = 0
    assert "negated" in said("findings")
    assert "Arm" in said("transform")
    assert not hidden.is_visible


def rows():
    checked = last_check(bpy.context)
    return [[checked.findings[index].object for index in group] for group in listed_groups(bpy.context, checked)]


def test_one_cause_is_one_row_whose_findings_can_be_stepped_through():
    for number in range(3):
        flipping(f"Crate {number}")
    bpy.ops.trueup.check()
    assert rows() == [["Crate 0", "Crate 1", "Crate 2"]]
    bpy.ops.trueup.show_finding(index=1)
    assert "2 of 3: Crate 1" in said("findings")
    assert bpy.context.object.name == "Crate 1"


def test_the_most_harmful_comes_first():
    def finding(name, code, severity="warning", size=0):
        return Finding(code, severity, name, None, None, f"{name} is off.", "Mend it.", _size=size)

    findings = [
        finding("Arm", "playback-drift", size=6),
        finding("Bag", "missing-texture"),
        finding("Cap", "rotation-jump", size=30),
        finding("Door", "rotation-jump", "note", size=25),
        finding("Thigh", "rotation-jump", size=180),
        finding("Wall", "non-finite", "error"),
    ]
    show(bpy.context, findings)
    assert rows() == [["Wall"], ["Thigh", "Cap"], ["Bag"], ["Arm"], ["Door"]]


def test_a_whole_row_is_dismissed_and_taken_back_at_once():
    flipping("Door"), flipping("Lid")
    key(add("Wheel"), "rotation_euler", {1: (0, 60, 0), 21: (30, 120, 45)})
    bpy.ops.trueup.check()
    bpy.ops.trueup.dismiss(index=1, whole_group=True)
    assert (rows(), warned()) == ([["Wheel"]], ["gimbal-lock"])
    listing().show_dismissed = True
    bpy.ops.trueup.dismiss(index=0, whole_group=True, dismissed=False)
    assert warned() == ["euler-flip", "euler-flip", "gimbal-lock"]


@pytest.mark.parametrize("earlier_mode", ["POSE", "OBJECT"])
def test_after_a_check_in_edit_mode_tab_goes_back_to_the_earlier_mode(earlier_mode):
    select(rig := add_rig("Rig"))
    bpy.ops.object.mode_set(mode=earlier_mode)
    bpy.ops.object.mode_set(mode="EDIT", toggle=True)
    bpy.ops.trueup.check()
    assert rig.mode == "EDIT"
    bpy.ops.object.mode_set(mode="EDIT", toggle=True)
    assert rig.mode == earlier_mode


@pytest.mark.parametrize("earlier_mode", ["WEIGHT_PAINT", "SCULPT"])
def test_after_an_export_in_edit_mode_tab_goes_back_to_painting(earlier_mode, tmp_path):
    select(mesh := add_mesh("Body"))
    bpy.ops.object.mode_set(mode=earlier_mode)
    bpy.ops.object.mode_set(mode="EDIT", toggle=True)
    bpy.ops.trueup.export_fbx(filepath=str(tmp_path / "body.fbx"))
    bpy.ops.object.mode_set(mode="EDIT", toggle=True)
    assert mesh.mode == earlier_mode
