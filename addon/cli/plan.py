"""Finds the files that a call names and makes tasks of them. No two write one file, and none overwrites an input."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..errors import SettingsError, UsageError
from ..files import folded
from ..jobs.plan.output_names import file_identity
from ..settings.precedence import plain_path
from ..settings.team import TeamFile, nearest_team_file
from .arguments import Call
from .task import Task


class Input(NamedTuple):
    path: Path
    relative: Path
    """The file's path relative to the folder that was named on the command line."""
    problem: str | None = None


def find_inputs(paths: Sequence[str], suffixes: Sequence[str], out_dir: Path | None) -> list[Input]:
    """The files that the paths name, each once: in the order of the paths, and sorted within a folder."""
    found: dict[str, Input] = {}
    for path in (path for typed in paths for path in _expanded(typed, suffixes)):
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where it may not look)
            inputs = sorted(_search(path, suffixes, out_dir))
            if not inputs:
                raise UsageError(f"{path} holds no {' or '.join(suffixes)} file, or trueup.toml excludes them all")
        else:
            inputs = [Input(path, Path(path.name))]
        for item in inputs:
            found.setdefault(os.path.realpath(item.path), item)
    return list(found.values())


def _expanded(typed: str, suffixes: Sequence[str]) -> list[Path]:
    """Expand `*` and `?`, which Windows leaves to the program. Brackets are common in names, so they are literal."""
    if os.path.lexists(typed) or not ("*" in typed or "?" in typed):
        return [Path(typed)]
    matches = sorted(map(Path, glob.glob(typed.replace("[", "[[]"), recursive=True)))  # noqa: PTH207 (it may be absolute)
    holds_models = (path for path in matches if path.is_dir() and any(_search(path, suffixes, None)))
    return [*(path for path in matches if path.suffix.lower() in suffixes), *holds_models] or [Path(typed)]


def _search(root: Path, suffixes: Sequence[str], out_dir: Path | None) -> Iterator[Input]:
    errors: list[OSError] = []
    visited = {root.resolve(), *([out_dir.resolve()] if out_dir else [])}
    for name, subfolders, files in os.walk(root, onerror=errors.append, followlinks=True):
        folder = Path(name)
        team = team_file_for(folder)
        entered = []
        for subfolder in sorted(subfolders):
            if _is_wanted(folder / subfolder, team) and (real := (folder / subfolder).resolve()) not in visited:
                visited.add(real)
                entered.append(subfolder)
        subfolders[:] = entered
        for path in (folder / file for file in files):
            if path.suffix.lower() in suffixes and _is_wanted(path, team):
                yield Input(path, path.relative_to(root))
    for error in errors:
        yield Input(Path(error.filename), Path(), f"the folder cannot be read: {error.strerror}")


def team_file_for(folder: Path) -> TeamFile | None:
    """The `trueup.toml` for a folder. A faulty one counts as none here, and later fails each file with the cause."""
    try:
        return nearest_team_file(plain_path(folder))
    except (SettingsError, OSError):
        return None


def _is_wanted(path: Path, team: TeamFile | None) -> bool:
    return not path.name.startswith(".") and not (team and team.excludes(plain_path(path)))


def plan(call: Call, inputs: Sequence[Input]) -> list[Task]:
    """A task for each input. One that would overwrite an input or another task's output carries a refusal."""
    tasks = [_task(call, item) for item in inputs]
    if call.out_dir is None or call.options.get("saved"):
        return tasks
    tasks = _without_collisions(tasks)
    return _with_longer_stems(tasks) if call.command == "export" else tasks


def _task(call: Call, item: Input) -> Task:
    output, refusal = item.path if call.in_place else None, item.problem
    if call.out_dir is not None and refusal is None:
        output = call.out_dir / item.relative
        if call.command == "export":
            output = output.with_suffix(".fbx")
    if refusal is None and not os.path.isfile(item.path):  # noqa: PTH113 (Path.is_file can raise)
        refusal = "there is no such file or folder"
    elif item.path.suffix.lower() == ".fbx" and call.command != "inspect":
        refusal = f"{call.command} takes .blend files; only inspect reads an FBX"
    return Task(
        call.command,
        str(item.path),
        call.options,
        None if output is None else str(output),
        frame=call.frame,
        upgrade=call.upgrade,
        run_scripts=call.run_scripts,
        with_nodes=call.format in ("json", "html"),
        with_plots=call.format == "html",
        refusal=refusal,
    )


def _without_collisions(tasks: list[Task]) -> list[Task]:
    inputs = {file_identity(task.path) for task in tasks}
    writers: dict[str, Task] = {}

    def cleared(task: Task) -> Task:
        if task.output is None or task.refusal:
            return task
        if file_identity(task.output) in inputs:
            return replace(task, refusal=f"{task.output} is an input; choose another --out-dir, or --in-place")
        if (first := writers.setdefault(file_identity(task.output), task)) is not task:
            return replace(task, refusal=f"{first.path} already writes {task.output}; rename one of the two")
        return task

    return list(map(cleared, tasks))


def _with_longer_stems(tasks: list[Task]) -> list[Task]:
    """Tell each task which names to avoid. A split of `a.blend` writes `a_<part>`, which `a_b.blend` may need."""
    longer: dict[tuple[Path, str], list[str]] = defaultdict(list)
    outputs = [Path(folded(task.output or "")) for task in tasks]
    for output in outputs:
        for end in (index for index, letter in enumerate(output.stem) if letter == "_"):
            longer[output.parent, output.stem[:end]].append(output.stem)
    return [
        replace(task, longer_stems=longer.get((output.parent, output.stem), []))
        for task, output in zip(tasks, outputs, strict=True)
    ]
