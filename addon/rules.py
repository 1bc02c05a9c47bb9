"""The table of rules: one row for each kind of finding, the most harmful first.

Every finding is made by its row, as in `rules.MISSING_TEXTURE.finding(message, obj.name)`. The panels and the reports
take their titles, their order and their buttons from here, and `jobs/check` runs the checks that the rows name.
"""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal

from .findings import MILDEST_FIRST, MISMATCH, UNEXPLAINED_ADVICE, Finding, Remedy, Severity

Scope = Literal["keys", "motion", "loop", "mode", "scene", "files"]
"""What a rule looks at, which decides when it runs. The live check runs the first four while the artist edits.

- `keys`: the rotation keys of one object or bone in one action.
- `motion`: those keys, and also the motion that constraints and drivers make of them.
- `loop`: a whole action that is marked Cyclic Animation.
- `mode`: all the actions of an object or bone, if one of them has no keys for its rotation mode.
- `scene`: the whole scene, when it is checked or exported.
- `files`: the files that an export, a diff or a fix writes or replaces.
"""

FIX_BUTTONS: dict[Remedy, str] = {
    "safe": "Fix",
    "short-way": "Short Way",
    "mode": "Fix",
    "unplayed": "Switch Back",
    "leave-out": "Leave Out",
    "empties": "Fix",
    "ik-stretch": "Fix",
    "rig-scale": "Fix",
    "frame-range": "Fix",
    "setting": "Fix",
    "markers": "Move",
}
"""The label of the button that applies each remedy."""


@dataclass(frozen=True, slots=True)
class Rule:
    """One kind of finding. Its severity, advice and remedy are the usual ones, which a single case can vary."""

    code: str
    """Users store it in dismissals and in `trueup.toml`, so one that goes must move to `RETIRED_CODES`."""
    severity: Severity
    scope: Scope
    title: str
    """A word or two for the list of findings and the timeline."""
    advice: str
    """What the artist should do. `filled` supplies any names in braces."""
    remedy: Remedy | None = None
    """What the finding's button does, if it has one."""
    _: KW_ONLY
    check: str | None = None
    """The module of `jobs/check` whose `find` looks for it. None if another step comes across it in its work."""
    settings: tuple[tuple[str, object], ...] = ()
    """For the remedy `setting`: the options that its button stores in the scene, with their values."""
    is_grouped: bool = True
    """Whether a list shows its findings in one row. False if each message tells of another cause."""
    merges_bones: bool = False
    """Whether the bones of a rig that have it at the same moment share one finding."""
    is_between_frames: bool = False
    """Whether it can lie between two frames, where the live check does not sample constraints and drivers."""
    is_once_per_object: bool = False
    """Whether only an object's worst moment is reported, so that a dismissal holds in every clip and frame."""

    def finding(
        self,
        message: str,
        object_name: str | None = None,
        bone: str | None = None,
        frames: tuple[float, float] | None = None,
        clip: str | None = None,
    ) -> Finding:
        """Make a finding of this rule. `message` says what happens and where, in whole sentences."""
        place = object_name, bone, frames
        return Finding(
            self.code, self.severity, *place, message, self.advice, clip, _remedy=self.remedy, _settings=self.settings
        )

    def advising(self, advice: str, remedy: Remedy | None = None) -> "Rule":
        """This rule with the advice for a special case. The usual remedy goes with the usual advice."""
        return replace(self, advice=advice, remedy=remedy, settings=())

    def advising_options(self, advice: str, **options: object) -> "Rule":
        """This rule with other advice, and with a Fix button that stores these export options in the scene."""
        return replace(self, advice=advice, remedy="setting", settings=tuple(options.items()))

    def filled(self, **values: object) -> "Rule":
        """This rule with these values in place of the names in braces in its advice."""
        return replace(self, advice=self.advice.format(**values))

    def graded(self, severity: Severity) -> "Rule":
        """This rule with another severity, for a case that is slighter or graver than usual."""
        return replace(self, severity=severity)


# fmt: off
# The file, or the project that uses it, is broken.

EXPORT_MISMATCH = Rule(MISMATCH, "error", "files", "mismatch", UNEXPLAINED_ADVICE, is_once_per_object=True)
NON_FINITE = Rule(
    "non-finite", "error", "keys", "not a number",
    "Type a number in its place, or correct the key or driver that makes it.",
    check="keys",
)
BREAKS_REFERENCES = Rule(
    "breaks-references", "warning", "files", "breaks references",
    "Assign it again in Unity.",
    is_grouped=False,
)
MISSING_LIBRARY = Rule(
    "missing-library", "warning", "scene", "missing library",
    "Restore the file, or use File > External Data > Find Missing Files. Then save this one and open it again.",
)
DRIVER_BLOCKED = Rule(
    "driver-blocked", "warning", "scene", "driver blocked",
    "If you trust the file, open it again and press Allow Execution, or pass --run-scripts.",
)
HUMANOID = Rule(
    "humanoid", "warning", "scene", "humanoid",
    "Correct the bone map.",
    is_grouped=False,
)

# Something turns the wrong way, does not move at all, or cannot be seen.

EULER_FLIP = Rule("euler-flip", "warning", "keys", "flip", "Take the short way.", "safe", check="keys")
QUATERNION_FLIP = Rule("quaternion-flip", "warning", "keys", "flip", "Make the signs continuous.", "safe", check="keys")
ROTATION_JUMP = Rule(
    "rotation-jump", "warning", "motion", "jump",
    "Delete the keys around it, so that Blender blends across the gap. For a cut, give the key Constant interpolation.",
    check="keys", merges_bones=True,
)
FAST_SPIN = Rule(
    "fast-spin", "warning", "motion", "fast spin",
    "Spread the turn over more frames, or spin it by a script in Unity.",
    check="keys", is_between_frames=True,
)
UNPLAYED_KEYS = Rule(
    "unplayed-keys", "warning", "mode", "unplayed keys",
    "Switch back to {mode}, or convert the keys.", "unplayed",
    check="unplayed",
)
INSIDE_OUT = Rule(
    "inside-out", "warning", "scene", "inside out",
    "In Edit Mode, select all and use Mesh > Normals > Recalculate Outside. "
    "If it is meant to be seen from within, turn on Backface Culling in its material, or dismiss this.",
    check="inside_out",
)

# Something is missing from the file, or arrives in Unity differently.

SAVED_ASSET = Rule(
    "saved-asset", "warning", "files", "saved asset",
    "Correct it under Settings > Assets, or in the collection's Exporters.",
)
IMPORTER_SETTING = Rule(
    "importer-setting", "warning", "files", "import setting",
    "In Unity's import settings, {change}.",
    is_grouped=False,
)
CLIP_LEFT_OUT = Rule(
    "clip-left-out", "warning", "scene", "clip left out",
    "Export every action.", "setting",
    check="clips", settings=(("clips", "auto"),),
)
CLIP_CUT_SHORT = Rule(
    "clip-cut-short", "warning", "scene", "clip cut short",
    "Set the frame range to {first} to {last}.", "frame-range",
    check="clips",
)
SHAPE_KEYS_LOST = Rule(
    "shape-keys-lost", "warning", "scene", "shape keys lost",
    "Keep the vertices on a Mirror's seam in place in those keys, or turn off its Merge. "
    "Remove a modifier that depends on the shape, such as Weld, Decimate or a Bevel by angle.",
    check="values",
)
MISSING_TEXTURE = Rule(
    "missing-texture", "warning", "files", "missing texture",
    "Restore the file, or use File > External Data > Find Missing Files.",
)
PROJECT_SETTINGS = Rule(
    "project-settings", "warning", "files", "project settings",
    "Restore the file, or set Asset Serialization to Force Text in Unity. To do without .mat files, "
    "export with --materials fbx.",
)
APPROXIMATE_MATERIAL = Rule(
    "approximate-material", "note", "files", "approximate material",
    "Look at it in Unity, and give it another shader there if the difference matters.",
)
UNITY_MATERIAL = Rule(
    "unity-material", "note", "files", "Unity material",
    "Check the material in Unity.",
    is_grouped=False,
)
ROOT_MOVES = Rule(
    "root-moves", "warning", "files", "root moves",
    "Parent it to an empty, turn on Preserve Hierarchy in Unity, or export with --no-match to add a root.",
)
ZERO_SCALE = Rule(
    "zero-scale", "warning", "scene", "zero scale",
    "Give it a scale above zero, or flatten the mesh itself.",
    check="values",
)
UNBAKED_SIMULATION = Rule(
    "unbaked-simulation", "warning", "scene", "not baked",
    "Press Bake in {panel}.",
    check="simulations",
)
HELPER_EXPORTED = Rule(
    "helper-exported", "warning", "scene", "helper",
    "Leave it out of exports.", "leave-out",
)
DUPLICATE_NAME = Rule("duplicate-name", "warning", "scene", "duplicate name", "Rename the object.")
COLLIDER_PREFAB = Rule(
    "collider-prefab", "warning", "files", "no collider prefab",
    "Export into a project of Unity 2019.1 or later with Write Import Settings on, or add the colliders in Unity.",
    is_grouped=False,
)
LOD_GROUP = Rule(
    "lod-group", "warning", "files", "one LOD Group",
    "If they are separate props, give each a file, as the Kit preset does.",
)
LIGHTMAP_UVS = Rule(
    "lightmap-uvs", "warning", "files", "no lightmap UVs",
    "Give every mesh a second UV map, or remove them all so that Unity generates them.",
)
SIMPLIFIED_MESH = Rule(
    "simplified-mesh", "warning", "files", "simplified",
    "Turn off Simplify in the Render properties, or lower the levels of the modifier itself.",
)
NEWER_BLENDER = Rule(
    "newer-blender", "warning", "files", "newer Blender",
    "Run with --blender and the version that your team uses, or pass --upgrade to accept it.",
)

# The shape or the motion is there, but somewhat off.

GIMBAL_LOCK = Rule(
    "gimbal-lock", "warning", "motion", "gimbal lock",
    "Change the Euler order, or convert to quaternion.", "mode",
    check="keys",
)
SHEAR = Rule(
    "shear", "warning", "scene", "shear",
    "Scale it and its parents evenly.",
    check="evaluated",
)
DEFORM_DIFFERS = Rule(
    "deform-differs", "warning", "files", "deform differs",
    "Turn that off, or dismiss this if the difference does not matter.",
    is_once_per_object=True,
)
LOOP_SEAM = Rule(
    "loop-seam", "warning", "loop", "loop seam",
    "Copy the keys of frame {first} to frame {last}, or untick the action's Cyclic Animation.",
    check="loops",
)
TOO_MANY_WEIGHTS = Rule(
    "too-many-weights", "warning", "files", "too many weights",
    "Raise Skin Weights on the Rig tab in Unity, or keep only {most} (--max-weights {most}).",
)
PLAYBACK_DRIFT = Rule(
    "playback-drift", "warning", "motion", "drift",
    "Spread the move over more frames, with its keys on whole frames.",
    check="keys", merges_bones=True, is_between_frames=True,
)

# Nothing is wrong yet, but the artist may want to act.

NOT_EXPORTED = Rule("not-exported", "note", "files", "keys or events lost", "Animate that in Unity.")
OLD_CONVENTION = Rule(
    "old-convention", "note", "files", "follows the old file",
    "If you resized the model on purpose, export once without Match Existing File (--no-match).",
)
UNWEIGHTED_VERTICES = Rule(
    "unweighted-vertices", "note", "files", "no weights",
    "Give them weights, unless they are meant to stay.",
)
NEGATIVE_SCALE = Rule(
    "negative-scale", "note", "scene", "mirrored",
    "Unless it is meant, {steps}.",
    check="values",
)
UNAPPLIED_SCALE = Rule(
    "unapplied-scale", "note", "scene", "scaled",
    "Press Fix, which scales the keys too. Blender's own command would throw the bones off.", "rig-scale",
    check="values",
)
SHEAR_WHEN_TURNED = Rule(
    "shear-when-turned", "note", "scene", "may shear",
    "If it turns in the game, {change}.",
    check="evaluated",
)
CAMERA_CHILD = Rule(
    "camera-child", "note", "scene", "camera child",
    "Look at it in Unity, or parent it to an empty that follows {parent} by a Copy Transforms constraint.",
    check="values",
)
LEFTOVER_FILE = Rule(
    "leftover-file", "note", "files", "leftover file",
    "In Unity, move what uses an old file to the new one, then delete it. True Up deletes nothing.",
)
# fmt: on

RULES = {row.code: row for row in list(globals().values()) if isinstance(row, Rule)}
"""The rows above by their codes, in the same order."""

RETIRED_CODES = frozenset({"unity-gimbal-lock"})
"""These are never reported, but stored settings, dismissals and `trueup.toml` may still name them."""
CODES = RETIRED_CODES.union(RULES)


def harm_rank(finding: Finding) -> tuple[float, ...]:
    """A sort key that puts the most harmful finding first: by severity, then by its row, then by its size."""
    return -MILDEST_FIRST.index(finding.severity), list(RULES).index(finding.code), -finding._size
