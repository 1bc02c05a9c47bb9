"""Reads and writes what a Unity project holds about a model: its `.meta`, file IDs and references to it."""
