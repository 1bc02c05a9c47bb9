"""The command line: one parser for `trueup`, `blender -c trueup` and scripts/batch.py."""

import sys
from collections.abc import Sequence


def main(arguments: Sequence[str]) -> int:
    """Run the command line with these arguments, and return its exit status."""
    from .arguments import parse

    try:
        call = parse(arguments)
    except SystemExit as stop:
        return int(stop.code or 0)
    # Imported late, so that --help does not wait for numpy.
    from .session import carry_out

    return carry_out(call)


def run() -> None:
    sys.exit(main(sys.argv[1:]))
