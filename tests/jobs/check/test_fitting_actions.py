"""Whom an action that nothing plays is taken to be for."""

import cProfile

import bpy
import pytest

from support.findings import shelve
from support.scenes import add, add_camera, add_mesh, add_rig, key, push_down
from trueup.blender.data.actions import HAS_SLOTS, fitting_actions

pytestmark = pytest.mark.usefixtures("scene")
SLIDE = {1: (0, 0, 0), 9: (1, 0, 0)}


def fitting(**options):
    found = fitting_actions([*bpy.data.objects, *bpy.data.shape_keys], **options)
    return {data_block.name: [action.name for action, _ in actions] for data_block, actions in found.items() if actions}


def shelved(target, name):
    key(target, "location", SLIDE)
    return shelve(target.id_data, name)


def test_bone_keys_go_to_the_rigs_with_most_of_their_bones():
    hero = add_rig("Hero")
    add_rig("Twin")
    add_rig("Lamp", {"Arm": ((0, 0, 0), (0, 0, 1), None)})
    key(hero.pose.bones["Hand"], "location", SLIDE)
    shelved(hero.pose.bones["Arm"], "Wave")
    assert fitting() == {"Hero": ["Wave"], "Twin": ["Wave"]}


def test_what_is_played_or_is_no_clip_does_not_fit():
    rig = add_rig("Rig")
    arm = rig.pose.bones["Arm"]
    key(arm, "location", SLIDE)
    push_down(rig, "Stashed", mute=True)
    arm.constraints.new("ACTION").action = shelved(arm, "Fist")
    shelved(arm, "Orphan").use_fake_user = False
    key(arm, "location", {1: (1, 0, 0)})
    shelve(rig, "Pose").asset_mark()
    assert (fitting(), fitting(with_orphans=True)) == ({}, {"Rig": ["Orphan"]})


@pytest.mark.parametrize("name", ["DoorAction.001", "Door|Open", "Door_Open", *["Open"] * HAS_SLOTS])
def test_transform_keys_go_by_name(name):
    key(add("Lid"), "location", SLIDE)
    shelved(add("Door"), name)
    assert fitting() == {"Door": [name]}


def test_transform_keys_follow_an_object_that_was_renamed():
    key(add_camera("Camera"), "location", SLIDE)
    shelved(door := add("Cube"), "Open")
    door.name = "Door"
    assert fitting() == {"Door": ["Open"]}


def test_shape_keys_of_the_same_name_on_another_mesh_are_not_its():
    for name in ("Face", "Flag"):
        mesh = add_mesh(name)
        mesh.shape_key_add()
        shape = mesh.shape_key_add()
        shape.id_data.name = f"{name}Shapes"
    key(shape, "value", {1: 0, 9: 1})
    shelve(shape.id_data, "FlagShapesAction")
    assert fitting() == {"FlagShapes": ["FlagShapesAction"]}


def test_the_work_grows_in_step_with_objects_and_actions():
    def calls_with_more(count):
        for _ in range(count):
            shelved(add("Crate"), "Slide")
        with cProfile.Profile() as profile:
            fitting()
        return sum(entry.callcount for entry in profile.getstats())

    assert calls_with_more(20) * 4.4 > calls_with_more(60)
