"""The panels for characters: the clip list, the skeleton and the Humanoid map."""

from . import clip_operators, clip_panel, clip_rows, humanoid_map, humanoid_panel, skeleton_panel

MODULES = (clip_rows, clip_operators, clip_panel, skeleton_panel, humanoid_map, humanoid_panel)
