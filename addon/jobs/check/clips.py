"""Finds animation that the chosen clips would leave out or cut short."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ... import rules
from ...blender.animation.clips import TakeSources, strip_takes
from ...blender.animation.keys.timeline import frames_cut_off, playing_layers
from ...blender.animation.keys.tracks import ActionLayer
from ...blender.data.actions import curves_of
from ...blender.data.context import source_of
from ...blender.state.clip_entries import clip_entries
from ...checks.fault import Fault, whole_frames
from ...findings import Finding, names_text
from .context import CheckContext, Focus

_WHY_LEFT_OUT = {"scene": "the timeline does not play", "actions": "nothing plays", "nla": "no NLA strip plays"}


def find(context: CheckContext, focus: Focus) -> Iterator[Finding]:
    if not context.settings.traits.written_by_true_up:
        return
    if context.settings.clips in ("auto", "list"):
        yield from _missing_strips(context.scene_context.scene)
    if context.settings.clips in _WHY_LEFT_OUT:
        yield from _left_out_findings(context)
    if context.settings.clips == "scene":
        yield from _cut_short_findings(context)


def _missing_strips(scene: Any) -> Iterator[Finding]:
    """Find the listed clips whose NLA strip is gone. The list knows a strip only by name, so a renaming loses it."""
    entries = clip_entries(scene)
    if wanted := [entry for entry in entries if entry.is_strip and entry.enabled]:
        present = {take.name for take in strip_takes(scene.objects)}
        for entry in (entry for entry in wanted if entry.source not in present):
            message = (
                f"The clip {entry.name or entry.source} is not in the file: no NLA strip is called {entry.source}."
            )
            advice = "In the clip list, choose its strip again or remove it."
            yield rules.CLIP_LEFT_OUT.advising(advice).finding(message)


def _left_out_actions(context: CheckContext) -> dict[Any, Any]:
    """The actions of exported objects that are in no take, each with its object."""
    owners: dict[Any, Any] = {}
    written = set()
    exported = dict.fromkeys(obj for obj, _ in context.node_index_of)
    for data_block in TakeSources(context.scene_context.scene, exported).data_blocks:
        if data_block in context.data_blocks and (data_block.animation_data or context.fitting[data_block]):
            written |= {(layer.action, layer.slot) for layer in _written_layers(context, data_block)}
            uses = [
                (layer.action, layer.slot) for layer in context.assigned_layers(data_block) if curves_of(layer.user)
            ]
            for use in (*uses, *context.fitting[data_block]):
                owners.setdefault(use, context.data_blocks[data_block])
    return {action: obj for (action, slot), obj in owners.items() if (action, slot) not in written}


def _written_layers(context: CheckContext, data_block: Any) -> list[ActionLayer]:
    layers, scene = context.assigned_layers(data_block), context.scene_context.scene
    if context.settings.clips == "scene" and layers:
        remap = scene.render.frame_map_old / scene.render.frame_map_new
        return playing_layers(layers, scene.frame_start * remap, scene.frame_end * remap)
    return [layer for layer in layers if layer.is_strip or context.settings.clips != "nla"]


def _left_out_findings(context: CheckContext) -> Iterator[Finding]:
    by_object = defaultdict(list)
    for action, obj in _left_out_actions(context).items():
        by_object[obj].append(action.name)
    for obj, names in by_object.items():
        verb, pronoun = ("is", "it") if len(names) == 1 else ("are", "them")
        reason = f"{_WHY_LEFT_OUT[context.settings.clips]} {pronoun}"
        message = f"{names_text(sorted(names))} of {obj.name} {verb} not in the file, since {reason}."
        yield replace(rules.CLIP_LEFT_OUT.finding(message, obj.name), _library=source_of(obj).library)


def _cut_short_findings(context: CheckContext) -> Iterator[Finding]:
    """Find the actions that move outside the timeline. One that many objects share is reported once."""
    scene, reported = context.scene_context.scene, set()
    for data_block, obj in context.data_blocks.items():
        for layer in _written_layers(context, data_block) if data_block.animation_data else ():
            if layer.action in reported or not (span := frames_cut_off(layer, scene.frame_start, scene.frame_end)):
                continue
            reported.add(layer.action)
            first, last = whole_frames(*span)
            predicate = (
                f"moves from frame {first} to {last}, but the file holds only the timeline's frames "
                f"{scene.frame_start} to {scene.frame_end}"
            )
            if first >= 0:
                rule = rules.CLIP_CUT_SHORT.filled(first=min(first, scene.frame_start), last=max(last, scene.frame_end))
            else:
                advice = "Export every action whole, as a timeline cannot start before frame 0."
                rule = rules.CLIP_CUT_SHORT.advising_options(advice, clips="auto")
            yield Fault(rule, predicate, (first, last)).finding(source_of(obj), layer.action.name)
