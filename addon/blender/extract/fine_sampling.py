"""Raises a file's frame rate where Unity would play a fast spin backward, or drift from a quick move.

Unity resamples every curve at the frame rate of the file, so further keys help only if that rate rises with them.
"""

from collections.abc import Collection, Generator, Iterable, Sequence
from dataclasses import replace

import numpy as np

from ...asset import Asset, Clip
from ...asset.clip_digests import memory_size
from ...asset.stretch import stretched_bones
from ...motion.playback import visible_nodes
from ...settings import Settings
from ...unity.batch.arrays import Flags, Indices
from ..animation.clips import Take
from .clips import Recording, TakeRecorder
from .nodes import NodeExtractor
from .take_memory import TakeMemory

# The rate rises above the first share of `drift_angle`, since a probe can miss the worst moment, until the drift is
# below the second.
_RAISE_ABOVE, _RAISE_UNTIL = 0.9, 0.8
# The highest rate that FBX has a name for. Only a spin that would play backward is worth more.
_HIGHEST_USUAL_RATE, _SPIN_DEGREES = 120.5, 45.0

_Place = tuple[int, int, int]
"""A file, a node in it, and the whole frame after which Unity's playback of that node strays from Blender's."""


def with_recorded_clips(
    recorder: TakeRecorder, takes: Sequence[Take], assets: Sequence[Asset], settings: Settings, memory: TakeMemory
) -> Generator[str, None, list[Asset]]:
    """Each asset with its clips, at the lowest rate in `settings.samples_per_frame` at which Unity plays them right."""
    lowest, files = settings.samples_per_frame[0], range(len(assets))
    known = {take: found for take in takes if (found := memory.recall(take))}
    for take, recorded in (yield from recorder.record(_without(takes, known), lowest, files)).items():
        known[take] = _clips_of(recorded), (yield from _needed_rates(recorder, take, recorded, assets, settings))
        memory.remember(take, known[take], _size_of(known[take][0]))
    clips = {take: dict(known[take][0]) for take in takes}
    rates = dict.fromkeys(files, lowest)
    for file, rate in (pair for _, needed in known.values() for pair in needed):
        rates[file] = max(rates[file], rate)
    for rate in sorted(set(rates.values()) - {lowest}):
        raised = [file for file in files if rates[file] == rate]
        again = [take for take in takes if not clips[take].keys().isdisjoint(raised)]
        finer = {take: found for take in again if (found := memory.recall(take, rate, raised)) is not None}
        for take, recorded in (yield from recorder.record(_without(again, finer), rate, raised, is_final=True)).items():
            finer[take] = _clips_of(recorded)
            memory.remember(take, finer[take], _size_of(finer[take]), rate, raised)
        for take in again:
            clips[take] |= finer[take]
    by_file: list[list[Clip]] = [[] for _ in files]
    for take in takes:
        for file, clip in clips[take].items():
            by_file[file].append(clip)
    return [
        replace(asset, clips=tuple(by_file[file]), frame_rate=asset.frame_rate * rates[file])
        for file, asset in enumerate(assets)
    ]


def recording_memory(memory: TakeMemory, files: Sequence[NodeExtractor], assets: Sequence[Asset]) -> TakeMemory:
    """The memory for the clips of these files, which depend on their nodes and their base pose too."""
    if not memory:
        return memory
    shapes = [[(keys.name_full, meshes) for keys, meshes in file.shaped_meshes.items()] for file in files]
    nodes = [(file.ids, file.snapshot, file.model) for file in files]
    return memory.given("recording", nodes, shapes, list(map(_turning_nodes, assets)))


def _without(takes: Iterable[Take], known: Collection[Take]) -> list[Take]:
    return [take for take in takes if take not in known]


def _clips_of(recordings: dict[int, Recording]) -> dict[int, Clip]:
    return {file: recording.clip for file, recording in recordings.items()}


def _size_of(clips: dict[int, Clip]) -> int:
    return sum(map(memory_size, clips.values()))


def _needed_rates(
    recorder: TakeRecorder, take: Take, recordings: dict[int, Recording], assets: Sequence[Asset], settings: Settings
) -> Generator[str, None, set[tuple[int, int]]]:
    """Pairs of a file and a number of keys per frame that the take needs in it.

    Only the frames that stray are sampled again. Stepped keys and flips need no higher rate, and neither do jumps,
    which stray at every rate. Unity's slopes carry each of those into the frames beside it, so those are excused too.
    """
    pending: set[_Place] = set()
    excused: set[_Place] = set()
    far_off: set[_Place] = set()
    for file, recorded in recordings.items():
        if recorded.strays and (off := recorded.strays.degrees > _RAISE_ABOVE * settings.drift_angle).any():
            pending |= _places(file, recorded, take.first, off & np.isin(recorded.nodes, _turning_nodes(assets[file])))
            far_off |= _places(file, recorded, take.first, recorded.strays.degrees > _SPIN_DEGREES)
            excused |= _with_neighbours(
                _places(file, recorded, take.first, recorded.strays.steps | recorded.strays.flips)
            )
    needed: dict[_Place, int] = {}
    for rate in settings.samples_per_frame[1:]:
        pending -= excused
        if rate > 2 and rate * assets[0].frame_rate > _HIGHEST_USUAL_RATE:
            # A jump is as far off as a spin, but only within one frame.
            lasting = {(file, node, frame + step) for file, node, frame in far_off for step in (-1, 1)} & far_off
            given_up = pending - _with_neighbours(lasting)
            excused |= _with_neighbours(given_up)
            pending -= given_up
        if not pending:
            break
        pieces = [replace(take, first=first, last=last) for first, last in _stretches(pending, take)]
        still_off: set[_Place] = set()
        far_off = set()
        for piece, finer in (yield from recorder.record(pieces, rate, {file for file, *_ in pending})).items():
            for file, recorded in finer.items():
                if recorded.strays:
                    off = recorded.strays.degrees > _RAISE_UNTIL * settings.drift_angle
                    still_off |= _places(file, recorded, piece.first, off)
                    far_off |= _places(file, recorded, piece.first, recorded.strays.degrees > _SPIN_DEGREES)
                    excused |= _with_neighbours(_places(file, recorded, piece.first, recorded.strays.flips))
        needed |= dict.fromkeys(pending - still_off, rate)
        pending &= still_off
    excused |= _with_neighbours(pending)
    return {(place[0], rate) for place, rate in needed.items() if place not in excused}


def _turning_nodes(asset: Asset) -> Indices:
    """The nodes whose turns can be seen. A stretch leaf only undoes the turn of the node above it, however fast."""
    added = [node for stretched in stretched_bones(asset) for node in stretched.added]
    return np.setdiff1d(visible_nodes(asset), np.array(added, dtype=np.intp))


def _places(file: int, recording: Recording, first: int, flags: Flags) -> set[_Place]:
    return {(file, int(recording.nodes[column]), first + frame) for frame, column in np.argwhere(flags).tolist()}


def _with_neighbours(places: Iterable[_Place]) -> set[_Place]:
    return {(file, node, frame + step) for file, node, frame in places for step in (-1, 0, 1)}


def _stretches(places: Iterable[_Place], take: Take) -> list[tuple[int, int]]:
    """Ranges of the take's frames that hold all these places, with a frame to spare at each end."""
    stretches: list[tuple[int, int]] = []
    for frame in sorted({frame for *_, frame in places}):
        first = stretches.pop()[0] if stretches and stretches[-1][1] >= frame - 1 else max(frame - 1, take.first)
        stretches.append((first, min(frame + 2, take.last)))
    return stretches
