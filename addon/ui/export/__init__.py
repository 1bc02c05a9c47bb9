"""The Export panel and its operators."""

from . import operators, panel, presets, remembered, runner, saved_targets

MODULES = (runner, operators, presets, panel, remembered, saved_targets)
