"""The proof of materials: what it accepts, what it names, and what it does not claim."""

import re

import bpy
import numpy as np
import pytest

from support.material_setups import AMBER, NAVY, SETUPS, Images, add_setups, names_of
from support.scenes import add, state
from support.shader_nodes import add_box, new_material, saved_image, waves
from support.unity_materials import PIPELINES, as_unity_saves, edit, meta_of, pipeline_project, remapped
from trueup import api
from trueup.blender.reference.materials import cycles
from trueup.jobs.export import scene as export_steps
from trueup.report.contents import proof_sentences

BAKE_SIZE = 64
DATA_BLOCKS = ("scenes", "objects", "meshes", "materials", "node_groups", "images", "actions")


def export(folder, **options):
    """Returns the result, and its materials by name."""
    result = api.export(folder / "model.fbx", bake_size=BAKE_SIZE, **options)
    return result, {material.name: material for proof in result.proofs for material in proof.materials}


def mismatches(result):
    return [finding.message for finding in result.findings if finding.code == "export-mismatch"]


def unproven(materials):
    return {name: material.note for name, material in materials.items() if material.difference is None}


def contents():
    links = {material.name: len(material.node_tree.links) for material in bpy.data.materials if material.node_tree}
    return state(), links, {kind: getattr(bpy.data, kind).keys() for kind in DATA_BLOCKS}


@pytest.fixture
def assets(scene, tmp_path):
    return pipeline_project(tmp_path / "Game")


@pytest.fixture
def spoil(monkeypatch):
    """Call it to change, just before the proof reads them, the staged files whose names match a pattern."""

    def spoil(pattern, change):
        def spoiled_claims(*arguments):
            claims = claims_of(*arguments)
            (staged,) = [place for path, place in claims.files.items() if path.match(pattern)]
            change(staged)
            return claims

        claims_of = export_steps.claims_of
        monkeypatch.setattr(export_steps, "claims_of", spoiled_claims)

    return spoil


def replacing(pattern, replacement):
    def change(path):
        text, count = re.subn(pattern, replacement, path.read_text())
        assert count
        path.write_text(text)

    return change


def exchanging_channels(order):
    def change(path):
        image = bpy.data.images.load(str(path))
        pixels = np.reshape(image.pixels[:], (*image.size[:][::-1], 4))
        saved_image(path.with_suffix(".png"), pixels[..., order])
        path.with_suffix(".png").replace(path)

    return change


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_every_setup_arrives_as_blender_shows_it(scene, tmp_path, pipeline):
    add_setups(tmp_path / "art")
    before = contents()
    result, materials = export(pipeline_project(tmp_path / "Game", pipeline))

    assert contents() == before
    assert not mismatches(result)
    assert {name: one.fidelity for name, one in materials.items()} == {n: one.outcome for n, one in SETUPS.items()}
    assert sorted(unproven(materials)) == sorted(names_of("approximate"))
    assert max(materials[name].difference for name in names_of("exact")) <= 2
    assert max(materials[name].difference for name in names_of("baked")) <= 16
    assert all(material.path.endswith(".mat") for material in materials.values())
    assert f"{len(SETUPS) - len(unproven(materials))} of {len(SETUPS)} materials proven" in proof_sentences(result)[0]


def test_an_old_gamma_project_is_read_as_one(scene, tmp_path):
    add_setups(tmp_path / "art", ["plain_values", "tint", "texture_set", "emission", "emission_map"])
    _, materials = export(pipeline_project(tmp_path / "Game", "built-in", is_linear=False, editor="2019.4.1f1"))
    assert len(materials) == 5
    assert not unproven(materials)


def test_outside_a_project_only_what_unity_reads_from_an_fbx_is_proven(scene, tmp_path):
    proven = ["plain_values", "tint", "mapping_point", "alpha_of_image", "weak_normal_map", "emission", "hue_shift"]
    add_setups(tmp_path / "art", [*proven, "gloss_map", "emission_map", "cutout_by_threshold", "clamped_image"])
    result, materials = export(tmp_path)

    assert not mismatches(result)
    assert unproven(materials) == {
        "gloss_map": "Unity reads no roughness map from an FBX",
        "emission_map": "Unity reads no strength for an emission map from an FBX",
        "cutout_by_threshold": "Unity reads no cut-out from an FBX",
        "clamped_image": "Unity reads no wrap mode from an FBX",
    }
    assert "materials" not in result.proofs[0].compared


@pytest.mark.parametrize(
    ("setup", "file", "change", "named"),
    [
        ("tint", "*.mat", replacing(r"(_BaseColor: \{r: )[\d.]+", r"\g<1>0.93"), "base colour .* its tint is wrong"),
        ("mapping_point", "*.mat", replacing(r"x: 4, y: 2", "x: 0.25, y: 0.5"), "base colour .* its tiling is wrong"),
        ("split_channels", "*.png", exchanging_channels([2, 1, 0, 3]), "metallic .* in the wrong channel"),
        ("split_channels", "*.png.meta", replacing("sRGBTexture: 0", "sRGBTexture: 1"), "metallic .* colour space"),
        ("colour_image", "*.png.meta", replacing("sRGBTexture: 1", "sRGBTexture: 0"), "base colour .* colour space"),
        ("clamped_image", "*.png.meta", replacing("wrapU: 1", "wrapU: 0"), "base colour"),
        ("weak_normal_map", "*.png.meta", replacing("textureType: 1", "textureType: 0"), "not marked as a normal map"),
        ("weak_normal_map", "*.mat", replacing(r"_BumpScale: [\d.]+", "_BumpScale: 1"), "the normal is off"),
        ("emission", "*.mat", replacing(r"- _EMISSION\n", "- _OTHER\n"), "emission .* its value is wrong"),
        ("cutout_by_threshold", "*.mat", replacing(r"_Cutoff: [\d.]+", "_Cutoff: 0.7"), "the alpha is off by 255"),
        ("plain_values", "*.mat", replacing(r"_Smoothness: [\d.]+", "_Smoothness: 0.68"), "roughness is off by 5 of"),
        ("plain_values", "*.fbx.meta", replacing("name: plain_values", "name: other"), "does not lead to its .mat"),
        ("noise_without_uvs", "*.png", exchanging_channels([1, 0, 2, 3]), "base colour .* in the wrong channel"),
    ],
)
def test_a_spoiled_material_is_named_with_its_cause(assets, tmp_path, spoil, setup, file, change, named):
    add_setups(tmp_path / "art", [setup])
    spoil(file, change)
    result, materials = export(assets)

    (message,) = mismatches(result)
    assert re.search(f"in its material {setup}, .*{named}", message)
    assert materials[setup].difference is None
    assert not result.proofs[0].matches


def test_a_wrong_material_keeps_the_old_files(assets, tmp_path, spoil):
    (box,) = add_setups(tmp_path / "art", ["plain_values"]).values()
    export(assets)
    before = (assets / "Materials" / "plain_values.mat").read_bytes()
    box.active_material.node_tree.nodes["Principled BSDF"].inputs["Metallic"].default_value = 0.2
    spoil("*.mat", replacing(r"_Metallic: [\d.]+", "_Metallic: 0.9"))

    assert export(assets)[0].kept == [str(assets / "model.fbx")]
    assert (assets / "Materials" / "plain_values.mat").read_bytes() == before


def test_what_the_project_changed_is_neither_wrong_nor_proven(assets, tmp_path):
    add_setups(tmp_path / "art", ["tint", "plain_values", "glossy", "colour_image", "emission"])
    export(assets)
    mats = remapped(assets / "model.fbx")
    edit(mats["tint"], _BaseColor="{r: 0, g: 1, b: 0, a: 1}")
    edit(mats["glossy"], m_Shader=f"{{fileID: 4800000, guid: {'12' * 16}, type: 3}}")
    mats["colour_image"].write_bytes(as_unity_saves(mats["colour_image"].read_text()).encode())
    (assets / "Theirs.mat").write_text(mats["plain_values"].read_text())
    meta_of(assets / "Theirs.mat").write_text(f"fileFormatVersion: 2\nguid: {'34' * 16}\n")
    replacing(r"(name: plain_values\s+second: \{fileID: 2100000, guid: )\w+", rf"\g<1>{'34' * 16}")(
        meta_of(assets / "model.fbx")
    )
    result, materials = export(assets)

    assert not mismatches(result)
    assert not result.kept
    assert unproven(materials) == {
        "tint": "its base colour was changed in Unity",
        "glossy": "it was changed in Unity",
        "plain_values": "the project uses a material of its own instead",
    }


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b"no image")])
def test_a_lost_image_is_neither_wrong_nor_proven(assets, tmp_path, damage):
    add_setups(tmp_path / "art", ["colour_image", "hue_shift"])
    damage(tmp_path / "art" / "colour.png")
    result, materials = export(assets)

    assert not mismatches(result)
    assert all("missing or unreadable" in material.note for material in materials.values())
    assert "materials" not in proof_sentences(result)[0]


def test_sharp_images_pass_under_every_filter(assets, tmp_path):
    random = np.random.default_rng(0)

    def speckles(name, size, colour_space):
        pixels = random.integers(0, 2, (size, size, 4)).astype(float)
        pixels[..., 3] = 1
        return saved_image(tmp_path / f"{name}.png", pixels, colour_space)

    colour, small, data = (
        speckles("colour", 16, "sRGB"),
        speckles("small", 5, "sRGB"),
        speckles("data", 16, "Non-Color"),
    )
    for interpolation in ("Linear", "Closest", "Cubic"):
        for roughness in (small, colour):

            def build(tree, interpolation=interpolation, roughness=roughness):
                images = [tree.texture(image, interpolation=interpolation) for image in (colour, roughness, data)]
                return tree.principled(base_color=images[0], roughness=images[1], metallic=images[2])

            add_box("Box", new_material(interpolation, build))
    result, materials = export(assets)

    assert not mismatches(result)
    assert not unproven(materials)


@pytest.mark.parametrize("options", [{}, {"use_triangles": True, "forward": "+Y"}])
def test_surface_bakes_pass_on_mirrored_stretched_and_smooth_objects(assets, tmp_path, options):
    def build(tree):
        noise = tree.node("TexNoise", {"Scale": 1.5, "Detail": 0})
        height = tree.node(
            "TexNoise", {"Vector": tree.node("NewGeometry").outputs["Position"], "Scale": 1, "Detail": 0}
        )
        bump = tree.node("Bump", {"Height": height, "Distance": 0.4})
        return tree.principled(base_color=tree.ramp(noise, NAVY, AMBER), normal=bump)

    material = new_material("Stone", build)
    add_box("Mirrored", material, scale=(-1, 1, 1), degrees=(20, 30, 40))
    add_box("Skewed", material, parent=add("Parent", scale=(2, 1, 0.5)), degrees=(0, 0, 30))
    arrayed = add_box("Arrayed", material, "missing")
    arrayed.modifiers.new("Array", "ARRAY")
    bpy.ops.mesh.primitive_cylinder_add(vertices=12)
    bpy.ops.object.shade_smooth()
    bpy.context.object.data.materials.append(material)
    result, materials = export(assets, **options)

    assert not mismatches(result)
    assert len(materials) == 4
    assert not unproven(materials)


def test_plain_materials_do_not_start_cycles(assets, tmp_path, monkeypatch):
    add_setups(tmp_path / "art", ["plain_values", "alpha_value", "without_nodes"])
    monkeypatch.delattr(cycles, "_bake")
    result, _ = export(assets)
    assert "materials" in result.proofs[0].compared
    assert proof_sentences(result)[0].endswith("3 materials proven: at worst 0.0 of 255 from Blender.")


def test_unsaved_paint_outlasts_the_proof(assets, tmp_path):
    image = Images(tmp_path).colour
    add_box("Box", new_material("Painted", lambda tree: tree.principled(base_color=tree.texture(image))))
    image.pixels.foreach_set(np.where(np.arange(4) < 3, waves(20), 1).astype(np.float32).ravel())
    painted = image.pixels[:]
    result, _ = export(assets)

    assert not mismatches(result)
    assert image.is_dirty
    assert image.pixels[:] == painted


def test_a_failure_in_cycles_leaves_nothing_behind(assets, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    add_setups(tmp_path / "art", ["shader_in_group"])
    before = contents()
    monkeypatch.setattr(cycles, "_bake", interrupt)
    with pytest.raises(KeyboardInterrupt):
        export(assets)

    assert contents() == before
    assert not list(assets.glob("**/*.mat"))


def test_what_no_export_could_match_is_neither_wrong_nor_proven(assets):
    def stripes(tree):
        return tree.principled(base_color=tree.node("TexWave", {"Scale": 30}))

    def summed(tree):
        return tree.node("AddShader", {0: tree.principled(alpha=0.5), 1: tree.principled(alpha=0.7, base_color=NAVY)})

    for build in (stripes, summed):
        add_box("Box", new_material(build.__name__, build), "two maps")
    result, materials = export(assets)

    assert not mismatches(result)
    assert unproven(materials).keys() == {"stripes", "summed"}
    assert "finer detail" in materials["stripes"].note


def test_an_image_that_tiles_very_often_is_still_compared_pixel_by_pixel(assets, tmp_path):
    pixels = np.random.default_rng(0).random((256, 256, 4))
    pixels[..., 3] = 1
    image = saved_image(tmp_path / "gravel.png", pixels)

    def build(tree):
        return tree.principled(base_color=tree.texture(image, tree.mapping(Scale=(400, 400, 1))))

    add_box("Ground", new_material("Gravel", build))
    assert export(assets)[1]["Gravel"].difference <= 2


def test_an_animated_material_is_proven_at_the_start_and_poses_that_are_not_keyed_stay(scene, assets, tmp_path):
    (box,) = add_setups(tmp_path / "art", ["colour_image"]).values()
    roughness = box.active_material.node_tree.nodes["Principled BSDF"].inputs["Roughness"]
    scene.frame_end = 5
    for frame in (1, 5):
        roughness.default_value, box.location.z = frame / 6, frame
        roughness.keyframe_insert("default_value", frame=frame)
        box.keyframe_insert("location", frame=frame)
    scene.frame_set(3)
    box.location.z = 9
    before = contents()

    assert not unproven(export(assets)[1])
    assert contents() == before
