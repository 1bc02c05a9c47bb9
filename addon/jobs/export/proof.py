"""Reads the written files back, and measures them against what Blender shows."""

from collections.abc import Generator, Hashable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...asset import Asset, node_id
from ...blender.animation.dependencies.independent import updates_collected
from ...blender.animation.dependencies.simulations import has_unbaked_simulation, unbaked_bodies
from ...blender.data.context import SceneContext
from ...blender.digest import Digests
from ...blender.digest.clips import clip_digests
from ...blender.reference.appearance import shown_appearance
from ...blender.reference.clips import ClipInventory, ShownClip
from ...blender.reference.flat_curves import FlatCurves
from ...blender.reference.inventory import Inventory
from ...blender.reference.materials.node_trees import has_animated_materials
from ...blender.reference.playback import ClipPlayback
from ...blender.reference.scene import SceneReference
from ...blender.state.restore import pose_restored
from ...fbx.read.asset import read_asset
from ...fbx.read.document import Document, fbx_bytes
from ...fbx.read.records import damage_named
from ...findings import MISMATCH, Finding
from ...results import ExportedMaterial, LeftOut, Proof
from ...settings import Settings
from ...verify.proof.appearance import compare_appearance
from ...verify.proof.binding import Binding
from ...verify.proof.clip_files import with_clips_of
from ...verify.proof.expected import Expected, ExpectedNode
from ...verify.proof.half_frames import Drift, HalfFrameProof, worst_drifts
from ...verify.proof.joined_meshes import taken_apart
from ...verify.proof.materials.fbx_materials import fbx_materials
from ...verify.proof.materials.shading import UnityMaterial
from ...verify.proof.materials.written import ModelClaims
from ...verify.proof.motion import MotionProof
from ...verify.proof.verdict import Verdict
from ..plan.files import ExportFile
from ..plan.read_back import read_before, remember_read
from .clip_proof import ClipProver, ProvenClip
from .kept_verdicts import proven_clips, verdict_keys
from .materials.proof import ModelReadBack, prove_materials
from .materials.proven import EarlierMaterials, ProvenMaterial

# A longer timeline that should move nothing is looked at on only so many frames.
_MOST_STILL_FRAMES = 1000


class ProvenModel(NamedTuple):
    asset: Asset
    """As it was read back."""
    is_faultless: bool
    """Whether the proof has no finding about it, and lists nothing of it as left out."""
    materials: dict[Hashable, ProvenMaterial]


class Proven(NamedTuple):
    """What the proof of an export has found."""

    proofs: dict[str, Proof]
    """By the path that each file will have."""
    findings: list[Finding]
    left_out: list[LeftOut]
    models: dict[Path, ProvenModel]
    is_complete: bool
    """False if something that should be in a file is in none. No file matches then."""


class _Model(NamedTuple):
    """A model as it was read back, with the clips of its clip files, as Unity plays those on it."""

    asset: Asset
    files: list[ExportFile]
    faults: list[str]
    fbx_materials: dict[str, UnityMaterial]


def prove(
    scene_context: SceneContext,
    settings: Settings,
    inventory: Inventory,
    files: Mapping[Path, ExportFile],
    claims: Mapping[Path, ModelClaims],
    digests: Digests,
    earlier_materials: EarlierMaterials,
) -> Generator[str, None, Proven]:
    """Compare the written files with Blender, yielding a line of progress between steps.

    `files` is keyed by the path at which each is staged. Of what the export worked out, only the conventions are used.
    """
    yield "Reading back"
    models = _read_models(files)
    assets = [model.asset for model in models]
    skinned = {
        node.id for asset in assets for node in asset.nodes if node.mesh is not None and asset.meshes[node.mesh].skin
    }
    written = {clip.name for asset in assets for clip in asset.clips}
    with pose_restored(scene_context) as undo, updates_collected(scene_context) as updated:
        clips = ClipInventory(scene_context.scene, settings, inventory.objects, written)
        unwritten, remainder = clips.left_out(), clips.remainder if settings.clips == "auto" else None
        playback = ClipPlayback(scene_context.scene, settings, inventory.objects, clips, undo)
        plays = [None if clip.along else clip.plays for clip in clips.clips]
        in_blender = clip_digests(scene_context, inventory.objects, plays, digests)
        with playback.base_pose():
            reference = SceneReference(scene_context, settings, inventory.objects, skinned, updated)
        reference.follow_only({node.id for asset in assets for node in asset.nodes})
        index_of_id = {node.id: index for index, node in enumerate(reference.expected.nodes)}
        bindings = []
        for model in models:
            form = model.files[0].conventions
            asset = taken_apart(model.asset, reference.expected, index_of_id, form)
            bindings.append(Binding(asset, reference.expected, index_of_id, form))
        motions = []
        for binding, model in zip(bindings, models, strict=True):
            for reason in model.faults:
                binding.verdict.file_differs(reason)
            binding.compare_data({name: claim.source for name, claim in claims[model.files[0].path].materials.items()})
            motions.append(MotionProof(binding, [clip.expected for clip in clips.clips], len(model.files) > 1))
            motions[-1].compare_rest()
        halves = {}
        # Setting a moment between frames upsets a simulation that is not baked.
        if not has_unbaked_simulation(scene_context.scene):
            animated = (pair for pair in enumerate(bindings) if pair[1].asset.clips)
            halves = {number: HalfFrameProof(binding, settings.drift_angle) for number, binding in animated}
        prover = ClipProver(reference, playback, FlatCurves(scene_context), clips.clips, motions, halves)
        criteria = settings.drift_angle, list(halves), [len(model.files) > 1 for model in models]
        keys = verdict_keys(clips.clips, in_blender, bindings, criteria)
        drifts = _include_clips((yield from proven_clips(prover, clips.clips, keys)), bindings, reference)
        if remainder:
            has_timeline = any(not clip.plays for clip in clips.clips)
            lacking = [motion for motion in motions if not (has_timeline and motion.has_clip(remainder.expected))]
            if lacking:
                yield from _look_for_lost_motion(reference, playback, remainder, lacking)
        written_models = [
            ModelReadBack(model.files[0].path, binding, model.fbx_materials, claims[model.files[0].path])
            for binding, model in zip(bindings, models, strict=True)
        ]
        objects = {node_id(obj.name_full, None): obj for obj in inventory.objects}
        with playback.base_pose() if has_animated_materials() else nullcontext():
            materials = yield from prove_materials(scene_context, written_models, objects, earlier_materials)

    appearance = yield from shown_appearance(scene_context, settings, inventory.objects, written)
    for binding in bindings if appearance else ():
        compare_appearance(binding, appearance)

    absent, left_out = _account_for(reference.expected, [binding.asset for binding in bindings], inventory)
    for (name, reason), fix in reference.problems.items():
        absent.differs(ExpectedNode(0, "empty", name), reason, fix)
    proofs = [
        _proof(file.path, binding.verdict, absent, [] if file.clip else [each.result for each in of_model.values()])
        for model, binding, of_model in zip(models, bindings, materials, strict=True)
        for file in model.files
    ]
    verdicts = [*(binding.verdict for binding in bindings), absent]
    findings = [finding for verdict in verdicts for finding in verdict.findings]
    return Proven(
        {proof.path: proof for proof in proofs},
        _with_causes(scene_context, findings + drifts),
        left_out + unwritten,
        {
            model.files[0].path: ProvenModel(model.asset, _is_faultless(binding) and not absent.findings, of_model)
            for model, binding, of_model in zip(models, bindings, materials, strict=True)
        },
        is_complete=not absent.findings,
    )


def _is_faultless(binding: Binding) -> bool:
    meshes = (binding.expected.nodes[index].mesh for index in binding.node_of)
    return not binding.verdict.findings and not any(mesh and mesh.lost_shapes for mesh in meshes)


def _read_models(files: Mapping[Path, ExportFile]) -> list[_Model]:
    """Read the files back. `files` must list each model before its clip files."""
    models: list[_Model] = []
    for path, file in files.items():
        with damage_named():
            document = Document.of_bytes(content := fbx_bytes(path))
            asset = read_before(file.path, content) or read_asset(document)
            materials = {} if file.clip else fbx_materials(document, file.path.parent)
        remember_read(file.path, content, asset)
        if file.clip is None:
            models.append(_Model(asset, [file], [], materials))
        else:
            model = models[-1]
            asset, faults = with_clips_of(model.asset, asset, file.path.name)
            models[-1] = model._replace(asset=asset, files=[*model.files, file], faults=model.faults + faults)
    return models


def _include_clips(
    clips: Sequence[ProvenClip], bindings: Sequence[Binding], reference: SceneReference
) -> list[Finding]:
    """Add the clips' verdicts to those of their files, and return the findings of drift between frames."""
    drifts: list[list[Drift]] = [[] for _ in bindings]
    for clip in clips:
        reference.problems |= clip.problems
        for number, verdict in clip.verdicts.items():
            bindings[number].verdict.include(verdict)
            drifts[number] += clip.drifts.get(number, ())
    return [finding for of_model in drifts for finding in worst_drifts(of_model)]


def _look_for_lost_motion(
    reference: SceneReference, playback: ClipPlayback, remainder: ShownClip, motions: Sequence[MotionProof]
) -> Iterator[str]:
    """Check the files that have no take of the timeline: what it plays besides the clips must move nothing."""
    with reference.plain_skins_muted(), playback.base_pose(), playback.playing([remainder]):
        for poses in reference.poses(remainder.frames[:: 1 + len(remainder.frames) // _MOST_STILL_FRAMES]):
            yield f"Proving {remainder.expected.name}"
            for motion in motions:
                motion.compare_stillness(remainder.expected, poses)


def _with_causes(scene_context: SceneContext, findings: list[Finding]) -> list[Finding]:
    """Advise baking where a rigid body, or a child of one, is off: unbaked bodies may fall differently each time."""
    bodies = unbaked_bodies(scene_context.scene) if findings else ()
    names = {obj.name for body in bodies for obj in (body, *body.children_recursive)}
    fix = "Bake the Rigid Body World, since Blender simulates it differently each time."

    def is_simulated(finding: Finding) -> bool:
        return finding.code == MISMATCH and finding.frames is not None and finding.object in names

    return [replace(finding, fix=fix) if is_simulated(finding) else finding for finding in findings]


def _account_for(expected: Expected, assets: Sequence[Asset], inventory: Inventory) -> tuple[Verdict, list[LeftOut]]:
    """Account for what is in no file: as an error if it should be in one, and otherwise as left out."""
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


def _proof(path: Path, verdict: Verdict, absent: Verdict, materials: Sequence[ExportedMaterial]) -> Proof:
    matches = not any(finding.severity == "error" for finding in (*verdict.findings, *absent.findings))
    frames, compared = max(len(verdict.frames), 1), tuple(verdict.compared)
    if materials and all(material.difference is not None for material in materials):
        compared = tuple("materials" if kind == "material slots" else kind for kind in compared)
    return Proof(
        str(path),
        1000 * verdict.metres,
        verdict.degrees,
        verdict.nodes,
        verdict.vertices,
        frames,
        compared,
        matches,
        tuple(materials),
    )
