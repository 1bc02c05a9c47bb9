import pytest

from support.new_projects import new_project
from support.unity_materials import PIPELINES, SCRIPTS, pipeline_project, write_pipeline_asset, write_settings
from trueup.errors import SettingsError
from trueup.unity_project.asset_index import AssetIndex
from trueup.unity_project.materials.pipeline import read_rendering
from trueup.unity_project.project import editor_version


def rendering(assets):
    return read_rendering(AssetIndex(assets.parent), editor_version(assets.parent))


def install(assets, *packages):
    (assets.parent / "Packages").mkdir(exist_ok=True)
    rows = ", ".join(f'"com.unity.render-pipelines.{name}": "14.0.8"' for name in packages)
    (assets.parent / "Packages" / "manifest.json").write_text(f'{{"dependencies": {{{rows}}}}}')


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize("is_linear", [False, True])
def test_the_settings_decide_whatever_is_installed(tmp_path, pipeline, is_linear):
    install(assets := pipeline_project(tmp_path, pipeline, is_linear), "universal")
    assert rendering(assets)[:2] == (pipeline, is_linear)


@pytest.mark.parametrize(("level", "pipeline"), [(0, "built-in"), (1, "hdrp"), (7, "built-in")])
def test_the_current_quality_level_overrides_the_graphics_settings(tmp_path, level, pipeline):
    assets = pipeline_project(tmp_path, "built-in")
    reference = write_pipeline_asset(assets / "High.asset", SCRIPTS["hdrp"], "12" * 16)
    levels = "".join(f"  - name: A\n    customRenderPipeline: {value}\n" for value in ("{fileID: 0}", reference))
    write_settings(
        assets, "QualitySettings", f"QualitySettings:\n  m_CurrentQuality: {level}\n  m_QualitySettings:\n{levels}"
    )
    assert rendering(assets).pipeline == pipeline


def test_the_packages_tell_where_the_asset_or_the_settings_are_missing(tmp_path):
    bare = new_project(tmp_path / "Bare")
    assert rendering(bare)[:2] == ("built-in", False)
    install(bare, "high-definition")
    assert rendering(bare)[:2] == ("hdrp", True)
    assets = pipeline_project(tmp_path / "Partial")
    (assets / "Pipeline.asset").unlink()
    for packages in ((), ("universal", "high-definition")):
        install(assets, *packages)
        with pytest.raises(SettingsError, match="was not found"):
            rendering(assets)
    install(assets, "universal", "universal-config")
    assert rendering(assets).pipeline == "urp"


def test_the_version_of_materials_is_the_projects_or_else_its_editors(tmp_path):
    assets = pipeline_project(tmp_path, editor="2021.3.2f1")
    assert rendering(assets).material_version == 5
    write_settings(assets, "URPProjectSettings", "MonoBehaviour:\n  m_LastMaterialVersion: 10\n")
    assert rendering(assets).material_version == 10


def test_a_pipeline_of_the_projects_own_is_named(tmp_path):
    write_pipeline_asset((assets := pipeline_project(tmp_path)) / "Pipeline.asset", "99" * 16)
    with pytest.raises(SettingsError, match=r"Pipeline\.asset sets a render pipeline that is neither"):
        rendering(assets)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: b"\0\0\x01\x9c5.6.0f3\0", "binary"),
        (lambda _: b"", "damaged"),
        (lambda content: content[:-20], "damaged"),
        (lambda content: content + b"<<<<<<< HEAD\n", "merge conflict"),
        (lambda _: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
)
def test_settings_that_cannot_be_read_are_named_with_the_cause(tmp_path, spoil, cause):
    assets = pipeline_project(tmp_path)
    path = tmp_path / "ProjectSettings" / "GraphicsSettings.asset"
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(SettingsError, match=rf"GraphicsSettings\.asset cannot be read: .*{cause}"):
        rendering(assets)
