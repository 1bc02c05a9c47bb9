"""Reads materials back as Unity's shaders will show them, and compares them with what Cycles computes."""
