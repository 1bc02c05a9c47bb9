"""Accounts for the markers and the keyed values that do not reach Unity."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ... import rules
from ...blender.animation.clips import Take, animation_sources
from ...blender.animation.clips.markers import layers_in, markers_in, why_no_event
from ...blender.animation.keyed_values import value_holders
from ...blender.animation.parameters import RigSwitches, keyed_custom_properties
from ...findings import Finding, names_text
from ...results import LeftOut
from ..plan.files import ExportFile
from .materials.project_materials import WrittenMaterials

WRITE_THE_META = "Export into a Unity project, or write the .meta with --meta."
_MOST_NAMES = 4
_INPUT_NAMES = {"base_color": "colour", "emission": "emission", "alpha": "alpha"}


def clip_findings(
    scene: Any,
    objects: Sequence[Any],
    takes: Sequence[Take],
    files: Sequence[ExportFile],
    materials: Mapping[Path, WrittenMaterials],
) -> tuple[list[Finding], list[LeftOut]]:
    written = {clip.name for file in files for clip in file.asset.clips}
    takes = [take for take in takes if take.name in written]
    findings = list(_material_findings(files, materials))
    left_out: list[LeftOut] = []
    holders = dict.fromkeys([*value_holders(objects), *animation_sources(objects)] if takes else ())
    layers = [layer for take in takes for layer in layers_in(take, take.data_blocks or holders, scene)]
    used = {marker for take in takes for marker, _ in markers_in(take, take.data_blocks or holders, scene)}
    actions = dict.fromkeys(layer.action for layer in layers)
    for marker in (*scene.timeline_markers, *(marker for action in actions for marker in action.pose_markers)):
        if marker not in used:
            left_out.append(LeftOut("marker", marker.name, why_no_event(marker) or "it lies in no clip"))
    named = [marker.name for marker in scene.timeline_markers if why_no_event(marker) is None]
    if named and takes and not any(take.is_timeline for take in takes):
        message = f"The timeline is no clip, so its markers become no events: {names_text(named, _MOST_NAMES)}."
        advice = "Move them into the action that is playing, as its pose markers."
        findings.append(rules.NOT_EXPORTED.advising(advice, "markers").finding(message))

    switches = RigSwitches()
    for keyed in filter(switches.includes, keyed_custom_properties(layers)):
        reason = "it controls something in Blender, and the clips hold the result"
        left_out.append(LeftOut("keyed value", f"{keyed.holder}: {keyed.name}", reason))

    without_meta = [clip for file in files if not file.settings.meta for clip in file.asset.clips]
    events = dict.fromkeys(event.name for clip in without_meta for event in clip.events)
    parameters = dict.fromkeys(name for clip in without_meta for name, _ in clip.parameters)
    if events or parameters:
        names = names_text([*events, *parameters], _MOST_NAMES)
        message = f"Events and parameter curves reach Unity only through a .meta, and none is written: {names}."
        findings.append(rules.NOT_EXPORTED.advising(WRITE_THE_META).finding(message))
        left_out += (LeftOut("marker", name, "no .meta is written") for name in events)
        left_out += (LeftOut("keyed value", name, "no .meta is written") for name in parameters)
    return findings, list(dict.fromkeys(left_out))


def _material_findings(files: Sequence[ExportFile], written: Mapping[Path, WrittenMaterials]) -> Iterator[Finding]:
    lost: dict[str, None] = {}
    replaced: dict[str, None] = {}
    for file in (file for file in files if file.path in written):
        remapped = {*written[file.path].remaps, *written[file.path].taken_over}
        for material in file.asset.materials:
            lost |= {f"the {_INPUT_NAMES[name]} of {material.name}": None for name in sorted(material.lost_keys)}
            if material.keyed and material.name in remapped:
                replaced[material.name] = None
    if lost:
        yield rules.NOT_EXPORTED.finding(
            f"Clips cannot hold the keys on {names_text(list(lost), _MOST_NAMES)}. "
            "A curve can only tint or dim the map that a material shows at the start of the timeline."
        )
    if replaced:
        advice = "If they do not play, set the material to None on the model's Materials tab."
        yield rules.NOT_EXPORTED.advising(advice).finding(
            f"Unity may ignore the keys on a material that has a .mat: {names_text(list(replaced), _MOST_NAMES)}."
        )
