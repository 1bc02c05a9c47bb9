"""The slerp preview, and the previews of fixes."""

from types import ModuleType


def modules() -> list[ModuleType]:
    from . import operators, panel, sampling

    return [sampling, operators, panel]
