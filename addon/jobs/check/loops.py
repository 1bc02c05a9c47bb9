"""Finds loop seams: actions marked Cyclic Animation that end in a different pose than they start in."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ... import rules
from ...blender.animation.clips.loops import SEAM_DEGREES, SEAM_METRES, SEAM_SHARE, carries_the_rig, to_world
from ...blender.animation.keys.curves import read_curve
from ...blender.animation.keys.tracks import ActionLayer, target_of
from ...blender.data.context import source_of
from ...checks.fault import Fault, tidy_frame
from ...findings import Finding, length_text, names_text
from ...motion.rotations import poses_of
from ...steps import NextStep, Steps
from ...unity import batch
from ...unity.batch.arrays import Floats
from ...unity.batch.vectors import unit
from .context import CheckContext, Focus


class _Gap(NamedTuple):
    """A difference between the first and the last frame of an action."""

    times_visible: float
    """Its size, as a multiple of the smallest that shows."""
    bone: str | None
    text: str


def find(context: CheckContext, focus: Focus) -> Iterator[Finding | NextStep]:
    """One finding for each action of an object, on its worst bone."""
    met = set()
    for data_block, obj in focus.data_blocks.items():
        for layer in focus.played_layers(data_block):
            if not layer.action.use_cyclic or (layer.action, layer.slot) in met:
                continue
            met.add((layer.action, layer.slot))
            ends = np.array(layer.action.frame_range)
            if data_block == obj:
                gaps = yield from _pose_gaps(context, layer, ends)
            else:
                gaps = list(_shape_gaps(layer, ends))
            if visible := sorted((gap for gap in gaps if gap.times_visible > 1), key=lambda gap: -gap.times_visible):
                yield _fault(layer, ends, visible).finding(source_of(obj, visible[0].bone), layer.action.name)


def _fault(layer: ActionLayer, ends: Floats, gaps: list[_Gap]) -> Fault:
    first, last = map(tidy_frame, ends)
    predicate = f"{gaps[0].text}, so the loop pops from frame {last} to frame {first}"
    if others := list(dict.fromkeys(gap.bone for gap in gaps if gap.bone and gap.bone != gaps[0].bone)):
        predicate += f". It also pops in {names_text(others, 3)}"
    frame = layer.offset + layer.stretch * last
    return Fault(rules.LOOP_SEAM.filled(first=first, last=last), predicate, (frame, frame))


def _shape_gaps(layer: ActionLayer, ends: Floats) -> Iterator[_Gap]:
    for path, fcurves in layer.fcurves.get(None, {}).items():
        name = path.removeprefix('key_blocks["').removesuffix('"].value')
        if name in layer.obj.key_blocks:
            size = abs(float(np.diff(read_curve(fcurves[0]).at(ends))[0]))
            yield _Gap(size / SEAM_SHARE, None, f"ends with its shape key {name} {size:.2f} from its first value")


def _pose_gaps(context: CheckContext, layer: ActionLayer, ends: Floats) -> Steps[list[_Gap]]:
    obj = layer.obj
    bones = [bone for bone in layer.fcurves if target_of(obj, bone) is not None]
    moves, moving, gaps = {}, [], []
    for bone in bones:
        yield "short"
        moves[bone] = _move(context, layer, bone, ends)
        if bone and not all(read_curve(fcurve).is_flat for fcurve in layer.fcurves[bone].get("location", {}).values()):
            moving.append(obj.data.bones[bone])
    # Of the bones whose location changes, the one with most below it may carry the character along.
    top = max(moving, key=lambda bone: len(bone.children_recursive), default=None)
    root = top.name if top and carries_the_rig(obj, top) else None
    travel = moves[root] if root else np.zeros(3)
    for bone, move in moves.items():
        yield "short"
        is_root = bone == root if bone else obj.parent is None or obj.pose is not None
        metres = 0.0 if is_root else float(np.linalg.norm(move))
        if bone:
            # IK controls that do not hang from the root travel along with it.
            metres = min(metres, float(np.linalg.norm(move - travel)))
        gaps.append(_Gap(metres / SEAM_METRES, bone, f"ends {length_text(metres)} from where it starts"))
        share = float(np.abs(_change(layer, bone, "scale", ends)).max())
        gaps.append(_Gap(share / SEAM_SHARE, bone, f"ends with a scale that is {share:.2f} from its first"))
        for keyed in layer.keyed(bone):
            if context.influences.is_overruled((obj, bone), keyed.name):
                continue
            first, last = poses_of(keyed.track.at(ends), keyed.track.mode).rotations
            degrees = float(batch.angle_between(first, last))
            if is_root and np.linalg.norm(move) > SEAM_METRES:
                degrees = _tilt_between(first, last, to_world(obj, bone))
            gaps.append(_Gap(degrees / SEAM_DEGREES, bone, f"ends {degrees:.0f}° from its first pose"))
    return gaps


def _change(layer: ActionLayer, bone: str | None, name: str, ends: Floats) -> Floats:
    """How much each axis of a location or a scale differs between the ends."""
    change = np.zeros(3)
    for axis, fcurve in layer.fcurves[bone].get(name, {}).items():
        change[axis % 3] = np.diff(read_curve(fcurve).at(ends))[0]
    return change


def _move(context: CheckContext, layer: ActionLayer, bone: str | None, ends: Floats) -> Floats:
    """The way from its first position to its last, in metres along the world's axes. A connected bone cannot move."""
    if bone is not None and layer.obj.data.bones[bone].use_connect:
        return np.zeros(3)
    return to_world(layer.obj, bone) @ _change(layer, bone, "location", ends) * context.scene_context.unit_scale


def _tilt_between(first: Floats, last: Floats, into_world: Floats) -> float:
    """The degrees between two rotations without their turn about the vertical: a root may travel along a curve."""
    up = unit(into_world[2])
    turn = batch.multiply(last, batch.conjugate(first))[:3]
    return float(np.degrees(2 * np.arcsin(min(np.linalg.norm(turn - up * (turn @ up)), 1.0))))
