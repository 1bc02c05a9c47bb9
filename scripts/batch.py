"""The command line from a checkout: `blender --background a.blend --python scripts/batch.py -- check`."""

import importlib
import sys
from pathlib import Path

if __name__ == "__main__":
    # As in addon/cli/boot.py, the script itself stands for the package.
    __path__ = [str(Path(__file__).resolve().parent.parent / "addon")]
    if "--" in sys.argv:
        arguments = sys.argv[sys.argv.index("--") + 1 :]
    else:
        arguments = [] if "--python" in sys.argv or "-P" in sys.argv else sys.argv[1:]
    sys.exit(importlib.import_module("__main__.cli").main(arguments))
