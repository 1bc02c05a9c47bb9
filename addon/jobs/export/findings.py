"""What an export finds beyond the check and the proof: in each file, and in what the files could not take."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...blender.extract.unwritten import image_uses, keyed_properties, simplified_meshes
from ...blender.state.context import SceneContext
from ...findings import Finding, Severity, length_text, names_text
from ...prepare.weights import limit_error, weight_counts
from ...results import LeftOut
from ...settings.importer import AnimationType, ImporterFacts
from ..check.contents import duplicate_names
from .files import ExportFile

if TYPE_CHECKING:
    import bpy

# Metres.
_VISIBLE, _MEASURABLE = 1e-3, 1e-4


def file_findings(file: ExportFile) -> Iterator[Finding]:
    yield from _importer_findings(file)
    yield from _root_findings(file)
    if file.clip is None:
        yield from _weight_findings(file)
        yield from duplicate_names(file.asset.nodes, file.asset.parents.tolist(), file.settings, file.path.name)


def scene_findings(
    scene_context: SceneContext, objects: "Sequence[bpy.types.Object]", with_clips: bool
) -> tuple[list[Finding], list[LeftOut]]:
    findings, left_out = [], []
    for use in image_uses(objects):
        if use.missing_file is not None:
            message = f"The image {use.image} of the material {use.material} is missing: {use.missing_file}."
            fix = "Restore the file, or use File > External Data > Find Missing Files."
            findings.append(_finding("missing-texture", "warning", use.object, message, fix))
            left_out.append(LeftOut("texture", use.image, "its file is missing"))
        elif not use.is_written:
            message = f"The image {use.image} is not in the file, since {use.material} uses it through other nodes."
            fix = "Link it straight to a Principled BSDF, or assign it in Unity."
            findings.append(_finding("not-exported", "note", use.object, message, fix))
            left_out.append(LeftOut("texture", use.image, "it is not linked straight to a Principled BSDF"))
    for name, properties in keyed_properties(objects).items() if with_clips else ():
        message = f"{name} has keys on {names_text(properties, 4)}, which its clips do not hold."
        findings.append(_finding("not-exported", "note", name, message, "Animate that in Unity."))
        left_out += (LeftOut("keyed value", f"{name}: {own}", "clips do not hold it") for own in properties)
    for name, (level, lowered) in simplified_meshes(scene_context.scene, objects).items():
        message = f"{name} is written with {lowered} levels of subdivision in place of {level}, since Simplify is on."
        fix = "Turn off Simplify in the Render properties, or lower the modifier's own level."
        findings.append(_finding("simplified-mesh", "warning", name, message, fix))
    return findings, left_out


def _finding(code: str, severity: Severity, name: str | None, message: str, fix: str, **settings: Any) -> Finding:
    """Its Fix button stores `settings`, if there are any."""
    remedy: Any = "setting" if settings else None
    return Finding(code, severity, name, None, None, message, fix, _remedy=remedy, _settings=tuple(settings.items()))


def _importer_findings(file: ExportFile) -> Iterator[Finding]:
    settings, asset = file.settings, file.asset
    if (facts := settings.importer_facts) is None:
        return
    own_axes = settings.stock is None and not settings.match
    has_skins = any(mesh.skin for mesh in asset.meshes)
    causes = {
        ("Bake Axis Conversion on", "turns the model backward", "turn off Bake Axis Conversion"): (
            own_axes and settings.bake_axis_conversion
        ),
        (f"a Scale Factor of {settings.scale_factor:g}", "changes the model's size", "set Scale Factor to 1"): (
            own_axes and settings.scale_factor != 1
        ),
        ("Import Animation off", "drops its clips", "turn on Import Animation"): asset.clips
        and not facts.import_animation,
        ("Animation Type None", "drops its skins and clips", "set Animation Type to Generic"): (
            (asset.clips or has_skins) and facts.animation_type is AnimationType.NONE
        ),
        ("Import BlendShapes off", "drops its shape keys", "turn on Import BlendShapes"): (
            not facts.import_blend_shapes and any(mesh.shapes for mesh in asset.meshes)
        ),
        ("Import Visibility off", "shows its hidden objects", "turn on Import Visibility"): (
            not facts.import_visibility and any(node.mesh is not None and not node.visible for node in asset.nodes)
        ),
    }
    for (setting, effect, cure), holds in causes.items():
        if holds:
            message = f"{file.path.name}.meta has {setting}, which {effect}."
            fix = f"In Unity's import settings, {cure}. Or let the export update the .meta."
            yield _finding("importer-setting", "warning", None, message, fix, meta=True)


def _root_findings(file: ExportFile) -> Iterator[Finding]:
    moving = [clip.name for clip in file.asset.clips if any(curve[:2] == ("position", 0) for curve in clip.curves)]
    if moving and file.top_is_root:
        name = file.asset.nodes[0].name
        message = (
            f"{name} becomes the model's root and moves in {names_text(moving, 4)}, so in Unity every placed copy "
            "jumps to the clip's position, unless Apply Root Motion is on."
        )
        yield _finding(
            "root-moves", "warning", name, message, "Parent it to an empty, or turn on Preserve Hierarchy in Unity."
        )


def _weight_findings(file: ExportFile) -> Iterator[Finding]:
    asset, most = file.with_clips, (file.settings.importer_facts or ImporterFacts()).max_weights
    for node in asset.nodes:
        if node.mesh is None or not (mesh := asset.meshes[node.mesh]).skin:
            continue
        if loose := sum(len(cluster.vertices) for cluster in mesh.skin if asset.nodes[cluster.node].kind != "bone"):
            message = (
                f"{node.name} has {loose:,} of {len(mesh.positions):,} vertices without weights, which follow no bone."
            )
            yield _finding(
                "unweighted-vertices", "note", node.name, message, "Give them weights, unless they are meant to stay."
            )
        if not (over := int(np.count_nonzero(weight_counts(mesh) > most))):
            continue
        metres = limit_error(asset, mesh, most) if asset.clips else None
        if metres is None or metres >= _MEASURABLE:
            effect = "may deform otherwise" if metres is None else f"is off by up to {length_text(metres)}"
            vertices = "one vertex" if over == 1 else f"{over:,} vertices"
            message = f"Unity keeps {most} weights for a vertex, so {node.name} {effect}, at {vertices} with more."
            fix = (
                f"Let the export raise Skin Weights in the .meta (--meta), or keep only {most} (--max-weights {most})."
            )
            severity: Severity = "warning" if metres is None or metres >= _VISIBLE else "note"
            yield _finding("too-many-weights", severity, node.name, message, fix, meta=True)
