"""Reads each written material back, and compares its inputs with what Blender shows at points on its meshes."""

from collections import defaultdict
from collections.abc import Generator, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ....blender.data.context import SceneContext
from ....blender.reference.materials.cycles import Measurement, measure
from ....blender.reference.materials.doubts import reason_to_differ, reason_to_look_different
from ....blender.reference.materials.images import read_pixels
from ....blender.reference.materials.node_trees import NodesInUse, find_material, plain_inputs
from ....blender.reference.materials.points import scatter_points
from ....findings import MISMATCH, names_text
from ....results import ExportedMaterial
from ....verify.proof.binding import Binding
from ....verify.proof.materials.comparison import BAKED, EXACT, RESAMPLED, Comparison
from ....verify.proof.materials.mat_files import ProjectFiles, UnusableMaterialError
from ....verify.proof.materials.samples import InputName, MaterialUse, ShownInputs, SurfacePoints
from ....verify.proof.materials.shading import Texels, UnityMaterial, texels_at
from ....verify.proof.materials.swatch import SWATCH_UVS, swatch_of
from ....verify.proof.materials.written import MaterialClaim, ModelClaims, material_uses
from .findings import approximation_finding
from .proven import MOST_MESHES, EarlierMaterials, ProvenMaterial, SampledMesh

_POINTS = 128
# One run of Cycles takes at most so many materials, with the pixels of one material that has four 4K images.
_RUN_MATERIALS, _RUN_PIXELS = 32, 4 * 4096 * 4096
_STEP = "Proving materials"


class ModelReadBack(NamedTuple):
    path: Path
    binding: Binding
    fbx_materials: Mapping[str, UnityMaterial]
    claims: ModelClaims


@dataclass
class _Sample:
    """One mesh on which a material is compared."""

    use: MaterialUse
    points: SurfacePoints | None = None
    """None where the material is the same all over, in Blender and as it is written."""
    texels: dict[InputName, Texels] = field(default_factory=dict)
    shown: ShownInputs | None = None
    a_pixel_away: ShownInputs | None = None
    """For a baked material, what Blender shows one pixel of the bake beside each point."""


@dataclass(eq=False)
class _Case:
    """A written material, which several models may share, and what the proof finds about it."""

    name: str
    claim: MaterialClaim
    in_blender: Any
    written: UnityMaterial | None
    uses: dict[Path, list[MaterialUse]] = field(default_factory=dict)
    """By model."""
    meshes: tuple[SampledMesh, ...] = ()
    samples: list[_Sample] = field(default_factory=list)
    swatch_texels: dict[InputName, Texels] = field(default_factory=dict)
    swatch: str = ""
    difference: float = 0.0
    faults: list[str] = field(default_factory=list)
    """How it differs from Blender's, each as a clause."""
    gaps: list[str] = field(default_factory=list)
    """Why it is not proven although nothing is known to be wrong, each as a clause."""
    approximations: list[str] = field(default_factory=list)
    """Those gaps that are measured differences in how it looks, which the export could not foresee."""

    def result(self) -> ProvenMaterial:
        claim, notes = self.claim, list(dict.fromkeys([*self.faults, *self.gaps]))
        path = str(claim.mat_file) if claim.mat_file else None
        difference = None if notes else round(self.difference, 2)
        result = ExportedMaterial(self.name, claim.fidelity, path, difference, "; ".join(notes), self.swatch)
        return ProvenMaterial(result, self.meshes)


def prove_materials(
    scene_context: SceneContext, models: Sequence[ModelReadBack], objects: Mapping[int, Any], earlier: EarlierMaterials
) -> Generator[str, None, list[dict[Hashable, ProvenMaterial]]]:
    """Return the materials of each model, and add to its verdict those that differ from Blender's.

    Call it once the meshes are compared. `objects` has Blender's objects by their nodes' ids.
    """
    known: dict[Hashable, _Case] = {}
    by_model = [dict(_cases_of(model, known)) for model in models]
    cases, proven = [], {}
    for key, case in known.items():
        uses = _uses_to_sample(case)
        if verdict := earlier.verdict_on(key, uses):
            proven[case] = verdict
        else:
            _choose_samples(case, uses)
            cases.append(case)
    places = {path: place for model in models for path, place in model.claims.files.items()}
    pixel_counts = yield from _look_up_images(cases, places)
    for run in _runs([case for case in cases if not case.gaps], pixel_counts):
        yield _STEP
        _measure_in_cycles(scene_context, run, objects)
    for case in cases:
        if case.written and not case.gaps:
            for sample in case.samples:
                _judge(case, case.written, sample, objects.get(sample.use.node.id))
    named = {case.claim.source for case in known.values() if case.claim.approximations}
    for model, first_uses in zip(models, by_model, strict=True):
        for case, use in first_uses.items():
            for fault in case.faults:
                model.binding.verdict.differs(use.node, f"in its material {case.name}, {fault}")
            if case.approximations and case.claim.source not in named:
                named.add(case.claim.source)
                finding = approximation_finding(case.claim.source, case.approximations, use.node.object)
                model.binding.verdict.notes.append(finding)
    proven |= {case: case.result() for case in cases}
    keys = {case: key for key, case in known.items()}
    return [{keys[case]: proven[case] for case in first_uses} for first_uses in by_model]


def _cases_of(model: ModelReadBack, known: dict[Hashable, _Case]) -> Iterator[tuple[_Case, MaterialUse]]:
    """Each material of a model, with its first use there. One that is in `known` from another model is shared."""
    project = ProjectFiles(model.path, model.claims.files, model.claims.is_linear)
    has_wrong_meshes = any(
        finding.code == MISMATCH and not finding.frames for finding in model.binding.verdict.findings
    )
    for (name, expected), uses in material_uses(model.binding, model.claims).items():
        claim = model.claims.materials[name]
        case = _Case(name, claim, find_material(expected), None, gaps=list(claim.approximations))
        if claim.is_replaced:
            case.gaps.append("the project uses a material of its own instead")
        elif claim.mat_file is None:
            case.written = model.fbx_materials[name]
        else:
            try:
                case.written = project.remapped_material(name)
            except UnusableMaterialError as error:
                if claim.changed_in_unity:
                    case.gaps.append("it was changed in Unity")
                elif claim.approximations or claim.lacks_an_image:
                    case.gaps.append(str(error))
                else:
                    case.faults.append(str(error))
        if claim.lacks_an_image:
            case.gaps.append("one of its images is missing or unreadable")
        if has_wrong_meshes:
            case.gaps.append("the file's meshes differ from Blender's")
        values = case.written and (*case.written.inputs.values(), case.written.cutoff)
        case = known.setdefault((name, expected, claim, values, *case.gaps, *case.faults), case)
        case.uses.setdefault(model.path, []).extend(uses)
        yield case, uses[0]


def _uses_to_sample(case: _Case) -> dict[SampledMesh, MaterialUse]:
    """The meshes on which the material is to be compared. One that is the same all over needs none."""
    if case.written is None or case.gaps:
        return {}
    if not any(read.texture for read in case.written.inputs.values()) and plain_inputs(case.in_blender):
        return {}
    depends_on_object = NodesInUse(case.in_blender).depend_on_object
    distinct: dict[Hashable, tuple[SampledMesh, MaterialUse]] = {}
    for model, use in ((model, use) for model, uses in case.uses.items() for use in uses):
        first_map = use.mesh.uvs[0].name if use.mesh.uvs else None
        if depends_on_object:
            distinct.setdefault(use.node.id, (SampledMesh(model, use.node.id), use))
        elif case.claim.fidelity == "exact" and first_map in (None, *dict(use.expected.mesh.uvs)):
            # That map is proven to be Blender's, so one mesh stands for all that have their maps in this order.
            maps = first_map, use.expected.rendered_uv_map
            distinct.setdefault(maps, (SampledMesh(model, maps), use))
        else:
            distinct.setdefault(id(use.mesh), (SampledMesh(model, (model, use.node.id)), use))
        if len(distinct) == MOST_MESHES:
            break
    return dict(distinct.values())


def _choose_samples(case: _Case, uses: Mapping[SampledMesh, MaterialUse]) -> None:
    """Choose the points on which the material is compared."""
    if case.written is None or case.gaps:
        return
    plain, case.meshes = plain_inputs(case.in_blender), tuple(uses)
    case.samples = [_Sample(use, scatter_points(use, _POINTS), shown=plain) for use in uses.values()]
    if not uses:
        case.samples = [_Sample(next(iter(case.uses.values()))[0], shown=plain)]


def _look_up_images(cases: Sequence[_Case], places: Mapping[Path, Path]) -> Generator[str, None, dict[Path, int]]:
    """Fill in the texels of each sample, and each swatch, with one image in memory at a time. Returns their sizes."""
    readers: dict[Path, list[tuple[_Case, InputName]]] = defaultdict(list)
    for case in cases:
        for name, read in case.written.inputs.items() if case.written else ():
            if read.texture:
                readers[read.texture.path].append((case, name))
    pixel_counts = {}
    for path, inputs in readers.items():
        yield _STEP
        pixels = read_pixels(places.get(path, path))
        pixel_counts[path] = 0 if pixels is None else pixels.size // 4
        for case, name in inputs:
            texture = case.written and case.written.inputs[name].texture
            if pixels is None or texture is None:
                case.gaps.append(f"its image {path.name} is missing or unreadable")
                continue
            case.swatch_texels[name] = texels_at(pixels, texture, SWATCH_UVS).blurred()
            for sample in case.samples:
                if sample.points:
                    sample.texels[name] = texels_at(pixels, texture, sample.points.unity_uvs)
        del pixels
    for case in cases:
        case.swatch = swatch_of(case.written, case.swatch_texels) if case.written else ""
    return pixel_counts


def _runs(cases: Sequence[_Case], pixel_counts: Mapping[Path, int]) -> Iterator[list[_Case]]:
    """Group the cases that need Cycles, which holds the images of all materials of a run at once."""
    run: list[_Case] = []
    images: set[Path] = set()
    for case in cases:
        if case.written is None or all(sample.shown for sample in case.samples):
            continue
        paths = {read.texture.path for read in case.written.inputs.values() if read.texture}
        if run and (len(run) == _RUN_MATERIALS or sum(pixel_counts[path] for path in images | paths) > _RUN_PIXELS):
            yield run
            run, images = [], set()
        run.append(case)
        images |= paths
    if run:
        yield run


def _measure_in_cycles(scene_context: SceneContext, cases: Sequence[_Case], objects: Mapping[int, Any]) -> None:
    samples, measurements = [], []
    for case in cases:
        depends_on_object = NodesInUse(case.in_blender).depend_on_object
        for sample in case.samples:
            if points := sample.points:
                if case.claim.fidelity == "baked" and sample.texels:
                    points = points.with_neighbours(max(texels.pixel_size for texels in sample.texels.values()))
                samples.append(sample)
                obj = objects.get(sample.use.node.id)
                measurements.append(Measurement(case.in_blender, points, depends_on_object, obj))
    for sample, shown in zip(samples, measure(scene_context, measurements), strict=True):
        sample.shown = shown and {name: values[:_POINTS] for name, values in shown.items()}
        if shown and len(shown["alpha"]) > _POINTS:
            sample.a_pixel_away = {name: values[_POINTS:] for name, values in shown.items()}


def _judge(case: _Case, written: UnityMaterial, sample: _Sample, obj: Any) -> None:
    """Compare each input on one mesh, and note in the case what is found."""
    if sample.shown is None:
        case.gaps.append("Cycles cannot measure its shaders")
        return
    comparison, changed = Comparison(written, sample.texels, sample.shown), case.claim.changed_in_unity
    if changed:
        case.gaps.append(f"its {names_text(sorted(changed))} {'was' if len(changed) == 1 else 'were'} changed in Unity")
    for name in (name for name in sample.shown if name not in changed):
        tolerance = BAKED if case.claim.fidelity == "baked" else EXACT
        difference = comparison.difference(name, tolerance)
        if not difference.is_tolerated and tolerance is EXACT:
            is_number = name in ("alpha", "metallic", "roughness", "occlusion")
            tolerance = RESAMPLED if NodesInUse(case.in_blender).resample_images(is_number) else EXACT
            difference = comparison.difference(name, tolerance)
        if sample.a_pixel_away and comparison.is_finer_than_its_image(name, sample.a_pixel_away):
            case.gaps.append(f"its {name} has finer detail than the baked image can hold")
        elif difference.is_tolerated:
            case.difference = max(case.difference, difference.worst)
        elif excuse := reason_to_differ(case.in_blender, case.claim, name, written.inputs[name], sample.use, obj):
            case.gaps.append(excuse)
            if excuse == reason_to_look_different(case.in_blender, case.claim, name, written.inputs[name], sample.use):
                case.approximations.append(excuse)
        elif difference.is_rare:
            case.gaps.append(f"its {name} differs at a few points")
        else:
            cause = comparison.cause(name, tolerance)
            case.faults.append(f"the {name} is off by {difference.worst:.0f} of 255, since {cause}")
