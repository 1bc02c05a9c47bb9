"""The findings that need the dependency graph: drivers, constraints, NLA blending and skew."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..checks import values
from ..checks.fault import Fault, Span, whole_frames
from ..checks.playback_drift import REACH
from ..checks.rotation import motion_faults, plot_of
from ..checks.shear import landing_error, shear
from ..convert.evidence import Remark
from ..motion.playback import continuous
from ..motion.rotations import QUATERNION
from ..motion.tracks import Motion, half_frames, jumps
from ..scene.actions import changes_with_time
from ..scene.keep import pose_kept
from ..scene.movers import Movers, moves_itself
from ..scene.reader import parent_link
from ..scene.sampler import Observed, Watched, observe
from ..scene.stage import source_of
from ..scene.survey import Survey
from ..scene.takes import Player, Take, action_takes, timeline
from ..scene.tracks import Link, mixes_layers, target_of
from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.matrices import SKEW_TOLERANCE
from .check_keys import Found

# More skewed bones than this in one rig are reported as one finding.
_MOST_SKEWED_BONES = 3


class _Skew(NamedTuple):
    metres: float
    frames: Span | None


def evaluated_findings(survey: Survey, broken: Collection[Link], known: Sequence[Found]) -> list[Found]:
    watched = list(_watched(survey, broken)) if changes_with_time(survey.stage.scene) else []
    skews = dict(_present_skews(survey, {node.link for node in watched} | set(broken)))
    found: list[Found] = []
    if watched:
        by_action = survey.settings.clips == "actions"
        actions = action_takes(dict.fromkeys(owner for owner, _ in survey.turners)) if by_action else []
        observations = []
        with pose_kept(survey.stage) as undo:
            player = Player(survey.stage, undo, actions)
            for take in actions or [timeline(survey.stage)]:
                frames = half_frames(take.frames[0], take.frames[-1])
                observations.append((take, frames, observe(watched, frames, partial(player.show, take))))
        for take, frames, observed in observations:
            found += _motion_findings(survey, watched, take, frames, observed, known)
            for place, size in _watched_skews(survey, watched, frames, observed):
                skews[place] = max(size, skews.get(place, size), key=lambda size: size.metres)
        found += _zero_scales(survey, watched, [observed for *_, observed in observations])
    return [*found, *_shear_findings(survey, skews, broken)]


def _watched(survey: Survey, broken: Collection[Link]) -> Iterator[Watched]:
    influences, movers = survey.influences, Movers()
    mixing = {
        owner
        for owner, bone in survey.turners
        if not bone and owner.animation_data and mixes_layers(owner.animation_data)
    }
    for link in survey.turners:
        owner, bone = link
        place = survey.seen.get(link)
        keyed = owner in mixing and any(bone in layer.fcurves for layer in survey.layers(owner))
        with_channels = keyed or influences.is_driven(link)
        if link in broken or (place is None and not with_channels):
            continue
        if place is None:
            yield Watched(link, None, True)
            continue
        parent = survey.parent_of(place)
        rehung = (parent or (None, None)) != parent_link(*link)
        moves = movers.bones_move(owner) if bone else moves_itself(owner)
        if with_channels or rehung or influences.is_constrained(link) or (moves and _can_skew(link)):
            yield Watched(link, parent, with_channels)


def _can_skew(link: Link) -> bool:
    owner, bone = link
    if bone is not None:
        rest = owner.data.bones[bone]
        return rest.parent is not None and not (rest.inherit_scale == "FULL" and rest.use_inherit_rotation)
    stretches = np.linalg.svd(np.array(owner.matrix_parent_inverse)[:3, :3], compute_uv=False)
    return owner.parent is not None and bool(np.ptp(stretches) > SKEW_TOLERANCE * stretches[0])


def _motion_findings(
    survey: Survey, watched: Sequence[Watched], take: Take, frames: Floats, observed: Observed, known: Sequence[Found]
) -> list[Found]:
    """A fault that comes down from something else, or from a stepped key, is not this node's."""
    clip = take.action.name if take.action else None
    earlier: dict[Link, list[Fault]] = defaultdict(list)
    for other in known:
        if other.keyed and other.fault.severity != "note" and clip in (None, other.finding.clip):
            shift = other.keyed.layer.offset if clip else 0.0
            first, last = other.fault.frames or (0, 0)
            repeats = other.keyed.layer.is_strip and not clip
            earlier[other.link].append(other.fault._replace(frames=None if repeats else (first - shift, last - shift)))
    suspects = []
    found = []
    for place, node in enumerate(watched):
        whole = observed.finite[:, place] & values.is_finite(observed.channels.get(place, frames[:, None])).all(axis=1)
        if not whole.all():
            found.append(Found.plain(node.link, values.non_finite(whole_frames(*frames[~whole][[0, -1]]))))
            continue
        for motion, by_channels in _motions(survey, node, place, frames, observed):
            if motion_faults(motion, survey.settings):
                suspects.append((survey.influences.upstream_of(node.link, by_channels), node.link, motion))
    for upstream, link, motion in sorted(suspects, key=lambda suspect: len(suspect[0])):
        steps = [
            layer.steps(bone) - (layer.offset if clip else 0.0)
            for owner, bone in upstream
            for layer in survey.layers(owner)
            if take.action in (None, layer.action)
        ]
        causes = [fault for other in upstream for fault in earlier.get(other, ())]
        for fault in motion_faults(replace(motion, steps=np.concatenate([motion.steps, *steps])), survey.settings):
            if not any(cause.overlaps(fault.frames, REACH) for cause in causes):
                earlier[link].append(fault)
                worded = fault._replace(
                    predicate=f"in {clip} {fault.predicate}" if clip else fault.predicate, remedy=None
                )
                found.append(Found(link, fault, worded.finding(source_of(*link), clip, plot_of(motion, fault))))
    return found


def _motions(
    survey: Survey, node: Watched, place: int, frames: Floats, observed: Observed
) -> Iterator[tuple[Motion, bool]]:
    if (channels := observed.channels.get(place)) is not None:
        yield Motion(frames, target_of(*node.link).rotation_mode, channels, jumps(frames, channels)), True
    if node.link in survey.seen and survey.influences.is_constrained(node.link):
        # A matrix that is flat, or that has just been mirrored, says nothing about its rotation.
        signs = np.sign(observed.scales[:, place].round(6)).prod(axis=1)
        unclear = frames[(signs == 0) | (signs != np.roll(signs, 1))]
        yield (Motion(frames, QUATERNION, np.roll(continuous(observed.rotations[:, place]), 1, axis=1), unclear), False)


def _zero_scales(survey: Survey, watched: Sequence[Watched], observations: Sequence[Observed]) -> Iterator[Found]:
    largest = np.max([np.abs(observed.scales).max(axis=0) for observed in observations], axis=0)
    for node, flat in zip(watched, largest < values.ZERO, strict=True):
        driven = survey.influences.drivers(node.link[0]).get(node.link[1], ())
        own = np.abs(target_of(*node.link).scale) < values.ZERO
        if (flat & own).any() and node.link in survey.seen and any(name == "scale" for name, _ in driven):
            yield Found.plain(node.link, values.zero_scale(flat & own))


def _present_skews(survey: Survey, skipped: Collection[Link]) -> Iterator[tuple[int, _Skew]]:
    world = survey.snapshot.world
    for place in np.flatnonzero(survey.model.remarks[Remark.SHEAR][: len(survey.rows)]).tolist():
        row, parent = survey.rows[place], survey.model.parents[place]
        link = survey.reader.targets[row]
        if survey.reader.items[row].source is None or (link in survey.seen and link not in skipped):
            above = np.eye(4) if parent < 0 else world[survey.rows[parent]]
            yield place, _Skew(_metres_off(survey, place, batch.inverse(above) @ world[row], above), None)


def _watched_skews(
    survey: Survey, watched: Sequence[Watched], frames: Floats, observed: Observed
) -> Iterator[tuple[int, _Skew]]:
    for node, skews, (local, above) in zip(watched, observed.skews.T, observed.most_skewed, strict=True):
        skewed = frames[skews > SKEW_TOLERANCE]
        if skewed.size and node.link in survey.seen:
            place = survey.seen[node.link]
            span = None if len(skewed) == len(frames) else whole_frames(skewed[0], skewed[-1])
            yield place, _Skew(_metres_off(survey, place, local, above), span)


def _metres_off(survey: Survey, place: int, local: Floats, above: Floats) -> float:
    return landing_error(local, above, survey.points_of(place)) * survey.stage.unit_scale


def _shear_findings(survey: Survey, skews: dict[int, _Skew], broken: Collection[Link]) -> Iterator[Found]:
    """An instance is reported on its instancer."""
    by_owner: dict[tuple[object, bool], dict[Link, _Skew]] = defaultdict(dict)
    for place, size in sorted(skews.items(), key=lambda pair: -pair[1].metres):
        row = survey.rows[place]
        item = survey.reader.items[row]
        link = survey.reader.targets[row if item.source else item.parent]
        if broken and not survey.influences.upstream_of(link, False).isdisjoint(broken):
            continue
        if 1000 * size.metres > survey.settings.shear_millimetres:
            by_owner[link[0], link[1] is None].setdefault(link, size)
    for sizes in by_owner.values():
        others = len(sizes) - 1 if len(sizes) > _MOST_SKEWED_BONES else 0
        for link, size in list(sizes.items())[: 1 if others else None]:
            is_bone = link[1] is not None
            yield Found.plain(link, shear(size.metres, size.frames, is_bone, not is_bone and _can_skew(link), others))
