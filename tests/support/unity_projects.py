"""The files of a small Unity project."""

GUID = "ab" * 16


def write_prefab(path, *file_ids, guid=GUID):
    path.parent.mkdir(parents=True, exist_ok=True)
    references = "".join(f"  m_Mesh: {{fileID: {file_id}, guid: {guid}, type: 3}}\n" for file_id in file_ids)
    path.write_text(f"%YAML 1.1\n--- !u!33 &1\nMeshFilter:\n  m_GameObject: {{fileID: 2}}\n{references}")
    return path
