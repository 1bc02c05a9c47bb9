"""Turns inputs into tasks, so that no two write the same file and none overwrites an input."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..files.file_names import folded
from ..jobs.plan.output_names import file_identity
from .arguments import Call
from .inputs import Input
from .task import Task


def plan(call: Call, inputs: Sequence[Input]) -> list[Task]:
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
    """Split files are named `<stem>_<part>`, so `a.blend` could otherwise write a file of `a_b.blend`."""
    longer: dict[tuple[Path, str], list[str]] = defaultdict(list)
    outputs = [Path(folded(task.output or "")) for task in tasks]
    for output in outputs:
        for end in (index for index, letter in enumerate(output.stem) if letter == "_"):
            longer[output.parent, output.stem[:end]].append(output.stem)
    return [
        replace(task, longer_stems=longer.get((output.parent, output.stem), []))
        for task, output in zip(tasks, outputs, strict=True)
    ]
