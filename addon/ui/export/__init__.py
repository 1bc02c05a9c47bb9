"""The Export panel and its operators."""

from types import ModuleType


def modules() -> list[ModuleType]:
    from . import operators, options, panel, presets, remembered, runner, summary

    return [runner, summary, operators, presets, panel, options, remembered]
