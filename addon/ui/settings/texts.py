"""The label, the tooltip and the range or the choices of each setting."""

from typing import Any

from ...settings.exporting import MOST_WEIGHTS

_ANGLE = {"min": 0.1, "step": 100, "precision": 1}

ROUTE: dict[str, dict[str, Any]] = {
    "route": {
        "name": "Route",
        "description": "How the model reaches Unity",
        "items": [
            ("clean", "True Up FBX", "True Up's export, with no leftover turn or scale"),
            ("fbx", "Blender's FBX", "Blender's own FBX exporter, with its default settings"),
            ("blend", ".blend in Assets", "This file, saved inside the Unity project"),
            ("gltf", "glTF", "Blender's glTF exporter with +Y up, then glTFast"),
        ],
    }
}
IMPORTER: dict[str, dict[str, Any]] = {
    "scale_factor": {"name": "Scale Factor", "description": "Scale Factor in Unity's Model tab", "min": 1e-6},
    "convert_units": {"name": "Convert Units", "description": "Convert Units in Unity's Model tab"},
    "bake_axis_conversion": {
        "name": "Bake Axis Conversion",
        "description": "Bake Axis Conversion in Unity's Model tab. It turns a True Up FBX by 180°",
    },
    "import_cameras": {"name": "Import Cameras", "description": "Import Cameras in Unity's Model tab"},
    "import_lights": {"name": "Import Lights", "description": "Import Lights in Unity's Model tab"},
    "preserve_hierarchy": {
        "name": "Preserve Hierarchy",
        "description": "Preserve Hierarchy in Unity's Model tab. Without it a lone top-level object is the root",
    },
}
THRESHOLDS: dict[str, dict[str, Any]] = {
    "lock_angle": {"name": "Lock °", "description": "How near ±90° counts as gimbal lock", **_ANGLE},
    "flip_angle": {
        "name": "Flip °",
        "description": "Keys whose poses are nearer than this, but are written far apart, are a flip",
        **_ANGLE,
    },
    "spin_angle": {"name": "Spin °", "description": "The most that something may turn within a frame", **_ANGLE},
    "drift_angle": {"name": "Drift °", "description": "How far Unity's playback may leave Blender's", **_ANGLE},
    "shear_millimetres": {"name": "Shear mm", "description": "How far off a skewed object may land", "min": 1e-3},
}
EXPORT: dict[str, dict[str, Any]] = {
    "preset": {
        "name": "Preset",
        "description": "The usual options for a kind of asset",
        "items": [
            ("none", "None", "The scene as it is, in one file"),
            ("prop", "Prop", "One file, moved to the origin, without cameras and lights"),
            (
                "kit",
                "Kit",
                "A file for each top-level object with its LODs, each moved to the origin, without cameras and lights",
            ),
            (
                "character",
                "Character",
                "A game skeleton, without cameras and lights. The hierarchy changes to one tree of the deforming bones",
            ),
            ("humanoid", "Humanoid", "As Character, with the bones mapped to Unity's Humanoid"),
        ],
    },
    "forward": {
        "name": "Faces",
        "description": "The way the model faces in Blender, which becomes Unity's forward",
        "items": [
            ("-Y", "−Y", "It faces you in Blender's Front view, as Suzanne does"),
            ("+Y", "+Y", "It faces away from you in Blender's Front view"),
        ],
    },
    "split": {
        "name": "Files",
        "description": "How many files to write",
        "items": [
            ("none", "One", "Everything in one file"),
            ("object", "Each Object", "A file for each top-level object, with its children"),
            ("collection", "Each Collection", "A file for each top-level collection"),
        ],
    },
    "clips": {
        "name": "Clips",
        "description": "Which animation clips Unity gets",
        # Blender saves a collection exporter's choice by its position, so new choices go last.
        "items": [
            ("scene", "Timeline", "One clip: the scene as it plays"),
            ("actions", "Used Actions", "A clip for each action that an object uses or has in its NLA"),
            ("all", "All Actions", "A clip for each action that fits what is exported, used or not"),
            ("nla", "NLA Strips", "A clip for each NLA strip, as it is trimmed and scaled"),
            ("list", "Clip List", "The clips that are ticked in the True Up tab, with their names, ranges and loops"),
            ("none", "None", "No animation"),
            ("auto", "Automatic", "Every action, whole and under its name, and the timeline where it shows more"),
        ],
    },
    "clip_files": {
        "name": "A File for Each Clip",
        "description": "Write the model without clips, and each clip beside it, as in hero@Run.fbx",
    },
    "name": {
        "name": "Names",
        "description": "How to name the files. {file} is the name that you export to, {part} the object or collection",
    },
    "group_lods": {"name": "Group LODs", "description": "Put Rock_LOD0, Rock_LOD1 and so on in one file, Rock"},
    "skip": {"name": "Leave Out", "description": "Any of hidden, unrendered, cameras, lights and empties, by commas"},
    "rig": {
        "name": "Rig",
        "description": "Which skeleton Unity gets. The rig in Blender does not change",
        "items": [
            ("as-is", "As It Is", "The bones and their parents as they are in Blender"),
            ("game", "Game", "One connected tree of the deforming bones and the sockets"),
            ("humanoid", "Humanoid", "The game skeleton, mapped and checked for Unity's Humanoid"),
        ],
    },
    "sockets": {
        "name": "Sockets",
        "description": "The names of bones to keep though they deform nothing, such as a weapon's, by commas",
    },
    "bone_axis": {
        "name": "Bone Axis",
        "description": "The axis that points along each bone in the file",
        "items": [(axis, axis.replace("-", "−"), "") for axis in ("Y", "X", "Z", "-Y", "-X", "-Z")],
    },
    "max_weights": {
        "name": "Max Weights",
        "description": "Keep only this many of each vertex's largest weights. 0 keeps all",
        "min": 0,
        "max": MOST_WEIGHTS,
        "soft_max": 8,
    },
    "camera_leaves": {
        "name": "Separate Cameras and Lights",
        "description": "Put a camera or a light that has children on a node of its own, so that they keep their axes",
    },
    "to_origin": {"name": "Move to Origin", "description": "Move what each file holds to the origin"},
    "deform_only": {"name": "Deform Bones Only", "description": "Keep only deforming bones and their parents"},
    "armature_node": {"name": "Armature Node", "description": "Write the armature itself above its bones"},
    "leaf_bones": {"name": "Leaf Bones", "description": "Add a node at the tail of each last bone"},
    "path_mode": {
        "name": "Textures",
        "description": "How the file refers to textures",
        "items": [
            ("AUTO", "Auto", "Use an image where it lies in the Unity project, and copy any other to Textures"),
            ("ABSOLUTE", "Absolute", "Absolute paths"),
            ("RELATIVE", "Relative", "Relative paths where possible"),
            ("MATCH", "Match", "Absolute or relative, as in Blender"),
            ("STRIP", "Name Only", "The file's name, without its folder"),
            ("COPY", "Copy", "Copy the textures beside the file"),
        ],
    },
    "embed_textures": {"name": "Embed Textures", "description": "Put the textures inside the FBX"},
    "use_custom_props": {"name": "Custom Properties", "description": "Write custom properties"},
    "use_tspace": {"name": "Tangents", "description": "Write tangents, for meshes that have a UV map"},
    "use_triangles": {"name": "Triangulate", "description": "Write all faces as triangles"},
    "linear_colors": {"name": "Linear Vertex Colors", "description": "Write vertex colors as linear, not as sRGB"},
    "active_first": {"name": "Active Layers First", "description": "Write the active UV map and colors first"},
    "meta": {
        "name": "Write Import Settings",
        "description": "Create or update the .meta beside each file, so that Unity sets up the rig and the clips",
    },
    "match": {
        "name": "Match Existing File",
        "description": "Keep the axes, scale, nodes, clips and order of materials of the file that is replaced",
    },
    "keep_safe": {
        "name": "Protect Old Files",
        "description": "Keep the old file where the new one is off, or would break prefabs, scenes or controllers. "
        "In a window you are asked either way",
    },
}
META_CHOICES = [
    ("auto", "In a Project", "Write the .meta where the file goes into a Unity project"),
    ("always", "Always", "Also elsewhere. Copied into a project, its new GUID would replace the one that is in use"),
    ("never", "Never", "Leave the import settings to Unity"),
]
SKIP_KINDS = {
    "hidden": ("Hidden", "Objects that are hidden in the viewport"),
    "unrendered": ("Not Rendered", "Objects that are disabled in renders"),
    "cameras": ("Cameras", "All cameras"),
    "lights": ("Lights", "All lights"),
    "empties": ("Empties", "Empties that instance nothing"),
}
