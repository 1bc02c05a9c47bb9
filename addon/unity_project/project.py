"""Finds the Unity project that a file lies in."""

from pathlib import Path

from ..settings.precedence import plain_path


def project_of(path: Path) -> Path | None:
    """The folder that has `ProjectSettings`, and `path` below its `Assets` or `Packages`. `path` need not exist."""
    above = [*plain_path(path).parents, *path.resolve().parents]
    folders = (folder.parent for folder in above if folder.name.casefold() in ("assets", "packages"))
    return next((folder for folder in folders if (folder / "ProjectSettings").is_dir()), None)
