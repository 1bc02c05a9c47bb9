"""`clip-left-out` and `clip-cut-short`: animation that the chosen clips would lose."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...blender.animation.clips import TakeSources, strip_takes
from ...blender.animation.keys.timeline import frames_cut_off, playing_layers
from ...blender.animation.keys.tracks import ActionLayer
from ...blender.data.actions import curves_of
from ...blender.data.context import SceneContext
from ...blender.state.clip_entries import clip_entries
from ...checks.fault import Fault, whole_frames
from ...findings import Finding, names_text
from ...settings import Settings
from .context import CheckContext
from .keys import Detection

_WHY_LEFT_OUT = {"scene": "the timeline does not play", "actions": "nothing plays", "nla": "no NLA strip plays"}


def clip_findings(context: CheckContext) -> Iterator[Detection]:
    if context.settings.route == "clean":
        yield from _left_out_findings(context)
        yield from _cut_short_findings(context) if context.settings.clips == "scene" else ()


def missing_strips(scene_context: SceneContext, settings: Settings) -> Iterator[Finding]:
    """Nothing can point at a strip, so the clip list cannot follow one that is renamed."""
    is_listed = settings.route == "clean" and settings.clips in ("auto", "list")
    entries = clip_entries(scene_context.scene) if is_listed else []
    if wanted := [entry for entry in entries if entry.is_strip and entry.enabled]:
        present = {take.name for take in strip_takes(scene_context.scene.objects)}
        for entry in (entry for entry in wanted if entry.source not in present):
            message = (
                f"The clip {entry.name or entry.source} is not in the file: no NLA strip is called {entry.source}."
            )
            fix = "In the clip list, choose its strip again or remove it."
            yield Finding("clip-left-out", "warning", None, None, None, message, fix)


def left_out_actions(context: CheckContext) -> dict[Any, Any]:
    """Each action of what is exported that is in no take, with its object. A list or no clips at all is a choice."""
    if context.settings.clips not in _WHY_LEFT_OUT:
        return {}
    owners: dict[Any, Any] = {}
    written = set()
    exported = dict.fromkeys(obj for obj, _ in context.node_index_of)
    for block in TakeSources(context.scene_context.scene, exported).blocks:
        if block in context.blocks and (block.animation_data or context.fitting[block]):
            written |= {(layer.action, layer.slot) for layer in _written_layers(context, block)}
            uses = [(layer.action, layer.slot) for layer in context.layers(block) if curves_of(layer.user)]
            for use in (*uses, *context.fitting[block]):
                owners.setdefault(use, context.blocks[block])
    return {action: obj for (action, slot), obj in owners.items() if (action, slot) not in written}


def _written_layers(context: CheckContext, block: Any) -> list[ActionLayer]:
    layers, scene = context.layers(block), context.scene_context.scene
    if context.settings.clips == "scene" and layers:
        remap = scene.render.frame_map_old / scene.render.frame_map_new
        return playing_layers(layers, scene.frame_start * remap, scene.frame_end * remap)
    return [layer for layer in layers if layer.is_strip or context.settings.clips != "nla"]


def _left_out_findings(context: CheckContext) -> Iterator[Detection]:
    by_object = defaultdict(list)
    for action, obj in left_out_actions(context).items():
        by_object[obj].append(action.name)
    for obj, names in by_object.items():
        verb, pronoun = ("is", "it") if len(names) == 1 else ("are", "them")
        fault = Fault("clip-left-out", "warning", None, "", "Export every action.", "setting", (("clips", "auto"),))
        reason = f"{_WHY_LEFT_OUT[context.settings.clips]} {pronoun}"
        message = f"{names_text(sorted(names))} of {obj.name} {verb} not in the file, since {reason}."
        detection = Detection.plain((obj, None), fault)
        yield detection._replace(finding=replace(detection.finding, message=message))


def _cut_short_findings(context: CheckContext) -> Iterator[Detection]:
    """An action that many objects share is reported once."""
    scene, reported = context.scene_context.scene, set()
    for block, obj in context.blocks.items():
        for layer in _written_layers(context, block) if block.animation_data else ():
            if layer.action in reported or not (span := frames_cut_off(layer, scene.frame_start, scene.frame_end)):
                continue
            reported.add(layer.action)
            first, last = whole_frames(*span)
            predicate = (
                f"moves from frame {first} to {last}, but the file holds only the timeline's frames "
                f"{scene.frame_start} to {scene.frame_end}"
            )
            if first >= 0:
                advice = f"Set the frame range to {min(first, scene.frame_start)} to {max(last, scene.frame_end)}."
                fault = Fault("clip-cut-short", "warning", (first, last), predicate, advice, "frame-range")
            else:
                advice = "Export every action whole, as a timeline cannot start before frame 0."
                fault = Fault(
                    "clip-cut-short", "warning", (first, last), predicate, advice, "setting", (("clips", "auto"),)
                )
            yield Detection.plain((obj, None), fault, layer.action.name)
