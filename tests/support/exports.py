"""Judges an export by ufbx against Blender's dependency graph."""

import bpy
import numpy as np
from numpy.testing import assert_allclose

from trueup import api
from trueup.jobs.inspect_fbx import inspect_fbx

from .judges import assert_same_nodes, read_with_ufbx
from .scenes import state

Y_UP = {"-Y": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]), "+Y": np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]])}


def shown(forward="-Y"):
    """World vertices and corner normals of each mesh by name, in the file's axes and in metres."""
    depsgraph, meshes = bpy.context.evaluated_depsgraph_get(), {}
    for obj in (obj for obj in depsgraph.objects if obj.type in ("MESH", "FONT", "CURVE")):
        mesh, world = obj.to_mesh(), np.array(obj.matrix_world, dtype=float)
        points = np.reshape([vertex.co for vertex in mesh.vertices], (-1, 3)) @ world[:3, :3].T + world[:3, 3]
        normals = np.reshape([normal.vector for normal in mesh.corner_normals], (-1, 3))
        metres = bpy.context.scene.unit_settings.scale_length
        meshes[obj.name] = points @ Y_UP[forward].T * metres, normals @ Y_UP[forward].T
    return meshes


def problems(result):
    return [finding.message for finding in result.findings if finding.code in ("export-mismatch", "deform-differs")]


def export_and_judge(path, frames=(), **options):
    """Returns what ufbx read. `frames` are sampled beside the first."""
    scene, before, options = bpy.context.scene, state(), {"clips": "scene"} | options
    result = api.export(path, **options)
    assert state() == before
    assert not problems(result), problems(result)
    assert result.proofs[0].millimetres < 0.1
    assert_same_nodes(inspect_fbx(path, {}).nodes, api.inspect(**options).nodes)

    frames = (scene.frame_start, *frames)
    rate = scene.render.fps / scene.render.fps_base
    read = read_with_ufbx(path, [(scene.name, (frame - scene.frame_start) / rate) for frame in frames])
    assert read["metres"] == 1
    for frame, pose in zip(frames, read["poses"], strict=True):
        scene.frame_set(frame)
        for name, (points, normals) in shown(options.get("forward", "-Y")).items():
            assert_allclose(
                np.reshape(pose[name]["vertices"], (-1, 3)), points, atol=1e-4, err_msg=f"{name} at {frame}"
            )
            obj = scene.objects[name]
            deforms = obj.find_armature() or getattr(obj.data, "shape_keys", None)
            if not deforms and not options.get("use_triangles"):
                assert_allclose(np.reshape(pose[name]["normals"], (-1, 3)), normals, atol=2e-3, err_msg=name)
    return read
