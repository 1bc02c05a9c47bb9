"""The label, the tooltip and the range or the choices of each setting."""

from typing import Any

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
        "items": [
            ("scene", "Timeline", "One clip: the scene as it plays"),
            ("actions", "Each Action", "A clip for each action that an object uses or has in its NLA"),
        ],
    },
    "to_origin": {"name": "Move to Origin", "description": "Move what each file holds to the origin"},
    "deform_only": {"name": "Deform Bones Only", "description": "Keep only deforming bones and their parents"},
    "armature_node": {"name": "Armature Node", "description": "Write the armature itself above its bones"},
    "leaf_bones": {"name": "Leaf Bones", "description": "Add a node at the tail of each last bone"},
    "path_mode": {
        "name": "Textures",
        "description": "How the file refers to textures",
        "items": [
            ("AUTO", "Auto", "Relative paths for textures below the file, else absolute"),
            ("ABSOLUTE", "Absolute", "Absolute paths"),
            ("RELATIVE", "Relative", "Relative paths where possible"),
            ("MATCH", "Match", "Absolute or relative, as in Blender"),
            ("STRIP", "Name Only", "The file's name, without its folder"),
            ("COPY", "Copy", "Copy the textures beside the file"),
        ],
    },
    "embed_textures": {"name": "Embed Textures", "description": "Put the textures inside the FBX. It needs Copy"},
    "use_custom_props": {"name": "Custom Properties", "description": "Write custom properties"},
    "use_tspace": {"name": "Tangents", "description": "Write tangents. Faces must have three or four corners"},
    "use_triangles": {"name": "Triangulate", "description": "Write all faces as triangles"},
}
