"""Remarks on a node's values, each with the strength of the evidence for what is shown."""

from enum import Enum
from typing import Literal, get_args

Evidence = Literal["recorded", "documented", "inferred", "unknown"]
STRONGEST_FIRST: tuple[Evidence, ...] = get_args(Evidence)


def is_certain(evidence: Evidence) -> bool:
    """Whether Unity's own output or documentation backs it."""
    return evidence in ("recorded", "documented")


class Remark(Enum):
    """A remark that is `inherited` casts doubt on the world values of all that hangs below the node."""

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
    PIVOT = "unknown", True, "How Unity imports a pivot is unknown. This follows the FBX convention."
    PRE_ROTATION = (
        "unknown",
        True,
        "How Unity imports a pre- or post-rotation is unknown. This follows the FBX convention.",
    )
    INHERIT_TYPE = "unknown", True, "It inherits scale in a way that Unity lacks. What Unity does is unknown."
    LEFT_HANDED = "unknown", True, "How Unity imports a file with left-handed axes is unknown."
    ROTATION_ORDER = ("inferred", True, "Its Euler order is not XYZ, so it is inferred from the FBX convention.")
    GLTF_MISPLACED = (
        "inferred",
        True,
        "Below an object on a bone, the glTF exporter can rest it elsewhere than Blender shows. That is inferred.",
    )
    AXES_BAKED = "inferred", False, "Bake Axis Conversion on a file that is not Y-up is partly inferred."
    BETWEEN_KEYS = "inferred", True, "The frame lies between keys, so its values are inferred along a line."
    CAMERA_TURN = "inferred", False, "A camera's rotation is inferred from Unity's own FBX exporter."
    REST_POSE = ("inferred", True, "The pose it rests in is inferred: it depends on which curves the exporter keeps.")
    BELOW_DOUBT = "inferred", False, "Its world values are inferred from a parent whose own are not certain."
    LOSSY_SCALE = "inferred", False, "Its parents skew it, so its world scale is inferred."
    EULER_CHOICE = ("inferred", False, "The angles are inferred: Unity may write the same rotation with others.")
    POLE = "recorded", False, "Unity may print an X of ±90 as ±89.98. That is rounding."
    SHEAR = "recorded", False, "Its matrix in Blender is skewed. Unity gets it without the skew."
    GLTF_CHILD = "documented", False, "glTFast puts a camera, spot or sun on a child turned 180° about Y."

    @property
    def code(self) -> str:
        return self.name.lower().replace("_", "-")
