"""The Export panel and its operators."""

from . import operators, panel, presets, remembered, runner, saved_targets, summary

MODULES = (runner, summary, operators, presets, panel, remembered, saved_targets)
