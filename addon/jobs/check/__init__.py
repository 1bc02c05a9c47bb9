"""The checks that read a scene, and the function that runs them.

A check is a module of this package that a row of `rules.py` names. It has a function `find(context, focus)`, which
yields findings. One that takes long also yields "short" now and then, so that the live check can pause there.
"""

from collections.abc import Collection
from importlib import import_module

from ...findings import Finding
from ...rules import RULES, Scope
from ...steps import Steps
from .context import CheckContext, Focus

# Loading the checks now spares the first export that time.
for _name in filter(None, (rule.check for rule in RULES.values())):
    import_module(f".{_name}", __name__)


def run_checks(context: CheckContext, focus: Focus, scopes: Collection[Scope]) -> Steps[list[Finding]]:
    """Run the check of each rule that has one of these scopes. A check that several rules name runs once."""
    findings = []
    for name in dict.fromkeys(rule.check for rule in RULES.values() if rule.check and rule.scope in scopes):
        for found in import_module(f".{name}", __name__).find(context, focus):
            if isinstance(found, Finding):
                findings.append(found)
            else:
                yield found
    return findings
