import pytest

from support.unity_projects import GUID, write_prefab
from trueup.unity_project.project import project_of
from trueup.unity_project.references import Projects


@pytest.fixture
def assets(tmp_path):
    (tmp_path / "Assets").mkdir()
    return tmp_path / "Assets"


def searched(assets):
    return Projects().holding(assets / "Models" / "a.fbx")


def test_users_are_found_by_guid_and_file_id(assets):
    write_prefab(assets / "A.prefab", -5)
    write_prefab(assets / "deep/B.UNITY", -5, 7)
    write_prefab(assets / "C.controller", 7)
    write_prefab(assets / "Other.prefab", -5, guid="cd" * 16)
    write_prefab(assets / "Samples~/D.prefab", -5)
    write_prefab(assets.parent / "Library/E.prefab", -5)
    assert searched(assets).users(GUID, {-5}) == ["Assets/A.prefab", "Assets/deep/B.UNITY"]
    assert Projects().holding(assets.parent / "a.fbx") is None


def test_a_file_as_it_may_be_saved(assets):
    path = write_prefab(assets / "A.prefab", 1)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b", guid", b",\n    guid").replace(b"\n", b"\r\n"))
    assert searched(assets).users(GUID, {1}) == ["Assets/A.prefab"]


def test_a_later_run_sees_a_changed_file(assets):
    write_prefab(assets / "A.prefab", 1)
    assert searched(assets).users(GUID, {1})
    write_prefab(assets / "A.prefab", 22)
    assert not searched(assets).users(GUID, {1})


def test_mangled_files_are_named_and_skipped(assets):
    sound = write_prefab(assets / "Sound.prefab", 1).read_bytes()
    mangled = {"Binary": b"\0\1\2", "Conflict": sound + b"<<<<<<< HEAD\n", "Cut": sound[:-9], "Empty": b""}
    for name, content in mangled.items():
        (assets / f"{name}.prefab").write_bytes(content)
    (assets / "Terrain.asset").write_bytes(b"\0\1\2")
    project = searched(assets)
    assert project.users(GUID, {1}) == ["Assets/Sound.prefab"]
    assert list(project.skipped) == [f"Assets/{name}.prefab" for name in mangled]


def test_a_partial_checkout_is_searched_but_is_no_project_to_write_in(assets):
    model = assets / "Kit/Assets/a.fbx"
    model.parent.mkdir(parents=True)
    assert (Projects().holding(model).folder, project_of(model)) == (assets.parent, None)
    (assets / "Kit/ProjectSettings").mkdir()
    assert Projects().holding(model).folder == project_of(model) == assets / "Kit"
