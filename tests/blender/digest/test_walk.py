"""A digest sees every property, whether or not the code knows of it."""

import bpy
import pytest

from support.scenes import add, add_mesh
from support.shader_nodes import new_material
from trueup.blender.digest import Digests

# These keep state from frame to frame, or read other files.
UNKNOWABLE = {"CLOTH", "SOFT_BODY", "FLUID", "OCEAN", "PARTICLE_SYSTEM", "MESH_CACHE"}
ONLY_IN_THE_INTERFACE = {"show_expanded", "is_active", "select", "width", "height", "location", "location_absolute"}


def digest_of(data_block):
    return Digests().of([data_block])


def plain_properties(struct):
    """The switches and single numbers of a struct that can be set."""
    return [
        prop
        for prop in struct.bl_rna.properties
        if prop.type in ("BOOLEAN", "INT", "FLOAT") and not (prop.is_readonly or prop.is_array)
        if prop.identifier not in ONLY_IN_THE_INTERFACE and not prop.identifier.startswith("bl_")
    ]


def unseen_changes(struct, data_block):
    """Change each plain property in turn, and name those whose change leaves the digest as it was."""
    unseen, before = [], digest_of(data_block)
    for prop in plain_properties(struct):
        old = getattr(struct, prop.identifier)
        setattr(struct, prop.identifier, not old if prop.type == "BOOLEAN" else old + 1)
        if getattr(struct, prop.identifier) != old:
            before, earlier = digest_of(data_block), before
            unseen += [prop.identifier] * (before is not None and before == earlier)
    return unseen


def test_every_setting_of_every_modifier_counts(scene):
    without_digest = set()
    for kind in bpy.types.Modifier.bl_rna.properties["type"].enum_items.keys():  # noqa: SIM118
        obj = bpy.data.objects.new(kind, bpy.data.meshes.new(kind))
        if (modifier := obj.modifiers.new(kind, kind)) is None:
            continue
        if digest_of(obj) is None:
            without_digest.add(kind)
        else:
            assert unseen_changes(modifier, obj) == [], kind
    assert without_digest == UNKNOWABLE


@pytest.mark.parametrize("kind", ["TexImage", "TexBrick", "Mix", "MapRange", "Bump", "AmbientOcclusion"])
def test_every_setting_of_a_node_counts(scene, kind):
    material = new_material("Paint", lambda tree: tree.node(kind))
    assert unseen_changes(material.node_tree.nodes[1], material) == []


def test_a_point_among_many_counts_with_its_numbers_and_its_choices(scene):
    curve = bpy.data.curves.new("Cable", "CURVE")
    points = curve.splines.new("BEZIER").bezier_points
    points.add(30)
    digests = [digest_of(curve)]
    for name, value in (("tilt", 1), ("co", (0, 0, 1)), ("handle_left_type", "VECTOR")):
        setattr(points[20], name, value)
        digests.append(digest_of(curve))
    assert len(set(digests) - {None}) == 4


def test_objects_that_refer_to_each_other_have_a_digest_that_covers_both(scene):
    door, hinge = add_mesh("Door"), add("Hinge")
    door["hinge"], hinge["parts"] = hinge, {"door": door}
    before = digest_of(door)
    assert before is not None
    assert digest_of(door) == before
    hinge.empty_display_size = 2
    assert digest_of(door) != before


def test_a_mesh_in_edit_mode_has_no_digest(scene):
    scene.view_layers[0].objects.active = door = add_mesh("Door")
    bpy.ops.object.mode_set(mode="EDIT")
    assert digest_of(door) is None
