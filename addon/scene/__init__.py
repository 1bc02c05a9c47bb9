"""Reads Blender's data into snapshots and applies edits. All version differences stay in here."""
