"""The command line from a checkout: `blender --background a.blend --python scripts/batch.py -- check`."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    boot = runpy.run_path(str(Path(__file__).resolve().parent.parent / "addon" / "cli" / "boot.py"))
    if "--" in sys.argv:
        arguments = sys.argv[sys.argv.index("--") + 1 :]
    else:
        arguments = [] if "--python" in sys.argv or "-P" in sys.argv else sys.argv[1:]
    sys.exit(boot["import_own"]("cli").main(arguments))
