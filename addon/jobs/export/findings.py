"""What an export finds beyond the check and the proof: in each file, and in what the files could not take."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ... import rules
from ...blender.data.context import SceneContext
from ...blender.extract.unwritten import keyed_properties, simplified_meshes
from ...findings import Finding, length_text, names_text
from ...prepare.weights import limit_error, weight_counts
from ...results import LeftOut
from ...settings.meta import ImporterFacts
from ..check.contents import duplicate_names
from ..plan.files import ExportFile
from .props import prop_findings

if TYPE_CHECKING:
    import bpy

# The least that shows, and the least that is worth a note, in metres.
_VISIBLE, _MEASURABLE = 1e-3, 1e-4
_MOST_NAMES = 4


def file_findings(file: ExportFile) -> Iterator[Finding]:
    yield from _root_findings(file)
    yield from _pose_findings(file)
    if file.clip is None:
        yield from _weight_findings(file)
        yield from prop_findings(file)
        yield from duplicate_names(file.asset.nodes, file.asset.parents.tolist(), file.settings, file.path.name)


def scene_findings(
    scene_context: SceneContext, objects: "Sequence[bpy.types.Object]", with_clips: bool
) -> tuple[list[Finding], list[LeftOut]]:
    """Find the keys and subdivision levels that the files cannot take, and list what is left out."""
    findings: list[Finding] = []
    left_out: list[LeftOut] = []
    if with_clips and (keyed := keyed_properties(objects)):
        values = [f"{name}: {value}" for name, properties in keyed.items() for value in properties]
        named = [f"{value} of {name}" for name, properties in keyed.items() for value in properties]
        message = f"Clips cannot hold the keys on {names_text(named, _MOST_NAMES)}."
        findings.append(rules.NOT_EXPORTED.finding(message, next(iter(keyed))))
        left_out += (LeftOut("keyed value", value, "clips do not hold it") for value in values)
    for name, (level, lowered) in simplified_meshes(scene_context.scene, objects).items():
        message = f"{name} is written with {lowered} levels of subdivision in place of {level}, since Simplify is on."
        findings.append(rules.SIMPLIFIED_MESH.finding(message, name))
    return findings, left_out


def _root_findings(file: ExportFile) -> Iterator[Finding]:
    moving = [clip.name for clip in file.asset.clips if any(curve[:2] == ("position", 0) for curve in clip.curves)]
    if moving and file.top_is_root:
        name = file.asset.nodes[0].name
        message = (
            f"{name} becomes the model's root and moves in {names_text(moving, 4)}, so in Unity every placed copy "
            "jumps to the clip's position, unless Apply Root Motion is on."
        )
        yield rules.ROOT_MOVES.finding(message, name)


def _pose_findings(file: ExportFile) -> Iterator[Finding]:
    if poses := [clip.name for clip in file.asset.clips if clip.start == clip.stop]:
        message = (
            f"As in the old {file.path.name}, this has no length, so Unity may import it as an empty clip: "
            f"{names_text(poses, _MOST_NAMES)}."
        )
        advice = "Key the pose on a second frame, or export once without Match Existing File (--no-match)."
        yield rules.OLD_CONVENTION.advising(advice).finding(message)


def _weight_findings(file: ExportFile) -> Iterator[Finding]:
    facts = file.settings.importer_facts or ImporterFacts()
    asset, most = file.with_clips, facts.max_weights
    for node in asset.nodes:
        if node.mesh is None or not (mesh := asset.meshes[node.mesh]).skin:
            continue
        if loose := sum(len(cluster.vertices) for cluster in mesh.skin if asset.nodes[cluster.node].kind != "bone"):
            message = (
                f"{node.name} has {loose:,} of {len(mesh.positions):,} vertices without weights, which follow no bone."
            )
            yield rules.UNWEIGHTED_VERTICES.finding(message, node.name)
        if not (over := int(np.count_nonzero(weight_counts(mesh) > most))):
            continue
        metres = limit_error(asset, mesh, most) if asset.clips else None
        if metres is None or metres >= _MEASURABLE:
            effect = "may deform differently" if metres is None else f"is off by up to {length_text(metres)}"
            vertices = "one vertex" if over == 1 else f"{over:,} vertices"
            message = f"Unity keeps {most} weights for a vertex, so {node.name} {effect}, at {vertices} with more."
            yield _weight_limit_rule(file, facts, metres).finding(message, node.name)


def _weight_limit_rule(file: ExportFile, facts: ImporterFacts, metres: float | None) -> rules.Rule:
    """The rule for too many weights. `metres` is how far Unity's limit moves a vertex, if it has clips to measure."""
    rule = rules.TOO_MANY_WEIGHTS.filled(most=facts.max_weights)
    # Where the export keeps the .meta, a custom limit that is still too low was chosen in Unity.
    is_chosen = file.settings.meta and facts.skin_weights_mode == 1
    if is_chosen or (metres is not None and metres < _VISIBLE):
        rule = rule.graded("note")
    if file.settings.meta:
        return rule
    advice = f"{rule.advice} An export that writes the .meta, as in a Unity project, raises it for you."
    return rule.advising_options(advice, meta=True)
