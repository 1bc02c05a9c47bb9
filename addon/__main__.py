"""`python -m trueup`."""

from .cli import run

run()
