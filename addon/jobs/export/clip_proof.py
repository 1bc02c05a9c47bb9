"""Plays clips in Blender and compares them with the written files, so that each clip gets a result of its own."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ...blender.reference.clips import ShownClip
from ...blender.reference.flat_curves import FlatCurves
from ...blender.reference.playback import ClipPlayback
from ...blender.reference.scene import SceneReference
from ...verify.proof.expected import Poses
from ...verify.proof.half_frames import Drift, HalfFrameProof, half_frames
from ...verify.proof.motion import MotionProof
from ...verify.proof.verdict import Verdict

# Where in each clip the vertices of linear meshes are compared. Uneven, so that a loop is caught in several poses.
_SPOT_CHECKS = np.array([0.23, 0.59, 1.0])
_ONE_FRAME = 0.62


class ProvenClip(NamedTuple):
    """All that the proof has found in one clip. It holds nothing of Blender's."""

    verdicts: dict[int, Verdict]
    """By the number of each model that has the clip, or should have it."""
    drifts: dict[int, list[Drift]]
    problems: dict[tuple[str, str], str]
    """What happens in it that no FBX can hold, as in `SceneReference.problems`."""


class _Playing(NamedTuple):
    """A clip that is being proven."""

    shown: ShownClip
    nodes: set[int]
    """The nodes that only it can change, among the clips that play at once."""
    models: list[int]
    """The numbers of the models that are compared with it."""
    result: ProvenClip


class ClipProver:
    """Proves clips on every frame, between frames, and in all their vertices."""

    def __init__(
        self,
        reference: SceneReference,
        playback: ClipPlayback,
        flat_curves: FlatCurves,
        all_clips: Sequence[ShownClip],
        motions: Sequence[MotionProof],
        halves: Mapping[int, HalfFrameProof],
    ) -> None:
        """`motions` has one for each model. `halves` has those that are compared between frames too, by number."""
        self._reference, self._playback, self._motions, self._halves = reference, playback, motions, halves
        self._flat_curves = flat_curves
        self._swaps_actions = any(clip.plays for clip in all_clips)
        self._keys_per_frame = max((half.keys_per_frame for half in halves.values()), default=1)

    def prove(self, clips: Sequence[ShownClip]) -> Generator[str, None, list[ProvenClip]]:
        """Prove any of the export's clips, and return a result for each. Yields progress texts."""
        started = [self._start(clip) for clip in clips]
        has_shortcuts = self._reference.has_shortcuts
        with self._reference.plain_skins_muted():
            groups = self._groups(started)
        for group in groups:
            frames, shown = group[0].shown.frames, [clip.shown for clip in group]
            with self._playing(group):
                with self._reference.plain_skins_muted(), self._flat_curves.muted(shown) as has_muted:
                    yield from self._compare_frames(group, frames, with_all_vertices=False)
                    yield from self._compare_half_frames(group)
                # A few frames are compared again with every skin on, and every curve.
                if has_muted or has_shortcuts:
                    spots = np.unique(np.rint(frames[0] + _SPOT_CHECKS * (len(frames) - 1)).astype(int)).tolist()
                    yield from self._compare_frames(group, spots, with_all_vertices=True)
        return [clip.result for clip in started]

    def prove_one_frame(self, clips: Sequence[ShownClip]) -> Generator[str, None, list[ProvenClip]]:
        """As `prove`, but only on one of the frames that it compares, and without the vertices of linear meshes."""
        started = [self._start(clip) for clip in clips]
        with self._reference.plain_skins_muted():
            for group in self._groups(started):
                frames = group[0].shown.frames
                with self._playing(group):
                    frame = frames[int(_ONE_FRAME * len(frames))]
                    yield from self._compare_frames(group, [frame], with_all_vertices=False)
        return [clip.result for clip in started]

    def _groups(self, started: Sequence[_Playing]) -> list[list[_Playing]]:
        groups = self._reference.groups([clip.shown for clip in started])
        return [[started[index]._replace(nodes=nodes) for index, nodes in group.items()] for group in groups]

    def _start(self, clip: ShownClip) -> _Playing:
        models, result = [], ProvenClip({}, {}, {})
        for number, motion in enumerate(self._motions):
            if clip.is_optional and not motion.has_clip(clip.expected):
                continue
            verdict = Verdict()
            if belongs := motion.start_clip(clip.expected, verdict):
                models.append(number)
            if belongs or verdict.findings:
                result.verdicts[number] = verdict
        return _Playing(clip, set(), models, result)

    @contextmanager
    def _playing(self, group: Sequence[_Playing]) -> Iterator[None]:
        """Play these clips, and give them the problems that the reference meets meanwhile."""
        problems = self._reference.problems
        known = set(problems)
        with self._playback.playing([clip.shown for clip in group]):
            yield
        met = {key: problems.pop(key) for key in list(problems) if key not in known}
        for clip in group:
            clip.result.problems.update(met)

    def _compare_frames(
        self, group: Sequence[_Playing], frames: Sequence[int], with_all_vertices: bool
    ) -> Iterator[str]:
        # Swapping an action discards what Blender has simulated. Otherwise that is what the file must hold.
        if self._swaps_actions:
            # The few frames on which all vertices are read need the frames between them simulated too.
            self._reference.run_up_to(frames[-1] + 1 if with_all_vertices else frames[0])
        for clip, poses in self._poses(group, frames, with_all_vertices):
            yield f"Proving {clip.shown.expected.name}"
            for number in clip.models:
                self._motions[number].compare_frames(clip.shown.expected, poses, clip.result.verdicts[number])

    def _compare_half_frames(self, group: Sequence[_Playing]) -> Iterator[str]:
        frames = half_frames(group[0].shown.expected, self._keys_per_frame)
        if not (frames and any(map(self._halves_of, group))):
            return
        with self._reference.deformations_off():
            for clip, poses in self._poses(group, frames, with_all_vertices=False):
                yield f"Proving {clip.shown.expected.name}"
                for number, half in self._halves_of(clip).items():
                    half.compare(clip.shown.expected, poses, clip.result.verdicts[number])
        for clip in group:
            for number, half in self._halves_of(clip).items():
                clip.result.drifts[number] = half.judge(clip.shown.expected)

    def _halves_of(self, clip: _Playing) -> dict[int, HalfFrameProof]:
        halves = ((number, self._halves.get(number)) for number in clip.models)
        return {number: half for number, half in halves if half and half.has_clip(clip.shown.expected)}

    def _poses(
        self, group: Sequence[_Playing], frames: Sequence[float], with_all_vertices: bool
    ) -> Iterator[tuple[_Playing, Poses]]:
        for poses in self._reference.poses(frames, with_all_vertices):
            yield from zip(group, poses.split([clip.nodes for clip in group]), strict=True)
