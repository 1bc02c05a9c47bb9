"""The panels for characters: the clip list, the skeleton and the Humanoid map."""

from . import clip_panel, clip_rows, humanoid_panel, skeleton_panel

MODULES = (clip_rows, clip_panel, skeleton_panel, humanoid_panel)
