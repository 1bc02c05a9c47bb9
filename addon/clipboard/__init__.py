"""Writes Unity's values as text to copy, and reads them from text that is pasted."""
