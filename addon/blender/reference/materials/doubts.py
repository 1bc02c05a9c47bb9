"""Tells why an input may differ from what Cycles computed, although the export made no mistake.

Such an input is not proven. It is no mismatch either, since that would hold the artist's export back.
"""

from typing import Any

from ....verify.proof.materials.samples import InputName, MaterialUse
from ....verify.proof.materials.shading import ShaderInput
from ....verify.proof.materials.written import MaterialClaim
from .node_trees import NodesInUse

# These read what a few loose faces do not have: the rest of the mesh, its attributes, the scene or a viewer.
_UNMEASURABLE_NODES = frozenset(
    {"AMBIENT_OCCLUSION", "BEVEL", "WIREFRAME", "VERTEX_COLOR", "ATTRIBUTE", "PARTICLE_INFO", "SCRIPT", "RAYCAST"}
    | {"CAMERA", "FRESNEL", "LAYER_WEIGHT", "LIGHT_PATH", "SHADERTORGB"}
)
_UNMEASURABLE_OUTPUTS = frozenset(
    {"Pointiness", "Random Per Island", "Parametric", "Random", "Incoming", "Camera", "Window", "Reflection"}
)
# Generated coordinates follow the vertices through these modifiers. Others move the vertices away from them.
_BUILDING_MODIFIERS = ("ARRAY", "BEVEL", "EDGE_SPLIT", "MIRROR", "SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL")


def reason_to_differ(
    material: Any, claim: MaterialClaim, name: InputName, written: ShaderInput, use: MaterialUse, obj: Any
) -> str | None:
    """The reason as a clause, or None if the difference is a fault. `obj` is None for an instance."""
    nodes = NodesInUse(material)
    if written.limit:
        return f"Unity reads no {written.limit} from an FBX"
    all_repeat = all(getattr(node, "extension", "REPEAT") == "REPEAT" for node in nodes.image_nodes)
    if claim.mat_file is None and written.texture and not all_repeat:
        return "Unity reads no wrap mode from an FBX"
    return reason_to_look_different(material, claim, name, written, use) or _doubt_of_measurement(material, nodes, obj)


def reason_to_look_different(
    material: Any, claim: MaterialClaim, name: InputName, written: ShaderInput, use: MaterialUse
) -> str | None:
    """Why even a `.mat` cannot show this input as Blender does, as a clause. None if no such reason is known."""
    nodes = NodesInUse(material)
    if name in ("metallic", "roughness", "normal") and nodes.count("MIX_SHADER", "ADD_SHADER") > 1:
        return f"its blend of several shaders has no single {name}"
    if nodes.count("ADD_SHADER") and nodes.count("BSDF_PRINCIPLED", "BSDF_DIFFUSE", "BSDF_GLOSSY", "BSDF_METALLIC") > 1:
        return "it adds several shaders, and Unity has only one"
    return _reason_of_normal(nodes, claim, use) if name == "normal" and written.texture else None


def _reason_of_normal(nodes: NodesInUse, claim: MaterialClaim, use: MaterialUse) -> str | None:
    if nodes.count("BUMP") and not claim.is_baked_on_mesh:
        return "its bump is baked with one depth, and its faces have UVs of different scales"
    uv_maps = {node.uv_map or use.expected.rendered_uv_map for node in nodes.nodes if node.type == "NORMAL_MAP"}
    if uv_maps - {layer.name for layer in use.mesh.uvs[:1]}:
        return "its Normal Map node is set to another UV map than the one that Unity reads"
    if uv_maps and nodes.depend_on_object and use.is_stretched:
        return "Blender stretches its normal map with the object, and Unity does not"
    return None


def _doubt_of_measurement(material: Any, nodes: NodesInUse, obj: Any) -> str | None:
    """Why Cycles may have computed something else on the proof's tiny faces than Blender shows on the mesh."""
    if any(node.image is None or not node.image.size[0] for node in nodes.image_nodes):
        return "one of its images is missing or unreadable"
    if any(node.image.is_dirty for node in nodes.image_nodes):
        return "Cycles does not see the unsaved changes to its image"
    for socket in nodes.outputs:
        if socket.node.type in _UNMEASURABLE_NODES or socket.name in _UNMEASURABLE_OUTPUTS:
            return f"its {socket.node.bl_label} node cannot be measured at single points"
    if any(data_block.animation_data for data_block in (material, *(node.id_data for node in nodes.nodes))):
        return "it is animated"
    if any(node.type == "TEX_COORD" and node.object for node in nodes.nodes):
        return "it takes coordinates from another object"
    if obj is None and nodes.count("OBJECT_INFO"):
        return "its Object Info node cannot be measured on an instance"
    if nodes.read_generated_coordinates and not _keeps_generated_coordinates(obj):
        return "its Generated coordinates cannot be measured on a deformed mesh"
    return None


def _keeps_generated_coordinates(obj: Any) -> bool:
    """Whether an object's Generated coordinates follow from the positions of its vertices and its texture space."""
    if obj is None or obj.type != "MESH" or obj.data.shape_keys or obj.data.texture_mesh:
        return False
    return all(modifier.type in _BUILDING_MODIFIERS for modifier in obj.modifiers if modifier.show_viewport)
