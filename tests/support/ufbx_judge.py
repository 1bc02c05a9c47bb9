"""Prints what ufbx reads from an FBX as JSON. It runs as its own process, since ufbx crashes easily.

Arguments: the file, and a JSON list of [take name or null, seconds from the take's start].
"""

import json
import os
import sys

import numpy as np
import ufbx

held = []


def hold(value):
    """ufbx frees an element as soon as Python lets go of it."""
    held.append(value)
    return value


def each(sequence):
    return [hold(item) for item in hold(sequence)]


def matrix(value):
    return np.vstack([np.array([list(column) for column in value]).T, (0, 0, 0, 1)])


def composed(local):
    """ufbx's own transform_to_matrix crashes."""
    w, along, scaled = local.rotation.w, list(local.rotation)[:3], np.diag(list(local.scale))
    axes = scaled + 2 * np.cross(along, np.cross(along, scaled) + w * scaled)
    return matrix([*axes, local.translation])


def vectors(sequence, width=3):
    return np.array([list(vector) for vector in each(sequence)], dtype=float).reshape(-1, width)


def per_corner(attribute, width=3):
    hold(attribute)
    return vectors(attribute.values, width)[each(attribute.indices)] if attribute.exists else np.zeros((0, 3))


def pose(scene, animation, seconds):
    nodes = {}
    for node in sorted(each(scene.nodes), key=lambda node: node.node_depth):
        local = ufbx.evaluate_transform(animation, node, seconds) if animation else node.local_transform
        above = nodes[hold(node.parent).typed_id]["world"] if not node.is_root else np.eye(4)
        nodes[node.typed_id] = {"node": node, "local": local, "world": above @ composed(local)}
    return [describe(entry, nodes, animation, seconds) for entry in nodes.values() if not entry["node"].is_root]


def path_of(node):
    return node.name if hold(node.parent).is_root else f"{path_of(hold(node.parent))}/{node.name}"


def describe(entry, nodes, animation, seconds):
    node, world = entry["node"], entry["world"]
    found = {
        "name": node.name,
        "parent": hold(node.parent).name or None,
        "path": path_of(node),
        "visible": node.visible,
        "inherits_visibility": bool(hold(node.props).find_int("Visibility Inheritance", 1)),
        "translation": list(entry["local"].translation),
        "rotation": list(entry["local"].rotation),
        "scale": list(entry["local"].scale),
        "world": world.tolist(),
    }
    if (camera := hold(node.camera)) is not None:
        view = list(camera.field_of_view_deg)
        found["camera"] = {"lens": camera.focal_length_mm, "range": [camera.near_plane, camera.far_plane], "view": view}
    if (mesh := hold(node.mesh)) is None:
        return found
    points, shapes, shape_normals, binds = vectors(mesh.vertices), [], [], {}
    for deformer in each(mesh.blend_deformers):
        for channel in each(deformer.channels):
            weight = ufbx.evaluate_blend_weight(animation, channel, seconds) if animation else channel.weight
            shape = hold(channel.target_shape)
            points[each(shape.offset_vertices)] += weight * vectors(shape.position_offsets)
            shapes.append(channel.name)
            shape_normals.append(vectors(shape.normal_offsets).tolist())
    points = np.column_stack([points, np.ones(len(points))])
    placed = np.zeros_like(points)
    for skin in each(mesh.skin_deformers):
        for cluster in each(skin.clusters):
            moved = nodes[hold(cluster.bone_node).typed_id]["world"] @ matrix(cluster.geometry_to_bone)
            rows = each(cluster.vertices)
            binds[hold(cluster.bone_node).name] = matrix(cluster.bind_to_world).tolist()
            placed[rows] += np.array(each(cluster.weights)).reshape(-1, 1) * (points[rows] @ moved.T)
    return found | {
        "vertices": (placed if len(mesh.skin_deformers) else points @ world.T)[:, :3].tolist(),
        "normals": per_corner(mesh.vertex_normal).tolist(),
        "tangents": per_corner(mesh.vertex_tangent).tolist(),
        "binormals": per_corner(mesh.vertex_bitangent).tolist(),
        "uvs": {layer.name: per_corner(layer.vertex_uv, 2).tolist() for layer in each(mesh.uv_sets)},
        "colours": {layer.name: per_corner(layer.vertex_color, 4).tolist() for layer in each(mesh.color_sets)},
        "smooth_edges": each(mesh.edge_smoothing),
        "face_materials": each(mesh.face_material),
        "shape_normals": shape_normals,
        "binds": binds,
        "geometry": mesh.typed_id,
        "faces": mesh.num_faces,
        "shapes": shapes,
        "materials": [material.name for material in each(node.materials)],
    }


if __name__ == "__main__":
    scene = hold(ufbx.load_file(sys.argv[1]))
    takes = {stack.name: stack for stack in each(scene.anim_stacks)}
    poses = [
        pose(scene, hold(takes[name].anim), takes[name].time_begin + seconds) if name in takes else pose(scene, None, 0)
        for name, seconds in json.loads(sys.argv[2])
    ]
    settings = hold(scene.settings)
    print(
        json.dumps(
            {
                "metres": settings.unit_meters,
                "fps": settings.frames_per_second,
                "takes": [[stack.name, stack.time_begin, stack.time_end] for stack in each(scene.anim_stacks)],
                "textures": [texture.relative_filename for texture in each(scene.textures)],
                "nodes": {node["path"]: node for node in poses[0]},
                "poses": [{node["name"]: node for node in nodes} for nodes in poses],
            }
        ),
        flush=True,
    )
    os._exit(0)
