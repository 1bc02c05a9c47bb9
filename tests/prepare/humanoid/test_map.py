import json

import numpy as np
import pytest

from support.skeletons import STYLES, asset_of, human, nameless, recorded_asset
from trueup.prepare.humanoid import map_humanoid
from trueup.unity_project.human_bones import PARENTS, REQUIRED

BUILDS = [
    {},
    {"droop": 45, "twists": True},
    {"droop": 30, "splits": 1},
    {"splits": 2, "tips": True},
    {"tips": True, "fingers": False},
    {"droop": 75, "fingers": False},
]


def wrong(found, right, humans):
    return {name: (found.get(name), right[name]) for name in humans if found.get(name) != right[name]}


def test_unity_has_55_names_and_requires_15():
    assert (len(PARENTS), len(REQUIRED)) == (55, 15)


@pytest.mark.parametrize("named", [True, False])
def test_the_map_agrees_with_those_that_unity_stored(corpus, named):
    for row in json.loads((corpus / "humanoids.json").read_text())["rows"]:
        asset, right = recorded_asset(row["skeleton"]), row["human"]
        if not named:
            asset, names = nameless(asset)
            right = {name: names[bone] for name, bone in right.items()}
        found = map_humanoid(asset)
        assert not wrong(found.bones, right, REQUIRED), row["path"]
        assert not wrong(found.bones, right, [name for name in right if " " in name]), row["path"]
        assert not found.problems


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("skinned", [True, False])
def test_the_habits_of_well_known_rigs(style, skinned):
    for build in BUILDS:
        rows, right = human(style, **build)
        found = map_humanoid(asset_of(rows, [name for name, *_ in rows[2:] if skinned and "_end" not in name]))
        assert not wrong(found.bones, right, right), build
        assert not found.problems


@pytest.mark.parametrize("style", ["mixamo", "rigify", "biped", "unreal"])
@pytest.mark.parametrize("skinned", [True, False])
def test_names_that_say_nothing(style, skinned):
    for build in BUILDS:
        rows, right = human(style, **build)
        asset, names = nameless(asset_of(rows, [name for name, *_ in rows[2:] if skinned and "_end" not in name]))
        right = {name: names[bone] for name, bone in right.items()}
        assert not wrong(map_humanoid(asset).bones, right, right), build


def test_the_skinned_rig_is_chosen_over_a_control_rig_and_a_prop():
    controls, _ = human("mixamo")
    rows, right = human("rigify", splits=1)
    controls = [(f"c{name}", parent and f"c{parent}", point) for name, parent, point in controls]
    prop = [("Bow", None, (1, 0, 0)), *((f"b{n}", f"b{n - 1}" if n else "Bow", (1, 1 - n / 3, 0)) for n in range(4))]
    found = map_humanoid(asset_of(controls + prop + rows, [name for name, *_ in rows[2:] + prop[1:]]))
    assert not wrong(found.bones, right, right)


def test_a_short_upper_arm_does_not_give_way_to_a_shoulder_beside_it():
    rows, right = human("rigify")
    along = {"DEF-shoulder": 0.27, "DEF-upper_arm": 0.3}
    rows = [(name, parent, (np.sign(x) * along.get(name[:-2], abs(x)), y, z)) for name, parent, (x, y, z) in rows]
    assert not wrong(map_humanoid(asset_of(rows)).bones, right, right)


def test_size_place_and_facing_do_not_matter():
    rows, right = human("maya", droop=40)
    moved = [
        (name, parent, np.multiply(point, (-100, 100, -100)) + np.array([500, 20, 0])) for name, parent, point in rows
    ]
    assert not wrong(map_humanoid(asset_of(moved)).bones, right, right)


def test_a_characters_name_in_every_bone_says_nothing():
    rows, right = human("unreal", twists=True)
    prefixed = [(f"Little_Top_R_{name}", parent and f"Little_Top_R_{parent}", at) for name, parent, at in rows]
    right = {name: f"Little_Top_R_{bone}" for name, bone in right.items()}
    assert not wrong(map_humanoid(asset_of(prefixed)).bones, right, right)


def test_corrections_win_and_the_rest_follows():
    asset = asset_of(human("unreal")[0])
    found = map_humanoid(asset, {"spine": "spine_02", "LeftToes": "", "left_thumb_distal": ""})
    assert [found.bones[name] for name in ("Spine", "Chest", "UpperChest")] == ["spine_02", "spine_04", "spine_05"]
    assert not {"LeftToes", "Left Thumb Distal"} & found.bones.keys()
    assert not found.problems


def test_a_stored_map_is_kept_while_it_fits():
    rows, right = human("unreal")
    stored = {name: right[name] for name in REQUIRED} | {"Spine": "spine_03"}
    assert map_humanoid(asset_of(rows), stored=stored).bones == stored
    assert map_humanoid(asset_of(rows), stored=stored | {"Head": "gone"}).bones["Spine"] == "spine_01"


@pytest.mark.parametrize(
    ("corrections", "words"),
    [
        ({"Head": ""}, "no bone was found for Head"),
        ({"LeftHand": "hand_r", "RightHand": "hand_r"}, "hand_r is both LeftHand and RightHand"),
        ({"Chest": "", "UpperChest": "spine_05"}, "no Chest"),
        ({"Tail": "root"}, "a row for Tail"),
        ({"Head": "skull"}, "no bone of that name"),
    ],
)
def test_a_wrong_correction_is_named(corrections, words):
    problems = map_humanoid(asset_of(human("unreal")[0]), corrections).problems
    assert any(words in problem.message for problem in problems)


def test_what_unity_refuses_is_named():
    rows, _ = human("unreal", fingers=False)

    def messages(rows):
        return " ".join(problem.message for problem in map_humanoid(asset_of(rows)).problems)

    loose = [(name, "Rig" if name == "thigh_l" else parent, point) for name, parent, point in rows]
    assert "thigh_l (LeftUpperLeg) does not hang from pelvis (Hips)" in messages(loose)
    two_trees = [(name, "Rig" if name == "spine_01" else parent, point) for name, parent, point in rows]
    assert "spine_01 (Spine) does not hang from pelvis (Hips)" in messages(two_trees)
    assert "another exported object or bone has that name" in messages([*rows, ("head", None, (0, 0, 0))])
    assert "no exported rig has" in messages(rows[:4])
    assert "no exported rig has" in messages(rows[:1])
    assert "LeftHand" in messages([row for row in rows if row[0] != "hand_l"])


def test_a_foot_that_hangs_from_its_ik_control_is_named():
    rows, _ = human("unreal")
    rows = [(name, "root" if name == "foot_l" else parent, point) for name, parent, point in rows]
    (problem,) = map_humanoid(asset_of(rows)).problems
    assert "foot_l (LeftFoot) does not hang from calf_l" in problem.message


def without(rows, right, cut):
    """The figure without these parts, and without all that hangs from them."""
    gone = {right[name] for name in cut}
    for name, parent, _ in rows:
        gone |= {name} if parent in gone else set()
    return [row for row in rows if row[0] not in gone], {name: bone for name, bone in right.items() if bone not in gone}


@pytest.mark.parametrize(
    "cut",
    [
        ["LeftHand", "RightHand"],
        ["LeftHand"],
        ["LeftFoot", "RightFoot"],
        ["RightFoot"],
        ["LeftHand", "RightHand", "LeftFoot", "RightFoot"],
        ["RightShoulder"],
        ["LeftUpperArm", "RightUpperArm"],
        ["LeftUpperLeg"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("style", STYLES)
def test_a_partial_body_lacks_only_what_it_lacks(style, cut):
    for build in ({"fingers": False}, {"droop": 45, "splits": 1, "fingers": False}):
        rows, right = without(*human(style, **build), cut)
        found = map_humanoid(asset_of(rows, [name for name, *_ in rows[2:]]))
        assert [found.bones.get(name) for name in REQUIRED] == [right.get(name) for name in REQUIRED], build
        (problem,) = found.problems
        assert problem.message.endswith(f"found for {', '.join(name for name in REQUIRED if name not in right)}.")


def test_handless_arms_on_the_chest_do_not_take_the_chest():
    rows, right = without(*human("unreal"), ["LeftHand", "RightHand"])
    rows = [(name, "spine_05" if "upperarm" in name else up, at) for name, up, at in rows if "clavicle" not in name]
    found = map_humanoid(asset_of(rows, [name for name, *_ in rows[2:]])).bones
    assert [found.get(name) for name in REQUIRED] == [right.get(name) for name in REQUIRED]


@pytest.mark.parametrize("cut", [["LeftHand", "RightHand"], ["LeftLowerArm", "RightLowerArm"]], ids=" ".join)
def test_a_partial_body_without_names_is_not_passed_off_as_whole(cut):
    assert map_humanoid(nameless(asset_of(without(*human("mixamo"), cut)[0]))[0]).problems


def test_a_neck_is_no_head():
    assert "Head" not in map_humanoid(asset_of(without(*human("mixamo"), ["Head"])[0])).bones


def test_bones_that_were_extruded_and_never_renamed_still_count():
    rows, right = human("unreal", fingers=False)
    names = {
        f"{new}_{side}": f"{old}_{side}.001" for side in "lr" for new, old in (("hand", "lowerarm"), ("foot", "calf"))
    }
    found = map_humanoid(asset_of([(names.get(name, name), names.get(up, up), at) for name, up, at in rows]))
    assert not wrong(found.bones, {name: names.get(bone, bone) for name, bone in right.items()}, REQUIRED)
