"""Children keep their parents, and show whether or not those do. The proof compares parents too."""

import bpy
import pytest

from support.exports import export_and_judge, problems
from support.fbx_edits import spoil_before_proof
from support.kits import nodes_in
from support.scenes import add, add_mesh, add_rig, add_skin, key
from trueup import api


@pytest.mark.parametrize("kind", ["VERTEX", "VERTEX_3"])
def test_a_vertex_parented_child_keeps_its_parent(scene, path, kind):
    scene.frame_end = 6
    carrier = add_mesh("Carrier", location=(1, 0, 0), scale=(2, 2, 2))
    key(carrier, "rotation_euler", {1: (0, 0, 0), 6: (0, 30, 90)})
    add_mesh("Rider", parent=carrier, parent_type=kind, parent_vertices=(0, 1, 2), degrees=(0, 30, 0))
    assert export_and_judge(path, (3, 6))["poses"][0]["Rider"]["parent"] == "Carrier"


def test_a_vertex_parented_child_stays_where_the_old_file_has_it(path):
    carrier = add_mesh("Carrier")
    add_mesh("Old", parent=carrier, parent_type="VERTEX")
    bpy.ops.export_scene.fbx(filepath=str(path))
    add_mesh("New", parent=carrier, parent_type="VERTEX")
    assert not problems(api.export(path, match=True))
    assert {name: node["parent"] for name, node in nodes_in(path).items()} == {
        "Carrier": None,
        "Old": None,
        "New": "Carrier",
    }


def test_a_disabled_rig_or_empty_does_not_hide_what_hangs_from_it(path):
    rig = add_rig("Rig")
    add_skin("Body", rig)
    add_mesh("Sword", parent=add("Grip", parent=rig, parent_type="BONE", parent_bone="Hand", hide_viewport=True))
    add_mesh("Collider", parent=rig, hide_viewport=True)
    rig.hide_viewport = True
    assert not problems(api.export(path))
    assert [name for name, node in nodes_in(path).items() if not node["visible"]] == ["Collider"]


def test_the_children_of_a_disabled_mesh_do_not_inherit_that(path):
    add_mesh("Lid", parent=add_mesh("Box", parent=add_mesh("Collider", hide_viewport=True))), add_mesh("Other")
    api.export(path)
    flags = {name: (node["visible"], node["inherits_visibility"]) for name, node in nodes_in(path).items()}
    assert flags == {"Collider": (False, True), "Box": (True, False), "Lid": (True, False), "Other": (True, True)}


def hang(child, parent):
    """Changes a file's connection. The nodes all stand at the origin, so no place shows it."""

    def change(root):
        below, above = (root.named(b"Model", name).values[0] if name else 0 for name in (child, parent))
        next(link for link in root.all(b"C") if link.values[1] == below).values[2] = above

    return change


@pytest.mark.parametrize(
    ("child", "parent", "reason"),
    [
        ("Wheel", None, "it hangs from nothing there, and from Car in Blender"),
        ("Wheel", "Road", "it hangs from Road there, and from Car in Blender"),
        ("Road", "Car", "it hangs from Car there, and from nothing in Blender"),
        ("Rider", None, "it hangs from nothing there, and from Car in Blender"),
    ],
)
def test_the_proof_sees_a_wrong_parent_that_moves_nothing(path, monkeypatch, child, parent, reason):
    car = add_mesh("Car")
    (axle := add("Axle", parent=car))["trueup_leave_out"] = True
    add_mesh("Wheel", parent=axle), add_mesh("Rider", parent=car, parent_type="VERTEX"), add_mesh("Road")
    assert not problems(api.export(path.with_stem("right")))
    spoil_before_proof(monkeypatch, hang(child, parent))
    assert problems(api.export(path)) == [f"{child} is not in the file as Blender shows it: {reason}."]
