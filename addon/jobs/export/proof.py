"""Reads the written files back, and measures them against what Blender shows."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...asset import Asset
from ...blender.animation.updates import updates_collected
from ...blender.reference.clips import ClipReference
from ...blender.reference.inventory import Inventory
from ...blender.reference.scene import SceneReference
from ...blender.state.context import SceneContext
from ...blender.state.restore import pose_restored
from ...fbx.read.asset import read_fbx
from ...findings import Finding
from ...results import LeftOut, Proof
from ...settings import Settings
from ...verify.proof.binding import Binding
from ...verify.proof.expected import Expected, ExpectedNode
from ...verify.proof.motion import MotionProof
from ...verify.proof.verdict import Verdict
from .files import ExportFile

# Where in each clip the vertices of linear meshes are compared. Uneven, so that a loop is caught in several poses.
_SPOT_CHECKS = np.array([0.23, 0.59, 1.0])


class Proven(NamedTuple):
    proofs: dict[str, Proof]
    """By the file's own path."""
    findings: list[Finding]
    left_out: list[LeftOut]


def prove(
    scene_context: SceneContext, settings: Settings, inventory: Inventory, files: Mapping[Path, ExportFile]
) -> Generator[str, None, Proven]:
    """`files` is by the path at which each lies now. Of the writer's work, it takes only their conventions."""
    yield "Reading back"
    assets = [read_fbx(path) for path in files]
    skinned = {
        node.id for asset in assets for node in asset.nodes if node.mesh is not None and asset.meshes[node.mesh].skin
    }
    with pose_restored(scene_context) as undo, updates_collected(scene_context) as updated:
        clips = ClipReference(scene_context, settings, inventory.objects, undo)
        with clips.base_pose():
            reference = SceneReference(scene_context, settings, inventory.objects, skinned, updated)
        index_of_id = {node.id: index for index, node in enumerate(reference.expected.nodes)}
        bindings = [
            Binding(asset, reference.expected, index_of_id, file.conventions)
            for asset, file in zip(assets, files.values(), strict=True)
        ]
        motions = []
        for binding in bindings:
            binding.compare_data()
            motions.append(MotionProof(binding, [clip.expected for clip in clips.clips]))
            motions[-1].compare_rest()
        yield from _compare_clips(reference, clips, motions)

    absent, left_out = _account_for(reference.expected, assets, inventory)
    for (name, reason), fix in reference.problems.items():
        absent.differs(ExpectedNode(0, "empty", name), reason, fix)
    proofs = [
        _proof(file.path, binding.verdict, absent) for file, binding in zip(files.values(), bindings, strict=True)
    ]
    verdicts = [*(binding.verdict for binding in bindings), absent]
    return Proven(
        {proof.path: proof for proof in proofs},
        [finding for verdict in verdicts for finding in verdict.findings],
        left_out + clips.left_out,
    )


def _compare_clips(reference: SceneReference, clips: ClipReference, motions: Sequence[MotionProof]) -> Iterator[str]:
    holders = [[motion for motion in motions if motion.start_clip(clip.expected)] for clip in clips.clips]

    def compare(group: Mapping[int, set[int]], frames: Sequence[int], with_all_vertices: bool) -> Iterator[str]:
        with clips.playing(clips.clips[index] for index in group):
            for poses in reference.poses(frames, with_all_vertices):
                for index, own in zip(group, poses.split(list(group.values())), strict=True):
                    yield f"Proving {clips.clips[index].expected.name}"
                    for motion in holders[index]:
                        motion.compare_frames(clips.clips[index].expected, own)

    with reference.plain_skins_muted():
        groups = reference.groups(clips.clips)
        for group in groups:
            yield from compare(group, clips.clips[min(group)].frames, with_all_vertices=False)
    for group in groups if reference.has_shortcuts else ():
        frames = clips.clips[min(group)].frames
        spots = np.unique(np.rint(frames[0] + _SPOT_CHECKS * (len(frames) - 1)).astype(int)).tolist()
        yield from compare(group, spots, with_all_vertices=True)


def _account_for(expected: Expected, assets: Sequence[Asset], inventory: Inventory) -> tuple[Verdict, list[LeftOut]]:
    """What is in no file: as errors where it should be, and else as left out."""
    written = {node.id for asset in assets for node in asset.nodes}
    absent, left_out, reported = Verdict(), list(inventory.left_out), set()
    for node in expected.nodes:
        if node.id not in written and node.required and node.object not in reported:
            reported.add(node.object)
            is_instance = node.name is None and node.bone is None
            absent.differs(node, "not all its instances were written" if is_instance else "its node was not written")
        elif node.id not in written and node.bone and node.name:
            left_out.append(LeftOut("bone", node.bone, f"it deforms nothing in {node.object}"))
        elif node.name and node.mesh:
            reason = f"it changes how many vertices the modifiers of {node.object} make"
            left_out += (LeftOut("shape key", name, reason) for name in node.mesh.lost_shapes)
    for name in inventory.unwritable:
        fix = "Convert it to a mesh, or disable it in renders."
        absent.differs(ExpectedNode(0, "empty", name), "FBX has no such type of object", fix)
    return absent, left_out


def _proof(path: Path, verdict: Verdict, absent: Verdict) -> Proof:
    matches = not any(finding.severity == "error" for finding in (*verdict.findings, *absent.findings))
    frames, compared = max(len(verdict.frames), 1), tuple(verdict.compared)
    return Proof(
        str(path), 1000 * verdict.metres, verdict.degrees, verdict.nodes, verdict.vertices, frames, compared, matches
    )
