"""Turns a scene into plain data."""
