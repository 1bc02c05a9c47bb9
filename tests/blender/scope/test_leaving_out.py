"""`skip`, and the switch on objects and collections."""

import bpy
import pytest
from numpy.testing import assert_allclose

from support.exports import problems, shown
from support.kits import add_collection, add_cutter, add_instance, nodes_in, with_code
from support.scenes import add, add_camera, add_light, add_mesh, add_rig, instance_on_a_line
from trueup import api

LEAVE_OUT = "trueup_leave_out"


def exported(path, **options):
    """The names of the nodes in the file, and of what was left out."""
    result = api.export(path, **options)
    assert not problems(result)
    return set(nodes_in(path)), {item.name for item in result.left_out}


@pytest.mark.parametrize(
    ("skip", "gone"),
    [
        ("", set()),
        ("hidden", {"Eye"}),
        ("unrendered", {"Draft", "InDrafts"}),
        ("cameras", {"Camera"}),
        ("Lights, empties", {"Lamp", "Marker"}),
    ],
)
def test_skip_leaves_out_its_kinds_and_names_them(path, skip, gone):
    drafts = add_collection("Drafts")
    drafts.hide_render = True
    add_mesh("Eye").hide_set(True)
    add_mesh("Draft", hide_render=True), add_mesh("InDrafts", collection=drafts), add_mesh("Wall")
    add_camera("Camera"), add_light("Lamp"), add("Marker")
    assert exported(path, skip=skip) == (set(bpy.data.objects.keys()) - gone, gone)


@pytest.mark.parametrize("way", ["object", "collection", "skip"])
def test_what_is_left_out_still_cuts_and_still_leads(path, way):
    helpers, wall, door = add_collection("Helpers"), add_mesh("Wall"), add_mesh("Door")
    cutter = add_cutter("Cutter", wall, collection=helpers, hide_render=True)
    door.constraints.new("COPY_LOCATION").target = cutter
    if way != "skip":
        (cutter if way == "object" else helpers)[LEAVE_OUT] = True
    assert exported(path, skip="unrendered" * (way == "skip")) == ({"Wall", "Door"}, {"Cutter"})
    assert len(shown()["Wall"][0]) > 4
    for name, node in nodes_in(path).items():
        assert_allclose(node["vertices"], shown()[name][0].reshape(len(node["vertices"]), -1).squeeze(), atol=1e-5)


def test_a_left_out_library_is_still_instanced_but_not_its_helpers(path):
    library = add_collection("Library")
    house, bush = add_collection("House", library), add_collection("Bush", library)
    add_mesh("Leaves", collection=bush)
    add_mesh("Disabled", collection=house, hide_viewport=True)
    add_cutter("Cutter", add_mesh("Wall", collection=house), collection=house)[LEAVE_OUT] = True
    add_instance("Unwanted", bush, collection=house)[LEAVE_OUT] = True
    add_instance("Wanted", bush, collection=house), add_light("Lamp", collection=house)
    add_mesh("Sketch", collection=(sketches := add_collection("Sketches", house)))
    add_instance("Placed", house)
    library[LEAVE_OUT] = house[LEAVE_OUT] = sketches[LEAVE_OUT] = True
    result = api.export(path, skip="lights")
    assert not problems(result)
    assert sorted(name.split("|")[1] for name in nodes_in(path) if "|" in name) == [
        "Disabled",
        "Leaves",
        "Wall",
        "Wanted",
    ]
    assert {item.name for item in result.left_out if item.kind == "instance"} == {
        "Cutter",
        "Unwanted",
        "Lamp",
        "Sketch",
    }


def test_a_left_out_source_is_still_scattered(path):
    (rock := add_mesh("Rock"))[LEAVE_OUT] = True
    instance_on_a_line(add_mesh("Ground"), rock)
    names, left_out = exported(path)
    assert (len(names), left_out) == (4, {"Rock"})


def test_a_repeated_name_is_found_by_the_check_and_once_by_the_export(path):
    add_rig("Rig"), add_mesh("Hand")
    assert [finding.object for finding in with_code(api.check(), "duplicate-name")] == ["Hand"]
    assert len(with_code(api.export(path), "duplicate-name")) == 1
    assert not with_code(api.check(split="object"), "duplicate-name")
