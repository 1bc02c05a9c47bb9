"""The panels for characters: the clip list, the skeleton and the Humanoid map."""
