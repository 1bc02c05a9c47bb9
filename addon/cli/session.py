"""Carries out one call of the command line, from finding its inputs to its report and exit status."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import TrueUpError, UsageError
from ..report import FORMATS, Run
from ..report.run import INTERRUPTED
from .arguments import Call
from .output import Progress, claim_standard_output, colour_wanted, refuse_unwritable, tell, write_report
from .plan import find_inputs, plan, team_file_for
from .processes import on_stop_signal
from .task import Task
from .worker import Pool, running_blender, worker_command

_MOST_JOBS = 8
_MOST_PATHS_SHOWN = 5


def carry_out(call: Call) -> int:
    # Each signal raises as Ctrl-C does, so that a file that is half written is cleared away.
    with claim_standard_output() as stdout, on_stop_signal(signal.default_int_handler):
        try:
            tasks = _tasks(call)
            if call.output is not None:
                refuse_unwritable(call.output)
            on_terminal = call.output is None and stdout.isatty()
            run = Run(call.command, (), call.fail_on, on_terminal and colour_wanted())
            with tempfile.TemporaryDirectory(prefix="trueup-", ignore_cleanup_errors=True) as claims:
                run = _completed(run, call, [replace(task, claims=claims) for task in tasks])
            if not (on_terminal and call.format == "text"):
                _tell_failures(run)
            write_report(FORMATS[call.format](run), call.format, call.output, stdout)
        except TrueUpError as error:
            tell(str(error))
            return 2
        except KeyboardInterrupt:
            tell("interrupted")
            return 2
    return run.exit_status


def _tasks(call: Call) -> list[Task]:
    if call.command == "diff":
        return [Task("diff", call.paths[0], call.options, run_scripts=call.run_scripts, old=call.old)]
    open_file = running_blender() and running_blender().data.filepath
    # A move opens other files, so it cannot be done in the Blender that has the file open.
    if not call.paths and (not open_file or call.command == "move"):
        raise UsageError(f"name the files or folders to {call.command}")
    suffixes = (".blend", ".fbx") if call.command == "inspect" else (".blend",)
    inputs = find_inputs(call.paths or [open_file], suffixes, call.out_dir)
    if call.command == "export" and call.out_dir is None and not call.options.get("saved"):
        teams = (team_file_for(item.path.parent) for item in inputs)
        if not all(team and team.values.get("saved") for team in teams):
            raise UsageError("export needs --out-dir, or --saved to write the assets that each file has saved")
    return plan(call, inputs)


def _completed(run: Run, call: Call, tasks: list[Task]) -> Run:
    """Add the tasks' results to `run`. The open file is handled in this process, and other files in workers."""
    if not call.paths and not call.blender:
        from .perform import perform

        [task], start = tasks, time.monotonic()
        files = [task.failed(task.refusal) if task.refusal else perform(task, already_open=True)]
        seconds, version = {task.path: time.monotonic() - start}, running_blender().app.version_string
    else:
        progress, pool = Progress(len(tasks)), Pool(tasks, worker_command(call.blender), call.timeout)
        try:
            # Files that link to each other must move one after the other.
            jobs = 1 if call.command == "move" else call.jobs or min(os.cpu_count() or 1, _MOST_JOBS)
            files = pool.run(jobs, progress.show)
        finally:
            progress.clear()
        seconds, version = pool.seconds, pool.blender_version
    return replace(run, files=files, seconds=seconds, settings=list(_settings(call, tasks, version)))


def _settings(call: Call, tasks: list[Task], blender_version: str | None) -> Iterator[tuple[str, str]]:
    """The labelled lines in which a report says how it was made."""
    if blender_version:
        yield "Blender", blender_version
    later_paths = set(call.paths[_MOST_PATHS_SHOWN:])
    words = ["trueup", *(word for word in call.arguments if word not in later_paths)]
    yield "Call", subprocess.list2cmdline(words) + f" and {len(later_paths):,} more paths" * bool(later_paths)
    yield "Fails on", call.fail_on
    team_files = map(team_file_for, dict.fromkeys(Path(task.path).parent for task in tasks))
    for path, team in {team.path: team for team in team_files if team}.items():
        values = {**team.values, **({"exclude": team.exclude} if team.exclude else {})}
        yield str(path), ", ".join(f"{name} = {json.dumps(value, default=sorted)}" for name, value in values.items())


def _tell_failures(run: Run) -> None:
    for file in run.files:
        if file.error not in (None, INTERRUPTED):
            tell(f"{file.path}: {file.error}")
    if run.not_done:
        tell(f"interrupted: {run.not_done} of {len(run.files)} files were not done")
