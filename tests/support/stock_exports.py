"""Compares a route with the file that Blender's own exporter writes for the open scene."""

import json

import bpy
import numpy as np

from trueup import api
from trueup.jobs.inspect_fbx import inspect_fbx

from .rotations import degrees_apart

# For `blend`, how Unity calls Blender's exporter.
FBX_OPTIONS = {
    "fbx": {},
    "blend": {
        "apply_scale_options": "FBX_SCALE_ALL",
        "bake_anim_use_nla_strips": False,
        "bake_anim_use_all_actions": False,
    },
}


def stock_fbx(folder, route):
    bpy.ops.export_scene.fbx(filepath=str(folder / "stock.fbx"), **FBX_OPTIONS[route])
    return folder / "stock.fbx"


def written_fbx(folder, route):
    """Unity's local position, rotation and scale of each node, by its whole path."""
    nodes = inspect_fbx(stock_fbx(folder, route), {"preserve_hierarchy": True}).nodes
    return {node.path: (node.local_position, node.local_rotation, node.local_scale) for node in nodes}


def written_gltf(folder, **options):
    """As `written_fbx`."""
    path = folder / "stock.gltf"
    bpy.ops.export_scene.gltf(filepath=str(path), export_format="GLTF_SEPARATE", use_active_scene=True, **options)
    document = json.loads(path.read_text(encoding="utf-8"))
    written, pending = {}, [("", index) for index in document["scenes"][0].get("nodes", ())]
    while pending:
        above, index = pending.pop()
        node = document["nodes"][index]
        written[above + node["name"]] = (
            np.multiply(node.get("translation", (0, 0, 0)), (-1, 1, 1)),
            np.multiply(node.get("rotation", (0, 0, 0, 1)), (1, -1, -1, 1)),
            node.get("scale", (1, 1, 1)),
        )
        pending += [(f"{above}{node['name']}/", child) for child in node.get("children", ())]
    return written


def inspected(route, **options):
    """The route's nodes by their whole paths, in which a lone root has its name too."""
    nodes = api.inspect(route=route, **options).nodes
    root = next((node.name for node in nodes if not node.path), None)
    return {"/".join(filter(None, (root, node.path))): node for node in nodes}


def mismatches(nodes, written):
    """For each path at which the file has something else, both sets of values."""
    wrong = {}
    for path, node in nodes.items():
        ours, theirs = (node.local_position, node.local_rotation, node.local_scale), written.get(path)
        if not (
            theirs
            and np.allclose([ours[0], ours[2]], [theirs[0], theirs[2]], 5e-4, 5e-4)
            and degrees_apart(ours[1], theirs[1]) < 0.05
        ):
            wrong[path] = ours, theirs
    return wrong
