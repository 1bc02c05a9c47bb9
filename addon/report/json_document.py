"""The JSON report. docs/report.schema.json describes it."""

import json
import math
from dataclasses import fields, is_dataclass
from typing import Any

from .run import Run
from .wording import UNPRINTABLE

SCHEMA = 1


def as_json(run: Run) -> str:
    """Strict JSON, with one file on each line: NaN and infinity are null."""
    files = [
        _line({"path": file.path, "status": file.status, "error": file.error} | _public(file.result))
        for file in run.files
    ]
    return f'{{"schema": {SCHEMA}, "command": {_line(run.command)}, "files": [\n' + ",\n".join(files) + "\n]}\n"


def _line(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _public(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_public(item) for item in value]
    if is_dataclass(value):
        names = (field.name for field in fields(value) if not field.name.startswith("_"))
        return {name: _public(getattr(value, name)) for name in names}
    return value
