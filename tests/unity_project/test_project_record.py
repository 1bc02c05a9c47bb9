"""What an export reads from the project before it writes: its own record, and the Editor's version."""

import pytest

from trueup.unity_project.meta_update import Choices
from trueup.unity_project.meta_update.project_record import ImageCopy, ProjectRecord, read_project_record
from trueup.unity_project.project import editor_version

RECORD = ProjectRecord(
    Choices("humanoid", {'歩く "1"\n': False}, frozenset({"Run"})),
    (ImageCopy("rust.png", "rust", "12", "34", True),),
    frozenset({"Run"}),
)


def read_back(tmp_path, text):
    (path := tmp_path / "hero.fbx").write_bytes(b"\0header" + text.encode() + b"\0\xff")
    return read_project_record(path)


@pytest.mark.parametrize("record", [RECORD, ProjectRecord(images=RECORD.images), ProjectRecord()])
def test_a_record_is_read_as_it_was_written(tmp_path, record):
    assert read_back(tmp_path, record.as_text()) == record


@pytest.mark.parametrize(("whole", "damaged"), [("}\n", ""), ('"loops"', '"lops"'), (", true]", "]"), ('["Run"]', "7")])
def test_a_damaged_record_counts_as_none(tmp_path, whole, damaged):
    assert read_back(tmp_path, RECORD.as_text().replace(whole, damaged)) == ProjectRecord()


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("\ufeffm_EditorVersion: 6000.0.55f1\r\nm_EditorVersionWithRevision: 6000.0.55f1 (ab)\r\n", (6000, 0, 55)),
        ("<<<<<<< a\nm_EditorVersion: 2022.3.1f1\n=======\nm_EditorVersion: 2021.3.9f1\n>>>>>>> b\n", (2021, 3, 9)),
        ("m_EditorVersion:\n", None),
        (None, None),
    ],
)
def test_the_editors_version(tmp_path, text, version):
    (tmp_path / "ProjectSettings").mkdir()
    if text:
        (tmp_path / "ProjectSettings" / "ProjectVersion.txt").write_bytes(text.encode())
    assert editor_version(tmp_path) == version
