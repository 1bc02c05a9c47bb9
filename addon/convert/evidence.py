"""Remarks on a node's values, each with the strength of the evidence for what is shown."""

from enum import Enum
from typing import Literal, get_args

Evidence = Literal["recorded", "documented", "inferred", "unknown"]
STRONGEST_FIRST: tuple[Evidence, ...] = get_args(Evidence)


def is_certain(evidence: Evidence) -> bool:
    """Whether Unity's own output or documentation backs it."""
    return evidence in ("recorded", "documented")


class Remark(Enum):
    """Something to know about a node's values. An `inherited` one casts doubt on its descendants' world values too."""

    def __init__(self, evidence: Evidence, inherited: bool, text: str) -> None:
        self.evidence, self.inherited, self.text = evidence, inherited, text

    NON_FINITE = "unknown", True, "A value is NaN or infinite, so what Unity shows is unknown."
    ZERO_SCALE = "unknown", True, "Zero scale flattens it, so its rotation in Unity is unknown."
    NOT_EVALUATED = (
        "unknown",
        True,
        "Disabled in viewports, so Blender's exporter writes a stale transform, often the origin. "
        "Where it lands is unknown.",
    )
    CAMERA_CHILD = "unknown", True, "How Unity imports a child of a camera or light is unknown."
    CAMERA_BAKED = "unknown", True, "How Bake Axis Conversion turns a camera or light is unknown."
    MIXED_SCALE = ("unknown", True, "How Unity imports a scale with mixed signs is unknown. It may move the mirror.")
    NESTED_COLLECTION = (
        "unknown",
        True,
        "It instances nested collections, for which the glTF exporter may write further, unknown nodes.",
    )
    PIVOT = "inferred", True, "That Unity drops the pivots of a skinned mesh is inferred."
    GLTF_INSTANCED = "unknown", True, "Its parent instances objects. What the glTF exporter writes below it is unknown."
    GLTF_LOST = (
        "unknown",
        True,
        "Its parent is a camera or light on a bone. Without that parent, the glTF exporter may leave it out too.",
    )
    GLTF_OPTIONAL = (
        "inferred",
        True,
        "By default the glTF exporter leaves cameras and lights out, and hangs their children from the next object "
        "up. These values are for an export that includes them.",
    )
    GLTF_MISPLACED = (
        "inferred",
        True,
        "Below an instance or an object on a bone, the glTF exporter puts it elsewhere than Blender shows. "
        "Where it lands is inferred.",
    )
    EXTRA_ROOT = (
        "inferred",
        False,
        "The .meta asks for an extra root but has no avatar. That Unity then adds none, and so the paths, is inferred.",
    )
    AXES_BAKED = "inferred", False, "What Bake Axis Conversion does to a file with these axes is inferred."
    BETWEEN_KEYS = "inferred", True, "The frame lies between keys, so its values are inferred."
    CAMERA_TURN = "inferred", False, "A camera's rotation is inferred from Unity's own FBX exporter."
    REST_POSE = ("inferred", True, "The pose it rests in is inferred: it depends on which curves the exporter keeps.")
    NO_RIG = (
        "inferred",
        True,
        "With Animation Type None, it is inferred that it rests at its first key and not at the file's static values.",
    )
    BELOW_DOUBT = "inferred", False, "Its world values are inferred from a parent whose own are not certain."
    POLE = "recorded", False, "Unity may print an X of ±90 as ±89.98. That is rounding."
    SHEAR = "recorded", False, "Its matrix in Blender is skewed. Unity gets it without the skew."
    GLTF_CHILD = "documented", False, "glTFast puts a camera, spot or sun on a child turned 180° about Y."

    @property
    def code(self) -> str:
        return self.name.lower().replace("_", "-")
