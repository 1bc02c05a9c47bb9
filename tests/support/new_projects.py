"""An empty Unity project, and a way to see whether an export has touched it."""


def new_project(folder, editor="2022.3.10f1"):
    """Returns its Assets folder."""
    for name in ("Assets", "ProjectSettings"):
        (folder / name).mkdir(parents=True)
    (folder / "ProjectSettings" / "ProjectVersion.txt").write_text(f"m_EditorVersion: {editor}\n")
    return folder / "Assets"


def stamps(folder):
    """Equal only while no file below `folder` is written again, and no file or folder comes or goes."""
    return {path: path.is_dir() or (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.rglob("*")}
