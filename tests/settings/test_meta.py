import pytest

from trueup.errors import SettingsError
from trueup.files.meta_text import MetaText
from trueup.settings import Settings, meta, resolve
from trueup.settings.meta import AnimationType, ImporterFacts

META = """fileFormatVersion: 2
guid: 0123456789abcdef0123456789abcdef
ModelImporter:
  meshes:
    lODScreenPercentages: []
    globalScale: 0.5
    importCameras: 0
    bakeAxisConversion: 1
    preserveHierarchy: 1
    useFileScale: 0
  humanDescription:
    globalScale: 7
"""
WANTED = Settings(
    scale_factor=0.5,
    import_cameras=False,
    bake_axis_conversion=True,
    preserve_hierarchy=True,
    convert_units=False,
    importer_facts=ImporterFacts(),
)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "door.fbx.meta").write_bytes(text.encode(encoding))
        return resolve({}, tmp_path / "door.fbx")

    return read


@pytest.mark.parametrize(
    "text",
    [
        META,
        META.upper(),
        "\ufeff" + META.replace("\n", "\r\n"),
        META.replace("\n", "\r"),
        META.replace("\n", "  \n\n"),
        META.replace("  ", "\t").rstrip(),
        META.replace("0.5", "'.5' # half").replace(": 1\n", ": true\n"),
        META.replace("ModelImporter:\n", "ModelImporter:\n  humanDescription:\n    globalScale: 9\n"),
    ],
)
def test_as_people_save_it(read, text):
    assert read(text) == WANTED


@pytest.mark.parametrize("text", ["", "fileFormatVersion: 2\nguid: 00\n"])
def test_before_unity_has_imported_the_model(read, text):
    assert read(text) == Settings()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (META.replace("0.5", "0,5"), "line 6: globalScale must be a number"),
        (META.replace("0.5", "0"), "above 0"),
        (META.replace("useFileScale: 0", "useFileScale: maybe"), "must be 0 or 1"),
        (META + "  animationType: 7\n", "line 13: animationType must be a whole number"),
        (META.replace("importCameras: 0", "globalScale: 2"), "given twice"),
        (META.replace("Conversion: 1", "Conversion:1"), "line 8: bakeAxisConversion .* lacks a space"),
        (META.replace("globalScale: 0.5", "  globalScale: 0.5"), "line 6: globalScale is indented too far"),
        (META.replace("  ", ""), "lost its indentation"),
        (META[:110], "cut short"),
        ("<<<<<<< HEAD\n" + META, "merge conflict"),
        ("version https://git-lfs.github.com/spec/v1", "LFS"),
        ("hello", "not a Unity .meta"),
    ],
)
def test_what_is_ambiguous_is_named(read, text, cause):
    with pytest.raises(SettingsError, match=f"door.fbx.meta: .*{cause}"):
        read(text)


def test_another_encoding_and_a_huge_file_are_refused(read, monkeypatch):
    with pytest.raises(SettingsError, match="UTF-8"):
        read(META, "utf-16")
    monkeypatch.setattr(meta, "MAX_BYTES", 10)
    with pytest.raises(SettingsError, match="larger than"):
        read(META)


def test_importer_facts(read, tmp_path):
    assert resolve({}, tmp_path / "door.fbx").importer_facts is None
    text = META.replace("  meshes:\n", "  meshes:\n    skinWeightsMode: 1\n    maxBonesPerVertex: 8\n")
    read(text + "    hasExtraRoot: 1\n  importAnimation: 0\n  animationType: 3\n")
    facts = resolve({}, tmp_path / "door.fbx").importer_facts
    assert (facts.max_weights, facts.import_animation, facts.is_humanoid, facts.adds_root) == (8, False, True, True)


def test_importer_facts_of_a_file_that_unity_wrote(corpus):
    assert resolve({}, corpus / "metas" / "mixbot_low_v2-3@Idle.fbx").importer_facts == ImporterFacts(
        animation_type=AnimationType.GENERIC,
        avatar_setup=0,
        has_extra_root=False,
        extra_root_needs_avatar=True,
        file_ids_generation=2,
    )


def test_skipping_lists_changes_no_setting_of_a_file_that_unity_wrote(corpus):
    paths = sorted((corpus / "metas").glob("*.fbx.meta"))
    assert paths
    for path in paths:
        assert meta.read_meta(path) == meta.importer_values(MetaText(path.read_text(encoding="utf-8-sig"))), path


@pytest.mark.parametrize(("line", "cause"), [("=======", "line 5: .* merge conflict"), ("      \0", "damaged")])
def test_damage_within_a_list_is_still_noticed(read, line, cause):
    clips = f"ModelImporter:\n  - name: Walk\n{line}\n    loop: 1\n"
    with pytest.raises(SettingsError, match=cause):
        read(META.replace("ModelImporter:\n", clips))


def test_importer_facts_are_no_option():
    with pytest.raises(SettingsError, match="no setting called"):
        resolve({"importer_facts": ImporterFacts()}, None)
