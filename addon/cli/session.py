"""One call, from its inputs to its report and exit status."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import UsageError
from ..report import FORMATS, Run
from ..report.wording import printable
from ..results import FileResult
from .arguments import Call
from .inputs import find_inputs
from .plan import plan
from .pool import INTERRUPTED, Pool
from .progress import Progress
from .task import Task
from .worker import worker_command

_MOST_JOBS = 8


def carry_out(call: Call) -> int:
    with _claim_standard_output() as stdout:
        try:
            tasks = _tasks(call)
            _prepare_output(call.output)
            on_terminal = call.output is None and stdout.isatty()
            run = Run(call.command, _results(call, tasks), call.fail_on, on_terminal and _colour_wanted())
            if not (on_terminal and call.format == "text"):
                _tell_failures(run)
            _write(FORMATS[call.format](run).encode(), call.output, stdout)
        except UsageError as error:
            _tell(str(error))
            return 2
    return run.exit_status


def _claim_standard_output() -> BinaryIO:
    """Inside Blender, whatever else is printed from now on is dropped, down to its last words."""
    sys.stdout.flush()
    ours = os.fdopen(os.dup(1), "wb")
    if "bpy" in sys.modules:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
    return ours


def _tasks(call: Call) -> list[Task]:
    open_file = sys.modules["bpy"].data.filepath if "bpy" in sys.modules else ""
    if not call.paths and not open_file:
        raise UsageError(f"name the files or folders to {call.command}")
    suffixes = (".blend", ".fbx") if call.command == "inspect" else (".blend",)
    return plan(call, find_inputs(call.paths or [open_file], suffixes, call.out_dir))


def _results(call: Call, tasks: list[Task]) -> list[FileResult]:
    if not call.paths and not call.blender:
        from .perform import perform

        return [task.failed(task.refusal) if task.refusal else perform(task, already_open=True) for task in tasks]
    progress = Progress(len(tasks))
    try:
        pool = Pool(tasks, worker_command(call.blender), call.timeout)
        return pool.run(call.jobs or min(os.cpu_count() or 1, _MOST_JOBS), progress.show)
    finally:
        progress.clear()


def _prepare_output(path: Path | None) -> None:
    """Find out now, not after a night's work, that the report cannot be written."""
    if path is None:
        return
    if path.suffix.lower() in (".blend", ".fbx", ".meta", ".toml"):
        raise UsageError(f"--output is for the report and would overwrite {path}; models go to --out-dir")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("ab").close()
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}") from error


def _write(report: bytes, path: Path | None, stdout: BinaryIO) -> None:
    try:
        if path is not None:
            path.write_bytes(report)
            return
        # The reader, such as `head`, may have seen enough.
        with suppress(BrokenPipeError), stdout:
            stdout.write(report)
    except OSError as error:
        raise UsageError(f"the report cannot be written: {error.strerror}") from error


def _colour_wanted() -> bool:
    plain_console = sys.platform == "win32" and "WT_SESSION" not in os.environ
    return not (os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or plain_console)


def _tell_failures(run: Run) -> None:
    for file in run.files:
        if file.error not in (None, INTERRUPTED):
            _tell(f"{file.path}: {file.error}")
    if undone := sum(file.error == INTERRUPTED for file in run.files):
        _tell(f"interrupted: {undone} of {len(run.files)} files were not done")


def _tell(message: str) -> None:
    print(f"trueup: {printable(message)}", file=sys.stderr, flush=True)
