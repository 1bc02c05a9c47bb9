import pytest

from trueup.errors import SettingsError
from trueup.settings import Settings, resolve
from trueup.settings.meta import ImporterFacts
from trueup.settings.stored import with_settings
from trueup.settings.team import nearest_team_file

TOML = """route = "fbx"
ignore = ["unapplied-scale"]

[severity]
gimbal-lock = "error"

[thresholds]
lock_angle = 5

[export]
deform_only = true
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "trueup.toml").write_bytes(text.encode())
        return resolve({}, tmp_path / "props" / "door.blend")

    return read


@pytest.mark.parametrize(
    "text",
    [
        TOML,
        "\ufeff" + TOML.replace("\n", "\r\n"),
        TOML.upper().replace("TRUE", "true"),
        TOML.replace("_", "-"),
        TOML.replace("-", "_"),
        "version = 1\n" + TOML.replace('["unapplied-scale"]', '"unapplied-scale"'),
    ],
)
def test_as_people_type_it(read, text):
    severity, ignore = (("gimbal-lock", "error"),), frozenset({"unapplied-scale"})
    assert read(text) == Settings(route="fbx", ignore=ignore, severity=severity, lock_angle=5, deform_only=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rout = 'fbx'", "unknown key 'rout'; did you mean 'route'"),
        ("[export]\nroute = 'fbx'", "'export.route'; move it above"),
        ("export = 1", "must be a table"),
        ("route = fbx", "not valid TOML"),
        ("route = 'obj'", "route must be one of"),
        ("lock_angle = '5'", "must be a number"),
        ("lock_angle = nan", "must be a number"),
        ("lock_angle = 1" + "0" * 400, "must be a number"),
        ("deform_only = 'yes'", "true or false"),
        ("lock_angle = 1\nLock-Angle = 2", "given twice"),
        ("ignore = ['gimbal']", "a code in ignore"),
        ("ignore = 3", "list of finding codes"),
        ("ignore = ['export-mismatch']", "always an error"),
        ("severity = 'error'", "table of finding codes"),
        ("exclude = [1]", "list of paths"),
        ("version = 2", "update it"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda text: text[:24],
)
def test_a_fault_is_named(read, text, cause):
    with pytest.raises(SettingsError, match=f"trueup.toml: .*{cause}"):
        read(text)


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [
        ("wip", ["wip/a.blend", "art/WIP/a.blend"]),
        ("./wip/", ["wip/a.blend"]),
        ("art\\wip", ["art/WIP/a.blend"]),
        ("**/wip/*.blend", ["wip/a.blend", "art/WIP/a.blend"]),
        ("*_old.blend", ["art/b_old.blend"]),
    ],
)
def test_excluded_paths(read, tmp_path, pattern, excluded):
    read(f"exclude = ['{pattern}']")
    paths = ["wip/a.blend", "art/WIP/a.blend", "art/b_old.blend", "wiper.blend"]
    assert [path for path in paths if nearest_team_file(tmp_path).excludes(tmp_path / path)] == excluded


@pytest.mark.parametrize("folder", ["temp", "new", "rigs", "backup", "final"])
def test_a_windows_path_in_double_quotes_excludes_its_folder(read, tmp_path, folder):
    read(f'exclude = ["art\\{folder}"]')
    assert nearest_team_file(tmp_path).excludes(tmp_path / "art" / folder / "a.blend")


def test_a_backslash_that_toml_refuses_gets_advice(read):
    with pytest.raises(SettingsError, match="in place of a backslash"):
        read('exclude = ["art\\wip"]')


def test_brackets_and_decomposed_accents_in_a_name_are_excluded_as_typed(read, tmp_path):
    read('exclude = ["[old]", "d\\u00e9cor"]')
    for folder in ("[old]", "de\u0301cor"):
        assert nearest_team_file(tmp_path).excludes(tmp_path / folder / "a.blend")


def test_precedence(tmp_path):
    (tmp_path / "art").mkdir()
    model, stored = tmp_path / "art" / "door.blend", with_settings(None, {"scale_factor": 2})
    assert (resolve({}, model).scale_factor, resolve({}, model, stored).scale_factor) == (1, 2)
    for scale, path in ((3, "trueup.toml"), (4, "art/trueup.toml")):
        (tmp_path / path).write_text(f"scale_factor = {scale}")
        assert resolve({}, model, stored).scale_factor == scale
    (tmp_path / "art" / "door.blend.meta").write_text("meshes:\n  globalScale: 5")
    assert resolve({"scale_factor": None}, model, stored) == Settings(
        route="blend", scale_factor=5, importer_facts=ImporterFacts()
    )
    assert resolve({"scale_factor": 6, "route": "fbx"}, model, stored) == Settings(
        route="fbx", scale_factor=6, importer_facts=ImporterFacts()
    )
