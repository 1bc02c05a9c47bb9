"""The findings that rotation curves give, without evaluating the scene."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..checks.fault import Fault
from ..checks.flips import flip_fault
from ..checks.rotation import motion_faults, plot_of
from ..checks.unity_lock import near_unity_lock, unity_lock
from ..findings import Finding
from ..motion.flips import Flip, find_flips
from ..scene.stage import source_of
from ..scene.survey import Survey
from ..scene.tracks import Keyed, Link


class Found(NamedTuple):
    link: Link
    fault: Fault
    finding: Finding
    keyed: Keyed | None = None
    flip: Flip | None = None

    @classmethod
    def plain(cls, link: Link, fault: Fault) -> "Found":
        return cls(link, fault, fault.finding(source_of(*link)))


def key_findings(survey: Survey, broken: Collection[Link]) -> Iterator[Found]:
    """An action that several strips play counts once for each fault."""
    for link in survey.turners:
        reported: dict[tuple[object, ...], list[Fault]] = {}
        for layer in survey.layers(link[0]) if link not in broken else ():
            for keyed in layer.keyed(link[1]):
                if keyed.track.is_still or survey.influences.is_overruled(link, keyed.name):
                    continue
                yield from _unreported(_track_findings(survey, link, keyed), keyed, reported)


def _unreported(
    findings: Iterator[Found], keyed: Keyed, reported: dict[tuple[object, ...], list[Fault]]
) -> Iterator[Found]:
    layer = keyed.layer
    faults = reported.setdefault((layer.action, layer.slot, keyed.name), [])
    earlier = list(faults)
    for found in findings:
        first, last = sorted((frame - layer.offset) / layer.stretch for frame in found.fault.frames or ())
        in_action = found.fault._replace(frames=(first - 1e-3, last + 1e-3))
        if not any(fault.code == in_action.code and fault.overlaps((first + 2e-3, last - 2e-3)) for fault in earlier):
            faults.append(in_action)
            yield found


def _track_findings(survey: Survey, link: Link, keyed: Keyed) -> Iterator[Found]:
    track, settings = keyed.track, survey.settings
    flips = {
        flip_fault(track, flip, survey.obstacles.to_the_short_way(keyed, flip)): flip
        for flip in find_flips(track, settings.flip_angle)
    }
    motion = track.motion()
    faults = motion_faults(motion, settings, list(flips))
    turning = None if keyed.name.startswith("delta_") else survey.turning(link)
    in_unity = turning.to_unity(motion.poses.rotations) if turning else None
    if in_unity is not None and link in survey.seen and not faults:
        frames = motion.frames[near_unity_lock(in_unity, settings.lock_angle)]
        faults += [unity_lock((frames[0], frames[-1]))] if frames.size else []
    action = keyed.layer.action.name
    for fault in faults:
        worded = fault._replace(predicate=f"in {action} {fault.predicate}") if keyed.layer.is_strip else fault
        finding = worded.finding(source_of(*link), action, plot_of(motion, fault, in_unity))
        yield Found(link, fault, finding, keyed, flips.get(fault))
