"""New materials have the values that Unity's own have, and an update keeps what was changed in Unity."""

import pytest

from support.unity_materials import PIPELINES, as_unity_saves, edited, keywords, setting
from trueup.asset.materials import ColorInput, Surface, ValueInput
from trueup.errors import SettingsError
from trueup.prepare.materials.unity_shaders import shader_values
from trueup.unity_project.materials.mat_update import has_edits, new_material, updated_material
from trueup.unity_project.materials.pipeline import Rendering

RED = Surface(ColorInput((0.5, 0.1, 0.1)), roughness=ValueInput(0.25))
TOON = f"{{fileID: 4800000, guid: {'77' * 16}, type: 3}}"


def rendering(pipeline, is_linear=True, version=10, editor=(2022, 3, 0)):
    return Rendering(pipeline, is_linear, version, editor)


def new(surface, project, guids=()):
    return new_material("Wood", shader_values(surface, project, dict(guids)), project).text


def updated(text, old, surface, project, old_project=None, guids=()):
    before = shader_values(old, old_project or project, {})
    return updated_material(text, before, shader_values(surface, project, dict(guids)), project)


@pytest.mark.parametrize(
    ("pipeline", "mode", "blend", "queue", "tag", "keyword"),
    [
        ("built-in", "cutout", (1, 0, 1), 2450, "TransparentCutout", "_ALPHATEST_ON"),
        ("built-in", "blend", (5, 10, 0), 3000, "Transparent", "_ALPHABLEND_ON"),
        ("built-in", "glass", (1, 10, 0), 3000, "Transparent", "_ALPHAPREMULTIPLY_ON"),
        ("urp", "cutout", (1, 0, 1), 2450, "TransparentCutout", "_ALPHATEST_ON"),
        ("urp", "blend", (5, 10, 0), 3000, "Transparent", "_SURFACE_TYPE_TRANSPARENT"),
        ("urp", "glass", (1, 10, 0), 3000, "Transparent", "_ALPHAPREMULTIPLY_ON"),
        ("hdrp", "cutout", (1, 0, 1), 2475, "TransparentCutout", "_ALPHATEST_ON"),
        ("hdrp", "blend", (1, 10, 0), 3000, "Transparent", "_SURFACE_TYPE_TRANSPARENT"),
    ],
)
@pytest.mark.parametrize("editor", [(2019, 4, 1), (2022, 3, 0)])
def test_each_kind_of_surface_has_its_state_and_an_update_gets_there_and_back(
    pipeline, mode, blend, queue, tag, keyword, editor
):
    project, surface = rendering(pipeline, editor=editor), RED._replace(alpha_mode=mode, alpha=ValueInput(0.4))
    text = new(surface, project)
    assert tuple(setting(text, name) for name in ("_SrcBlend", "_DstBlend", "_ZWrite")) == blend
    assert (setting(text, "m_CustomRenderQueue"), setting(text, "RenderType")) == (queue, tag)
    assert keyword in keywords(text) - keywords(new(RED, project))
    assert updated(new(RED, project), RED, surface, project).text == text
    assert updated(text, surface, RED, project).text == new(RED, project)


@pytest.mark.parametrize(
    ("pipeline", "is_linear", "name", "emission", "metallic"),
    [
        ("built-in", True, "_EmissionColor", (1.8779, 0.7354, 0), 0.7354),
        ("built-in", False, "_EmissionColor", (1.8779, 0.7354, 0), 0.5),
        ("urp", True, "_EmissionColor", (4, 0.5, 0), 0.5),
        ("urp", False, "_EmissionColor", (1.8779, 0.7354, 0), 0.5),
        ("hdrp", True, "_EmissiveColor", (4, 0.5, 0), 0.5),
    ],
)
def test_values_are_in_the_colour_space_that_unity_stores(pipeline, is_linear, name, emission, metallic):
    surface = RED._replace(emission=ColorInput((4.0, 0.5, 0.0)), metallic=ValueInput(0.5))
    text = new(surface, rendering(pipeline, is_linear))
    assert setting(text, "_Color") == pytest.approx((0.7354, 0.3492, 0.3492, 1), abs=1e-4)
    assert (*setting(text, name)[:3], setting(text, "_Metallic")) == pytest.approx((*emission, metallic), abs=1e-4)
    assert setting(text, "m_LightmapFlags") == 2
    assert ("_EMISSION" in keywords(text)) == (pipeline != "hdrp")


def test_two_sides_and_the_glass_of_an_older_urp():
    both = RED._replace(is_two_sided=True, alpha_mode="glass")
    urp, hdrp = new(both, rendering("urp", version=5)), new(both, rendering("hdrp"))
    assert [setting(urp, name) for name in ("_Cull", "m_DoubleSidedGI", "_Blend", "version")] == [0, 1, 1, 5]
    assert (setting(hdrp, "_CullModeForward"), "_DOUBLESIDED_ON" in keywords(hdrp)) == (0, True)


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_unity_saving_the_file_is_no_change(pipeline):
    project = rendering(pipeline)
    saved = as_unity_saves(new(RED, project))
    assert updated(saved, RED, RED, project) == (saved, set(), set())
    assert not has_edits(saved, shader_values(RED, project, {}))
    clear = RED._replace(base_color=ColorInput((0.0, 0.0, 1.0)), alpha_mode="blend", alpha=ValueInput(0.5))
    text = updated(saved, RED, clear, project).text
    assert (setting(text, "_Color"), setting(text, "m_CustomRenderQueue")) == ((0, 0, 1, 0.5), 3000)
    assert "_AddedByUnity: .5\r\n" in text
    assert text.count("\n") == text.count("\r\n")


def test_what_was_changed_in_unity_stays_and_the_rest_follows():
    project = rendering("urp")
    text = edited(new(RED, project), _Smoothness=0.1, _BaseColor="{r: 0, g: 1, b: 0, a: 1}", m_CustomRenderQueue=2100)
    surface = RED._replace(
        roughness=ValueInput(0.6), metallic=ValueInput(1.0), alpha_mode="blend", alpha=ValueInput(0.5)
    )
    result = updated(as_unity_saves(text), RED, surface, project)
    names = ("_Smoothness", "_BaseColor", "m_CustomRenderQueue", "_Metallic", "_Surface")
    assert [setting(result.text, name) for name in names] == [0.1, (0, 1, 0, 0.5), 2100, 1, 1]
    assert (result.changed_in_unity, result.overruled) == ({"_Smoothness", "_BaseColor"}, {"_Smoothness"})
    assert has_edits(text, shader_values(RED, project, {}))


def test_emission_that_was_switched_off_in_unity_stays_off():
    project, dim, bright = rendering("urp"), *(RED._replace(emission=ColorInput((x, x, x))) for x in (1.0, 2.0))
    text = edited(new(dim, project), m_LightmapFlags=4).replace("\n  - _EMISSION", " []")
    text = updated(text, dim, bright, project).text
    assert (setting(text, "_EmissionColor"), keywords(text)) == ((2, 2, 2, 1), set())


def test_another_shader_stays_with_its_own_queue_and_still_gets_values_and_maps():
    project = rendering("urp")
    text = edited(new(RED, project), m_Shader=TOON).replace("    - _Cutoff: 0.5\n", "")
    surface = RED._replace(roughness=ValueInput(0.5), alpha_mode="blend")
    result = updated(text, RED, surface, project, guids={"_BumpMap": "12" * 16})
    assert [setting(result.text, name) for name in ("m_Shader", "m_CustomRenderQueue", "_Smoothness")] == [
        TOON,
        -1,
        0.5,
    ]
    assert ("_NORMALMAP" in keywords(result.text), "_Cutoff" in result.text) == (True, False)
    assert (result.changed_in_unity, result.overruled) == ({"m_Shader"}, set())


@pytest.mark.parametrize(("old", "now"), [("built-in", "urp"), ("urp", "hdrp"), ("hdrp", "built-in")])
def test_a_material_follows_its_project_to_another_pipeline_with_its_changes(old, now):
    surface = RED._replace(alpha_mode="cutout")
    smoothness = {pipeline: "_Glossiness" if pipeline == "built-in" else "_Smoothness" for pipeline in (old, now)}
    text = edited(new(surface, rendering(old)), **{smoothness[old]: 0.1})
    text, fresh = updated(text, surface, surface, rendering(now), rendering(old)).text, new(surface, rendering(now))
    assert setting(text, smoothness[now]) == 0.1
    assert [setting(text, key) for key in ("m_Shader", "m_CustomRenderQueue")] == [
        setting(fresh, key) for key in ("m_Shader", "m_CustomRenderQueue")
    ]
    assert (keywords(text), text.partition("--- !u!114")[2]) == (keywords(fresh), fresh.partition("--- !u!114")[2])


def test_a_material_that_unity_has_converted_goes_on_following_blender():
    converted = edited(new(RED, rendering("urp")), _Smoothness=0.1)
    blue = RED._replace(base_color=ColorInput((0.0, 0.0, 1.0)))
    text = updated(converted, RED, blue, rendering("urp"), rendering("built-in")).text
    assert (setting(text, "_BaseColor"), setting(text, "_Smoothness")) == ((0, 0, 1, 1), 0.1)


@pytest.mark.parametrize(
    "spoil", [lambda text: text[:600], lambda text: text + "=======\n", lambda _: "\0", lambda _: ""]
)
def test_a_damaged_file_is_refused(spoil):
    text = spoil(new(RED, project := rendering("urp")))
    with pytest.raises(SettingsError):
        updated(text, RED, RED, project)
    assert has_edits(text, {})
