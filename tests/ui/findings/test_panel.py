import bpy
import pytest
from mathutils import Matrix

from support.findings import about_z, warned
from support.panels import said
from support.scenes import add, add_mesh, add_rig, key, save, select
from trueup.ui.findings.panel import listed_groups
from trueup.ui.findings.rows import last_check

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


def test_fixes_on_request():
    key(add("Arm"), "rotation_euler", {1: (0, 60, 0), 21: (30, 120, 45)})
    child = add_mesh("Child", parent=add("Parent"), degrees=(0, 0, 45))
    child.matrix_parent_inverse = Matrix.Diagonal((2, 1, 1, 1))
    assert warned() == ["gimbal-lock", "shear"]
    bpy.ops.trueup.check()
    bpy.ops.trueup.fix(index=1)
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


def test_one_cause_is_one_line_whose_findings_can_be_stepped_through():
    for number in range(5):
        add_mesh(f"Crate {number}", scale=(2, 2, 2))
    flipping("Door")
    bpy.ops.trueup.check()
    assert list(listed_groups(bpy.context, last_check(bpy.context)).values()) == [[0], [1, 2, 3, 4, 5]]
    bpy.ops.trueup.show_finding(index=3)
    assert "3 of 5: Crate 2" in said("findings")
    assert bpy.context.object.name == "Crate 2"
