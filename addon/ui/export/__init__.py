"""The Export panel and its operators."""

from . import move, on_save, on_save_panel, operators, out_of_date, panel, presets, remembered, runner, saved_targets

MODULES = (runner, operators, presets, panel, remembered, saved_targets, on_save, on_save_panel, out_of_date, move)
