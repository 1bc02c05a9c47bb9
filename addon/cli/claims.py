"""Keeps two inputs of one call from writing the same file, where only the open `.blend` tells its files."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from ..errors import FileError
from ..jobs.plan.output_names import file_identity
from .task import Task


def claim_outputs(task: Task, outputs: Iterable[Path]) -> None:
    """Each claim is a file in a folder that all workers share. Raises FileError if another input came first."""
    for output in outputs if task.claims else ():
        claim = Path(task.claims or "", hashlib.sha256(file_identity(output).encode(errors="replace")).hexdigest())
        try:
            with claim.open("xb") as file:
                file.write(task.path.encode(errors="replace"))
        except FileExistsError:
            other = claim.read_text(encoding="utf-8") or "another input"
            raise FileError(f"{other} already writes {output}; give one of the two another name") from None
