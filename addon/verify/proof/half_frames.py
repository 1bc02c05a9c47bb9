"""Compares a file with Blender between frames, where Unity interpolates rotations in its own way."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...asset import Clip
from ...asset.posing import local_values, parents_among, with_ancestors, world_matrices
from ...findings import Finding, subject
from ...motion.playback import unity_playback, visible_nodes
from ...motion.tracks import runs
from ...rules import PLAYBACK_DRIFT
from ...unity import batch
from ...unity.batch.arrays import Flags, Floats, Indices
from ...unity.batch.matrices import skew
from ...unity.batch.vectors import unit
from .binding import Binding
from .expected import ExpectedClip, Poses
from .placement import axes_apart, with_added_nodes
from .verdict import Verdict

# The export measures its drift at other moments than these, so a little more than `drift_angle` is no fault.
_LEEWAY = 1.5
_PLAIN_TO_SEE_DEGREES = 45.0
_SKEWED = 1e-3


class Drift(NamedTuple):
    """How far one node plays off in one clip."""

    degrees: float
    finding: Finding


class HalfFrameProof:
    """Measures drift between frames. That is `playback-drift` and no mismatch, since every frame itself is right."""

    def __init__(self, binding: Binding, drift_angle: float) -> None:
        self._binding, self._asset, self._limit = binding, binding.asset, _LEEWAY * drift_angle
        self.keys_per_frame = max(round(self._asset.frame_rate / binding.expected.frame_rate), 1)
        self._clips = {clip.name: clip for clip in self._asset.clips}
        self._is_visible = np.isin(np.arange(len(self._asset.nodes)), visible_nodes(self._asset))
        self._seen: dict[str, dict[int, dict[int, tuple[float, float, float]]]] = {}

    def has_clip(self, shown: ExpectedClip) -> bool:
        return shown.name in self._clips

    @np.errstate(all="ignore")
    def compare(self, shown: ExpectedClip, poses: Poses, verdict: Verdict) -> None:
        """Take in some moments between frames. Call `judge` once the clip has had them all."""
        binding, clip = self._binding, self._clips[shown.name]
        moved = [binding.node_of[index] for index in poses.nodes.tolist() if index in binding.node_of]
        if not moved:
            return
        verdict.compared["half frames"] = None
        nodes = with_ancestors(self._asset.parents.tolist(), moved)
        if not len(nodes := nodes[self._is_visible[nodes]]):
            return
        parents, is_in_blender = parents_among(self._asset.parents, nodes), binding.expected_of[nodes] >= 0
        wanted = self._as_blender_shows(clip, shown, poses, nodes)
        played, rotations, scales = self._as_unity_plays(clip, shown, poses.frames, nodes)
        off = axes_apart(played, wanted)[0]
        # A skew, a moving parent that only the file has, and a mirror that comes or goes leave no one rotation.
        is_known = is_in_blender | ~np.isin(nodes, [c.target for c in clip.curves if c.channel != "position"])
        rows, columns = np.nonzero((off > self._limit) & is_in_blender & (is_known[parents] | (parents < 0)))

        played, wanted, off = played[rows, columns], wanted[rows, columns], off[rows, columns]
        before, after = batch.trs(np.zeros(3), rotations[:, rows, columns], scales[:, rows, columns])
        is_judged = skew(wanted) < _SKEWED
        for other in (played, before, after):
            is_judged &= np.linalg.det(other[..., :3, :3]) * np.linalg.det(wanted[..., :3, :3]) > 0
        since, until, across = (axes_apart(*pair)[0] for pair in ((before, wanted), (wanted, after), (before, after)))
        is_jump = np.minimum(since, until) < 0.25 * across
        is_detour = since + until > 2 * across + self._limit
        seen = self._seen.setdefault(shown.name, {})
        for index in np.flatnonzero(is_judged).tolist():
            facts = float(off[index]), is_jump[index], is_detour[index]
            seen.setdefault(int(nodes[columns[index]]), {})[math.floor(poses.frames[rows[index]])] = facts

    def judge(self, shown: ExpectedClip) -> list[Drift]:
        """The drift of a clip. A stepped key, a jump or a flip within a frame is none: no file could hold it."""
        drifts = []
        for node, by_frame in self._seen.pop(shown.name, {}).items():
            facts = np.zeros((shown.last - shown.first, 3))
            facts[np.array(list(by_frame)) - shown.first] = list(by_frame.values())
            off = facts[:, 0] * ~_with_neighbours((facts[:, 1] > 0) | _brief(facts[:, 2] > 0))
            if off.any():
                drifts.append(self._drift(shown, node, shown.first + int(off.argmax()), float(off.max())))
        return drifts

    def _as_blender_shows(self, clip: Clip, shown: ExpectedClip, poses: Poses, nodes: Indices) -> Floats:
        """The local matrices that these nodes should have in the file."""
        binding, parents = self._binding, parents_among(self._asset.parents, nodes)
        worlds = binding.in_metres(binding.shown_worlds(nodes, poses)[0], nodes)
        unscaled = np.flatnonzero(binding.are_unscaled(nodes))
        axes = unit(worlds[:, unscaled, :3, :3].swapaxes(2, 3)).swapaxes(2, 3)
        worlds[:, unscaled, :3, :3] = axes * self._asset.metres_per_unit
        if (is_added := binding.expected_of[nodes] < 0).any():
            seconds = (poses.frames - shown.zero) / binding.expected.frame_rate
            actual = binding.file_to_metres @ world_matrices(self._asset, clip, seconds, nodes)
            worlds = with_added_nodes(worlds, actual, parents, is_added)
        distinct, parent_of = np.unique(parents, return_inverse=True)
        above = worlds.take(distinct, axis=1)
        above[:, distinct < 0] = binding.file_to_metres
        return batch.inverse(above).take(parent_of, axis=1) @ worlds

    def _as_unity_plays(
        self, clip: Clip, shown: ExpectedClip, frames: Floats, nodes: Indices
    ) -> tuple[Floats, Floats, Floats]:
        """Local matrices at `frames`, and the rotations and the scales on the whole frames before and after them."""
        steps, whole = self.keys_per_frame, np.floor(frames).astype(np.intp)
        first, last = max(whole[0] - 1, shown.first), min(whole[-1] + 2, shown.last)
        seconds = (np.arange(first * steps, last * steps + 1) / steps - shown.zero) / self._binding.expected.frame_rate
        _, rotations, scales = local_values(self._asset, clip, seconds, nodes)
        times = (frames - first) * steps
        keys, around = times.astype(np.intp), (np.stack([whole, whole + 1]) - first) * steps
        played = batch.trs(np.zeros(3), unity_playback(rotations, times), (scales[keys] + scales[keys + 1]) / 2)
        return played, rotations[around], scales[around]

    def _drift(self, shown: ExpectedClip, node: int, frame: int, degrees: float) -> Drift:
        in_blender = self._binding.shown(node)
        message = (
            f"{subject(in_blender.object, in_blender.bone)} plays about {degrees:.0f}° off in Unity between frames "
            f"{frame} and {frame + 1} of {shown.name}, as Unity keeps only {self._asset.frame_rate:g} poses a second "
            "of this file."
        )
        rule = PLAYBACK_DRIFT.advising("Spread the move over more frames, or spin it by a script in Unity.")
        if degrees < _PLAIN_TO_SEE_DEGREES:
            rule = rule.graded("note")
        return Drift(degrees, rule.finding(message, in_blender.object, in_blender.bone, (frame, frame + 1)))


def worst_drifts(drifts: Iterable[Drift]) -> list[Finding]:
    """The worst finding of each object."""
    worst: dict[str | None, Drift] = {}
    for drift in drifts:
        if drift.degrees > worst.setdefault(drift.finding.object, drift).degrees:
            worst[drift.finding.object] = drift
    return [drift.finding for drift in worst.values()]


def half_frames(shown: ExpectedClip, keys_per_frame: int) -> list[float]:
    """For each frame of the scene, the moment nearest its middle that lies halfway between two keys of the file."""
    share = 0.5 if keys_per_frame == 1 else 0.5 - 0.5 / keys_per_frame
    return [frame + share for frame in range(shown.first, shown.last)]


def _brief(flags: Flags) -> Flags:
    """Keep only the runs of flags that last for two frames at most."""
    brief = np.zeros_like(flags)
    for start, end in runs(flags):
        brief[start:end] = end - start <= 2
    return brief


def _with_neighbours(flags: Flags) -> Flags:
    padded = np.pad(flags, 1)
    return padded[:-2] | flags | padded[2:]
