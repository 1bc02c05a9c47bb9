"""Cutters, metarigs and the start-up camera and light are left out unasked, and listed."""

import bpy
import pytest
from numpy.testing import assert_allclose

from support.exports import problems, shown
from support.kits import add_collection, add_cutter, add_instance, nodes_in, with_code
from support.scenes import add, add_light, add_mesh, add_rig, add_skin, drive, key, select
from trueup import api


def exported(path, **options):
    """The names of the nodes in the file, and of what was left out."""
    result = api.export(path, **options)
    assert not problems(result)
    return set(nodes_in(path)), {item.name for item in result.left_out}


def paint(obj):
    obj.data.materials.append(bpy.data.materials.new("Steel"))
    return obj


@pytest.fixture
def start_up(path):
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    bpy.context.scene.frame_end = 3
    return bpy.data.objects


def test_helpers_are_left_out_and_listed_with_no_finding(start_up, path):
    wall, source, cutters = add_mesh("Wall"), bpy.data.collections.new("Source"), add_collection("Cutters")
    add_cutter("Wire", wall)
    add_cutter("Hidden", wall, display_type="TEXTURED").hide_set(True)
    paint(add_cutter("Unrendered", wall, display_type="TEXTURED", hide_render=True))
    add_cutter("Unpainted", paint(add_mesh("Beam")), display_type="TEXTURED")
    add_mesh("Grouped", collection=cutters, display_type="BOUNDS", location=(9, 0, 0))
    by_collection = wall.modifiers.new("Group", "BOOLEAN")
    by_collection.operand_type, by_collection.collection = "COLLECTION", cutters
    add_cutter("Inner", add_mesh("Post", collection=source), collection=source), add_instance("Fence", source)
    add_rig("metarig"), add_skin("Body", add_rig("rig"))
    result = api.export(path)
    assert not [finding for finding in result.findings if finding.severity != "note"]
    gone = {"Wire", "Hidden", "Unrendered", "Unpainted", "Grouped", "Inner", "metarig", "Camera", "Light"}
    assert {item.name for item in result.left_out} == gone
    nodes = nodes_in(path)
    assert nodes.keys() == {"Cube", "Wall", "Beam", "Fence", "Fence|Post|Dupli|", "rig", "Body", "Hip", "Arm", "Hand"}
    assert nodes.keys() == {node.name for node in api.inspect().nodes}
    assert_allclose(nodes["Wall"]["vertices"], shown()["Wall"][0], atol=1e-5)


def test_ordinary_work_is_written_with_no_warning(scene, path):
    scene.frame_end = 5
    wall = add_mesh("Wall")
    paint(add_cutter("Pipe", wall, display_type="TEXTURED"))
    add_cutter("Statue", add_mesh("Mould"), display_type="TEXTURED")
    add_mesh("Magazine", hide_render=True), add_light("Studio", hide_render=True)
    add_skin("Body", add_rig("metarig"))
    key(add_rig("metarig keyed", {"Root": ((0, 0, 0), (0, 0, 1), None)}), "location", {1: (0, 0, 0), 5: (1, 0, 0)})
    result = api.export(path)
    assert not with_code(result, "helper-exported")
    assert not result.left_out
    assert nodes_in(path).keys() >= set(scene.objects.keys())


USES = {
    "keyed": lambda obj: key(obj, "scale", {1: (1, 1, 1), 3: (2, 2, 2)}),
    "keyed data": lambda obj: key(obj.data, "lens" if obj.type == "CAMERA" else "shadow_soft_size", {1: 50}),
    "moved": lambda obj: setattr(obj, "location", (0, -5, 1)),
    "renamed": lambda obj: setattr(obj, "name", f"Main {obj.name}"),
    "adjusted": lambda obj: setattr(obj.data, "lens" if obj.type == "CAMERA" else "energy", 20),
    "parent": lambda obj: add(f"Below {obj.name}", parent=obj),
    "child": lambda obj: setattr(obj, "parent", bpy.data.objects["Cube"]),
    "target": lambda obj: setattr(bpy.data.objects["Cube"].constraints.new("DAMPED_TRACK"), "target", obj),
    "driving": lambda obj: drive(add(f"By {obj.name}"), "location", 0, "x", x=(obj, "location.x")),
}


@pytest.mark.parametrize("use", USES)
def test_a_start_up_camera_or_light_that_is_used_stays(start_up, path, use):
    both = start_up["Camera"], start_up["Light"]
    for obj in both:
        USES[use](obj)
    names, left_out = exported(path)
    assert names >= {obj.name for obj in both}
    assert not left_out


def test_what_the_artist_chose_stays(start_up, path):
    cutter = add_cutter("Cutter", start_up["Cube"], collection=add_collection("Cutters"))
    select(start_up["Cube"], start_up["Camera"], cutter)
    assert exported(path, selection=True) == ({"Cube", "Camera", "Cutter"}, set())
    assert exported(path.with_stem("cutters"), collection="Cutters") == ({"Cutter"}, set())
    assert exported(path.with_stem("rest"), collection="Collection") == ({"Cube"}, {"Camera", "Light"})


def test_what_the_old_file_holds_stays(start_up, path):
    source = bpy.data.collections.new("Source")
    add_cutter("Inner", add_mesh("Post", collection=source), collection=source), add_instance("Fence", source)
    add_cutter("Old", start_up["Cube"])
    bpy.ops.export_scene.fbx(filepath=str(path))
    before = set(nodes_in(path))
    add_cutter("New", start_up["Cube"])
    assert exported(path, match=True) == (before, {"New"})
    assert before >= {"Camera", "Light", "Old"}
    (finding,) = with_code(api.export(path, match=True), "helper-exported")
    assert (finding.object, finding._remedy) == ("Old", "leave-out")
