import bpy
import pytest

from support.panels import said
from support.scenes import add_rig, state
from trueup import api

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture
def rig(scene):
    spine = {"Hips": 1, "Spine": 1.1, "Chest": 1.3, "Neck": 1.5, "Head": 1.6}
    bones, lines = {}, [(None, {name: (0, 0, z) for name, z in spine.items()})]
    for side, x in (("L", 1), ("R", -1)):
        leg = {f"{name}.{side}": (x / 10, 0, z) for name, z in (("Thigh", 0.95), ("Shin", 0.5), ("Foot", 0.1))}
        arm = {f"{name}.{side}": (x * out, 0, 1.45) for name, out in (("Arm", 0.2), ("Forearm", 0.5), ("Hand", 0.75))}
        lines += [("Hips", leg), ("Chest", arm)]
    for parent, heads in lines:
        for (name, (x, y, z)), above in zip(heads.items(), [parent, *heads], strict=False):
            bones[name] = (x, y, z), (x, y - 0.1, z), above
    return add_rig("Hero", bones)


def problems(result):
    return [finding.message for finding in result.findings if finding.code == "humanoid"]


def test_the_preset_shows_the_map(scene, rig):
    before = state()
    bpy.ops.trueup.use_preset(preset="Humanoid")
    assert "17 bones: all that Unity needs" in said("humanoid")
    assert (scene.trueup_humanoid.LeftLowerArm, problems(api.check())) == ("Forearm.L", [])
    del scene["trueup_settings"]
    assert state() == before


def test_a_correction_shows_at_once_and_reaches_check_and_export(scene, rig, tmp_path):
    bpy.ops.trueup.use_preset(preset="Humanoid")
    scene.trueup_humanoid.LeftHand = ""
    (problem,) = problems(api.check())
    assert "LeftHand" in problem
    assert problem in said("humanoid")
    assert problems(api.export(tmp_path / "hero.fbx")) == [problem]
    bpy.ops.trueup.drop_correction(human="LeftHand")
    assert scene.trueup_humanoid.LeftHand == "Hand.L"


def test_the_map_gives_no_verdict_on_a_rig_that_changed(scene, rig):
    bpy.ops.trueup.use_preset(preset="Humanoid")
    rig.pose.bones["Head"].location.x = 1
    assert "Out of Date" not in said("humanoid")
    rig.data.bones["Head"].name = "Skull"
    assert "Out of Date" in said("humanoid")
    bpy.ops.trueup.map_humanoid()
    assert scene.trueup_humanoid.Head == "Skull"


def test_characters_in_files_of_their_own_do_not_clash(scene, rig):
    scene.collection.objects.link(rig.copy())
    assert problems(api.check(rig="humanoid"))
    assert not problems(api.check(rig="humanoid", split="object"))
