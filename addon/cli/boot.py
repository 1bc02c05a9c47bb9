"""Starts a worker. It is run by its path, in a Python or a Blender that may not have True Up installed."""

import importlib
from pathlib import Path

if __name__ == "__main__":
    # This makes the script itself the package, so Python's search path and other copies of True Up stay as they are.
    __path__ = [str(Path(__file__).resolve().parent.parent)]
    importlib.import_module("__main__.cli.serve").serve()
