"""What the images and the materials of an export have in common: they are files that other models share."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ....errors import FileError
from ....files import folded
from ....files.staging import StagedFiles
from ....unity_project.asset_index import AssetIndex
from ....unity_project.meta_update.project_record import ProjectRecord, read_project_record
from ...plan.output_names import is_device, safe_name


class ModelExport(NamedTuple):
    """The model for whose sake a file is written."""

    path: Path
    all_models: Collection[Path]
    """The models that this export replaces, this one among them."""
    staged: StagedFiles

    def write(self, path: Path, content: bytes, old_content: bytes | None) -> None:
        """Stage a file unless it is unchanged. The export stops if someone else changes it meanwhile."""
        if content != old_content:
            self.staged.stage(path, for_model=self.path).write_bytes(content)
            self.staged.guard(path, partial(_refuse_if_changed, path, (old_content, content)))


class SharedFolder:
    """A folder beside models, as it was before the export. Names are compared as Windows and macOS compare them."""

    def __init__(self, models_folder: Path, name: str, assets: AssetIndex | None) -> None:
        self.models_folder, self.assets = models_folder, assets
        self.path = models_folder / _names_in(models_folder).get(folded(name), name)
        self._existing = _names_in(self.path)

    def spelled(self, name: str) -> str:
        """The name in the letter case that its file, or else its `.meta`, has on disk."""
        meta_name = self._existing.get(folded(f"{name}.meta"), f"{name}.meta")
        return self._existing.get(folded(name), meta_name[: -len(".meta")])

    @cached_property
    def records(self) -> dict[Path, ProjectRecord]:
        """What each model beside the folder has noted of its last export."""
        names = (name for name in _names_in(self.models_folder).values() if name.lower().endswith(".fbx"))
        return {self.models_folder / name: read_project_record(self.models_folder / name) for name in sorted(names)}

    @cached_property
    def all_records(self) -> dict[Path, ProjectRecord]:
        """The same for the whole project, since a model keeps its files when it is moved in Unity."""
        models = self.assets.with_suffix(".fbx") if self.assets else []
        here = self.models_folder.resolve()
        return {model: read_project_record(model) for model in models if model.parent.resolve() != here} | self.records


def file_stem(name: str, otherwise: str) -> str:
    """A user's text as the name of a file that Unity imports, which it does not if the name starts with a dot."""
    stem = safe_name(name.lstrip(". ")) or otherwise
    start, dot, rest = stem.partition(".")
    return f"{start}_{dot}{rest}" if is_device(start) else stem


def numbered_names(stem: str, suffix: str) -> Iterator[str]:
    yield stem + suffix
    yield from (f"{stem}_{number}{suffix}" for number in count(2))


def content_of(path: Path) -> bytes | None:
    """None if there is no such file. One that is there and cannot be read counts as empty, so as somebody's."""
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b"" if path.is_symlink() else None
    except OSError:
        return b""


def changed_meanwhile(path: Path) -> FileError:
    return FileError(f"{path} was changed during the export, so nothing was written; export again")


def _refuse_if_changed(path: Path, expected: tuple[bytes | None, bytes]) -> None:
    if content_of(path) not in expected:
        raise changed_meanwhile(path)


def _names_in(folder: Path) -> dict[str, str]:
    with suppress(OSError):
        return {folded(path.name): path.name for path in sorted(folder.iterdir(), reverse=True)}
    return {}
