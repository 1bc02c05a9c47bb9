"""`unbaked-simulation`, and that a check leaves a simulation as it is."""

from itertools import pairwise

import bpy
import numpy as np
import pytest

from support.findings import of_code, warned
from support.scenes import add, add_mesh, drive, select
from trueup import api

pytestmark = pytest.mark.usefixtures("scene")


def rigid_body(obj):
    select(obj)
    bpy.ops.rigidbody.object_add()


def particles(obj):
    settings = obj.modifiers.new("Sparks", "PARTICLE_SYSTEM").particle_system.settings
    settings.count, settings.render_type, settings.instance_object = 3, "OBJECT", add_mesh("Spark")


def simulation_nodes(obj):
    tree = bpy.data.node_groups.new("Simulation", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeSimulationInput", "GeometryNodeSimulationOutput", "NodeGroupOutput")
    nodes = [tree.nodes.new(kind) for kind in kinds]
    nodes[1].pair_with_output(nodes[2])
    for before, after in pairwise(nodes):
        tree.links.new(before.outputs["Geometry"], after.inputs["Geometry"])
    obj.modifiers.new("Nodes", "NODES").node_group = tree


SIMULATIONS = {
    "rigid body": rigid_body,
    "cloth": lambda obj: obj.modifiers.new("Cloth", "CLOTH"),
    "soft body": lambda obj: obj.modifiers.new("Soft", "SOFT_BODY"),
    "particles": particles,
    "simulation nodes": simulation_nodes,
}


@pytest.mark.parametrize("kind", SIMULATIONS)
def test_an_unbaked_simulation_warns_until_it_is_baked(scene, kind, tmp_path):
    scene.frame_end = 5
    SIMULATIONS[kind](obj := add_mesh("Thing"))
    (finding,) = of_code("unbaked-simulation")
    assert (finding.object, kind in finding.message) == ("Thing", True)
    if kind == "simulation nodes":
        modifier = obj.modifiers[0]
        modifier.bake_directory = str(tmp_path / "bake")
        if hasattr(modifier, "bake_target"):
            modifier.bake_target = "DISK"
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
        select(obj)
        bpy.ops.object.simulation_nodes_cache_bake()
    else:
        bpy.ops.ptcache.bake_all()
    assert warned() == []


def test_what_does_not_reach_the_file_does_not_warn(scene, tmp_path):
    scene.frame_end = 3
    rigid_body(ground := add_mesh("Ground"))
    ground.rigid_body.type = "PASSIVE"
    add_mesh("Smoke").modifiers.new("Halos", "PARTICLE_SYSTEM")
    assert warned() == []
    rigid_body(ball := add_mesh("Ball"))
    for chosen, expected in ((ground, False), (add_mesh("Hat", parent=ball), True)):
        select(chosen)
        findings = api.export(tmp_path / "out.fbx", selection=True).findings
        assert any(finding.code == "unbaked-simulation" for finding in findings) == expected


@pytest.mark.parametrize("kind", ["rigid body", "cloth", "soft body"])
@pytest.mark.parametrize("played", [1, 6])
def test_a_check_leaves_the_cache_as_it_is(scene, kind, played):
    def play(with_a_check):
        bpy.ops.wm.read_homefile(use_empty=True)
        scene = bpy.context.scene
        scene.frame_end = 12
        SIMULATIONS[kind](obj := add_mesh("Thing"))
        drive(add("Fan"), "rotation_euler", 2, "frame * 4")
        seen = []
        for frame in [*range(1, played + 1), None, *range(1, 13)]:
            if frame:
                scene.frame_set(frame)
            elif with_a_check:
                assert warned() == ["fast-spin", "unbaked-simulation"]
            evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
            cache = (scene.rigidbody_world or obj.modifiers[0]).point_cache
            seen.append(((evaluated.matrix_world @ evaluated.data.vertices[0].co).z, cache.info))
        return zip(*seen, strict=True)

    (heights, caches), (checked_heights, checked_caches) = play(False), play(True)
    assert heights[-1] < -0.01
    np.testing.assert_allclose(checked_heights, heights, atol=1e-4)
    assert checked_caches == caches
