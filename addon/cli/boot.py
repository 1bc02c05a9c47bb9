"""Run by its path, in a Python or a Blender that may not have True Up installed. As a script it is a worker."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType


def import_own(name: str) -> ModuleType:
    """A module of the copy of True Up that this file belongs to."""
    folder = Path(__file__).resolve().parent.parent
    if "trueup" not in sys.modules:
        spec = importlib.util.spec_from_file_location("trueup", folder / "__init__.py")
        assert spec is not None
        assert spec.loader is not None
        sys.modules["trueup"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["trueup"])
    return importlib.import_module(f"trueup.{name}")


if __name__ == "__main__":
    import_own("cli.serve").serve()
