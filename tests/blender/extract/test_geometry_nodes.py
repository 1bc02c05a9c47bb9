"""What geometry nodes make: UVs in vector attributes, and the names and the parent of instances."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.exports import problems
from support.judges import read_with_ufbx
from support.scenes import add_mesh, instance_on_a_line
from trueup import api


def grid_that_stores_uvs(name, domain="CORNER", data_type="FLOAT_VECTOR"):
    """A grid from −0.5 to 0.5, whose UVs run from 0 to 1."""
    tree = bpy.data.node_groups.new("Grid", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    grid, store, paint = map(
        tree.nodes.new, ("GeometryNodeMeshGrid", "GeometryNodeStoreNamedAttribute", "GeometryNodeSetMaterial")
    )
    store.data_type, store.domain, store.inputs["Name"].default_value = data_type, domain, name
    tree.links.new(grid.outputs["Mesh"], store.inputs["Geometry"])
    tree.links.new(grid.outputs["UV Map"], store.inputs["Value"])
    tree.links.new(store.outputs[0], paint.inputs[0])
    tree.links.new(paint.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    (ground := add_mesh("Ground")).modifiers.new("Grid", "NODES").node_group = tree
    return ground, paint.inputs["Material"]


def nodes(path):
    return read_with_ufbx(path)["poses"][0]


@pytest.mark.parametrize(
    ("domain", "data_type", "options"),
    [
        ("CORNER", "FLOAT_VECTOR", {}),
        ("POINT", "FLOAT_VECTOR", {"use_tspace": True}),
        ("POINT", "FLOAT2", {}),
    ],
)
def test_uvs_in_a_vector_attribute_arrive(path, domain, data_type, options):
    ground, _ = grid_that_stores_uvs("UVMap", domain, data_type)
    assert not problems(api.export(path, **options))
    mesh = ground.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    wanted = np.array([mesh.vertices[corner.vertex_index].co[:2] for corner in mesh.loops]) + 0.5
    written = nodes(path)["Ground"]
    assert_allclose(written["uvs"]["UVMap"], wanted, atol=1e-6)
    if options:
        assert_allclose(written["tangents"], [(1, 0, 0)] * len(wanted), atol=1e-4)


def test_an_attribute_of_another_name_counts_once_it_places_an_image(path):
    _, slot = grid_that_stores_uvs("louvre")
    api.export(path)
    assert nodes(path)["Ground"]["uvs"] == {}
    slot.default_value = material = bpy.data.materials.new("Wood")
    material.use_nodes = True
    tree = material.node_tree
    attribute, texture = map(tree.nodes.new, ("ShaderNodeAttribute", "ShaderNodeTexImage"))
    attribute.attribute_name, texture.image = "louvre", bpy.data.images.new("Grain", 8, 8)
    texture.image.generated_type = "UV_GRID"
    tree.links.new(attribute.outputs["Vector"], texture.inputs["Vector"])
    tree.links.new(texture.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    assert [found.message for found in api.export(path).findings if found.severity != "note"] == []
    assert list(nodes(path)["Ground"]["uvs"]) == ["louvre"]


def test_instances_get_plain_unique_names_below_an_empty(path):
    instance_on_a_line(add_mesh("Fence"), add_mesh("Post"))
    add_mesh("Fence_Post_1")
    for _ in range(2):
        assert not problems(api.export(path))
        written = nodes(path)
        below = [name for name, node in written.items() if node["parent"] == "Fence"]
        assert below == ["Fence_Post_0", "Fence_Post_1_", "Fence_Post_2"]
        assert "vertices" not in written["Fence"]


def test_an_existing_file_keeps_its_names_and_its_empty_mesh(path, monkeypatch):
    instance_on_a_line(add_mesh("Fence"), add_mesh("Post"))
    with monkeypatch.context() as as_earlier_releases:
        as_earlier_releases.setattr("trueup.blender.scope.instances.Instances._gets_plain_names", lambda *_: False)
        as_earlier_releases.setattr("trueup.blender.extract.objects.has_nodes", lambda _: False)
        api.export(path)
    before = path.read_bytes()
    assert b"Fence|Post|Dupli|" in before
    assert not problems(api.export(path))
    assert path.read_bytes() == before


def test_vertices_that_appear_later_on_the_parent_are_not_lost_in_silence(scene, path):
    scene.frame_end = 3
    instance_on_a_line(fence := add_mesh("Fence"), None)
    tree = fence.modifiers[0].node_group
    line, join = map(tree.nodes.new, ("GeometryNodeMeshLine", "GeometryNodeJoinGeometry"))
    line.inputs[0].driver_add("default_value").driver.expression = "frame - 1"
    output = tree.nodes["Group Output"].inputs[0]
    for source in (output.links[0].from_socket, line.outputs[0]):
        tree.links.new(source, join.inputs[0])
    tree.links.new(join.outputs[0], output)
    assert any("vertices on some frames" in message for message in problems(api.export(path, clips="scene")))
