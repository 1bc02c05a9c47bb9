"""Reads the keys of actions and NLA strips, without evaluating the scene."""
