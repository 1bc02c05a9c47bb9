"""Every option, declared once.

The flag, the key in `trueup.toml`, the API keyword, the Blender properties, the row in the panels and the table in the
manual are all made from these declarations. After changing one, run `scripts/write_options_table.py`.
"""

# `option` returns a dataclass field, which ruff cannot know.
# ruff: noqa: RUF009

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, Literal

from ..errors import SettingsError
from ..findings import MILDEST_FIRST, MISMATCH, Finding, Severity
from ..rules import CODES
from .option_types import (
    ALL_COMMANDS,
    ONLY_EXPORT,
    Angle,
    Choice,
    Group,
    OneOf,
    Option,
    PositiveNumber,
    SomeOf,
    Switch,
    Text,
    WholeNumber,
    listed,
    one_of,
    option,
)
from .routes import TRAITS, Route

Forward = Literal["-Y", "+Y"]

# Unity's limit on the bone weights of a vertex.
MOST_WEIGHTS = 255
# Blender's limit on a frame number.
MAX_FRAME = 1_048_574

_ROUTES = {
    0: Choice("clean", "True Up FBX", "True Up's export, with no leftover turn or scale"),
    1: Choice("fbx", "Blender's FBX", "Blender's own FBX exporter, with its default settings"),
    2: Choice("blend", ".blend in Assets", "This file, saved inside the Unity project"),
    3: Choice("gltf", "glTF", "Blender's glTF exporter with +Y up, then glTFast"),
}
PRESET_CHOICES = {
    0: Choice("none", "None", "The scene as it is, in one file"),
    1: Choice("prop", "Prop", "One file, moved to the origin, without cameras and lights"),
    2: Choice(
        "kit",
        "Kit",
        "A file for each top-level object with its LODs and lightmap UVs, each moved to the origin, "
        "without cameras and lights",
    ),
    3: Choice(
        "character",
        "Character",
        "A game skeleton, without cameras and lights. The hierarchy changes to one tree of the deforming bones",
    ),
    4: Choice("humanoid", "Humanoid", "As Character, with the bones mapped to Unity's Humanoid"),
}
_FORWARDS = {
    0: Choice("-Y", "−Y", "It faces you in Blender's Front view, as Suzanne does"),
    1: Choice("+Y", "+Y", "It faces away from you in Blender's Front view"),
}
_SPLITS = {
    0: Choice("none", "One", "Everything in one file"),
    1: Choice("object", "Each Object", "A file for each top-level object, with its children"),
    2: Choice("collection", "Each Collection", "A file for each top-level collection"),
}
_CLIPS = {
    6: Choice("auto", "Automatic", "Every action, whole and under its name, and the timeline where it shows more"),
    0: Choice("scene", "Timeline", "One clip: the scene as it plays"),
    1: Choice("actions", "Used Actions", "A clip for each action that an object uses or has in its NLA"),
    2: Choice("all", "All Actions", "A clip for each action that fits what is exported, used or not"),
    3: Choice("nla", "NLA Strips", "A clip for each NLA strip, as it is trimmed and scaled"),
    4: Choice("list", "Clip List", "The clips that are ticked in the True Up tab, with their names, ranges and loops"),
    5: Choice("none", "None", "No animation"),
}
_RIGS = {
    0: Choice("as-is", "As It Is", "The bones and their parents as they are in Blender"),
    1: Choice("game", "Game", "One connected tree of the deforming bones and the sockets"),
    2: Choice("humanoid", "Humanoid", "The game skeleton, mapped and checked for Unity's Humanoid"),
}
_BONE_AXES = {
    1: Choice("X", "X"),
    0: Choice("Y", "Y"),
    2: Choice("Z", "Z"),
    4: Choice("-X", "−X"),
    3: Choice("-Y", "−Y"),
    5: Choice("-Z", "−Z"),
}
_SKIPPABLE = (
    Choice("hidden", "Hidden", "Objects that are hidden in the viewport"),
    Choice("unrendered", "Not Rendered", "Objects that are disabled in renders"),
    Choice("cameras", "Cameras", "All cameras"),
    Choice("lights", "Lights", "All lights"),
    Choice("empties", "Empties", "Empties that instance nothing"),
)
_PATH_MODES = {
    0: Choice("AUTO", "Auto", "Use an image where it lies in the Unity project, and copy any other to Textures"),
    1: Choice("ABSOLUTE", "Absolute", "Absolute paths"),
    2: Choice("RELATIVE", "Relative", "Relative paths where possible"),
    3: Choice("MATCH", "Match", "Absolute or relative, as in Blender"),
    4: Choice("STRIP", "Name Only", "The file's name, without its folder"),
    5: Choice("COPY", "Copy", "Copy the textures beside the file"),
}
_MATERIALS = {
    0: Choice(
        "auto", "Automatic", "In a Unity project, write .mat files, unless it uses the materials inside the model"
    ),
    1: Choice("unity", "Unity Materials", "Write .mat files, also for a model in use whose look may change by that"),
    2: Choice("fbx", "FBX Only", "Write no .mat files. Unity makes its materials from the FBX"),
}
_META_MENU = (
    Choice("auto", "In a Project", "Write the .meta where the file goes into a Unity project"),
    Choice("always", "Always", "Also elsewhere. Copied into a project, its new GUID would replace the one in use"),
    Choice("never", "Never", "Leave the import settings to Unity"),
)


def _name_pattern(name: str, value: object) -> str:
    pattern = re.sub(r"\{(file|part)\}", lambda match: match[0].lower(), str(value).strip(), flags=re.IGNORECASE)
    pattern = re.sub(r"\.fbx$", "", pattern, flags=re.IGNORECASE)
    if "{part}" not in pattern or re.search(r'[{}<>:"/\\|?*\x00-\x1f]', re.sub(r"\{(file|part)\}", "", pattern)):
        raise SettingsError(f"{name} must be a file name that holds {{part}}, and may hold {{file}}, not {value!r}")
    return pattern


def _bone_names(name: str, value: object) -> str:
    return ", ".join(listed(name, value, ","))


def _code(name: str, value: object) -> str:
    code = one_of(f"a code in {name}", value, sorted(CODES))
    # A mismatch means that a written file is wrong, which must never pass as a success.
    if code == MISMATCH:
        raise SettingsError(f"{code} is always an error, so it cannot stand in {name}")
    return code


def _codes(name: str, value: object) -> frozenset[str]:
    return frozenset(_code(name, code) for code in listed(name, value, r",\s", "finding codes"))


def _severities(name: str, value: object) -> tuple[tuple[str, str], ...]:
    """Read a table of severities by code, or a text such as `gimbal-lock=error,loop-seam=note`."""
    if isinstance(value, str) and "=" in value:
        value = dict(pair.partition("=")[::2] for pair in listed(name, value, ","))
    if not isinstance(value, Mapping):
        raise SettingsError(f"{name} must be a table of finding codes, such as gimbal-lock=error, not {value!r}")
    return tuple((_code(name, code), one_of(f"{name}.{code}", level, MILDEST_FIRST)) for code, level in value.items())


def _reads_fbx(options: Any) -> bool:
    """glTFast, which imports glTF, lacks most settings of Unity's FBX importer."""
    return not TRAITS[options.route].written_by_gltf_exporter


@dataclass(frozen=True)
class Thresholds:
    """The options that the checks of rotations read."""

    lock_angle: float = option(
        Angle(10.0),
        Group.THRESHOLDS,
        "Lock °",
        "How near to a right angle the middle axis must come to count as gimbal lock",
    )
    flip_angle: float = option(
        Angle(45.0),
        Group.THRESHOLDS,
        "Flip °",
        "Keys whose poses are nearer than this, but whose values are far apart, are a flip",
    )
    spin_angle: float = option(
        Angle(180.0), Group.THRESHOLDS, "Spin °", "The most that something may turn within a frame"
    )
    drift_angle: float = option(
        Angle(5.0), Group.THRESHOLDS, "Drift °", "How far Unity's playback may stray from Blender's"
    )
    shear_millimetres: float = option(
        PositiveNumber(1.0, least_in_panel=1e-3),
        Group.THRESHOLDS,
        "Shear mm",
        "How far from its place in Blender a skewed object may land in Unity",
    )


@dataclass(frozen=True)
class Options(Thresholds):
    """What the artist asked for, with defaults for the rest. Within a group, the panels keep this order."""

    route: Route = option(OneOf("clean", _ROUTES), Group.ROUTE, "Route", "How the model reaches Unity")
    preset: Literal["none", "prop", "kit", "character", "humanoid"] = option(
        OneOf("none", PRESET_CHOICES), Group.PRESET, "Preset", "The usual options for a kind of asset"
    )

    forward: Forward = option(
        OneOf("-Y", _FORWARDS),
        Group.FILES,
        "Faces",
        "The way the model faces in Blender, which becomes Unity's forward",
        commands=ALL_COMMANDS,
    )
    split: Literal["none", "object", "collection"] = option(
        OneOf("none", _SPLITS), Group.FILES, "Files", "How many files to write"
    )
    name: str = option(
        Text("{file}_{part}", "PATTERN", _name_pattern),
        Group.FILES,
        "Names",
        "How to name the files of a split. {file} is the name that you export to, {part} the object or collection",
        shown_if=lambda options: options.split != "none",
    )
    group_lods: bool = option(
        Switch(),
        Group.FILES,
        "Group LODs",
        "In a split, put Rock_LOD0, Rock_LOD1 and so on in one file, Rock",
        shown_if=lambda options: options.split != "none",
    )
    to_origin: bool = option(Switch(), Group.FILES, "Move to Origin", "Move what each file holds to the origin")
    join: bool = option(
        Switch(),
        Group.FILES,
        "Join Meshes",
        "Make one mesh of those in a file that never move against each other. "
        "Skins, meshes with shape keys, colliders and levels of detail stay apart",
    )
    saved: bool = option(
        Switch(),
        Group.FILES,
        "Export All",
        "Write the scene's saved assets and its True Up collection exporters, instead of the whole scene",
        has_property=False,
    )

    clips: Literal["auto", "scene", "actions", "all", "nla", "list", "none"] = option(
        OneOf("auto", _CLIPS), Group.ANIMATION, "Clips", "Which animation clips Unity gets"
    )
    clip_files: bool = option(
        Switch(),
        Group.ANIMATION,
        "A File for Each Clip",
        "Write the model without clips, and each clip beside it, as in hero@Run.fbx",
    )

    rig: Literal["as-is", "game", "humanoid"] = option(
        OneOf("as-is", _RIGS), Group.SKELETON, "Rig", "Which skeleton Unity gets. The rig in Blender does not change"
    )
    sockets: str = option(
        Text("", "BONES", _bone_names),
        Group.SKELETON,
        "Sockets",
        "Bones that a game skeleton keeps though they deform nothing, such as a weapon's. Separate them with commas",
        shown_if=lambda options: options.rig != "as-is",
    )
    bone_axis: Literal["X", "Y", "Z", "-X", "-Y", "-Z"] = option(
        OneOf("Y", _BONE_AXES), Group.SKELETON, "Bone Axis", "The axis that points along each bone in the file"
    )
    max_weights: int = option(
        WholeNumber(0, least=0, most=MOST_WEIGHTS, most_when_dragged=8),
        Group.SKELETON,
        "Max Weights",
        "Keep only this many of each vertex's largest weights. 0 keeps all",
    )
    deform_only: bool = option(
        Switch(),
        Group.SKELETON,
        "Deform Bones Only",
        "Keep only deforming bones and their parents",
        shown_if=lambda options: options.rig == "as-is",
    )
    armature_node: bool = option(
        Switch(True), Group.SKELETON, "Armature Node", "Write the armature itself above its bones"
    )
    leaf_bones: bool = option(Switch(), Group.SKELETON, "Leaf Bones", "Add a node at the tail of each last bone")

    skip: str = option(
        SomeOf(_SKIPPABLE),
        Group.LEFT_OUT,
        "Leave Out",
        "Kinds of object to leave out, separated by commas. They still act through modifiers and constraints",
    )

    materials: Literal["auto", "unity", "fbx"] = option(
        OneOf("auto", _MATERIALS),
        Group.DATA,
        "Materials",
        "Whether to write Unity's .mat files, or only the materials inside the FBX. By default .mat files in a project",
    )
    bake_size: int = option(
        WholeNumber(1024, least=16, most=8192),
        Group.DATA,
        "Bake Size",
        "The width and height in pixels of a texture that is baked from nodes without an image",
    )
    path_mode: Literal["AUTO", "ABSOLUTE", "RELATIVE", "MATCH", "STRIP", "COPY"] = option(
        OneOf("AUTO", _PATH_MODES), Group.DATA, "Textures", "How the file refers to textures"
    )
    embed_textures: bool = option(Switch(), Group.DATA, "Embed Textures", "Put the textures inside the FBX")
    use_triangles: bool = option(Switch(), Group.DATA, "Triangulate", "Write all faces as triangles")
    use_tspace: bool = option(Switch(), Group.DATA, "Tangents", "Write tangents, for meshes that have a UV map")
    lightmap_uvs: bool = option(
        Switch(), Group.DATA, "Lightmap UVs", "Have Unity generate lightmap UVs, unless the model has a second UV map"
    )
    linear_colors: bool = option(
        Switch(), Group.DATA, "Linear Vertex Colors", "Write vertex colors as linear, not as sRGB"
    )
    use_custom_props: bool = option(Switch(), Group.DATA, "Custom Properties", "Write custom properties")

    meta: bool | Literal["auto"] = option(
        Switch("auto", takes_auto=True, menu=_META_MENU),
        Group.PROJECT,
        "Write Import Settings",
        "Create or update the .meta beside each file, so that Unity sets up the rig and the clips. "
        "By default only in a Unity project",
    )
    match: bool = option(
        Switch(True, takes_auto=True),
        Group.PROJECT,
        "Match Existing File",
        "Keep the axes, scale, nodes, clips and order of materials of the file that is replaced",
        commands=("export", "diff"),
    )
    keep_safe: bool = option(
        Switch(True, takes_auto=True),
        Group.PROJECT,
        "Protect Old Files",
        "Keep the old file where the new one differs from Blender, or would break prefabs, scenes or controllers. "
        "In a window you are asked either way",
        commands=("export", "move"),
    )

    camera_leaves: bool = option(
        Switch(),
        Group.OLDER,
        "Separate Cameras and Lights",
        "Put a camera or a light that has children on a node of its own. If this is not set, only new files get that "
        "node. On adds it to an existing file too, and off never adds it",
    )
    active_first: bool = option(
        Switch(),
        Group.OLDER,
        "Active Layers First",
        "Write first the UV map and the colors that are selected for editing, instead of those that Blender renders",
        commands=ONLY_EXPORT,
    )

    scale_factor: float = option(
        PositiveNumber(1.0, least_in_panel=1e-6),
        Group.IMPORTER,
        "Scale Factor",
        "Scale Factor in Unity's Model tab",
        shown_if=_reads_fbx,
    )
    convert_units: bool = option(
        Switch(True), Group.IMPORTER, "Convert Units", "Convert Units in Unity's Model tab", shown_if=_reads_fbx
    )
    bake_axis_conversion: bool = option(
        Switch(),
        Group.IMPORTER,
        "Bake Axis Conversion",
        "Bake Axis Conversion in Unity's Model tab. It turns a True Up FBX by 180 degrees",
        shown_if=_reads_fbx,
    )
    import_cameras: bool = option(Switch(True), Group.IMPORTER, "Import Cameras", "Import Cameras in Unity's Model tab")
    import_lights: bool = option(Switch(True), Group.IMPORTER, "Import Lights", "Import Lights in Unity's Model tab")
    preserve_hierarchy: bool = option(
        Switch(),
        Group.IMPORTER,
        "Preserve Hierarchy",
        "Preserve Hierarchy in Unity's Model tab. Without it a lone top-level object is the root",
        shown_if=_reads_fbx,
    )

    ignore: frozenset[str] = option(
        Text(frozenset(), "CODES", _codes),
        Group.FINDINGS,
        "Ignore",
        "The codes of findings that are neither reported nor fixed, separated by commas",
        has_property=False,
    )
    severity: tuple[tuple[str, Severity], ...] = option(
        Text((), "CODE=LEVEL", _severities),
        Group.FINDINGS,
        "Severity",
        "Make the findings with a code a note, a warning or an error. Separate several with commas",
        has_property=False,
    )

    def skips(self, kind: str) -> bool:
        return kind in self.skip.split(",")

    @property
    def takes_whole_actions(self) -> bool:
        """Whether an action counts whole and at its own speed, however its NLA strips trim and scale it."""
        return self.clips in ("auto", "actions", "all", "list")

    @property
    def socket_names(self) -> frozenset[str]:
        return frozenset(name.strip() for name in self.sockets.split(","))

    def judged(self, findings: Iterable[Finding]) -> list[Finding]:
        """Apply `ignore` and `severity`. The gravest findings come first, and the order is otherwise kept."""
        severities = dict(self.severity)
        kept = [
            replace(finding, severity=severities.get(finding.code, finding.severity))
            for finding in findings
            if finding.code not in self.ignore
        ]
        return sorted(kept, key=lambda finding: -MILDEST_FIRST.index(finding.severity))


OPTIONS: dict[str, Option] = {field.name: field.metadata["option"] for field in fields(Options)}


def options_in(group: Group) -> dict[str, Option]:
    return {name: declared for name, declared in OPTIONS.items() if declared.group is group}


IMPORTER_FIELDS = tuple(options_in(Group.IMPORTER))


def checked(values: Mapping[str, object]) -> dict[str, Any]:
    """Return `values` in their standard forms. Raises SettingsError on an unknown name or an impossible value."""
    if unknown := [name for name in values if name not in OPTIONS]:
        raise SettingsError(f"there is no setting called {unknown[0]!r}")
    return {name: OPTIONS[name].type.checked(name, value) for name, value in values.items()}


def without_auto(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return `values` without the switches that `auto` sets back to their default."""
    return {
        name: value for name, value in values.items() if value != "auto" or not isinstance(OPTIONS[name].type, Switch)
    }


def checked_frame(frame: object) -> float:
    """Return a frame number that Blender can go to. Raises SettingsError for anything else."""
    if isinstance(frame, bool) or not isinstance(frame, Real) or frame < -MAX_FRAME or not frame <= MAX_FRAME:
        raise SettingsError(f"the frame must be a number between -{MAX_FRAME} and {MAX_FRAME}, not {frame!r}")
    return float(frame)
